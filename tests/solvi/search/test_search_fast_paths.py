"""The short cuts of the generated code, each held against the Judge, which `hold=False` leaves to itself."""

import sys
import warnings
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import date
from decimal import Decimal
from enum import Enum, IntEnum
from fractions import Fraction
from typing import NamedTuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from solvi.declare.typed import fact_type
from solvi.search import Tree, search
from solvi.search.evaluate.codegen import Writer
from solvi.search.evaluate.exact import MAX_LENGTH, exact_test, extensions_of
from tests.solvi.worlds import STATE, counters, function, gate, roll, systems

pytestmark = pytest.mark.filterwarnings("ignore::solvi.search.SearchWarning")


class Level(IntEnum):
    ONE = 1


class Word(str, Enum):
    A = "a"


class Pair(NamedTuple):
    left: int
    right: int


LOOKALIKES = [1, 0, True, 1.0, 1 + 0j, Level.ONE, "1", "a", Word.A, b"a", "\ud800", None, 2**70, float("nan")]
values = st.recursive(
    st.sampled_from([*LOOKALIKES, Pair(1, 1)]),
    lambda inner: st.lists(inner, max_size=3).map(tuple) | st.lists(inner, max_size=2),
    max_leaves=4,
)
ITEMS = [int, float, str, bool, bytes, int | None, float | int, str | bool | int, tuple[int, int]]
ITEMS += [tuple[str, int | None], tuple[float, float] | tuple[int, int], tuple[tuple[int], str]]


@pytest.mark.parametrize("annotation", ITEMS, ids=str)
def test_pydantic_leaves_an_exact_value_as_it_is(annotation):
    is_exact = eval(f"lambda value: {exact_test(annotation, 'value')}")
    singles = [*LOOKALIKES, Pair(1, 1), (), (1,), (True,), [1], (1, 1, 1)]
    pairs = [make((a, b)) for a in singles for b in singles for make in (tuple, list)]
    exact = [value for value in singles + pairs if is_exact(value)]
    assert exact
    assert [repr(fact_type(annotation).validate(value)) for value in exact] == list(map(repr, exact))


@given(st.sampled_from(ITEMS), st.lists(values, max_size=2), st.lists(values, max_size=2), st.data())
def test_pydantic_leaves_exact_children_as_they_are(item, node, steps, data):
    kind, node = fact_type(tuple[item, ...]), tuple(node)
    children = [(*node, step) for step in steps] + data.draw(st.lists(values, max_size=1))
    if extensions_of(kind).of_any_node(children, node):
        assert repr(list(map(kind.validate, children))) == repr(children)


def with_calls(space, annotation, hold, **options):
    """The counts of a search, its warnings, and each value that its check was called with."""
    seen = []
    check = function("c", ["x"], lambda x: seen.append(repr(x)) or roll(x) % 5 > 0, {"x": annotation})
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        run = search(gate(check), {}, "q", space, into="x", objective=lambda x: 0, hold=hold, **options)
    return repr(counters(run)[:3]), counters(run)[3:], [str(one.message) for one in caught], seen


STORABLE = [1, 0, True, 1.0, 1.5, Level.ONE, "1", "a", Word.A, None, (1, 1), (1, True), [1, 1], Pair(1, 1)]


@given(st.sampled_from(ITEMS), st.lists(st.sampled_from(STORABLE)))
def test_a_candidate_is_coerced_or_refused_as_the_judge_would(annotation, candidates):
    assert with_calls(candidates, annotation, True) == with_calls(candidates, annotation, False)


@given(st.integers(0, 9999), st.sampled_from([int, float, int | str, tuple[int, int]]), st.booleans())
def test_a_node_is_coerced_or_refused_as_the_judge_would(seed, item, with_complete):
    usual = {float: 1.0, tuple[int, int]: (1, 1)}.get(item, 1)

    def child(node, index):
        odd, how = STORABLE[roll(seed, node, index) % len(STORABLE)], roll(seed, "how", node, index) % 24
        forms = [(*node, odd), (odd, *node), [*node, usual], (*node, usual, odd), (*node[1:], odd, usual)]
        return forms[how] if how < len(forms) else (*node, usual)

    def children(node):
        return [child(node, index) for index in range(3)] if len(node) < 4 else []

    tree = Tree((), children, (lambda node: len(node) >= 4) if with_complete else None)
    fast, slow = (with_calls(tree, tuple[item, ...], hold, prune="c") for hold in (True, False))
    assert fast == slow


