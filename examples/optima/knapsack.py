"""The 0/1 knapsack, exactly. Each line of FILE is a JSON object with `values`, `weights` and `capacity`."""

from bisect import bisect_right
from fractions import Fraction
from itertools import accumulate
from typing import Any, NamedTuple

from instances import LIMITS, main
from pydantic import BaseModel, NonNegativeInt, PositiveInt

from solvi import Catalog, Question, System
from solvi.search import SearchRun, Tree, search


class Knapsack(BaseModel):
    """Item `i` is worth `values[i]` and weighs `weights[i]`."""

    values: list[NonNegativeInt]
    weights: list[PositiveInt]
    capacity: NonNegativeInt


class Packing(NamedTuple):
    """The `items` taken of the first `decided` considered. The checks do not rely on its totals."""

    items: tuple[int, ...] = ()
    decided: int = 0
    weight: int = 0
    value: int = 0


catalog = Catalog()


@catalog.fn
def worth(sack: Knapsack, packing: Packing) -> int:
    """The objective."""
    return sum(map(sack.values.__getitem__, packing.items))


@catalog.check(hard=True, then={"pack": "no"})
def fits(sack: Knapsack, packing: Packing) -> bool:
    """The items weigh too much."""
    return sum(map(sack.weights.__getitem__, packing.items)) <= sack.capacity


@catalog.rule("pack")
def pack() -> bool:
    """Whatever fits can be packed."""
    return True


system = System(catalog, [Question("pack", "Can these items be packed?", requires=["worth"])])


def packings(sack: Knapsack) -> Tree:
    """Take or leave each item in turn, the most valuable for its weight first."""
    values, weights = sack.values, sack.weights
    order = sorted(range(len(values)), key=lambda item: Fraction(values[item], weights[item]), reverse=True)
    weight_before = [0, *accumulate(weights[item] for item in order)]
    value_before = [0, *accumulate(values[item] for item in order)]

    def take_or_leave(node: Packing) -> list[Packing]:
        items, decided, weight, value = node
        if decided == len(order):
            return []
        item = order[decided]
        taken = Packing((*items, item), decided + 1, weight + weights[item], value + values[item])
        return [taken, Packing(items, decided + 1, weight, value)]

    def if_items_could_be_cut(node: Packing) -> int:
        """Dantzig's bound: fill the room that is left in order, ending with a piece of an item."""
        limit = weight_before[node.decided] + sack.capacity - node.weight
        whole = bisect_right(weight_before, limit) - 1
        value = node.value + value_before[whole] - value_before[node.decided]
        if whole < len(order):
            value += (limit - weight_before[whole]) * values[order[whole]] // weights[order[whole]]
        return value

    # Two nodes with the same totals at the same depth have the same future, whichever items they hold.
    return Tree(
        Packing(),
        take_or_leave,
        complete=lambda node: True,
        bound=if_items_could_be_cut,
        key=lambda node: node[1:],
    )


def solve(instance: dict[str, Any]) -> SearchRun:
    """Find the most valuable packing."""
    sack = Knapsack.model_validate(instance)
    if len(sack.values) != len(sack.weights):
        raise ValueError(f"there are {len(sack.values)} values but {len(sack.weights)} weights")
    tree = packings(sack)
    return search(
        system, {"sack": sack}, "pack", tree, into="packing", objective="worth", prune="fits", **LIMITS
    )


if __name__ == "__main__":
    main(system, solve, lambda run: sorted(run.best.items))
