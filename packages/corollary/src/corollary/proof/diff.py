"""What changed between two proofs."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from tracecore.support import printable

from ..belief import Status
from ..proof_steps import Base, SupportGraph
from ..values import contrast, values_equal
from . import viewer
from .text import basis


@dataclass(frozen=True)
class ProofDiff:
    """Two proofs compared by key, in the order of their steps.

    `changed` holds `(key, old value, new value)` and `status_changed` `(key, old status, new status)`.
    `source_changed` holds `(key, old basis, new basis)` in words, for each key that kept its value and
    now has it from another source, quote, cell or formula.
    """

    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    changed: tuple[tuple[str, Any, Any], ...] = ()
    status_changed: tuple[tuple[str, Status, Status], ...] = ()
    source_changed: tuple[tuple[str, str, str], ...] = ()
    _proofs: tuple[SupportGraph, SupportGraph] | None = field(
        default=None, kw_only=True, repr=False, compare=False
    )

    @property
    def empty(self) -> bool:
        """Whether both proofs have the same keys, values, statuses and sources."""
        return not (self.added or self.removed or self.changed or self.status_changed or self.source_changed)

    def to_html(self, kb: Base | None = None, *, title: str | None = None) -> str:
        """A self-contained page that shows the changes in one graph, and each proof alone.

        With `kb`, the later proof's quotes and cells are shown in their places in its documents.
        """
        if self._proofs is None:
            raise ValueError("this diff does not know its proofs; get it from before.diff(after)")
        changes = {
            **{key: "source" for key, _, _ in self.source_changed},
            **{key: "status" for key, _, _ in self.status_changed},
            **{key: "changed" for key, _, _ in self.changed},
            **dict.fromkeys(self.added, "added"),
            **dict.fromkeys(self.removed, "removed"),
        }
        before, after = self._proofs
        title = title or f"Changes to the proof of {', '.join(after.roots)}"
        views = viewer.diff_views(before, after, changes, {} if kb is None else kb.documents)
        return viewer.render_page(title, views, str(self))

    def _repr_html_(self) -> str | None:
        return None if self._proofs is None else viewer.notebook_frame(self.to_html())

    def __str__(self) -> str:
        lines = [
            *(f"+ {key}" for key in self.added),
            *(f"- {key}" for key in self.removed),
            *(f"~ {key}: {' -> '.join(contrast(old, new))}" for key, old, new in self.changed),
            *(f"! {key}: {old} -> {new}" for key, old, new in self.status_changed),
            *(f"* {key}: {old} -> {new}" for key, old, new in self.source_changed),
        ]
        return "\n".join(map(printable, lines)) or "(identical)"


def compare(before: SupportGraph, after: SupportGraph) -> ProofDiff:
    """The difference from `before` to `after`."""
    old, new = before.by_key, after.by_key
    both = [(key, old[key], new[key]) for key in new if key in old]
    return ProofDiff(
        tuple(key for key in new if key not in old),
        tuple(key for key in old if key not in new),
        tuple(
            (key, was.belief.value, now.belief.value)
            for key, was, now in both
            if not values_equal(was.belief.value, now.belief.value)
        ),
        tuple((key, was.status, now.status) for key, was, now in both if was.status != now.status),
        tuple(
            (key, basis(was), basis(now))
            for key, was, now in both
            if basis(was) != basis(now) and values_equal(was.belief.value, now.belief.value)
        ),
        _proofs=(before, after),
    )
