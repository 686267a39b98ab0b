"""Recording what the user says in a task as their word."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..belief import Belief
from ..contract import Cite
from ..evidence.citations import Statement
from ..evidence.citing import Address, cited_source
from ..source import Source, SourceKind
from ..values import values_equal
from .checks import believed
from .job import TASK_DOCUMENT

if TYPE_CHECKING:
    from ..kernel import BeliefBase


def remember(kb: BeliefBase, cite: Cite, quote: str, task: str, user: str) -> Belief:
    """Believe a value on the user's word, if the quote is in the task and states it.

    It replaces what only the same user said before. It is in conflict with anyone else's value.
    """
    address = Address(quote, cite.row, cite.column, cite.table)
    said = Statement(cite.key, cite.value, cite.claim)
    # The task is not kept, so nothing can check the quote later. It is therefore checked strictly now.
    checked = cited_source(TASK_DOCUMENT, task, address, said, strict=True, check=True)
    source = Source(SourceKind.HUMAN, user, {"quote": checked.quote})
    with kb.batch():
        rivals = [old for old in believed(kb, cite.key) if not values_equal(old.value, cite.value)]
        belief = kb.assert_(cite.key, cite.value, source=source, claim=cite.claim)
        for old in rivals:
            if all(reason.source.id == source.id for reason in kb.justifications(old.ref)):
                kb.retract(old.ref, reason=f"superseded by {belief.ref}")
    return belief
