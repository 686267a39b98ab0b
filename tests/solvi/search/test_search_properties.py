"""Every way of searching, held against brute force."""

import itertools
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from solvi.search import SearchRun, Tree, search
from tests.solvi.worlds import STATE, Expected, counters, expected_counters, forests, gate, roll, systems

pytestmark = pytest.mark.filterwarnings("ignore::solvi.search.SearchWarning")

common = {
    "maximize": st.booleans(),
    "keep": st.integers(1, 3),
    "budget": st.sampled_from([10000, 10000, 1, 5, 9]),
    "accept": st.sampled_from(["checks", "checks", "yes", "no", lambda res: roll(res.values["x"]) % 3]),
}


def comparable(value):
    return roll(value) % 4


def agree(system, space, want, options, **more):
    try:
        expected = expected_counters(want())
    except TypeError:  # the objective's values cannot be compared
        assume(False)
    for hold in (True, False):
        run = search(system, STATE, "q", space, hold=hold, **options, **more)
        assert counters(run) == expected
        assert run.exact == (not run.exhausted and not run.broken)
        assert (run.response is not None) == bool(run.kept)
        assert run.replay(system, options["accept"], comparable)["ok"]


objectives = st.sampled_from([None, comparable, "f0"])


@given(
    systems(["x"]), st.lists(st.integers(0, 9)), st.fixed_dictionaries({**common, "objective": objectives})
)
def test_a_list(system, candidates, options):
    want = Expected(system, STATE, **options)
    agree(system, candidates, lambda: want.walk_list(candidates, "x"), options, into="x")


@given(
    systems(["x", "y"]),
    st.lists(st.sampled_from([1, 2, 2.0, "3", "a"])),
    st.fixed_dictionaries({**common, "objective": objectives}),
)
def test_domains(system, ys, options):
    candidates = [{"x": x, "y": y} for x in range(3) for y in ys]
    want = Expected(system, STATE, **options)
    agree(system, {"x": range(3), "y": ys}, lambda: want.walk_list(candidates), options)


@given(systems(["x"]), forests, st.fixed_dictionaries({**common, "objective": objectives}), st.data())
def test_a_tree_with_any_prune_checks_and_bound(system, forest, options, data):
    checks = [name for name in system.catalog.parts if name[0] == "c"]
    options["prune"] = data.draw(st.lists(st.sampled_from(checks), unique=True)) if checks else []
    bounded = options["objective"] is comparable and data.draw(st.booleans())
    tree = forest.tree(bound=(lambda node: [None, 1, 2, 3][roll(node, 1) % 4]) if bounded else None)
    want = Expected(system, STATE, **options)
    agree(system, tree, lambda: want.walk_tree(tree, ()), options, into="x")


@st.composite
def sound_searches(draw, keys=False):
    """A system, a tree and options whose promises all hold, with the candidates that must be kept."""
    forest, maximize, keep = draw(forests), draw(st.booleans()), draw(st.integers(1, 3))
    system = forest.system(rarity=draw(st.sampled_from([2, 5, 9])))
    objective = draw(st.sampled_from([forest.value, forest.value, None]))
    bound = forest.true_bound(maximize) if objective and draw(st.booleans()) else None
    tree = forest.tree(
        bound=bound,
        key=(lambda node: (*node[:-1], node[-1:] > (0,))) if keys and draw(st.booleans()) else None,
    )
    options = {"into": "x", "objective": objective, "maximize": maximize, "keep": keep}
    options["prune"] = draw(st.lists(st.sampled_from(["c0", "c1"]), unique=True))
    options["strategy"] = draw(st.sampled_from(["depth", "beam", "best"][: 2 + bool(bound)]))
    options.update(audit=draw(st.sampled_from([False, True, 4])), explain=draw(st.booleans()))
    want = Expected(system, {}, objective, maximize, keep).walk_tree(forest.tree(), ())
    return system, tree, options, want.kept


@given(sound_searches())
def test_sound_promises_change_no_result_and_are_never_accused(case):
    system, tree, options, kept = case
    run = search(system, {}, "q", tree, **options)
    assert (run.kept, run.exact, run.broken) == (kept, True, [])
    assert options["audit"] is True or run.audited <= options["audit"]


@given(forests, st.booleans(), st.integers(1, 2), st.sampled_from(["depth", "best", "beam"]), st.data())
def test_a_full_audit_catches_each_broken_promise_that_matters(forest, maximize, keep, strategy, data):
    sound = data.draw(st.booleans())
    system, bound = forest.system(sound=sound), forest.true_bound(maximize)
    if not sound or data.draw(st.booleans()):
        bound = data.draw(st.sampled_from([bound, lambda node: roll(node, 2) % 6]))
    key = data.draw(st.sampled_from([None, len, sum, lambda node: (len(node), sum(node))]))
    options = {"objective": forest.value, "maximize": maximize, "keep": 1 if key else keep}
    run = search(
        system,
        {},
        "q",
        forest.tree(bound=bound, key=key),
        into="x",
        prune=["c0", "c1"],
        strategy=strategy,
        audit=True,
        **options,
    )
    truth = Expected(system, {}, **options).walk_tree(forest.tree(), ())
    if run.exact:
        assert [value for _, value in run.kept] == [value for _, value in truth.kept]
        assert key or run.kept == truth.kept
    for broken in run.broken:
        assert broken.candidate in forest.below(broken.node)
        assert broken.why in run.why_exact
        assert system.ask({"x": broken.candidate})["q"].status == "ok"
        if broken.promise == "bound":
            value, limit = forest.value(broken.candidate), bound(broken.node)
            assert value > limit if maximize else value < limit
        elif broken.promise != "key":
            assert not sound
            assert system.ask({"x": broken.node}).values[broken.promise] is False


