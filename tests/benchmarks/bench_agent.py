"""A long-lived agent on a large base, and the cost of parsing replies."""

import random
import statistics
import time
import warnings
from collections import Counter
from contextlib import suppress

from corollary import Agent, BeliefBase, ContractViolation, Projector, ScriptedModel, parse_response
from corollary.contract import MAX_RESPONSE_CHARS

COMPANIES = 500
TASKS = 200
METRICS = ["revenue", "cost", "staff", "debt", "cash", "stores", "orders", "returns", "assets", "tax"]


def figures(company):
    return [f"co{company}:{metric}" for metric in METRICS]


def work(projector, scoped=False):
    """Ask one question about each of 200 companies, on a base of 5,000 beliefs."""
    rng, kb = random.Random(7), BeliefBase()
    for company in range(COMPANIES):
        for key in figures(company):
            kb.assert_(key, rng.randrange(1000, 9999), source="tool:filings")
    agent, reports = Agent(ScriptedModel(), kb, projector=projector), []
    start = time.process_time()
    for company in rng.sample(range(COMPANIES), TASKS):
        profit = kb.value(f"co{company}:revenue") - kb.value(f"co{company}:cost")
        formula = f"{{co{company}:revenue}} - {{co{company}:cost}}"
        agent.model.add(
            [
                {"type": "claim", "key": f"co{company}:profit", "formula": formula},
                {"type": "answer", "text": f"The profit of co{company} is {profit}."},
            ]
        )
        task = f"What is the profit of co{company}, from its revenue and cost?"
        reports.append(agent.run(task, scope=figures(company) if scoped else None))
        assert reports[-1].completed and not reports[-1].rejections
    return kb, reports, (time.process_time() - start) / TASKS


def long_lived():
    print(f"### {TASKS} unrelated tasks on {COMPANIES * len(METRICS):,} beliefs\n")
    print(
        "| Context | Confidence: first, last, lowest | Prompt characters: first, last, most "
        "| Answers that one retraction takes out: median, worst | CPU ms a task |\n|---|---|---|---|---|"
    )
    for name, projector, scoped in [
        ("default projector", Projector(), False),
        ("`Projector(relevant=12)`", Projector(relevant=12), False),
        ("`run(scope=...)`", Projector(), True),
    ]:
        kb, reports, seconds = work(projector, scoped)
        trust = [kb.confidence(report.key) for report in reports]
        sizes = [len(report.steps[0].prompt) for report in reports]
        resting = Counter(step.ref for report in reports for step in report.proof.premises)
        [(worst, count)] = resting.most_common(1)
        kb.retract(worst)
        assert sum(report.stale for report in reports) == count
        print(
            f"| {name} | {trust[0]:.3f}, {trust[-1]:.3f}, {min(trust):.3f} "
            f"| {sizes[0]:,}, {sizes[-1]:,}, {max(sizes):,} "
            f"| {statistics.median(resting.values()):.0f}, {count} | {seconds * 1000:.1f} |"
        )
    print("\nThe median is over the facts that at least one answer rests on.\n")


ACTION = '{"type": "claim", "key": "k", "value": 1, "follows_from": ["a"]}'
SHAPES = {
    "a list of actions": lambda size: '{"actions": [' + f"{ACTION}," * (size // (len(ACTION) + 1)) + "]}",
    "actions one after another": lambda size: f"{ACTION}\n" * (size // (len(ACTION) + 1)),
    "one long string": lambda size: '{"type": "answer", "text": "' + "ab\\n" * (size // 4) + '"}',
    "a string cut off": lambda size: '{"type": "answer", "text": "' + "ab\\n" * (size // 4),
    "prose full of brackets": lambda size: "see {this} [1] " * (size // 15) + ACTION,
    "broken objects": lambda size: '{"a": x ' * (size // 8),
    "reasoning tags": lambda size: "<think>hm</think>" * (size // 17) + ACTION,
}


def parse_seconds(text, repeats):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        with suppress(ContractViolation):
            parse_response(text)
        times.append(time.process_time() - start)
    return min(times)


def parsing():
    print("### Parsing a reply\n")
    print("| Reply | CPU ms at 100,000 characters | At 1,000,000 | Ratio (linear is 10) |\n|---|---|---|---|")
    for name, shape in SHAPES.items():
        small, large = parse_seconds(shape(100_000), 5), parse_seconds(shape(1_000_000), 2)
        print(f"| {name} | {small * 1000:.1f} | {large * 1000:.1f} | {large / small:.1f} |")
    too_long, too_deep = parse_seconds("[1] " * MAX_RESPONSE_CHARS, 3), parse_seconds("[" * 1_000_000, 3)
    print(f"\nA refusal takes {too_long * 1000:.3f} ms if too long, {too_deep * 1000:.3f} ms if too deep.")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "this agent's confidence has sunk")  # the table shows it
    long_lived()
    parsing()
