"""A program's arguments, told apart as getopt would: options with their values, and operands."""

from __future__ import annotations

from collections.abc import Sequence

from .words import Word


class Arguments:
    """The options and operands among `words`.

    `valued` lists the options that take a value, `attached` those whose value can only follow in the same
    word (sed's `-i.bak`). With `ordered`, the first operand ends the options, as it does for wrappers.
    """

    def __init__(
        self, words: Sequence[Word], valued: str = "", *, attached: str = "", ordered: bool = False
    ) -> None:
        self.operands: list[Word] = []
        self.pairs: list[tuple[str, Word]] = []  # every option with its value, repeated ones too
        takes_value, ends_word = valued.split(), attached.split()
        rest = iter(words)
        for word in rest:
            if word == "--":
                self.operands += rest
            elif word == "-" or not word.startswith("-"):
                self.operands += [word, *rest] if ordered else [word]
            elif word.startswith("--"):
                name, has_value, _ = word.partition("=")
                apart = name in takes_value and not has_value
                self.pairs.append((name, next(rest, Word("")) if apart else word.after(len(name) + 1)))
            else:
                for end, letter in enumerate(word[1:], 2):
                    name, value = "-" + letter, word.after(end)
                    self.pairs.append((name, value or next(rest, value) if name in takes_value else value))
                    if name in takes_value or name in ends_word:
                        break
        self.options = dict(self.pairs)

    def get(self, *names: str) -> Word | None:
        """The value of the first of these options that is given; None if none is."""
        return next((self.options[name] for name in names if name in self.options), None)

    def has(self, *names: str) -> bool:
        """Whether one of these options is given."""
        return self.get(*names) is not None

    def every(self, *names: str) -> list[Word]:
        """The values of all uses of these options."""
        return [value for name, value in self.pairs if name in names]
