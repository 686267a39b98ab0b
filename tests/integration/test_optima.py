import json
import runpy
import sys
from itertools import pairwise, permutations, product
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

EXAMPLES = Path(__file__).parents[2] / "examples" / "optima"


@pytest.fixture(scope="module")
def solvers():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(EXAMPLES)
        yield {name: runpy.run_path(str(EXAMPLES / f"{name}.py"))["solve"] for name in ("knapsack", "tour")}


@pytest.fixture
def program(solvers, capsys, monkeypatch):
    def run(name, path):
        monkeypatch.setattr(sys, "argv", [name, str(path)])
        runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return run


def total(numbers, items):
    return sum(numbers[item] for item in items)


def length(way, tour):
    return sum(way[a][b] for a, b in pairwise([*tour, tour[0]]))


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(1, 9)), max_size=8), st.integers(0, 30))
def test_the_knapsack_equals_brute_force(solvers, items, capacity):
    values, weights = [value for value, _ in items], [weight for _, weight in items]
    run = solvers["knapsack"]({"values": values, "weights": weights, "capacity": capacity})
    choices = [[i for i, taken in enumerate(mask) if taken] for mask in product((0, 1), repeat=len(items))]
    assert run.exact and total(weights, run.best.items) <= capacity
    assert run.value == max(total(values, chosen) for chosen in choices if total(weights, chosen) <= capacity)


def matrices(size):
    row = st.lists(st.integers(-5, 200), min_size=size, max_size=size)
    return st.lists(row, min_size=size, max_size=size)


@settings(max_examples=60)
@given(st.integers(1, 7).flatmap(matrices), st.booleans())
def test_the_tour_equals_brute_force(solvers, way, symmetric):
    cities = range(len(way))
    if symmetric:
        way = [[way[min(a, b)][max(a, b)] for b in cities] for a in cities]
    run = solvers["tour"]({"distances": way})
    assert run.exact and sorted(run.best) == list(cities)
    assert run.value == min(length(way, (0, *rest)) for rest in permutations(cities[1:]))


def test_a_bad_instance_is_named(program, tmp_path, capsys):
    path = tmp_path / "in.jsonl"
    path.write_text('\n{"values": [1, 2], "weights": [1], "capacity": 3}\n', encoding="utf-8-sig")
    with pytest.raises(SystemExit, match="2"):
        program("knapsack", path)
    assert f"line 2 of {path}: there are 2 values but 1 weights" in capsys.readouterr().err


@pytest.mark.parametrize(("name", "optimum"), [("knapsack", 235), ("tour", 68)])
def test_the_problems_that_come_with_the_examples(program, name, optimum):
    (found,) = program(name, EXAMPLES / "problems" / f"{name}.jsonl")
    assert (found["value"], found["exact"], found["replayed"]) == (optimum, True, True)


@pytest.mark.parametrize(("name", "file"), [("knapsack", "knapsack.jsonl"), ("tour", "tsp.jsonl")])
def test_the_public_optima(program, shared_data, name, file):
    path = shared_data / "optima" / file
    instances = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    for instance, found in zip(instances, program(name, path), strict=True):
        assert (found["value"], found["exact"], found["replayed"]) == (instance["optimum"], True, True)
        if name == "tour":
            assert length(instance["distances"], found["solution"]) == instance["optimum"]
        else:
            assert total(instance["values"], set(found["solution"])) == instance["optimum"]
            assert total(instance["weights"], found["solution"]) <= instance["capacity"]
