"""The ways in which a revision was derived, and so could be derived again."""

from __future__ import annotations

from collections.abc import Sequence

from ...justification import stored_inputs
from ..tms.cells import Key, Link, Node
from ..tms.step import Step


def recipes(node: Node) -> Sequence[Link]:
    """The different ways in which a revision was derived, newest first."""
    if len(node.links) == 1:
        return node.links if node.links[0].step.kind != "premise" else ()
    # A value that often comes out the same has very many justifications, so each is looked at once.
    seen, found = node.recipes or (0, {})
    for link in node.links[seen:]:
        record = link.record
        if record.rederivable:
            args = record.reads and repr(record.reads.args)
            recipe = record.rule, record.formula, record.inputs, record.unless, args
            found.pop(recipe, None)
            found[recipe] = link
    node.recipes = len(node.links), found
    return list(reversed(found.values()))


def awaits(key: Key) -> bool:
    """Whether a key has nothing `IN`, and a latest revision that could be derived again."""
    if key.held:
        return False
    latest = key.revisions[-1]
    return latest.retracted is None and bool(recipes(latest))


def inputs_of(link: Link) -> Sequence[str]:
    """The keys from which to derive a link's conclusion again. For a tracked rule, those that it found."""
    step = link.step
    given = None if step.reads else step.inputs if isinstance(step, Step) else stored_inputs(step)
    return [ant.name for ant in link.ants] if given is None else given
