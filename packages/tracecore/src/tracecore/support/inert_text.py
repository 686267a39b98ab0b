"""Users' text made safe to show on one line."""

import re

# Control characters, line separators, marks that reverse the reading order, and lone surrogates.
_ACTIVE = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(text: object) -> str:
    """`text` with each character that a terminal or page would act on spelled out, as in `\\x1b`."""
    plain = str(text)
    return plain if plain.isprintable() else re.sub(_ACTIVE, lambda found: ascii(found[0])[1:-1], plain)
