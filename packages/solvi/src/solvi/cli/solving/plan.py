"""`solvi plan`: a cheap plan that keeps every hard check."""

from __future__ import annotations

import json
import os
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tracecore.support import write_atomically

from ..errors import Misuse, finish
from ..inputs import StateFile, StateText, check_output, listed, read_state, user_code
from ..output import BAD, GOOD, WARN, Json, print_json, say, warn
from .running import executor_named, interruptible, option, send_by_value

if TYPE_CHECKING:
    from ...planning import Review

_WHAT, _AGAIN, _LIMITS, _OUT = "What to plan", "Change an earlier plan", "Limits and cores", "Output"
DEFAULT_SECONDS = 10

HtmlFile = Annotated[Path | None, option(_OUT, "Write a picture of the plan.", metavar="OUT.html")]
CsvFile = Annotated[
    Path | None, option(_OUT, "Write the plan for a spreadsheet.", "--csv", metavar="OUT.csv")
]


def plan(
    rules: Annotated[
        str,
        typer.Argument(
            metavar="RULES",
            help="A Catalog or System, as module:attr or file.py:attr; or a file that defines cat or system.",
        ),
    ],
    file: StateFile = None,
    state: StateText = None,
    shape: Annotated[
        str | None,
        option(
            _WHAT,
            "A shape, or a function of the facts. By default, `shape` beside the rules.",
            "--shape",
            metavar="MODULE:ATTR",
        ),
    ] = None,
    into: Annotated[
        str, option(_WHAT, "The name under which the rules read the plan.", metavar="FACT")
    ] = "plan",
    prune: Annotated[
        list[str] | None, option(_WHAT, "Group checks that stay false as members join.", metavar="CHECK,..")
    ] = None,
    review: Annotated[
        Path | None, option(_WHAT, "Do not search: say what this plan breaks and costs.", metavar="FILE")
    ] = None,
    start: Annotated[
        Path | None,
        option(_AGAIN, "The earlier plan: a CSV file, or a run or a plan as JSON.", metavar="FILE"),
    ] = None,
    change_cost: Annotated[
        float, option(_AGAIN, "The price of each cell or item that changes.", min=0, metavar="X")
    ] = 0,
    pin: Annotated[
        list[str] | None,
        option(_AGAIN, "Keep an item, a row or a cell as it is. May be repeated.", metavar="NAME[:COLUMN]"),
    ] = None,
    pin_before: Annotated[
        str | None, option(_AGAIN, "Keep the columns before this one, such as past days.", metavar="COLUMN")
    ] = None,
    time_limit: Annotated[
        float | None,
        option(
            _LIMITS,
            f"How long to search: {DEFAULT_SECONDS} s, unless --budget is given.",
            min=0,
            metavar="SECONDS",
        ),
    ] = None,
    budget: Annotated[
        int | None,
        option(_LIMITS, "How many moves to try. A seed then always gives one plan.", min=0, metavar="N"),
    ] = None,
    seed: Annotated[int, option(_LIMITS, "Another seed tries other moves.", metavar="N")] = 0,
    workers: Annotated[int, option(_LIMITS, "Processes that search.", min=1, metavar="N")] = 1,
    executor: Annotated[
        str | None,
        option(_LIMITS, "An executor or Dask client, or a function that returns one.", metavar="MODULE:ATTR"),
    ] = None,
    progress: Annotated[bool, option(_LIMITS, "Show a live line when on a terminal.")] = True,
    html: HtmlFile = None,
    csv: CsvFile = None,
    save: Annotated[Path | None, option(_OUT, "Write the whole run as JSON.", metavar="RUN.json")] = None,
    store: Annotated[str | None, option(_OUT, "Record the run in this store.", metavar="PATH")] = None,
    exact: Annotated[
        bool, option(_OUT, "Exit with 1 unless the plan is proved the best.", "--exact")
    ] = False,
    as_json: Json = False,
) -> None:
    """Make a roster, routes or a timetable; Ctrl-C keeps the best so far. Exits with 1 if none is legal."""
    from ... import planning  # the other verbs start sooner without it
    from ...planning.problem import shape_in
    from ...planning.rulebook import Rulebook
    from . import plan_inputs

    given = {} if file is None and state is None else read_state(file, state)
    if review and (start or pin or pin_before or change_cost or store or exact):
        raise Misuse("--review only judges a plan; to mend it or to store it, pass it as --start instead")
    if start is None and (pin or pin_before or change_cost):
        raise Misuse("--pin, --pin-before and --change-cost refer to an earlier plan; name it with --start")
    outputs = [path for path in (html, csv, save) if path]
    inputs = (file, store, rules.rpartition(":")[0] or rules, *given.values())  # a fact may name a file
    _check_outputs(outputs, [name for name in inputs if isinstance(name, str) and name.isprintable()])
    with user_code() as loader, ExitStack() as stack:
        module, target = loader.rules(rules)
        if shape is None and not hasattr(module, "shape"):
            raise Misuse(f"{rules} has no `shape` beside it; define one, or name it with --shape MODULE:ATTR")
        form = loader.find(shape)[1] if shape else module.shape
        given = plan_inputs.prepared(module, given)
        form = shape_in(form, Rulebook(target, given, into)) if start or review else form
        classes = [value for value in vars(module).values() if isinstance(value, type)]
        if review:
            judged = plan_inputs.read_earlier(review, form, target, classes)
            result = planning.review(target, given, judged, shape=form, into=into)
        else:
            options: dict[str, Any] = {
                "start": start and plan_inputs.read_earlier(start, form, target, classes),
                "pinned": plan_inputs.pins(form, pin or [], pin_before),
                "change_cost": int(change_cost) if float(change_cost).is_integer() else change_cost,
                "time_limit": DEFAULT_SECONDS if time_limit is None and budget is None else time_limit,
                "executor": executor and executor_named(loader, executor, stack),
                "progress": progress and sys.stderr.isatty(),
            }
            options.update(into=into, prune=listed(prune), budget=budget, seed=seed, workers=workers)
            if workers > 1 or executor:
                send_by_value(loader, stack)
            with interruptible() as interrupted:
                result = planning.solve(target, given, form, storage=store, cancel=interrupted, **options)
        data = result.to_dict() if save or as_json else {}
    # Neither a closed pipe nor a file that cannot be written may cost the whole search.
    try:
        if as_json:
            print_json(data)
        else:
            print_plan(result)
    except (BrokenPipeError, SystemExit):  # rich exits when its pipe is closed
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if save:
        write_atomically(save, json.dumps(data).encode())
    write_plan(result, html, csv, as_json, save)
    finish(result.legal and (not exact or getattr(result, "exact", False)))


