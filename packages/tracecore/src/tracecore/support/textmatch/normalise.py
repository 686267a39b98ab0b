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
# A space that does not break joins the groups of one figure. It is kept apart from others, as a thin space.
_BINDING_SPACE = re.compile("(?<=\\d)[\u00a0\u2007\u2009\u202f](?=\\d)")
_SOFT_BREAK = re.compile("\u00ad(?=[\r\n])")
# Where a line ends within a word: after a hyphen, or anywhere in a script without spaces.
_HYPHEN_WRAP = re.compile(rf"(?<={LETTER})-\n(?={LETTER})")
_UNSPACED_WRAP = re.compile(rf"(?<=[{UNSPACED}、。])\n|\n(?=[{UNSPACED}、。])")
_WRAP = re.compile(f"({_HYPHEN_WRAP.pattern}|{_UNSPACED_WRAP.pattern})")


def normalise(text: str, *, fold_case: bool = True) -> str:
    """Fold case, Unicode forms, digits, quotes, dashes and whitespace.

    A single space stays a space and any other gap becomes one line break, because a space can join the
    groups of a figure (`1 234`) while a wider gap parts the columns of a table.
    """
    if text.isascii():
        return _WIDE_GAP.sub("\n", (text.lower() if fold_case else text).strip())
    text = _SEAM.sub("\n", _EXPONENT.sub("^", _INVISIBLE.sub("", _SOFT_BREAK.sub("-", text))))
    return "\u2009".join(_fold(piece, fold_case) for piece in _BINDING_SPACE.split(text))


def _fold(text: str, fold_case: bool) -> str:
    text = unicodedata.normalize("NFKC", text)
    text = (text.lower() if fold_case else text).translate(_PUNCTUATION)
    text = _RAISED_POINT.sub(".", _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text))
    return _WIDE_GAP.sub("\n", text.strip())


def flatten(normalised: str) -> str:
    """Make every gap of a normalised text a space, keeping all offsets."""
    return normalised.replace("\n", " ").replace("\u2009", " ")


def unwrapped(normalised: str, hyphen: str) -> str:
    """Join the words that line ends broke, leaving `hyphen` where a hyphen ended the line."""
    return _UNSPACED_WRAP.sub("", _HYPHEN_WRAP.sub(hyphen, normalised))


def same_words(first: str, second: str) -> bool:
    """Whether two normalised texts differ only in their gaps and in where their lines end."""
    if flatten(first) == flatten(second):
        return True
    for one, other in ((first, second), (second, first)):
        pieces = _WRAP.split(one)
        pattern = "-? ?".join(re.escape(flatten(piece)) for piece in pieces[::2])
        if len(pieces) > 1 and re.fullmatch(pattern, flatten(other)):
            return True
    return False
