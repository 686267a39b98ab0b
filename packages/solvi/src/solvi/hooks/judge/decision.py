"""A verdict as an ordinary solvi decision: each rule is a hard check, and the log is a solvi store."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ...declare.answers import Answer, Question
from ...declare.catalog import Catalog
from ...declare.outputs import Fail
from ...response import Response
from ...system import System
from ..agents.profiles import ALLOW, ASK, DENY
from ..errors import HookError
from ..project import keep_out_of_git
from .timelimit import PATIENCE, TimeUp, time_limit

if TYPE_CHECKING:
    from .verdict import Failure, Verdict

QUESTION = "verdict"
FORMAT = 1  # of the action and the record's `meta`
LOGIC = 1  # raise it when a rule comes to mean something else
# Enough for many calls that wait for one lock, and well within an agent's time for the hook.
_LOG_SECONDS = 4.0


def system_of(verdict: Verdict) -> System:
    """The System whose hard checks report what the rules found.

    The rules ran beforehand, because they need the time limit and the text that masking then removes.
    """
    catalog = Catalog()
    # Of the false checks, the first declared settles the question.
    for rule in sorted(verdict.rules.all, key=lambda rule: rule.on_fail != DENY):
        failed = [f for f in verdict.failures if f.rule is rule and f.outcome == rule.on_fail]
        catalog.check(_check(f"rule {rule.id}", rule.hash, failed), hard=True, then={QUESTION: rule.on_fail})
    doubts = [f for f in verdict.failures if f.rule is None or f.outcome != f.rule.on_fail]
    catalog.check(_check("nothing in doubt", verdict.rules.hash, doubts), hard=True, then={QUESTION: ASK})
    catalog.rule(QUESTION)(part(lambda: ALLOW, ALLOW))
    return System(catalog, [Question(QUESTION, "May the agent do this?", Answer.choice([ALLOW, ASK, DENY]))])


def _check(name: str, content: str, failures: list[Failure]) -> Callable[..., Any]:
    reasons = [f"{failure.name}: {line}" for failure in failures for line in failure.lines()]
    return part(lambda action: Fail(*reasons) if reasons else True, name, content)


def part(function: Callable[..., Any], name: str, content: str = "") -> Callable[..., Any]:
    """Name a function as a part, with a fingerprint that spares reading its source."""
    function.__name__ = name
    vars(function)["__fingerprint__"] = f"solvi.hooks {LOGIC} {name} {content}"
    return function


def save(store: str, response: Response, meta: dict[str, Any]) -> None:
    """Append a decision to the log, or raise a `HookError`."""
    try:
        with time_limit(_LOG_SECONDS):
            from ...storage import open_storage

            with open_storage(store) as storage:
                keep_out_of_git(store)
                storage.save(response, {"hook": FORMAT, **meta})
    except TimeUp:
        raise HookError(f"the log was still locked after {_LOG_SECONDS * PATIENCE:g} s") from None
    except Exception as error:
        raise HookError(f"the log cannot be written: {error}") from error
