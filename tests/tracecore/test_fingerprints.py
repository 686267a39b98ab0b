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
    assert fingerprint(check) == "84a7399eee71c15511a2f527df168d5289915da876641533dba28791022e5f81"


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
