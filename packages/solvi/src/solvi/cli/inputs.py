"""What several verbs take: a system, a state, a store and filters."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from enum import Enum
from pathlib import Path
from typing import Annotated, Any

import typer

from tracecore.support import failure_text

from ..declare.catalog import Catalog
from ..loading import Loader
from ..storage import TraceStorage, open_storage
from ..support.jsonfile import parse_json, read_json, read_stream
from ..support.wording import choices
from ..system import System
from .errors import Misuse


class StatusName(str, Enum):
    """How a question was settled."""

    OK = "ok"
    FORCED = "forced"
    ABSTAIN = "abstain"


def _filter(name: str, metavar: str | None, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel="Filters")


_SYSTEM_HELP = "A System, or a function that returns one, as module:attr or file.py:attr."
SystemArgument = Annotated[str, typer.Argument(metavar="SYS", help=_SYSTEM_HELP)]
SystemOption = Annotated[str, typer.Option("--system", metavar="SYS", help=_SYSTEM_HELP)]
OptionalSystem = Annotated[
    str | None, typer.Option("--system", metavar="SYS", help="Also replay under this system.")
]
StateFile = Annotated[
    str | None, typer.Argument(metavar="FILE", help="A JSON file of given facts, or - for standard input.")
]
StateText = Annotated[str | None, typer.Option("--state", metavar="JSON", help="The given facts, inline.")]
Store = Annotated[str, typer.Argument(metavar="STORE", help="A .jsonl or .db file, or a database URL.")]
RecordId = Annotated[str, typer.Argument(metavar="ID", help="A record's id, as solvi log lists it.")]

QuestionFilter = Annotated[str | None, _filter("--question", "Q", "Only decisions on this question.")]
StatusFilter = Annotated[StatusName | None, _filter("--status", None, "Only those with this status.")]
SafeguardFilter = Annotated[str | None, _filter("--safeguard", "KIND", "Only where this safeguard acted.")]
ModelFilter = Annotated[
    str | None, _filter("--model", "MODEL", "Only with this model id, type or fingerprint.")
]
Since = Annotated[str | None, _filter("--since", "TIME", "From this ISO date or time, or epoch, on.")]
Until = Annotated[str | None, _filter("--until", "TIME", "Before this ISO date or time, or epoch.")]

_SAFEGUARDS = (
    *("hard_check", "timeout", "rule_abstained", "outside_options", "low_confidence"),
    *("grounding", "type_rejected", "validator"),
)


@contextmanager
def user_code() -> Iterator[Loader]:
    """A block in which the user's code runs: what it prints goes to stderr, and it cannot end the command."""
    with Loader() as loader, redirect_stdout(sys.stderr):
        try:
            yield loader
        except SystemExit as error:
            raise Misuse(failure_text(error)) from None


def read_state(file: str | None, text: str | None) -> dict[str, Any]:
    """The given facts, from a file, from standard input or from `--state`."""
    if text is not None and file is None:
        source, state = "--state", parse_json(os.fsencode(text), "--state")
    elif file is None or text is not None:
        raise Misuse("give the state in one way: a JSON file, - for standard input, or --state JSON")
    elif file == "-":
        source, state = "standard input", read_stream(sys.stdin.buffer, "standard input")
    else:
        source, state = file, read_json(Path(file))
    if not isinstance(state, dict):
        raise Misuse(f'{source} must hold one JSON object of given facts, such as {{"amount": 40}}')
    return state


def listed(option: list[str] | None) -> list[str]:
    """The names of an option that may be repeated, or hold several with commas between them."""
    return [name.strip() for text in option or () for name in text.split(",")]


def existing_store(where: str, *, to_write: bool = False) -> TraceStorage:
    """The store at a path or URL. A mistyped name is an error, never a new, empty store."""
    return open_storage(where, create=False, read_only=not to_write)


def read_filters(
    store: TraceStorage,
    system: System | Catalog | None,
    question: str | None,
    status: StatusName | None,
    safeguard: str | None,
    model: str | None,
    since: str | None,
    until: str | None,
) -> dict[str, Any]:
    """The filters given, as a store takes them. A mistyped one must not pass as "nothing is wrong"."""
    if safeguard is not None and safeguard not in _SAFEGUARDS:
        raise Misuse(f"unknown safeguard {safeguard!r}; {choices(safeguard, _SAFEGUARDS)}")
    known = system.questions if isinstance(system, System) else {}
    if question is not None and question not in known and not any(store.iter(question=question)):
        names = known or getattr(store.last(), "answers", None)
        hint = choices(question, names) if names else "the store holds no decisions"
        raise Misuse(f"unknown question {question!r}; {hint}")
    filters = {"question": question, "status": status and status.value, "safeguard": safeguard}
    filters.update(model=model, since=since, until=until)
    return {name: value for name, value in filters.items() if value is not None}


def check_output(path: Path) -> None:
    """Refuse to write a result over a store, or over the files that one keeps beside it."""
    file = os.path.realpath(path)
    owner = re.sub(r"(\.head|\.lock|-wal|-shm)$", "", file)
    # Checked first: closing a database that this process has open would drop SQLite's locks on it.
    is_store = os.path.exists(f"{owner}.head") or os.path.exists(f"{owner}-wal")
    if os.path.isfile(owner) and not is_store:
        with open(owner, "rb") as content:
            start = content.read(16)
        if start.startswith(b"PRIVATE+KEY+"):
            raise Misuse(f"{path} is a signing key, which would be lost; name another file")
        is_store = start.startswith((b"SQLite format 3", b'{"v":1,"seq":'))
    if is_store:
        raise Misuse(f"{path} belongs to a store, whose records would be lost; name another file")


def write_file(path: Path, text: str) -> None:
    """Write a file that the user asked for, and its folders."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
