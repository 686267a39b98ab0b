"""From a PDF and a spreadsheet to a cited answer, and what a restated filing does to it.

It makes its own files and a script plays the model, so it needs no key and no network. It needs the `files`
extra, and reportlab to write the PDFs. Run it with `python examples/restated_filing.py [FOLDER]`.
"""

import sys
import tempfile
from pathlib import Path

from openpyxl import Workbook
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate, Table

from corollary import Agent, BeliefBase, ScriptedModel

QUESTION = "How did 2025 revenue compare with the budget, and what was the operating margin?"


def write_filing(path: Path, revenue: str, result: str, remark: str) -> Path:
    """A two-page annual report, whose table is drawn by spacing alone."""
    styles = getSampleStyleSheet()
    rows = [
        ["", "2025", "2024"],
        ["Revenue", revenue, "1,146.2"],
        ["Operating costs", "(1,469.0)", "(1,098.7)"],
        ["Operating result", result, "47.5"],
    ]
    story = [
        Paragraph("Northwind annual report 2025", styles["Title"]),
        Paragraph(remark, styles["Normal"]),
        PageBreak(),
        Paragraph("Income statement (in millions of dollars)", styles["Heading2"]),
        Table(rows, colWidths=110, style=[("ALIGN", (1, 0), (-1, -1), "RIGHT")]),
    ]
    SimpleDocTemplate(str(path)).build(story)
    return path


def write_budget(path: Path) -> Path:
    """A workbook with a title above its header, in thousands."""
    book = Workbook()
    for row in (["Budget ($'000)"], [], ["Line", 2025, 2026], ["Revenue", 1_400_000, 1_550_000]):
        book.active.append(row)
    book.save(path)
    return path


def cell(key: str, value: float, document: str, row: str) -> dict:
    """The model's action that cites a cell of the 2025 column."""
    return {"type": "cite", "key": key, "value": value, "document": document, "row": row, "column": "2025"}


def conclusions(text: str) -> list[dict]:
    """The model's actions that compute both figures, and answer."""
    return [
        {"type": "claim", "key": "over_budget", "formula": "{revenue} - {budget}"},
        {"type": "claim", "key": "margin", "formula": "{result} / {revenue} * 100"},
        {"type": "answer", "text": text, "follows_from": ["over_budget", "margin"]},
    ]


SCRIPT = [
    [
        cell("revenue", 1_452_400_000, "filing", "Revenue"),
        cell("budget", 1_400_000_000, "budget.xlsx", "Revenue"),
        cell("result", 16_600_000, "filing", "Operating result"),  # the brackets were overlooked
    ],
    [cell("result", -16_600_000, "filing", "Operating result")],
    conclusions("Revenue was $52.4 billion over budget, and the margin was -1.1%."),  # a slip of scale
    conclusions("Revenue was $52.4 million over budget, and the margin was -1.1%.")[-1:],
    [
        {
            "type": "claim",
            "key": "answer",
            "value": "Revenue was $2 million under budget; the margin was -5.1%.",
        }
    ],
]


def main(folder: Path) -> None:
    """Answer, take the restatement, repair, and write both pages into `folder`."""
    kb = BeliefBase(strict=True)
    kb.add_file(write_filing(folder / "report.pdf", "1,452.4", "(16.6)", "A year of growth."), "filing")
    kb.add_file(write_budget(folder / "budget.xlsx"))
    agent = Agent(ScriptedModel(SCRIPT), kb, dependencies="declared", recompute_formulas=True)
    report = agent.run(QUESTION)
    before = report.proof
    print(*report.rejections, "", report.answer, "", before, "", report.verify(), sep="\n")
    (folder / "proof.html").write_text(before.to_html(kb))

    remark = "Revenue has been restated for contracts that were booked too early."
    kb.add_file(write_filing(folder / "restated.pdf", "1,398.0", "(71.0)", remark), "filing")
    print(f"\nThe filing is restated. The answer is now {kb.status('answer')}: {kb.why_out('revenue')}.")
    kb.cite("revenue", 1_398_000_000, document="filing", row="Revenue", column="2025")
    kb.cite("result", -71_000_000, document="filing", row="Operating result", column="2025")
    agent.repair()
    changes = before.diff(report.proof)
    print("", changes, "", report.verify(raise_on_error=True), sep="\n")
    (folder / "changes.html").write_text(changes.to_html(kb))
    print(f"\nOpen proof.html and changes.html in {folder}")


if __name__ == "__main__":
    target = Path(sys.argv[1] if sys.argv[1:] else tempfile.mkdtemp(prefix="filing-"))
    target.mkdir(parents=True, exist_ok=True)
    main(target)
