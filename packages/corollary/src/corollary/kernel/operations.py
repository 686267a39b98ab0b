"""The half of `BeliefBase` that changes beliefs. A call that raises changes nothing."""

# `self.assert_` is not the unittest method that this rule would rename.
# ruff: noqa: UP005

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Literal

from ..belief import Belief, check_key, parse_ref
from ..changes import Change, Propagation
from ..conflict import Conflict, Constraint, Resolution
from ..documents.document import prepare
from ..documents.readers import read_file
from ..errors import RuleError
from ..evidence.citations import Statement
from ..evidence.citing import Address, cited_source
from ..evidence.conclusions import Conclusion, task_of
from ..files import PathLike, collector_paused
from ..justification import JustificationKind
from ..ledger import Outcome
from ..records import as_keys, check_fraction, typed
from ..rules import Rule
from ..source import Source
from ..values import detach, values_equal
from .events import PutDocument, Record
from .ops import conflicts, families, premises, strictness, withdrawal
from .ops.conclusions import antecedents_of, check_formula, conclude, key_list, run_formula
from .ops.conflicts import Sides
from .ops.rederive import Rederiver, Repair
from .ops.tracking import Recorder, retire_earlier
from .queries import Queries
from .registry import RuleLike
from .tms.cells import Node, arguments
from .tms.step import Step

Keys = str | Iterable[str]


