"""The embeddings of an index's items. This module is loaded only for a base that has `embed=`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from .bitmaps import Tally
from .embed import Embed

try:
    import numpy as np
    from numpy.typing import NDArray
except ImportError as error:
    raise ImportError("searching by meaning needs NumPy: pip install numpy") from error


class Vectors:
    """One unit vector for each numbered item."""

    def __init__(self, embed: Embed) -> None:
        self.embed = embed
        self._rows: NDArray[np.float32] = np.zeros((0, 0), np.float32)
        self._query: tuple[str, NDArray[np.float32]] | None = None  # a run asks the same at each step

    def fill(self, texts: Mapping[int, str]) -> None:
        """Embed the texts of these items, in one call."""
        rows = self._embedded(list(texts.values()))
        if (needed := max(texts) + 1) > len(self._rows):
            grown = np.zeros((needed * 3 // 2, rows.shape[1]), np.float32)
            grown[: len(self._rows), : self._rows.shape[1]] = self._rows
            self._rows = grown
        self._rows[list(texts)] = rows

    def clear(self, number: int) -> None:
        """Forget an item."""
        self._rows[number : number + 1] = 0

    def ranked(self, query: str, among: int, words: Tally, word_weight: float) -> Iterator[int]:
        """The items in `among`, by their likeness to the query plus their weighted score for words."""
        if self._query is None or self._query[0] != query:
            self._query = query, self._embedded([query])[0]
        size = among.bit_length()
        scores = self._rows[:size] @ self._query[1]
        for place, plane in enumerate(words.planes):
            scores += _unpacked(plane & among, size) * np.float32(word_weight * 2**place)
        found = np.flatnonzero(_unpacked(among, size) & (scores > 0))
        return map(int, found[np.argsort(-scores[found], kind="stable")])

    def _embedded(self, texts: list[str]) -> NDArray[np.float32]:
        given = self.embed(texts)
        try:
            rows = np.array(list(given) if isinstance(given, Iterator) else given, np.float32)
        except (TypeError, ValueError) as error:
            raise ValueError(f"embed must return one vector of numbers for each text: {error}") from error
        width = self._rows.shape[1] or (rows.shape[-1] if rows.ndim else 0)
        if rows.shape != (len(texts), width) or not np.isfinite(rows).all():
            raise ValueError(
                "embed must return one vector of finite numbers for each text, always of one length; "
                f"for {len(texts)} texts it gave the shape {rows.shape}"
            )
        unit: NDArray[np.float32] = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-30)
        return unit


def _unpacked(bits: int, size: int) -> NDArray[np.uint8]:
    data = np.frombuffer(bits.to_bytes(size // 8 + 1, "little"), np.uint8)
    return np.unpackbits(data, count=size, bitorder="little")
