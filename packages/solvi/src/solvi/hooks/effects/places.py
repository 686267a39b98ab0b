"""From a command's words to paths on the disk: `cd`s, `~`, globs and the few variables that are known."""

from __future__ import annotations

import os
from functools import cache

from ..git import nearest
from ..shell.command import START, UNCHECKED, Command, Folder, Listed
from ..shell.script import Script
from ..shell.words import Word, glob_of

# Each gives a short name that differs from run to run, so any plain text can stand for it.
_FRESH = ("$$", "$RANDOM", "$PPID", "$(date")


class Places:
    """Resolves words for a script that starts in the folder `start`."""

    def __init__(self, start: str) -> None:
        self._start = start
        # Every command follows all the steps before it.
        self._enter = cache(self._entered)

    def of(self, folder: Folder) -> list[str | None]:
        """Where a command may run: where the steps lead, and where a missing folder leaves it."""
        if folder is None:
            return [None]
        meant: str | None = self._start
        reached = meant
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

    def _entered(self, folder: str | None, step: Word) -> tuple[str | None, bool]:
        """Where a `cd` leads, if that is known, and whether it can be expected to work."""
        paths = self.paths(step, folder) if step else [folder or ""]
        if not paths or not paths[0]:
            return None, True
        return os.path.normpath(paths[0]), os.path.isdir(paths[0]) or not step.is_literal

    def paths(self, word: Word, cwd: str | None, *, depth: int | None = None) -> list[str] | None:
        """The absolute paths that a word names, or None if that cannot be known.

        `depth` limits how far into folders a listing by `find` is followed.
        """
        if isinstance(word, Listed):
            source = word.lister
            return self._listed(source, self.of(source.folder)[0], depth) if source else None
        if not word.is_literal:
            filled = word.filled(lambda text: self._value(text, cwd))
            if not all(part.is_literal for part in filled):
                lister = word.substitution and Script(word.substitution, False).printer
                return self._listed(lister, cwd, depth) if lister and lister.folder == () else None
            word = Word(" ".join(part.shape for part in filled))
        path = os.path.expanduser(word) if word.shape.startswith("~") else str(word)
        if not word:
            return []
        if cwd is None and not os.path.isabs(path):
            return None
        path = os.path.join(cwd or "", path)
        if not word.is_glob:
            return [path]
        import glob

        pattern = os.path.join(glob.escape(cwd or ""), os.path.expanduser(glob_of(word)))
        return sorted(glob.glob(pattern)) or [path]

    def _listed(self, lister: Command, cwd: str | None, depth: int | None) -> list[str] | None:
        from .listing import listed

        return None if cwd is None else listed(lister, cwd, lambda word: self.paths(word, cwd), depth)

    def _value(self, expansion: str, cwd: str | None) -> list[Word] | None:
        """The value of an expansion that means the same in every shell."""
        words = expansion[2:-1].split() if expansion.startswith("$(") else []
        name = expansion.strip("${}").partition(":")[0]
        value = None
        if expansion == START:
            value = self._start
        elif name == "HOME":
            value = os.path.expanduser("~")
        elif name == "PWD" or words[:1] == ["pwd"]:
            value = cwd
        elif name == "TMPDIR":
            value = temporary_folders()[0]
        elif words[:1] == ["mktemp"]:
            value = os.path.join(temporary_folders()[0], "a-new-temporary-name")
        elif words == ["git", "rev-parse", "--show-toplevel"]:
            value = cwd and nearest(cwd, ".git")
        elif expansion.replace("{", "").startswith(_FRESH):
            value = "0"
        return [Word.quoted(value)] if value else None


def temporary_folders() -> list[str]:
    """The system's folders for temporary files, the usual one first."""
    named = [os.environ.get(variable, "") for variable in ("TMPDIR", "TEMP")]
    return [os.path.realpath(folder) for folder in (*named, "/tmp", "/var/tmp", "/dev/shm") if folder]
