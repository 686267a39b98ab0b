"""A shell tool's input as an `Action`: its text, and the files on disk that it would touch."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from ..action import Action, Change, File
from ..agents.payload import field
from ..errors import HookError
from ..project import Project
from ..rules.rulefile import Rule, Rules
from ..text import with_lf
from . import writes
from .script import UNCHECKED, Command, Folder, Input, read_script
from .words import Word
from .wrappers import wrapped

_LONGEST_PATH = 1024


def read_command(tool: str, given: dict[str, Any], cwd: str, project: Project, rules: Rules) -> Action:
    """What the tool would do, given its input."""
    text = with_lf(field(given, "command", str))
    if tool == "PowerShell":
        return {"command": text, "powershell": True}
    places = _Places(os.path.join(cwd, field(given, "dir_path", str, "")))
    script = read_script(text, False)
    disk = _Disk(project, rules)
    for target, folder in script.redirects:
        for place in places.of(folder):
            disk.written += map(project.file, target.paths(place))
    for command in _with_piped_text(script.commands):
        for place in places.of(command.folder):
            disk.follow(command, place)
    action: Action = {
        "command": text,
        "written": _unique(disk.written),
        "removed": _unique(disk.removed),
        "named": _unique(disk.named),
    }
    if disk.changes:
        action.update({"changes": disk.changes, "instruction_check": True})
    if disk.fault:
        action["fault"] = disk.fault
    return action


def _with_piped_text(commands: list[Command]) -> Iterator[Command]:
    """The commands, with the here-document of `cat <<EOF | python` as what `python` reads."""
    text = None
    for command in commands:
        if command.stdin is not Input.PIPE:
            text = command.stdin if command.words == ["cat"] and isinstance(command.stdin, Word) else None
        yield Command(command.words, command.folder, text) if text else command
        if command.stdin is Input.PIPE and not any(wrapped(command.words)):
            text = None


def _unique(files: list[File]) -> list[File]:
    return list({file["path"]: file for file in files}.values())


class _Places:
    """Follows `cd`s on the disk, from the folder in which a script starts."""

    def __init__(self, start: str) -> None:
        self._start = start
        # Every command follows all the steps before it.
        self._enter = cache(_enter)

    def of(self, folder: Folder) -> list[str | None]:
        """Where a command may run: where the steps lead, and where a missing folder leaves it."""
        if folder is None:
            return [None]
        meant = reached = self._start
        failed = went_on = False
        for step in folder:
            if step is UNCHECKED:
                failed, went_on = False, went_on or failed
                continue
            meant = self._enter(meant, step)[0]
            target, exists = self._enter(reached, step)
            failed = failed or not exists
            reached = reached if failed else target
        return [meant, reached] if went_on and not failed and reached != meant else [meant]


def _enter(folder: str, step: Word) -> tuple[str, bool]:
    target = os.path.normpath(next(iter(step.paths(folder)), folder))
    return target, os.path.isdir(target)


class _Disk:
    """Gathers the files that commands touch."""

    def __init__(self, project: Project, rules: Rules) -> None:
        self.written: list[File] = []
        self.removed: list[File] = []
        self.named: list[File] = []
        self.changes: list[Change] = []
        self.fault = ""
        self._project, self._rules = project, rules
        self._locks = [rule for rule in rules.all if rule.is_lock]

    def follow(self, command: Command, cwd: str | None) -> None:
        for word in writes.written(command):
            self.written += map(self._project.file, word.paths(cwd))
        for word in writes.removed(command):
            for path in word.paths(cwd):
                self.removed += self._files(path, path, self._locks)
        for source, path in writes.copied(command, cwd):
            self.written += self._files(None if command.program == "ln" else source, path, self._rules.all)
        if cwd is not None:
            self.named += self._guarded(writes.inline_strings(command), cwd)
        if command.program in ("apply_patch", "applypatch"):
            try:
                self.changes += self._patch(command, cwd)
            except HookError as error:
                self.fault = str(error)

    def _patch(self, command: Command, cwd: str | None) -> list[Change]:
        from ..edit.patch import read_patch

        patch = command.words[1] if len(command.words) > 1 else command.stdin
        if patch is Input.PIPE or cwd is None:
            raise HookError("apply_patch is given a patch or a folder that is only known when it runs")
        is_given = isinstance(patch, Word) and not patch.startswith("-")
        return read_patch(str(patch), cwd, self._project, self._rules) if is_given else []

    def _guarded(self, strings: Iterable[str], cwd: str) -> Iterator[File]:
        for text in strings:
            path = os.path.join(cwd, os.path.expanduser(text))
            if len(text) > _LONGEST_PATH or "\0" in text or os.path.isdir(path):
                continue
            # Within a locked folder, every plain word would otherwise name a locked file.
            if "." in text or "/" in text or os.path.lexists(path):
                file = self._project.file(path)
                if file["own"] or any(lock.globs.covers(file["names"]) for lock in self._locks):
                    yield file

    def _files(self, source: str | None, path: str, rules: list[Rule]) -> Iterable[File]:
        """The file at `path`. If `source` is a folder, examples of its guarded files, as named at `path`."""
        if source is None or not os.path.isdir(source) or os.path.islink(source):
            return [self._project.file(path)]
        from ..edit.folders import guarded_files

        return guarded_files(self._project, source, path, rules)
