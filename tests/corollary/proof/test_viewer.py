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


FILING = """[Page 4]

Trading was steady. The Basic plan is $40 a month. Cancel any time.

Results (in millions)

| | 2019 | 2018 |
|---|---|---|
| Sales | 1,452.4 | 1,146.2 |
| Other | (16.6) | 3.1 |
"""


def filed(text=FILING, sales=1_452_400_000, price=40):
    kb = BeliefBase(strict=True)
    kb.add_document("filing", text)
    kb.cite("sales", sales, document="filing", row="Sales", column="2019")
    kb.cite("price", price, document="filing", quote=f"${price} a month")
    kb.derive("plans", lambda sales, price: sales // price, "sales", "price")
    return kb


def test_a_quote_and_a_cell_stand_in_their_places(show):
    kb = filed()
    assert "document:filing, page 4 (row 'Sales', column '2019', in millions)" in kb.proof("plans").render()
    page = show(kb.proof("plans").to_html(kb))
    card(page, "price@1").click()
    expect(page.locator(".excerpt")).to_contain_text("steady. The Basic plan is $40 a month. Cancel")
    assert page.inner_text("#panel mark") == "$40 a month" and "In filing, page 4" in page.inner_text(
        "#panel"
    )
    for html, rows in ((kb.proof("plans").to_html(kb), 3), (kb.proof("plans").to_html(), 2)):
        card(show(html), "sales@1").click()
        assert page.locator("#panel tr").count() == rows and page.inner_text("td mark") == "1,452.4"
        assert page.locator("th.leads").all_inner_texts() == ["2019", "Sales"]
        assert page.inner_text(".scale") == "Stated in millions"


def test_errors_come_first_and_the_badge_leads_to_them(show):
    kb = BeliefBase()
    keys = [kb.assume(f"guess{n}", n).key for n in range(60)]
    page = show(kb.proof(*keys).to_html(kb))
    card(page, "guess3@1").click()
    page.get_by_role("button", name="Verified, with warnings").click()
    expect(page.locator(".findings.warning")).to_be_focused()
    expect(page.get_by_text("Warnings (60)")).to_be_in_viewport()
    kb.assert_("rumour", 1, source="model:m")
    page = show(kb.proof(*keys, "rumour").to_html(kb))
    page.fill("#search", "guess")
    page.get_by_role("button", name="Verification failed").click()
    first = page.locator("#panel > :first-child")
    expect(first).to_be_focused()
    assert first.inner_text().startswith("Errors (1)") and "rumour" in first.inner_text()


IS_CUT = "nodes => nodes.some(node => node.scrollWidth > node.clientWidth)"


def test_in_a_diff_each_value_has_its_own_evidence(show):
    old = filed()
    new = filed(FILING.replace("1,452.4", "1,398.0").replace("$40", "$45"), 1_398_000_000, 45)
    old.assert_("staff", 85, source="tool:hr")
    new.assume("staff", 85)
    new.retract("price")
    page = show(old.proof("plans", "staff").diff(new.proof("plans", "staff")).to_html(new))
    assert not page.eval_on_selector_all(".value s, .value [dir]", IS_CUT)
    assert card(page, "staff@1").locator(".chip").all_inner_texts() == ["IN", "new source"]
    assert card(page, "price@1").locator(".chip").all_inner_texts() == ["OUT", "was IN"]
    card(page, "price@1").click()
    assert [page.inner_text(f".{side} blockquote") for side in ("was", "now")] == [
        "$40 a month",
        "$45 a month",
    ]
    page.fill("#search", "1452400000")
    page.keyboard.press("Enter")
    assert [page.inner_text(f".{side} mark") for side in ("was", "now")] == ["1,452.4", "1,398.0"]


def test_long_keys_back_focus_and_the_search_box(show):
    first, second = (f"company:acme-holdings-international:segment:cloud:revenue:{y}" for y in (2018, 2019))
    proof = graph({first: [], second: [first], "root": [second]})
    width = show(proof.to_html()).locator("#search").bounding_box()["width"]
    page = show(proof.to_html(title="A long title " * 40))
    assert page.locator("#search").bounding_box()["width"] == width
    assert [tail[-4:] for tail in page.locator(".card .tail").all_inner_texts()] == ["2018", "2019"]
    assert not page.eval_on_selector_all(".card .key", IS_CUT)
    card(page, "root@1").press("Enter")
    expect(page.locator("#panel")).to_be_focused()
    for year in ("2019", "2018"):
        page.locator("#panel .link", has_text=year).click()
    for title in (f"{second}@1", "root@1", "3 steps, 1 premise"):
        page.get_by_role("button", name="Back").click()
        expect(page.locator("#panel h2")).to_have_text(title)
        expect(page.locator("#panel")).to_be_focused()


def test_right_to_left_text_keeps_its_order(show):
    kb = BeliefBase()
    kb.assert_("cities", ["חיפה", "עכו"], claim="pay \u202e91\u202c now")
    kb.assert_("note", "המחיר הוא 40 USD.")
    page = show(kb.proof("cities", "note").to_html(kb))
    card(page, "cities@1").click()
    first, second = (each.bounding_box()["x"] for each in page.locator(".whole bdi").all())
    assert first < second and r"pay \u202e91\u202c now" in page.inner_text("#panel")
    card(page, "note@1").click()
    expect(page.locator(".whole")).to_have_css("direction", "rtl")
