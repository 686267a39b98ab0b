import runpy
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "self_repairing_report.py"


def test_the_report_repairs_itself(capsys):
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    lines = capsys.readouterr().out.splitlines()
    assert "~ revenue: 7,000,000 -> 6,400,000" in lines
    assert "~ hiring: 'open' -> 'frozen'" in lines
    assert "Kept without computing, since that result held: may_pay_dividend, dividend" in lines
    assert any(line.startswith("Kept, independent of hardware: services_growth,") for line in lines)
    assert lines[-1] == "Verification PASSED: 6 checks, 0 errors, 0 warnings"
