"""Matching beliefs to a task by the words they share. The rarer a word, the more it counts."""

from __future__ import annotations

import math
import re
import zlib
from collections import Counter
from collections.abc import Sequence

from ..belief import Belief
from ..contract.actions import is_answer_key
from ..source import SourceKind

MATCHED_CHARS = 2000  # of a text value; a longer one would match nearly any task

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese, where each character counts as a word
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_FRAGMENT = re.compile(r"\d+|\D{3,}")  # the `id` of `id17` would match every other id
# Rare among keys and claims, yet they say nothing about a task's subject.
_FILLER_WORDS = """
a about an and are as at be by did do does for from give has have how i in is it its many me much of on or
our please s tell that the their this to was we were what when where which who why with you
"""
_FILLER = frozenset(_FILLER_WORDS.split())


def words(text: str) -> set[str]:
    """The words of a text, lower case and singular. `tax2024` also counts as `tax` and `2024`."""
    found = set(_WORD.findall(text.casefold())) - _FILLER
    for word in [word for word in found if not word.isalpha()]:
        found.update(_FRAGMENT.findall(word))
    return {word[:-1] if len(word) > 3 and word[-1] == "s" else word for word in found}


def searchable(belief: Belief) -> str:
    """The text by which a belief is matched: its key, its claim, and its value if that is text."""
    if isinstance(belief.value, str):
        return f"{belief.key} {belief.claim} {belief.value[:MATCHED_CHARS]}"
    return f"{belief.key} {belief.claim}"


def match(task: str, texts: Sequence[str]) -> dict[int, float]:
    """A score for each text that shares a word with the task, by its position."""
    wanted = words(task)
    folded = [text.casefold() for text in texts]
    # Searching for substrings first spares most texts from being split into words.
    everything = "\n".join(folded)
    present = [re.escape(word) for word in wanted if word in everything]
    if not present:
        return {}
    may_match = re.compile("|".join(present)).search
    shared = {
        position: common
        for position, text in enumerate(folded)
        if may_match(text) and (common := wanted & words(text))
    }
    holders = Counter(word for common in shared.values() for word in common)
    weights = {word: math.log((len(texts) + 1) / count) for word, count in holders.items()}
    return {position: math.fsum(map(weights.__getitem__, common)) for position, common in shared.items()}


def best_matches(task: str, texts: Sequence[str]) -> list[int]:
    """The positions of the texts that share a word with the task, best first.

    Each task breaks ties in its own fixed way. Otherwise the same few weak matches would be shown to
    every task, and every answer would rest on them.
    """
    scores = match(task, texts)
    seed = _checksum(task)

    def rank(position: int) -> tuple[float, int]:
        # A checksum is linear in its input, so it is multiplied to make the orders of two tasks unrelated.
        return -scores[position], _checksum(texts[position]) * (2 * seed + 1) % 2**32

    return sorted(scores, key=rank)


def may_be_relevant(belief: Belief, task_words: set[str]) -> bool:
    """Whether a belief can be picked for a task by its words.

    A model words its conclusions like its tasks, so they would match later tasks on other subjects
    and chain every answer to the one before. They count only when the task spells out their key.
    """
    if belief.source.kind is not SourceKind.MODEL:
        return True
    parts = {word for word in words(belief.key) if word.isalpha() or word.isdigit()}
    return bool(parts) and parts <= task_words and not is_answer_key(belief.key)


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))
