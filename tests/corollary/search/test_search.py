"""`kb.search`, and what the projector shows with it."""

import math
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corollary import (
    Agent,
    Belief,
    BeliefBase,
    CorollaryError,
    LocalEmbedder,
    Projector,
    ScriptedModel,
    Source,
)
from corollary.retrieval import bitmaps
from corollary.retrieval.beliefs import name_tag, searchable, terms
from corollary.retrieval.finder import Finder
from corollary.retrieval.passages import split
from corollary.retrieval.words import words
from tests.corollary.agent.script import answer, cite, section, shown_keys

WORDS = ["red", "green", "valve", "pump", "17"]
phrases = st.lists(st.sampled_from(WORDS), max_size=3).map(" ".join)
edits = st.tuples(
    st.sampled_from(["assert", "supersede", "derive", "retract", "erase"]), st.sampled_from("pqrs"), phrases
)


def keys(beliefs):
    return [belief.key for belief in beliefs]


def edit(kb, kind, key, text):
    with suppress(CorollaryError):
        if kind in ("assert", "supersede"):
            kb.assert_(key, text, supersede=kind == "supersede")
        elif kind == "derive":
            kb.derive(key * 2, str, key)
        else:
            getattr(kb, kind)(key)


def check_against_a_scan(kb, query):
    held = {belief.ref: words(searchable(belief)) for belief in kb}
    counts = {word: sum(word in found for found in held.values()) for word in words(query)}
    weights = {word: max(1, round(16 * math.log((len(held) + 1) / n))) for word, n in counts.items() if n}
    scores = {ref: sum(weights.get(word, 0) for word in found) for ref, found in held.items()}
    results = kb.search(query, limit=100)
    assert [scores[belief.ref] for belief in results] == sorted(filter(None, scores.values()), reverse=True)
    assert len({belief.ref for belief in results}) == len(results) and all(b in list(kb) for b in results)


@settings(max_examples=60)
@given(st.lists(st.tuples(edits, st.sampled_from(["real", "real", "trial", "undone"]), phrases), max_size=12))
def test_the_index_agrees_with_a_scan_through_trials_and_undoing(steps):
    kb = BeliefBase()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bitmaps, "_DENSE", 2)
        for change, how, query in steps:
            with suppress(InterruptedError), kb.what_if() if how == "trial" else kb.batch() as base:
                edit(base, *change)
                check_against_a_scan(base, query)
                if how == "undone":
                    raise InterruptedError
            if change[0] == "erase":
                edit(kb, *change)
            if query:
                check_against_a_scan(kb, query)


TEXTS = st.text("aB1s:_ é\u0301漢", max_size=8)


@given(TEXTS, TEXTS, TEXTS)
def test_a_beliefs_terms_are_those_of_its_whole_text(key, claim, value):
    belief = Belief(key, value, Source.document("d", claim[::-1]), claim=claim)
    assert terms(belief) == (words(searchable(belief)), set(map(name_tag, key.split(":"))))


def test_a_durable_base_finds_others_writes_and_its_past(tmp_path):
    with BeliefBase.open(tmp_path / "kb.jsonl") as kb, BeliefBase.open(tmp_path / "kb.jsonl") as other:
        kb.assert_("ann:city", "Zürich")
        then = kb.now()
        assert keys(kb.search("zurich")) == ["ann:city"]
        other.assert_("ann:city", "Oslo", supersede=True)
        kb.sync()
        assert (kb.search("zurich"), keys(kb.search("OSLO"))) == ([], ["ann:city"])
        assert keys(kb.as_of(then).search("zurich")) == ["ann:city"]
        other.erase("ann:city")
        kb.sync()
        assert kb.search("oslo") == []


def test_an_erasure_empties_the_index_at_once():
    kb = BeliefBase()
    kb.assert_("ann:illness", "measles")
    kb.search("measles")
    kb.erase("ann:illness")
    assert len(kb.internal.state.indexes[Finder][0]) == 0


