"""The paths that `find`, `ls` and their like would print, for a command that goes on to act on them.

Where a test or a filter cannot be evaluated, the list has every path that it might let through.
"""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase

from ..git import names_in, try_git
from ..shell.command import Command
from ..shell.options import Arguments
from ..shell.words import Word
from ..shell.wrappers import FIND_ACTIONS, find_action
from .reads import GREPS, grep_arguments

MAX_ENTRIES = 200_000
_FILTERS = ("grep", "egrep", "sort", "uniq", "head", "tail", "tr", "cat")
_WITH_A_VALUE = (
    "-mtime -mmin -atime -amin -ctime -cmin -newer -newermt -size -perm -user -group -uid -gid -links -inum "
    "-regex -iregex -lname -samefile -fstype -xtype"
)
_ALWAYS_TRUE = ("-depth", "-xdev", "-mount", "-follow", "-daystart", "-noleaf", "-true")
_TYPES = {"f": stat.S_ISREG, "d": stat.S_ISDIR, "l": stat.S_ISLNK}

Resolve = Callable[[Word], "list[str] | None"]


def listed(command: Command, cwd: str, resolve: Resolve, depth: int | None) -> list[str] | None:
    """The absolute paths that a command prints, or None if they cannot be known."""
    words = command.words[1:]
    if command.remote:
        return None
    if command.program == "find":
        return _Find(words).run(cwd, resolve, depth)
    if command.program in GREPS and (given := grep_arguments(command))[0].has("-l", "--files-with-matches"):
        return _Find([*(given[2] or [Word(".")]), Word("-type"), Word("f")]).run(cwd, resolve, depth)
    if command.program in _FILTERS and command.stdin.source:
        return listed(command.stdin.source, cwd, resolve, depth)
    if command.program == "git" and words[:1] == ["ls-files"] and depth is None:
        return _git_files(words[1:], cwd)
    if command.program == "ls":
        return _all(resolve, Arguments(words).operands or [Word("*")])
    text = command.printed()
    return None if text is None else _all(resolve, [Word(shape) for shape in text.shape.split()])


def _all(resolve: Resolve, words: list[Word]) -> list[str] | None:
    found = [resolve(word) for word in words]
    return None if None in found else [path for paths in found for path in paths or ()]


def _git_files(words: list[Word], cwd: str) -> list[str] | None:
    given = Arguments(words, "-x --exclude")
    kinds = ("-o", "--others", "-i", "--ignored", "-m", "--modified", "-c", "--cached", "--exclude-standard")
    output = try_git(cwd, "ls-files", "-z", *filter(given.has, kinds))
    wanted = [glob for word in given.operands for glob in (word, word.rstrip("/") + "/*")]
    names = [n for n in names_in(output) if "." in wanted or any(fnmatchcase(n, g) for g in wanted or ["*"])]
    return None if output is None else [os.path.join(cwd, name) for name in names]


class _Entry:
    """One file on find's way. `shown` is its path as find prints it."""

    def __init__(self, path: str, shown: str) -> None:
        self.path, self.shown = path, shown
        self.acted_on = self.pruned = self.in_doubt = False


# A test gives None where only running find would tell.
_Test = Callable[[_Entry], "bool | None"]


