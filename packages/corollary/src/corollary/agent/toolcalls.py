"""Running tools and believing their results. Nothing else in an agent writes a tool's premise."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ..belief import Belief, parse_ref
from ..justification import Justification
from ..projector.prompt import as_json
from ..source import Source, SourceKind
from ..textmatch import value_in_text
from ..tools import Tool
from ..values import values_equal
from .checks import REFUSALS, Rejected, believed, check_new_key, is_known
from .context import Context, logger
from .modes import Mode, Started

if TYPE_CHECKING:
    from ..kernel import BeliefBase

MAX_KEY_CHARS = 80  # beyond this a model would miscopy a key that was made from arguments


@dataclass(frozen=True)
class CheckedCall:
    """A tool call whose arguments and key have passed their checks."""

    tool: Tool
    args: dict[str, Any]
    key: str
    source: Source

    @classmethod
    def of(cls, tool: Tool, args: Mapping[str, Any], key: str | None) -> CheckedCall:
        """Check the arguments and the key."""
        bound = tool.bind(args)
        key = key or tool.default_key(bound)
        check_new_key(key)
        return cls(tool, bound, key, Source.tool(tool.name, bound, origin=tool.origin))

    def is_among(self, calls: Iterable[Source]) -> bool:
        """Whether one of these is the same tool with the same arguments."""
        own = self.source
        return any(
            call.id == own.id and values_equal(self.tool.recorded(call.args), own.args) for call in calls
        )

    def keyed_apart(self, kb: BeliefBase) -> CheckedCall:
        """This call, for a model that cannot choose keys: under a short one that no other call has."""
        first = kb.revisions(self.key)[0].source if is_known(kb, self.key) else self.source
        if len(self.key) <= MAX_KEY_CHARS and (first.kind is not SourceKind.TOOL or self.is_among([first])):
            return self
        digest = hashlib.sha256(as_json(self.args).encode(errors="replace")).hexdigest()[:10]
        return replace(self, key=f"{self.key[:MAX_KEY_CHARS]}#{digest}")

    def check_not_repeated(self, kb: BeliefBase, started: Iterable[Source] = ()) -> None:
        """Refuse a call of a `once` tool that the base has a result of, or that is among `started`."""
        if not self.tool.once:
            return
        with kb.internal.reading() as base:
            earlier = [reason for reason in base.calls(self.tool.name) if self.is_among([reason.source])]
        if earlier or self.is_among(started):
            where = f" (its result is {parse_ref(earlier[-1].conclusion)[0]!r})" if earlier else ""
            raise Rejected(f"it was already called with these arguments{where}, and may run only once")

    def record(self, kb: BeliefBase, value: Any, claim: str) -> Belief:
        """Believe the result. It replaces what this same call gave before, and conflicts with others."""
        tool, trust = self.tool, kb.trust
        with kb.batch():
            kb.refresh()
            differing = [old for old in believed(kb, self.key) if not values_equal(old.value, value)]
            outdated = [old for old in differing if self._is_only_source_of(kb, old)]
            supersede = bool(outdated) and len(outdated) == len(differing)
            belief = kb.assert_(
                self.key,
                value,
                source=self.source,
                claim=claim,
                confidence=trust.overrides.get(self.source.id, trust.tool_confidence(tool.trust)),
                ttl=tool.ttl,
                half_life=tool.half_life,
                supersede=supersede,
            )
            if not supersede:
                for old in outdated:
                    kb.retract(old.ref, reason=f"superseded by {belief.ref}")
        return belief

    def _is_only_source_of(self, kb: BeliefBase, belief: Belief) -> bool:
        now = kb.now()
        return all(
            _is_tool_premise(reason) and self.is_among([reason.source])
            for reason in kb.justifications(belief.ref)
            if not reason.expired(now) and all(ref in kb for ref in reason.antecedents)
        )


@dataclass(frozen=True)
class Execution:
    """A call that has been started."""

    call: CheckedCall
    started: Started

    @classmethod
    def start(cls, mode: Mode, call: CheckedCall) -> Execution:
        """Start a call."""
        return cls(call, mode.start(call.tool, call.args))

    async def result(self) -> Any:
        """What the tool returned. Whatever it raised becomes `Rejected`."""
        try:
            return await self.started()
        except Exception as error:
            failure = f"tool {self.call.tool.name!r} raised {type(error).__name__}: {error}"
            logger.warning("%s", failure)
            raise Rejected(failure) from error


def _is_tool_premise(reason: Justification) -> bool:
    return reason.is_premise and reason.source.kind is SourceKind.TOOL


async def rerun_outdated(agent: Context, mode: Mode) -> None:
    """Run again each call of the agent's tools that is behind an expired or faded premise, unless `once`."""
    kb = agent.kb
    kb.refresh()
    reruns = []
    for old in [*kb.stale(), *kb.faded(agent.projector.min_confidence)]:
        for reason in kb.justifications(old.ref):
            if _is_tool_premise(reason) and (tool := agent.tools.get(reason.source.name)) and not tool.once:
                try:
                    call = CheckedCall.of(tool, tool.recorded(reason.source.args), old.key)
                    reruns.append((old, Execution.start(mode, call)))
                except REFUSALS as error:
                    logger.warning("could not reverify %s: %s", old.ref, error)
    for old, execution in reruns:
        try:
            value = await execution.result()
            outdated = value_in_text(old.value, old.claim) and not value_in_text(value, old.claim)
            execution.call.record(kb, value, "" if outdated else old.claim)
        except Rejected:
            continue  # the tool's failure is logged already
        except REFUSALS as error:
            logger.warning("could not reverify %s: %s", old.ref, error)
