"""Dates as people type them."""

from datetime import date, datetime

import pytest
from pydantic import BaseModel

from solvi import Answer, Catalog, Question, Response, System
from tests.solvi.worlds import function

DAY = date(2026, 3, 2)


def reader(annotation, **options):
    cat = Catalog()
    cat.fn(function("read", ["due"], lambda due: due, {"due": annotation}))
    cat.rule("q")(lambda read: True)
    return System(cat, [Question("q", "?", Answer.yes_no())], **options)


@pytest.mark.parametrize(
    ("annotation", "typed", "meant"),
    [
        (date, "2 March 2026", DAY),
        (date, "2026/03/02", DAY),
        (date | None, " Mar 2, 2026 ", DAY),
        (date, "13/04/2026", date(2026, 4, 13)),
        (datetime, "2 March 2026 at 2:30 pm", datetime(2026, 3, 2, 14, 30)),
        (list[date], ["2026-03-02", "2 March 2026"], [DAY, DAY]),
        (dict[date, int], {"2 March 2026": 1}, {DAY: 1}),
    ],
)
def test_a_date_with_one_reading_is_read_and_replays(annotation, typed, meant):
    system = reader(annotation)
    response = system.ask({"due": typed})
    assert (response.values["read"], response.values["due"]) == (meant, typed)
    assert Response.from_json(response.to_json(), system).trace.replay(system)["ok"]


class Invoice(BaseModel):
    due: date


def test_an_input_model_reads_them_too():
    assert reader(date, input_model=Invoice).ask({"due": "2 March 2026"}).values["due"] == DAY


def test_a_date_with_two_readings_names_both():
    both = "'03/04/2026' can be "
    result = reader(date).ask({"due": "03/04/2026"})["q"]
    assert result.status == "abstain"
    assert all(words in result.why for words in (both, "3 April 2026", "4 March 2026"))
    assert both in reader(date, input_model=Invoice).ask({"due": "03/04/2026"}).trace.rejected[0][1]


@pytest.mark.parametrize("typed", ["31 February 2026", "March 2026", "2 March", "after 2 March 2026", ""])
def test_what_is_no_single_day_is_rejected(typed):
    assert reader(date).ask({"due": typed})["q"].status == "abstain"
