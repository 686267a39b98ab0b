"""Working a lost conclusion out again with the tools and documents, in a run like its first."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..belief import Belief
from ..changes import Change, ChangeKind, Propagation
from ..contract.actions import is_answer_key
from ..justification import Justification, JustificationKind
from ..projector.prompt import one_line
from .checks import believed
from .context import Context
from .job import Job
from .modes import Mode
from .records import why_unanswered
from .run import take_steps

if TYPE_CHECKING:
    from ..kernel import BeliefBase

MAX_LISTED = 20  # lost inputs that a prompt names


async def investigate(agent: Context, mode: Mode, lost: Belief) -> tuple[list[Belief], str]:
    """The conclusions that came back, and why `lost` did not if it was tried in vain."""
    kb = agent.kb
    if not lost.revision:  # a `for_each` has yet to compute it, and no model can do that for it
        return [], ""
    reason = kb.justifications(lost.ref)[-1]
    is_defeated = any(believed(kb, key) for key in reason.unless)
    if reason.kind is not JustificationKind.MODEL or is_defeated or not _is_wanted(kb, lost):
        return [], ""
    job = _job(agent, lost, reason)
    _, steps, failure = await take_steps(agent, mode, job)
    keys = dict.fromkeys(key for key in (job.goal, job.answer_key) if key in job.written)
    repaired = [belief for key in keys if key for belief in believed(kb, key)]
    if believed(kb, lost.key):
        return repaired, ""
    if failure:
        return repaired, f"the call to the model failed: {failure}"
    return repaired, why_unanswered(steps) if len(steps) == job.max_steps else "the model did not claim it"


def _is_wanted(kb: BeliefBase, lost: Belief) -> bool:
    """Whether a key still waits for this revision. One that was retracted on purpose does not."""
    why = kb.why_out(lost.ref) or "retracted"
    return not believed(kb, lost.key) and not why.startswith("retracted")


def _job(agent: Context, lost: Belief, reason: Justification) -> Job:
    kb = agent.kb
    first = kb.revisions(lost.key)[0]
    # A claim does not record its task. The first answer that rested on it does.
    following = [lost] if is_answer_key(lost.key) else kb.dependents(first.ref)
    answer = next((belief for belief in following if is_answer_key(belief.key)), None)
    task = (answer and kb.justifications(answer.ref)[0].note) or reason.source.detail.get("task")
    settings = answer.metadata.get("run", {}) if answer else {}
    gone = [key for key in reason.inputs if not believed(kb, key)][:MAX_LISTED]
    hints = [
        f"These keys have lost their values; find them again if you need them: {', '.join(gone)}."
    ] * bool(gone)
    if answer is not lost:
        wanted = f"Work out `{lost.key}` again, and record it with a claim action under that key."
        was = (
            f"as the formula {reason.formula}"
            if reason.formula
            else f"as: {reason.note or lost.claim or lost.key}"
        )
        wanted += f" On evidence that has since changed, it was given {one_line(was)}"
        task, hints = (task, [wanted, *hints]) if task else (wanted, hints)
    return Job(
        task or f"Work out `{lost.key}` again.",
        # A repair looks things up. It must not refund an order again because an answer about it went OUT.
        {name: tool for name, tool in agent.tools.items() if not tool.once},
        agent.max_steps,
        settings.get("instructions", ""),
        tuple(settings["scope"]) if "scope" in settings else None,
        goal=lost.key,
        answer_key=answer.key if answer and _is_wanted(kb, kb.latest(answer.key)) else None,
        unless=reason.unless,
        hint="\n".join(hints),
        # These are shown even if they share no word with the task. They are the first run's, since each
        # repair rests on all that it was shown, and the latest's would grow with every repair.
        written=dict.fromkeys(kb.justifications(first.ref)[0].inputs),
    )


def net_changes(rounds: Sequence[Propagation]) -> Propagation:
    """Several propagations as one. What went `OUT` and came back has not changed."""
    if len(rounds) == 1:
        return rounds[0]
    net: dict[str, Change] = {}
    touched = set()
    for change in (change for one in rounds for change in one if change.kind is not ChangeKind.KEPT):
        touched.add(change.ref)
        if net.pop(change.ref, None) is None:
            net[change.ref] = change
    kept = [change for change in rounds[0].kept if change.ref not in touched]
    rederived = [belief for one in rounds for belief in one.rederived]
    return Propagation([*net.values(), *kept], rounds[-1].pending, rounds[-1].conflicts, rederived)
