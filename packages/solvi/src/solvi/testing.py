"""Cases files: states with the answers that they must get."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tracecore.support import failure_text

from .acceptance import causes
from .declare.outputs import MISSING
from .engine.records import write_value
from .loading import Loader, Task
from .response import Response
from .support.jsonfile import read_json
from .support.wording import as_names, choices, show
from .system import System

__all__ = ["CaseResult", "FileResult", "run_case", "run_path"]

StrPath = str | os.PathLike[str]
VERSION = 1
_FILE_KEYS = ("version", "task", "system", "cases", "note")
_EXPECTATIONS = ("expected", "gold", "status", "safeguards")
_CASE_KEYS = ("name", "state", "ask", "note", *_EXPECTATIONS)
_NOT_SEARCHED = ("node_modules", "site-packages", "__pycache__")


@dataclass
class CaseResult:
    """How one case went. `answers` has `[answer, status]` for each question asked."""

    name: str
    problems: list[str]
    answers: dict[str, list[Any]] = field(default_factory=dict)

    @property
    def ok(self) -> bool:
        """Did the case pass?"""
        return not self.problems

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON data."""
        answers = {
            name: [write_value(list(answer) if type(answer) is tuple else answer), status]
            for name, (answer, status) in self.answers.items()
        }
        return {"name": self.name, "ok": self.ok, "problems": self.problems, "answers": answers}


@dataclass
class FileResult:
    """How one cases file went. `error` says why it could not be run at all."""

    path: Path
    cases: list[CaseResult] = field(default_factory=list)
    error: str | None = None

    @property
    def passed(self) -> int:
        """How many of its cases passed."""
        return sum(case.ok for case in self.cases)

    @property
    def ok(self) -> bool:
        """Did the file run, and every case pass?"""
        return self.error is None and self.passed == len(self.cases)

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON data."""
        cases = [case.to_dict() for case in self.cases]
        return {
            "path": str(self.path),
            "cases": cases,
            "passed": self.passed,
            "ok": self.ok,
            "error": self.error,
        }


def run_path(
    paths: StrPath | Iterable[StrPath], *, progress: Callable[[int, int], object] | None = None
) -> list[FileResult]:
    """Run these cases files, and each `cases.json` or `*.cases.json` below these folders.

    `progress(done, total)` is told of each case of the file that is running.
    """
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    files = {file.resolve(): file for path in given for file in _cases_files(Path(path))}
    return [_run_file(file, progress) for file in files.values()]


def run_case(system: System, case: dict[str, Any], state: Any = MISSING) -> CaseResult:
    """Ask `system` with `state` (default: the case's own) and compare with what the case expects.

    Nothing is stored.
    """
    result = CaseResult(str(case.get("name", "case")), list(_faults(case, system)))
    if result.problems:
        return result
    try:
        state = case.get("state") if state is MISSING else state
        response = system.ask(state, case.get("ask"), store=False)
    except (Exception, SystemExit) as error:
        return CaseResult(result.name, [f"it cannot be asked: {failure_text(error)}"])
    result.answers = {name: [found.answer, found.status] for name, found in response.results.items()}
    result.problems += _differences(case, system, response)
    if not (replay := response.trace.replay(system, response.flow))["ok"]:
        _, name, reason = replay["mismatches"][0]
        result.problems.append(f"the trace does not replay: {name}: {reason}")
    return result


def task_of(folder: Path) -> Path:
    """The task file of a folder whose cases name none."""
    for name in ("task.py", "catalog.py"):
        if (folder / name).is_file():
            return Path(name)
    raise ValueError(f"there is no task.py or catalog.py in {folder.resolve()}")


def read_cases(path: Path, loader: Loader) -> tuple[Task, list[Any]]:
    """The task and the cases of a cases file. `loader` starts from the file's folder."""
    content = read_json(path)
    content = {"cases": content} if isinstance(content, list) else content
    if not isinstance(content, dict) or not isinstance(content.get("cases"), list):
        raise ValueError(f'{path} must hold a list of cases, or an object with such a list under "cases"')
    if content.get("version", VERSION) != VERSION:
        raise ValueError(f"{path} has format version {content['version']!r}; this solvi reads {VERSION}")
    for key, value in content.items():
        if key not in _FILE_KEYS:
            raise ValueError(f"{path} has the unknown key {key!r}; {choices(key, _FILE_KEYS)}")
        if key in ("task", "system") and not isinstance(value, str | None):
            raise ValueError(f"{key!r} in {path} must be text that names a file, not {show(value)}")
    if not content.get("system"):
        return loader.task(Path(content.get("task") or task_of(path.parent))), content["cases"]
    task = loader.system(content["system"])
    if content.get("task"):
        task = task._replace(prepare=getattr(loader.file(Path(content["task"])), "prepare", task.prepare))
    return task, content["cases"]


def _cases_files(path: Path) -> Iterator[Path]:
    if not path.exists():
        raise FileNotFoundError(f"there is no file or folder {path}")
    if not path.is_dir():
        yield path
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in _NOT_SEARCHED)
        wanted = (name for name in names if f".{name}".lower().endswith(".cases.json") and name[0] != ".")
        yield from (Path(folder, name) for name in sorted(wanted))


