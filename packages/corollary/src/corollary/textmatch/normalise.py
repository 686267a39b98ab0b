"""One spelling for texts that a reader would call the same."""

from __future__ import annotations

import re
import unicodedata

# Scripts written without spaces, where a word or a figure may touch its neighbours.
_UNSPACED = r"\u0e00-\u0eff\u3005-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"

#: Patterns for a letter, and for a letter or digit, of a script that puts spaces between words.
LETTER = rf"[^\W\d{_UNSPACED}]"
ALPHANUMERIC = rf"[^\W{_UNSPACED}]"

_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")
# NFKC alone would turn 10⁶ into 106 and 1½ into 11⁄2.
_AFTER_DIGIT = re.compile(r"(?<=\d)(?=[¹²³⁰⁴-⁹₀-₉¼-¾⅐-⅞])")
_PUNCTUATION = str.maketrans("‘’‚‛ʼ“”„‟‐‒–—―−ς", "'''''\"\"\"\"------σ")
_WIDE_GAP = re.compile(r"\s{2,}|[^\S ]")


def normalise(text: str) -> str:
    """Fold case, Unicode forms, quotes, dashes and whitespace.

    A single space stays a space and any other gap becomes one line break, because a space can join the
    groups of a figure (`1 234`) while a wider gap parts the columns of a table.
    """
    if not text.isascii():
        text = _AFTER_DIGIT.sub("\n", _INVISIBLE.sub("", text))
        text = unicodedata.normalize("NFKC", text).lower().translate(_PUNCTUATION)
    return _WIDE_GAP.sub("\n", text.lower().strip())


def flatten(normalised: str) -> str:
    """Make every gap of a normalised text a space, keeping all offsets."""
    return normalised.replace("\n", " ")
