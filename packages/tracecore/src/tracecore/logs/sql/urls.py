"""Reading a database's URL without ever quoting its password."""

from __future__ import annotations

from contextlib import suppress

import sqlalchemy as sa


def parse_url(location: str) -> sa.URL:
    """The parts of a URL."""
    scheme, _, rest = location.strip().partition("://")
    with suppress(ValueError, sa.exc.ArgumentError):  # their messages quote the password
        return sa.make_url(f"{scheme.lower()}://{rest}")
    raise ValueError(
        "this database URL cannot be read; write it as postgresql://USER:PASSWORD@HOST:PORT/NAME"
    )
