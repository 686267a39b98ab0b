"""The `search` verb."""

from __future__ import annotations

from typing import Annotated

import typer

from ..embedding import LocalEmbedder
from ..frontend import views
from ..frontend.finding import passages
from .options import AsJson, AsOf, Location, Meaning, Rules, read_base
from .output import say_json, say_lines


def search(
    store: Location,
    words: Annotated[list[str], typer.Argument(metavar="WORDS...", help="What to look for.")],
    limit: Annotated[int, typer.Option(min=1, help="Show at most this many.")] = 10,
    documents: Annotated[bool, typer.Option("--documents", help="Find passages, not beliefs.")] = False,
    meaning: Meaning = False,
    rules: Rules = None,
    as_of: AsOf = None,
    as_json: AsJson = False,
) -> None:
    """List the beliefs, or the passages of documents, that best match some words."""
    query = " ".join(words)
    with read_base(store, rules, as_of) as kb:
        kb.embed = LocalEmbedder() if meaning else None
        if documents:
            found = passages(kb, query, limit)
            lines = [f"{one['document']}:{one['start']}  {' '.join(one['text'].split())}" for one in found]
        else:
            beliefs = kb.search(query, limit)
            found = [views.belief(kb, belief) for belief in beliefs]
            lines = [f"{belief}  [{views.source(kb, belief)}]" for belief in beliefs]
    if as_json:
        say_json(found)
    else:
        say_lines(lines, "(no matches)")
