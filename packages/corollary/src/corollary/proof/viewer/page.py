"""Put views, styles and scripts together in one page."""

from __future__ import annotations

import json
from html import escape
from importlib.resources import files
from string import Template

from tracecore.support import printable

from .views import View

_SCRIPTS = ("dom.js", "layout.js", "folds.js", "graph.js", "excerpt.js", "panel.js", "main.js")


def render_page(title: str, views: list[View], plain_text: str) -> str:
    """The page for some views. `plain_text` is what a browser without scripts shows.

    The page is ASCII, so it can be written in any encoding. Users' text reaches it only as JSON, which the
    scripts put into text nodes.
    """
    page = Template(_asset("page.html")).substitute(
        title=escape(printable(title)),
        plain_text=escape(plain_text),
        views=json.dumps(views, separators=(",", ":")).replace("<", "\\u003c"),
        style=_asset("style.css"),
        script="\n".join(map(_asset, _SCRIPTS)),
    )
    return page.encode("ascii", "xmlcharrefreplace").decode()


def notebook_frame(page: str) -> str:
    """A page as a notebook's output, in a frame that keeps its styles and scripts from the notebook's."""
    style = "width:100%;height:560px;border:1px solid #8884;border-radius:8px;box-sizing:border-box"
    return f'<iframe title="Proof" sandbox="allow-scripts" style="{style}" srcdoc="{escape(page)}"></iframe>'


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="ascii")
