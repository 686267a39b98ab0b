"""`audit`: stored decisions, judged again by today's rules."""

from __future__ import annotations

import os
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from ..storage import Stored, TraceStorage
from .action import Action
from .agents.profiles import ALLOW
from .errors import HookError
from .judge.decision import FORMAT, QUESTION, decide
from .judge.findings import NotRecorded
from .judge.verdict import Verdict
from .rules.rule import Rules


class Replayed(NamedTuple):
    """A stored decision beside what the rules say now. `now` is None if it is not replayable."""

    id: str
    time: str
    agent: str
    tool: str | None
    subject: str
    then: str
    reason: str
    now: str | None
    explanation: str
    rules_changed: bool

    @property
    def differs(self) -> bool:
        """Whether the outcome would be another one now."""
        return self.now not in (None, self.then)


def chain_state(storage: TraceStorage) -> dict[str, Any]:
    """What `verify` gives, with `notes` on records that a crash tore."""
    state = storage.verify()
    notes = []
    if os.path.isfile(path := os.path.realpath(storage.location)):
        if os.path.exists(path + ".torn"):
            notes.append(f"a torn record, left by a crash, was set aside in {path}.torn")
        if os.path.exists(path + ".head") and _ends_mid_record(path):
            notes.append("the last record is torn; the next decision sets the fragment aside")
    return {**state, "notes": notes if state["ok"] else []}


def _ends_mid_record(path: str) -> bool:
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - 1))
        return file.read() not in (b"", b"\n")


def decisions(storage: TraceStorage, *, reverse: bool = False) -> Iterator[Stored]:
    """The guard's decisions in a store, which may hold others too."""
    for stored in storage.iter(reverse=reverse):
        if QUESTION in stored.answers and isinstance(stored.meta, dict) and "hook" in stored.meta:
            yield stored


def find(storage: TraceStorage, wanted: str | None) -> Stored:
    """The newest decision whose id starts with `wanted`, or the newest of all."""
    for stored in decisions(storage, reverse=True):
        if stored.id.startswith((wanted or "").lower()):
            return stored
    which = f" with the id {wanted}" if wanted else ""
    raise HookError(f"{storage.location} holds no decision on an edit or command{which}")


def last_refused(storage: TraceStorage) -> Stored:
    """The newest call that was denied or asked about."""
    for stored in decisions(storage, reverse=True):
        if stored.meta.get("call") and stored.answers[QUESTION] != ALLOW:
            return stored
    raise HookError(f"{storage.location} holds no call that was stopped")


def subject_of(stored: Stored) -> str:
    """What a decision was about: the command, or the files."""
    return str(stored.meta["command"] or ", ".join(stored.meta["paths"]))


def time_of(stored: Stored) -> str:
    """When a decision was made, in local time."""
    return datetime.fromtimestamp(stored.time).astimezone().isoformat(" ", "seconds")


def replay(stored: Stored, rules: Rules) -> Replayed:
    """Judge a stored action by `rules`."""
    meta = stored.meta
    if meta["hook"] not in range(1, FORMAT + 1):
        raise HookError(f"the record {stored.id} has hook format {meta['hook']!r}; upgrade solvi to read it")
    now, explanation = _judge_again(stored.response().trace.init["action"], rules)
    return Replayed(
        id=stored.id,
        time=time_of(stored),
        agent=meta["agent"],
        tool=meta["tool"],
        subject=subject_of(stored),
        then=stored.answers[QUESTION],
        reason=meta["reason"],
        now=now,
        explanation=explanation,
        rules_changed=meta["rules"] != rules.hash,
    )


def _judge_again(action: Action, rules: Rules) -> tuple[str | None, str]:
    if "withheld" in action:
        return None, action["withheld"]
    if set(action) - {"allowed_once"} == {"fault"}:
        return None, "the call was never read"
    try:
        verdict = Verdict(rules, action)
    except NotRecorded as error:
        return None, f"{error}, which the rules of that time did not need"
    return decide(verdict), verdict.reason()
