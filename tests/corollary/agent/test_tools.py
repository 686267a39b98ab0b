import asyncio
import datetime
import enum
import functools
from dataclasses import dataclass
from typing import Annotated, Literal, Optional

import pydantic
import pytest

from corollary import ContractViolation, Tool, tool


class Unit(enum.Enum):
    KG = "kg"


@dataclass
class Point:
    x: int


class Order(pydantic.BaseModel):
    at: Point


def taking(annotation):
    def fn(x):
        return x

    fn.__annotations__["x"] = annotation
    return tool(fn)


def test_description_key_and_binding():
    @tool(trust="low")
    def get(n: str = "x", z: int = 1) -> float:
        """Get
        it.

        More."""
        return 1.5

    assert isinstance(get, Tool)
    assert (get(), get.trust) == (1.5, "low")
    assert get.describe() == "get(n: str = 'x', z: int = 1) -> float: Get it."
    assert list(get.bind({"z": "2"}).items()) == [("n", "x"), ("z", 2)]
    assert get.default_key({"s": "a @{b", "n": 2}) == "get:a_b,2"
    assert get.default_key({"s": {"b", "a"}, "unit": Unit.KG}) == "get:a,b,kg"
    assert get.default_key({}) == "get"


@pytest.mark.parametrize(
    ("annotation", "given", "bound"),
    [
        (int, "3", 3),
        (int, 3.0, 3),
        ("int | None", "3", 3),
        (Optional[int], None, None),  # noqa: UP045
        (float, "2", 2.0),
        (float, 2, 2),
        (bool, "YES", True),
        (bool, 0, False),
        (str, 2.5, "2.5"),
        (datetime.date, "2030-03-01", datetime.date(2030, 3, 1)),
        ("Unit", "kg", Unit.KG),
        (list[int], ["1"], [1]),
        (Point, {"x": "1"}, Point(1)),
        (Order, {"at": {"x": 1}}, Order(at=Point(1))),
        ("OnlyForTyping", [1], [1]),
    ],
)
def test_arguments_are_converted(annotation, given, bound):
    result = taking(annotation).bind({"x": given})
    assert (result["x"], type(result["x"])) == (bound, type(bound))
    assert taking(annotation).bind(result) == result


@pytest.mark.parametrize(
    ("annotation", "given"),
    [
        *((int, bad) for bad in (3.5, "3.0", True, None, float("inf"))),
        *((float, bad) for bad in (True, "nan", [])),
        *((bool, bad) for bad in (2, "maybe", None)),
        *((str, bad) for bad in (True, None, ["a"])),
        (Literal["a"], "b"),
        (Annotated[int, pydantic.Field(gt=0)], 0),
        (Order, {"at": {}}),
        (asyncio.Lock, "lock"),
    ],
)
def test_ill_typed_arguments_are_refused(annotation, given):
    with pytest.raises(ContractViolation, match=r"invalid arguments.*'x'"):
        taking(annotation).bind({"x": given})


def test_missing_and_unknown_arguments_are_both_named():
    with pytest.raises(ContractViolation, match=r"missing argument 'x'; unknown argument 'y'"):
        taking(int).bind({"y": 1})


def test_every_kind_of_parameter():
    @tool
    def mixed(a: int, /, *rest, b=2, **more: int):
        return a, rest, b, more

    bound = mixed.bind({"more": "4", "a": "1"})
    assert bound == {"a": 1, "b": 2, "more": 4}
    assert mixed.invoke(bound) == (1, (), 2, {"more": 4})
    assert tool(functools.partial(mixed.fn, 1)).name == "mixed"


def test_schema():
    @tool
    def fn(a, b: list[int], c: Literal["x"], d: dict[str, int], e: Order, f: float | None = None, **g): ...

    schema = fn.parameters_schema()
    assert schema["required"] == list("abcde")
    assert schema["properties"].pop("e")["properties"]["at"] == {"$ref": "#/$defs/Point"}
    assert "Point" in schema["$defs"]
    assert schema["properties"] == {
        "a": {},
        "b": {"type": "array", "items": {"type": "integer"}},
        "c": {"enum": ["x"]},
        "d": {"type": "object"},
        "f": {"type": "number"},
    }
    assert taking(list[datetime.date]).describe() == "fn(x: list[date])"


def test_invoke_waits_for_an_async_tool_even_inside_a_loop():
    @tool
    async def double(n: int):
        await asyncio.sleep(0)
        return 2 * n

    async def inside():
        return double.invoke({"n": 2})

    assert (double.invoke({"n": 1}), asyncio.run(inside())) == (2, 4)


@pytest.mark.parametrize("options", [{"trust": 2}, {"ttl": 60}, {"half_life": datetime.timedelta(0)}])
def test_bad_settings_fail_where_the_tool_is_made(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        tool(len, **options)


@pytest.mark.parametrize("amount", [float("nan"), float("inf"), "nan"])
def test_a_float_argument_must_be_finite(amount):
    def pay(amount: float):
        return amount

    with pytest.raises(ContractViolation, match="invalid arguments"):
        tool(pay).bind({"amount": amount})
