"""Holding a candidate against the bounds of the nodes above it. One that beats a bound disproves it."""

from __future__ import annotations

import math
from typing import Any

from ...support.wording import show
from ..kept import Compare, is_usable
from ..spaces import Ceiling, Dive, Frame, Path, Tree, snapshot
from ..tally import BOUND, Broken


class Ceilings:
    """The tightest bound above each level of a dive. It is worked out only when it is needed, and once."""

    def __init__(self, tree: Tree, beats: Compare | None, dive: Dive, frames: list[Frame]) -> None:
        self.tree, self.beats, self.dive, self.frames = tree, beats, dive, frames
        # For each frame: itself, the tightest bound, and the frame whose parent has it (0: above the dive).
        self.known: list[tuple[Frame, Any, int]] = [(frames[0], dive.ceiling and dive.ceiling.bound, 0)]

    def above(self, level: int) -> Ceiling | None:
        """The node with the tightest bound above the nodes of a frame."""
        _, bound, owner = self._tightest(level)
        if not owner:
            return self.dive.ceiling
        _, _, index, node, _ = self.frames[owner]
        return Ceiling(bound, path_of(self.dive, self.frames[:owner], index), snapshot(node))

    def broken_by(self, candidate: Any, value: Any) -> Broken | None:
        """The broken promise, if this candidate of the last frame beats a bound above it."""
        level = len(self.frames) - 1
        # Where `children` changes one object in place, the nodes above can no longer be seen.
        if self.beats is None or self.tree.bound is None or (level and self.frames[level][3] is candidate):
            return None
        bound = self._tightest(level)[1]
        if bound is None or not exceeds(value, bound, self.beats):
            return None
        ceiling = self.above(level)
        return ceiling and broken_bound(ceiling.node, bound, snapshot(candidate), value)

    def _tightest(self, level: int) -> tuple[Frame, Any, int]:
        known, frames = self.known, self.frames
        del known[len(frames) :]
        while len(known) > 1 and known[-1][0] is not frames[len(known) - 1]:
            known.pop()
        while len(known) <= level:
            frame, (_, tightest, owner) = frames[len(known)], known[-1]
            bound = frame[4] if is_usable(frame[4]) else bound_if_any(self.tree, frame[3])
            if self.beats and bound is not None and (tightest is None or self.beats(tightest, bound)):
                tightest, owner = bound, len(known)
            known.append((frame, tightest, owner))
        return known[level]


def path_of(dive: Dive, frames: list[Frame], index: int) -> Path:
    """The place of the node with this index in the last of a dive's frames."""
    return (*dive.path[: dive.floor - 1], *[frame[2] for frame in frames[1:]], index)


def bound_if_any(tree: Tree, node: Any) -> Any:
    """A node's bound, or None. The walk may have had no use for it, so a failure to give one is no error."""
    try:
        bound = tree.bound(node) if tree.bound else None
    except Exception:
        return None
    return bound if is_usable(bound) else None


def exceeds(value: Any, bound: Any, beats: Compare) -> bool:
    """Does a value beat a bound by more than the rounding of floats?"""
    if not beats(value, bound):
        return False
    if isinstance(value, tuple | list):
        for a, b in zip(value, bound, strict=False):
            if not _is_close(a, b):
                return exceeds(a, b, beats)
        return False
    return not _is_close(value, bound)


def _is_close(a: Any, b: Any) -> bool:
    if not (isinstance(a, float) or isinstance(b, float)):
        return bool(a == b)
    return math.isclose(a, b, rel_tol=1e-12, abs_tol=0.0 if a and b else 1e-12)


def broken_bound(node: Any, bound: Any, candidate: Any, value: Any) -> Broken:
    """The record of a candidate that beats the bound of a node above it."""
    why = f"the bound of {show(node)} is {show(bound)}, but {show(candidate)} below it reaches {show(value)}"
    return Broken(BOUND, node, candidate, why)
