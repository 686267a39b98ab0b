import runpy
from functools import partial
from pathlib import Path

from solvi import planning


def test_the_demo_mends_the_roster_and_writes_the_picture(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(planning, "solve", partial(planning.solve, budget=20_000))
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "sick_call.py"))
    example["main"](tmp_path / "new", seconds=60)
    printed = capsys.readouterr().out
    assert "breaks `healthy`" in printed and printed.count(": legal plan") == 2
    assert "Changes from the earlier plan" in (tmp_path / "new" / "mended.html").read_text("utf-8")