@pytest.mark.parametrize("odd_at", [MAX_LENGTH - 1, MAX_LENGTH, MAX_LENGTH + 1])
def test_a_node_of_any_length_is_coerced_as_the_judge_would(odd_at):
    tree = Tree((), lambda node: [(*node, 1.0 if len(node) == odd_at else 1)] * (len(node) < MAX_LENGTH + 3))
    seen = {True: [], False: []}
    for hold, calls in seen.items():
        check = function("c", ["x"], lambda x, calls=calls: not calls.append(repr(x)), {"x": tuple[int, ...]})
        search(gate(check), {}, "q", tree, into="x", prune="c", hold=hold)
    assert seen[True] == seen[False]
    assert seen[True][-1] == repr((1,) * (MAX_LENGTH + 3))


BOUNDS = [0, 1, 2, 3, 1.0, 1.5, float("nan"), float("inf"), None, True, Fraction(3, 2), Decimal(2)]


@given(st.integers(0, 9999), st.booleans(), st.integers(1, 3))
def test_the_sieve_cuts_by_a_bound_as_the_walk_would(seed, maximize, keep):
    def run(key):
        tree = Tree((), lambda node: [(*node, 0), (*node, 1), (*node, 2)] * (len(node) < 4), key=key)
        tree.bound = lambda node: BOUNDS[roll(seed, node) % len(BOUNDS)]
        system = gate(function("c", ["x"], lambda x: roll(seed, "c", x) % 7 > 0))
        options = {
            "objective": lambda node: roll(seed, "value", node) % 4,
            "maximize": maximize,
            "keep": keep,
        }
        found = search(system, {}, "q", tree, into="x", prune="c", **options)
        return counters(found), [broken.why for broken in found.broken]

    assert run(None) == run(lambda node: node)  # with a key, the sieve leaves every cut to the walk


def test_exact_nodes_are_not_put_to_pydantic(monkeypatch):
    kind, validated = fact_type(tuple[int, ...]), []
    validate = kind.validate
    monkeypatch.setattr(kind, "_validate", lambda value: validated.append(value) or validate(value))
    tree = Tree((), lambda node: [(*node, 0), (*node, 1)] * (len(node) < 5))
    system = gate(function("c", ["x"], lambda x: True, {"x": tuple[int, ...]}))
    run = search(system, {}, "q", tree, into="x", prune="c", objective=sum)
    assert (run.asked, validated) == (63, [(), run.best])


domain = st.lists(st.sampled_from([1, 2, 1, 2.0, True, "3", "a"]), min_size=1, max_size=3)


@given(systems(["x", "y", "z"]), domain, domain, domain, st.sampled_from([None, "f0"]), st.integers(1, 30))
def test_facts_held_for_the_outer_domains_change_no_count(system, xs, ys, zs, objective, budget):
    def run(hold):
        space = {"y": ys, "x": xs, "z": zs}
        try:
            found = search(system, STATE, "q", space, objective=objective, keep=9, budget=budget, hold=hold)
        except TypeError:  # the objective's values cannot be compared
            return None
        return counters(found), found.undecided, found.cause

    assert run(True) == run(False)


@pytest.mark.parametrize(("hold", "expected"), [(True, [2, 6, 24]), (False, [24, 24, 24])])
def test_a_part_runs_again_only_when_a_domain_that_it_reads_has_moved_on(hold, expected):
    calls = Counter()

    def counted(name, reads):
        return function(name, reads, lambda *_: calls.update([name]) or True)

    system = gate(counted("b", ["a", "y"]), counted("c", ["z"]), facts=[counted("a", ["x"])])
    search(system, {}, "q", {"x": range(2), "y": range(3), "z": range(4)}, objective="z", hold=hold)
    assert [calls[name] - 1 for name in "abc"] == expected  # the winner's ask runs each once more


