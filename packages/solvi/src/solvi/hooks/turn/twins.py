"""Judging a call once when both the user's hook and the project's are started for it.

Neither hook can know that the other will run, so neither may stay silent. The first to arrive judges and
leaves its answer, and the other gives the same answer without judging or logging.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable

from ..project import Project
from .files import locked

_SECONDS_KEPT = 60


def once(project: Project, call: str, judge: Callable[[], tuple[str, str]]) -> tuple[str, str]:
    """The outcome and reason for the call with this digest."""
    # Sixteen files serve all calls. When two calls meet in one, each is just judged by both hooks.
    with locked(os.path.join(project.state, "twins", call[0])) as left:
        is_fresh = time.time() - float(str(left.get("time", 0))) < _SECONDS_KEPT
        if is_fresh and (left.get("call"), left.get("by_user")) == (call, not project.by_user):
            outcome, reason = str(left["outcome"]), str(left["reason"])
            left.clear()
        else:
            outcome, reason = judge()
            left.update(call=call, by_user=project.by_user, time=time.time(), outcome=outcome, reason=reason)
    return outcome, reason
