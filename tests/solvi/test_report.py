import json
from dataclasses import dataclass
from datetime import date
from enum import Enum
from html import unescape
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from solvi import Answer, Catalog, Fail, Question, Quote, System
from solvi.planning import Order, solve
from solvi.report.blocks import Outline, Section, Table
from solvi.report.markdown import to_markdown
from solvi.report.values import value_text
from solvi.search import search
from solvi.storage import open_storage
from tests.solvi.worlds import booking, function
from tracecore import encode
from tracecore.support import printable

HOSTILE = '</title></style><script>alert(1)</script><img src=x> | "[a](//b)" **c** \x1b[31m\n# d'
OPTIONS = [HOSTILE, *"abcdefghi"]


def hostile_system():
    cat = Catalog()

    @cat.extract
    def word(doc):
        return Quote(doc[:5], 0, 5, confidence=0.5)

    @cat.check
    def polite(word, doc):
        return Fail(doc)

    @cat.rule(HOSTILE)
    def pick(word, number):
        return OPTIONS[number]

    return System(cat, [Question(HOSTILE, HOSTILE, Answer.choice(OPTIONS))])


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    hours, system = count(1_800_000_000, 3600), hostile_system()
    with open_storage(tmp_path_factory.mktemp("report") / "d.jsonl", clock=lambda: next(hours)) as store:
        store.save_many(system.ask({"doc": HOSTILE, HOSTILE: 1, "number": n % 11}) for n in range(33))
        yield store


def test_a_decision_in_each_format():
    response = hostile_system().ask({"doc": "Hello there", "number": 1})
    data = json.loads(json.dumps(response.report("data")))
    assert data["answers"][HOSTILE]["answer"] == "a"
    assert [step["name"] for step in data["steps"]][:2] == ["word", "polite"]
    assert (
        "| 1 | extract | word | 'Hello' | quotes 'Hello' at doc\\[0:5\\]; confidence 0.50 |"
        in response.report()
    )
    assert ">Hello there; reads word, doc</span></td>" in response.report(format="html")
    with pytest.raises(ValueError, match="'pdf'"):
        response.report("pdf")


@given(st.text(st.sampled_from("ab1 _*`[]()<>|\\&#;!~:/.w\n\x1b\u202e"), min_size=1).map("a{}z".format))
def test_markdown_gives_any_text_back_as_text(text):
    report = Outline(text, {}, [text], [Section(text, [Table(["x"], [[text]])])])
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(to_markdown(report))
    inline = [[(part.type, part.content) for part in token.children] for token in tokens if token.children]
    assert inline == [[("text", printable(text))]] * 3 + [[("text", "x")], [("text", printable(text))]]


def test_values_read_well_without_their_classes():
    class Size(Enum):
        BIG = 2

    @dataclass
    class Room:
        size: Size
        since: date

    Size.__qualname__, Room.__qualname__ = "Size", "Room"
    value = {"z": Room(Size.BIG, date(2026, 1, 2)), "a": 10**5000}
    assert (
        value_text(encode(value)) == "{'z': Room(size=Size(2), since=2026-01-02), 'a': <a very large number>}"
    )
    assert len(value_text(["x" * 10**5] * 100)) < 5000


def test_a_report_on_nothing_says_so(store):
    assert "No stored decision matches" in store.report(until=0)
    assert "No stored decision matches" in unescape(store.report(until=0, format="html"))


def test_the_pages_in_a_browser(store, chromium):
    page, trouble = chromium.new_page(offline=True, viewport={"width": 400, "height": 800}), []
    for event in ("console", "dialog", "request"):
        page.on(event, lambda what: trouble.append(what))
    for html in (store.last().response().report("html"), store.report(format="html")):
        page.set_content(html)
        assert page.locator("script, img, a").count() == 0
        assert printable(HOSTILE) in page.inner_text("main")
        assert page.evaluate("document.documentElement.scrollWidth") == 400
    assert page.locator("figure li").all_inner_texts() == [
        printable(HOSTILE),
        *"abcdef",
        "3 more",
        "(abstained)",
    ]
    heights = page.eval_on_selector_all("rect", "bars => bars.map(bar => bar.getBoundingClientRect().height)")
    assert heights == [page.locator("svg").bounding_box()["height"]] * 33
    assert trouble == []


def test_on_a_phone_and_from_right_to_left(chromium):
    catalog = Catalog()

    @catalog.rule("go")
    def go(cities, note):
        return True

    system = System(catalog, [Question("go", "Go?", Answer.yes_no())])
    page = chromium.new_page(offline=True, viewport={"width": 375, "height": 800})
    page.set_content(system.ask({"cities": ["חיפה", "עכו"], "note": "pay \u202e91"}).report("html"))
    why = page.locator('td[data-label="Why"]').first.bounding_box()
    assert why["width"] > 280 and why["x"] + why["width"] <= 375
    first, second = (each.bounding_box()["x"] for each in page.locator("code bdi").all())
    assert first < second and r"pay \u202e91" in page.inner_text("main") and "\u202e" not in page.content()


@pytest.fixture
def runs(tmp_path):
    system = booking(storage=tmp_path / "runs.jsonl")
    for options in ({"objective": "end"}, {"objective": "end", "maximize": False, "budget": 1}, {}):
        search(system, {"length": 2}, "book", [9, 15, 16], into="start", **options)
    search(system, {"length": 9}, "book", [9], into="start")
    catalog = Catalog()
    catalog.cost(function("first", ["plan"], lambda plan: plan[0]))
    solve(catalog, {}, Order([3, 2]), storage=system.storage)
    return system.storage


def test_searches_and_plans_are_listed_with_their_objective_and_exactness(runs):
    text = runs.report()
    for row in (
        "| book: most end | 17 | exact |",
        "| book: least end | 11 | not exact | the budget of 1 asks stopped",
        "| book: first accepted | found | exact |",
        "| book: first accepted | none found | exact |",
        "| least cost | 2 | exact |",
        "4 (3 exact)",
    ):
        assert row in text


def test_filters_apply_to_searches_and_plans(runs):
    def counts(**filters):
        data = runs.report(format="data", **filters)
        return data["decisions"], data["searches"]["count"], data["plans"]["count"]

    assert (counts(), counts(question="book"), counts(question="other")) == ((3, 4, 1), (3, 4, 0), (0, 0, 0))
    assert (counts(until=0), counts(since=0), counts(status="ok")) == ((0, 0, 0), (3, 4, 1), (3, 0, 0))
