"""The short cuts of annotations, held against pydantic and against fingerprinting afresh."""

from collections import OrderedDict
from dataclasses import dataclass
from enum import Enum
from typing import Any

from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from solvi.declare.typed import MANY_ROWS, fact_type
from tracecore import fingerprint

TABLE = list[dict[str, Any]]
BY_PYDANTIC = TypeAdapter(TABLE).validate_python


class Column(str, Enum):
    A = "a"


def outcome(validate, value):
    try:
        found = validate(value)
    except ValidationError as error:
        return error.errors()
    assert found is not value
    assert not any(row is copy for row, copy in zip(value, found, strict=True))  # a part may change its copy
    return repr(found)


odd_rows = st.sampled_from([{}, {"b": [1]}, {Column.A: 1}, {b"a": 1}, {1: 1}, OrderedDict(a=1), [], None])


@given(st.lists(odd_rows, max_size=2), st.integers(0, MANY_ROWS), st.sampled_from([list, list, tuple]))
def test_a_table_is_copied_coerced_or_refused_as_by_pydantic(odd, place, kind):
    rows = [{"a": number, "\ud800": None} for number in range(MANY_ROWS)]
    rows[place:place] = odd
    assert outcome(fact_type(TABLE).validate, kind(rows)) == outcome(BY_PYDANTIC, kind(rows))


def test_an_annotations_fingerprint_follows_the_classes_in_it():
    @dataclass
    class Order:
        days: int = 1

    for annotation in (TABLE, tuple[int | None, ...], list[Order], Order | None):
        assert fact_type(annotation).fingerprint() == fingerprint(annotation)
        Order.days += 1
        assert fact_type(annotation).fingerprint() == fingerprint(annotation)
