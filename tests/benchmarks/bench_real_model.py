"""Ten small tasks through a real model. It is no part of `make bench`, since it needs a server.

    python -m llama_cpp.server --model MODEL.gguf --n_ctx 4096
    python tests/benchmarks/bench_real_model.py http://127.0.0.1:8000/v1 [-v] [TASK NUMBER ...]

It uses only what the first release had, so it also runs against that.
"""

import re
import sys

from openai import OpenAI

from corollary import Agent, ContractViolation, OpenAIModel, parse_response

MAX_STEPS, MAX_TOKENS = 5, 200


def price(product: str) -> float:
    """The price of one unit of a product, in euros."""
    return {"valve": 42.5, "pump": 310.0, "hose": 8.0}[product.lower().rstrip("s")]


def stock(product: str) -> int:
    """How many units of a product are in stock."""
    return {"valve": 137, "pump": 26, "hose": 540}[product.lower().rstrip("s")]


def temperature(city: str) -> int:
    """The temperature in a city now, in degrees Celsius."""
    return {"oslo": 14, "rome": 31}[city.lower()]


def order_status(order: int) -> str:
    """The status of an order."""
    return {1043: "shipped", 1044: "cancelled"}[order]


LEASE = {"lease": "The flat has three rooms. The rent is 1250 euros a month. The deposit is 3400 euros."}
REPORT = {"report": "The company has 85 employees. Revenue was 920 euros and costs were 610 euros."}
ORDER = {"order": "Dear supplier, please send us 15 valves by Friday."}

# Each task with its tools, its documents, and what a right answer states.
TASKS = [
    ("What is the price of a valve?", [price], {}, 42.5),
    ("How many pumps are in stock?", [price, stock], {}, 26),
    ("What is the temperature in Rome?", [temperature, price], {}, 31),
    ("What is the status of order 1043?", [order_status], {}, "shipped"),
    ("What is the monthly rent?", [], LEASE, 1250),
    ("How many employees does the company have?", [], REPORT, 85),
    ("How large is the deposit?", [], LEASE, 3400),
    ("What do 4 pumps cost?", [price], {}, 1240),
    ("What was the profit, that is revenue minus costs?", [], REPORT, 310),
    ("What do the valves in the order cost in total?", [price], ORDER, 637.5),
]


def states(answer, expected):
    if isinstance(expected, str):
        return expected in answer.lower()
    return expected in map(float, re.findall(r"\d+(?:\.\d+)?", answer.replace(",", "")))


def is_malformed(step):
    try:
        return bool(parse_response(step.response).errors)
    except ContractViolation:
        return True  # also a reply that was cut off


def main(url, *options):
    chosen = [int(option) for option in options if option.isdigit()] or range(1, len(TASKS) + 1)
    client = OpenAI(base_url=url, api_key="unused", timeout=1800, max_retries=0)
    model = OpenAIModel("local", client=client, temperature=0, max_tokens=MAX_TOKENS)
    rows = []
    for number in chosen:
        task, tools, documents, expected = TASKS[number - 1]
        report = Agent(model, tools=tools, documents=documents, max_steps=MAX_STEPS).run(task)
        checked = report.verify() if report.completed else None
        right = report.completed and states(report.answer, expected)
        verified = bool(checked and checked.ok and not checked.warnings)
        malformed = sum(map(is_malformed, report.steps))
        rows.append((report.completed, right, verified, right and verified, malformed, len(report.steps)))
        print(f"{number}. {task} -> {report.answer!r} (right: {right}, verified: {verified})", flush=True)
        for step in report.steps if "-v" in options else ():
            print("   ", " ".join(step.response.split()), *step.rejected, sep="\n    ", flush=True)
    print("\n| Answered | Right | Verified with no warning | Both | Malformed replies | Replies |")
    print(
        "|---|---|---|---|---|---|\n|",
        " | ".join(str(sum(column)) for column in zip(*rows, strict=True)),
        "|",
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
