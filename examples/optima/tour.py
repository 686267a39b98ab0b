"""The shortest closed tour, exactly. Each line of FILE is a JSON object with a matrix of `distances`."""

from collections import Counter
from itertools import pairwise
from typing import Any

from instances import LIMITS, main
from pydantic import BaseModel, Field

from solvi import Catalog, Question, System
from solvi.search import SearchRun, Tree, search

Matrix = list[list[int]]
Path = tuple[int, ...]


class Roads(BaseModel):
    """`distances[a][b]` is the way from city `a` to city `b`."""

    distances: Matrix = Field(min_length=1)


catalog = Catalog()


@catalog.fn
def length(roads: Roads, path: Path) -> int:
    """The objective: along the path and back to its start."""
    return sum(roads.distances[a][b] for a, b in pairwise(path + path[:1]))


@catalog.check(hard=True, then={"tour": "no"})
def each_city_once(roads: Roads, path: Path) -> bool:
    """A city is missed or visited twice."""
    return sorted(path) == list(range(len(roads.distances)))


@catalog.rule("tour")
def tour() -> bool:
    """Any path through all the cities closes into a tour."""
    return True


system = System(catalog, [Question("tour", "Is this a tour?", requires=["length"])])


def relaxed(way: Matrix, tolls: list[int], last: int, left: frozenset[int]) -> tuple[int, Counter[int]]:
    """A lower bound on going from `last` through all of `left` to city 0, and each city's surplus of roads.

    Such a route enters `left`, joins its cities and leaves, so it is no shorter than the cheapest way in,
    spanning tree and way out. Held and Karp sharpen that with tolls, which a real route pays twice in each
    city whatever its order, so they can be charged on every road and taken off again.
    """

    def price(a: int, b: int) -> int:
        return min(way[a][b], way[b][a]) + tolls[a] + tolls[b]

    total, surplus = -tolls[last] - tolls[0] - 2 * sum(tolls[city] for city in left), Counter[int]()
    roads = [min((price(end, city), city, end) for city in left) for end in (last, 0)]
    joined, *others = left
    gaps = [(price(joined, city), city, joined) for city in others]
    while gaps:  # Prim's method
        roads.append(min(gaps))
        joined = roads[-1][1]
        gaps = [min(gap, (price(joined, gap[1]), gap[1], joined)) for gap in gaps if gap[1] != joined]
    surplus.subtract(2 * [*left])
    for cost, *ends in roads:
        total += cost
        surplus.update(city for city in ends if city in left)
    return total, surplus


def good_tolls(way: Matrix) -> list[int]:
    """Raise the toll where the relaxation has too many roads, lower it where too few. Any tolls are sound."""
    tolls, step = [0] * len(way), max(map(max, way)) / 10
    while step >= 1 and len(way) > 1:
        surplus = relaxed(way, tolls, 0, frozenset(range(1, len(way))))[1]
        tolls = [toll + int(step) * surplus[city] for city, toll in enumerate(tolls)]
        step *= 0.95
    return tolls


def paths(way: Matrix) -> Tree:
    """Every path from city 0, the nearest next city first."""
    cities, tolls = frozenset(range(len(way))), good_tolls(way)
    nearest = [sorted(cities, key=row.__getitem__) for row in way]

    def at_least(path: Path) -> int:
        left = cities.difference(path)
        rest = relaxed(way, tolls, path[-1], left)[0] if left else way[path[-1]][0]
        return sum(way[a][b] for a, b in pairwise(path)) + rest

    return Tree(
        (0,), lambda path: [(*path, city) for city in nearest[path[-1]] if city not in path], bound=at_least
    )


def solve(instance: dict[str, Any]) -> SearchRun:
    """Find the shortest tour."""
    roads = Roads.model_validate(instance)
    if any(len(row) != len(roads.distances) for row in roads.distances):
        raise ValueError("distances must have as many columns as rows")
    tree = paths(roads.distances)
    return search(
        system, {"roads": roads}, "tour", tree, into="path", objective="length", maximize=False, **LIMITS
    )


if __name__ == "__main__":
    main(system, solve, lambda run: list(run.best))
