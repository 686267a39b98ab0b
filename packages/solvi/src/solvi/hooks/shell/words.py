"""Shell words with their quotes removed and their expansions left as text."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from ..rules.globs import expand_braces

EXPANSIONS = frozenset(
    {"simple_expansion", "expansion", "arithmetic_expansion", "command_substitution", "process_substitution"}
)

# In a word's shape, a character that quoting made plain has a stand-in from a private-use plane, and
# each expansion starts with a mark.
_MARK = "\U000f0000"
_QUOTE = {ord(char): ord(_MARK) + ord(char) for char in "*?[]{},~"}
_HIDE = {**_QUOTE, **{ord(char): ord(_MARK) + ord(char) for char in "/\\'\"$\n"}}
_REVEAL = {**{hidden: chr(plain) for plain, hidden in _HIDE.items()}, ord(_MARK): ""}
_QUOTING = r"""(?s)\\(.)|'([^']*)'|"((?:\\.|[^"\\])*)"|\$'((?:\\.|[^'\\])*)'"""


class Word(str):
    """A word's text. It also knows which of its characters the shell would still act on."""

    _shape: str

    def __new__(cls, shape: str) -> Word:
        """Make a word from its shape; plain text is its own shape."""
        self = super().__new__(cls, shape.translate(_REVEAL))
        self._shape = shape
        return self

    @property
    def is_literal(self) -> bool:
        """Whether it holds no variable and no substitution."""
        return _MARK not in self._shape

    @property
    def base_name(self) -> Word:
        """What follows its last slash outside any expansion."""
        return Word(self._shape.rstrip("/").rpartition("/")[2])

    @property
    def hides_program(self) -> bool:
        """Whether its base name is known only once the shell has expanded it."""
        return any(char in self.base_name._shape for char in (_MARK, "*", "?"))

    def after(self, length: int) -> Word:
        """The word without its first characters, such as the `of=` of `of=disk.img`."""
        return Word(self._shape[length:])

    def paths(self, cwd: str | None) -> list[str]:
        """The absolute paths that it names, with `~` and globs expanded; none if that cannot be known."""
        path = os.path.expanduser(self) if self._shape.startswith("~") else str(self)
        # `{}` is what find and xargs replace.
        if not self or not self.is_literal or "{}" in self or (cwd is None and not os.path.isabs(path)):
            return []
        path = os.path.join(cwd or "", path)
        if not any(char in self._shape for char in "*?["):
            return [path]
        import glob

        escapes = {hidden: glob.escape(chr(plain)) for plain, hidden in _QUOTE.items()}
        pattern = os.path.expanduser(self._shape.replace("[^", "[!")).translate(escapes)
        return sorted(glob.glob(os.path.join(glob.escape(cwd or ""), pattern))) or [path]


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
            yield _MARK + expansion.decode(errors="replace").translate(_HIDE)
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
