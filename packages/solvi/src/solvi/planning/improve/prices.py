"""What it costs, during the search, to break a check.

A plan often has to pass through illegal ones to get better, so a broken check is priced rather than refused.
A fixed price ends on illegal plans or forbids all passage. Here a check's price rises while it is broken and
falls while it holds, so it settles where the plan is legal part of the time, whatever the check's unit. A
piece that stays broken gets a boost on top, which pushes the trouble to where it can be mended.
"""

from __future__ import annotations

from typing import Any

from .board import Board, Rated

RISE, FALL = 1.04, 0.97
BOOST, FADE = 1.15, 0.95
CALM = 0.7  # how much more slowly prices and boosts fall by the end of a cycle, so that it ends legal
CEILING = 1e6  # how far above its first value a price or a boost may climb


class Prices:
    """Sets `board.prices` and `board.boosts`."""

    def __init__(self, board: Board[Any]) -> None:
        self.board = board
        self.units = [1.0] * len(board.prices)  # for each check, a small amount by which pieces fail it
        self.scale = 1.0

    def learn_units(self, samples: list[list[Rated]]) -> None:
        """Take each check's unit from the steps by which sample moves changed how far off a piece is."""
        steps: dict[int, list[float]] = {}
        for rated in samples:
            for _, number, _, faults in rated:
                before = dict(self.board.faults.get(number, ()))
                for check, far in faults:
                    steps.setdefault(check, []).append(abs(far - before.get(check, 0.0)) or far)
        for check, found in steps.items():
            self.units[check] = sorted(found)[len(found) // 4]

    def reset(self, scale: float) -> None:
        """Let one unit of every check cost `scale`."""
        self.scale = scale
        self.board.prices[:] = [scale / unit for unit in self.units]
        self.board.boosts.clear()
        self.board.reprice()

    def adapt(self, temperature: float, stage: float) -> None:
        """One step, to be taken after each batch of moves. `stage` goes from 0 to 1 in a cycle."""
        board, pace = self.board, 1 - CALM * stage
        prices, boosts = board.prices, board.boosts
        broken = {(number, check) for number, faults in board.faults.items() for check, _ in faults}
        failing = {check for _, check in broken}
        for check, unit in enumerate(self.units):
            if check in failing:
                prices[check] = min(prices[check] * RISE, CEILING * self.scale / unit)
            else:
                prices[check] = max(prices[check] * FALL**pace, temperature / unit)
        for key in boosts.keys() - broken:
            boosts[key] *= FADE**pace
            if boosts[key] <= 1:
                del boosts[key]
        for key in broken:
            boosts[key] = min(boosts.get(key, 1.0) * BOOST, CEILING)
        board.reprice()

    def distance(self) -> tuple[int, float]:
        """How illegal the current plan is: its failures, and their sum in units."""
        faults = [fault for faults in self.board.faults.values() for fault in faults]
        return len(faults), sum(far / self.units[check] for check, far in faults)
