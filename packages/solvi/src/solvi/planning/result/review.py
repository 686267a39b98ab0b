"""The record of one plan: what it breaks, what it costs, and the traced ask that says so."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from tracecore import decode, encode
from tracecore.support import write_atomically

from ...response import Response
from ...strategist import SystemOrCatalog, classes_of
from ...support.wording import error_text
from ..problem import Problem
from ..rulebook import QUESTION, Broken
from ..shapes import Change, Free, Shape, shape_from
from ..show import table
from ..show.page import Page
from . import replay, summary

VERSION = 1


@dataclass(repr=False)
class Review:
    """One plan, held against a catalog.

    Attributes:
        plan: The plan, as plain data.
        broken: A `(check, label, reasons)` for each piece that fails a hard check or makes a part raise.
            Where the plan leaves its shape, the check is "(shape)".
        cost: The sum of all costs, and of the price of any changes. None if a cost raised.
        costs: `{cost part: {label: amount}}`, without zeros. The label of a whole plan is None.
        changes: A `(cell or item, old, new)` for each difference from `start`.
        response: The traced ask of the plan, which holds the input.
        views: The kind of view, such as "rows", that gave each part its labels.
        involved: The items in the groups that are broken.
    """

    plan: Any = None
    broken: list[Broken] = field(default_factory=list)
    cost: Any = None
    costs: dict[str, dict[Any, Any]] = field(default_factory=dict)
    changes: list[Change] = field(default_factory=list)
    response: Response | None = None
    into: str = "plan"
    shape: Shape = field(default_factory=Free)
    start: Any = None
    pinned: tuple[Any, ...] = ()
    change_cost: Any = 0
    views: dict[str, str] = field(default_factory=dict)
    involved: list[Any] = field(default_factory=list)

    @property
    def legal(self) -> bool:
        """Is there a plan, which fits its shape and passes every hard check?"""
        return self.plan is not None and not self.broken

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {summary.headline(self)}>"

    def __str__(self) -> str:
        return "\n".join([summary.headline(self), *summary.plan_lines(self)])

    def to_html(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        title: str | None = None,
        points: Any = None,
        depot: Sequence[float] | None = None,
    ) -> str:
        """A picture of the plan as one HTML page, with what it breaks, what changed and what it costs.

        Args:
            path: A file to write the page to.
            title: The page's heading.
            points: For Routes or an Order, `points[item]` is an `(x, y)`, and the picture gains a map.
            depot: The `(x, y)` at which each route on the map starts and ends.
        """
        return _saved(self._page().whole(title, points, depot), path, "utf-8")

    def _repr_html_(self) -> str:
        return str(self._page().fragment())

    def _page(self) -> Page:
        return Page(self)

    def to_csv(self, path: str | os.PathLike[str] | None = None) -> str:
        """The plan as CSV, which `read_plan` reads back. With `path`, it is also written to that file.

        Text that a spreadsheet would run or convert, such as `=A1`, `007` or `9-17`, gets a leading
        apostrophe. The file starts with a byte order mark, without which Excel garbles accents.
        """
        return _saved(table.to_csv(self), path, "utf-8-sig")

    def to_frame(self) -> Any:
        """The plan as a pandas DataFrame, with the columns of `to_csv` and the values as they are."""
        return table.to_frame(self)

    def replay(self, catalog: SystemOrCatalog) -> dict[str, Any]:
        """Judge the recorded plan again on the recorded input, and hold it against its shape.

        Returns `{"ok", "mismatches", "trace"}`, where each mismatch is `(field, what differs)`.
        """
        return replay.of_plan(self, catalog)

    def to_dict(self) -> dict[str, Any]:
        """The record as JSON data, with tuples and the user's own types tagged."""
        return {
            "version": VERSION,
            **verdict_of(self),
            "into": self.into,
            "shape": encode(self.shape.fields()),
            "start": encode(self.start),
            "pinned": encode(list(self.pinned)),
            "change_cost": encode(self.change_cost),
            **({"views": self.views} if self.views else {}),
        }

    @classmethod
    def from_dict(
        cls, data: dict[str, Any], catalog: SystemOrCatalog | None = None, types: Iterable[type] = ()
    ) -> Review:
        """Undo `to_dict`. Classes come back if `catalog` annotates them, or if they are in `types`."""
        with reading(data, catalog, types) as classes:
            return cls(**verdict_from(data, classes), **setting_from(data, classes))


def _saved(text: str, path: str | os.PathLike[str] | None, encoding: str) -> str:
    if path is not None:
        write_atomically(path, text.encode(encoding, "backslashreplace"))
    return text


def verdict_of(record: Review) -> dict[str, Any]:
    """The fields that belong to one plan, as JSON data."""
    return {
        "legal": record.legal,
        "plan": encode(record.plan),
        "broken": encode([list(entry) for entry in record.broken]),
        **({"involved": encode(record.involved)} if record.involved else {}),
        "cost": encode(record.cost),
        "costs": encode(record.costs),
        "changes": encode([list(change) for change in record.changes]),
        "response": record.response and record.response.to_stored(),
    }


def verdict_from(data: dict[str, Any], classes: list[type]) -> dict[str, Any]:
    """Undo `verdict_of`, giving arguments for a `Review`."""
    return {
        **{name: decode(data[name], classes) for name in ("plan", "cost", "costs")},
        "involved": decode(data.get("involved", []), classes),
        "broken": [Broken(*entry) for entry in decode(data["broken"], classes)],
        "changes": [Change(*change) for change in decode(data["changes"], classes)],
        "response": data["response"] and Response.model_validate(data["response"], None, classes),
    }


def setting_from(data: dict[str, Any], classes: list[type]) -> dict[str, Any]:
    """The stored fields that all plans of one problem share, as arguments for a `Review`."""
    return {
        "into": data["into"],
        "shape": shape_from(decode(data["shape"], classes)),
        "start": decode(data["start"], classes),
        "pinned": tuple(decode(data["pinned"], classes)),
        "change_cost": decode(data["change_cost"], classes),
        "views": dict(data.get("views", {})),
    }


@contextmanager
def reading(
    data: dict[str, Any], catalog: SystemOrCatalog | None, types: Iterable[type]
) -> Iterator[list[type]]:
    """Gives the classes that values may come back as, and turns damage into one clear error."""
    classes = [*classes_of(catalog), *types]
    try:
        if data["version"] != VERSION:
            raise ValueError(f"the plan has format version {data['version']!r}; upgrade solvi to read it")
        yield classes
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"not a saved plan, or a damaged one ({error_text(error)})") from error


def setting_of(problem: Problem[Shape]) -> dict[str, Any]:
    """The fields that all plans of a problem share, as arguments for a `Review`."""
    shared = {name: getattr(problem, name) for name in ("shape", "start", "pinned", "change_cost")}
    return {"into": problem.rules.into, "views": problem.rules.views(), **shared}


def review_of(problem: Problem[Shape], plan: Any) -> Review:
    """Judge a tidy plan piece by piece, and ask it in full."""
    rules, found = problem.rules, problem.examine(plan)
    response = rules.system.ask({**rules.given, rules.into: plan})
    if not found.broken and (result := response[QUESTION]).answer != "yes":
        found.broken.append(Broken(result.source or QUESTION, None, [f"asked again: {result.why}"]))
    cost, changes = problem.cost(plan, found), problem.changes(plan)
    rest = {**setting_of(problem), "involved": rules.involved(plan, found.broken)}
    return Review(plan, found.broken, cost, found.costs, changes, response, **rest)
