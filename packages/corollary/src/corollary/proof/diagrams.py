"""A proof as Mermaid or Graphviz source."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..belief import Status
from ..proof_steps import ProofStep, SupportGraph
from .text import source_of, statement

# Besides quotes and markup: Mermaid's comments (%%), mathematics ($$), Markdown (`) and icons (fa:fa-).
_MERMAID_SYNTAX = re.compile(r"[\"\\<>&#`|]|([%$])\1+|:(?=fa-)")
_MERMAID_NAMES = {'"': "quot", "<": "lt", ">": "gt", "&": "amp"}
_DOT_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "<": "&lt;", ">": "&gt;"})


def to_mermaid(proof: SupportGraph) -> str:
    """A flowchart with the roots on top: premises rounded, `OUT` steps dashed."""
    lines = ["flowchart BT"]
    for index, step in enumerate(proof.steps):
        label = _mermaid_text(statement(step))
        lines.append(f"n{index}([{label}])" if step.is_premise else f"n{index}[{label}]")
    lines += [f"n{start} -->|{_mermaid_text(source_of(step))}| n{end}" for start, end, step in _edges(proof)]
    if out := [f"n{index}" for index, step in enumerate(proof.steps) if step.status != Status.IN]:
        lines += ["classDef out stroke-dasharray: 4 4", f"class {','.join(out)} out"]
    return "\n    ".join(lines)


def to_dot(proof: SupportGraph) -> str:
    """A digraph with the roots on top: premises rounded, `OUT` steps grey."""
    lines = ["digraph proof {", "rankdir=BT;", "node [shape=box];"]
    for index, step in enumerate(proof.steps):
        label = statement(step).translate(_DOT_ESCAPES).replace("%%", "&#37;&#37;")
        shape = ", style=rounded" if step.is_premise else ""
        colour = "" if step.status == Status.IN else ", color=gray50, fontcolor=gray50"
        lines.append(f'n{index} [label="{label}"{shape}{colour}];')
    lines += [f"n{start} -> n{end};" for start, end, _ in _edges(proof)]
    return "\n  ".join(lines) + "\n}"


def _edges(proof: SupportGraph) -> Iterator[tuple[int, int, ProofStep]]:
    """The position of each antecedent, with the position and the step of its conclusion."""
    position = {step.ref: index for index, step in enumerate(proof.steps)}
    for index, step in enumerate(proof.steps):
        for ref in step.antecedents:
            if ref in position:
                yield position[ref], index, step


def _mermaid_text(text: str) -> str:
    def entities(match: re.Match[str]) -> str:
        return "".join(f"#{_MERMAID_NAMES.get(char, ord(char))};" for char in match[0])

    escaped = _MERMAID_SYNTAX.sub(entities, text)
    if escaped != text:  # Mermaid drops the last semicolon of a line that has one of these words
        escaped = re.sub("(?<=styl)e|(?<=classDe)f", entities, escaped)
    return f'"{escaped}"'
