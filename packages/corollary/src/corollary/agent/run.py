"""The loop of a run: project, ask the model, apply its actions."""

from __future__ import annotations

from functools import partial
from typing import Any

from ..belief import Belief
from ..contract.schema import turn_schema
from ..errors import ModelError
from ..models import Prompt
from ..projector import Projection
from .checks import free_answer_key
from .context import Context, complete, logger, project, usage_of
from .job import TASK_DOCUMENT, Job
from .modes import Mode
from .records import Report, StepRecord, why_unanswered
from .turn import Turn


async def run(agent: Context, mode: Mode, job: Job) -> Report:
    """Work on a task, and report how that went."""
    kb = agent.kb
    answer, steps, failure = await take_steps(agent, mode, job)
    if answer is None and failure is None:  # a model's failure is logged already
        logger.warning("the task was not answered: %s", why_unanswered(steps))
    key = answer.key if answer else free_answer_key(kb)
    return Report(job.task, key, kb, answer is not None, steps, kb.changes(), failure)


async def take_steps(
    agent: Context, mode: Mode, job: Job
) -> tuple[Belief | None, list[StepRecord], ModelError | None]:
    """Take steps until the task is answered or the goal reached, the model fails, or the steps run out."""
    kb = agent.kb
    steps: list[StepRecord] = []
    turn: Turn | None = None
    answer = failure = None
    while len(steps) < job.max_steps and not (answer or failure or (turn and turn.finished)):
        kb.sync()
        kb.refresh()
        if agent.resolver is not None:
            await mode.call(partial(kb.resolve_conflicts, agent.resolver))  # it may ask a person
        is_last = 0 < len(steps) == job.max_steps - 1
        with kb.internal.reading():
            projection = project(
                agent,
                job.task,
                job.scope,
                job.written,
                tools=list(job.tools.values()),
                feedback=turn.feedback() if turn else [],
                instructions=job.all_instructions(agent.instructions),
                **({"searches": job.searches} if job.searches else {}),
            )
            prompt = Prompt(projection.text, partial(_schema, job, projection, set(job.ruts), is_last))
        turn = Turn(agent, mode, projection, job)
        try:
            response = await mode.call(partial(complete, agent, prompt))
        except ModelError as error:
            failure, response = error, ""
            turn.rejected.append(f"model error: {error}")
        else:
            answer = await turn.apply(response)
        job.written.update(dict.fromkeys(turn.written))
        outcome = tuple(turn.accepted), tuple(turn.rejected), turn.dropped
        used = sum(turn.spent, usage_of(failure or response))
        steps.append(StepRecord(len(steps) + 1, projection.text, str(response), *outcome, used))
        logger.debug("step %d: accepted %s, rejected %s, dropped %d", len(steps), *outcome)
        if agent.on_step is not None:
            await mode.settle(agent.on_step(steps[-1]))
    return answer, steps, failure


def _schema(job: Job, projection: Projection, ruts: set[str], is_last: bool) -> dict[str, Any]:
    """The last step offers nothing whose result only a further step could use."""
    tools = [tool for tool in job.tools.values() if f"call {tool.name}" not in ruts and not is_last]
    documents = [*projection.documents, *([TASK_DOCUMENT] if job.user else [])]
    return turn_schema(
        keys=projection.keys,
        tools={tool.name: tool.arguments_schema() for tool in tools},
        documents=[] if is_last or "cite" in ruts else documents,
        tables="---" in projection.text,
        search=projection.partial and not is_last and "search" not in ruts,
        claims=job.goal not in (None, job.answer_key) or "claim" not in ruts,
    )
