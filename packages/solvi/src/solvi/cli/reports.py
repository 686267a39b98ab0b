"""The verbs that lay stored decisions out for a reader: `show` and `report`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from ..declare.catalog import Catalog
from ..report import render
from ..report.blocks import Code
from ..report.outline import outline
from ..report.values import time_text, value_text
from ..response import Response
from ..search import SearchRun
from ..storage import Stored, TraceStorage
from ..storage.recheck import replay_stored
from ..storage.runs import run_row
from ..storage.stored import PLAN, SEARCH
from ..system import System
from .errors import Misuse
from .inputs import (
    ModelFilter,
    OptionalSystem,
    QuestionFilter,
    RecordId,
    SafeguardFilter,
    Since,
    StatusFilter,
    Store,
    Until,
    check_output,
    existing_store,
    read_filters,
    user_code,
    write_file,
)
from .output import BAD, GOOD, Json, print_json, print_outline, print_rows, progress_bar, say
from .solving.plan import CsvFile, HtmlFile, print_plan, write_plan
from .solving.search import print_run

Data = dict[str, Any]
_PLACE = ("kind", "id", "seq", "time", "prev", "hash")


def show(
    store: Store,
    record_id: RecordId,
    system: OptionalSystem = None,
    html: HtmlFile = None,
    csv: CsvFile = None,
    as_json: Json = False,
) -> None:
    """Show one decision step by step, a plan, or any other record."""
    for path in filter(None, (html, csv)):
        check_output(path)
    with existing_store(store) as storage, user_code() as loader:
        stored = storage.find(record_id)
        is_decision = stored.kind == "ask" and not stored.data.get("erased")
        loaded = None if system is None else loader.rules(system)[1]
        if stored.kind == PLAN and "run" in stored.data:
            _show_plan(stored, loaded, html, csv, as_json)
            return
        if html or csv:
            raise Misuse(f"--html and --csv write a plan, and the record {stored.id} holds none")
        data = _decision_report(stored, loaded) if is_decision else None
    if as_json:
        print_json({**stored.data, "problem": stored.problem, "replay": data and data.get("replay")})
    elif data:
        print_outline(outline(data))
    else:
        say(f"Record {stored.id} ({stored.kind}), stored {time_text(stored.time)} UTC", "bold")
        if stored.kind == "search" and "run" in stored.data:
            print_run(SearchRun.from_dict(stored.data["run"]))
        else:
            print_rows(
                ([Code(k), value_text(v)] for k, v in stored.data.items() if k not in _PLACE), indent=2
            )


def _show_plan(
    stored: Stored, system: System | Catalog | None, html: Path | None, csv: Path | None, as_json: bool
) -> None:
    from ..planning import PlanRun  # the other verbs start sooner without it

    run, replay = PlanRun.from_dict(stored.data["run"], system), _replay_of(stored, system)
    if as_json:
        print_json({**stored.data, "problem": stored.problem, "replay": replay})
    else:
        say(f"Record {stored.id} (plan), stored {time_text(stored.time)} UTC", "bold")
        print_plan(run)
        if stored.problem:
            say(f"the record is damaged: {stored.problem}", BAD)
        elif replay:
            say(
                replay["failures"][0]["summary"] if replay["failed"] else "replays",
                BAD if replay["failed"] else GOOD,
            )
    if stored.problem and (html or csv):
        raise Misuse(f"the record {stored.id} is damaged, so its plan was not written; run solvi verify")
    write_plan(run, html, csv, as_json)


def report(
    store: Store,
    system: OptionalSystem = None,
    question: QuestionFilter = None,
    status: StatusFilter = None,
    safeguard: SafeguardFilter = None,
    model: ModelFilter = None,
    since: Since = None,
    until: Until = None,
    record_id: Annotated[
        str | None, typer.Option("--id", metavar="ID", help="Report on this one decision.")
    ] = None,
    examples: Annotated[int, typer.Option(min=0, metavar="N", help="Example ids for each count.")] = 3,
    md: Annotated[Path | None, typer.Option(metavar="OUT", help="Write Markdown to this file.")] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Write one HTML page to this file.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Count answers and safeguards, and list searches and plans. Prints Markdown unless a file is named."""
    outputs = {format: path for format, path in (("md", md), ("html", html)) if path}
    if as_json and Path("-") in outputs.values():
        raise Misuse("--json prints to standard output, so give --md or --html a file")
    for path in outputs.values():
        check_output(path)
    with existing_store(store) as storage, user_code() as loader:
        loaded = None if system is None else loader.rules(system)[1]
        filters = read_filters(storage, loaded, question, status, safeguard, model, since, until)
        if record_id is None:
            data = _period_report(storage, loaded, examples, filters)
        elif filters:
            raise Misuse("--id names one decision, so it takes no filters")
        else:
            data = _decision_report(storage.find(record_id), loaded)
    for format, path in outputs.items():
        if str(path) == "-":
            typer.echo(render(data, format).encode(), nl=False)
        else:
            write_file(path, render(data, format))
            say(f"wrote {path}", stderr=as_json)
    if as_json:
        print_json(data)
    elif not outputs:
        typer.echo(render(data, "md").encode(), nl=False)


def _decision_report(stored: Stored, system: System | Catalog | None) -> Data:
    nearest = stored.kind == PLAN and stored.body.get("run", {}).get("nearest")  # where no plan was found
    response = Response.from_stored(nearest["response"], system) if nearest else stored.response(system)
    data: Data = response.report("data")
    data.update(time=stored.time, meta=stored.data.get("meta"), problem=stored.problem)
    if stored.kind in (SEARCH, PLAN):
        data["run"] = run_row(stored)
    if system:
        data["replay"] = _replay_of(stored, system)
    return data


def _replay_of(stored: Stored, system: System | Catalog | None) -> Data | None:
    if system is None:
        return None
    result = replay_stored(stored, system, trust_models=True)
    return _replay_summary([] if result["ok"] else [{**result, "id": stored.id}], 1)


def _period_report(
    storage: TraceStorage, system: System | Catalog | None, examples: int, filters: Data
) -> Data:
    with progress_bar("Counting") as progress:
        data: Data = storage.report(format="data", examples=examples, progress=progress, **filters)
    if system:
        with progress_bar("Replaying") as progress:
            failures = storage.replay_all(system, trust_models=True, progress=progress, **filters)
        data["replay"] = _replay_summary(failures, examples)
    return data


def _replay_summary(failures: list[Data], examples: int) -> Data:
    shown = [{"id": failure["id"], "summary": failure["summary"]} for failure in failures[:examples]]
    return {"failed": len(failures), "failures": shown}
