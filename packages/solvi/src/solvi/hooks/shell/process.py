"""What one shell process remembers from command to command: its folder and its variables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod

from .command import START, Command, Folder, Listed, into
from .options import Arguments
from .words import Word

FOREVER = float("inf")
# A command is read once for each value of its variables. Past this many, the values count as unknown.
MAX_READINGS = 256

Value = tuple[Word, ...]  # one word, or the words of an array
_HERE = ("$PWD", "${PWD}", "$(pwd)", "$( pwd )", "$(pwd -P)")
# By convention these name a tool, so a command that starts with one is read as that tool.
_TOOLS = {
    "PYTHON": "python",
    "PIP": "pip",
    "NODE": "node",
    "MAKE": "make",
    "CC": "cc",
    "CXX": "c++",
    "SHELL": "sh",
    "PAGER": "less",
    "EDITOR": "vi",
}


class Process:
    """A shell. A variable has a list of values, since a loop or a branch gives it several."""

    def __init__(self, folder: Folder = (), *, remote: bool = False) -> None:
        self.folder, self.remote = folder, remote
        self.checked_until = FOREVER  # up to this byte, commands run only if the last `cd` worked
        self.variables: dict[str, list[Value]] = {}
        self.exported: dict[str, Word] = {}  # each as `NAME=value`
        self._previous: Folder = None
        self._pushed: list[Folder] = []

    def subshell(self) -> Process:
        """A copy whose changes do not come back."""
        child = Process(self.folder, remote=self.remote)
        child.variables, child.exported = dict(self.variables), dict(self.exported)
        return child

    @classmethod
    def started_by(cls, command: Command, arguments: Sequence[Word] = ()) -> Process:
        """A new shell, which knows only its environment and its `arguments`, `$0` first."""
        child = cls(command.folder, remote=command.remote)
        for setting in command.env:
            child.export(setting)
        child.variables |= {str(number): [(word,)] for number, word in enumerate(arguments)}
        if arguments:
            child.variables["@"] = child.variables["*"] = [tuple(arguments[1:])]
        return child

    def export(self, setting: Word) -> None:
        """Take a `NAME=value` into the environment."""
        name = setting.partition("=")[0]
        self.exported[name], self.variables[name] = setting, [(setting.after(len(name) + 1),)]

    def assign(self, name: str, values: list[Value], *, certain: bool) -> None:
        """Set a variable. After an assignment that may not run, the old values remain possible."""
        values = [tuple(self._pinned(word) for word in value) for value in values]
        kept = [] if certain else [value for value in self.variables.get(name, ()) if value not in values]
        self.variables[name] = (kept + values)[: MAX_READINGS + 1]

    def _pinned(self, word: Word) -> Word:
        """The word with `$PWD` tied to the present folder, so that a later `cd` does not change it."""
        if not any(expansion in _HERE for expansion in word.expansions):
            return word
        here = Word.expansion(START if self.folder == () else "$OLDPWD")
        return Word(
            " ".join(part.shape for part in word.filled(lambda text: [here] if text in _HERE else None))
        )

    def readings(self, words: list[Word], *, is_command: bool = False) -> Iterator[list[Word]]:
        """The words with their variables filled in, once for each choice of values."""
        if is_command and words and words[0].expansions == [words[0]]:
            name = _variable(words[0])[0]
            words = [Word(_TOOLS[name]), *words[1:]] if name in _TOOLS.keys() - self.variables else words
        used = dict.fromkeys(_variable(text)[0] for word in words for text in word.expansions)
        known = {name: self.variables[name] for name in used if name in self.variables}
        if prod(map(len, known.values())) > MAX_READINGS:
            yield words
            return
        for values in product(*known.values()):
            chosen = dict(zip(known, values, strict=True))
            yield [part for word in words for part in word.filled(lambda text: _value(text, chosen))]  # noqa: B023

    def follow(self, command: Command) -> None:
        """Do what a builtin does to the shell itself."""
        if command.program in ("cd", "pushd", "popd"):
            self._change_folder(command)
        elif command.program in ("read", "unset", "mapfile", "readarray", "getopts"):
            names = Arguments(
                command.words[1:], "-d -n -N -p -u" + " -t" * (command.program == "read")
            ).operands
            for name in names:
                self.variables.pop(name, None)
                self.exported.pop(name, None)
            if command.program == "read" and len(names) == 1 and command.stdin.source:
                self.variables[names[0]] = [(Listed.by(command.stdin.source),)]
        elif command.program in ("shift", "set"):
            self.variables = {name: values for name, values in self.variables.items() if name.isidentifier()}

    def _change_folder(self, command: Command) -> None:
        operands = Arguments(command.words[1:]).operands
        if command.program == "popd":
            target = self._pushed.pop() if self._pushed else self.folder
        else:
            target = self._previous if operands == ["-"] else into(self.folder, (*operands, Word("~"))[0])
        if command.program == "pushd":
            self._pushed.append(self.folder)
        self._previous, self.folder = self.folder, target


def _variable(expansion: str) -> tuple[str, str]:
    """The name in an expansion, and what follows it within the braces."""
    inner = expansion[2:-1] if expansion.startswith("${") else expansion[1:]
    if inner[:1] in ("@", "*"):
        return inner[0], inner[1:]
    length = next((at for at, char in enumerate(inner) if not (char.isalnum() or char == "_")), len(inner))
    return inner[:length], inner[length:]


def _value(expansion: str, chosen: dict[str, Value]) -> Value | None:
    name, operator = _variable(expansion)
    has_default = name and operator.startswith((":-", ":="))
    if name in chosen and (any(chosen[name]) or not has_default):
        if operator in ("[@]", "[*]") or name in "@*":
            return chosen[name] if operator in ("", "[@]", "[*]") else None
        return chosen[name][:1] if not operator or has_default or operator.startswith(":?") else None
    # The environment is unknown, so a default value is the best reading of `${OUT:-build}`.
    default = operator[2:]
    is_plain = (
        has_default and default and not set(default) & set("$`'\"\\") and name not in ("HOME", "TMPDIR")
    )
    return (Word(default),) if is_plain else None
