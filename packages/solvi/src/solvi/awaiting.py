"""Running an async part from code that is not async."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable
from concurrent.futures import ThreadPoolExecutor
from typing import Any


def wait_for(awaitable: Awaitable[Any]) -> Any:
    """The result of `awaitable`, also when this thread already runs an event loop."""

    async def result() -> Any:
        return await awaitable

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(asyncio.run, result()).result()
    return asyncio.run(result())
