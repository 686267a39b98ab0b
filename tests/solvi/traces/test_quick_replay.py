"""The quick replay, held against the full one on sound, edited and forged records."""

import copy
import json
from collections import Counter, defaultdict
from datetime import date
from enum import Enum

import pytest
from hypothesis import given
from hypothesis import strategies as st

from solvi import Answer, Catalog, Decision, Question, System
from solvi.storage import Stored, open_storage, quick
from solvi.storage.quick import QuickReplay
from solvi.storage.recheck import replay_stored
from solvi.storage.stored import decision_body
from solvi.traces.trace import sealed_fields
from tests.solvi.worlds import STATE, booking, function, systems
from tracecore import Entry, digest_encoded, to_json


@pytest.fixture(scope="module", autouse=True)
def no_warm_up():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(quick, "WARM_UP", 1)
        yield


def text_of(response):
    return to_json(decision_body(response, None))


def replays(text, system):
    """The full replay's verdict on a record whose hashes in the log were forged to fit."""
    stored = Stored(Entry(0, 0.0, "ask", False, "", "", "", "", "", text))
    return replay_stored(stored, system, trust_models=False)["ok"]


def taught(system, text):
    replay = QuickReplay(system)
    replay.learn(json.loads(text)["response"])
    return replay


def places(data):
    for key in range(len(data)) if isinstance(data, list) else list(data):
        yield data, key
        if isinstance(data[key], list | dict):
            yield from places(data[key])


@pytest.mark.parametrize("start", [9, 16])
def test_no_edit_of_a_field_is_confirmed_that_the_full_replay_refuses(start):
    system = booking()
    text = text_of(system.ask({"start": start, "length": 2}))
    replay, body = taught(system, text), json.loads(text)
    assert replay.confirms(text)
    for holder, key in list(places(body)):
        whole, was = copy.copy(holder), holder[key]
        for edit in (None, 0, 1, 1.0, True, False, "x", [], {}, 2.0, ...):
            if edit is ...:
                del holder[key]
            else:
                holder[key] = edit
            assert not replay.confirms(to_json(body)) or replays(to_json(body), system), (key, was, edit)
            holder.clear()
            (holder.update if isinstance(holder, dict) else holder.extend)(whole)


@pytest.mark.parametrize("start", [9, 16])
def test_no_edit_of_a_character_is_confirmed_that_the_full_replay_refuses(start):
    system = booking()
    text = text_of(system.ask({"start": start, "length": 2, "notes": [{"é": date.min}]}))
    replay = taught(system, text)
    assert replay.confirms(text)
    for at in range(len(text) + 1):
        put_in = [text[:at] + new + text[at:] for new in ('"', "0", ',"run":{}', ',"v":2', ',"tagged":false')]
        for edited in [*put_in, text[:at] + text[at + 1 :], text[:at] + "1" + text[at + 1 :]]:
            assert not replay.confirms(edited) or replays(edited, system), edited


facts = st.sampled_from(
    [
        *(1, 2, 2.0, -0.0, 2**63, float("inf"), None, True, "3", "é\0'\"{}\ud83d", ',"flow":', "timed"),
        *(date(2026, 3, 2), [1, (2,)], {"b": 1, "a": [0.5]}, {"$date": 1}, {1: 2}, defaultdict(int)),
    ]
)


@given(systems(["x"]), systems(["x"]), st.booleans(), st.booleans(), st.lists(facts, max_size=6))
def test_the_verdicts_are_the_full_replay_s_under_any_system(made_by, other, same, early_exit, inputs):
    system, known = made_by if same else other, False
    replay = QuickReplay(system)
    has_model = any(part.model for part in system.catalog.parts.values())
    for x in [0, 1, 2, *inputs]:
        text = text_of(made_by.ask({**STATE, "x": x}, early_exit=early_exit))
        confirmed, sound = replay.confirms(text), replays(text, system)
        assert sound or not confirmed
        assert confirmed or not (same and known and sound and not has_model)
        if sound:
            known = True
            replay.learn(json.loads(text)["response"])


