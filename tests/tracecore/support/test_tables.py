from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from tracecore.support import count_text_keys


class Word(str):
    pass


class Row:
    def __init__(self):
        self.a, self.b = 1, []


@st.composite
def rows(draw):
    row = draw(st.sampled_from([dict, lambda: vars(Row()), lambda: vars(SimpleNamespace(a=1))]))()
    for key in draw(st.lists(st.sampled_from(["a", "b", "é", "c", "d", Word("a"), 1, None]), max_size=3)):
        if row.pop(key, None) is None:
            row[key] = draw(st.sampled_from([1, "x", [], {1: 2}]))
    return row


@given(st.lists(rows(), max_size=4))
def test_keys_are_counted_as_by_looking_at_each(table):
    keys = [key for row in table for key in row]
    assert count_text_keys(table) == (len(keys) if all(type(key) is str for key in keys) else None)
