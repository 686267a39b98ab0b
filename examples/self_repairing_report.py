"""A quarterly report of 22 conclusions repairs itself after one figure is restated.

Run it with `python examples/self_repairing_report.py`. It needs no model and no network.
"""

from collections.abc import Callable
from typing import Any

from corollary import BeliefBase, rule

FILING = """Third quarter. Hardware revenue was $4.2 million. Services revenue was $2.8 million.
Cost of sales came to $3.1 million and operating expenses to $2.4 million. We employed 120 people."""
RESTATED = FILING.replace("$4.2 million", "$3.6 million")

CITED = {
    "hardware": (4_200_000, "Hardware revenue was $4.2 million"),
    "services": (2_800_000, "Services revenue was $2.8 million"),
    "cost_of_sales": (3_100_000, "Cost of sales came to $3.1 million"),
    "opex": (2_400_000, "operating expenses to $2.4 million"),
    "staff": (120, "We employed 120 people"),
}
BOOKED = {"last_revenue": 6_500_000, "last_services": 2_300_000, "cash": 9_000_000, "debt": 4_000_000}


def percent(part: float, whole: float) -> float:
    """A share, in percent to one decimal."""
    return round(100 * part / whole, 1)


def growth(now: float, before: float) -> float:
    """The change since an earlier figure, in percent."""
    return percent(now - before, before)


# Each conclusion: how it is computed, and from which keys.
CONCLUSIONS: dict[str, tuple[Callable[..., Any], str]] = {
    "revenue": (lambda hardware, services: hardware + services, "hardware services"),
    "gross_profit": (lambda revenue, cost: revenue - cost, "revenue cost_of_sales"),
    "gross_margin": (percent, "gross_profit revenue"),
    "operating_profit": (lambda gross, opex: gross - opex, "gross_profit opex"),
    "operating_margin": (percent, "operating_profit revenue"),
    "revenue_growth": (growth, "revenue last_revenue"),
    "services_growth": (growth, "services last_services"),
    "services_share": (percent, "services revenue"),
    "revenue_per_head": (lambda revenue, staff: revenue // staff, "revenue staff"),
    "opex_per_head": (lambda opex, staff: opex // staff, "opex staff"),
    "net_cash": (lambda cash, debt: cash - debt, "cash debt"),
    "runway_quarters": (lambda cash, opex: round(cash / opex, 1), "cash opex"),
    "profitable": (lambda profit: profit > 0, "operating_profit"),
    "growing": (lambda rate: rate > 0, "revenue_growth"),
    "healthy_margin": (lambda margin: margin >= 50, "gross_margin"),
    "services_booming": (lambda rate: rate >= 20, "services_growth"),
    "solvent": (lambda net: net > 0, "net_cash"),
    "may_pay_dividend": (lambda profitable, solvent: profitable and solvent, "profitable solvent"),
    "dividend": (lambda allowed, net: net // 20 if allowed else 0, "may_pay_dividend net_cash"),
    "hiring": (lambda growing: "open" if growing else "frozen", "growing"),
    "invest_in": (lambda booming: "services" if booming else "hardware", "services_booming"),
    "outlook": (
        lambda growing, healthy: "raise" if growing and healthy else "hold",
        "growing healthy_margin",
    ),
}


def write_report() -> BeliefBase:
    """The figures, each with its source, and all that follows from them."""
    kb = BeliefBase(strict=True)
    kb.add_document("filing", FILING)
    for key, (value, quote) in CITED.items():
        kb.cite(key, value, document="filing", quote=quote)
    for key, value in BOOKED.items():
        kb.assert_(key, value, source="tool:accounts")
    for key, (compute, inputs) in CONCLUSIONS.items():
        kb.derive(key, rule(compute, name=key), *inputs.split())
    kb.changes()
    return kb


def main() -> None:
    """Restate hardware revenue, and show what that changes."""
    kb = write_report()
    before = kb.proof(*CONCLUSIONS)
    print(f"The report draws {len(CONCLUSIONS)} conclusions from {len(before.premises)} figures.")
    print("Hardware revenue is restated from $4.2 million to $3.6 million.")

    kb.replace_document("filing", RESTATED)
    kb.cite("hardware", 3_600_000, document="filing", quote="Hardware revenue was $3.6 million")
    repair = kb.propagate(include_kept=True)
    after = kb.proof(*CONCLUSIONS)

    print("\nChanged:", before.diff(after), sep="\n")
    rerun = {belief.key for belief in repair.rederived}
    same = [belief.key for belief in repair.rederived if belief.revision == 1]
    untouched = [change.key for change in repair.kept]
    spared = [key for key in CONCLUSIONS if key not in rerun and key not in untouched]
    print("\nComputed again, same result:", ", ".join(same))
    print("Kept without computing, since that result held:", ", ".join(spared))
    print(f"Kept, {repair.kept[0].reason}:", ", ".join(untouched))
    print("\nWhy hiring is frozen:", kb.proof("hiring"), sep="\n")
    print("\n" + str(after.verify(kb)).splitlines()[0])


if __name__ == "__main__":
    main()
