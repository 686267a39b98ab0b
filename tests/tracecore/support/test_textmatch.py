from datetime import date, datetime, timezone
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracecore.support.textmatch import Passage, QuoteIndex, normalise, quotes, read_dates, span_is_value

# A text, values that it strictly states, and values that it does not.
STRICT = [
    ("15 valves", [15, 15.0, "15"], [15e6, 15e3, 0.15, -15, 15.2]),
    ("$4.2 million", [4.2, 4.2e6, 4_200_000], [4200, 4.2e9, -4.2e6, 4_240_000]),
    ("$4.1m", [4.1 * 1e6], [4100]),
    ("15 m of cable, 10mm bolts, 5t", [15, 10, 5], [15e6, 10e6, 5e12]),
    ("2.5M users and 7 m €", [2.5e6, 7e6], []),
    ("12.5%", [12.5, 0.125], [-12.5, 1250]),
    ("Rs 5 lakh, ₹2.5 crore, 3 lakh crore", [5e5, 2.5e7, 3e12], [5e6, 3e5]),
    ("売上は500万円、利益は3億円", [5e6, 3e8, 500], [5e5, 3e4]),
    ("1億2000万円", [1.2e8], [1e8, 2e7, 1]),
    ("from $5.2 to $6.1 million", [5.2e6, 6.1e6], []),
    ("from 2019 to 2,500 million", [2019], [2019e6]),
    ("store at minus ten degrees", [-10], [10]),
    ("minus $5", [-5], [5]),
    ("plus or minus 5, or 10 minus 3", [5, 3], [-5]),
    ("Sales fell 5%", [5, -5, -0.05], []),
    ("Sales fell by $3 million, or 4%, to $70 million", [-3e6, -0.04, 70e6], [-70e6]),
    ("Sales fell from 20 to 16.6", [20, 16.6], [-20, -16.6]),
    ("The net loss increased to 16.6", [-16.6, 16.6], []),
    ("a $3 million net loss and a 5% decrease", [-3e6, -0.05], []),
    ("Revenue rose 5 and costs fell 3", [-3], [-5]),
    ("Costs fell 3 and revenue was 20", [-3], [-20]),
    ("a loss of 5, against a profit of 3", [-5], [-3]),
    ("losses of $5 million and $3 million", [-5e6, -3e6], []),
    ("Costs fell. Revenue was 20.", [20], [-20]),
    ("$(1.2) million and (2.5)%", [-1.2e6, -0.025], [1.2e6, 2.5]),
    ("revenue (16.6) rose", [16.6, -16.6], []),
    ("Valves 525 742", [525, 742, 525_742], [52]),
    ("SKU1,525,742", [525, 742, 525_742], [1_525_742]),
    ("sold 525,742 and 125\u202f743 and 120 000", [525_742, 125_743], [525, 742, 125, 743, 120]),
]


@pytest.mark.parametrize(("text", "stated", "unstated"), STRICT, ids=[row[0][:24] for row in STRICT])
def test_what_a_text_strictly_states(text, stated, unstated):
    passage = Passage.of(text)
    assert [value for value in stated if not passage.states(value, strict=True)] == []
    assert [value for value in stated if not passage.states(value)] == []
    assert [value for value in unstated if passage.states(value, strict=True)] == []


def test_in_a_table_brackets_are_a_sign_and_words_are_not():
    assert Passage.of("(16.6)", tabular=True).states(-16.6, strict=True)
    assert not Passage.of("(16.6)", tabular=True).states(16.6, strict=True)
    assert not Passage.of("16.6 loss", tabular=True).states(-16.6, strict=True)
    assert Passage.of("16.6", tabular=True, scales=[6]).states(16_600_000, strict=True)


