"""A part of the benchmark on real reports, as a guard against going back."""

from tests.benchmarks import filings


def test_right_answers_pass_and_mistakes_are_stopped(shared_data, tmp_path, monkeypatch):
    lines = (shared_data / "filings" / "tatqa.jsonl").read_text(encoding="utf-8").splitlines()
    (tmp_path / "some.jsonl").write_text("\n".join(lines[::8]), encoding="utf-8")
    monkeypatch.setattr("sys.argv", ["filings", str(tmp_path / "some.jsonl")])
    shares = filings.main()
    assert shares.pop("right") >= 0.97 and min(shares.values()) >= 0.98 and len(shares) == 9
