import functools
from typing import Literal

import pytest
from pydantic import BaseModel

from solvi import Answer, Catalog, Decision, Fail, Question, System
from solvi.check import lint

LIMIT = 3


def build(*, fns=(), hard=(), soft=(), rule=lambda x: x > 1, then=None, requires=None, model=None):
    cat = Catalog()
    for fn in fns:
        cat.fn(fn)
    for check in (*hard, *soft):
        cat.check(hard=check in hard, then=then)(check)
    if rule:
        cat.rule("q")(rule)
    requires = [part.__name__ for part in (*fns, *hard, *soft)] if requires is None else requires
    return System(cat, [Question("q", "?", Answer.yes_no(), requires=requires)], input_model=model)


def positive(x):
    return x > 0 or Fail("negative")


def hen(egg):
    return 1


def egg(hen):
    return 1


def as_text(x: str):
    return x


def as_list(x: list):
    return x


def as_number(x: int):
    return x


class Input(BaseModel):
    x: float


@pytest.mark.parametrize(
    ("system", "codes"),
    [
        (build(hard=[positive], then={"q": False}, requires=[], model=Input), []),
        (build(hard=[positive], then={"qq": "no"}), ["then_unknown"]),
        (build(hard=[positive], then={"q": "never"}), ["then_bad_answer"]),
        (build(soft=[positive], then={"q": "no"}), ["then_on_soft_check"]),
        (build(fns=[hen, egg]), ["cycle", "unanswerable"]),
        (build(requires=["absent"]), ["unanswerable"]),
        (build(requires=["x"]), []),
        (build(rule=None), ["unanswerable"]),
        (build(rule=None, hard=[positive], then={"q": "no"}), []),
        (build(fns=[as_text], model=Input), ["type_conflict"]),
        (build(fns=[as_list, as_number]), ["type_conflict"]),
        (build(fns=[as_text, as_number]), []),
        (build(hard=[positive], requires=[]), ["unused_part"]),
        (build(rule=lambda q: q), ["question_as_fact"]),
        (build(rule=lambda y: y, model=Input), ["input_not_declared"]),
    ],
)
@pytest.mark.filterwarnings("ignore:.*which is no question")
def test_wiring(system, codes):
    assert lint(system).codes() == codes


def forgets_a_branch(x):  # noqa: RET503
    if x:
        return True


def gives_a_reason(x):
    return x > 1 or f"{x} is small"


def gives_a_number(x):
    return 1 if x else False


def annotated_otherwise(x) -> int:
    return x


def coerced(x) -> bool:
    return 0


def sound(x):
    def inner():
        return "not the check's own return"

    for item in x:
        if item == inner():
            return Fail()
    try:
        return True
    finally:
        x = None


def as_bool(fn):
    return functools.wraps(fn)(lambda x: bool(fn(x)))


@pytest.mark.parametrize("check", [forgets_a_branch, gives_a_reason, gives_a_number, annotated_otherwise])
def test_a_hard_check_that_may_return_no_bool(check):
    assert lint(build(hard=[check])).codes() == ["hard_check_untyped"]
    assert lint(build(hard=[check]).catalog).codes() == ["hard_check_untyped"]
    assert lint(build(soft=[check])).codes() == []


@pytest.mark.parametrize("check", [positive, coerced, sound, as_bool(gives_a_number)])
def test_a_sound_hard_check_is_not_accused(check):
    assert lint(build(hard=[check])).codes() == []


def declares_too_much(x) -> Literal["yes", "maybe"]:
    return x


@pytest.mark.parametrize(
    ("rule", "code"),
    [
        (lambda x: "maybe" if x else "yes", "rule_returns_non_option"),
        (lambda x: 1, "rule_returns_non_option"),
        (lambda x: Decision("maybe", {"maybe": 1}), "rule_returns_non_option"),
        (declares_too_much, "rule_returns_non_option"),
        (lambda x: None if x else True, None),
        (lambda x: (x or 0) > 1, "silent_default"),
        (lambda x: (x["a"] or LIMIT) > 1, "silent_default"),
        (lambda x: x.get("a", 0) > 1, "silent_default"),
        (lambda x: (x.get("a") or 0) > 1, "silent_default"),
        (lambda x: x.get("a", 0) > 1, None),  # solvi: ok
        (lambda x: x.get("a", None) is None, None),
        (lambda x, y: x or y, None),
        (lambda x: {}.get(x, 0) > 1, None),
    ],
)
def test_the_source_of_a_rule(rule, code):
    assert lint(build(rule=rule)).codes() == ([code] if code else [])


def test_a_default_for_a_computed_fact_is_not_silent():
    assert lint(build(fns=[as_number], rule=lambda as_number: (as_number or 0) > 1)).ok


def test_the_report():
    system = build(rule=lambda x: (x or 0) > 1)
    system.catalog.rule("other")(positive)
    report = lint(system)
    assert (report.ok, lint(system, strict=True).ok, report.errors) == (True, False, [])
    assert report.codes() == ["unused_rule", "silent_default"]
    assert report.warnings[1].where.startswith("test_lint.py:")
    data = report.to_dict()
    assert (data["errors"], data["warnings"], list(data["findings"][0])) == (
        0,
        2,
        ["level", "code", "where", "message"],
    )


def test_a_part_with_no_source_is_left_alone():
    assert lint(build(rule=eval("lambda x: 'maybe'"))).ok