def test_meaning_costs_one_embedding_for_each_new_belief():
    asked = []

    def embed(texts):
        asked.extend(texts)
        return [[float("car" in text or "vehicle" in text), float("cat" in text), 0.1] for text in texts]

    kb = BeliefBase(embed=embed)
    kb.assert_("pet", "cat")
    kb.assert_("ride", "car")
    assert asked == [] and keys(kb.search("vehicle", limit=1)) == ["ride"]
    asked.clear()
    kb.assert_("ride", "old car", supersede=True)
    assert kb.search("vehicle")[0].value == "old car" and asked == ["ride old car"]
    kb.embed = lambda texts: [[1.0]]
    with pytest.raises(ValueError, match="one vector"):
        kb.search("vehicle")


def test_relevant_follows_a_value_to_the_keys_that_name_it():
    kb = BeliefBase()
    for n in range(50):
        kb.assert_(f"p{n}:boss", f"P{n + 1}")
        kb.assert_(f"p{n}:city", f"Town {n}")
        kb.assert_(f"town_{n}:mayor", f"m{n}")
    shown = Projector(relevant=3).project(kb, task="Who is the mayor of the city of the boss of p7?").keys
    assert {"p7:boss", "p8:city", "town_8:mayor"} <= set(shown) and len(shown) <= 6


FILLER = "Nothing of note was recorded in this quarter. " * 400


def test_relevant_shows_the_end_of_a_long_document_within_one_limit_for_all():
    documents = {f"report{n}": f"{FILLER}The depot in Town{n} holds {n + 100} pallets." for n in range(40)}
    model = ScriptedModel([cite("pallets", 131, "holds 131 pallets", "report31"), answer("131")])
    view = Projector(relevant=5, max_document_chars=3000)
    report = Agent(model, documents=documents, projector=view, strict=True).run(
        "How many pallets has Town31?"
    )
    assert "holds 131 pallets" in report.steps[0].prompt and len(report.steps[0].prompt) < 4000
    assert report.verify().ok


@pytest.mark.parametrize("relevant", [None, 1])
def test_the_search_action_shows_more_but_nothing_out_of_scope(relevant):
    kb = BeliefBase()
    for key in ("sales", "other", "zebra:count", "zebra:secret"):
        kb.assert_(key, 1)
    model = ScriptedModel([{"type": "search", "query": "zebras"}, answer()])
    view = Projector(relevant=relevant, max_beliefs=1, max_document_chars=2500)
    agent = Agent(model, kb, documents={"d": f"Sales rose. {FILLER}Zebras eat grass."}, projector=view)
    first, second = agent.run("Sales?", scope=["sales", "other", "zebra:count"]).steps
    assert (shown_keys(first.prompt), shown_keys(second.prompt)) == (["sales"], ["zebra:count"])
    assert ["eat grass" in " ".join(section(step.prompt, "Documents")) for step in (first, second)] == [
        False,
        True,
    ]


@settings(max_examples=50)
@given(st.lists(st.sampled_from(["word ", ". ", "\n", "\n\n", "| a | b |\n", "|---|---|\n"])).map("".join))
def test_passages_are_the_whole_document(text):
    passages = list(split("d", text, 20))
    assert "".join(passage.text for passage in passages) == text
    assert all(0 < len(passage.text) <= 20 for passage in passages)


def test_the_local_model_finds_a_paraphrase():
    pytest.importorskip("onnxruntime")
    kb = BeliefBase(embed=LocalEmbedder())
    for number, fact in enumerate(["Tom drives a truck", "Omar is vegetarian", "It rains " * 400]):
        kb.assert_(f"note:{number}", fact)
    try:
        found = kb.search("Who does not eat meat?", limit=1)
    except OSError as error:
        pytest.skip(str(error))
    assert keys(found) == ["note:1"]