@pytest.mark.parametrize(
    ("value", "marked", "expected"),
    [
        (500, "1,[500]", False),
        (1, "[1],500", False),
        (5, "2.[5]", False),
        (5, "-[5]", False),
        (5, "minus [5]", False),
        (75, "[-EUR 75]", False),
        (-75, "[-EUR 75]", True),
        (1234.5, "[1.234,50]", True),
        (4_200_000, "[$4.2 million]", True),
        (4200, "[$4.2 million]", False),
        (1250, "[1,250.40]", False),
        (500, "[500 or 600]", False),
        (500, "[one invoice of 500]", True),
        (525, "[525] 742", True),
        (525, "[525 742]", False),
        (1200, "[1\n200]", True),
        (Decimal("0.125"), "up [12.5%]", True),
        (np.float32(0.1), "[0.1]", True),
        ("safe", "un[safe]", False),
        ("safe", "[safe]ty", False),
        ("safe", "it is[ safe ]now", True),
        ("safe", "[SAFE]", False),
        ("maintenance fee", "[main-\ntenance  fee]", True),
        ("保守料金", "月額の[保守\n料金]は", True),
        (date(2030, 3, 1), "1[1 March 2030]", False),
        (date(2030, 3, 1), "[20300301]", True),
        (date(2030, 3, 1), "[2030-03-01T09:00]", True),
        ("2030-03-01", "on [1 March 2030]", True),
        (datetime(2030, 3, 1), "[1 March 2030 14:30]", False),
        (datetime(2030, 3, 1, 14, 30), "[1 March 2030 14:30]", True),
        (datetime(2030, 3, 1, 9, tzinfo=timezone.utc), "[2030-03-01T09:00Z]", True),
        (datetime(2030, 3, 1, 9, tzinfo=timezone.utc), "[2030-03-01T09:00+02:00]", False),
    ],
)
def test_a_span_is_one_value(value, marked, expected):
    text = marked.replace("[", "").replace("]", "")
    assert span_is_value(value, text, marked.index("["), marked.index("]") - 1) is expected


@pytest.mark.parametrize(
    "text",
    [
        *(
            "2 March 2026",
            "2026/03/02",
            "2026-03-02",
            "March 2nd, 2026",
            "the 2nd of March, 2026",
            "02-MAR-26",
        ),
        *("Monday, 2 March 2026", "2026年3月2日", "20260302", " 2 mar. 2026\r\n", "Mon 02/03/2026"),
    ],
)
def test_a_date_with_one_reading(text):
    assert read_dates(text) == [date(2026, 3, 2)]


def test_dates_with_two_readings_or_none():
    assert read_dates("03/04/2026") == [date(2026, 4, 3), date(2026, 3, 4)]
    assert read_dates("03/03/2026") == [date(2026, 3, 3)]
    assert read_dates("13.04.2026") == [date(2026, 4, 13)]
    for text in ("", "March 2026", "31 April 2026", "Friday 2 March 2026", "by 2 March 2026", "1:2:2026"):
        assert read_dates(text) == []


@pytest.mark.parametrize(
    ("text", "quote", "found"),
    [
        ("The main-\ntenance fee", "maintenance fee", ["main-\ntenance fee"]),
        ("a well-\r\n  known fee", "well-known", ["well-\r\n  known"]),
        ("The main\u00ad\ntenance", "maintenance", ["main\u00ad\ntenance"]),
        ("The maintenance fee", "main-\ntenance", ["maintenance"]),
        ("月額の保守\n料金は500円です。", "保守料金は500円", ["保守\n料金は500円"]),
        ("they re-sign", "resign", []),
        ("it was 5 or − 5", "- 5", ["− 5"]),
        ("it was 5", "-5", []),
        ("sold 12 34", "1234", []),
        ("a Cafe\u0301 here", "café", ["Cafe\u0301"]),
        ("a | — | b", "-", ["—"]),
    ],
)
def test_a_quote_is_found_in_its_place(text, quote, found):
    assert [text[start:end] for start, end in QuoteIndex(text).find(quote)] == found


@given(
    st.lists(st.sampled_from(["ab", "Ab-", "15", "ﬁn", "é", "料", " ", "\n\n", "“", "10⁶", "."])), st.data()
)
def test_the_index_finds_what_a_scan_finds(words, data):
    text = "".join(words * 6)
    start = data.draw(st.integers(0, len(words)))
    quote = "".join(words[start : start + data.draw(st.integers(0, 12))])
    scanned = list(QuoteIndex(text).find(quote))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(quotes, "INDEXED_FROM", 0)
        assert list(QuoteIndex(text).find(quote)) == scanned
    assert bool(scanned) == bool(normalise(quote))
