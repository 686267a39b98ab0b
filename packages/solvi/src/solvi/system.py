"""The System: a catalog and questions that can be asked."""

from __future__ import annotations

from _thread import allocate_lock
from collections.abc import Iterable
from time import perf_counter
from typing import TYPE_CHECKING, Any

from .declare.answers import Question
from .declare.catalog import Catalog
from .engine.digests import given_digests
from .engine.execute import Execution
from .engine.failures import Safeguard
from .engine.intake import Rejected, admit
from .engine.verdict import decide
from .response import Response
from .strategist import Plan, Strategist
from .traces.codegen import tracer_of
from .traces.trace import Trace

if TYPE_CHECKING:
    import os

    from pydantic import BaseModel

    from .storage import TraceStorage

_COUNTED = {
    Safeguard.GROUNDING: "grounding_rejected",
    Safeguard.TYPE_REJECTED: "type_rejected",
    Safeguard.TIMEOUT: "timeouts",
}
_STATS = ("asks", "answers", "abstained", "model_outputs", "forced_by_hard_check", *_COUNTED.values())
_counting = allocate_lock()  # what threading.Lock is, without that module's import


class Ask:
    """One ask under way: `run` takes its steps, and `respond` makes the Response."""

    def __init__(
        self,
        strategist: Strategist,
        plan: Plan,
        execution: Execution,
        rejected: Rejected,
        early_exit: bool,
        known: dict[str, str] | None = None,
    ) -> None:
        """`known` holds digests of facts that need not be hashed again."""
        self.started = perf_counter()
        self.strategist, self.execution = strategist, execution
        self.rejected, self.early_exit = rejected, early_exit
        self.plan = plan
        new = {name: value for name, value in execution.given.items() if name not in (known or ())}
        self.digests = {**(known or {}), **given_digests(new)}
        self.fingerprint = strategist.fingerprint()

    def run(self, workers: int = 1) -> None:
        """Run the steps."""
        if workers > 1:
            from .engine.concurrent import run_in_threads

            run_in_threads(self.execution, self.plan, self.early_exit, workers)
        else:
            self.execution.run(self.plan, self.early_exit)

    def respond(self) -> Response:
        """Decide each question from the steps that ran, and chain those into a trace."""
        execution, plan = self.execution, self.plan
        results = {q: decide(route, execution.records, execution.values) for q, route in plan.routes.items()}
        trace = Trace.of(
            execution, plan, results, self.digests, self.rejected, self.early_exit, self.fingerprint
        )
        return Response(trace, plan.flow, (perf_counter() - self.started) * 1000, self.strategist)


class System:
    """Answers `questions` with the parts of `catalog`.

    `workers` threads run independent steps. `input_model`, a pydantic model, coerces the input and fills
    in defaults. `storage` (a path, URL or store) keeps every decision. `timeout` limits each step of
    `aask`, in seconds. With `early_exit`, steps that a false hard check made needless do not run.
    """

    def __init__(
        self,
        catalog: Catalog,
        questions: Iterable[Question],
        *,
        workers: int = 1,
        input_model: type[BaseModel] | None = None,
        storage: TraceStorage | str | os.PathLike[str] | None = None,
        timeout: float | None = None,
        early_exit: bool = True,
    ) -> None:
        if not isinstance(catalog, Catalog):
            raise TypeError(f"a System is built on a Catalog, not on {type(catalog).__name__}")
        if input_model is not None and not hasattr(input_model, "model_fields"):
            raise TypeError(f"input_model must be a pydantic model class, not {input_model!r}")
        self.strategist = Strategist(catalog, questions, input_model)
        self.catalog, self.questions, self.input_model = catalog, self.strategist.questions, input_model
        self.workers, self.timeout, self.early_exit = workers, timeout, early_exit
        self.stats = dict.fromkeys(_STATS, 0)
        self.storage: TraceStorage | None = None
        if storage is not None:
            from .storage import open_storage

            self.storage = open_storage(storage, self)

    def ask(
        self,
        init_state: object,
        questions: str | Iterable[str] | None = None,
        *,
        workers: int | None = None,
        store: bool = True,
        early_exit: bool | None = None,
    ) -> Response:
        """Answer the questions (default: all) for one input, a dict or pydantic instance.

        A part that fails does not raise: the answers that need it abstain.
        """
        started, strategist = perf_counter(), self.strategist
        given, rejected, plan, early_exit = self._begin(init_state, questions, early_exit)
        workers = self.workers if workers is None else workers
        if workers <= 1 and (tracer := tracer_of(plan, given, early_exit)):
            trace = tracer(given, rejected, strategist.fingerprint())
            response = Response(trace, plan.flow, (perf_counter() - started) * 1000, strategist)
        else:
            ask = Ask(strategist, plan, Execution(given), rejected, early_exit)
            ask.run(workers)
            response = ask.respond()
        return self.conclude(response, store)

    async def aask(
        self,
        init_state: object,
        questions: str | Iterable[str] | None = None,
        *,
        store: bool = True,
        timeout: float | None = None,
        speculate: bool = False,
        early_exit: bool | None = None,
    ) -> Response:
        """`ask` with ready steps running concurrently; the trace is the same.

        With `speculate`, steps start without waiting for the hard checks.
        """
        import asyncio

        from .engine.concurrent import run_on_loop

        given, rejected, plan, early_exit = self._begin(init_state, questions, early_exit)
        ask = Ask(self.strategist, plan, Execution(given), rejected, early_exit)
        limit = self.timeout if timeout is None else timeout
        await run_on_loop(ask.execution, ask.plan, ask.early_exit, limit, speculate)
        if store and self.storage is not None:  # saving waits for a lock and the disk
            return await asyncio.to_thread(lambda: self.conclude(ask.respond(), store))
        return self.conclude(ask.respond(), store)

    def facts_for(self, state: object) -> dict[str, Any]:
        """The given facts and all that can be computed from them. Rules do not run."""
        execution = Execution(admit(state, self.input_model)[0])
        execution.steps(self.strategist.computable(execution.given).values())
        return execution.values

    def fingerprint(self) -> dict[str, Any]:
        """Digests of the `catalog`, the `questions`, each of the `parts`, and their `models`, as of now."""
        found = self.strategist.fingerprint(fresh=True)[0]
        return {**found, "parts": dict(found["parts"]), "models": dict(found["models"])}

    def _begin(
        self,
        state: object,
        questions: str | Iterable[str] | None,
        early_exit: bool | None,
    ) -> tuple[dict[str, Any], Rejected, Plan, bool]:
        given, rejected = admit(state, self.input_model)
        early_exit = bool(self.early_exit if early_exit is None else early_exit)
        plan = self.strategist.plan(given, self.strategist.names(questions))
        return given, rejected, plan, early_exit

    def conclude(self, response: Response, store: bool = True) -> Response:
        """Count a response in `stats`, and store it. `ask` and `search` do this themselves."""
        stats, trace = self.stats, response.trace
        with _counting:
            stats["asks"] += 1
            stats["type_rejected"] += len(trace.rejected)
            for result in trace.results.values():
                stats["abstained" if result.status == "abstain" else "answers"] += 1
                stats["forced_by_hard_check"] += result.status == "forced"
            for record in trace.records:
                if record.model is not None:
                    stats["model_outputs"] += 1
                if record.error and record.failure and (safeguard := record.failure.safeguard) in _COUNTED:
                    stats[_COUNTED[safeguard]] += 1
        if store and self.storage is not None:
            self.storage.save(response)
        return response
