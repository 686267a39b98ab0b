"""Checking and rescuing a durable base without opening it, and checking a sealed proof without any base."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any, Literal

from tracecore import Anchor, MismatchKind, Problem, Salvaged, SealError, keygen, open_log

from .belief import Status
from .files import PathLike, value_reader
from .kernel import BeliefBase
from .kernel.events import Erase
from .kernel.persist import audit, loading, sealed, upkeep
from .kernel.registry import RuleLike
from .proof import Proof

__all__ = ["keygen", "salvage", "verify_sealed_proof", "verify_store"]


def verify_store(
    path_or_url: PathLike,
    anchor: Anchor | None = None,
    *,
    seal: PathLike | None = None,
    public: PathLike | None = None,
    archives: Iterable[PathLike] = (),
) -> dict[str, Any]:
    """Check a base's hash chain, and compare each of its checkpoints with the events before it.

    The arguments and the result are those of `tracecore.Log.verify`. It takes no lock and writes nothing.
    """
    with ExitStack() as stack:
        log, *parts = (stack.enter_context(open_log(at, read_only=True)) for at in (path_or_url, *archives))
        return audit.with_audit(log, log.verify(anchor, seal=seal, public=public, archives=parts), parts)


def salvage(source: PathLike, target: PathLike, *, side: Literal["ours", "theirs"] = "ours") -> Salvaged:
    """Copy the calls before the first damage in a base to a new store, leaving out any false checkpoint.

    The source is never changed. Of a file with git's conflict markers, one `side` is read.
    """
    with open_log(source, read_only=True) as old, open_log(target) as new:
        result = old.salvage_to(new, side=side)
        if not (result.head.count and audit.holds_base(new)):
            return result
        found = list(audit.audit(new))
        if false := [problem.seq for problem in found if problem.reason == audit.FALSE_CHECKPOINT]:
            new.erase(false, audit.FALSE_CHECKPOINT)
        if len(false) == len(found) and (refs := upkeep.emptied_refs(new)):
            with needing_no_rules(), BeliefBase.open(target) as kb, kb.internal.change as now:
                kb.internal.state.graph.recall()
                kb.internal.state.apply(Erase(now, refs, []))
            found.append(
                Problem(result.copied, "", f"{len(refs)} revisions that were erased later stay erased")
            )
        return result._replace(problems=result.problems + found, head=new.head())


def verify_sealed_proof(
    document: Mapping[str, Any] | str | bytes,
    public: PathLike,
    *,
    rules: Iterable[RuleLike] = (),
    types: Iterable[type] = (),
) -> Proof:
    """The proof in what `BeliefBase.sealed_proof` gave, as data or JSON. Raises `SealError` if it is false.

    Each step is then as it was recorded in the log that the holder of the key `public` sealed. Formulas are
    worked out again, and so are the steps of any `rules` given. Confidences follow the default policy.
    """
    roots, outline, _ = sealed.open_proof(document, public)
    kb = BeliefBase(rules=rules)
    state = kb.internal.state
    loading.fill(state, outline, value_reader(True, types))
    made = max(link.record.created_at for link in state.graph.links())
    state.clock = lambda: made
    for mismatch in kb.replay()["mismatches"]:
        if mismatch.kind is not MismatchKind.MISSING_PART or kb.rules:
            raise SealError(f"{mismatch[1]} does not follow: {mismatch[2]}")
    if unfounded := [ref for ref in roots if kb.status(ref) is not Status.IN]:
        raise SealError(f"{unfounded[0]} does not follow from the steps of this proof")
    return kb.proof(*roots)


@contextmanager
def needing_no_rules() -> Iterator[None]:
    """A block in which a base is opened to run no rule, so that none is missed."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "this base was stored with")
        yield
