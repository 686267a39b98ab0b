"""Crossing between synchronous and asynchronous code. asyncio is loaded only when that happens."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

T = TypeVar("T")


def wait_for(result: Any) -> Any:
    """`result`, or what it comes to if it is awaitable. This works inside a running event loop too."""
    if not inspect.isawaitable(result):
        return result
    import asyncio
    from concurrent.futures import ThreadPoolExecutor
    from contextvars import copy_context

    if not _loop_is_running():
        return asyncio.run(_awaited(result))
    with ThreadPoolExecutor(1) as thread:  # a thread can run only one loop
        return thread.submit(copy_context().run, lambda: asyncio.run(_awaited(result))).result()


async def in_thread(blocking: Callable[[], T]) -> T:
    """The result of a function that is run in a worker thread."""
    import asyncio

    def guarded() -> T:
        try:
            return blocking()
        except StopIteration as error:  # before Python 3.12, a future that is given one never finishes
            raise RuntimeError("function raised StopIteration") from error

    return await asyncio.to_thread(guarded)


def _loop_is_running() -> bool:
    import asyncio

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


async def _awaited(work: Awaitable[Any]) -> Any:
    return await work
