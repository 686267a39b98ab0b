"""The words of a text, as a search compares them."""

from __future__ import annotations

import re
import unicodedata

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese, where each character counts as a word
_MARKS = "\u0900-\u0963\u0981-\u0dff"  # the vowel signs of Indian scripts are no letters to `\w`
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[{_MARKS}])+")
_ASCII_WORD = re.compile("[A-Za-z0-9]+")
_ACCENT = re.compile("[\u0300-\u036f]")
_HUMP = re.compile("(?<=[a-z])(?=[A-Z])")
_FRAGMENT = re.compile(r"\d+|\D{3,}")  # the `id` of `id17` would match every other id
# Rare among keys and claims, yet they say nothing about a task's subject.
_FILLER_WORDS = """
a about an and are as at be by did do does for from give has have how i in is it its many me much of on or
our please s tell that the their this to was we were what when where which who why with you
"""
_FILLER = frozenset(_FILLER_WORDS.split())


def words(text: str) -> set[str]:
    """The words of a text: lower case, singular and without accents.

    `tax2024` also counts as `tax` and `2024`, and `unitPrice` as `unit` and `price`.
    """
    return set().union(*map(_forms, _split(text)))


def name_of(text: str) -> str:
    """A name as it is compared with a part of a key: `Bob Smith` and `bob_smith` give the same."""
    return "".join(_split(text)).casefold()


def _split(text: str) -> list[str]:
    if text.isascii():
        return _ASCII_WORD.findall(text)
    return _WORD.findall(unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text))))


def _forms(word: str) -> tuple[str, ...]:
    if word.isdigit():
        return (word,)
    forms = {word.casefold()}
    if not word.islower():
        forms.update(part.casefold() for part in _HUMP.split(word))
    if not word.isalpha():
        forms.update(_FRAGMENT.findall(word.casefold()))
    return tuple(map(_singular, forms - _FILLER))


def _singular(word: str) -> str:
    """Both numbers of a noun come to one stem, which need not be a word: `cities` and `city` give `citi`."""
    if len(word) > 3 and word[-1] == "s" and word[-2] != "s":
        word = word[:-1]
    if len(word) > 3 and word.endswith(("ie", "xe", "sse", "che", "she")):
        return word[:-1]
    return word[:-1] + "i" if len(word) > 3 and word[-1] == "y" else word
