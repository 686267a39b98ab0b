import math
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corollary.errors import FormulaError
from corollary.formula import FUNCTIONS, evaluate, formula_keys, reproduces

VALUES = {
    "a": 7,
    "b:x-1": 2.5,
    "flag": True,
    "text": "4",
    "money": Decimal(1),
    "huge": 10**400,
    "nan": math.nan,
}


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("7//2", 3),
        ("-7 % 3", 2),
        ("round(2.5)", 2),
        ("round(2.567, 1)", 2.6),
        ("round(1250, -2)", 1200),
        ("log(8, 2)", 3),
        ("-2 ** 2", -4),
        ("2 ** 3 ** 2", 512),
        ("2 ** -64", 2.0**-64),
        ("{a} - {b:x-1} - {a}", -2.5),
        (" max({a}, 1_000, .5e1)\n / abs(-sqrt(4)) ", 500),
        ("+".join(["{a}"] * 300), 2100),
        ("+".join(["1"] * 1000), 1000),
        ("(" * 100 + "1" + ")" * 100, 1),
        ("abs(" * 100 + "1" + ")" * 100, 1),
    ],
)
def test_evaluates_in_floats(formula, expected):
    result = evaluate(formula, VALUES)
    assert (type(result), result) == (float, expected)


@pytest.mark.parametrize(
    "formula",
    [
        *(
            "",
            "a",
            "{ a }",
            "{}",
            "{a}{a}",
            "2{a}",
            "{a}(1)",
            "{a}.real",
            "True",
            "None",
            "1j",
            "'1'",
            "1, 2",
        ),
        *("1 < 2", "1 if 1 else 2", "not 1", "~1", "1 # {a}", "[1]", "pow(2, 2)", "abs", "__import__('os')"),
        *(
            "max()",
            "min(1)",
            "abs(1, 2)",
            "max(*(1, 2))",
            "abs(**{a})",
            "round(1, ndigits=1)",
            "round(1, 0.5)",
        ),
        *("{missing}", "{flag}", "{text}", "{huge}", "{nan}", "1\0", "9" * 400),
        *("1/0", "1//0", "1%0", "0 ** -1", "sqrt(-1)", "log(0)", "log(2, 1)", "(-8) ** 0.5", "exp(1000)"),
        *("1e999", "1 / (1e308 * 10)", "1 ** 65", "1 ** -65", "1" + " " * 2000, None),
        *("(" * 101 + "1" + ")" * 101, "-" * 101 + "1", "-" * 1999 + "1", "**".join(["1"] * 600)),
    ],
    ids=lambda formula: repr(formula)[:24],
)
def test_refuses_everything_else(formula):
    with pytest.raises(FormulaError):
        evaluate(formula, VALUES)


def test_names_the_cause():
    with pytest.raises(FormulaError, match=r"write a key as \{price\}"):
        evaluate("price * 2", {"price": 1})


def test_keys_come_once_in_order():
    assert formula_keys("{b}+{a}*{b}") == ["b", "a"]
    assert list(FUNCTIONS) == ["abs", "min", "max", "round", "sqrt", "log", "exp", "sum", "mean", "len"]


def test_reproduces_only_close_numbers():
    assert reproduces(1e6, 1_000_000.9)
    assert reproduces(0.0, 1e-10)
    assert not any(reproduces(1.0, value) for value in (1.00001, True, "1", None, 10**400, math.nan))


TERMS = st.recursive(
    st.sampled_from(["{x}", "{y}", "2.0", "0.5", "7.0"]),
    lambda inner: st.one_of(
        st.builds("{} {} {}".format, inner, st.sampled_from(["+", "-", "*", "/", "//", "%"]), inner),
        st.builds("-({})".format, inner),
        st.builds("min({}, {})".format, inner, inner),
    ),
    max_leaves=10,
)


@given(TERMS)
def test_means_what_python_means(formula):
    try:
        expected = eval(formula.format(x="3.0", y="(-1.25)"))
    except ZeroDivisionError:
        with pytest.raises(FormulaError):
            evaluate(formula, {"x": 3, "y": -1.25})
    else:
        assert evaluate(formula, {"x": 3, "y": -1.25}) == expected


ORDER = {"qty": 3, "lines": [{"price": 10}, {"price": 20.5}], "sizes": (1, 2, 6)}


@pytest.mark.parametrize(
    ("formula", "result"),
    [
        ("{order}.qty * {order}.lines[1].price", 61.5),
        ("sum({order}.lines.price) + {order}.sizes[0]", 31.5),
        ("mean({order}.sizes) * len({order}.lines)", 6),
        ("mean({order}.qty, 5) + max({order}.sizes)", 10),
    ],
)
def test_parts_of_a_value(formula, result):
    assert evaluate(formula, {"order": ORDER}) == result


@pytest.mark.parametrize(
    ("formula", "says"),
    [
        ("{order}.cost", "it has qty, lines, sizes"),
        ("{order}.lines[2]", "has 2 items"),
        ("{order}.qty.__class__", "has no part"),
        ("{order}.sizes * 2", "sizes"),
    ],
)
def test_a_part_that_is_missing_or_no_number(formula, says):
    with pytest.raises(FormulaError, match=says):
        evaluate(formula, {"order": ORDER})
