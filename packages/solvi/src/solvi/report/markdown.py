"""A report as Markdown."""

from __future__ import annotations

import re
from html import escape

from tracecore.support import printable

from .blocks import Outline, Table

# An underscore inside a word is inert. The last two would turn an address into a link.
_MARKUP = re.compile(r"[\\`*\[\]|#~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def to_markdown(report: Outline) -> str:
    """The report, with all of its text escaped."""
    blocks = [f"# {_text(report.title)}"]
    blocks.append("\n".join(f"- {label}: {_text(fact)}" for label, fact in report.facts.items()))
    blocks += [f"> {_text(alert)}" for alert in report.alerts]
    for section in report.sections:
        blocks += [f"## {_text(section.title)}", _text(section.note), *map(_table, section.tables)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _table(table: Table) -> str:
    rule = ["--:" if table.is_numeric(column) else "---" for column in range(len(table.header))]
    rows = [table.header, rule, *([_text(cell) for cell in row] for row in table.rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _text(text: object) -> str:
    return escape(_MARKUP.sub(r"\\\g<0>", printable(text)), quote=False)
