"""The proof that users hold."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from tracecore import digest_encoded

from ..files import Convert, check_header, collector_paused, parse_json, reading, value_reader, write_values
from ..proof_steps import Base, ProofStep, SupportGraph, content
from ..records import as_keys, parse_time, texts, typed
from ..verify import Check, VerificationReport, Verifier
from . import diagrams, viewer
from .diff import ProofDiff, compare
from .text import render_tree

FORMAT = "corollary.proof"
PLAIN_VERSION = 1
TAGGED_VERSION = 2
TRACKED_VERSION = 3  # tagged too, and some step has `reads`
_ALL_CHECKS = Verifier()


@dataclass(frozen=True)
class Proof(SupportGraph):
    """Everything that some beliefs rested on at one moment. Later changes to the base leave it as it is."""

    @classmethod
    def build(cls, kb: Base, *keys: str) -> Proof:
        """The proof of some keys or refs of a base."""
        wanted = [key for given in keys for key in as_keys(given)]
        if not wanted:
            raise ValueError("a proof needs at least one key or ref to prove")
        with kb.internal.reading() as reader, collector_paused():
            roots = tuple(map(reader.ref_of, wanted))
            steps = reader.steps_under(roots)
            proof = cls(roots, tuple(steps.values()), kb.now())
        vars(proof)["by_ref"] = steps  # what the cached property would work out again
        return proof

    @property
    def digest(self) -> str:
        """The SHA-256 of the roots and steps: all but `created_at`. A trip through JSON keeps it."""
        steps = [step.to_dict(content) for step in self.steps]
        return digest_encoded({"format": FORMAT, "roots": self.roots, "steps": steps})

    def verify(
        self,
        kb: Base | None = None,
        *,
        checks: Iterable[Check] | None = None,
        at: datetime | None = None,
        strict: bool | None = None,
    ) -> VerificationReport:
        """Run `checks` (by default all) as of `at`. Only `kb` can tell a forged step from a true one.

        With `strict`, which is by default the base's own setting, each doubt about a figure is an error.
        """
        verifier = _ALL_CHECKS if checks is None else Verifier(checks)
        return verifier.verify(self, kb=kb, at=at, strict=strict)

    def diff(self, other: Proof) -> ProofDiff:
        """What changed from this proof to `other`."""
        return compare(self, other)

    def render(self, *, show_sources: bool = True, ascii: bool = False) -> str:
        """The proof as a tree of text, drawn without box characters if `ascii`."""
        return render_tree(self, show_sources=show_sources, ascii=ascii)

    def to_mermaid(self) -> str:
        """The proof as a Mermaid flowchart."""
        return diagrams.to_mermaid(self)

    def to_dot(self) -> str:
        """The proof as a Graphviz digraph."""
        return diagrams.to_dot(self)

    def to_html(
        self,
        kb: Base | None = None,
        *,
        checks: Iterable[Check] | None = None,
        at: datetime | None = None,
        title: str | None = None,
        strict: bool | None = None,
    ) -> str:
        """A self-contained page to explore the proof, with the results of `verify` for these arguments."""
        report = self.verify(kb, checks=checks, at=at, strict=strict)
        view = viewer.proof_view(self, report, None if kb is None else kb.documents)
        return viewer.render_page(title or f"Proof of {', '.join(self.roots)}", [view], self.render())

    def _repr_html_(self) -> str:
        return viewer.notebook_frame(self.to_html(at=self.created_at))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def to_dict(self, *, default: Convert | None = None) -> dict[str, Any]:
        """The proof as JSON-ready data. A value with no stored form is `TypeError`, or goes to `default`."""
        tracked = any(step.justification and step.justification.reads for step in self.steps)
        steps, tagged = write_values(
            lambda write: [step.to_dict(write) for step in self.steps], default, always_tagged=tracked
        )
        return {
            "format": FORMAT,
            "version": TRACKED_VERSION if tracked else TAGGED_VERSION if tagged else PLAIN_VERSION,
            "roots": list(self.roots),
            "created_at": self.created_at.isoformat(),
            "steps": steps,
        }

    def to_json(self, *, default: Convert | None = None, indent: int | None = 2, **options: Any) -> str:
        """`to_dict` as JSON text. `indent` and `options` go to `json.dumps`."""
        return json.dumps(self.to_dict(default=default), indent=indent, **options)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], *, types: Iterable[type] = ()) -> Proof:
        """Undo `to_dict`. Enums, dataclasses and pydantic models are rebuilt only if listed in `types`."""
        read = value_reader(check_header(data, FORMAT, TRACKED_VERSION) >= TAGGED_VERSION, types)
        with reading():
            steps = tuple(ProofStep.from_dict(step, read) for step in typed(data["steps"], list, "steps"))
            return cls(texts(data["roots"], "roots"), steps, parse_time(data["created_at"]))

    @classmethod
    def from_json(cls, text: str | bytes, *, types: Iterable[type] = ()) -> Proof:
        """Undo `to_json`."""
        return cls.from_dict(parse_json(text), types=types)

    def __str__(self) -> str:
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        has_boxes = bool("└".encode(encoding, "ignore"))
        return self.render(ascii=not has_boxes).encode(encoding, "backslashreplace").decode(encoding)
