"""Whose batch it is, where asyncio tasks share a thread and so cannot be told apart by the base's lock."""

from __future__ import annotations

import sys
from contextvars import ContextVar
from typing import Any

from ..errors import CorollaryError

# A task that is started inside a batch inherits these.
_inherited: ContextVar[tuple[Claim, ...]] = ContextVar("corollary_batches", default=())


class Claim:
    """A task's claim to the innermost of the open blocks in `marks`."""

    def __init__(self, task: Any, marks: list[tuple[int, int]]) -> None:
        self._task, self._marks = task, marks
        self._depth, self._mark = len(marks), marks[-1]

    @classmethod
    def of_current_task(cls, marks: list[tuple[int, int]]) -> Claim | None:
        """The claim of the task that is running, if one is."""
        if (task := _current_task()) is None:
            return None
        claim = cls(task, marks)
        _inherited.set((*(older for older in _inherited.get() if older.stands()), claim))
        return claim

    def stands(self) -> bool:
        """Whether the block is still open."""
        return len(self._marks) >= self._depth and self._marks[self._depth - 1] is self._mark

    def admit(self) -> None:
        """Refuse all but the batch's own task, and those that it started and is waiting for."""
        task = _current_task()
        if task is not self._task and not (self in _inherited.get() and _is_awaited(task)):
            raise CorollaryError(
                "another asyncio task has a batch open on this base, and its failure would undo this change "
                "too; do not await inside a batch, or have the tasks take turns with an asyncio.Lock"
            )


def _current_task() -> Any:
    asyncio = sys.modules.get("asyncio")
    # Despite its name, this is among asyncio's exports. It is the one way to ask that raises nothing.
    loop = asyncio and asyncio._get_running_loop()  # noqa: SLF001
    return asyncio.current_task(loop) if asyncio and loop else None


def _is_awaited(task: Any) -> bool:
    """`await`, `gather`, `wait_for` and a task group each wait by leaving a callback of asyncio's own."""
    for callback, _ in getattr(task, "_callbacks", None) or ():
        function = getattr(callback, "func", callback)
        module = getattr(function, "__module__", None) or type(getattr(function, "__self__", None)).__module__
        if module.lstrip("_").partition(".")[0] == "asyncio":
            return True
    return False
