import json
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from solvi import Answer, Catalog, Question, System
from solvi.refine import Fail, Failed, Refinement, accepted, refine

SAMPLE = Path(__file__).parent / "samples" / "refinement-1.json"
STATE = {"length": 2, "day": date(2026, 3, 2)}


def booking(closing=17, **options):
    cat = Catalog()

    @cat.fn
    def end(start, length):
        return start + length

    @cat.check(hard=True, then={"book": "no"})
    def in_hours(end):
        return end <= closing or Fail(f"ends at {end}")

    @cat.check
    def before_lunch(end):
        """It runs past noon."""
        return end <= 12

    @cat.rule("book")
    def book(start):
        return None if start == 0 else start >= 9

    return System(cat, [Question("book", "Book it?", Answer.yes_no())], **options)


def trying(*starts, system=None, **options):
    options = {"into": "start", "rounds": len(starts), **options}
    return refine(system or booking(), STATE, "book", lambda _, earlier: starts[len(earlier)], **options)


def reloaded(run, system=None):
    return Refinement.from_dict(json.loads(json.dumps(run.to_dict())), system)


def test_it_stops_at_the_first_accepted_round_and_stores_each(tmp_path):
    system = booking(storage=tmp_path / "log.jsonl")
    run = trying(17, 16, 15, 14, system=system)
    assert (run.accepted, run.proposal, run.escalation, run.result.answer) == (True, 15, None, "yes")
    assert [(r.index, r.feedback) for r in run.rounds] == [
        (0, ["ends at 19"]),
        (1, ["ends at 18"]),
        (2, None),
    ]
    assert run.rounds[2].failed == [Failed("before_lunch", False, ["It runs past noon."], False)]
    assert [r.stored_id for r in run.rounds] == [stored.id for stored in system.storage]
    assert run.replay(system) == {"ok": True, "rounds": 3, "mismatches": []}
    assert trying(15, system=system, store=False).rounds[0].stored_id is None


def test_running_out_of_rounds_escalates_with_the_last_reasons():
    run = trying(17, 16)
    assert (run.accepted, run.proposal, run.rounds[-1].feedback) == (False, None, None)
    assert str(run) == "refine book: not accepted after 2 round(s): ends at 18"
    assert "end: TypeError: can only concatenate" in trying("x").escalation


def test_a_proposer_that_raises_escalates_and_keeps_the_earlier_rounds():
    run = trying(17, rounds=3)
    assert run.escalation == "the proposer failed: IndexError: tuple index out of range"
    assert [r.error for r in run.rounds] == [None, "IndexError: tuple index out of range"]
    assert run.response is run.rounds[0].response
    assert reloaded(run).replay(booking())["ok"]
    assert trying(rounds=1).result is None


def test_history_comes_first_but_is_not_part_of_the_new_record():
    run = trying(17, 16, 15, history=trying(17).rounds, feedback_into="notes")
    assert [(r.index, r.proposal) for r in run.rounds] == [(0, 16), (1, 15)]
    assert run.response.values["notes"] == ["ends at 19", "ends at 18"]
    assert run.replay(booking())["ok"]


def test_without_a_proposer_a_part_reads_the_feedback():
    system = booking()

    @system.catalog.fn(model="planner")
    def start(feedback):
        return 17 - len(feedback)

    def advice(done):
        return f"no: {done.reasons[0]}"

    run = refine(system, STATE, "book", feedback=advice)
    assert (run.accepted, run.proposal) == (True, None)
    assert run.response.values["feedback"] == ["no: ends at 19", "no: ends at 18"]
    assert reloaded(run).replay(system)["ok"] and run.replay(system, feedback=advice)["ok"]
    assert [m[:2] for m in run.replay(system, feedback=str)["mismatches"]] == [
        (0, "feedback"),
        (1, "feedback"),
    ]


def test_a_proposer_may_be_async_and_reuse_its_object():
    cat, plan = Catalog(), []

    @cat.check(hard=True)
    def long_enough(proposal):
        return len(proposal) == 3

    async def propose(state, earlier):
        plan.append(len(plan))
        return plan

    system = System(cat, [Question("ok", "?", Answer.yes_no())])
    run = refine(system, {}, "ok", propose)
    assert [r.proposal for r in run.rounds] == [[0], [0, 1], [0, 1, 2]]
    assert run.accepted and run.replay(system)["ok"]


@dataclass
class Slot:
    hour: int


