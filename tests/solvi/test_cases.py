import json
import shutil
import sys
from itertools import count
from pathlib import Path

import pytest

from solvi import Answer, Catalog, Question, System
from solvi.testing import run_case, run_path

SAMPLE = Path(__file__).parent / "samples" / "cases-1"
STATE = {"start": 9, "length": 1}
GOOD = {"state": STATE, "expected": {"book": "yes"}}


@pytest.fixture
def run(tmp_path):
    def run(content):
        shutil.copy(SAMPLE / "task.py", tmp_path)
        (tmp_path / "cases.json").write_text(json.dumps(content))
        (result,) = run_path(tmp_path)
        return result

    return run


def one_rule(rule, answer=None, **options):
    cat = Catalog()
    cat.rule("q")(rule)
    return System(cat, [Question("q", "?", answer or Answer.yes_no())], **options)


def test_the_frozen_sample_passes():
    bare, full = run_path([SAMPLE, SAMPLE / "cases.json"])
    assert [(file.passed, file.ok, file.error) for file in (bare, full)] == [(1, True, None), (5, True, None)]
    assert full.cases[1].answers == {"book": ["no", "ok"], "needs": [("coffee", "screen"), "ok"]}
    assert full.cases[2].to_dict()["answers"] == {"book": ["no", "forced"]}


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"expected": {"book": False}}, "book: expected 'no', got 'yes' (length = 1)"),
        ({"expected": {"book": None}}, "expected an abstention, got 'yes'"),
        ({"expected": {"book": 1}}, "none of the options"),
        ({"expected": {"book": {"a": 1}}}, "none of the options"),
        ({"state": {}}, "got an abstention (cannot compute"),
        ({"state": {}, "expected": {"book": "maybe"}}, "none of the options"),
        ({"status": {"book": "forced"}}, "expected status 'forced', got 'ok'"),
        ({"safeguards": {"book": ["hard_check"]}}, "expected safeguards ['hard_check'], got []"),
        (
            {"state": {"start": 17, "length": 1}, "expected": {}, "safeguards": {"book": []}},
            "got ['hard_check']",
        ),
        ({"stauts": {}}, "unknown key 'stauts'; did you mean 'status'?"),
        ({"expected": {"bok": "yes"}}, "unknown question 'bok'; did you mean 'book'?"),
        ({"ask": ["book", "room"]}, "unknown question 'room'"),
        ({"ask": "needs"}, '"ask" leaves it out'),
        ({"ask": 3}, '"ask" must be a list'),
        ({"expected": {}}, "expects nothing"),
        ({"expected": "yes"}, '"expected" must be an object'),
        ({"gold": {"book": "no"}}, "keep one"),
        ({"state": [1]}, '"state" must be an object'),
        ({"state": {"in_hours": True}}, "also the name of a part"),
    ],
)
def test_a_case_fails_with_its_cause(run, change, problem):
    result = run([{**GOOD, **change}, GOOD])
    assert (result.ok, result.passed, result.cases[0].name) == (False, 1, "case 1")
    assert problem in "\n".join(result.cases[0].problems)


@pytest.mark.parametrize(
    ("content", "error"),
    [
        ([], "holds no cases"),
        (GOOD, "must hold a list of cases"),
        ({"cases": [GOOD], "tsak": "a.py"}, "did you mean 'task'?"),
        ({"cases": [GOOD], "task": "gone.py"}, "there is no file"),
        ({"cases": [GOOD], "task": 3}, "must be text"),
        ({"cases": [GOOD], "system": "task.py:cat"}, "is a Catalog"),
        ({"cases": [GOOD], "version": 2}, "format version 2"),
    ],
)
def test_a_file_that_cannot_run_says_why(run, content, error):
    result = run(content)
    assert not result.ok
    assert error in result.error


def test_a_named_system_takes_prepare_from_the_task(run, tmp_path):
    (tmp_path / "app.py").write_text(
        "import solvi, task\nmake = lambda: solvi.System(task.cat, task.QUESTIONS)"
    )
    cases = [{"state": {}, "expected": {"needs": []}}]
    assert run({"system": "app.py:make", "task": "task.py", "cases": cases}).ok
    assert not run({"system": "app.py:make", "cases": cases}).ok


def test_projects_with_the_same_module_names_stay_apart(tmp_path):
    for name, limit in (("a", 0), ("b", 3), (".hidden", 0)):
        folder = tmp_path / name
        folder.mkdir()
        task = (SAMPLE / "task.py").read_text().replace("<= 3", "<= limits.LONGEST")
        (folder / "task.py").write_text(f"import limits\n{task}")
        (folder / "limits.py").write_text(f"LONGEST = {limit}")
        (folder / "x.cases.json").write_text(json.dumps([GOOD]))
    path = list(sys.path)
    assert [file.ok for file in run_path(str(tmp_path))] == [False, True]
    assert sys.path == path
    assert not {"limits", "task"} & sys.modules.keys()


def test_a_trace_that_does_not_replay_fails_the_case():
    calls = count()
    result = run_case(one_rule(lambda x: next(calls) == 0), {"name": "n", "expected": {"q": True}}, {"x": 1})
    assert (result.name, result.ok) == ("n", False)
    assert result.problems == ["the trace does not replay: answer:q: recorded True, now False"]


def test_an_option_called_abstain_is_an_answer():
    system = one_rule(lambda x: x, Answer.choice(["for", "abstain"]))
    case = {"expected": {"q": "abstain"}}
    assert run_case(system, case, {"x": "abstain"}).ok
    assert not run_case(system, case, {"x": None}).ok


def test_cases_are_not_stored(tmp_path):
    system = one_rule(lambda x: x, storage=tmp_path / "d.jsonl")
    assert run_case(system, {"state": {"x": True}, "expected": {"q": "yes"}}).ok
    assert len(system.storage) == 0
