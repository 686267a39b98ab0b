"""One spelling for texts that a reader would call the same."""

from __future__ import annotations

import re
import unicodedata

# Scripts written without spaces, where a word or a figure may touch its neighbours.
UNSPACED = r"\u0e00-\u0eff\u3005-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"

#: Patterns for a letter, and for a letter or digit, of a script that puts spaces between words.
LETTER = rf"[^\W\d_{UNSPACED}]"
ALPHANUMERIC = rf"[^\W_{UNSPACED}]"

_INVISIBLE = re.compile("[\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
# NFKC alone would turn 10⁶ into 106, 1½ into 11⁄2 and Acme™ into AcmeTM.
_EXPONENT = re.compile(r"(?<=\d)(?=[¹²³⁰⁴-⁻])")
_SEAM = re.compile(r"(?<=\d)(?=[₀-₉¼-¾⅐-⅞])|(?=[™℠])|(?<=№)")
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
_RAISED_POINT = re.compile(r"(?<=\d)·(?=\d)(?!10\^)")
_PUNCTUATION = str.maketrans("‘’‚‛ʼ“”„‟‐‒–—―−ς\u066b\u066c", "'''''\"\"\"\"------σ.,")
_WIDE_GAP = re.compile(r"\s{2,}|[^\S ]")


def normalise(text: str) -> str:
    """Fold case, Unicode forms, digits, quotes, dashes and whitespace.

    A single space stays a space and any other gap becomes one line break, because a space can join the
    groups of a figure (`1 234`) while a wider gap parts the columns of a table.
    """
    if not text.isascii():
        text = _SEAM.sub("\n", _EXPONENT.sub("^", _INVISIBLE.sub("", text)))
        text = unicodedata.normalize("NFKC", text).lower().translate(_PUNCTUATION)
        text = _RAISED_POINT.sub(".", _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text))
    return _WIDE_GAP.sub("\n", text.lower().strip())


def flatten(normalised: str) -> str:
    """Make every gap of a normalised text a space, keeping all offsets."""
    return normalised.replace("\n", " ")
