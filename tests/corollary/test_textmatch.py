import decimal
import math
from datetime import date, datetime, time
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corollary.textmatch import CitationFault, citation_fault, contains_quote, value_in_text
from tracecore.support.textmatch import find_figures, normalise

MARCH_1 = date(2030, 3, 1)

# A text, values that it states, and values that it does not.
READINGS = [
    ("2.5M", [2.54e6, 2.55e6, 2.45e6, 2500, 2.5], [2.56e6, 2.5e9, 0.025]),
    ("2.5%", [0.025, 2.5, 0.0255], [2500, 0.0256]),
    ("2.5 Per\nCent", [0.025], [2500]),
    ("3 percentage points", [0.03], [3000]),
    ("25bps", [25, 0.0025], [0.25, 25_000]),
    ("12 metres", [12, 12e3, 12e12, 0.12, "12", Decimal("12.4")], [13, 120, True]),
    ("5kg", [5, 5e6], []),
    ("7 k", [7000], [7e6]),
    ("1.2 trillion", [1.2e12, 1200], [0.012]),
    ("1,200 and .5 and 1e5", [1200, "1,200", 0.5, 100_000], [200, 1, 5]),
    ("Q5, v1.2, 4.7.9", [], [5, 1.2, 4.7, 9, 7.9]),
    ("Q1 200 units", [200], [1200, 1]),
    ("fell 5", [5, -5], []),
    ("was −5", [-5, "-5"], [5, "5"]),
    ("-$5 or $-6 or (-7) or -USD8", [-5, -6, -7, -8], [5, 6, 7, 8]),
    ("5€-7€, US$8, x$9", [5, 7, 8, 9], []),
    ("+5", [5], [-5]),
    ("3-5, 6%–8%, COVID-19, +/-2", [3, 5, 8, 19, 2], []),
    ("1.234,56", [1234.56, "1.234,56"], [56, 1.234, 234]),
    ("1.234.567", [1_234_567], [1.234, 567]),
    ("1 234 567", [1_234_567], [1, 234, 567]),
    ("1\u202f234\u00a0567,8", [1_234_567.8], [567.8, 8]),
    ("1’234'567", [1_234_567], [234, 567]),
    ("12,34,567", [1_234_567], [12, 34, 34_567]),
    ("1,234", [1234], [1.234]),
    ("1.234", [1.234], [234]),
    ("12,5 %", [12.5, 0.125], [5]),
    ("sizes 1,2,3", [1, 2, 3], []),
    ("120\t340\n560  780", [120, 340, 560, 780], [560_780]),
    ("in 2023 150 left", [2023, 150], []),
    ("USD4.3bn", [4.3e9], [3]),
    ("Rs.500", [500], [0.5]),
    ("価格は１２３円、気温-5度", [123, -5, "価格"], [5]),
    ("10⁶ and 2½", [1e6, 2.5], [106, 21, 10, 6, 2]),
    ("6.022×10²³, 1.5 x 10^-9", [6.022e23, 1.5e-9], [6.022, 10, 23, -9]),
    ("1920x1080 for 1h30", [1920, 1080, 30], []),
    ("$(1.2) million, (2.5)%, a 7-percent rise", [-1.2e6, -0.025, 0.07], [1.2e9, 2500, 7000]),
    ("50 m² for 7 million¹", [50, 7e6], [2, 1, 7e9]),
    ('3月-5月, 6°-7°, the "total"—$9', [5, 7, 9], []),
    ("-\u200e5\u200e%", [-0.05], [0.05, -5000]),
    ("١٬٢٣٤ १,२३५ 7·5", [1234, 1235, 7.5], [234, 235, 5]),
    ("__42__ _approved_ price_5 not_safe", [42, "approved"], [5, "safe"]),
    ("5th, twenty-first, three point seven", [5], [5000, 20, 3, 7]),
    ("Acme™ can't भारतीय", ["Acme"], ["can", "भारत"]),
    ("-5%, 1 500 kg, .7 kg", ["-5%", "1 500 kg"], ["5%", "500 kg", "7 kg"]),
    ("10:00:00+02:00, 11:00:00-05:00, 9.30am", [time(10), time(9, 30)], [time(2), time(5)]),
    ("Three million", [3e6, 3], [3e9]),
    ("someone often", [], [1, 10]),
    ("twenty-five, thirty one, two hundred and six", [], [20, 5, 1, 2, 6]),
    ("0 incidents", [0, 0.4, -0.0], [499e9, 0.5, 1]),
    ("zero", [0], [400]),
    ("0.0 million", [0.04], [0.06, 40_000]),
    ("on 2030-03-01", [2030, 3, MARCH_1, datetime(2030, 3, 1), "2030-03-01"], [3e6, 1000, 0.03, 2.03e6]),
    ("on March 5, 2024", [5, 2024], [5e6, 2.024e6]),
    ("5 March", [5], [5e3]),
    ("in March 5 million were sold", [5e6], []),
    ("2030-03-01T14:30:00", [MARCH_1, datetime(2030, 3, 1, 14, 30)], [datetime(2030, 3, 1, 9), 14e3]),
    ("at 2:30 pm", [time(14, 30)], [time(2, 30)]),
    ("11 March 2030 and 2030-03-15", [], [MARCH_1]),
    ("It is TRUE.", [True, "true", "it is"], [False, 1, "tru", "", " ", None]),
    ("unsafe C++ at 2.5 units", ["c++"], ["safe", "5 units", "at 2"]),
    (
        "red, green and 3",
        [["red", 3], {"a": "green", "b": (3,)}, {"red"}],
        [["red", 4], [], [None], {"red": 9}],
    ),
    ("9" * 5000, [10**5000 - 1], [9, math.nan, math.inf, Decimal("1e999999")]),
]


