"""Strict checking on company reports ($SHARED_DATA/filings), and the cost of citing a long filing."""

import contextlib
import io
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate, Table

sys.path.insert(0, str(Path(__file__).parent))

import filings

from corollary import BeliefBase

MODES = {"strict": [], "`--lenient`": ["--lenient"], "`--rows`": ["--rows"]}
FILLER = "The company continued to invest in its plants, and trading was steady throughout. " * 20
CITATIONS = 200


def print_mistakes(data):
    columns = []
    for flags in MODES.values():
        with (
            mock.patch("sys.argv", ["", str(data), *flags]),
            contextlib.redirect_stdout(io.StringIO()) as out,
        ):
            filings.main()
        columns.append(dict(line.rsplit(" ", 1)[0].split(": ") for line in out.getvalue().splitlines()))
    print(f"| Answers | {' | '.join(MODES)} |\n|---|{'---:|' * len(MODES)}")
    for kind in columns[0]:
        name = "right, and passed" if kind == "right" else f"stopped: {kind}"
        print(f"| {name} | {' | '.join(column[kind] for column in columns)} |")


def write_filing(path, pages):
    """Every page has a table with the same labels, which is the hardest case for finding a cell."""
    story, style = [], getSampleStyleSheet()["Normal"]
    rows = [["", "2019", "2018"], *([f"Line {n}", f"{1000 + n:,}.5", f"({n}.2)"] for n in range(15))]
    for page in range(1, pages + 1):
        story += [
            Paragraph(f"{FILLER}Segment {page} had revenue of ${page}.5 million. {FILLER[:200]}", style)
        ]
        story += [Paragraph("(in millions)", style), Table(rows, colWidths=100), PageBreak()]
    SimpleDocTemplate(str(path)).build(story)


def seconds(job, *args, **kwargs):
    start = time.process_time()
    job(*args, **kwargs)
    return time.process_time() - start


def print_costs(folder):
    print("\n| PDF, pages | `add_file`, s | Citing a quote, ms | Citing a cell, ms |\n|---:|---:|---:|---:|")
    for pages in (1, 500):
        write_filing(path := folder / f"{pages}.pdf", pages)
        kb = BeliefBase(strict=True)
        reading = seconds(kb.add_file, path, "filing")
        quote = {"value": pages + 0.5, "quote": f"Segment {pages} had revenue of ${pages}.5 million"}
        cell = {"value": 1003.5, "row": "Line 3", "column": "2019", "table": pages}
        medians = [
            statistics.median(
                seconds(kb.cite, f"{name}:{n}", document="filing", **where) for n in range(CITATIONS)
            )
            for name, where in (("quote", quote), ("cell", cell))
        ]
        print(f"| {pages} | {reading:.2f} | {' | '.join(f'{1000 * each:.2f}' for each in medians)} |")


if __name__ == "__main__":
    if (data := Path(os.environ.get("SHARED_DATA", "")) / "filings" / "tatqa.jsonl").exists():
        print_mistakes(data)
    else:
        print("Skipped the company reports: SHARED_DATA does not lead to filings/tatqa.jsonl.")
    with tempfile.TemporaryDirectory() as scratch:
        print_costs(Path(scratch))