class _Find:
    """find's expression, parsed into a function."""

    def __init__(self, words: list[Word]) -> None:
        words = [word for word in words if word not in ("-H", "-L", "-P", "-E")]
        count = next((at for at, word in enumerate(words) if word[:1] in ("-", "(", "!")), len(words))
        self._starts = words[:count] or [Word(".")]
        self._pending = words[count:][::-1]
        self._depths = {"-mindepth": 0, "-maxdepth": MAX_ENTRIES}
        self._has_action = False
        self._test = self._either()

    def run(self, cwd: str, resolve: Resolve, depth: int | None) -> list[str] | None:
        deepest = min(self._depths["-maxdepth"], MAX_ENTRIES if depth is None else depth)
        stack = []
        for start in self._starts:
            if (paths := resolve(start)) is None:
                return None
            is_plain = start.is_literal and not start.is_glob and not start.startswith("~")
            stack += [(path, start if is_plain else path, 0, os.path.isdir(path)) for path in paths]
        found: list[str] = []
        for _ in range(MAX_ENTRIES):
            if not stack:
                return found
            path, shown, level, is_folder = stack.pop()
            entry = _Entry(path, shown)
            if level >= self._depths["-mindepth"]:
                result = self._test(entry)
                if entry.acted_on if self._has_action else result is not False:
                    found.append(os.path.normpath(path))
            if is_folder and level < deepest and not entry.pruned:
                stack += [
                    (
                        inner.path,
                        f"{shown.rstrip('/')}/{inner.name}",
                        level + 1,
                        inner.is_dir(follow_symlinks=False),
                    )
                    for inner in _entries(path)
                ]
        return None

    def _take(self, *words: str) -> bool:
        return bool(self._pending and self._pending[-1] in words and self._pending.pop())

    def _either(self) -> _Test:
        tests = [self._both()]
        while self._take("-o", "-or", ","):
            tests.append(self._both())
        return lambda entry: _until(True, tests, entry)

    def _both(self) -> _Test:
        tests = []
        while self._pending and self._pending[-1] not in ("-o", "-or", ",", ")"):
            if not self._take("-a", "-and"):
                tests.append(self._term())
        return lambda entry: _until(False, tests, entry)

    def _term(self) -> _Test:
        if self._take("!", "-not") and self._pending:
            inner = self._term()
            return lambda entry: None if (result := inner(entry)) is None else not result
        if self._take("("):
            group = self._either()
            self._take(")")
            return group
        return self._primary(self._value())

    def _value(self) -> Word:
        return self._pending.pop() if self._pending else Word("")

    def _primary(self, name: str) -> _Test:
        if name in (*FIND_ACTIONS, "-print", "-print0", "-printf", "-delete", "-ls"):
            self._has_action = True
            if name in FIND_ACTIONS:
                find_action(self._pending.pop() for _ in range(len(self._pending)))
            elif name == "-printf":
                self._value()
            return _act
        if name in ("-name", "-iname", "-path", "-ipath", "-wholename"):
            return _name_test(name, self._value())
        if name == "-type":
            kinds = [_TYPES.get(letter, lambda _: False) for letter in self._value().split(",")]
            return lambda entry: (
                not os.path.lexists(entry.path) or any(kind(os.lstat(entry.path).st_mode) for kind in kinds)
            )
        if name in self._depths or name == "-regextype":
            value = self._value()
            self._depths |= {name: int(value)} if value.isdigit() else {}
        elif name in _WITH_A_VALUE.split():
            self._value()
        known: dict[str, _Test] = {"-prune": _prune, "-empty": _is_empty}
        is_true = name in (*_ALWAYS_TRUE, *self._depths, "-regextype")
        return known.get(name, lambda _: is_true or None)


def _until(deciding: bool, tests: list[_Test], entry: _Entry) -> bool | None:
    """Run the tests in turn until one gives `deciding`, as `-o` does for True and `-a` for False."""
    outcome: bool | None = not deciding
    for test in tests:
        result = test(entry)
        if result is deciding:
            return deciding
        if result is None:
            outcome, entry.in_doubt = None, True
    return outcome


def _name_test(test: str, glob: Word) -> _Test:
    fold: Callable[[str], str] = str.lower if test.startswith("-i") else str
    pattern, whole = fold(glob), test not in ("-name", "-iname")
    if not glob.is_literal:
        return lambda _: None
    return lambda entry: fnmatchcase(
        fold(entry.shown if whole else entry.shown.rstrip("/").rpartition("/")[2]), pattern
    )


def _act(entry: _Entry) -> bool:
    entry.acted_on = True
    return True


def _prune(entry: _Entry) -> bool:
    entry.pruned = not entry.in_doubt
    return True


def _is_empty(entry: _Entry) -> bool:
    if os.path.isdir(entry.path):
        return not any(_entries(entry.path))
    return os.path.isfile(entry.path) and not os.path.getsize(entry.path)


def _entries(folder: str) -> Iterator[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return iter(list(entries))
    except OSError:
        return iter(())
