"""One search over beliefs and documents, for a person or a model that is given no prompt of ours."""

from __future__ import annotations

from itertools import islice

from ..kernel import BeliefBase
from ..retrieval.finder import Shelf
from ..retrieval.passages import PASSAGE_CHARS
from .views import Data


def passages(kb: BeliefBase, query: str, limit: int) -> list[Data]:
    """The passages that best match a query. One from within a table begins with the table's header."""
    with kb.internal.reading() as base:
        found = base.index(Shelf).library(kb.documents, PASSAGE_CHARS).ranked(query, kb.embed)
        return [
            {"document": one.document, "start": one.start, "text": one.header + one.text}
            for one in islice(found, limit)
        ]
