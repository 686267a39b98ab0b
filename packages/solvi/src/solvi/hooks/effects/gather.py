"""A shell command as an `Action`: its text, and the files on disk that it would touch."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import cache

from ..action import Action, Change, File
from ..errors import HookError
from ..git import nearest, uncommitted
from ..project import Project, relative_to
from ..rules.rule import Rule, Rules
from ..shell.command import Command, Listed
from ..shell.script import Redirect, read_script
from ..shell.words import Word
from . import reads, writes
from .git_commands import GitCommand
from .losses import Losses, is_scratch
from .places import Places

_LONGEST_PATH = 1024
# Of each list, the record keeps this many files that matter to no rule, for later rules to be tried on.
_OTHERS_KEPT = 20
_MOST_KEPT = 500


def read_command(text: str, cwd: str, project: Project, rules: Rules) -> Action:
    """What a bash command would do if it started in `cwd`."""
    script, disk = read_script(text, False), _Disk(text, project, rules, Places(cwd))
    for redirect in script.redirects:
        disk.open(redirect)
    for command in script.commands:
        disk.follow(command)
    for file in (*disk.written, *disk.named):
        if not os.path.lexists(str(file["names"][0][1])):
            file["new"] = True
    action: Action = {
        "command": text,
        "written": _kept(disk.written, rules.all),
        "removed": _kept(disk.removed, disk.locks),
        "named": _kept(disk.named, disk.locks),
        "read": _kept(disk.read, disk.read_rules),
    }
    if any(rule.loses for rule in rules.all):
        action["lost"] = disk.losses.all()[:_MOST_KEPT]
    if disk.changes:
        action.update({"changes": disk.changes, "instruction_check": True})
    if disk.fault:
        action["fault"] = disk.fault
    return action


def _kept(files: list[File], rules: list[Rule]) -> list[File]:
    """The files without repeats, and of a long list only those that a rule covers."""
    files = list({file["path"]: file for file in files}.values())
    if len(files) <= _OTHERS_KEPT:
        return files
    kept = [file for file in files if file["own"]][:_OTHERS_KEPT]
    for rule in rules:
        covered = (file for file in files if rule.paths and rule.globs.covers(file["names"]))
        kept += [file for file, _ in zip(covered, range(_OTHERS_KEPT), strict=False)]
    return list({file["path"]: file for file in kept + files[:_OTHERS_KEPT]}.values())


class _Disk:
    """Gathers the files that commands touch."""

    def __init__(self, text: str, project: Project, rules: Rules, places: Places) -> None:
        self.written: list[File] = []
        self.removed: list[File] = []
        self.named: list[File] = []
        self.read: list[File] = []
        self.changes: list[Change] = []
        self.losses = Losses(project)
        self.fault = ""
        self.locks = [rule for rule in rules.all if rule.is_lock or rule.add_only]
        self.read_rules = [rule for rule in rules.all if rule.no_read]
        self._text, self._project, self._rules, self._places = text, project, rules, places
        self._folder = cache(project.file)
        self._came_from: dict[str, str] = {}  # where each moved file or folder is now, on the disk

    def open(self, redirect: Redirect) -> None:
        for cwd in self._places.of(redirect.folder):
            for path in self._paths([redirect.target], cwd):
                if redirect.reads:
                    self.read.append(self._file(path))
                elif not redirect.remote:
                    self._write(path, replaces=not redirect.appends)
                    if redirect.wipes and not redirect.appends:
                        self.losses.overwrite(path)

    def follow(self, command: Command) -> None:
        if command.remote:
            self._follow_remote(command)
        elif command.program == "git":
            git = GitCommand(command)
            for cwd in self._places.of(git.folder):
                self._follow_git(git, command, cwd)
        else:
            for cwd in self._places.of(command.folder):
                self._follow_writes(command, cwd)
                self._follow_reads(command, cwd)

    def _follow_writes(self, command: Command, cwd: str | None) -> None:
        for path in self._paths(writes.written(command), cwd):
            self._write(path)
        # An empty file breaks no rule on lines, but in the guard's folder it could be taken for a pass.
        self.written += [
            file for file in map(self._file, self._paths(writes.touched(command), cwd)) if file["own"]
        ]
        for path in self._paths(writes.emptied(command), cwd):
            self.losses.overwrite(path)
        for path in self._paths([*writes.given_new_mode(command), *writes.unpacked_into(command)], cwd):
            self.losses.write(path)
        for word in writes.deleted(command):
            self._delete(word, cwd)
        for path in self._paths(writes.moved(command), cwd):
            self.removed += self._files(path, path, self.locks)
            self.losses.write(os.path.dirname(os.path.normpath(path)) if os.path.islink(path) else path)
        for source, path in writes.copied(command, lambda word: self._paths([word], cwd)):
            self._copy(command, source, path)
        if command.program in ("apply_patch", "applypatch"):
            try:
                self.changes += self._patch(command, cwd)
            except HookError as error:
                self.fault = str(error)

    def _follow_reads(self, command: Command, cwd: str | None) -> None:
        is_grep = command.program in reads.GREPS
        shown = reads.shown(command)
        for word in () if shown and _only_loads(command) else shown:
            for path in self._places.paths(word, cwd, depth=1) or self._by_name(word):
                is_named = not isinstance(word, Listed) and not os.path.isdir(path)
                if is_named or not is_grep:
                    self.read += self._shown(path)
                else:
                    met = self._unreadable_in(path) if os.path.isdir(path) else [path]
                    self.read += [
                        self._file(p)
                        for p in met
                        if self._is_secret(p) and reads.grep_prints_from(command, p)
                    ]
        if cwd is not None and (code := writes.inline_code(command)):
            files = list(self._named_in(code, cwd))
            self.named += [
                f for f in files if f["own"] or any(r.globs.covers(f["names"]) for r in self.locks)
            ]
            # A dotenv library loads the file without showing it.
            self.read += [f for f in files if "dotenv" not in code and os.path.isfile(str(f["names"][0][1]))]

    def _follow_git(self, git: GitCommand, command: Command, cwd: str | None) -> None:
        for word in git.removed():
            if git.given.has("--cached"):
                self.removed += [
                    file for path in self._paths([word], cwd) for file in self._files(path, path, self.locks)
                ]
            else:
                self._delete(word, cwd)
        if git.name == "mv":
            self._rename(Command([git.name, *git.words], git.folder, command.stdin), cwd)
        for path in self._paths(git.restored(), cwd):
            self.losses.restore(path)
        for path in self._paths(git.shown(), cwd):
            adds_folder = git.name == "add" and os.path.isdir(path)
            self.read += map(self._file, _untracked(self._unreadable_in(path)) if adds_folder else [path])
        if git.stashes_new_files:
            inside = (path for path in self._project.own_files if relative_to(self._project.root, path))
            own = sorted(filter(os.path.isfile, inside))
            self.removed += map(self._file, own if git.given.has("-a", "--all") else _untracked(own))

    def _rename(self, command: Command, cwd: str | None) -> None:
        """`git mv` brings no new lines, so it matters only to rules that did not cover the file before."""
        first, sources = len(self.written), self._paths(writes.moved(command), cwd)
        self._follow_writes(command, cwd)
        before = [file["names"] for path in sources for file in self._files(path, path, self._rules.all)]
        unmet = [r for r in self._rules.all if r.checks_lines and not all(map(r.globs.covers, before))]
        self.written[first:] = [
            file
            for file in self.written[first:]
            if file["own"] or any(rule.globs.covers(file["names"]) for rule in (*unmet, *self.locks))
        ]

    def _follow_remote(self, command: Command) -> None:
        """Another machine's files cannot be looked at, so only their names count."""
        self.read += [self._file(path) for word in reads.shown(command) for path in self._by_name(word)]
        for word in writes.deleted(command):
            self.losses.unknown(word)

    def _paths(self, words: Iterable[Word], cwd: str | None) -> list[str]:
        return [path for word in words for path in self._places.paths(word, cwd) or ()]

    def _by_name(self, word: Word) -> list[str]:
        """A path for a word like `$DIR/.env`, of which only the last part is known."""
        return [os.path.join(os.sep, "...", word.base_name)] if word.base_name.is_literal else []

    def _write(self, path: str, *, replaces: bool = False) -> None:
        self.written.append(self._file(path))
        self.losses.write(path, replaces=replaces)

    def _delete(self, word: Word, cwd: str | None) -> None:
        paths = self._places.paths(word, cwd)
        if paths is None or (word.base_name == "*" and word.rpartition("/")[0] in ("/tmp", "/var/tmp")):
            self.losses.unknown(Word(word.shape.lstrip("/")))
        swept = word.is_glob or isinstance(word, Listed) or word.substitution is not None
        for path in paths or ():
            self.removed += self._files(path, path, self.locks)
            self.losses.delete(self._came_from.get(os.path.normpath(path), path), swept=swept)
            self.changes += self._kept_lines(path)

    def _copy(self, command: Command, source: str | None, path: str) -> None:
        self.written += self._files(None if command.program == "ln" else source, path, self._rules.all)
        self.losses.write(path)
        if source is None or command.program == "ln":
            return
        if not self._is_secret(path):
            self.read += self._shown(source)
        # `cp edited.tmp app.py` is how an edit is put in place, while `cp other.py app.py` wipes one out.
        is_edit = is_scratch(os.path.basename(source)) or self.losses.is_temporary(source)
        is_careful = "-n" in command.words or any(
            f"-{test} {command.words[-1]}" in self._text for test in "ef"
        )
        if os.path.exists(source) and not is_edit and not is_careful:
            self.losses.overwrite(path)
        if command.program == "mv":
            self._came_from[os.path.normpath(path)] = source
            leaves = self._file(path)["names"][0][0] is None
            if leaves and (os.path.isdir(source) or path.startswith("/dev/")):
                self.losses.delete(source)

    def _kept_lines(self, path: str) -> Iterator[Change]:
        """The deletion of each file at `path` that has lines which a rule keeps."""
        if keeping := [rule for rule in self._rules.all if rule.keep]:
            from ..edit.changes import deleted

            changes = (deleted(file, self._rules) for file in self._files(path, path, keeping))
            yield from (change for change in changes if change.get("removed"))

    def _patch(self, command: Command, cwd: str | None) -> list[Change]:
        from ..edit.patch import read_patch

        patch = command.words[1] if len(command.words) > 1 else command.stdin.text
        if (patch is None and command.stdin.piped) or cwd is None:
            raise HookError("apply_patch is given a patch or a folder that is only known when it runs")
        is_given = patch is not None and not patch.startswith("-")
        return read_patch(str(patch), cwd, self._project, self._rules) if is_given else []

    def _named_in(self, code: str, cwd: str) -> Iterator[File]:
        for text in dict.fromkeys(writes.strings_in_code(code)):
            path = os.path.join(cwd, os.path.expanduser(text))
            if len(text) > _LONGEST_PATH or "\0" in text or os.path.isdir(path):
                continue
            # Within a locked folder, every plain word would otherwise name a locked file.
            if "." in text or "/" in text or os.path.lexists(path):
                yield self._file(path)

    def _is_secret(self, path: str) -> bool:
        names = self._file(path)["names"]
        return any(rule.globs.covers(names) for rule in self.read_rules)

    def _shown(self, path: str) -> list[File]:
        """The file. A folder counts only if a rule covers whatever it holds, as for `~/.ssh/`."""
        inner = os.path.join(path, "*")
        # A path that is not there may be such a folder, unless it lies within one.
        is_within = self._is_secret(os.path.join(os.path.dirname(os.path.normpath(path)), "*"))
        may_be_folder = os.path.isdir(path) or not (os.path.exists(path) or is_within)
        return [self._file(inner if may_be_folder and self._is_secret(inner) else path)]

    def _unreadable_in(self, folder: str) -> list[str]:
        """The files directly in a folder that may not be read."""
        files = next(os.walk(folder), ("", [], []))[2][:_MOST_KEPT] if self.read_rules else []
        return [path for name in files if self._is_secret(path := os.path.join(folder, name))]

    def _file(self, path: str) -> File:
        # Naming a path takes a look at each folder above it, and a sweep has thousands in a few folders.
        folder, name = os.path.split(path)
        if name in ("", ".", "..") or os.path.islink(path) or os.path.isdir(path):
            return self._project.file(path)
        return self._project.file_in(self._folder(folder), name)

    def _files(self, source: str | None, path: str, rules: list[Rule]) -> Iterable[File]:
        """The file at `path`. If `source` is a folder, examples of its guarded files, as named at `path`."""
        if source is None or not os.path.isdir(source) or os.path.islink(source):
            return [self._file(path)]
        from ..edit.folders import guarded_files

        return guarded_files(self._project, source, path, rules)


def _only_loads(command: Command) -> bool:
    from ..shell.output import is_loaded

    return command.node is not None and is_loaded(command.node)


def _untracked(paths: list[str]) -> list[str]:
    """Those of the files that git neither tracks nor ignores."""
    checkout = nearest(os.path.realpath(paths[0]), ".git") if paths else None
    names = {
        name: path for path in paths if checkout and (name := relative_to(checkout, os.path.realpath(path)))
    }
    states = uncommitted(checkout, list(names)) if checkout and names else {}
    return [path for name, path in names.items() if states.get(name) == "??"]
