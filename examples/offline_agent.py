"""An agent that cites a document, calls tools, answers, and repairs its answer after a correction.

It needs no key and no network: a script plays the model. Run it with `python examples/offline_agent.py`.
"""

from corollary import Agent, Projector, ScriptedModel, tool

CONTRACT = "Supply agreement. Northwind will order 1,200 units a year. Invoices are due in 30 days."


@tool
def unit_price(product: str) -> float:
    """The list price of a product in euros."""
    return {"valve": 42.5}[product]


@tool
def exchange_rate(currency: str) -> float:
    """How much of a currency one euro buys."""
    return {"USD": 1.1}[currency]


GATHER = [
    {"type": "cite", "document": "contract", "quote": "order 1,200 units", "key": "units", "value": 1200},
    {"type": "call_tool", "tool": "unit_price", "args": {"product": "valve"}, "key": "price"},
    {"type": "call_tool", "tool": "exchange_rate", "args": {"currency": "USD"}, "key": "rate"},
]
MISCALCULATE = [{"type": "claim", "key": "worth", "formula": "{units} * {price} * {rate}", "value": 51000}]
CONCLUDE = [
    {"type": "claim", "key": "worth", "formula": "round({units} * {price} * {rate})"},
    {"type": "answer", "text": "The contract is worth $56,100 a year."},
]
RESTATE = [{"type": "claim", "key": "answer", "value": "The contract is worth $52,800 a year."}]


def main() -> None:
    """Answer, verify, correct one figure, and repair."""
    agent = Agent(
        ScriptedModel([GATHER, MISCALCULATE, CONCLUDE, RESTATE]),
        tools=[unit_price, exchange_rate],
        documents={"contract": CONTRACT},
        strict=True,
        projector=Projector(relevant=12),
        recompute_formulas=True,
        on_step=lambda step: print(f"step {step.index}:", *step.accepted, *step.rejected, sep="\n  "),
    )
    report = agent.run("What is the Northwind valve contract worth a year, in dollars?")
    print(f"\n{report.answer}\n\n{report.proof}\n\n{report.verify()}")

    print("\nSales corrects the price: Northwind pays 40 euros.")
    agent.kb.assert_("price", 40, source="human:sales", supersede=True)
    print(agent.repair())
    print(f"\n{report.answer}\n\n{report.verify(raise_on_error=True)}")


if __name__ == "__main__":
    main()
