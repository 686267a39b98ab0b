"""The two ways to wait for slow work.

The agent's logic is written once, as coroutines that wait only through a `Mode`. `Blocking` never
suspends them, so `finish` runs them to the end without an event loop.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Coroutine, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from tracecore.support import in_thread, wait_for

from ..tools import Tool

if TYPE_CHECKING:
    from asyncio import Task

    from ..kernel import BeliefBase

T = TypeVar("T")
Started = Callable[[], Coroutine[Any, Any, Any]]


class Mode(Protocol):
    """How an agent waits for models, tools and callbacks."""

    async def call(self, blocking: Callable[[], T]) -> T:
        """The result of a function that may take long."""

    async def settle(self, result: object) -> None:
        """Wait for what a callback returned, if it is awaitable."""

    def start(self, tool: Tool, args: Mapping[str, Any]) -> Started:
        """Begin a tool call if it can run beside others. Awaiting the returned function gives the result."""


class Blocking:
    """Does everything in the calling thread, one thing after another."""

    async def call(self, blocking: Callable[[], T]) -> T:
        """Call the function."""
        return blocking()

    async def settle(self, result: object) -> None:
        """Block until the result is ready."""
        wait_for(result)

    def start(self, tool: Tool, args: Mapping[str, Any]) -> Started:
        """Put the call off until its result is asked for."""
        return partial(self.call, partial(tool.invoke, args))


def finish(work: Coroutine[Any, Any, T]) -> T:
    """The result of a coroutine that waits only through `Blocking`."""
    try:
        work.send(None)
    except StopIteration as end:
        result: T = end.value
        return result
    raise AssertionError("a blocking coroutine was suspended")


def holds_base(kb: BeliefBase) -> bool:
    """Whether this thread is within `kb.batch()` or `kb.what_if()`, which shut all other threads out."""
    return kb.internal.in_block()


class Awaiting:
    """Keeps the caller's event loop free. Leaving the `async with` block cancels unfinished tool calls."""

    def __init__(self, kb: BeliefBase) -> None:
        import asyncio

        self._asyncio, self._kb = asyncio, kb
        self._tasks: list[Task[Any]] = []

    async def __aenter__(self) -> Awaiting:
        return self

    async def __aexit__(self, *error: object) -> None:
        for task in self._tasks:
            task.cancel()
        await self._asyncio.gather(*self._tasks, return_exceptions=True)

    async def call(self, blocking: Callable[[], T]) -> T:
        """Call the function in a worker thread, unless it could not reach the base from there."""
        return blocking() if holds_base(self._kb) else await in_thread(blocking)

    async def settle(self, result: object) -> None:
        """Await the result."""
        if inspect.isawaitable(result):
            await result

    def start(self, tool: Tool, args: Mapping[str, Any]) -> Started:
        """Start an async tool now. Others need not be thread-safe, so they wait their turn."""
        if not tool.is_async:
            return Blocking().start(tool, args) if holds_base(self._kb) else partial(tool.ainvoke, args)
        task = self._asyncio.create_task(tool.ainvoke(args))
        self._tasks.append(task)

        async def result() -> Any:
            return await task

        return result
