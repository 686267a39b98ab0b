"""The loop of a run: project, ask the model, apply its actions."""

from __future__ import annotations

from functools import partial

from ..errors import ModelError
from .checks import free_answer_key
from .context import Context, logger
from .modes import Mode
from .records import Report, StepRecord
from .turn import Turn


async def run(
    agent: Context, mode: Mode, task: str, max_steps: int, instructions: str, scope: tuple[str, ...] | None
) -> Report:
    """Take steps until the task is answered, the model fails, or `max_steps` are used."""
    kb = agent.kb
    instructions = "\n\n".join(filter(None, (agent.instructions, instructions)))
    steps: list[StepRecord] = []
    written: dict[str, None] = {}
    turn: Turn | None = None
    answer = failure = None
    while len(steps) < max_steps and not (answer or failure):
        kb.sync()
        kb.refresh()
        if agent.resolver is not None:
            await mode.call(partial(kb.resolve_conflicts, agent.resolver))  # it may ask a person
        with kb.internal.reading():
            feedback = turn.feedback() if turn else []
            tools = list(agent.tools.values())
            projection = agent._project(
                task, scope, written, tools=tools, feedback=feedback, instructions=instructions
            )
        turn = Turn(agent, mode, projection, task)
        try:
            response = await mode.call(partial(agent._complete, projection.text))
        except ModelError as error:
            failure, response = error, ""
            turn.rejected.append(f"model error: {error}")
        else:
            answer = await turn.apply(response)
        written.update(dict.fromkeys(turn.written))
        outcome = tuple(turn.accepted), tuple(turn.rejected), turn.dropped
        steps.append(StepRecord(len(steps) + 1, projection.text, response, *outcome))
        logger.debug("step %d: accepted %s, rejected %s, dropped %d", len(steps), *outcome)
        if agent.on_step is not None:
            await mode.settle(agent.on_step(steps[-1]))
    key = answer.key if answer else free_answer_key(kb)
    return Report(task, key, kb, answer is not None, steps, kb.changes(), failure)
