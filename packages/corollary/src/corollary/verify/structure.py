"""Whether a proof is a whole, loop-free graph of believed steps, and the one that its base holds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ..belief import Status
from ..justification import Justification
from ..proof_steps import Base, ProofStep, Reader, SupportGraph, walk
from .check import BuiltInCheck, VerificationContext
from .compare import differing_fields, held_step, same_step
from .report import CheckResult
from .screening import Screening

# Half of the last digit that a rendered proof shows.
CONFIDENCE_SLACK = 0.005


class StructureCheck(BuiltInCheck):
    """Every step is present, was `IN`, does not support itself, and is what the base holds."""

    name = "structure"
    _all_clear = "every step is present, well formed and IN"

    def _findings(
        self, proof: SupportGraph, ctx: VerificationContext, left: Screening
    ) -> Iterator[CheckResult]:
        if not left.is_whole:
            yield from self._graph_faults(proof)
        for ref, fault in _step_faults(left.unusual):
            yield self._error(ref, fault)
        if ctx.kb is not None:
            with ctx.kb.internal.reading() as reader:
                found = list(self._base_faults(proof, ctx.kb, reader))
            yield from found

    def _graph_faults(self, proof: SupportGraph) -> Iterator[CheckResult]:
        steps = proof.by_ref
        if not steps:
            yield self._error(None, "the proof has no steps")
        elif not proof.roots:
            yield self._error(None, "the proof has no roots")
        if len(steps) < len(proof.steps):
            unlike = dict.fromkeys(step.ref for step in proof.steps if not same_step(step, steps[step.ref]))
            yield from (self._error(ref, "appears more than once, in different forms") for ref in unlike)
        gaps = [self._error(ref, "is a root with no step") for ref in proof.roots if ref not in steps]
        earlier: set[str] = set()
        used, in_order = set(proof.roots), True
        for ref, step in proof.with_refs():
            reason = step.justification
            if reason is not None and (needs := reason.antecedents):
                used.update(needs)
                if not earlier.issuperset(needs):
                    in_order = False
                    missing = (other for other in needs if other not in steps)
                    gaps += [
                        self._error(ref, f"antecedent {other} is missing from the proof") for other in missing
                    ]
            earlier.add(ref)
        yield from gaps
        if not in_order:
            yield from (self._error(ref, "supports itself through a loop") for ref in _on_loops(steps))
        if proof.roots and not gaps and len(used) < len(steps):  # a gap explains the steps that it cuts off
            yield from (self._warning(ref, "supports no root") for ref in steps if ref not in used)

    def _base_faults(self, proof: SupportGraph, kb: Base, reader: Reader) -> Iterator[CheckResult]:
        for ref, step in reader.departing(proof.with_refs()):
            held = held_step(reader, ref)
            if held is None:
                yield self._error(ref, "is a belief that the base does not hold")
                continue
            if step.belief is not held.belief and (fields := differing_fields(step.belief, held.belief)):
                yield self._error(ref, f"the base holds this belief with another {', '.join(fields)}")
            shown = step.justification
            if shown is not None and shown is not held.justification:
                if fault := _justification_fault(ref, shown, reader):
                    yield self._error(ref, fault)
                elif held.status == Status.IN and (defeaters := [key for key in shown.unless if key in kb]):
                    yield self._error(ref, f"its justification is defeated by: {', '.join(defeaters)}")
            if step.status == Status.IN and held.status != Status.IN:
                yield self._error(ref, f"is no longer believed ({kb.why_out(ref)})")
            elif 0 < held.confidence < step.confidence - CONFIDENCE_SLACK:
                figures = f"{step.confidence:.2f}, but the base now gives it {held.confidence:.2f}"
                yield self._warning(ref, f"shows confidence {figures}")
            if reader.conflicted(step.belief.key):
                yield self._warning(ref, "its key is in a value conflict")


def _step_faults(steps: Iterable[ProofStep]) -> Iterator[tuple[str, str]]:
    """What is wrong with each step by itself, with its ref."""
    believed = Status.IN
    for step in steps:
        ref, reason = step.ref, step.justification
        if step.status != believed:
            yield ref, "was OUT when the proof was made"
        if reason is None:
            yield ref, "has no justification"
            continue
        if not (
            0.0 <= step.confidence <= 1.0
            and 0.0 <= step.belief.confidence <= 1.0
            and 0.0 <= reason.confidence <= 1.0
        ):
            yield ref, "has a confidence outside 0..1"
        if reason.conclusion != ref:
            yield ref, f"carries a justification whose conclusion is {reason.conclusion}"
        if reason.antecedents and reason.kind == "premise":
            yield ref, "is a premise, yet has antecedents"
        if not reason.rule and reason.kind == "rule":
            yield ref, "is derived by a rule that it does not name"


def _justification_fault(ref: str, shown: Justification, reader: Reader) -> str | None:
    """How a justification departs from the base's, if it does."""
    held = reader.justification(ref, shown.id)
    if held is None:
        return f"the base does not hold its justification {shown.id}"
    fields = ", ".join(differing_fields(shown, held))
    return f"the base holds its justification {shown.id} with another {fields}" if fields else None


def _on_loops(steps: dict[str, ProofStep]) -> Iterator[str]:
    """One step of each loop among the `IN` steps."""
    believed = {ref: step for ref, step in steps.items() if step.status == Status.IN}
    later = set(believed)
    for ref, step in walk(believed, believed.get).items():
        if not later.isdisjoint(step.antecedents):
            yield ref
        later.remove(ref)