def _run_file(path: Path, progress: Callable[[int, int], object] | None) -> FileResult:
    result = FileResult(path)
    with Loader(path.parent) as loader:
        try:
            task, cases = read_cases(path, loader)
        except ValueError as error:
            return FileResult(path, error=str(error))
        for number, case in enumerate(cases, 1):
            result.cases.append(_prepare_and_run(task, case, f"case {number}"))
            if progress:
                progress(number, len(cases))
    return result if cases else FileResult(path, error=f"{path} holds no cases")


def _prepare_and_run(task: Task, case: Any, default_name: str) -> CaseResult:
    if not isinstance(case, dict):
        return CaseResult(default_name, [f"a case must be an object, not {show(case)}"])
    name = str(case.get("name") or default_name)
    if not isinstance(case.get("state"), dict):
        return CaseResult(name, [*_faults(case, task.system), '"state" must be an object of given facts'])
    try:
        state = task.prepared(deepcopy(case["state"]))
    except (Exception, SystemExit) as error:
        return CaseResult(name, [f"prepare failed: {failure_text(error)}"])
    return run_case(task.system, {**case, "name": name}, state)


def _faults(case: dict[str, Any], system: System) -> Iterator[str]:
    """What is wrong with the case itself."""
    yield from (f"unknown key {key!r}; {choices(key, _CASE_KEYS)}" for key in case if key not in _CASE_KEYS)
    if "expected" in case and "gold" in case:
        yield '"gold" is another name for "expected"; keep one of them'
    if not any(case.get(key) for key in _EXPECTATIONS):
        yield 'the case expects nothing; give "expected", "status" or "safeguards"'
    ask = case.get("ask")
    if not isinstance(ask, str | list | tuple | None):
        yield f'"ask" must be a list of questions, not {show(ask)}'
        return
    asked = list(system.questions) if ask is None else [str(name) for name in as_names(ask)]
    named = list(asked)
    for key in _EXPECTATIONS:
        if isinstance(case.get(key), dict | None):
            named += case.get(key) or ()
        else:
            yield f'"{key}" must be an object with questions as its keys, not {show(case[key])}'
    for name in dict.fromkeys(named):
        if name not in system.questions:
            yield f"unknown question {name!r}; {choices(name, system.questions)}"
        elif name not in asked:
            yield f'{name}: something is expected of it, but "ask" leaves it out'


def _differences(case: dict[str, Any], system: System, response: Response) -> Iterator[str]:
    for name, expected in (case.get("expected") or case.get("gold") or {}).items():
        result, kind = response[name], system.strategist.answers[name]
        wanted = MISSING if expected is None else kind.read(expected)
        if wanted is MISSING and type(expected) is bool:
            wanted = kind.read("yes" if expected else "no")
        if wanted is MISSING and expected in (None, "abstain"):
            wanted = None
        got = _describe(result.answer)
        if wanted is MISSING:
            yield f"{name}: expected {show(expected)}, which is none of the options {kind.options}; got {got}"
        elif wanted != result.answer:
            why = "; ".join(causes(response, name)) or result.why
            yield f"{name}: expected {_describe(wanted)}, got {got} ({why})"
    for name, status in (case.get("status") or {}).items():
        if status != (result := response[name]).status:
            yield f"{name}: expected status {show(status)}, got {result.status!r} ({result.why})"
    for name, kinds in (case.get("safeguards") or {}).items():
        listed = sorted(set(map(str, kinds if isinstance(kinds, list | tuple | set) else [kinds])))
        acted = sorted({found["kind"] for found in response.safeguards if name in found["questions"]})
        if listed != acted:
            yield f"{name}: expected safeguards {listed}, got {acted}"


def _describe(answer: Any) -> str:
    return "an abstention" if answer is None else repr(answer)
