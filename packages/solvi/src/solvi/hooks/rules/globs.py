"""The path globs of a rules file.

No library has these rules (literal brackets, braces, dotfiles, anchored at the root), and the nearest,
pathspec, takes longer to import than a whole hook call may.
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Sequence
from functools import cache

from ..errors import HookError

# One spelling of a path: relative to the project (None outside it), and absolute. Both use `/`.
Name = Sequence[str | None]

MAX_CHOICES = 4096
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
# The usual file systems of macOS and Windows ignore case.
_FLAGS = re.DOTALL | (re.IGNORECASE if sys.platform in ("darwin", "win32") else 0)


def expand_braces(text: str) -> list[str]:
    """Every choice of `{a,b}`, in order. Braces without a comma are plain text."""
    if "," not in text:
        return [text]
    done: list[str] = []
    pending = [text]
    while pending:
        item = pending.pop()
        if (choice := _first_choice(item)) is None:
            done.append(item)
        else:
            before, options, after = choice
            pending += [before + option + after for option in reversed(options.split(","))]
        if len(done) + len(pending) > MAX_CHOICES:
            raise HookError(f"braces expand to more than {MAX_CHOICES} choices")
    return list(dict.fromkeys(done))


def _first_choice(text: str) -> tuple[str, str, str] | None:
    """The text before, within and after the first pair of braces that holds a comma and no other brace."""
    start = text.find("{")
    while start >= 0:
        following = text.find("{", start + 1)
        end = text.find("}", start, following if following >= 0 else None)
        if end >= 0 and "," in text[start:end]:
            return text[:start], text[start + 1 : end], text[end + 1 :]
        start = following
    return None


class Globs:
    """A rule's `paths`: a file is covered if some glob matches it and no `!` glob does."""

    def __init__(self, globs: Iterable[str]) -> None:
        self.included: list[str] = []
        self.excluded: list[str] = []
        for glob in globs:
            side = self.excluded if glob.startswith("!") else self.included
            for choice in expand_braces(_composed(glob).removeprefix("!")):
                side += _normal_forms(choice)

    def covers(self, names: Iterable[Name], *, bare: bool = True) -> bool:
        """Whether any spelling of a file is covered. With `bare=False`, a lone `**` does not count."""
        included = self.included if bare else [glob for glob in self.included if glob != "**"]
        return any(
            any(_matches(glob, name) for glob in included) and not self.excludes(name) for name in names
        )

    def excludes(self, name: Name) -> bool:
        """Whether a `!` glob matches. Outside the project, `!**/*.md` still means what it says."""
        return any(_matches(glob, (name[0] or name[1], name[1])) for glob in self.excluded)

    def reaches(self, names: Iterable[Name]) -> bool:
        """Whether a file somewhere in this folder could be covered."""
        return any(_reaches(glob, name) for name in names for glob in self.included)


def _normal_forms(glob: str) -> list[str]:
    while glob.startswith("./"):
        glob = glob[2:] or "**"
    if glob.endswith("/"):
        glob += "**"
    if not glob.startswith("~/"):
        return [glob]
    return [home + glob[1:] for home in _spellings(os.path.expanduser("~"))]


@cache
def _spellings(folder: str) -> set[str]:
    return {form.replace(os.sep, "/").rstrip("/") for form in (folder, os.path.realpath(folder))}


def _subject(glob: str, name: Name) -> str | None:
    path = name[1] if glob.startswith("/") or (glob[1:2] == ":" and os.path.isabs(glob)) else name[0]
    return path and _composed(path)


def _composed(text: str) -> str:
    """One spelling for accents, which macOS may hand over as a letter and a mark."""
    if text.isascii():
        return text
    from unicodedata import normalize

    return normalize("NFC", text)


def _matches(glob: str, name: Name) -> bool:
    path = _subject(glob, name)
    if path is None or glob == "**":
        return path is not None
    # The commonest form, `**/*.py`, needs no regex.
    if glob.startswith("**/*") and not _FLAGS & re.IGNORECASE and not set(glob[4:]) & set("*?/"):
        return path.endswith(glob[4:])
    # Compiling costs far more than matching, and most globs have some plain text that the path lacks.
    return _longest_text(glob) in path.lower() and _regex(glob).fullmatch(path) is not None


@cache
def _longest_text(glob: str) -> str:
    return max(glob.lower().replace("**/", "*").replace("?", "*").split("*"), key=len)


def _reaches(glob: str, name: Name) -> bool:
    path = _subject(glob, name)
    if path is None:
        return False
    parts, folders = glob.split("/"), path.rstrip("/").split("/") if path else []
    for part, folder in zip(parts, folders, strict=False):
        if "**" in part:
            return True
        if not _regex(part).fullmatch(folder):
            return False
    return len(parts) > len(folders)


@cache
def _regex(glob: str) -> re.Pattern[str]:
    pieces = re.split(r"((?<![^/])\*\*/|\*\*|\*|\?)", glob)
    return re.compile("".join(_WILDCARDS.get(piece) or re.escape(piece) for piece in pieces), _FLAGS)
