from datetime import date, datetime, time
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corollary.values import format_value
from solvi.support.wording import show
from tracecore.support.readable import number_text


@pytest.mark.parametrize(
    ("number", "text"),
    [
        (154320.75, "154,320.75"),
        (0.1 + 0.2, "0.3"),
        (1 / 3, "0.3333333333"),
        (1e10 / 3, "3,333,333,333.33"),
        (1e-7, "0.0000001"),
        (4.2e6, "4,200,000"),
        (1e18, "1,000,000,000,000,000,000"),
        (-0.0, "0"),
        (1e300, "1e+300"),
        (float("nan"), "nan"),
        (Decimal("1320.50"), "1,320.50"),
        (Decimal("1.5E+3"), "1,500"),
        (np.float64(2.5), "2.5"),
    ],
)
def test_numbers(number, text):
    assert number_text(number) == text == format_value(number)


@given(st.integers(-(10**15) + 1, 10**15 - 1))
def test_no_cent_is_lost(cents):
    assert Decimal(number_text(cents / 100, grouped=False)) == Decimal(cents) / 100


@pytest.mark.parametrize("write", [show, format_value])
def test_both_siblings_write_dates_and_decimals_plainly(write):
    value = {
        "due": date(2026, 3, 2),
        "at": [datetime(2026, 3, 2, 14, 30), time(9)],
        "fee": Decimal("1320.50"),
    }
    assert write(value) == "{'due': 2026-03-02, 'at': [2026-03-02 14:30, 09:00], 'fee': 1320.50}"
    assert write([np.int64(3), np.True_]) == "[3, True]"
