import json
import sys
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from datetime import date, datetime, timezone
from decimal import Decimal
from enum import Enum, Flag
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, ConfigDict, Field

from tracecore import (
    DecodeError,
    EncodeError,
    Opaque,
    decode,
    decode_with_digest,
    digest,
    digest_encoded,
    dumps,
    encode,
    loads,
)
from tracecore.values.codec import MAX_DEPTH


class Colour(Enum):
    RED = "red"
    PAIR = (1, 2)


class Access(Flag):
    READ = 1
    WRITE = 2


@dataclass(frozen=True)
class Box:
    content: object


class Point(NamedTuple):
    x: object
    y: int = 0


class Order(BaseModel):
    model_config = ConfigDict(extra="allow")
    item: object = Field(alias="Item")
    count: int = 1


TYPES = [Colour, Access, Box, Point, Order]

text = st.text(st.characters(exclude_categories=()), max_size=5) | st.sampled_from(
    ["$tuple", "$map", "$", "\ud83d\ude00"]
)
scalars = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.integers(min_value=2**63 - 2),
    st.floats(allow_nan=False),
    text,
    st.binary(max_size=4),
    st.decimals(allow_nan=False),
    st.fractions(),
    st.complex_numbers(allow_nan=False),
    st.dates(),
    st.times(),
    st.datetimes(timezones=st.sampled_from([None, timezone.utc])),
    st.timedeltas(),
    st.uuids(),
    st.sampled_from([*Colour, Access.READ | Access.WRITE, range(1, 9, 2), Path("a/b")]),
)
hashable = st.recursive(
    scalars, lambda inner: st.tuples(inner, inner) | st.frozensets(inner) | inner.map(Box), max_leaves=4
)
values = st.recursive(
    hashable | st.sets(hashable, max_size=3),
    lambda inner: st.one_of(
        st.lists(inner, max_size=3),
        st.lists(inner, max_size=3).map(deque),
        st.dictionaries(text, inner, max_size=3),
        st.dictionaries(hashable, inner, max_size=3),
        inner.map(Point),
        inner.map(lambda item: Order(Item=item, note="extra")),
    ),
    max_leaves=8,
)


@given(values)
def test_any_value_survives(value):
    stored = dumps(value)
    back = loads(stored, TYPES)
    assert stored.isascii()
    assert (back, type(back), dumps(back)) == (value, type(value), stored)


@given(values)
def test_unknown_classes_stay_inert_and_keep_their_bytes_and_digest(value):
    stored = dumps(value)
    assert dumps(loads(stored)) == stored
    assert digest(loads(stored)) == digest(value) == digest_encoded(json.loads(stored))