def _check_outputs(outputs: list[Path], inputs: list[str]) -> None:
    taken = set(map(os.path.realpath, inputs))
    for path in outputs:
        if path.is_dir() or not os.access(path.parent, os.W_OK) or str(path) == "-":
            raise Misuse(f"cannot write {path}; name a file in a folder that exists")
        if os.path.realpath(path) in taken:
            raise Misuse(f"{path} is named twice, and its content would be lost; name another file")
        taken.add(os.path.realpath(path))
        check_output(path)


def write_plan(
    result: Review, html: Path | None, csv: Path | None, as_json: bool, saved: Path | None = None
) -> None:
    """Write the files that were asked for. Without a plan, an earlier CSV file is left as it is."""
    if csv and result.plan is None:
        warn(f"{csv} was not written, because there is no legal plan")
        csv = None
    if csv:
        result.to_csv(csv)
    if html:
        result.to_html(html)
    for path in filter(None, (saved, html, csv)):
        say(f"wrote {path}", "dim", stderr=as_json)


def print_plan(result: Review) -> None:
    """Print a plan, what it breaks and costs, and whether it is exact."""
    headline, *lines = str(result).split("\n")
    say(headline, "bold" if result.legal else BAD)
    styles = {"exact:": GOOD, "not exact:": WARN, "conflict:": BAD, "breaks ": BAD}
    for line in lines:
        say(line, next((style for word, style in styles.items() if line.startswith(word, 2)), None))
    if stored_id := getattr(result, "stored_id", None):
        say(f"stored as {stored_id}", "dim")