@given(st.integers(0, 999), st.integers(1, 3), st.sampled_from(["depth", "best", "beam"]), st.booleans())
def test_a_sound_key_keeps_the_optimum_and_is_never_accused(seed, keep, strategy, audit):
    def allowed(x):
        return len(x) < 4 or roll(seed, sum(x)) % 3 > 0

    def value(x):
        return roll(seed, "value", sum(x)) % 9

    def children(x):
        return [(*x, step) for step in range(3)] if len(x) < 4 else []

    tree = Tree((), children, bound=lambda x: 8, key=lambda x: (len(x), sum(x)))
    options = {"into": "x", "objective": value, "keep": keep}
    run = search(gate(allowed), {}, "q", tree, strategy=strategy, audit=audit, **options)
    whole = search(gate(allowed), {}, "q", Tree((), children), **options)
    assert (run.value, run.exact) == (whole.value, True)
    assert run.asked < whole.asked


@given(forests, st.integers(1, 4), st.data())
def test_the_conflict_is_minimal_and_the_nearest_fails_fewest(forest, count, data):
    system, checks = forest.system(checks=count, rarity=2), [f"c{n}" for n in range(count)]
    candidates = [node for node in [(), *forest.below(())] if forest.complete(node)]
    failing = [{c for c in checks if not system.ask({"x": x}).values[c]} for x in candidates]
    assume(all(failing))
    space = data.draw(st.sampled_from([forest.tree(), iter(candidates)]))
    prune = data.draw(st.lists(st.sampled_from(checks), unique=True)) if isinstance(space, Tree) else []
    run = search(system, {}, "q", space, into="x", prune=prune, explain=True)
    assert all(failed & set(run.conflict) for failed in failing)
    for spare in run.conflict:
        assert any(not failed & (set(run.conflict) - {spare}) for failed in failing)
    assert set(run.nearest.failed) == failing[candidates.index(run.nearest.candidate)]
    assert len(run.nearest.failed) == min(map(len, failing))


def in_stages(system, space, budgets, workers=None, saved=True, **options):
    """Stop after each of the budgets in turn, and go on from the saved run, or from the run itself."""
    run = None
    for budget, more in zip(itertools.chain(budgets, [10**6]), workers or itertools.repeat({}), strict=False):
        run = search(system, {}, "q", space(), budget=budget, resume=run, **options, **more)
        assert run.asked <= run.budget
        yield run
        if saved:
            run = SearchRun.from_dict(json.loads(json.dumps(run.to_dict())), system)


def outcome(run):
    return counters(run), run.exact, run.broken, run.audited, run.conflict, run.nearest


budgets = st.lists(st.integers(1, 8), max_size=4)


@given(sound_searches(keys=True), budgets)
def test_resuming_a_tree_changes_nothing(case, budgets):
    system, tree, options, _ = case
    whole = search(system, {}, "q", tree, **options)
    for run in in_stages(system, lambda: tree, budgets, **options):
        if run.best_possible is not None and whole.kept and not tree.key:
            assert (
                run.best_possible >= whole.value if options["maximize"] else run.best_possible <= whole.value
            )
    assert outcome(run) == outcome(whole)


@pytest.fixture(scope="module")
def threads():
    with ThreadPoolExecutor(3) as pool:
        yield pool


@settings(max_examples=max(60, settings().max_examples // 2))
@given(sound_searches(), budgets, st.lists(st.booleans(), min_size=4, max_size=4))
def test_workers_keep_what_one_would(threads, case, budgets, shared):
    system, tree, options, kept = case
    workers = itertools.cycle([{"executor": threads} if it else {} for it in [True, *shared]])
    *_, run = in_stages(system, lambda: tree, budgets, workers, **options)
    whole = search(system, {}, "q", tree, **options)
    assert (run.kept, run.exact, run.conflict) == (kept, True, whole.conflict)
    if options["objective"] and not tree.bound:
        assert counters(run) == counters(whole)


@settings(max_examples=max(60, settings().max_examples // 2))
@given(forests, budgets, st.sampled_from([list, iter, dict]), st.booleans(), st.booleans(), st.integers(1, 3))
def test_resuming_and_sharing_a_flat_space_changes_nothing(
    threads, forest, budgets, kind, ranked, shared, keep
):
    system, nodes = forest.system(), forest.below(())
    options = {
        "into": None if kind is dict else "x",
        "objective": comparable if ranked else None,
        "keep": keep,
    }

    def space():
        return {"x": nodes} if kind is dict else kind(nodes)

    workers = itertools.cycle([{"executor": threads} if shared else {}, {}])
    *_, run = in_stages(system, space, budgets, workers, **options)
    whole = search(system, {}, "q", space(), **options)
    assert (run.kept, run.exact) == (whole.kept, True)
    if ranked or not shared:
        assert counters(run) == counters(whole)
