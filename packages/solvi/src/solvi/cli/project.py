"""The verbs that judge a project's code before it decides anything: `check` and `test`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from tracecore.support import without_passwords

from ..check import lint
from ..declare.catalog import Catalog
from ..loading import Loader, as_system
from ..report.blocks import Code, Status
from ..system import System
from ..testing import FileResult, read_cases, run_path, task_of
from .errors import MISUSE, Misuse, finish
from .inputs import user_code
from .output import BAD, GOOD, Json, count, print_json, print_rows, progress_bar, say


def check(
    target: Annotated[
        str, typer.Argument(metavar="TARGET", help="module:attr, file.py:attr, a task file or its folder.")
    ] = ".",
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    as_json: Json = False,
) -> None:
    """Look for mistakes in a system without running it. Exits with 1 on an error."""
    with user_code() as loader:
        report = lint(_load(loader, target), strict)
    if as_json:
        print_json(report.to_dict())
    else:
        print_rows([Status(f.level), f.code, Code(f.where), f.message] for f in report.findings)
        totals = f"{count(len(report.errors), 'error')}, {count(len(report.warnings), 'warning')}"
        say(totals, GOOD if report.ok else BAD)
    finish(report.ok)


def _load(loader: Loader, target: str) -> System | Catalog:
    path = Path(target)
    if path.is_dir():
        loader.base = path
        cases = path / "cases.json"
        return (read_cases(cases, loader)[0] if cases.exists() else loader.task(task_of(path))).system
    names = vars(loader.file(path)) if path.is_file() else {}
    if isinstance(names.get("cat"), Catalog) and not names.keys() & {"system", "QUESTIONS"}:
        return loader.rules(f"{path}:cat")[1]  # a catalog for planning needs no questions
    if path.is_file() or ":" not in target:
        return loader.task(path).system
    found = loader.find(target)[1]
    return found if isinstance(found, Catalog) else as_system(found, target)


def test(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH", help="Cases files, or folders to find them in.")
    ] = None,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print only failures and the total.")] = False,
    as_json: Json = False,
) -> None:
    """Run cases files. Exits with 1 if a case fails."""
    paths = paths or [Path()]
    with user_code(), progress_bar("Testing") as progress:
        files = run_path(paths, progress=progress)
    if not files:
        raise Misuse(f"no cases.json or *.cases.json in {', '.join(map(str, paths))}")
    cases, passed = sum(len(file.cases) for file in files), sum(file.passed for file in files)
    broken = [file for file in files if file.error]
    for file in broken:
        file.error = without_passwords(str(file.error))
        where = "" if str(file.path) in file.error else f"{file.path}: "
        say(f"solvi: {where}{file.error}", BAD, stderr=True)
    ok = all(file.ok for file in files)
    if as_json:
        print_json({"files": [file.to_dict() for file in files], "cases": cases, "passed": passed, "ok": ok})
    else:
        for file in files:
            _print_file(file, quiet)
        not_run = f"; {count(len(broken), 'file')} could not be run" if broken else ""
        say(f"{passed:,} of {count(cases, 'case')} passed{not_run}", GOOD if ok else BAD)
    if broken:
        raise typer.Exit(MISUSE)
    finish(ok)


def _print_file(file: FileResult, quiet: bool) -> None:
    if shown := [case for case in file.cases if not (quiet and case.ok)]:
        say(file.path, "bold")
    for case in shown:
        print_rows([[Status("passed" if case.ok else "FAILED"), case.name]], indent=2)
        for problem in case.problems:
            say(f"          {problem}")
