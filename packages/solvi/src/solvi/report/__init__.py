"""Reports on one decision or on a store's decisions, made from plain data.

`decision` gathers the data on one decision; a store gathers its own. `outline` lays the data out as `blocks`,
with `values` put into words, and `markdown` and `html` (with `chart` and `tags`) write the blocks out.
"""

from __future__ import annotations

from typing import Any

from .html import to_html
from .markdown import to_markdown
from .outline import outline

__all__ = ["render"]


def render(data: dict[str, Any], format: str = "md") -> Any:
    """A report's data as Markdown ("md"), as one self-contained page ("html"), or as it is ("data")."""
    if format == "data":
        return data
    if format not in ("md", "html"):
        raise ValueError(f'a report\'s format is "md", "html" or "data", not {format!r}')
    return (to_markdown if format == "md" else to_html)(outline(data))
