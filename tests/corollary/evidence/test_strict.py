"""What a strict base refuses, and that another base accepts the same with a warning."""

import pytest

from corollary import Agent, BeliefBase, CitationError, FigureError, Proof, ScriptedModel

REPORT = """Revenue was $4.2 million, on 15 valves. Margin was 17.5%.

Results (in millions, except per share data)

| | 2019 | 2018 |
|---|---|---|
| Sales | 1,452.4 | 1,146.2 |
| Other | (16.6) | 3.1 |
| Earnings per share | 1.25 | 1.10 |
"""


def base(text=REPORT, strict=True):
    kb = BeliefBase(strict=strict)
    kb.add_document("report", text)
    return kb


def cites(text, value, **where):
    try:
        kb = base(text)
        kb.cite("x", value, document="report", **(where or {"quote": text}))
    except CitationError:
        return False
    assert not kb.proof("x").verify(kb).warnings and kb.proof("x").verify(kb).ok
    assert Proof.from_json(kb.proof("x").to_json()).verify(strict=True).ok
    return True


@pytest.mark.parametrize(
    ("text", "stated", "unstated"),
    [
        ("Sales were 16.6", [16.6], [-16.6, 16_600, 0.166, 16.64]),
        ("It was minus 5 degrees", [-5], [5]),
        ("Sales fell 5% in the year", [-5, 5, -0.05, 0.05], [5000]),
        ("Sales fell to 500", [500], [-500]),
        ("a net loss of $3.1 million", [-3.1, -3_100_000, 3_100_000], [3100, -3.1e9]),
        ("We sold 15 valves", [15], [15_000_000]),
        ("a pipe of 15 m", [15], [15_000_000]),
        ("£15m of debt", [15, 15e6], [15e3]),
        ("Rs 2.5 crore and 3 lakh", [25e6, 300_000], [2.5e6]),
        ("売上高は1億2000万円", [120_000_000], [2000, 1e8]),
        ("Units 525 742", [525, 742, 525_742], [52]),
        ("SKU1,525,742", [525, 742], [1]),
        ("from $5 to $7 million", [5e6, 7e6], [5e3]),
    ],
)
def test_a_quote_states_its_sign_and_its_scale(text, stated, unstated):
    assert [value for value in stated + unstated if cites(text, value)] == stated


@pytest.mark.parametrize(
    ("words", "factor"),
    [
        *[(w, 1e3) for w in ("in thousands", "$'000", "£000", "US$ ’000", "(000s)", "TEUR", "€k", "千円")],
        *[
            (w, 1e6)
            for w in ("$m", "£ million", "RMB in millions", "EUR mn", "MSEK", "Mio. €", "RMB'Million")
        ],
        *[
            (w, 1e6)
            for w in ("(Dollars in Millions)", "USDm", "US$M", "Millions of yen", "単位:百万円", "$MM")
        ],
        *[(w, 1e9) for w in ("€bn", "in billions of dollars", "NT$ billion")],
        ("₹ in lakhs", 1e5),
        ("Rs. crore", 1e7),
        ("万元", 1e4),
        ("億円", 1e8),
        *[(w, 1) for w in ("RMB", "RPM", "MRP", "Mrs", "Form M", "Length (m)", "Over $5 million", "Item")],
    ],
)
@pytest.mark.parametrize("place", ["corner", "column", "lead-in"])
def test_a_table_states_one_scale(words, factor, place):
    at = {place: words}.get
    text = (
        f"Results ({at('lead-in', 'audited')})\n\n| {at('corner', '')} | 2019 {at('column', '')} |\n|-|-|\n"
    )
    factors = {1, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9}
    found = {each for each in factors if cites(text + "| Sales | 42 |", 42 * each, row="Sales", column=2)}
    assert found == {1, factor}


@pytest.mark.parametrize(
    ("value", "where", "says"),
    [
        (16.6, {"row": "Other", "column": "2019"}, "the cell holds -16.6"),
        (-1452.4, {"row": "Sales", "column": "2019"}, "the cell holds 1,452.4"),
        (1_452_400, {"row": "Sales", "column": "2019"}, "1,452,400,000 at its stated scale"),
        (1_250_000, {"row": "Earnings per share", "column": "2019"}, "the cell holds 1.25"),
        (1452.4, {"row": "Sales", "column": "2019", "claim": "Sales in 2018"}, "names 2018"),
        (1452.4, {"quote": "| Sales | 1,452.4 | 1,146.2 |", "claim": "Sales in FY18"}, "names 2018"),
        (4200, {"quote": "$4.2 million"}, "4,200,000 at its stated scale"),
        (4.2e6, {"quote": "$4.2 million", "claim": "Revenue was $4.2 billion"}, "4.2 billion"),
    ],
)
def test_what_strict_refuses_in_a_citation_the_default_warns_of(value, where, says):
    with pytest.raises(CitationError, match=says):
        base().cite("x", value, document="report", **where)
    kb = base(strict=False)
    kb.cite("x", value, document="report", **where)
    report = kb.proof("x").verify(kb)
    assert report.ok and says in report.warnings[0].message
    assert says in kb.proof("x").verify(kb, strict=True).errors[0].message


def test_a_stored_citation_that_overlooked_a_worded_minus_is_a_warning():
    kb = base("Store at minus ten degrees, or -4 in transit.", strict=False)
    with pytest.raises(CitationError):
        kb.cite("x", 10, document="report", quote="minus ten degrees")
    kb.cite("x", 10, document="report", quote="minus ten degrees", check_value=False)
    kb.cite("y", 4, document="report", quote="4 in transit", check_value=False)
    assert kb.proof("x").verify().ok and not kb.proof("x").verify(kb, strict=True).ok
    report = kb.proof("x", "y").verify(kb)
    assert [[each.ref for each in found] for found in (report.warnings, report.errors)] == [["x@1"], ["y@1"]]


