"""What an agent proposes, as plain data: the input of a decision, and so what the log keeps.

All that depends on the disk is settled while an action is made. Checks read nothing else, so a decision
replays long after the files have changed.
"""

from collections.abc import Iterator
from typing import Literal, TypedDict

from .rules.globs import Name
from .text import lines_of


class _Named(TypedDict):
    path: str
    names: list[Name]
    own: bool


class File(_Named, total=False):
    """A path: as shown in reasons, as matched against globs, and whether the guard depends on it."""

    new: bool  # a command writes it, and it is not there yet


class Call(TypedDict, total=False):
    """A Python call that an edit adds or gives a new meaning."""

    line: int
    names: list[str]  # the dotted names that it may stand for
    keywords: dict[str, bool | None]  # the truth of each argument; None if it is no constant
    was: list[str]  # for an untouched call: its names under the old imports
    source: str  # its first line, if that is not among the added ones


class Change(TypedDict, total=False):
    """What an edit does to one file, or to one cell of a notebook."""

    file: File
    deleted: bool
    added: dict[str, str]  # each run of added lines, by the number of its first line
    existed: bool  # the file was there before
    removed: list[str]  # the lines that go, of those that some rule keeps
    whole: bool  # the added lines are the whole result
    text: str  # the result, kept only if a rule needs it and `added` does not give it
    unapplied: bool  # the old text was not found, and `added` is the new text
    cell: bool
    python: bool
    calls: list[Call]
    syntax_error: str


LossKind = Literal["uncommitted", "discarded", "tracked", "history", "outside", "unknown"]


class Loss(TypedDict, total=False):
    """Something that a command deletes or overwrites and that is not easily had back."""

    kind: LossKind
    file: File  # absent if the path is unknown
    note: str


class Ran(TypedDict):
    """How the command of a stop rule ended."""

    command: str
    failure: str  # empty if it passed
    output: str  # its last lines


class Action(TypedDict, total=False):
    """One tool call, or what a later check found."""

    changes: list[Change]
    instruction_check: bool
    command: str
    powershell: bool
    written: list[File]
    removed: list[File]
    named: list[File]  # by a string in inline code
    read: list[File]
    lost: list[Loss]  # present only if some rule asks
    checked_after: bool  # what the command writes will be checked once it has run
    tool: str  # of a tool that neither edits nor runs a command
    arguments: dict[str, str]
    branch: str
    ran: Ran
    allowed_once: bool  # a person let this very call through
    fault: str  # why the call could not be read
    withheld: str  # why the record lacks the rest


def added_lines(change: Change) -> Iterator[tuple[int, str]]:
    """Each added line with its number in the resulting file."""
    for first, run in change.get("added", {}).items():
        yield from enumerate(lines_of(run), int(first))


def paths_of(action: Action) -> list[str]:
    """The files that an action edits."""
    return list(dict.fromkeys(change["file"]["path"] for change in action.get("changes", ())))