class Operations(Queries):
    """Asserting, concluding, retracting, repairing and resolving."""

    def assert_(
        self,
        key: str,
        value: Any,
        *,
        source: Source | str = "human:user",
        claim: str = "",
        confidence: float | None = None,
        valid_until: datetime | None = None,
        ttl: timedelta | None = None,
        half_life: timedelta | None = None,
        origin: str | None = None,
        supersede: bool = False,
        metadata: Mapping[str, Any] | None = None,
    ) -> Belief:
        """Record that `source` says `key` has `value`, and return the revision that holds it.

        A value that is already believed gains support. Another value makes a new revision, which
        conflicts with the old one unless `supersede` retracts that. `confidence` defaults to the
        policy's prior for the source. The evidence expires at `valid_until`, or else after `ttl`,
        and loses half its worth each `half_life`. Sources with one `origin` do not corroborate
        each other.
        """
        key = check_key(key)
        source = Source.parse(source)
        if origin is not None:
            source = source.with_origin(typed(origin, str, "origin"))
        with self._change as now:
            until = premises.deadline(now, valid_until, ttl)
            return premises.assert_premise(
                self._state, now, key, value, source, _text(claim, "claim"), confidence, until, half_life,
                supersede, metadata,
            )  # fmt: skip

    def assume(self, key: str, value: Any, *, by: str = "user", **kwargs: Any) -> Belief:
        """Assert something that `by` only takes for granted. Other arguments are those of `assert_`."""
        return self.assert_(key, value, source=Source.assumption(by), **kwargs)

    def add_document(self, name: str, text: str) -> None:
        """Register a text to cite. Any earlier one is replaced unchecked; see `replace_document`."""
        Source.document(name)
        with self._change:
            if self._state.documents.get(name) != typed(text, str, "a document"):
                self._state.apply(PutDocument(name, text))
        prepare(text)

    def add_file(
        self, path: PathLike, name: str | None = None, *, decimal: Literal[".", ","] | None = None
    ) -> str:
        """Register a file to cite, as `read_file` reads it, and return its `name` (by default the file's).

        If a document has that name already, the file takes its place as by `replace_document`.
        """
        name, text = Path(path).name if name is None else name, read_file(path, decimal=decimal)
        with self._change:
            if name not in self._state.documents:
                self.add_document(name, text)
            elif self._state.documents[name] != text:
                self.replace_document(name, text)
        return name

    def replace_document(self, name: str, text: str) -> list[Belief]:
        """Change a document's text, and withdraw each citation that the new text does not bear out.

        Returns the beliefs that went `OUT`, those that followed from the citations included.
        """
        with self._change as now:
            return _beliefs(
                withdrawal.replace_document(self._state, now, name, typed(text, str, "a document"))
            )

    def cite(
        self,
        key: str,
        value: Any,
        *,
        document: str,
        quote: str | None = None,
        row: str | int | None = None,
        column: str | int | None = None,
        table: str | int | None = None,
        claim: str = "",
        confidence: float | None = None,
        check_value: bool = True,
        **kwargs: Any,
    ) -> Belief:
        """Assert what a document says, in a `quote` or in the cell at a `row` and a `column`.

        Each of those two is a label or a number from 1, and `table` picks among several tables by its number
        or by words of its caption. With `check_value`, the quote or the cell must state the value.
        """
        said = Statement(check_key(key), value, _text(claim, "claim"))
        with self._change:
            text = premises.document_text(self._state, document)
            address = Address(quote, row, column, table)
            source = cited_source(document, text, address, said, strict=self.strict, check=check_value)
            return self.assert_(key, value, source=source, claim=claim, confidence=confidence, **kwargs)

    def register_rule(self, rule: RuleLike, *, replace: bool = False) -> Rule:
        """Make a rule or function known by name. `replace` lets it take the name of another."""
        with self._change.local():
            return self._state.rules.register(rule, replace)

    def derive(
        self,
        key: str,
        rule: RuleLike | str,
        *inputs: str,
        unless: Keys = (),
        claim: str = "",
        metadata: Mapping[str, Any] | None = None,
    ) -> Belief:
        """Believe `rule(*values of inputs)` for as long as the inputs are `IN` and no `unless` key is.

        Deriving just the same again records nothing.
        """
        key, internal = check_key(key), self.internal
        with internal.change as now:
            state = internal.state
            if state.expiries:
                state.refresh(now)
            found = state.rules.find(rule)
            ants = antecedents_of(state.graph, inputs)
            try:
                value = found.fn(*arguments(ants))
            except Exception as error:
                raise RuleError(f"rule {found.name!r} failed on {key!r}: {error!r}") from error
            return conclude(
                state, now, key, value, state.rules.steps[found.name], ants,
                key_list(unless) if unless else (), _text(claim, "claim") if claim else "", metadata,
            )  # fmt: skip

    def compute(
        self,
        key: str,
        rule: RuleLike | str,
        *args: Any,
        claim: str = "",
        metadata: Mapping[str, Any] | None = None,
    ) -> Belief:
        """Believe `rule(view, *args)`, where the rule reads what it needs from a `View` of the base.

        The conclusion rests on what was read this time, including that a key was absent and which keys
        matched a pattern. When any of that changes it goes `OUT`, and `propagate` runs the rule again.
        """
        key, claim, state = check_key(key), _text(claim, "claim"), self._state
        with self._change as now:
            state.refresh(now)
            found = state.rules.find(rule)
            try:
                value, step, ants = Recorder(state).derivation(found, detach(args))
            except Exception as error:
                raise RuleError(f"rule {found.name!r} failed on {key!r}: {error!r}") from error
            belief = conclude(state, now, key, value, step, ants, (), claim, metadata)
            retire_earlier(state, belief)
            return belief

    def for_each(self, pattern: str, target: str, rule: RuleLike | str) -> list[Belief]:
        """Keep one conclusion at `target` for each believed key that matches `pattern`, now and later.

        Each is `rule(view, *placeholders)`, as for `compute`, and rests on its key as well. Returns those
        concluded now; `propagate` makes the later ones, and lists those that wait for a key as pending.
        The declaration is stored with the base, and making it again does no harm.
        """
        with self._change as now, collector_paused():
            self._state.refresh(now)
            is_new = target not in self._state.watches.families
            family = families.declare(self._state, pattern, target, self._state.rules.find(rule))
            repair = Repair(self._state, None, False)
            repair.start(family, raises=is_new)
            return repair.rederived

    def drop_for_each(self, target: str) -> list[Belief]:
        """End the `for_each` that has this target, retract its conclusions, and return what went `OUT`."""
        with self._change as now:
            return _beliefs(families.drop(self._state, now, target))

    def justify(
        self,
        key: str,
        value: Any,
        *,
        antecedents: Keys,
        source: Source | str,
        claim: str = "",
        formula: str | None = None,
        confidence: float | None = None,
        unless: Keys = (),
        inputs: Keys | None = None,
        note: str = "",
        metadata: Mapping[str, Any] | None = None,
        task: str = "",
    ) -> Belief:
        """Record that `source` concluded `value` from `antecedents`, with certainty `confidence`.

        A `formula` over the antecedents must give the value. `inputs` are the keys to show a
        re-deriver later; they default to those of the antecedents. A strict base raises `FigureError`
        for a figure that is in no antecedent and not in the `task`.
        """
        key = check_key(key)
        certainty = 1.0 if confidence is None else check_fraction(confidence)
        with self._change as now:
            self._state.refresh(now)
            ants = list(dict.fromkeys(antecedents_of(self._graph, as_keys(antecedents))))
            if formula is not None:
                check_formula(formula, ants, value)
                if self.strict and not values_equal(exact := run_formula(formula, ants), value):
                    value = exact
            source, claim, note = Source.parse(source), _text(claim, "claim"), _text(note, "note")
            if task or self.strict:
                noted = task_of(key, source.detail, note)
                made = Conclusion(key, value, claim, formula, [ant.belief for ant in ants], task or noted)
                source = strictness.admit(self._state, made, source, noted)
            recipe = None if inputs is None else key_list(parse_ref(name)[0] for name in as_keys(inputs))
            step = Step(
                JustificationKind.MODEL,
                source,
                certainty,
                None,
                formula,
                note,
                recipe,
            )
            return conclude(self._state, now, key, value, step, ants, key_list(unless), claim, metadata)

    def retract(self, key_or_ref: str, *, reason: str = "", fault: str = "none") -> list[Belief]:
        """Retract one ref, or every `IN` revision of a key, and return what was retracted.

        All that rested on it goes `OUT`. `fault="source"` also counts against its sources in the ledger.
        """
        blame = withdrawal.blames(fault)
        with self._change as now:
            return _beliefs(withdrawal.retract(self._state, now, key_or_ref, _text(reason, "reason"), blame))

    def retract_source(self, source: Source | str, *, reason: str = "", fault: str = "none") -> list[Belief]:
        """Withdraw all that a source said, in any call or quote. What has other support stays `IN`.

        Returns the beliefs that went `OUT`, those that followed from the source's included.
        """
        blame, source = withdrawal.blames(fault), Source.parse(source)
        with self._change as now:
            return _beliefs(
                withdrawal.retract_source(self._state, now, source, _text(reason, "reason"), blame)
            )

    def restore(self, key_or_ref: str) -> Belief:
        """Undo the retraction of a ref, or of a key's latest retracted revision."""
        with self._change as now:
            return withdrawal.restore(self._state, now, key_or_ref).belief

    def refresh(self) -> list[Belief]:
        """Let evidence whose time is up expire, and return the premises that this took `OUT`."""
        with self._change as now:
            return _beliefs(self._state.refresh(now))

    def propagate(
        self,
        *,
        rederive: Rederiver | None = None,
        include_kept: bool = False,
        max_rounds: int = 100,
        recompute_formulas: bool = False,
    ) -> Propagation:
        """Derive again what lost its support, and return the changes since they were last read.

        Rules are run again. A conclusion from `justify` goes to `rederive`, unless it has a formula
        and `recompute_formulas` is set. What cannot be repaired is listed as pending.
        """
        with self._change as now:
            self._state.refresh(now)
            repair = Repair(self._state, rederive, recompute_formulas)
            pending = repair.run(max_rounds)
            return Propagation(
                self._state.read_changes(include_kept), pending, self.conflicts(), repair.rederived
            )

    def changes(self, *, include_kept: bool = False) -> list[Change]:
        """The net changes of status since this or `propagate` was last called, causes first."""
        # The lock comes first, so that the collector is not off while this waits for it.
        with self.internal.lock, collector_paused(), self._change.local():
            return self._state.read_changes(include_kept)

    def record_outcome(self, source: Source | str, correct: bool, *, reason: str = "") -> None:
        """Tell the ledger that a source turned out right or wrong."""
        with self._change as now:
            self._state.apply(
                Record(Source.parse(source).id, Outcome(now, bool(correct), _text(reason, "reason")))
            )

    def add_constraint(
        self,
        constraint_or_name: Constraint | str,
        keys: Keys | None = None,
        predicate: Callable[..., object] | None = None,
        *,
        description: str = "",
    ) -> Constraint:
        """Report a conflict whenever `predicate(*values of keys)` is false. A name in use is replaced.

        The predicate runs again only when one of its keys changes, so it should read nothing else.
        """
        if isinstance(constraint_or_name, Constraint):
            constraint = constraint_or_name
        elif keys is None or predicate is None:
            raise ValueError("pass a Constraint, or a name together with keys and a predicate")
        else:
            constraint = Constraint(constraint_or_name, as_keys(keys), predicate, description)
        with self._change.local():
            self._state.constraints.add(constraint)
        return constraint

    def resolve(
        self,
        conflict: Conflict,
        *,
        keep: Sides | None = None,
        retract: Sides | None = None,
        reason: str = "",
        learn: bool = False,
    ) -> Resolution:
        """End a conflict by naming the sides to `keep` or those to `retract`: beliefs, refs or keys.

        With `learn`, the ledger takes the decision as the truth about the sources on each side.
        """
        with self._change as now:
            refs = conflicts.decide(self._state, conflict, keep, retract)
            resolution = Resolution(conflict.id, refs, reason or conflicts.default_reason(conflict), learn)
            conflicts.apply_resolution(self._state, now, conflict, resolution)
            return resolution

    def resolve_conflicts(
        self, resolver: Callable[[Conflict, Any], Resolution | None], *, max_rounds: int = 10
    ) -> list[Resolution]:
        """Ask `resolver(conflict, kb)` about each conflict while that helps. Returns what was applied."""
        applied: list[Resolution] = []
        with self._change:
            for _ in range(max_rounds):
                before = len(applied)
                for conflict in self.conflicts():
                    # An earlier resolution may have ended or changed this one; the next round will tell.
                    resolution = resolver(conflict, self) if all(r in self for r in conflict.refs) else None
                    if (
                        resolution is not None
                        and typed(resolution, Resolution, "a resolver's result").retract
                    ):
                        with self._change as now:  # a person may have taken a while
                            conflicts.apply_resolution(self._state, now, conflict, resolution)
                        applied.append(resolution)
                if len(applied) == before:
                    break
        return applied


def _text(text: str | None, name: str) -> str:
    return typed(text, str, name) if text else ""


def _beliefs(nodes: Iterable[Node]) -> list[Belief]:
    return [node.belief for node in nodes]
