"""A verdict as an ordinary solvi decision: each rule is a hard check, and the log is a solvi store."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from ...declare.answers import Answer, Question
from ...declare.catalog import Catalog
from ...declare.outputs import Fail
from ...response import Response
from ...system import System
from ..agents.profiles import ALLOW, ASK, DENY, WARN
from ..errors import HookError
from ..project import keep_out_of_git
from ..text import clip
from .timelimit import PATIENCE, TimeUp, time_limit

if TYPE_CHECKING:
    from .verdict import Failure, Verdict

QUESTION = "verdict"
FORMAT = 2  # of the action and the record's `meta`; 1 lacks some keys, and is read as it stands
LOGIC = 1  # raise it when a rule comes to mean something else
# Enough for many calls that wait for one lock, and well within an agent's time for the hook.
_LOG_SECONDS = 4.0


def system_of(verdict: Verdict) -> System:
    """The System whose hard checks report what the rules found.

    The rules ran beforehand, because they need the time limit and the text that masking then removes.
    """
    catalog = Catalog()
    failures = [] if verdict.outcome == ALLOW else [f for f in verdict.failures if f.outcome != WARN]
    # The packs have dozens of rules, so only those that fail get a check in the trace.
    shown = [
        r
        for r in verdict.rules.all
        if r.on_fail != WARN and (not r.pack or any(f.rule is r for f in failures))
    ]
    # Of the false checks, the first declared settles the question.
    if forbidden := [f for f in failures if f.rule is None and f.outcome == DENY]:
        catalog.check(_check("left to a person", "", forbidden), hard=True, then={QUESTION: DENY})
    for rule in sorted(shown, key=lambda rule: rule.on_fail != DENY):
        failed = [f for f in failures if f.rule is rule and f.outcome == rule.on_fail]
        catalog.check(_check(f"rule {rule.id}", rule.hash, failed), hard=True, then={QUESTION: rule.on_fail})
    doubts = [f for f in failures if f.rule is None or f.outcome != f.rule.on_fail]
    catalog.check(_check("nothing in doubt", verdict.rules.hash, doubts), hard=True, then={QUESTION: ASK})
    catalog.rule(QUESTION)(part(lambda: ALLOW, ALLOW))
    return System(catalog, [Question(QUESTION, "May the agent do this?", Answer.choice([ALLOW, ASK, DENY]))])


def _check(name: str, content: str, failures: list[Failure]) -> Callable[..., object]:
    reasons = [f"{failure.name}: {line}" for failure in failures for line in failure.lines()]
    return part(lambda action: Fail(*reasons) if reasons else True, name, content)


def part(function: Callable[..., object], name: str, content: str = "") -> Callable[..., object]:
    """Name a function as a part, with a fingerprint that spares reading its source."""
    function.__name__ = name
    vars(function)["__fingerprint__"] = f"solvi.hooks {LOGIC} {name} {content}"
    return function


def decide(verdict: Verdict) -> str:
    """The outcome that the verdict's System gives."""
    return str(system_of(verdict).ask({"action": verdict.action})[QUESTION].answer or ASK)


def record(
    store: str, verdict: Verdict, agent: str, session: str | None, tool: str, call: str = ""
) -> tuple[str, str]:
    """Decide and log. Returns the outcome and the record's id. A pass would name the digest `call`."""
    response = system_of(verdict).ask({"action": verdict.action})
    meta: dict[str, object] = {
        "agent": agent,
        "session": session,
        "tool": tool or None,
        "paths": verdict.paths or verdict.read,
        "command": verdict.command and clip(verdict.command, 2000),
        "rules": verdict.rules.hash,
        "outcome": verdict.outcome,
        "reason": verdict.reason(),
        **({"call": call} if call else {}),
    }
    return str(response[QUESTION].answer or ASK), save(store, response, meta)


def save(store: str, response: Response, meta: dict[str, object]) -> str:
    """Append a decision to the log and return its id, or raise a `HookError`."""
    try:
        with time_limit(_LOG_SECONDS):
            from ...storage import open_storage

            with open_storage(store) as storage:
                keep_out_of_git(store)
                return storage.save(response, {"hook": FORMAT, **meta})
    except TimeUp:
        raise HookError(f"the log was still locked after {_LOG_SECONDS * PATIENCE:g} s") from None
    except Exception as error:
        raise HookError(f"the log cannot be written: {error}") from error
