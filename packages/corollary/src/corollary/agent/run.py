"""The loop of a run: project, ask the model, apply its actions."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from typing import TYPE_CHECKING

from ..errors import ModelError
from .checks import is_known
from .context import Context, logger
from .modes import Mode
from .records import Report, StepRecord
from .turn import Turn

if TYPE_CHECKING:
    from ..kernel import BeliefBase

# The answer keys of the runs in progress, by the id of their base, so that no two share one.
_reserved: set[tuple[int, str]] = set()
_reserving = threading.Lock()


async def run(
    agent: Context, mode: Mode, task: str, max_steps: int, instructions: str, scope: tuple[str, ...] | None
) -> Report:
    """Take steps until the task is answered, the model fails, or `max_steps` are used."""
    kb = agent.kb
    instructions = "\n\n".join(filter(None, (agent.instructions, instructions)))
    written: dict[str, None] = {}
    turn: Turn | None = None
    with _answer_key(kb) as key:
        report = Report(task, key, kb)
        while len(report.steps) < max_steps and not (report.completed or report.error):
            kb.refresh()
            if agent.resolver is not None:
                kb.resolve_conflicts(agent.resolver)
            with kb._reading():
                feedback = turn.feedback() if turn else []
                tools = list(agent.tools.values())
                projection = agent._project(
                    task, scope, written, tools=tools, feedback=feedback, instructions=instructions
                )
            turn = Turn(agent, mode, projection, task, key)
            try:
                response = await mode.call(partial(agent._complete, projection.text))
            except ModelError as error:
                report.error, response = error, ""
                turn.rejected.append(f"model error: {error}")
            else:
                await turn.apply(response)
            written.update(dict.fromkeys(turn.written))
            report.completed = turn.answered
            outcome = tuple(turn.accepted), tuple(turn.rejected), turn.dropped
            step = StepRecord(len(report.steps) + 1, projection.text, response, *outcome)
            report.steps.append(step)
            logger.debug("step %d: accepted %s, rejected %s, dropped %d", step.index, *outcome)
            if agent.on_step is not None:
                await mode.settle(agent.on_step(step))
    report.changes = kb.changes()
    return report


@contextmanager
def _answer_key(kb: BeliefBase) -> Iterator[str]:
    """Hold the first of `answer`, `answer:2`, ... that the base and the other runs do not use."""
    with kb._reading(), _reserving:
        keys = (f"answer:{number}" if number > 1 else "answer" for number in count(1))
        key = next(key for key in keys if (id(kb), key) not in _reserved and not is_known(kb, key))
        _reserved.add((id(kb), key))
    try:
        yield key
    finally:
        _reserved.discard((id(kb), key))
