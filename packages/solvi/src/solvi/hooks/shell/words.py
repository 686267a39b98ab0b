"""Shell words with their quotes removed and their expansions left as text."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from tree_sitter import Node

from ..rules.globs import expand_braces

EXPANSIONS = frozenset(
    {"simple_expansion", "expansion", "arithmetic_expansion", "command_substitution", "process_substitution"}
)

# A word is kept as its "shape": its text, in which a character that quoting made plain has a stand-in from
# a private-use plane, and each expansion lies between two marks.
_MARK, _END, _IN_QUOTES, _BREAK = (chr(0xF0000 + number) for number in range(4))
_QUOTE = {ord(char): ord(_MARK) + ord(char) for char in "*?[]{},~"}
_UNQUOTE_AND_SPLIT = {**{_QUOTE[ord(char)]: char for char in "*?[]"}, **dict.fromkeys(b" \t\n", _BREAK)}
_HIDE = {**_QUOTE, **{ord(char): ord(_MARK) + ord(char) for char in "/\\'\"$\n\t "}}
_REVEAL = {
    **{hidden: chr(plain) for plain, hidden in _HIDE.items()},
    **dict.fromkeys(map(ord, (_MARK, _END, _IN_QUOTES)), ""),
}
_QUOTING = r"""(?s)\\(.)|'([^']*)'|"((?:\\.|[^"\\])*)"|\$'((?:\\.|[^'\\])*)'"""


class Word(str):
    """A word's text. It also knows which of its characters the shell would still act on."""

    shape: str

    def __new__(cls, shape: str) -> Word:
        """Make a word from its shape; plain text is its own shape."""
        self = super().__new__(cls, shape.translate(_REVEAL))
        self.shape = shape
        return self

    @classmethod
    def quoted(cls, text: str) -> Word:
        """A word in which the shell acts on no character."""
        return cls(text.translate(_QUOTE))

    @classmethod
    def expansion(cls, text: str) -> Word:
        """A word that is a single expansion, such as `$HOME`."""
        return cls(_MARK + text.translate(_HIDE) + _END)

    @property
    def is_literal(self) -> bool:
        """Whether it holds no variable and no substitution."""
        return _MARK not in self.shape

    @property
    def is_glob(self) -> bool:
        """Whether the shell would match it against file names."""
        return any(char in self.shape for char in "*?[")

    @property
    def base_name(self) -> Word:
        """What follows its last slash outside any expansion."""
        return Word(self.shape.rstrip("/").rpartition("/")[2])

    @property
    def hides_program(self) -> bool:
        """Whether its base name is known only once the shell has expanded it."""
        return any(char in self.base_name.shape for char in (_MARK, "*", "?"))

    @property
    def expansions(self) -> list[str]:
        """The text of each variable and substitution in it."""
        return [Word(piece.partition(_END)[0]) for piece in self.shape.split(_MARK)[1:]]

    @property
    def substitution(self) -> str | None:
        """The script inside, if the whole word is one `$(...)`."""
        return self[2:-1] if self.startswith("$(") and self.expansions == [self] else None

    def after(self, length: int) -> Word:
        """The word without its first characters, such as the `of=` of `of=disk.img`."""
        return Word(self.shape[length:])

    def filled(self, value_of: Callable[[str], Sequence[Word] | None]) -> list[Word]:
        """The words that it becomes when each expansion is replaced by its value, if it has one."""
        if self.is_literal:
            return [self]
        shape, *pieces = self.shape.split(_MARK)
        for piece in pieces:
            expansion, _, rest = piece.partition(_END)
            value = value_of(Word(expansion))
            if value is None:
                shape += _MARK + piece
                continue
            text = _BREAK.join(word.shape for word in value)
            # A subclass of Word carries more than its text, so a value that stands alone is passed on as is.
            if self.shape == _MARK + expansion + _END and any(type(word) is not Word for word in value):
                return list(value)
            shape += (text if expansion.startswith(_IN_QUOTES) else text.translate(_UNQUOTE_AND_SPLIT)) + rest
        return [Word(part) for part in shape.split(_BREAK) if part or _IN_QUOTES in self.shape]


def glob_of(word: Word) -> str:
    """A literal word as a pattern for the `glob` module, with its quoted characters escaped."""
    escapes = {
        hidden: f"[{chr(plain)}]" if chr(plain) in "*?[" else chr(plain) for plain, hidden in _QUOTE.items()
    }
    return word.shape.replace("[^", "[!").translate(escapes)


def source_of(node: Node) -> str:
    """The text of a node."""
    return (node.text or b"").decode(errors="replace")


def read_words(nodes: Iterable[Node], *, braces: bool = True) -> list[Word]:
    """The words that a run of nodes spells. Nodes that touch are one word."""
    spelt: list[str] = []
    end = -1
    for node in nodes:
        if node.start_byte != end:
            spelt.append("")
        spelt[-1] += "".join(_with_expansions_hidden(node))
        end = node.end_byte
    shapes = [re.sub(_QUOTING, _unquoted, text) if set(text) & set("\\'\"") else text for text in spelt]
    return [Word(choice) for shape in shapes for choice in (expand_braces(shape) if braces else [shape])]


def _with_expansions_hidden(node: Node) -> Iterator[str]:
    text, position = node.text or b"", 0
    stack = [node]
    while stack:
        part = stack.pop()
        if part.type in EXPANSIONS:
            # A token may have taken in the spaces before it.
            expansion = (part.text or b"").lstrip()
            end = part.end_byte - node.start_byte
            yield text[position : end - len(expansion)].decode(errors="replace")
            quotes = _IN_QUOTES if part.parent and part.parent.type == "string" else ""
            yield _MARK + quotes + expansion.decode(errors="replace").translate(_HIDE) + _END
            position = end
        else:
            stack += reversed(part.children)
    yield text[position:].decode(errors="replace")


def _unquoted(found: re.Match[str]) -> str:
    escaped, single, double, ansi = found.groups()
    if double is not None:
        text = re.sub(r'\\([\\$`"])', r"\1", double)
    elif ansi is not None:
        text = re.sub(r"\\(?:x[\da-fA-F]{1,2}|u[\da-fA-F]{1,4}|[0-7]{1,3}|.)", _ansi_escape, ansi)
    else:
        text = escaped or single
    return text.translate(_QUOTE)


def _ansi_escape(found: re.Match[str]) -> str:
    code = found[0][1:]
    if code[0] in "01234567":
        return chr(int(code, 8))
    if len(code) > 1:
        return chr(int(code[1:], 16))
    return dict(zip("abefnrtv\\'\"?", "\a\b\x1b\f\n\r\t\v\\'\"?", strict=True)).get(code, found[0])
