"""What `solvi plan` reads beside the rules: the facts, an earlier plan, and the pins."""

from __future__ import annotations

import re
from pathlib import Path
from types import ModuleType
from typing import Any

from tracecore import decode

from ...planning import Assign, Grid, Routes, Shape, read_plan
from ...planning.result.review import reading
from ...planning.show.cells import Known, written
from ...planning.show.record import text_of
from ...planning.show.table import values_of
from ...support.jsonfile import read_json
from ...support.wording import error_text, show
from ..errors import Misuse


def prepared(module: ModuleType, state: Any) -> Any:
    """The facts after the module's `prepare`, which is where a project reads its own files."""
    try:
        result = module.prepare(state) if hasattr(module, "prepare") else None
    except OSError as error:
        raise Misuse(
            f"cannot read {error.filename}: {error.strerror}" if error.filename else error_text(error)
        ) from error
    except ValueError as error:
        if not re.search(r"(?i)\.(csv|tsv|txt)\b", str(error)):
            raise
        raise Misuse(
            str(error)
        ) from error  # it names the file at fault, so the line of code would only distract
    return state if result is None else result


def read_earlier(path: Path, shape: Shape, catalog: Any, classes: list[type]) -> Any:
    """The plan in a CSV file, a saved run, a stored record, or a JSON file that holds only the plan."""
    with path.open("rb") as file:
        is_json = file.read(4096).removeprefix(b"\xef\xbb\xbf").lstrip()[:1] in (b"{", b"[")
    if path.suffix.lower() != ".json" and not (is_json and path.suffix.lower() != ".csv"):
        return read_plan(path, shape)
    data = read_json(path)
    if isinstance(data, dict) and data.get("kind") == "plan" and "run" in data:
        data = data["run"]
    if not (isinstance(data, dict) and {"version", "plan"} <= data.keys()):
        return _plain(data, shape, path)
    with reading(data, catalog, classes) as types:
        plan = decode(data["plan"], types)
    if plan is None:
        raise Misuse(f"the run in {path} found no legal plan; name the file of one that did")
    return plan


def _plain(data: Any, shape: Shape, path: Path) -> Any:
    """JSON has only text for keys, and no dates, so rows, items and values are found as cells are."""
    if not isinstance(data, dict):
        return data
    if isinstance(shape, Grid | Assign):
        keys, values = Known(shape.rows if isinstance(shape, Grid) else shape.items), Known(values_of(shape))
    elif isinstance(shape, Routes):
        keys, values = Known(shape.vehicles), Known(shape.items)
    else:
        return data

    def find(known: Known, value: Any) -> Any:
        found = known.matches(value) if isinstance(value, str) else []
        return found[0] if len(found) == 1 else value

    if data and not any(keys.matches(key) for key in data):
        raise Misuse(f"{path} is neither a saved run nor a plan of this shape")
    return {
        find(keys, key): [find(values, each) for each in value]
        if isinstance(value, list) and not isinstance(shape, Assign)
        else find(values, value)
        for key, value in data.items()
    }


def pins(shape: Any, names: list[str], before: str | None) -> list[Any]:
    """The cells or items that `--pin` and `--pin-before` name."""
    if not isinstance(shape, Grid):
        if before is not None:
            raise Misuse("--pin-before names a column, and only a Grid has columns; use --pin for items")
        items = Known(shape.items if names else ())
        return [_one(items, name, "item") for name in names]
    rows, cells = Known(shape.rows), list[Any]()
    for name in names:
        # A row's name may hold a colon too, and so may a heading such as 09:00.
        cuts = [at for at, mark in enumerate(name) if mark == ":"]
        cut = len(name) if rows.matches(name) else next((at for at in cuts if rows.matches(name[:at])), None)
        row = _one(rows, name.partition(":")[0] if cut is None else name[:cut], "row")
        columns = range(len(shape.columns)) if cut == len(name) else [_column(shape, name[(cut or 0) + 1 :])]
        cells += [(row, column) for column in columns]
    past = range(0 if before is None else _column(shape, before))
    return cells + [(row, column) for row in shape.rows for column in past]


def _one(known: Known, name: str, noun: str) -> Any:
    found = known.matches(name) or known.matches(name.replace(",", ", "))
    if len(found) > 1:
        raise Misuse(f"{name!r} can be {' or '.join(map(show, found))}; write it as the plan does")
    if not found:
        raise Misuse(f"the plan has no {noun} {name!r}; {known.hint(name)}")
    return found[0]


def _column(shape: Grid, name: str) -> int:
    """A column by its heading or, if no heading is spelled so, by its position from 0."""
    headings = list(map(written, shape.columns))
    known = Known(headings)
    if not known.matches(name) and name.isdecimal() and int(name) < len(headings):
        return int(name)
    heading = _one(known, name, "column")
    found = [at for at, each in enumerate(headings) if each == heading]
    if len(found) > 1:
        raise Misuse(
            f"several columns are headed {name!r}; give the position instead: {text_of(tuple(found))}"
        )
    return found[0]