@pytest.mark.parametrize(("text", "stated", "unstated"), READINGS, ids=[row[0][:24] for row in READINGS])
def test_what_a_text_states(text, stated, unstated):
    assert [value for value in stated if not value_in_text(value, text)] == []
    assert [value for value in unstated if value_in_text(value, text)] == []


@pytest.mark.parametrize(
    "text",
    [
        *("2030/3/1", "01.03.2030", "1/3/2030", "03/01/30", "1 March 2030", "the 1st of March, 2030"),
        *("March 1st, 2030", "Mar. 1 2030", "01-Mar-2030", "2030年3月1日"),
        *("01/Mar/2030", "Mar-01-2030", "1. 3. 2030", "the 1st day of March, 2030", "2030 年 3 月 1 日"),
    ],
)
def test_usual_date_spellings(text):
    assert value_in_text(MARCH_1, text)
    assert not value_in_text(date(2030, 3, 2), text)
    assert not value_in_text(3e6, text)


@pytest.mark.parametrize(
    ("document", "quote"),
    [
        ("He said “It’s\r\n  fine”", 'said "it\'s FINE"'),
        ("2019–2020 — a loss of −5", "2019-2020 - a loss of -5"),
        ("the ﬁnal ef\u00adfort", "final effort"),
        ("\ufeffCafe\u0301 １２", " café 12 "),
    ],
)
def test_quotes_match_whatever_the_typography(document, quote):
    assert contains_quote(document, quote)


def test_blank_and_absent_quotes_do_not_match():
    assert not any(contains_quote("a b", quote) for quote in ("", " \n", "\u00ad", "ab"))
    assert citation_fault("a b", "c", 1, check_value=False) is CitationFault.QUOTE_MISSING


@pytest.mark.parametrize(
    ("document", "quote", "value"),
    [
        ("15 units", "5 units", 5),
        ("2.5 units", "5 units", 5),
        ("sold 1,200", "sold 1", 1),
        ("sold 1 200 000", "200 000", 200_000),
        ("it was -5 degrees", "5 degrees", 5),
        ("cash of 4.1 million", "cash of 4.1", 4.1e9),
        ("Q5 sales", "5 sales", 5),
        ("twenty-five", "five", 5),
        ("it is unsafe", "safe", "safe"),
        ("11 March 2030", "1 March 2030", MARCH_1),
        ("5 units, 7 crates", "5 units", 7),
    ],
)
def test_a_quote_cannot_cut_its_value_out_of_another(document, quote, value):
    assert citation_fault(document, quote, value) is CitationFault.VALUE_MISSING
    assert citation_fault(document, quote, value, check_value=False) is None


def test_any_place_of_the_quote_may_bear_it_out():
    assert citation_fault("15 units, " * 50 + "then 5 units.", "5 units", 5) is None


def test_the_quote_says_whether_a_line_break_wraps_a_figure():
    assert citation_fault("sold 120\n340 units", "120 340", 120_340) is None
    assert citation_fault("sold 120\n340 units", "340 units", 340) is None
    assert citation_fault("sold 1 340 units", "1\n340", 340) is CitationFault.VALUE_MISSING


def test_the_callers_decimal_context_does_not_matter():
    with decimal.localcontext(decimal.Context(prec=2)):
        assert value_in_text(123_456, "123,456")
        assert not value_in_text(123_457, "123,456")


@given(st.integers(100_000, 10**13), st.sampled_from([",.", ".,", " ,", " .", "'."]))
def test_a_grouped_figure_is_one_number(cents, marks):
    amount = Decimal(cents) / 100
    text = f"paid {amount:,.2f} in all".translate(str.maketrans(",.", marks))
    assert citation_fault(text, text, amount) is None
    assert not value_in_text(amount + Decimal("0.01"), text)


@given(
    st.lists(st.sampled_from(["-3", "+3", "3", "0", "-0.0", "2.5k", "40%", "-1.0"]), max_size=4),
    st.lists(st.sampled_from([3, -3, 3.4, 0, -0.2, 2500, 2.5, 0.4, -1, 3000]), min_size=1, max_size=4),
)
def test_a_list_is_stated_when_each_item_is_by_some_figure(figures, values):
    one_by_one = all(any(value_in_text(value, figure) for figure in figures) for value in values)
    assert value_in_text(values, "; ".join(figures)) == one_by_one


@given(st.text("0123456789.,' -+e%$:/mQ\n٣", max_size=20))
def test_every_figure_found_in_any_text_is_stated_by_it(text):
    for figure in find_figures(normalise(text)):
        assert value_in_text(-figure.amount if figure.sign == "-" else figure.amount, text)
