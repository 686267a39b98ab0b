"""The type of an embedding function."""

from __future__ import annotations

from collections.abc import Callable, Iterable

#: Maps a list of texts to one vector for each, as lists or as a NumPy array.
Embed = Callable[[list[str]], Iterable[Iterable[float]]]
