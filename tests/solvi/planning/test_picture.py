"""The picture of a plan, in a real browser."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from solvi import Catalog, Fail
from solvi.planning import Assign, Grid, Order, PlanRun, Routes, counts, groups, review, rows, solve
from tests.chromium import chromium  # noqa: F401
from tests.solvi.planning.problems import cases
from tests.solvi.planning.rosters import SHAPE, STATE, catalog

HOSTILE = '<img src=x onerror="window.hit=1"></style>' + "w" * 80


@pytest.fixture(scope="module")
def look(chromium):  # noqa: F811
    page = chromium.new_page(viewport={"width": 360, "height": 700})

    def look(html):
        page.goto("about:blank")
        page.set_content(html)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), "it is wider than a phone"
        return page

    return look


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def test_a_mended_roster_shows_its_changes_pins_and_costs(look):
    first = solve(catalog(), STATE, SHAPE, budget=3000)
    day = next(at for at, shift in enumerate(first.plan["Ada"]) if at and shift != "-")
    state = {**STATE, "away": [["Ada", day]]}
    run = solve(catalog(), state, SHAPE, start=first.plan, pinned=[("Ben", 0)], change_cost=3, budget=3000)
    page = look(run.to_html())
    assert texts(page, "td.tile > span") == [shift for line in run.plan.values() for shift in line]
    assert texts(page, "td.changed s") == [change.old for change in run.changes] != []
    assert len(texts(page, "td.pinned")) == 1
    assert sum(map(int, texts(page, ".rule b"))) == run.cost
    colours = "cells => [...new Set(cells.map(cell => getComputedStyle(cell).backgroundColor))].length"
    assert page.eval_on_selector_all("td.tile", colours) == 3
    assert PlanRun.from_dict(json.loads(json.dumps(run.to_dict()))).to_html() == run.to_html()


def test_a_run_that_improved_shows_its_cost_over_time(look):
    cat = Catalog()

    @cat.cost
    def waiting(plan):
        return sum(place * minutes for place, minutes in enumerate(plan))

    run = solve(cat, {}, Order(range(20)), time_limit=None, budget=2000)
    assert look(run.to_html()).locator(".plot .line").is_visible()


def test_a_row_and_a_column_of_one_number_are_told_apart(look):
    cat = Catalog()

    @cat.check(hard=True, each=rows("plan"))
    def across(row, line):
        return row != 0

    @cat.check(hard=True, each=counts("plan"))
    def down(column, count):
        return column != 1

    page = look(review(cat, {}, {0: "ab", 1: "ba"}, shape=Grid([0, 1], ["Mon", "Tue"], "ab")).to_html())
    assert texts(page, "th.broken") == ["Tue", "0"]
    assert texts(page, "h1") == ["Illegal plan"]


def test_the_members_of_a_broken_group_are_marked(look):
    cat = Catalog()

    @cat.check(hard=True, each=groups("plan", by=lambda item, slot: [slot[0]]))
    def alone(period, members):
        return len(members) == 1

    plan = {"a": (1, "x"), "b": (1, "y"), "c": (2, "x")}
    shape = Assign(dict.fromkeys(plan, tuple(plan.values())))
    assert texts(look(review(cat, {}, plan, shape=shape).to_html()), ".slots .broken") == ["a", "b"]


def test_a_run_without_a_plan_shows_the_conflict_and_the_nearest(look):
    run = solve(catalog(), {**STATE, "least": 4}, SHAPE)
    page = look(run.to_html())
    assert texts(page, "h1, .alert") == ["No legal plan", f"Conflict: {run.why_conflict}."]
    assert "The nearest plan" in texts(page, "h2")
    with pytest.raises(ValueError, match="no legal plan"):
        run.to_csv()


@pytest.mark.parametrize(
    ("shape", "plan"),
    [
        (Grid([HOSTILE], [HOSTILE] * 30, [HOSTILE]), {HOSTILE: [HOSTILE] * 30}),
        (Routes([HOSTILE], [HOSTILE]), {HOSTILE: [HOSTILE]}),
        (Order([HOSTILE] * 30), [HOSTILE] * 30),
        (Assign({HOSTILE: [HOSTILE]}), {HOSTILE: HOSTILE}),
    ],
)
def test_text_stays_text_and_a_notebook_keeps_its_own_styles(look, shape, plan):
    cat = Catalog()

    @cat.check(hard=True)
    def never(plan):
        return Fail(HOSTILE)

    judged = review(cat, {}, plan, shape=shape)
    for html in (judged.to_html(title=HOSTILE), f"<h1 id=own>Notes</h1>{judged._repr_html_()}"):
        page = look(html)
        assert page.locator("img").count() == 0
        assert HOSTILE in texts(page, ".tile")
    assert page.evaluate("getComputedStyle(own).fontSize") == "32px"


def test_routes_on_a_map(look):
    judged = review(Catalog(), {}, {"van": [1, 2]}, shape=Routes([1, 2], ["van"]))
    page = look(judged.to_html(points={1: (0, 5), 2: (10, 0)}, depot=(0, 0)))
    assert page.get_attribute(".map polyline", "points") == "0.0,50.0 0.0,0.0 100.0,50.0 0.0,50.0"
    with pytest.raises(ValueError, match="not for 2"):
        judged.to_html(points={1: (0, 5)})


@settings(max_examples=60)
@given(cases(), st.data())
def test_every_cell_or_item_is_drawn_once(case, data):
    plan = data.draw(st.sampled_from(case.plans))
    html = solve(case.catalog(), {}, case.shape, budget=50, **case.options).to_html()
    assert html.count('class="tile"') + html.count('class="tile ') == len(case.places(plan))
    assert "<h2>Plan</h2>" in review(case.catalog(), {}, plan).to_html()
