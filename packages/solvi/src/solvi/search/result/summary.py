"""A search run in words."""

from __future__ import annotations

from collections import Counter
from html import escape

from ...support.wording import show
from ..limits import Stop
from ..tally import BOUND, KEY
from .record import RunRecord

MAX_LISTED = 12  # reasons of rejection, and kept candidates


def stopper(stop: Stop, budget: int | None, detail: str | None = None) -> str:
    """What stopped the work, as the subject of a sentence."""
    return {
        Stop.TIME: "the time limit",
        Stop.CANCELLED: "an interruption",
        Stop.ENDLESS: "an endless run of nodes with no candidate among them",
        Stop.LOST: f"the loss of its workers ({detail})",
    }.get(stop, f"the budget of {budget} asks")


def counts(found: dict[str, int]) -> str:
    """`fits (2), open (1)`: the commonest first."""
    listed = [f"{name} ({count})" for name, count in Counter(found).most_common(MAX_LISTED)]
    return ", ".join(listed + ["..."] * (len(found) > MAX_LISTED))


def nothing_accepted(run: RunRecord) -> str:
    """The escalation of a run that found nothing."""
    if run.stop is Stop.COVERED:
        where = "in the whole space" if not run.broken else "in what a broken promise left of the space"
    else:
        where = stopper(run.stop, run.budget, run.stop_detail)
        where = f"within {where}" if run.stop in (Stop.BUDGET, Stop.TIME) else f"before {where}"
    return f"nothing accepted {where}" + (f": {counts(run.rejected)}" if run.rejected else "")


def why_exact(run: RunRecord) -> str:
    """Why the result is exact, or why not."""
    broken = "; ".join(f"a promise is broken: {promise.why}" for promise in run.broken)
    if run.stop is Stop.REFUSED:
        text = f"no result: {run.escalation}"
    elif run.exact:
        pruned = f" — pruned by {counts(run.pruned)}" if run.pruned else ""
        text = f"exact: every candidate was asked or cut{pruned}; {_outcome(run)}{_promises(run)}"
    elif run.stop in (Stop.COVERED, Stop.ENOUGH) and not run.exhausted:
        text, broken = f"not exact: {broken}", ""
    else:
        text = f"not exact: {stopper(run.stop, run.budget, run.stop_detail)} stopped the search"
        text += "; the best is the best of what was asked"
        if run.stop is Stop.BUDGET and run.stop_detail:
            text += f"; {run.stop_detail}"
    if broken:
        text += f"; {broken}"
    if run.undecided:
        text += f"; but {undecided(run)}"
    return text


def undecided(run: RunRecord) -> str:
    """How many candidates could not be judged, and the first cause."""
    return f"{run.undecided} candidate{'s' * (run.undecided != 1)} could not be decided, first: {run.cause}"


def _outcome(run: RunRecord) -> str:
    if not run.kept:
        return "no candidate of the space is accepted"
    if run.objective is not None:
        return f"the best of the space by {run.objective}"
    text = "the first accepted in the space's order"
    if run.keep < 2:
        return text
    if len(run.kept) > 1:
        return f"{text} (and not the only one)"
    return f"{text} (and the only one{', up to equal keys' * (KEY in run.pruned)})"


def stay_false(checks: list[str]) -> str:
    """The promise that naming these checks in `prune` makes."""
    return f"{', '.join(checks)} stay{'s' * (len(checks) == 1)} false below a node"


def _promises(run: RunRecord) -> str:
    promises = []
    if run.resumed:
        promises.append(f"the {run.resumed} asks made before it was resumed would come out the same now")
    if checks := [name for name in run.prune if name in run.pruned]:
        promises.append(stay_false(checks))
    if run.bound and BOUND in run.pruned:
        promises.append(f"no candidate beats the bound {run.bound} of a node above it")
    if run.dominance and KEY in run.pruned:
        cheapest = f"the cheapest by {run.dominance}"
        promises.append(f"of nodes with an equal key by {run.key}, {cheapest} leads to the best values")
    elif run.key and KEY in run.pruned:
        promises.append(f"nodes with an equal key by {run.key} lead to the same values")
    if not promises:
        return ""
    audit = "below every cut" if run.audit is True else f"by {run.audited} asks"
    audit = f" (audited {audit}{f', but for {run.audit_gaps} with no end below' * bool(run.audit_gaps)})"
    return f", given that {' and '.join(promises)}{audit if run.audit else ''}"


def _rows(run: RunRecord) -> list[tuple[str, str]]:
    rows: list[tuple[str, str | None]] = []
    for place, (candidate, value) in enumerate(run.kept[:MAX_LISTED] if run.response else ()):
        worth = "" if run.objective is None else f" ({run.objective} = {show(value)})"
        rows.append(("also" if place else "best", f"{show(candidate)}{worth}"))
    rows += [("rejected", counts(run.rejected)), ("pruned", counts(run.pruned))]
    rows += [("escalation", run.escalation), ("conflict", run.why_conflict)]
    rows.append(("beam width", str(run.beam_width or "")))
    if run.nearest:
        rows.append(("nearest", f"{show(run.nearest.candidate)}: {'; '.join(run.nearest.reasons)}"))
    if not run.exact and run.best_possible is not None:
        rows.append(("best possible", show(run.best_possible)))
    return [(name, text) for name, text in rows if text]


def _headline(run: RunRecord) -> str:
    return f"search {run.question}: {run.asked} asked, {run.accepted} accepted"


def as_text(run: RunRecord) -> str:
    """The run as a few lines."""
    return "\n  ".join([_headline(run), *(f"{name}: {text}" for name, text in _rows(run)), why_exact(run)])


def as_html(run: RunRecord) -> str:
    """The run as a table for a notebook."""
    cell = 'style="text-align:left;vertical-align:top;padding:2px 8px"'
    rows = "".join(
        f"<tr><th {cell}>{name}</th><td {cell}>{escape(text)}</td></tr>" for name, text in _rows(run)
    )
    colour = "#2e9e5b" if run.exact and not run.undecided else "#d9822b"
    return (
        f'<div style="border-left:4px solid {colour};padding:2px 10px"><b>{escape(_headline(run))}</b>'
        f"<table>{rows}</table><div>{escape(why_exact(run))}</div></div>"
    )
