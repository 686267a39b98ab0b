"""The proof viewer, in a real browser."""

import itertools

import pytest

from corollary import BeliefBase, Proof, ProofDiff, Source, Status
from tests.corollary.garden import START, chain, garden, graph

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect

BOXES = "cards => cards.map(card => [card.offsetLeft, card.offsetTop, card.offsetWidth, card.offsetHeight])"


@pytest.fixture(scope="module")
def tab(chromium):
    return chromium.new_page(offline=True)


@pytest.fixture
def show(tab):
    """Open a page, and fail the test on any script error, dialog or request."""
    trouble = []
    listeners = {event: lambda what: trouble.append(what) for event in ("pageerror", "dialog", "request")}
    for event, listener in listeners.items():
        tab.on(event, listener)

    def open_page(html):
        tab.goto("about:blank")
        tab.set_content(html)
        return tab

    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert trouble == []


def card(page, ref):
    return page.locator(f'.card[data-ref="{ref}"]')


def test_a_click_shows_the_justification(show):
    kb = garden()
    page = show(kb.proof("plan").to_html(kb))
    panel = page.locator("#panel")
    assert page.inner_text("#verdict").endswith("Verified")
    assert card(page, "plan@1").text_content() == "planIN'sow'model:planner0.64"
    card(page, "width@1").click()
    expect(panel.locator("blockquote")).to_have_text("12 metres wide")
    card(page, "cost@1").click()
    for text in ("{area} * {price}", "Seed costs 450", "first estimate", "No findings"):
        expect(panel).to_contain_text(text)
    panel.get_by_role("button", name="price").click()
    expect(panel).to_contain_text("tool:shop(item='clover')")
    expect(panel).to_contain_text("2030-03-08 00:00:00 UTC")


def test_failures_show_and_no_base_means_no_verdict(show):
    kb = garden()
    assert "Not checked against a base" in show(kb.proof("plan").to_html(at=START)).inner_text("#verdict")
    kb.retract("length")
    page = show(kb.proof("plan").to_html(kb))
    assert "Verification failed" in page.inner_text("#verdict")
    assert page.locator(".card.out").count() == page.locator(".card .mark.error").count() == 5
    card(page, "area@1").click()
    expect(page.locator("#panel")).to_contain_text("was OUT")


def test_search(show):
    page = show(garden().proof("plan").to_html())
    page.keyboard.type("/AREA")
    assert page.locator(".card:not(.faded) .key").all_text_contents() == ["area", "cost"]
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator("#panel h2")).to_have_text("cost@1")
    page.fill("#search", "nothing like it")
    expect(page.locator("#panel h2")).to_have_text("No step found")
    page.keyboard.press("Escape")
    assert page.locator(".faded").count() == 0


def test_markup_stays_text(show):
    markup = "</script><!--<script></title></noscript><img src=x onerror=alert(1)>\"'&amp;${x}$views\u2028é"
    key = "<b>" + "".join(char for char in markup if char not in " {}\u2028")
    kb = BeliefBase()
    kb.add_document(markup, markup)
    kb.cite(key, markup, document=markup, quote=markup, claim=markup, metadata={markup: markup})
    before = kb.proof(key)
    kb.justify("__proto__", [markup, "\ud800"], antecedents=key, source=Source.model(markup), note=markup)
    proof = kb.proof("__proto__", key)
    for html in (proof.to_html(kb), proof.to_html(title=markup), before.diff(proof).to_html()):
        assert html.isascii()
        page = show(html)
        page.locator(".card.premise").click()
        assert page.text_content("#panel .whole") == page.text_content("blockquote") == markup
        assert page.locator("img").count() == 0 and page.locator("script").count() == 2


def test_the_diff(show):
    kb = garden()
    before = kb.proof("area", "price")
    kb.assert_("length", 26, source="tool:tape", supersede=True)
    kb.propagate()
    page = show(before.diff(kb.proof("area", "extras")).to_html())
    keys = {
        change: page.locator(f".card.{change} .key").all_text_contents()
        for change in ("changed", "added", "removed")
    }
    assert keys == {"changed": ["length", "area"], "added": ["extras"], "removed": ["price"]}
    assert card(page, "area@2").locator(".value").text_content() == "300→312"
    card(page, "area@2").click()
    page.get_by_role("button", name="Before").click()
    assert page.locator(".card .key").all_text_contents() == ["width", "length", "area", "price"]
    expect(page.locator("#panel .whole")).to_have_text("300")
    with pytest.raises(ValueError, match=r"before\.diff"):
        ProofDiff().to_html()


def test_no_cards_overlap_and_each_lies_beyond_its_antecedents(show):
    needs = {
        f"k{n}": [f"k{n // 2}", f"k{n // 3}", f"k{(n * 7) % (n - 1)}"] if n > 5 else [] for n in range(40)
    }
    needs["root"] = list(needs)[20:]
    boxes = show(graph(needs).to_html()).eval_on_selector_all(".card", BOXES)
    for (x, y, width, height), (other_x, other_y, _, _) in itertools.combinations(boxes, 2):
        assert abs(x - other_x) > width or abs(y - other_y) > height
    at = dict(zip(needs, boxes, strict=True))
    pairs = [(at[need], at[key]) for key in needs for need in needs[key]]
    assert all(need[0] < user[0] for need, user in pairs) or all(need[1] > user[1] for need, user in pairs)


def test_loops_gaps_and_empty_proofs_draw(show):
    looped = graph({"a": ["b", "a"], "b": ["a", "gone"]}, Status.OUT)
    assert show(looped.to_html()).locator(".card").count() == 2
    assert "has no steps" in show(Proof((), (), START).to_html()).inner_text("#panel")


def test_two_thousand_steps(show):
    page = show(chain(2000).to_html())
    assert page.locator(".card").count() == 2000
    expect(card(page, "k1999@1")).to_be_in_viewport()
    page.fill("#search", "k12")
    page.keyboard.press("Enter")
    expect(card(page, "k12@1")).to_be_in_viewport()
    expect(page.locator("#panel h2")).to_have_text("k12@1")


def test_a_large_tree_unfolds_where_one_looks(show):
    needs = {f"k{n}": [f"k{m}" for m in range(3 * n + 1, min(3 * n + 4, 200))] for n in reversed(range(200))}
    page = show(graph(needs).to_html())
    assert page.locator(".card").count() == 1 + 3 + 9
    card(page, "k4@1").click()
    assert page.locator(".card").count() == 1 + 3 + 9 + 3
    page.fill("#search", "k199")
    expect(card(page, "k199@1")).to_be_in_viewport()
    page.click("#fold")
    assert page.locator(".card").count() == 200


def test_in_a_notebook(show):
    proof = garden().proof("plan")
    page = show(f"<h1>Notebook</h1>{proof._repr_html_()}{proof.diff(proof)._repr_html_()}")
    first, second = (page.locator("iframe").nth(n).content_frame for n in range(2))
    card(first, "cost@1").click()
    expect(first.locator("#panel")).to_contain_text("{area} * {price}")
    expect(second.locator("#panel")).to_contain_text("No differences")
    assert page.locator("style, script").count() == 0
