"""Cases in which a wrong result could be called exact, or a right one accused."""

import itertools
import json
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Annotated, NewType

import pytest
from pydantic import AfterValidator, BaseModel, Field

from solvi import Response
from solvi.search import SearchRun, SearchWarning, Stop, Tree, search
from tests.solvi.search.test_search import anything, ask, binary, even
from tests.solvi.worlds import function, gate


def test_a_key_that_forgets_the_depth_is_caught():
    tree = binary(3, key=sum)  # leaving an item out gives the parent's key
    run = ask(gate(function("one", ["x"], lambda x: x == (0, 0, 1))), tree, audit=True)
    assert (run.response, run.exact, run.broken[0].promise) == (None, False, "key")


def test_a_hard_check_that_a_typo_disables_draws_a_warning():
    system = gate(anything)
    system.catalog.check(hard=True, then={"qq": "no"})(function("early", ["x"], bool))
    with pytest.warns(UserWarning, match="early: then names 'qq'.*did you mean 'q'"):
        system.ask({"x": 1})
    system = gate(anything)
    system.catalog.check(hard=True)(function("early", ["xx"], bool))
    with pytest.warns(SearchWarning, match=r"'early' is not applied \(missing inputs: xx\)"):
        ask(system, [1])


class Derived(BaseModel):
    x: int = 0
    limit: int = Field(default_factory=lambda data: 12 - data["x"])


class Later(BaseModel):
    x: int = 0
    limit: int = 0

    def model_post_init(self, context):
        self.limit = 12 - self.x


class Halved(BaseModel):
    x: int = 0
    limit: Annotated[int, AfterValidator(lambda limit: limit // 2)]


@pytest.mark.parametrize(("model", "state"), [(Derived, {}), (Later, {}), (Halved, Halved(limit=12))])
def test_an_input_model_s_own_code_applies_to_each_candidate_once(model, state):
    system = gate(function("fits", ["x", "limit"], lambda x, limit: x <= limit), input_model=model)
    run = search(system, state, "q", range(10), into="x", objective=abs)
    assert (run.best, run.exact, run.replay(system, objective=abs)["ok"]) == (6, True, True)


SCRIPT = """
from dataclasses import dataclass
from solvi.search import search
from tests.solvi.worlds import gate

@dataclass(frozen=True)
class Job:
    hours: int
    def profit(self):
        return self.hours * RATE

def best(**options):
    return search(system, {}, "q", [Job(1), Job(2)], into="x", objective=Job.profit, **options).best

system, RATE = gate(lambda x: True), 1
print(best(workers=2))
RATE = -1
print(best())
"""


def test_workers_leave_a_script_s_classes_alone(pytestconfig):
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], cwd=pytestconfig.rootpath, capture_output=True, text=True
    )
    assert done.stdout.split() == ["Job(hours=2)", "Job(hours=1)"], done.stderr


def test_a_finished_run_is_not_resumed_over_another_space():
    system = gate(anything)
    run = ask(system, [1, 2, 3], objective=abs)
    assert ask(system, [1, 2, 3], objective=abs, resume=run).asked == 3
    with pytest.raises(ValueError, match="space or a held fact differs"):
        ask(system, [1, 2, 3, 4], objective=abs, resume=run)


def test_an_explanation_that_finds_a_candidate_blames_the_promise():
    run = ask(gate(function("last", ["x"], lambda x: x[-1:] == (1,))), binary(2), prune="last", explain=True)
    assert (run.conflict, run.exact, run.broken[0][:3]) == (None, False, ("last", (), (0, 1)))


@pytest.mark.parametrize("audit", [5, True])
def test_an_audit_gives_up_where_only_the_cut_ends_the_tree(audit):
    coins = Tree(0, lambda total: [total + 2, total + 3], lambda total: total == 4)
    run = ask(gate(function("within", ["x"], lambda x: x <= 4)), coins, prune="within", keep=2, audit=audit)
    assert (run.exact, run.audit_gaps > 0, "with no end below" in run.why_exact) == (True, True, True)


def test_resuming_with_no_time_at_all_still_comes_to_an_end():
    system, tree = gate(function("plain", ["x"], lambda x: 1 not in x[:1])), binary(4)
    options = {"prune": "plain", "objective": sum, "audit": True}
    whole = ask(system, tree, **options)
    with ThreadPoolExecutor(2) as pool:
        for executor in (None, pool):
            run = None
            for _ in range(100):
                run = ask(system, tree, time_limit=0, resume=run, executor=executor, **options)
                if run.stop is not Stop.TIME:
                    break
            assert (run.exact, run.best, run.audited) == (True, whole.best, whole.audited)


def test_rounding_is_no_broken_bound():
    tree = binary(1, bound=lambda node: 0.6)
    assert ask(gate(anything), tree, objective=lambda node: 0.1 + 0.2 + 0.3, audit=True).exact


def test_reading_a_defaultdict_damages_nothing():
    def by_room(busy):
        return defaultdict(set, {room: set(hours) for room, hours in busy.items()})

    def free(x, busy, by_room):
        return not busy[x] and not by_room[x]

    system, state = gate(free, facts=[by_room]), {"busy": defaultdict(list, east=[9])}
    run = search(system, state, "q", ["east", "west"], into="x")
    assert SearchRun.from_dict(json.loads(json.dumps(run.to_dict()))).replay(system)["ok"]
    assert (run.best, run.replay(system)["ok"]) == ("west", True)


@dataclass(slots=True)
class Room:
    seats: int


@dataclass(slots=True)
class Hall(Room):
    stage: bool


Venue = NewType("Venue", Room)


def test_subclasses_and_new_types_come_back():
    system = gate(function("big", ["x"], lambda x: x.seats > 9, {"x": Venue}))
    assert Response.from_json(system.ask({"x": Hall(99, True)}).to_json(), system).values["x"] == Hall(
        99, True
    )


def test_ordinary_slips_work_or_are_named(tmp_path):
    async def later(res):
        return False

    system = gate(even, storage=tmp_path / "log.jsonl")
    assert ask(system, itertools.count(1), budget=float("inf")).best == 2
    assert ask(system, Tree(0, lambda n: [n + 2] if n < 4 else None), prune=even).best == 4
    for options in ({"maximize": "min"}, {"accept": later}, {"cancel": 1}):
        with pytest.raises(TypeError, match=next(iter(options))):
            ask(system, [2], **options)
    with pytest.raises(TypeError, match="key must be hashable"):
        ask(system, Tree(0, lambda n: [1] * (n < 1), key=lambda n: [n]))
    with pytest.raises(TypeError, match="then maps questions"):
        system.catalog.check(anything, hard=True, then="no")
