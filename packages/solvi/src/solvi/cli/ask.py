"""`solvi ask`: one decision."""

from __future__ import annotations

import inspect
from enum import Enum
from typing import Annotated

import typer

from tracecore.support import short_path, without_passwords

from ..engine.verdict import root_errors
from ..report.blocks import Code, Status
from ..response import Response
from ..storage import open_storage
from ..support.wording import answer_text
from ..system import System
from .errors import finish
from .inputs import StateFile, StateText, SystemArgument, listed, read_state, user_code
from .output import Json, print_json, print_rows, say, warn


class Format(str, Enum):
    """The forms of a report."""

    MD = "md"
    HTML = "html"


def ask(
    system: SystemArgument,
    file: StateFile = None,
    state: StateText = None,
    question: Annotated[
        list[str] | None, typer.Option(metavar="Q,..", help="Ask only these questions.")
    ] = None,
    audit: Annotated[bool, typer.Option("--audit", help="Show what each answer rests on.")] = False,
    report: Annotated[
        Format | None, typer.Option(case_sensitive=False, help="Print the decision as a report.")
    ] = None,
    store: Annotated[
        str | None, typer.Option(metavar="PATH", help="Store it here, instead of in the system's own store.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Answer a system's questions for one input. Exits with 1 if one abstains."""
    given = read_state(file, state)
    with user_code() as loader:
        task = loader.system(system)
        response = task.system.ask(task.prepared(given), listed(question) or None, store=store is None)
        if store is not None:
            with open_storage(store) as storage:
                storage.save(response)
    if as_json:
        data = response.report("data")
        result = {key: data[key] for key in ("answers", "safeguards", "ms")}
        result["stored_id"] = response.stored_id
        if audit:
            result["audit"] = response.audit().to_dict()
        if report:
            result["report"] = response.report(report.value)
        print_json(result)
    elif report:
        typer.echo(response.report(report.value).encode(), nl=False)  # UTF-8, whatever the locale
    else:
        _print_answers(response, audit)
    _warn_of_failures(response, task.system)
    finish(response.complete)


def _print_answers(response: Response, audit: bool) -> None:
    print_rows(
        [
            Code(name),
            answer_text(result.answer),
            Status(result.status),
            f"confidence {result.confidence:.2f}; " * (result.status == "ok" and result.confidence < 1)
            + result.why,
        ]
        for name, result in response.results.items()
    )
    if audit:
        for line in ["", *str(response.audit()).split("\n")]:
            say(line)
    if response.stored_id:
        say(f"stored as {response.stored_id}", "dim")


def _warn_of_failures(response: Response, system: System) -> None:
    """Name what failed first, since an answer's reason may tell only of the input that it then lacked."""
    for name, why in response.trace.rejected:
        warn(f"the given fact {name} was rejected: {why}")
    records, parts = {record.name: record for record in response.trace.records}, system.catalog.steps()
    for record in root_errors(records, records):
        code = getattr(inspect.unwrap(parts[record.name].fn), "__code__", None)
        place = f" (defined in {short_path(code.co_filename)}, line {code.co_firstlineno})" if code else ""
        warn(without_passwords(f"{record.name}{place} failed: {record.error}"))
