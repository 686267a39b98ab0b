"""The Response: the answers to one ask, with their trace."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tracecore import decode, to_json

from .declare.answers import AnswerType
from .engine.records import Convert, Result, write_value
from .strategist import Flow, Strategist, SystemOrCatalog, classes_of, strategist_of
from .support.wording import choices, error_text
from .traces.audit import Audit, safeguards, step_text
from .traces.trace import Trace

if TYPE_CHECKING:
    from .counterfactual import Counterfactuals


class Response:
    """What a System decided. `response[question]` is that question's Result."""

    def __init__(self, trace: Trace, flow: Flow, ms: float, strategist: Strategist | None = None) -> None:
        self.trace, self._flow, self.ms = trace, flow, ms
        self.stored_id: str | None = None
        self._strategist = strategist

    def __getitem__(self, question: str) -> Result:
        results = self.trace.results
        if question not in results:
            raise KeyError(f"the question {question!r} was not asked; {choices(question, results)}")
        return results[question]

    def __contains__(self, question: object) -> bool:
        return question in self.results

    def __repr__(self) -> str:
        answers = ", ".join(f"{name}={r.answer!r} ({r.status})" for name, r in self.results.items())
        return f"<Response {answers}>"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_strategist": None}  # a copy holds data, not the catalog's functions

    def answer_type(self, question: str) -> AnswerType | None:
        """The answers that a question can have. It is None for a response loaded without its System."""
        return None if self._strategist is None else self._strategist.answers[question]

    @cached_property
    def flow(self) -> Flow:
        """The plan by name. It is copied when first read, since the responses of one plan share it."""
        return self._flow.copy()

    @property
    def results(self) -> dict[str, Result]:
        """The Result of each question asked."""
        return self.trace.results

    @property
    def values(self) -> dict[str, Any]:
        """The given and computed facts, with each rule's own return value under `answer:<question>`."""
        return {**self.trace.init, **{r.name: r.value for r in self.trace.records if r.error is None}}

    @property
    def safeguards(self) -> list[dict[str, Any]]:
        """Each time a safeguard acted: `{"kind", "fact", "detail", "questions"}`."""
        return safeguards(self.trace, self.flow)

    @property
    def confidence(self) -> float:
        """The product of the confidences of the questions that were answered."""
        return math.prod((r.confidence for r in self.results.values() if r.status != "abstain"), start=1.0)

    @property
    def complete(self) -> bool:
        """Was every question answered?"""
        return all(result.status != "abstain" for result in self.results.values())

    @property
    def model_outputs(self) -> int:
        """How many steps had a model behind them."""
        return sum(record.model is not None for record in self.trace.records)

    def state_text(self) -> str:
        """A `name = value` line for each computed fact."""
        return "\n".join(step_text(record) for record in self.trace.records if record.kind != "rule")

    def audit(self, question: str | None = None) -> Audit:
        """What each answer, or one, rests on."""
        if question is not None:
            self[question]
        return Audit(self.trace, self.flow, question)

    def report(self, format: str = "md") -> Any:
        """The decision for a reader: Markdown ("md"), one self-contained page ("html"), or "data"."""
        from .report import render
        from .report.decision import decision_data

        return render(decision_data(self.to_dict(), self.stored_id), format)

    def counterfactual(
        self,
        question: str,
        max_changes: int = 2,
        over: str | Iterable[str] | None = None,
        target: Any = None,
        domains: Mapping[str, Any] | None = None,
        system: SystemOrCatalog | None = None,
        max_evals: int = 5000,
    ) -> Counterfactuals:
        """The least changes of the given facts (those in `over`) that get another answer, or `target`.

        `domains` gives a fact its values as a list, or its range as `(lo, hi)`. No model is called and
        nothing is stored. A response loaded without its System needs `system`.
        """
        from .counterfactual.seek import seek  # most processes never ask

        self[question]
        strategist = self._strategist if system is None else strategist_of(system)
        if strategist is None:
            raise ValueError("a counterfactual needs the System that made this response; pass it as system=")
        return seek(strategist, self.trace, question, max_changes, over, target, domains or {}, max_evals)

    def model_dump(self, mode: str = "python") -> dict[str, Any]:
        """The response as a dict: values as they are, or in mode "json" as tagged JSON data."""
        if mode not in ("python", "json"):
            raise ValueError(f'mode must be "python" or "json", not {mode!r}')
        write = write_value if mode == "json" else _as_is
        data = self._dump(write)
        trace = data["trace"]
        if mode == "python":
            trace["tagged"] = False
        computed = {step["name"]: step["value"] for step in trace["records"] if step["error"] is None}
        abstained = [name for name, result in self.results.items() if result.status == "abstain"]
        return {
            **data,
            "values": {**trace["init"], **computed},
            "safeguards": self.safeguards,
            "model_outputs": self.model_outputs,
            "overall": {"confidence": self.confidence, "complete": self.complete, "abstained": abstained},
        }

    def to_dict(self) -> dict[str, Any]:
        """The response as JSON data."""
        return self.model_dump("json")

    def to_json(self) -> str:
        """The response as JSON text."""
        return to_json(self.to_dict())

    def to_stored(self) -> dict[str, Any]:
        """`to_dict()` without what follows from the rest: the form kept in a store."""
        return self._dump(write_value, compact=True)

    @classmethod
    def model_validate(
        cls, data: dict[str, Any], catalog: SystemOrCatalog | None = None, types: Iterable[type] = ()
    ) -> Response:
        """Load what `to_dict`, `model_dump` or `to_stored` gave.

        Enums, dataclasses and models come back if `catalog` (a Catalog or System) annotates them or
        they are in `types`.
        """
        classes = [*classes_of(catalog), *types]
        try:
            read = _as_is if data["trace"].get("tagged") is False else lambda value: decode(value, classes)
            results = {name: Result.load(result, read) for name, result in data["results"].items()}
            trace = Trace.load(data["trace"], read, results)
            return cls(trace, Flow.load(data["flow"]), data["ms"], strategist_of(catalog))
        except (LookupError, TypeError, AttributeError) as error:
            raise ValueError(f"not a solvi response, or a damaged one ({error_text(error)})") from error

    @classmethod
    def from_stored(cls, data: dict[str, Any], catalog: SystemOrCatalog | None = None) -> Response:
        """Load what `to_stored` gave."""
        return cls.model_validate(data, catalog)

    @classmethod
    def from_json(cls, s: str | bytes, catalog: SystemOrCatalog | None = None) -> Response:
        """Load what `to_json` gave."""
        try:
            data = json.loads(s.removeprefix("\ufeff") if isinstance(s, str) else s)
        except RecursionError:
            raise ValueError("not a solvi response: the JSON is nested too deeply") from None
        return cls.model_validate(data, catalog)

    def _dump(self, write: Convert, compact: bool = False) -> dict[str, Any]:
        return {
            "results": {name: result.dump(write) for name, result in self.results.items()},
            "flow": self.flow.dump(),
            "trace": self.trace.dump(write, compact),
            "ms": self.ms,
        }


def _as_is(value: Any) -> Any:
    return value
