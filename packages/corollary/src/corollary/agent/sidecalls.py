"""Asking the model for one belief from a few chosen inputs: to repair, to narrow, or to sample again."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..belief import Belief
from ..contract import Claim, parse_response
from ..contract.actions import is_answer_key
from ..contract.keys import mended
from ..contract.schema import claim_schema
from ..errors import CorollaryError
from ..formula import formula_keys
from ..justification import JustificationKind
from ..models import Prompt, Usage
from ..projector import Projection
from ..projector.prompt import one_line
from .checks import Rejected, agree, claimed_value, named_beliefs
from .context import Context, complete, project, source_of, usage_of
from .records import NarrowResult


@dataclass(frozen=True)
class Reply:
    """A claim that passed its checks, its value, and the beliefs that it names."""

    claim: Claim
    value: Any
    named: dict[str, Belief]


def prompt_for(
    agent: Context, key: str, inputs: Collection[str], details: Iterable[str], feedback: Iterable[str] = ()
) -> Projection:
    """A prompt that asks for `key` and shows only `inputs`."""
    shape = "the text of the answer" if is_answer_key(key) else "the result"
    task = [
        f"Work out `{key}` from the beliefs below and nothing else.",
        *map(one_line, details),
        f"Reply with exactly one `claim` action that has this key, and {shape} as its value.",
        'If these beliefs are not enough for that, reply with {"actions": []}.',
    ]
    return project(
        agent,
        "\n".join(task),
        (),
        inputs,
        feedback=feedback,
        instructions=agent.instructions,
        include_documents=False,
    )


class Declined(Rejected):
    """The model says, by proposing no action, that what it was shown is not enough."""


def ask(agent: Context, key: str, projection: Projection) -> str:
    """The model's reply to a prompt from `prompt_for`."""
    return complete(agent, Prompt(projection.text, partial(claim_schema, key, projection.keys)))


def read_reply(text: str, key: str, projection: Projection) -> Reply:
    """A reply's claim for `key`. Raises `Rejected` or a `CorollaryError` if it has no usable one."""
    response = parse_response(text)
    if not response.actions and not response.errors:
        raise Declined("the model found that its inputs are not enough")
    actions = map(mended, response.actions)
    claims = [action for action in actions if isinstance(action, Claim) and action.key == key]
    if not claims or any(claim != claims[0] for claim in claims):
        raise Rejected("; ".join([f"expected exactly one claim action with key {key!r}", *response.errors]))

    def shown(name: str) -> Belief:
        if (belief := projection.belief(name)) is None:
            raise Rejected(f"{name!r} is not in this turn's context; use only the beliefs listed")
        return belief

    named = named_beliefs(claims[0], shown)
    value = claimed_value(claims[0], named)
    if is_answer_key(key):
        if type(value) not in (str, int, float) or not str(value).strip():
            raise Rejected("the value must be the text of the answer, and not blank")
        value = value if claims[0].formula else str(value)
    return Reply(claims[0], value, named)


def agrees_blindly(
    agent: Context,
    key: str,
    value: Any,
    inputs: Collection[str],
    details: Iterable[str] = (),
    spent: list[Usage] | None = None,
) -> bool:
    """Whether the model comes to `value` from `inputs` without being told it. A failure is a no."""
    projection = prompt_for(agent, key, inputs, details)
    try:
        response = ask(agent, key, projection)
        if spent is not None:
            spent.append(usage_of(response))
        return agree(value, read_reply(response, key, projection).value)
    except (Rejected, CorollaryError):
        return False


def narrow(agent: Context, key: str) -> NarrowResult:
    """Drop each antecedent of a model's conclusion that the model reaches the same value without."""
    kb = agent.kb
    kb.refresh()
    with kb.internal.reading() as base:
        step = base.step(key)
        support = kb.support(key)
        if support is None or support.kind is not JustificationKind.MODEL:
            raise CorollaryError(
                f"{key!r} is not supported by a model's conclusion, so it cannot be narrowed"
            )
        refs = {base.step(ref).belief.key: ref for ref in support.antecedents}
    belief = step.belief
    # An answer's note is its task. Any other note is the claim, which may give the value away.
    details = [f"It answers this task: {support.note}"] if is_answer_key(belief.key) else []
    kept = list(refs)
    for candidate in refs:
        others = [name for name in kept if name != candidate]
        if agrees_blindly(agent, belief.key, belief.value, others, details) and others:
            kept = others
    if len(kept) < len(refs):
        with kb.batch():
            kb.refresh()
            if belief.ref not in kb:
                raise CorollaryError(f"{belief.ref} went OUT while it was being narrowed")
            kb.justify(
                belief.key,
                belief.value,
                antecedents=[refs[name] for name in kept],
                source=source_of(agent),
                claim=belief.claim,
                formula=support.formula if set(formula_keys(support.formula or "")) <= set(kept) else None,
                confidence=support.confidence,
                unless=support.unless,
                note=support.note,
            )
    pruned = tuple(name for name in refs if name not in kept)
    return NarrowResult(belief.key, tuple(kept), pruned, len(refs))
