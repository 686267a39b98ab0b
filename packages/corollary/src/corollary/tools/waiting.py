"""Waiting for async work from synchronous code."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable
from typing import Any


def wait_for(result: Any) -> Any:
    """`result`, or what it comes to if it is awaitable. This works inside a running event loop too."""
    if not inspect.isawaitable(result):
        return result
    import asyncio
    from concurrent.futures import ThreadPoolExecutor
    from contextvars import copy_context

    # A thread can run only one loop, and the caller's may have one already.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(copy_context().run, lambda: asyncio.run(_awaited(result))).result()


async def _awaited(work: Awaitable[Any]) -> Any:
    return await work
