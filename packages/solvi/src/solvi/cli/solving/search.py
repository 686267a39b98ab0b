"""`solvi search`: the best candidate that a system accepts."""

from __future__ import annotations

import json
import os
import sys
from contextlib import ExitStack, suppress
from enum import Enum
from pathlib import Path
from typing import Annotated, Any

from tracecore.support import write_atomically

from ...acceptance import CHECKS
from ...search import SearchRun, Stop
from ...search import search as run_search
from ...search.api import DEFAULT_BUDGET
from ...storage import open_storage
from ...system import System
from ..errors import Misuse, finish
from ..inputs import StateFile, StateText, SystemArgument, check_output, listed, read_state, user_code
from ..output import GOOD, WARN, Json, print_json, say
from .running import executor_named, interruptible, option, send_by_value

_SPACE, _LIMITS, _TRUST = "What to search", "Limits and cores", "Trust"


class Strategy(str, Enum):
    """The order in which a tree is walked."""

    DEPTH = "depth"
    BEST = "best"
    BEAM = "beam"


def search(
    system: SystemArgument,
    question: Annotated[str, option(_SPACE, "The question that judges each candidate.", metavar="Q")],
    space: Annotated[
        str,
        option(_SPACE, "A list, dict of domains or Tree, or a function of the facts.", metavar="MODULE:ATTR"),
    ],
    file: StateFile = None,
    state: StateText = None,
    into: Annotated[
        str | None, option(_SPACE, "The fact that a candidate is given as.", metavar="FACT")
    ] = None,
    objective: Annotated[
        str | None, option(_SPACE, "A fact, or module:attr for a function of the candidate.", metavar="FACT")
    ] = None,
    maximize: Annotated[bool, option(_SPACE, "Which objective wins.", "--maximize/--minimize")] = True,
    prune: Annotated[
        list[str] | None, option(_SPACE, "Checks that stay false below a node.", metavar="CHECK,..")
    ] = None,
    accept: Annotated[
        list[str] | None,
        option(_SPACE, "Answers that accept; by default, passing the hard checks does.", metavar="ANSWER,.."),
    ] = None,
    keep: Annotated[int, option(_SPACE, "How many of the best to keep.", min=1, metavar="N")] = 1,
    strategy: Annotated[
        Strategy, option(_SPACE, "Walk depth first, best bound first, or in widening beams.")
    ] = Strategy.DEPTH,
    hold: Annotated[bool, option(_SPACE, "Compute once what does not depend on the candidate.")] = True,
    budget: Annotated[str, option(_LIMITS, "The most asks to make.", metavar="N|none")] = str(DEFAULT_BUDGET),
    time_limit: Annotated[
        float | None, option(_LIMITS, "End with the best so far after this long.", min=0, metavar="SECONDS")
    ] = None,
    save: Annotated[Path | None, option(_LIMITS, "Write the run to this file.", metavar="RUN.json")] = None,
    resume: Annotated[Path | None, option(_LIMITS, "Go on from a saved run.", metavar="RUN.json")] = None,
    workers: Annotated[
        int | None, option(_LIMITS, "Processes that share the work.", min=1, metavar="N")
    ] = None,
    executor: Annotated[
        str | None,
        option(_LIMITS, "An executor or Dask client, or a function that returns one.", metavar="MODULE:ATTR"),
    ] = None,
    progress: Annotated[bool, option(_LIMITS, "Show a live line when on a terminal.")] = True,
    audit: Annotated[
        str, option(_TRUST, "Extra asks that test the prune checks, bound and key.", metavar="N|all")
    ] = "0",
    explain: Annotated[bool, option(_TRUST, "If nothing fits, say which checks clash.", "--explain")] = False,
    exact: Annotated[
        bool,
        option(_TRUST, "Exit with 1 unless the result is exact, with no candidate undecided.", "--exact"),
    ] = False,
    store: Annotated[str | None, option(_TRUST, "Store the winner and the run here.", metavar="PATH")] = None,
    as_json: Json = False,
) -> None:
    """Find the best candidate that passes; Ctrl-C ends with the best so far. Exits with 1 if none does."""
    given = read_state(file, state)
    if not (audit.lower() == "all" or audit.isdecimal()):
        raise Misuse(f"--audit takes a number of asks, or all, not {audit!r}")
    asks = _read_budget(budget)
    if save is not None and (save.is_dir() or not os.access(save.parent, os.W_OK)):
        raise Misuse(f"cannot write {save}; name a file in a folder that exists")
    with user_code() as loader, ExitStack() as stack:
        task = loader.system(system)
        module, candidates = loader.find(space)
        task.system.strategist.names(question)
        classes = [value for value in vars(module).values() if isinstance(value, type)]
        options: dict[str, Any] = {
            "objective": loader.find(objective)[1] if objective and ":" in objective else objective,
            "accept": _accept(listed(accept), task.system.strategist.answers[question].options),
            "audit": audit.lower() == "all" or int(audit),
            "resume": resume and _read_run(resume, task.system, classes),
            "executor": executor and executor_named(loader, executor, stack),
            "progress": progress and sys.stderr.isatty(),
        }
        options.update(
            into=into, maximize=maximize, prune=listed(prune), keep=keep, hold=hold, explain=explain
        )
        options.update(strategy=strategy.value, budget=asks, time_limit=time_limit, workers=workers)
        if store is not None:
            task.system.storage = stack.enter_context(open_storage(store))
        if save is not None:
            check_output(save)  # only now does a new store exist
        if workers or executor:
            send_by_value(loader, stack)
        given = task.prepared(given)
        with interruptible() as interrupted:
            run = run_search(task.system, given, question, candidates, cancel=interrupted, **options)
        data = run.to_dict() if save or as_json else {}
    try:
        if save is not None:
            write_atomically(save, json.dumps(data).encode())
    finally:  # a result that cannot be saved is still shown
        if as_json:
            print_json(data)
        else:
            print_run(run, save)
    finish(run.response is not None and not run.broken and (not exact or (run.exact and not run.undecided)))


def _read_budget(text: str) -> int | None:
    if text.lower() == "none":
        return None
    with suppress(ValueError):
        if int(text) >= 1:
            return int(text)
    raise Misuse(f"--budget takes a number of asks from 1 up, or none, not {text!r}")


def _accept(names: list[str], options: list[Any]) -> Any:
    """`--accept` as `search` takes it: an option need not be text."""
    by_text = {str(each): each for each in options}
    return CHECKS if names in ([], [CHECKS]) else [by_text.get(name, name) for name in names]


def _read_run(path: Path, system: System, classes: list[type]) -> SearchRun:
    try:
        return SearchRun.from_dict(json.loads(path.read_bytes()), system, classes)
    except (ValueError, RecursionError) as error:
        raise Misuse(f"cannot resume from {path}, which --save should have written: {error}") from error


def print_run(run: SearchRun, saved: Path | None = None) -> None:
    """Print what a search found, and whether that is exact."""
    headline, *details, verdict = str(run).replace("pass budget=None", "pass --budget none").split("\n  ")
    say(headline, "bold")
    for line in details:
        say(f"  {line}")
    say(f"  {verdict}", GOOD if run.exact and run.response and not run.undecided else WARN)
    if run.response and run.response.stored_id:
        say(f"stored as {run.response.stored_id}", "dim")
    if saved is not None:
        unfinished = run.stop not in (Stop.COVERED, Stop.ENOUGH, Stop.REFUSED)
        say(f"saved to {saved}" + f"; add --resume {saved} to go on" * unfinished, "dim")
