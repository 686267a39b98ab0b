"""Cutting a long Python file down to the statements that matter, since parsing it whole takes too long."""

from __future__ import annotations

import re
from collections.abc import Collection
from itertools import accumulate

# Strings and comments. The lookaheads keep an open triple quote from passing as an empty string.
_INERT = (
    r'''(?s)(#[^\n]*|"""[^"\\]*(?:(?:\\.|"(?!""))[^"\\]*)*"""|"(?!"")[^"\\\n]*(?:\\.[^"\\\n]*)*"'''
    r"""|'''[^'\\]*(?:(?:\\.|'(?!''))[^'\\]*)*'''|'(?!'')[^'\\\n]*(?:\\.[^'\\\n]*)*')"""
)
_ALL_BUT_BRACKETS = bytes(set(range(256)) - set(b"()[]{}\n"))
_AS_PARENTHESES = bytes.maketrans(b"[]{}", b"()()")
# A statement goes on with these, so none of them can be cut off from the lines before it.
_CLAUSES = ("else", "elif", "except", "finally", "case")


def excerpt(source: str, wanted: Collection[int]) -> str:
    """The source with only its imports and the statements that have a `wanted` line.

    Each run of other statements becomes a `pass` and blank lines, so scopes and line numbers stay. The source
    comes back whole if its quotes or brackets do not pair up.
    """
    code = _code_lines(source)
    if code is None or "\f" in source:
        return source
    lines, depths = code
    kept = [index for index, line in enumerate(lines) if "import" in line]
    kept = sorted({*kept, *(number - 1 for number in wanted), len(lines)})
    pieces, cut_up_to = source.split("\n"), 0
    for previous, following in zip([-1, *kept], kept, strict=False):
        for start, stop, indent in _runs(lines, depths, previous + 1, min(following, len(lines))):
            if start >= cut_up_to:
                pieces[start:stop] = [lines[start][:indent] + "pass", *[""] * (stop - start - 1)]
                cut_up_to = stop
    return "\n".join(pieces)


def _code_lines(source: str) -> tuple[list[str], list[int]] | None:
    """The lines without strings and comments, and how many brackets are open where each starts."""
    pieces = re.split(_INERT, source)
    # A string becomes a pair of brackets, so that one of several lines continues its statement.
    pieces[1::2] = ["" if text[0] == "#" else "(" + "\n" * text.count("\n") + ")" for text in pieces[1::2]]
    code = "".join(pieces).replace("\\\n", "(\n)")
    brackets = code.encode(errors="replace").translate(_AS_PARENTHESES, _ALL_BUT_BRACKETS).replace(b"()", b"")
    steps = (2 * line.count(b"(") - len(line) if line else 0 for line in brackets.split(b"\n"))
    depths = list(accumulate(steps, initial=0))
    if '"' in code or "'" in code or depths[-1] or min(depths) < 0:
        return None
    return code.split("\n"), depths


def _runs(lines: list[str], depths: list[int], start: int, stop: int) -> list[tuple[int, int, int]]:
    """The runs of whole statements from line `start` up to `stop`, outer ones first, each with its indent."""
    runs = []
    # For each block that is open: its indent, where its first statement starts, and where its latest does.
    blocks: list[list[int]] = []
    decorated = start > 0  # the line before may be a decorator, so the first statement is left alone
    for index in range(start, min(stop + 1, len(lines))):
        text = lines[index].lstrip()
        if depths[index] or not text:
            continue
        indent = len(lines[index]) - len(text)
        while blocks and blocks[-1][0] > indent:
            inner, first, _ = blocks.pop()
            if not blocks:  # otherwise it lies within a statement of an outer run
                runs.append((first, index, inner))
        if not decorated and not text.startswith(_CLAUSES):
            if blocks and blocks[-1][0] == indent:
                blocks[-1][2] = index
            else:
                blocks.append([indent, index, index])
        decorated = text[0] == "@"
    ends = [(first, stop if stop == len(lines) else latest, indent) for indent, first, latest in blocks]
    return sorted(run for run in runs + ends if run[1] > run[0])
