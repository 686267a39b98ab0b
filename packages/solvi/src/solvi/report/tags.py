"""Building HTML so that text is escaped unless it is marked as markup."""

from __future__ import annotations

from html import escape

from tracecore.support import printable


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
