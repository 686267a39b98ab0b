"""The example in which corollary keeps the calendars and solvi searches them."""

import pytest

from corollary import BeliefBase
from examples import replan
from solvi import JSONLStorage, System
from tracecore import open_log


@pytest.fixture
def searches(monkeypatch):
    """The length of the meeting in each search that the example runs."""
    lengths, search = [], replan.search

    def counted(system, state, *args, **options):
        lengths.append(state["hours"])
        return search(system, state, *args, **options)

    monkeypatch.setattr(replan, "search", counted)
    return lengths


@pytest.fixture
def kb(tmp_path):
    with JSONLStorage(tmp_path / "decisions.jsonl") as decisions:
        yield BeliefBase(
            rules=[replan.planning_rule(System(replan.catalog, [replan.BOOK], storage=decisions))]
        )


def test_only_the_affected_plan_is_searched_again(kb, searches):
    plans = replan.plan_meetings(kb)
    assert [kb.value(plan) for plan in plans] == ["11:00 to 12:00", "14:00 to 16:00"]
    searches.clear()
    replan.read_calendar(kb, "dev", [[9, 11]])
    kb.propagate()
    assert [kb.value(plan) for plan in plans] == ["11:00 to 12:00", "11:00 to 13:00"]
    assert searches == [2]


def test_a_full_calendar_leaves_its_plan_pending(kb):
    replan.plan_meetings(kb)
    replan.read_calendar(kb, "ben", [[9, 17]])
    [pending] = kb.propagate().pending
    assert pending.belief.key == "plan:review" and "everyone_is_free (8)" in pending.reason


def test_the_example_runs_and_both_logs_show_tampering(tmp_path, capsys):
    replan.main(tmp_path)
    printed = capsys.readouterr().out.splitlines()
    assert [line for line in printed if line.startswith("Searches")] == [
        "Searches so far: 2",
        "Searches so far: 3",
    ]
    assert "IN   plan:review              (re-derived: '14:00 to 15:00')" in printed
    assert [line.rpartition(": ")[2] for line in printed[-4:]] == ["False", "True", "True", "True"]
    for path in (tmp_path / "beliefs.jsonl", tmp_path / "decisions.jsonl"):
        with open_log(path) as log:
            assert log.verify()["ok"]
        path.write_text(path.read_text().replace("[11,13]", "[11,14]"))
        with open_log(path) as log:
            assert not log.verify()["ok"]