def test_typed_proposals_come_back_and_replay_through_an_input_model():
    class Request(BaseModel):
        latest: int
        proposal: Slot | None = None

    cat = Catalog()
    cat.rule("ok")(lambda proposal, latest: proposal.hour <= latest)
    system = System(cat, [Question("ok", "?", Answer.yes_no())], input_model=Request)
    proposals = ["nonsense", {"hour": "11"}, Slot(9)]
    run = refine(system, Request(latest=10), "ok", lambda _, earlier: proposals[len(earlier)], accept=True)
    assert reloaded(run, system).proposal == Slot(9)
    assert reloaded(run, system).replay(system)["ok"]


def test_a_loaded_refinement_needs_its_accept_function_again():
    def early(res):
        return res.values["end"] < 12

    run = trying(15, 9, accept=early)
    assert run.replay(booking())["ok"] and reloaded(run).replay(booking(), accept=early)["ok"]
    assert "accept=" in reloaded(run).replay(booking())["mismatches"][0][2]


def test_replay_notices_changed_rules_and_a_system_without_the_question():
    assert {what for _, what, _ in trying(16, 15).replay(booking(closing=18))["mismatches"]} == {"trace"}
    assert not trying(16, 15).replay(System(Catalog(), []))["ok"]


def forge_acceptance(data):
    del data["rounds"][1:]
    data["rounds"][0]["response"]["flow"]["checks"] = {}
    data["rounds"][0].update(accepted=True, failed=[], feedback=None)
    data.update(accepted=True, proposal=17)


@pytest.mark.parametrize(
    ("edit", "what"),
    [
        (lambda data: data.update(proposal=9), "proposal"),
        (lambda data: data.update(accepted=False), "accepted"),
        (lambda data: data.update(escalation="gave up"), "escalation"),
        (lambda data: data.update(rounds=[]), "accepted"),
        (lambda data: data["rounds"].pop(0), "index"),
        (lambda data: data["rounds"][0].update(accepted=True), "accepted"),
        (lambda data: data["rounds"][0].update(proposal=1), "proposal"),
        (lambda data: data["rounds"][0].update(feedback=["fine"]), "feedback"),
        (lambda data: data["rounds"][0].update(failed=[]), "failed"),
        (lambda data: data["rounds"][2].update(response=None), "accepted"),
        (lambda data: data["rounds"][2]["response"]["trace"]["init"].update(length=1), "state"),
        (lambda data: data["rounds"][2]["response"]["trace"]["records"][0].update(value=1), "trace"),
        (forge_acceptance, "accepted"),
    ],
)
def test_replay_notices_an_edited_record(edit, what):
    data = trying(17, 16, 15).to_dict()
    edit(data)
    assert what in [mismatch[1] for mismatch in Refinement.from_dict(data).replay(booking())["mismatches"]]


def test_the_frozen_sample_opens_whole_and_replays():
    data = json.loads(SAMPLE.read_text(encoding="utf-8"))
    run = Refinement.from_dict(data, booking())
    assert (run.proposal, run.rounds[0].reasons, run.response.values["day"]) == (
        15,
        ["ends at 18"],
        STATE["day"],
    )
    assert run.to_dict() == data
    assert run.replay(booking())["ok"]
    with pytest.raises(ValueError, match="version 2"):
        Refinement.from_dict({**data, "version": 2})
    with pytest.raises(ValueError, match="not a solvi refinement"):
        Refinement.from_dict({"version": 1})


def test_misuse_is_named():
    for options, cause in [
        ({"rounds": 0}, "rounds"),
        ({"accept": "maybe"}, "maybe"),
        ({"into": "end"}, "end"),
    ]:
        with pytest.raises(ValueError, match=cause):
            trying(15, **options)
    with pytest.raises(ValueError, match="did you mean 'book'"):
        refine(booking(), STATE, "boko")
    with pytest.warns(UserWarning, match="no part reads 'strat'"):
        assert not trying(15, into="strat").accepted


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from([0, 5, 9, 16, None]), min_size=1, max_size=4),
    st.sampled_from([("checks", (0, 5, 9)), (True, (9,)), ("no", (5, 16)), (["yes", "no"], (5, 9, 16))]),
)
def test_it_equals_asking_each_proposal_in_turn(starts, wanted):
    system = booking()
    accept, passing = wanted
    assert all(accepted(system.ask({**STATE, "start": s}), "book", accept) == (s in passing) for s in starts)
    first = next((place for place, start in enumerate(starts) if start in passing), None)
    run = reloaded(trying(*starts, system=system, accept=accept))
    assert [r.proposal for r in run.rounds] == (starts if first is None else starts[: first + 1])
    assert (run.accepted, run.proposal) == ((False, None) if first is None else (True, starts[first]))
    assert run.replay(system)["ok"]