@given(systems(["x"]), facts, st.data())
def test_no_spliced_record_is_confirmed_that_the_full_replay_refuses(system, x, data):
    first, second = (text_of(system.ask({**STATE, "x": value})) for value in (0, x))
    replay, ours, theirs = taught(system, first), json.loads(first), json.loads(second)
    pairs = list(zip(places(ours), places(theirs), strict=False))
    differing = [(a, key, b[other]) for (a, key), (b, other) in pairs if key == other and a[key] != b[other]]
    for holder, key, value in data.draw(st.permutations(differing))[:8]:
        holder[key] = value
        assert not replay.confirms(to_json(ours)) or replays(to_json(ours), system)


def asking(rule, answer=None, **parts):
    cat = Catalog()
    for name, body in parts.items():
        cat.fn(function(name, ["x"], body))
    cat.rule("q")(function("rule", list(parts) or ["x"], rule))
    return System(cat, [Question("q", "?", answer or Answer.yes_no())])


def resealed(body, why):
    trace = body["response"]["trace"]
    body["response"]["results"]["q"]["why"] = why
    trace["seal"]["run"] = digest_encoded(
        sealed_fields(trace["records"][-1]["hash"], [], [], True, {"q": why})
    )
    return to_json(body)


def test_the_wording_of_another_release_is_confirmed():
    system = asking(lambda x: True)
    text = text_of(system.ask({"x": date(2026, 3, 2)}))
    earlier = resealed(json.loads(text), 'x = datetime.date(2026, 3, 2) "é"')
    assert replays(earlier, system)
    assert taught(system, text).confirms(earlier)


class Word(str):
    pass


class Size(Enum):
    SMALL = "small"
    LARGE = "large"


@pytest.mark.filterwarnings("ignore:the trace holds only the type")
@pytest.mark.parametrize(
    ("answer", "outputs"),
    [
        (Answer.yes_no(), [Word("yes"), Word("no")]),  # both are stored as the name of their type
        (Answer.yes_no(), [Decision("yes", {"yes": 0.6, "no": p}) for p in (0.4, 0.3)]),
        (Answer.yes_no(), [None, KeyError()]),
        (Answer.choice(Size), list(Size)),
        (Answer.multi(["a", "b"]), [["a"], ["a", "b"]]),
    ],
)
def test_one_decision_s_answer_is_never_taken_for_another_s(answer, outputs):
    def rule(x):
        if isinstance(outputs[x], Exception):
            raise outputs[x]
        return outputs[x]

    system = asking(rule, answer)
    first, second = (text_of(system.ask({"x": x})) for x in (0, 1))
    replay, forged = taught(system, first), json.loads(second)
    assert replay.confirms(first) and replay.confirms(second)
    results = forged["response"]["results"]
    results["q"] = {**json.loads(first)["response"]["results"]["q"], "why": results["q"]["why"]}
    assert not replay.confirms(to_json(forged)) and not replays(to_json(forged), system)


@pytest.mark.parametrize("x", [[1, 2], ["1", 2.0], (1,), [], ["one"], None])
def test_inputs_and_outputs_that_pydantic_checks_are_confirmed(x):
    cat = Catalog()
    cat.fn(function("halves", ["x"], lambda x: [n / 2 for n in x], {"x": list[int], "return": list[float]}))
    cat.rule("q")(function("rule", ["halves"], lambda halves: halves[0] < 1, {"halves": list[float]}))
    system = System(cat, [Question("q", "?", Answer.yes_no())])
    assert taught(system, text_of(system.ask({"x": [0]}))).confirms(text_of(system.ask({"x": x})))


def test_a_fact_that_a_later_step_changed_is_not_confirmed():
    system = asking(lambda items: len(items) < 2 or items.pop() > 0, items=lambda x: [1] * x)
    sound, changed = (text_of(system.ask({"x": x})) for x in (1, 2))
    assert replays(sound, system) and not replays(changed, system)
    assert not taught(system, sound).confirms(changed)


@pytest.mark.parametrize("name", ["log.jsonl", "log.db"])
def test_replaying_a_store_runs_each_step_once_and_finds_each_change(tmp_path, name, monkeypatch):
    calls, limit = Counter(), [99]
    system = asking(lambda x: calls.update([x]) or x < limit[0])
    with open_storage(tmp_path / name) as store:
        store.save_many(system.ask({"x": x}) for x in range(9))
        assert (store.replay_all(system), set(calls.values())) == ([], {2})
        limit[0] = 7
        failures = store.replay_all(system)
        assert [failure["seq"] for failure in failures] == [7, 8]
        monkeypatch.setattr(QuickReplay, "confirms", lambda self, text: False)
        assert store.replay_all(system) == failures
