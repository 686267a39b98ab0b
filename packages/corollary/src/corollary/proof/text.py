"""A proof as a tree of text."""

from __future__ import annotations

from tracecore.support import printable

from ..errors import CitationError
from ..evidence.citations import cited_cell
from ..proof_steps import ProofStep, SupportGraph
from ..values import format_value

# Deeper lines say their depth instead of moving right, which keeps the text linear in the steps.
MAX_INDENT = 24
# A long value or source is written out once, however many steps use it.
MAX_REPEATED = 200

# What starts the line of a child, and what continues below it: with siblings to follow, then as the last.
BOX = (("├── ", "│   "), ("└── ", "    "))
ASCII = (("|-- ", "|   "), ("`-- ", "    "))


def statement(step: ProofStep) -> str:
    """`key = value`, on one line."""
    return printable(f"{step.belief.key} = {format_value(step.belief.value)}")


def source_of(step: ProofStep) -> str:
    """The source of a step's justification, on one line."""
    return printable(str((step.justification or step.belief).source))


def basis(step: ProofStep) -> str:
    """Where a step has its value from: the source, with its quote, cell or formula."""
    reason = step.justification
    if reason is None:
        return source_of(step)
    words = reason.source.quote or reason.formula
    return source_of(step) + (printable(f" {words!r}") if words else "") + _cell_of(step) + _reads_of(step)


def _reads_of(step: ProofStep) -> str:
    """What a step's rule was given, matched and found absent, if it tracks that."""
    words = str(step.justification.reads or "") if step.justification else ""
    return printable(f" ({words})") if words else ""


def _cell_of(step: ProofStep) -> str:
    """The row, headers and scale of the cell that a step cites, if it cites one."""
    try:
        cell = cited_cell((step.justification or step.belief).source)
    except CitationError:
        return " (a damaged record of a cell)"
    return printable(f" ({cell})") if cell else ""


def _page_of(step: ProofStep) -> str:
    page = (step.justification or step.belief).source.detail.get("page")
    return f", page {page}" if type(page) is int else ""


def render_tree(proof: SupportGraph, *, show_sources: bool = True, ascii: bool = False) -> str:
    """Each root with its antecedents below it. A derived step is expanded only the first time."""
    branches = ASCII if ascii else BOX
    labels: dict[str, str] = {}
    lines = []
    pending = [(ref, "", "", 0) for ref in reversed(proof.roots)]
    while pending:
        ref, lead, indent, depth = pending.pop()
        step = proof.by_ref.get(ref)
        if step is None:
            label = f"{printable(ref)}  (missing)"
        elif ref in labels:
            label = labels[ref] + ("  (see above)" if step.antecedents else "")
        else:
            source = f"  {source_of(step)}{_page_of(step)}{_cell_of(step)}" if show_sources else ""
            source += _reads_of(step)
            parts = (statement(step), f"  [{step.status} {step.confidence:.2f}]", source)
            label = "".join(parts)
            labels[ref] = "".join(part[:MAX_REPEATED] + "..." * (len(part) > MAX_REPEATED) for part in parts)
            for from_end, child in enumerate(reversed(step.antecedents)):
                fork, below = branches[from_end == 0]
                child_indent = indent + below if depth < MAX_INDENT else indent
                pending.append((child, indent + fork, child_indent, depth + 1))
        lines.append(lead + label + (f"  (depth {depth})" if depth > MAX_INDENT else ""))
    return "\n".join(lines)
