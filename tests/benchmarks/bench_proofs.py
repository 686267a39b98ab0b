"""Proofs: forged edits caught (beside the peer), every method on a deep chain, and the viewer at size."""

import copy
import os
import shutil
import subprocess
import sys
import time
from datetime import timedelta

from corollary import BeliefBase, Proof

DEPTH = 100_000
VIEWER_STEPS = 2000

# The step to edit, the path inside it, and what to put there.
FORGERIES = [
    ("note", "belief.value", "approved"),
    ("note", "belief.source.name", "director"),
    ("note", "justification.source.name", "director"),
    ("length", "belief.value", 26),
    ("length", "justification.source.kind", "human"),
    ("length", "justification.valid_until", None),
    ("area", "justification.rule", "unheard_of"),
    ("area", "justification.antecedents", ["length@1", "width@1"]),
    ("cost", "justification.formula", "450"),
    ("cost", "justification.formula", None),
    ("plan", "belief.value", "sell"),
    ("plan", "justification.antecedents", ["cost@1"]),
]


def forgeries_caught():
    """Uses only what the peer has too."""
    kb = BeliefBase()
    kb.assert_("width", 12, source="tool:tape")
    kb.assert_("length", 25, source="tool:tape", ttl=timedelta(days=1))
    kb.assert_("note", "pending", source="human:clerk")
    kb.derive("area", lambda width, length: width * length, "width", "length")
    kb.justify("cost", 450, antecedents=["area"], source="model:m", formula="{area} * 1.5")
    kb.justify("plan", "sow", antecedents=["cost", "note"], source="model:m")
    honest = kb.proof("plan").to_dict()
    assert Proof.from_dict(honest).verify(kb).ok
    caught = 0
    for key, path, value in FORGERIES:
        data = copy.deepcopy(honest)
        place = next(step for step in data["steps"] if step["belief"]["key"] == key)
        *parents, name = path.split(".")
        for parent in parents:
            place = place[parent]
        place[name] = value
        caught += not Proof.from_dict(data).verify(kb).ok
    return caught


def balance(periods):
    kb = BeliefBase()
    kb.assert_("cash:0", 0, source="tool:bank")
    for period in range(1, periods):
        before = f"cash:{period - 1}"
        kb.justify(
            f"cash:{period}", period, antecedents=[before], source="model:m", formula=f"{{{before}}} + 1"
        )
    return kb, f"cash:{periods - 1}"


def totals(steps, fan_in):
    kb = BeliefBase()
    keys = [f"item:{index}" for index in range(steps - (steps - 1) // fan_in)]
    for key in keys:
        kb.assert_(key, 1, source="tool:till")
    while len(keys) > 1:
        inputs, keys = keys[:fan_in], [*keys[fan_in:], f"sum:{len(kb)}"]
        kb.derive(keys[-1], total, *inputs)
    return kb, keys[0]


def total(*amounts):
    return sum(amounts)


def seconds(job):
    start = time.process_time()
    job()
    return time.process_time() - start


def method_times(depth):
    kb, root = balance(depth)
    proof = kb.proof(root)
    text = proof.to_json(indent=None)
    jobs = {
        "build": lambda: kb.proof(root),
        "verify": lambda: proof.verify(kb).raise_for_errors(),
        "render": proof.render,
        "to_mermaid": proof.to_mermaid,
        "to_dot": proof.to_dot,
        "to_html": proof.to_html,
        "to_json": proof.to_json,
        "from_json": lambda: Proof.from_json(text),
        "digest": lambda: proof.digest,
        "diff": lambda: proof.diff(proof),
    }
    return {name: seconds(job) for name, job in jobs.items()}


def print_forgeries():
    print(f"| Edits of a proof's JSON that fail `verify(kb)` | Of {len(FORGERIES)} |\n|---|---:|")
    print(f"| corollary | {forgeries_caught()} |")
    if peer := os.environ.get("PEER_PYTHON"):
        print(f"| peer | {int(subprocess.check_output([peer, __file__, '--forgeries']))} |")


def print_depth():
    small, large = method_times(DEPTH // 10), method_times(DEPTH)
    print(f"\n| On a chain {DEPTH:,} deep | CPU seconds | Times a tenth of the depth |\n|---|---:|---:|")
    for name in large:
        print(f"| `{name}` | {large[name]:.2f} | {large[name] / small[name]:.1f} |")


def print_viewer(browser):
    print("\n| Viewer | Steps | Page, kB | Open, s | Search, s | Click, s |\n|---|---:|---:|---:|---:|---:|")
    shapes = {
        "chain": balance(VIEWER_STEPS),
        "tree": totals(VIEWER_STEPS, 4),
        "one wide step": totals(VIEWER_STEPS, VIEWER_STEPS - 1),
    }
    for shape, (kb, root) in shapes.items():
        proof, page = kb.proof(root), browser.new_page()
        html = proof.to_html(kb)
        times = []
        for action, arguments in (
            (page.set_content, [html]),
            (page.fill, ["#search", ":77"]),
            (page.click, [".card:not(.faded)"]),
        ):
            start = time.perf_counter()
            action(*arguments)
            page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            times.append(f"{time.perf_counter() - start:.2f}")
        print(f"| {shape} | {len(proof):,} | {len(html) // 1000:,} | {' | '.join(times)} |")
        page.close()


def main():
    print_forgeries()
    print_depth()
    if chromium := shutil.which("chromium"):
        from playwright.sync_api import sync_playwright

        with sync_playwright() as playwright:
            print_viewer(playwright.chromium.launch(executable_path=chromium))


if __name__ == "__main__":
    if "--forgeries" in sys.argv:
        print(forgeries_caught())
    else:
        main()