@pytest.mark.parametrize(
    "value",
    [
        float("nan"),
        float("-inf"),
        -0.0,
        Decimal("NaN"),
        Decimal("1.10"),
        pytest.param(10**5000, id="huge"),
        bytearray(b"x"),
        Counter("aab"),
        datetime(2026, 10, 25, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Oslo")),
    ],
)
def test_awkward_values_come_back_the_same(value):
    back = loads(dumps(value))
    assert (type(back), dumps(back)) == (type(value), dumps(value))


def test_digests_tell_types_apart():
    values = [1, 1.0, True, "1", Decimal(1), (1, 2), [1, 2], {1, 2}, frozenset({1, 2}), Point(1, 2)]
    values += [1e-10, 0.0, {1: 0}, {"1": 0}, {"$tuple": [1, 2]}, date(2026, 1, 1), "2026-01-01", b"1"]
    assert len({digest(value) for value in values}) == len(values)


def test_digests_ignore_order_but_storage_keeps_it():
    assert digest({"a": {2: 0, 1: 0}, "b": 0}) == digest({"b": 0, "a": {1: 0, 2: 0}})
    assert list(loads(dumps({2: 0, 1: 0}))) == [2, 1]
    assert loads(dumps(defaultdict(list, a=[1])))["b"] == []


def test_the_stored_form_is_frozen():
    value = {"t": (1, {2}), "k": {1: b"\x00"}, "d": date(2026, 1, 2), "e": Colour.RED, "b": Box(2**64)}
    assert dumps(value) == (
        '{"t":{"$tuple":[1,{"$set":[2]}]},"k":{"$map":{"1":{"$bytes":"00"}}},"d":{"$date":"2026-01-02"},'
        '"e":{"$enum":["Colour","red"]},"b":{"$object":["Box",{"content":{"$int":"0x10000000000000000"}}]}}'
    )
    assert digest(1) == "6b86b273ff34fce19d6b804eff5a3f5747ada4eaa22f1d49c01e52ddb7875b4b"


def test_stored_data_imports_nothing():
    assert isinstance(decode({"$object": ["antigravity.fly", {}]}), Opaque)
    assert isinstance(decode({"$antigravity": 1}), Opaque)
    assert "antigravity" not in sys.modules


def test_a_class_that_changed_is_not_guessed():
    assert isinstance(decode({"$object": ["Box", {"old_name": 1}]}, TYPES), Opaque)
    assert isinstance(decode({"$enum": ["Colour", "teal"]}, TYPES), Opaque)


def test_a_dataclass_keeps_its_fields_and_what_it_sets_up():
    @dataclass
    class Route:
        stops: list
        legs: int = field(init=False)

        def __post_init__(self):
            self.stops = [*self.stops, "home"]
            self.legs, self.ready = len(self.stops), True

    back = loads(dumps(Route(["a"])), [Route])
    assert (back.stops, back.legs, back.ready) == (["a", "home"], 2, True)


def test_what_cannot_be_stored_is_named():
    loop = []
    loop.extend([loop, loop])
    with pytest.raises(EncodeError, match="contains itself"):
        encode(loop)
    with pytest.raises(EncodeError, match="type object"):
        encode({"a": [object()]})
    with pytest.raises(EncodeError, match="same stored form"):
        encode({float("nan"): 1, float("nan"): 2})


@pytest.mark.parametrize(
    "stored", ['{"$date":3}', '{"$set":[[1]]}', '{"$tuple":"ab"}', '{"$enum":1}', "{", "[" * 300 + "]" * 300]
)
def test_damaged_data_is_a_decode_error(stored):
    with pytest.raises(DecodeError):
        loads(stored)


cells = st.sampled_from(
    [
        st.booleans(),
        st.none(),
        st.dates(),
        st.integers(),
        st.floats(),
        text,
        st.text('a%"\n'),
        st.just(()),
        values,
    ]
)
keys = st.sampled_from(["a", "b", "%s", "$a", "é", 1])
rows = st.recursive(
    cells,
    lambda inner: st.one_of(
        st.dictionaries(keys, inner, max_size=2).map(st.fixed_dictionaries),
        inner.map(lambda cell: st.dictionaries(keys, cell, min_size=1, max_size=1)),
        st.lists(inner, max_size=2).map(lambda columns: st.tuples(*columns)),
        inner.map(lambda cell: st.lists(cell, min_size=1, max_size=2)),
    ),
    max_leaves=3,
)


@given(st.text() | st.floats() | st.dates() | st.datetimes())
def test_the_short_cuts_for_single_values_agree_with_encoding(value):
    assert digest(value) == digest_encoded(encode(value))


@given(rows.flatmap(lambda row: st.lists(row, min_size=1, max_size=3)))
def test_the_short_cuts_of_digest_agree_with_encoding(table):
    many = table * 64
    by_name = {f"é{number}": row for number, row in enumerate(many)}
    for value in (table[0], many, tuple(many), by_name, {"all": many}, {"$a": many}, dict(enumerate(many))):
        assert digest(value) == digest_encoded(encode(value))


parsed = st.recursive(
    st.integers() | st.floats() | text | st.sampled_from([2**63, -(2**63), "\ud83d", {"$float": "1"}]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys.map(str), inner, max_size=3),
    max_leaves=5,
)


@given(parsed)
def test_decoding_with_the_digest_agrees_with_doing_each_alone(data):
    for whole in (data, [data, 1]):
        value, found = decode_with_digest(whole)
        assert (dumps(value), found) == (dumps(decode(whole)), digest(decode(whole)))


class Name(str, Enum):
    A = "a"


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        ({"a": 1}, {Name.A: 1}),
        ({"a": 1}, {"b": 1}),
        ({"a": 1}, {"a": 1, "b": 1}),
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}),
        ({"a": 1}, {"$a": 1}),
        ({}, {"a": 1}),
        ("a", Name.A),
        ("\ud83d", "\ude00"),
        (1, True),
        (1, 2**63),
        (0.0, -0.0),
        (1e308, float("-inf")),
        ([1], (1,)),
        ([], [[1] * 40]),
        (date.min, datetime.min),
    ],
)
def test_an_odd_row_among_many_keeps_its_own_digest(usual, odd):
    for value in ([usual] * 99 + [odd], [odd] + [usual] * 99, [usual, odd] * 50):
        assert digest(value) == digest_encoded(encode(value))


def test_a_large_value_may_nest_just_as_deep_as_a_small_one():
    row = 1
    for _ in range(MAX_DEPTH - 1):
        row = [row]
    assert digest([row] * 64) == digest_encoded(encode([row] * 64))
    with pytest.raises(EncodeError, match="nested more than"):
        digest([[row]] * 64)
    with pytest.raises(EncodeError, match="nested more than"):
        decode_with_digest([[row], 1])


def test_a_large_value_that_contains_itself_is_refused():
    loop = []
    loop.extend([loop] * 64)
    with pytest.raises(EncodeError, match="contains itself"):
        digest(loop)


def test_a_class_that_was_patched_for_a_while_is_not_remembered():
    class Frozen(date):
        pass

    stored = dumps(date.min)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("datetime.date", Frozen)
        assert type(loads(stored)) is Frozen
    assert type(loads(stored)) is date
