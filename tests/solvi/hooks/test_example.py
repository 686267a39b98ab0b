import runpy
from pathlib import Path

EXAMPLE = Path(__file__).parents[3] / "examples/guarded_agent.py"


def test_the_example_plays_its_run(capsys):
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    printed = capsys.readouterr().out
    run, _, rest = printed.partition("\n\n")
    outcomes = [line.split()[0] for line in run.splitlines() if not line.startswith(" ")]
    assert outcomes == ["allow", "deny", "ask", "allow", "deny", "deny", "allow"]
    assert "return float(text)" in rest
    assert "1 of 7 decisions would flip; 1 not replayable" in rest
    assert "AKIA" not in printed
