"""The picture's plots, in SVG: the cost over time, and routes on a map."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...report.tags import Html, tag
from ...support.wording import show
from .drawing import hue
from .record import amount_text, text_of

MAX_STEPS = 500
Point = Sequence[float]


def cost_over_time(history: Sequence[tuple[float, Any]], seconds: float) -> Html:
    """Each improvement as a step down. The labels are HTML, so that they do not shrink on a phone."""
    steps = [*history[: -1 : len(history) // MAX_STEPS + 1], history[-1]]
    (began, first), (found, last) = history[0], history[-1]
    end, drop = max(seconds, found) or 1, float(first - last) or 1
    points = [(100 * when / end, 100 * float(first - cost) / drop) for when, cost in steps]
    path = f"M{points[0][0]:.2f} 0" + "".join(f"H{x:.2f}V{y:.2f}" for x, y in points[1:]) + "H100"
    line = tag(
        "svg",
        tag("path", d=f"{path}V108H{points[0][0]:.2f}Z", class_="area"),
        tag("path", d=path, class_="line"),
        viewBox="0 0 100 108",
        preserveAspectRatio="none",
        role="img",
        aria_label="The cost of the best plan over time",
    )
    costs = tag("div", tag("span", amount_text(first)), tag("span", amount_text(last)), class_="y")
    times = tag("div", tag("span", "0 s"), tag("span", f"{end:.3g} s"), class_="x")
    caption = f"The first legal plan came after {began:.2f} s, and the best after {found:.2f} s."
    return tag(
        "figure", tag("div", costs, line, times, class_="plot"), tag("figcaption", caption, class_="note")
    )


def route_map(plan: Mapping[Any, Sequence[Any]], points: Any, depot: Point | None) -> Html:
    """Each route as a line through its items' points, from the depot and back if there is one."""

    def point(item: Any) -> tuple[float, float]:
        try:
            x, y = points[item]
            return float(x), -float(y)  # in SVG, y grows downwards
        except (LookupError, TypeError, ValueError):
            raise ValueError(f"points must give an (x, y) for each item, but not for {show(item)}") from None

    home = [] if depot is None else [(float(depot[0]), -float(depot[1]))]
    routes = [[point(item) for item in route] for route in plan.values()]
    xs, ys = zip(*[*home, *(stop for route in routes for stop in route)] or [(0, 0)], strict=True)
    left, top = min(xs), min(ys)
    scale = 100 / (max(max(xs) - left, max(ys) - top) or 1)

    def at(stop: tuple[float, float]) -> tuple[float, float]:
        return round((stop[0] - left) * scale, 2), round((stop[1] - top) * scale, 2)

    shapes = []
    for number, (route, items) in enumerate(zip(routes, plan.values(), strict=True)):
        line = tag("polyline", points=" ".join(f"{x},{y}" for x, y in map(at, [*home, *route, *home])))
        dots = [
            tag("circle", tag("title", text_of(item)), cx=x, cy=y, r=0.9)
            for item, (x, y) in zip(items, map(at, route), strict=True)
        ]
        shapes.append(tag("g", line, *dots, style=hue(number)))
    shapes += [
        tag("rect", tag("title", "depot"), x=x - 1.4, y=y - 1.4, width=2.8, height=2.8)
        for x, y in map(at, home)
    ]
    width, height = at((max(xs), max(ys)))
    view = f"-3 -3 {width + 6} {height + 6}"
    return tag("svg", *shapes, viewBox=view, class_="map", role="img", aria_label="The routes on a map")
