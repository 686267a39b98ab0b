import runpy
from pathlib import Path


def test_the_worked_example(tmp_path, capsys):
    runpy.run_path(str(Path(__file__).parents[3] / "examples" / "restated_filing.py"))["main"](tmp_path)
    printed = capsys.readouterr().out
    for line in ("the cell holds -16.6", "'52.4 billion'", "~ over_budget: 52,400,000 -> -2,000,000"):
        assert line in printed
    assert printed.count("PASSED: 6 checks, 0 errors, 0 warnings") == 2 and "~ budget" not in printed
    assert {page.name for page in tmp_path.glob("*.html")} == {"proof.html", "changes.html"}
