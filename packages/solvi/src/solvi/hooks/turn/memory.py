"""What the guard remembers of a turn: how the disk looked, and what a person was asked about."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TypedDict, cast

from tracecore import digest

from ..project import Project
from .files import locked

_SECONDS_KEPT = 7 * 24 * 3600


class Seen(TypedDict):
    """A changed file as it was last judged. A mark is a digest that stands for one finding."""

    stamp: str
    marks: list[str]


class Asked(TypedDict):
    """A call that was put to a person. If it took place, the person agreed to what these rules found."""

    rules: list[str]
    command: str  # its digest, or empty for an edit
    files: dict[str, str]  # the stamp that each edited file had before


class Memory(TypedDict, total=False):
    """One session's present turn. It holds digests, and none of the files' text."""

    base: str  # the commit with which files are compared
    files: dict[str, Seen]
    at_the_prompt: dict[str, str]  # the stamps then; absent if the turn's start was not seen
    accepted: dict[str, list[str]]  # by file: the marks that were there before, or that a person confirmed
    told: dict[str, list[str]]
    asked: list[Asked]
    refusals: dict[str, int]  # how often the user's hook and the project's have kept the agent from stopping


def _path(project: Project, session: str) -> str:
    return os.path.join(project.state, "turns", digest(session)[:16])


def has_memory(project: Project, session: str) -> bool:
    """Whether anything is remembered of the session."""
    return os.path.exists(_path(project, session))


def awaits_a_person(project: Project, session: str) -> bool:
    """Whether the session has a call whose fate is open. It is quick, since every command asks."""
    with suppress(OSError), open(_path(project, session), "rb") as file:
        return b'"asked": [{' in file.read()
    return False


@contextmanager
def remembered(project: Project, session: str) -> Iterator[Memory]:
    """The session's memory, to read and change while other hooks wait."""
    with locked(_path(project, session)) as data:
        yield cast(Memory, data)


def note_question(
    project: Project, session: str, rules: list[str], command: str, paths: Sequence[str]
) -> None:
    """Remember that a call was put to a person."""
    files = {} if command else {path: stamp(project.path(path)) for path in paths}
    with remembered(project, session) as memory:
        memory.setdefault("asked", []).append(
            {"rules": rules, "command": command and digest(command), "files": files}
        )


def forget_old_sessions(project: Project) -> None:
    """Delete the memory of sessions that have long been idle."""
    with suppress(OSError), os.scandir(os.path.dirname(_path(project, ""))) as entries:
        for entry in entries:
            if time.time() - entry.stat().st_mtime > _SECONDS_KEPT:
                os.remove(entry)


def stamp(path: str) -> str:
    """A text that changes whenever the file does."""
    try:
        status = os.lstat(path)
    except OSError:
        return "gone"
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
