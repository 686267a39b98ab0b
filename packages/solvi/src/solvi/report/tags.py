"""Building HTML so that text is escaped unless it is marked as markup."""

from __future__ import annotations

import re
from html import escape

from tracecore.support import printable

_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_QUOTED = re.compile(r"""((?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"))""")


class Html(str):
    """Markup that is safe as it stands."""


def tag(name: str, *children: str, **attributes: object) -> Html:
    """An element. An attribute's underscores become hyphens, and a final one is dropped (`class_`)."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(printable(value))}"'
        for key, value in attributes.items()
    )
    inner = "".join(c if isinstance(c, Html) else escape(printable(c), quote=False) for c in children)
    return Html(f"<{name}{written}>{inner}</{name}>")


def isolated(name: str, text: str) -> Html:
    """An element for users' text, which runs in the direction of its own script.

    Each quoted string is set apart, or two right-to-left ones would swap places with what lies between them.
    """
    if not _RIGHT_TO_LEFT.search(text):
        return tag(name, text)
    parts = (tag("bdi", part) if at % 2 else part for at, part in enumerate(_QUOTED.split(text)))
    return tag(name, *parts, dir="auto")
