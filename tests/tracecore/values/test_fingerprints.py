import itertools
import runpy

import pytest

from tracecore import fingerprint

SOURCE = '''
import functools, math, re
from dataclasses import dataclass
from enum import Enum

LIMIT = 10
UNUSED = 1
WORD = re.compile("a+")
TABLE = {"half": lambda x: x / 2, "same": lambda x: x * 1}
calls = []

class Size(Enum):
    BIG = 7

@dataclass
class Rate:
    percent: int = 3
    def of(self, x):
        return x * self.percent

@functools.cache
def helper(x):
    return x + 1 if x else helper(1)

def make(margin):
    def check(x, slack=2):
        """Is it small?"""
        calls.append(x)
        label = f"{x:>{slack}} {x!r}"  # a note
        scaled = Rate().of(TABLE["half"](math.floor(x)))
        return helper(scaled) + margin < LIMIT + Size.BIG.value and WORD.match(label)
    return check

check = make(5)
'''


@pytest.fixture
def load(tmp_path):
    numbers = itertools.count()

    def load(source):
        path = tmp_path / f"module{next(numbers)}.py"
        path.write_text(source)
        return runpy.run_path(str(path))

    return load


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("< LIMIT", "<= LIMIT"),
        ("LIMIT = 10", "LIMIT = 10.0"),
        ("x + 1", "x + 2"),
        ("make(5)", "make(6)"),
        ("slack=2", "slack=3"),
        ('"a+"', '"a*"'),
        ("x / 2", "x // 2"),
        ('"same"', '"other"'),
        ("BIG = 7", "BIG = 8"),
        ("int = 3", "int = 4"),
        ("x * self", "x + self"),
    ],
)
def test_what_changes_the_result_changes_the_fingerprint(load, old, new):
    assert fingerprint(load(SOURCE)["check"]) != fingerprint(load(SOURCE.replace(old, new))["check"])


@pytest.mark.parametrize(
    ("old", "new"),
    [("Is it small?", "Small?"), ("# a note", ""), ("UNUSED = 1", "\n\nUNUSED = 2"), ("x + 1", "(x  +  1)")],
)
def test_layout_and_unread_constants_do_not(load, old, new):
    assert fingerprint(load(SOURCE)["check"]) == fingerprint(load(SOURCE.replace(old, new))["check"])


def test_it_is_the_same_on_every_python_and_after_use(load):
    check = load(SOURCE)["check"]
    check(1)
    assert fingerprint(check) == "43d94c1530a87f4c39ee8235ba072048ecd53495b0c312d449c2e921dbb7f945"


def test_a_file_edited_after_import_is_not_believed(tmp_path):
    path = tmp_path / "rules.py"
    path.write_text("def f(x):\n    return x + 1\n")
    old = runpy.run_path(str(path))["f"]
    path.write_text("def f(x):\n    return x + 2\n")
    assert fingerprint(old) != fingerprint(runpy.run_path(str(path))["f"])


def test_functions_without_source_are_told_apart():
    first, same, other = (eval(f"lambda x: x + {n}") for n in (1, 1, 2))
    assert fingerprint(first) == fingerprint(same) != fingerprint(other)


def test_a_declared_fingerprint_stands_for_the_code():
    def one(x):
        return x

    def two(x):
        return -x

    one.__fingerprint__ = two.__fingerprint__ = "v1"
    assert fingerprint(one) == fingerprint(two)


OBJECTS = """
from functools import cached_property
from types import SimpleNamespace
from typing import Annotated
from collections import defaultdict
from pydantic import BaseModel, Field

class Order(BaseModel):
    count: Annotated[int, Field(gt=0)] = 1

OPTIONS = SimpleNamespace(fee=2, steps=[{"up": lambda x: x + 1}])
BUSY = defaultdict(list, east=[9])

class Planner:
    _MARGIN = 3
    def __init__(self, prices):
        self.prices, self.calls, self.seen = prices, 0, []
    @cached_property
    def top(self):
        return max(self.prices)
    def cost(self, x):
        self.calls += 1
        self.seen.append(x)
        return self.top + self._MARGIN + OPTIONS.fee + Order().count + len(BUSY["west"])

cost = Planner([4, 5]).cost
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *[("[4, 5]", "[4, 6]"), ("fee=2", "fee=1"), ("x + 1", "x + 2"), ("_MARGIN = 3", "_MARGIN = 4")],
        *[("max(", "min("), ("] = 1", "] = 2"), ("gt=0", "gt=-1"), ("[9]", "[8]")],
    ],
)
def test_objects_count_by_what_they_hold(load, old, new):
    assert fingerprint(load(OBJECTS)["cost"]) != fingerprint(load(OBJECTS.replace(old, new))["cost"])


def test_an_object_s_counters_and_caches_do_not(load):
    cost = load(OBJECTS)["cost"]
    before = fingerprint(cost)
    cost(1)
    assert fingerprint(cost) == before
