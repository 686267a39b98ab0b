"""One simple command: its words, where it runs, and what it is fed."""

from __future__ import annotations

import os
from collections.abc import Sequence

from tree_sitter import Node

from ..rules.programs import program_name
from .words import Word

# The `cd` arguments that lead from the starting folder; None once they cannot be known.
Folder = tuple[Word, ...] | None
# A step that says: what follows runs even if the `cd`s before it failed.
UNCHECKED = Word("")
# Stands for the folder in which the whole text starts.
START = "${PWD at the start}"


def into(folder: Folder, step: Word | None) -> Folder:
    """The folder after one more `cd`."""
    if step is None:
        return folder
    if os.path.isabs(step) or step.startswith("~"):
        folder = folder or ()
    return None if folder is None else (*folder, step)


class Feed:
    """A command's standard input: text that the script spells out, a pipe, or neither."""

    def __init__(
        self, text: Word | None = None, *, piped: bool = False, source: Command | None = None
    ) -> None:
        self.piped = piped
        self.source = source  # what writes into the pipe, if that is one simple command
        self.text = source.printed() if source else text


class Command:
    """One simple command. `env` has the `NAME=value` settings that the script gives it."""

    def __init__(
        self,
        words: list[Word],
        folder: Folder,
        stdin: Feed,
        env: Sequence[Word] = (),
        *,
        remote: bool = False,
    ) -> None:
        self.words, self.folder, self.stdin, self.env = words, folder, stdin, env
        self.remote = remote  # it runs in a container or on another machine
        self.program = program_name(words[0])
        self.node: Node | None = None  # where the text has it, or its outermost wrapper

    def printed(self) -> Word | None:
        """What it writes to standard output, where its words alone tell."""
        if self.words == ["cat"]:
            return self.stdin.text
        if self.program not in ("echo", "printf"):
            return None
        given = [word.shape for word in self.words[1:] if word not in ("-n", "-e", "--")]
        if self.program == "printf" and given[1:]:
            return Word("".join(given[0].replace("%s", word) for word in given[1:]).replace("\\n", "\n"))
        return Word(" ".join(given).replace("\\n", "\n"))


class Listed(Word):
    """Stands for each of the names that another command lists, as `{}` does in `find -exec`."""

    lister: Command | None

    @classmethod
    def by(cls, lister: Command | None) -> Listed:
        """The word for what `lister` prints; None if that is not one simple command."""
        word = cls(Word.expansion("{}").shape)
        assert isinstance(word, cls)
        word.lister = lister
        return word
