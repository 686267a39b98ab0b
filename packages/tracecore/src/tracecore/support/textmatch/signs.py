"""Whether a figure is positive or negative, going by its sign, its brackets and the words around it."""

from __future__ import annotations

import re

from .figures import Figure

#: How many characters before a figure may hold the word that makes it negative.
REACH = 160

# These name an amount that is below zero, so "the loss widened to 5" allows -5.
_LOSS = r"loss(?:es)?|lost|deficits?|shortfalls?|outflows?|negative|overdra(?:ft|wn)|used in|赤字|損失|亏损"
# These name a change, so "fell by 5" allows -5, while "fell to 5" does not.
_FALL = (
    r"fell|fall(?:s|en|ing)?|drop(?:s|ped|ping)?|(?:declin|decreas|reduc|plung|tumbl)(?:e[sd]?|ing)|"
    r"reductions?|down|lower(?:ed)?|less|fewer|below|shr[aiu]nks?|contract(?:ed|ion)|slipped|slid|"
    r"dip(?:ped)?|cuts?|slump(?:ed)?|s[au]nk|shed|eroded|deteriorat(?:ed|ion)|narrowed|"
    r"(?:worsen|weaken)ed|減少?|减少|下降"
)
# These make a difference negative only when they follow it: "5 under budget", but not "under 5".
_SHORT_OF = r"under (?:the )?(?:budget|plan|target|forecast|last)|short|behind|smaller|cheaper|worse|weaker"
_RISE = r"ros?e|ris(?:es?|en|ing)|gr[eo]w(?:s|n|th)?|increas(?:e[sd]?|ing)|up|higher|climbed"
_GAIN = r"profits?|gain(?:s|ed)?|surplus|inflows?|income"
_DIRECTION = re.compile(
    rf"(?<![a-z])(?:(?P<loss>{_LOSS})|(?P<fall>{_FALL})|(?P<rise>{_RISE})|(?P<gain>{_GAIN}))(?![a-z])"
)
_SENTENCE_END = re.compile(r"[.!?;]\s|[。|]")
# After a figure, these start another statement, unless all that follows is one more figure.
_NEW_SUBJECT = re.compile(
    r"\d.*?(?:,|\b(?:and|but|while|whereas|on|with))\s"
    r"(?!(?:or|and|compared|versus|vs|against|from|to|by|respectively|about|approximately)\b)[a-z]{3}"
)
_LEVEL = re.compile(r"\b(?:to|from|at)\s(?:about\s|approximately\s)?\W{0,2}$")
_FOLLOWS = re.compile(
    rf"\)?\s?(?:の|(?!(?:and|but|while|after|before|despite|with)\b)[a-z-]+\s){{0,2}}?"
    rf"(?:{_LOSS}|{_FALL}|{_SHORT_OF})(?![a-z])"
)


def signs_of(figure: Figure, text: str, *, tabular: bool = False) -> tuple[int, ...]:
    """The signs (1, -1 or both) that a figure of a normalised text can have.

    In a table, brackets state a negative and words do not count. In running text, brackets may be a mere
    aside, and a word such as "fell" or "loss" allows a negative without demanding one.
    """
    if figure.sign:
        return (-1,) if figure.sign == "-" else (1,)
    if figure.in_date or figure.ordinal:
        return (1,)
    if figure.brackets == "accounting" or (figure.brackets and tabular):
        return (-1,)
    if tabular:
        return (1,)
    return (1, -1) if figure.brackets or _worded_negative(figure, text) else (1,)


def _worded_negative(figure: Figure, text: str) -> bool:
    start = figure.reach[0]
    before = _SENTENCE_END.split(text[max(0, start - REACH) : start].replace("\n", " "))[-1]
    is_level = _LEVEL.search(before) is not None
    if not is_level and _FOLLOWS.match(text[figure.reach[1] :][:48].replace("\n", " ")):
        return True
    rose = False
    for word in reversed(list(_DIRECTION.finditer(before))):
        if word["gain"] or _NEW_SUBJECT.search(before, word.end()):
            return False
        if word["loss"] or (word["fall"] and not rose and not is_level):
            return True
        rose = True
    return False
