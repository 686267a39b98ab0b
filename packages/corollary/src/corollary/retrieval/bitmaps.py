"""Sets of small numbers as the bits of one integer, so that Python works on a whole set in one operation.

A `Tally` keeps a score for every number in the same way: its first integer has the lowest bit of each
score, its second the next bit, and so on. Adding a weight to a set, or finding the best scores, then takes
a few dozen operations however many numbers match. This is known as a bit-sliced index.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

_DENSE = 512  # a larger set is kept as bits, since turning it into bits for each search would be slow


def as_bits(numbers: Iterable[int]) -> int:
    """The integer in which these bits are set."""
    return int.from_bytes(_as_bytes(numbers), "little")


def _as_bytes(numbers: Iterable[int]) -> bytearray:
    listed = list(numbers)
    data = bytearray(max(listed, default=0) // 8 + 1)
    for number in listed:
        data[number >> 3] |= 1 << (number & 7)
    return data


def members(bits: int, start: int = 0) -> Iterator[int]:
    """The numbers in a set, upwards from `start` and then round from 0."""
    digits = f"{bits:b}"
    top = len(digits) - 1
    cut = max(len(digits) - start, 0)
    for low, high in ((0, cut), (cut, len(digits))):
        while (high := digits.rfind("1", low, high)) >= 0:
            yield top - high


class Postings:
    """For each word, the numbers of the items that have it."""

    def __init__(self) -> None:
        self._few: dict[str, list[int]] = {}
        self._many: dict[str, bytearray] = {}
        self._counts: dict[str, int] = {}  # of those in `_many`

    def add(self, number: int, words: Iterable[str]) -> None:
        """Note that an item has these words."""
        few, many, byte, bit = self._few, self._many, number >> 3, 1 << (number & 7)
        for word in words:
            if word in many:
                data = many[word]
                if byte >= len(data):
                    data += bytes(byte + 64 - len(data))
                data[byte] |= bit
                self._counts[word] += 1
            elif word not in few:
                few[word] = [number]
            elif len(few[word]) < _DENSE:
                few[word].append(number)
            else:
                many[word], self._counts[word] = _as_bytes([*few.pop(word), number]), _DENSE + 1

    def remove(self, number: int, words: Iterable[str]) -> None:
        """Undo `add`. A word that no item has any more is forgotten, since it may have been erased."""
        for word in words:
            if word in self._many:
                self._many[word][number >> 3] ^= 1 << (number & 7)
                self._counts[word] -= 1
                if not self._counts[word]:
                    del self._many[word], self._counts[word]
            else:
                self._few[word].remove(number)
                if not self._few[word]:
                    del self._few[word]

    def count(self, word: str) -> int:
        """How many items have a word."""
        return self._counts.get(word) or len(self._few.get(word, ()))

    def bits(self, word: str) -> int:
        """The items that have a word."""
        data = self._many.get(word)
        return as_bits(self._few.get(word, ())) if data is None else int.from_bytes(data, "little")


class Tally:
    """A score for every number, from 0 up."""

    def __init__(self) -> None:
        self.planes: list[int] = []
        self.scored = 0  # the numbers whose score is above 0

    def add(self, bits: int, weight: int) -> None:
        """Add `weight` to the score of each number in a set, as written addition does, with a carry."""
        self.scored |= bits
        planes, place, carry = self.planes, 0, 0
        while weight or carry:
            if place == len(planes):
                planes.append(0)
            old, new = planes[place], bits if weight & 1 else 0
            either = old ^ new
            planes[place], carry = either ^ carry, (old & new) | (either & carry)
            place, weight = place + 1, weight >> 1

    def levels(self, among: int) -> Iterator[int]:
        """The numbers in `among`, as sets of equal score, best first."""
        while among:
            best = among
            for plane in reversed(self.planes):
                best = best & plane or best
            yield best
            among ^= best
