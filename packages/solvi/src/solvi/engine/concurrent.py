"""Running the steps that do not wait for each other at the same time: in threads, or on an event loop."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from time import perf_counter
from typing import Any

from ..declare.parts import Part
from ..strategist import Plan
from ..support.wording import error_text
from .execute import Execution
from .failures import Failure
from .records import Record
from .steps import arguments, failure, finish, perform


def run_in_threads(execution: Execution, plan: Plan, early_exit: bool, workers: int) -> None:
    """Run the plan on `workers` threads."""
    started: dict[str, Future[None]] = {}

    def step(part: Part) -> None:
        # Steps are queued after their inputs, so whatever this waits for is already running.
        for name in part.inputs:
            if name in started:
                started[name].result()
        execution.step(part)

    def steps(parts: list[Part]) -> None:
        for part in parts:
            started[part.name] = pool.submit(copy_context().run, step, part)
        for part in parts:
            started[part.name].result()

    with ThreadPoolExecutor(workers) as pool:
        execution.run(plan, early_exit, steps)


async def run_on_loop(
    execution: Execution, plan: Plan, early_exit: bool, timeout: float | None, speculate: bool
) -> None:
    """Run the plan as tasks. With `speculate`, later steps start before the hard checks are known."""
    tasks: dict[str, asyncio.Task[None]] = {}
    # A pool of our own, so that nothing waits for a blocking part that has timed out.
    pool = ThreadPoolExecutor(max(1, sum(part.blocking for part in plan.first + plan.rest)))

    async def step(part: Part) -> None:
        for name in part.inputs:
            if name in tasks:
                await asyncio.shield(tasks[name])  # cancelling a needless step must spare its inputs
        started = perf_counter()
        args = arguments(part, execution.values, execution.coerced)
        limit = timeout if part.timeout is None else part.timeout
        execution.note(
            await _within(limit, part, args, pool) if isinstance(args, list) else args, part, started
        )

    def start(parts: list[Part]) -> list[asyncio.Task[None]]:
        tasks.update({part.name: asyncio.create_task(step(part)) for part in parts if part.name not in tasks})
        return [tasks[part.name] for part in parts]

    try:
        checks = start(plan.first)
        start(plan.rest if speculate else [])
        await asyncio.gather(*checks)
        await asyncio.gather(*start(execution.still_needed(plan, early_exit)))
    finally:
        for task in tasks.values():
            task.cancel()
        pool.shutdown(wait=False)
    for name, _ in execution.skipped:
        for found in (execution.values, execution.records, execution.timings):
            found.pop(name, None)


async def _within(limit: float | None, part: Part, args: list[Any], pool: ThreadPoolExecutor) -> Record:
    try:
        return await asyncio.wait_for(_perform(part, args, pool), limit)
    except asyncio.TimeoutError:
        return failure(part, f"{limit:g} s", Failure.TIMED_OUT)


async def _perform(part: Part, args: list[Any], pool: ThreadPoolExecutor) -> Record:
    try:
        if part.blocking:
            return await asyncio.wrap_future(pool.submit(copy_context().run, perform, part, args))
        output = part.call(*args)
        if isinstance(output, Awaitable):
            output = await output
    except Exception as error:
        return failure(part, error_text(error))
    return finish(part, output, args)
