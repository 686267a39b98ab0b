"""Mending the keys that models write with spaces."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any, TypeVar

from .actions import Action, Answer, Cite, Claim, ToolCall

AnAction = TypeVar("AnAction", bound=Action)

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


def mend_key(key: str) -> str:
    """`unit price` as `unit_price`, and `tax: 2024` as `tax:2024`. A valid key stays as it is."""
    return ":".join("_".join(part.split()) for part in key.split(":"))


def mend_formula(formula: str) -> str:
    """A formula with each `{key}` mended."""
    return _PLACEHOLDER.sub(lambda found: f"{{{mend_key(found[1])}}}", formula)


def mended(action: AnAction) -> AnAction:
    """An action with every key that it writes or names mended in the same way."""
    fields: dict[str, Any] = {}
    if isinstance(action, (Claim, Answer)):
        fields["follows_from"] = tuple(map(mend_key, action.follows_from))
    if isinstance(action, (ToolCall, Cite, Claim)) and action.key:
        fields["key"] = mend_key(action.key)
    if isinstance(action, Claim) and action.formula:
        fields["formula"] = mend_formula(action.formula)
    return replace(action, **fields)