def best_pair(check, *facts, xs=(1, 2)):
    run = search(gate(check, facts=facts), {}, "q", {"x": xs, "y": [1, 2, 3, 4]}, objective="y")
    return run.value, run.accepted


@pytest.mark.parametrize("wrap", [list, lambda items: ((items,),)], ids=["bare", "in tuples"])
def test_a_list_that_a_check_changes_is_made_afresh_for_each_candidate(wrap):
    def fits(basket, y):
        items = basket if wrap is list else basket[0][0]
        items.append(y)
        return sum(items) <= 5

    assert best_pair(fits, function("basket", ["x"], lambda x: wrap([x]))) == (4, 7)


def test_a_coerced_copy_that_a_check_changes_is_made_afresh_for_each_candidate():
    def fits(size, x: list[int], y):
        x.append(y)
        return sum(x) <= 5

    assert best_pair(fits, function("size", ["x"], len, {"x": list[int]}), xs=[(1,), (2,)]) == (4, 7)


def test_a_part_that_fills_one_list_again_and_again_runs_for_each_candidate():
    scratch = []

    def filled(value):
        scratch[:] = [value]
        return scratch

    check = function("fits", ["row", "y"], lambda row, y: row[0] + filled(y)[0] <= 5)
    assert best_pair(check, function("row", ["x"], filled)) == (4, 7)


@pytest.mark.parametrize(("value", "runs"), [((1, ("a",)), 2), (date.min, 2), (Decimal(1), 2), ([1], 8)])
def test_only_what_cannot_be_changed_is_held_for_a_domain(value, runs):
    calls = []
    best_pair(
        function("c", ["a", "y"], lambda a, y: True), function("a", ["x"], lambda x: calls.append(x) or value)
    )
    assert len(calls) - 1 == runs  # the winner's ask runs it once more


searches = st.fixed_dictionaries(
    {
        "state": st.sampled_from([STATE, {**STATE, "n": 2}, {"doc": "1", "n": 1}]),
        "objective": st.sampled_from([None, "f0", len, roll]),
        "maximize": st.booleans(),
        "accept": st.sampled_from(["checks", "yes", "no"]),
        "space": st.sampled_from([[1, 2, 3], ["3", 4], [2.0], [5, 6]]).map(lambda ys: {"x": [0, 1], "y": ys}),
    }
)


@given(systems(["x", "y"]), st.lists(searches, min_size=2, max_size=4))
def test_searches_on_one_system_share_code_but_no_values(system, several):
    for options in several:
        try:
            fast, slow = (search(system, question="q", hold=hold, **options) for hold in (True, False))
        except TypeError:  # the objective's values cannot be compared
            continue
        assert counters(fast) == counters(slow)


def test_a_second_search_of_the_same_shape_writes_no_code(monkeypatch):
    written, write = [], Writer.write
    monkeypatch.setattr(Writer, "write", lambda writer: written.append(writer) or write(writer))
    system = gate(function("c", ["x", "most"], lambda x, most: x <= most, {"most": int}))

    def best(most):
        return search(system, {"most": most}, "q", range(9), into="x", objective=abs).best

    assert ([best(3), best("5"), best(7)], len(written)) == ([3, 5, 7], 1)
    assert [best("many"), best(4)] == [None, 4]


def test_threads_may_raise_one_exception_object_at_once():
    prices, usual = Future(), sys.getswitchinterval()
    prices.set_exception(KeyError("no price"))
    system = gate(function("c", ["x"], lambda x: x % 2 == 0 or prices.result()))
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as threads:
            run = search(system, {}, "q", range(6000), into="x", objective=abs, executor=threads)
    finally:
        sys.setswitchinterval(usual)
    assert (run.best, run.rejected) == (5998, {"abstained: c: KeyError: 'no price'": 3000})
