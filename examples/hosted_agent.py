"""An agent on a hosted model: it cites, calls tools, answers, and repairs its answer after a correction.

    python examples/hosted_agent.py              # needs the anthropic library and ANTHROPIC_API_KEY
    python examples/hosted_agent.py openai:NAME  # needs the openai library and OPENAI_API_KEY

It makes a handful of model calls, which the provider bills.
"""

import sys

from corollary import Agent, Projector, Report, tool

CONTRACT = "Supply agreement. Northwind will order 1,200 units a year. Invoices are due in 30 days."
PRICES = {"valve": 42.5}
RATES = {"USD": 1.1}


@tool(description=f"The list price of a product in euros. Products: {', '.join(PRICES)}.")
def unit_price(product: str) -> float:
    """Look up a price."""
    return PRICES[product]


@tool(description=f"How much of a currency one euro buys. Currencies: {', '.join(RATES)}.")
def exchange_rate(currency: str) -> float:
    """Look up a rate."""
    return RATES[currency]


def show(report: Report) -> None:
    """Print the answer as it stands, with its proof and the checks on it."""
    if report.answer is None:
        sys.exit(f"No answer: {report.error or 'the model did not reach one'}")
    print(report.answer, report.proof, report.verify(), sep="\n\n", end="\n\n")


def main(model: str = "anthropic:") -> None:
    """Answer, verify, correct one figure, and repair."""
    agent = Agent(
        model,
        tools=[unit_price, exchange_rate],
        documents={"contract": CONTRACT},
        projector=Projector(relevant=12),
        strict=True,
    )
    agent.on_step = lambda step: print(*step.accepted, *step.rejected, sep="\n", end="\n\n")
    report = agent.run("What is the Northwind valve contract worth a year, in dollars?")
    show(report)

    print("Sales corrects the price: Northwind pays 40 euros.")
    for belief in agent.kb.beliefs():  # the model chose the keys, so find the price by its source
        if belief.source.id == "tool:unit_price":
            agent.kb.assert_(belief.key, 40, source="human:sales", supersede=True)
    print(agent.repair(), end="\n\n")
    show(report)


if __name__ == "__main__":
    main(*sys.argv[1:2])