def run(*actions, task="What changed?", strict=True):
    cited = [
        {"type": "cite", "document": "report", "key": "revenue", "value": 4.2e6, "quote": "$4.2 million"},
        {
            "type": "cite",
            "document": "report",
            "key": "new",
            "value": 1452.4,
            "row": "Sales",
            "column": "2019",
        },
        {"type": "cite", "document": "report", "key": "old", "value": 1146.2, "row": 2, "column": 3},
        {"type": "cite", "document": "report", "key": "other", "value": -16.6, "row": 3, "column": 2},
        {"type": "cite", "document": "report", "key": "margin", "value": 17.5, "quote": "17.5%"},
    ]
    agent = Agent(ScriptedModel([cited, list(actions)]), documents={"report": REPORT}, strict=strict)
    return agent.run(task, max_steps=2)


def claim(formula, value=None):
    return {"type": "claim", "key": "result", "formula": formula, "value": value}


def answer(text):
    return {"type": "answer", "text": text}


@pytest.mark.parametrize(
    ("actions", "says"),
    [
        ([claim("{revenue} - 3100000"), answer("Done")], "3,100,000 in its formula"),
        ([claim("{revenue} - 3 * 10 ** 6"), answer("Done")], "3,000,000 in its formula"),
        ([answer("Revenue was forty million dollars")], "write it in digits"),
        ([answer("Revenue was 1950 dollars")], "states 1950"),
        ([answer("Margin was 1,750%")], "states 1750"),
        ([answer("Margin was 0.175%")], "states 0.175"),
        ([answer("Other income was $16.6 million")], "states 16.6"),
        ([answer("Revenue was $4.2 billion")], "4.2 billion"),
        ([answer("Revenue was -$4.2 million")], "states -4.2"),
        ([claim("{new} - {old}"), answer("Up $306.2 thousand")], "306.2 thousand"),
        ([claim("{new} / {old}"), answer("It is 1.27 million")], "1.27 million"),
        ([{"type": "claim", "key": "result", "value": 999.5}, answer("Done")], "needs a formula"),
    ],
)
def test_what_strict_refuses_in_a_conclusion_the_default_warns_of(actions, says):
    assert says in run(*actions).rejections[0]
    lenient = run(*actions, strict=False)
    assert not lenient.rejections and lenient.verify().ok
    assert says in lenient.verify().warnings[0].message and not lenient.verify(strict=True).ok


@pytest.mark.parametrize("strict", [True, False])
@pytest.mark.parametrize(
    ("actions", "task"),
    [
        ([claim("{new} - {old}", 306.2), answer("Sales rose by $306.2 million, or $0.3 billion.")], "Why?"),
        ([claim("({new} / {old} - 1) * 100", 26.7), answer("Up 26.7% from 2018 to 2019.")], "Growth?"),
        ([claim("({old} - {new}) / {new}"), answer("That is 21.1% lower, or -21.1%.")], "Growth?"),
        ([claim("{revenue} * 1.075"), answer("At 1.075 times, $4.5 million.")], "Multiply it by 1.075"),
        ([claim("{revenue} * (1 + 0.075)"), answer("With 7.5% more, $4,515,000.")], "Add 7.5% to revenue"),
        ([claim("{old} - {new}"), answer("That is $306.2 million under budget.")], "Why?"),
        ([answer("By Note 14 of the 10-K, COVID-19 led to a charge of $16.6 million in 53 weeks.")], "Why?"),
        ([claim("{revenue} * {margin} / 100"), answer("17.5%, or 0.175 of it, is $735,000.")], "Profit?"),
        ([claim("{revenue} / 365 * 7"), answer("About $80,548 a week.")], "Weekly?"),
    ],
)
def test_right_answers_pass_clean(actions, task, strict):
    report = run(*actions, task=task, strict=strict)
    assert not report.rejections and report.verify().ok and not report.verify().warnings
    assert Proof.from_json(report.proof.to_json()).verify(strict=True).ok


@pytest.mark.parametrize("strict", [True, False])
def test_a_rounded_result_is_right_and_the_exact_one_is_stored(strict):
    report = run(claim("({new} / {old} - 1) * 100", 26.7), answer("Done"), strict=strict)
    assert report.kb.value("result") == (1452.4 / 1146.2 - 1) * 100
    assert report.kb.ledger.record_of("model:scripted").wrong == 0
    assert "evaluates to" in run(claim("({new} / {old} - 1) * 100", 26.8), strict=strict).rejections[0]


def test_a_repair_hears_why_it_was_refused():
    def restated(text):
        return [{"type": "claim", "key": "answer", "value": text}]

    kb = base()
    kb.assert_("cash", 4_200_000)
    model = ScriptedModel([[answer("$4.2 million")], restated("$5.1 billion"), restated("$5.1 million")])
    report = (agent := Agent(model, kb)).run("How much cash?")
    kb.assert_("cash", 5_100_000, supersede=True)
    agent.repair()
    assert report.answer == "$5.1 million" and "'5.1 billion'" in model.calls[-1].prompt


def test_every_way_to_make_a_base_takes_strict(tmp_path):
    base().save(tmp_path / "kb.json")
    assert not BeliefBase.load(tmp_path / "kb.json").strict
    with BeliefBase.open(tmp_path / "kb.jsonl", strict=True) as durable:
        for kb in (BeliefBase.load(tmp_path / "kb.json", strict=True), durable):
            kb.assert_("a", 100)
            with pytest.raises(FigureError):
                kb.justify("b", 37, antecedents="a", source="model:m", formula="{a} - 63")
            assert Agent(ScriptedModel(), kb).kb.strict and "b" not in kb
