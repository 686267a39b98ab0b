"""What git's subcommands do to the files of a checkout, by their arguments."""

from __future__ import annotations

from ..rules.programs import GIT_OPTIONS
from ..shell.command import Command, into
from ..shell.options import Arguments
from ..shell.words import Word

_VALUED = "-b -B -s -m --source --orphan --message --pathspec-from-file --conflict"


class GitCommand:
    """A git command line, split at its subcommand."""

    def __init__(self, command: Command) -> None:
        before = Arguments(command.words[1:], GIT_OPTIONS, ordered=True)
        self.folder = command.folder
        for step in before.every("-C"):
            self.folder = into(self.folder, step)
        self.name, *self.words = before.operands or [Word("")]
        self.given = Arguments(self.words, _VALUED)
        self._is_trial = self.given.has("-n", "--dry-run")

    def removed(self) -> list[Word]:
        """What `git rm` takes out of the repository."""
        operands = self.given.operands if self.name == "rm" and not self._is_trial else []
        return [word if word.is_glob or self.given.has("--cached") else _pathspec(word) for word in operands]

    def restored(self) -> list[Word]:
        """The words that may name files which are set back to a stored state."""
        if self.name == "restore":
            only_index = self.given.has("--staged", "-S") and not self.given.has("--worktree", "-W")
            return [] if only_index else list(map(_pathspec, self.given.operands))
        if self.name != "checkout" or self.given.has("-b", "-B", "--orphan", "--ours", "--theirs"):
            return []
        words = self.words[self.words.index(Word("--")) + 1 :] if "--" in self.words else self.given.operands
        return [_pathspec(word) for word in words if word.is_literal or "--" in self.words]

    def shown(self) -> list[Word]:
        """The words that name files which git prints, or stores for others to read."""
        if self.name in ("add", "stage"):
            return (
                [] if self._is_trial else self.given.operands or [Word(".")] * self.given.has("-A", "--all")
            )
        if self.name in ("show", "diff", "blame", "cat-file"):
            return [
                Word(word.shape.rpartition(":")[2])
                for word in self.given.operands
                if word[:2] not in (":!", ":^")
            ]
        return []

    @property
    def stashes_new_files(self) -> bool:
        """Whether it is a `git stash` that takes untracked files along."""
        saves = self.given.operands[:1] != ["show"]
        return self.name == "stash" and saves and self.given.has("-u", "--include-untracked", "-a", "--all")


def _pathspec(word: Word) -> Word:
    """The word as a path. Git's `*` matches across folders, so a glob stands for the folder it starts in."""
    if word == ":/" or (word.is_literal and "*" in word):
        return Word(word.removeprefix(":/").partition("*")[0].rpartition("/")[0] or ".")
    return word
