"""Valid bash that the grammar rejects outright, respelt so that it runs the same commands.

Unlike the silent misreadings in `syntax`, these show as errors, so only a tree with one is repaired.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from tree_sitter import Node

_PATTERN = rb"""(?:\\.|'[^']*'|"[^"`(]*"|[^\s\\'"`();&|<>])+"""
_CASE_ITEM = (
    rb"""(?s)(\bcase\s+(?:"[^\n]*?"|\$\([^\n]*?\)|\S+)\s+in\s|;;&?|;&)((?:\s|#[^\n]*\n)*)"""
    rb"(?!esac\b)\(?%b(?:\s*\|(?:\s|\\\n)*%b)*[ \t]*\)"
)
_BEFORE_A_KEYWORD = (
    rb"(?:[)}\]]|\b(?:fi|done|esac))(?=[ \t]+(?:then|do|done|fi|else|elif|esac|\})(?![^\s;&|)]))"
)
_CLOSED_BY = ("subshell", "compound_statement", "test_command", "if_statement", "do_group", "case_statement")
_QUOTED = ("raw_string", "ansi_c_string", "comment", "string_content")


def _plain_pattern(found: re.Match[bytes], _: Node) -> bytes:
    """A `case` pattern that mixes quotes and globs. It runs nothing, so any pattern can stand for it."""
    return found[1] + found[2] + b"x)"


def _separator(found: re.Match[bytes], node: Node) -> bytes:
    """Bash needs no `;` between the end of a compound command and a keyword, as in `then (ls) fi`."""
    return found[0] + b";" * (node.parent is not None and node.parent.type in _CLOSED_BY)


def _two_subshells(found: re.Match[bytes], _: Node) -> bytes:
    """`((` starts arithmetic only if it is closed by `))`."""
    depth = 1
    for bracket in re.compile(rb"[()]").finditer(found.string, found.end()):
        depth += 1 if bracket[0] == b"(" else -1
        if not depth:
            return found[0] if found.string.startswith(b")", bracket.end()) else b"( ("
    return found[0]


def _text_of_default(found: re.Match[bytes], _: Node) -> bytes:
    """Brackets in `${a:+(b)}` are text, unless they start a substitution."""
    return found[0] if re.search(rb"[$<>]\(", found[0]) else found[0].translate(None, b"()<>")


_REPAIRS: list[tuple[bytes, Callable[[re.Match[bytes], Node], bytes]]] = [
    (_CASE_ITEM % (_PATTERN, _PATTERN), _plain_pattern),
    (rb"(?<=[\s;])esac(?=[|&)<>])", lambda found, _: found[0] + b" "),
    (rb"\(\(", _two_subshells),
    (rb"""\$\{\w+:?[-=?+][^{}`'"\\\n]*\}""", _text_of_default),
    # The grammar wants a program after `a=1 2>file`.
    (rb"(?m)(?:^|[;&|(])\s*\w+=(?:\$\(.*\)|\S*) +\d?>\S+ +(?=&&|\|\|)", lambda found, _: found[0] + b": "),
    (_BEFORE_A_KEYWORD, _separator),
]


def repaired(source: bytes, root: Node, parse: Callable[[bytes], tuple[bytes, Node]]) -> Node:
    """The tree of the source once it is repaired, or of as much as was tried if it still has an error."""
    # A repair can bring the next spot into view, as in `fi fi fi`, so there are several rounds.
    for pattern, repair in _REPAIRS * 3:
        pieces, position = [], 0
        for found in re.finditer(pattern, source):
            node = root.descendant_for_byte_range(found.start(), found.start() + 1) or root
            if node.type not in _QUOTED:
                pieces += [source[position : found.start()], repair(found, node)]
                position = found.end()
        if (changed := b"".join(pieces) + source[position:]) != source:
            source, root = parse(changed)
        if not root.has_error:
            break
    return root
