"""A much-used plan, written out as one function.

`Execution`, `Trace.of` and `replay` look up, for every step of every decision, things that never change:
which facts the part reads, what their types must be, and most of the text that is hashed and stored.
A generated function has all of that written in. `tracing` writes the one that asks, `replaying` the one that
checks a stored decision, and `writer` has what they share. They are imported only once a plan is much used.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any

from ...engine.intake import Rejected
from ...strategist import Fingerprint, Plan
from ..trace import Trace

Tracer = Callable[[dict[str, Any], Rejected, Fingerprint], Trace]

WARM_UP = 50  # asks of a plan after which writing it out has paid for itself
MAX_FACTS = 500  # compiling a function of more facts than this takes longer than it is likely to save


def is_short(plan: Plan, given: Collection[str]) -> bool:
    """Is the plan short enough to be written out?"""
    return len(given) + len(plan.flow.steps) <= MAX_FACTS


def tracer_of(plan: Plan, given: Collection[str], early_exit: bool) -> Tracer | None:
    """Count a use of the plan, and return its generated function once it is used enough to have one."""
    generated = plan.generated
    if (tracer := generated.functions.get(early_exit)) is None:
        generated.uses += 1
        if generated.uses > WARM_UP and is_short(plan, given):
            from .tracing import TracerWriter

            tracer = generated.functions[early_exit] = TracerWriter(plan, given, early_exit).function()
    return tracer
