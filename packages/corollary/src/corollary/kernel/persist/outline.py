"""What a base's events add up to, as stored data and without labels.

An outline is made from the log's entries alone, never from the objects in memory. A checkpoint is an outline
that was pruned to what could still be believed, so anyone can make it again from the events and compare.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from ...belief import parse_ref
from ...records import instant, parse_time
from ..tms.cells import ERASED
from ..tms.past import Past
from .calls import VERSION, Call
from .event_codec import BELIEVING, Reveal, Shape, abridge, document_owner, expand, outcome_reason, unpack

KEPT_OUTCOMES = 10_000  # of each source: as many as a ledger keeps by default


@dataclass(slots=True, eq=False)
class Row:
    """One justification as it was logged. If it is `new`, it also holds its revision's value."""

    at: int  # the position of its call
    action: str
    public: dict[str, Any]
    private: dict[str, Any]
    new: bool
    off: bool = False  # expired
    counts: bool = True  # if not, it was withdrawn or pruned, and is here for the value alone

    @property
    def ref(self) -> str:
        """What it justifies."""
        ref: str = self.public["conclusion"]
        return ref

    @property
    def antecedents(self) -> list[str]:
        """The refs that it needs."""
        refs: list[str] = self.public.get("antecedents", [])
        return refs

    @property
    def listens(self) -> bool:
        """Whether a new key would outdate it. Every writer must know of such a one, so it is never pruned."""
        return self.counts and not self.off and bool(self.public.get("reads"))


class Outline:
    """The revisions, justifications, documents and outcomes of a log that begins at position `origin`."""

    def __init__(self, origin: int = 0) -> None:
        self.origin = origin
        self.events = self.issued = 0
        self.rows: dict[str, Row] = {}  # by id, oldest first
        self.made: dict[str, Row] = {}  # by ref, the row that made it
        self.latest: dict[str, int] = {}  # each key's last revision, oldest key first
        self.retracted: dict[str, str] = {}  # the reasons, by ref
        self.documents: dict[str, tuple[int, str]] = {}  # the position of the call, and the text
        self.outcomes: dict[str, list[list[Any]]] = {}  # by source: time, verdict, reason and ref
        self.families: dict[str, list[str]] = {}  # each `for_each` by its target: pattern, target and rule
        self.past = Past()  # what was pruned
        self.stale = False  # an event has reached into that, so the outline must be made again

    def take(self, call: Call) -> None:
        """Add the events of a call."""
        reveal = call.revealer()
        for shape in call.shapes:
            if self.stale:
                break
            if shape["do"] in BELIEVING:
                self._believe(shape, reveal, call.seq)
            else:
                self._change(shape, reveal, call.seq)
        self.events += len(call.shapes)

    def add(self, row: Row) -> None:
        """Add a justification, and the revision that it makes."""
        self.rows[row.public["id"]] = row
        if row.new:
            self.made[row.ref] = row

    def _believe(self, shape: Shape, reveal: Reveal, at: int) -> None:
        row = _row_of(shape, reveal, at)
        ref = row.ref
        # Taking an id or a ref a second time would let a later entry replace an earlier one.
        self.issued += 1
        if row.public["id"] != f"j{self.issued}":
            raise ValueError(f"justification {row.public['id']} is out of turn")
        if row.new:
            key = parse_ref(ref)[0]
            self.latest[key] = revision = self.latest.get(key, 0) + 1
            if ref != f"{key}@{revision}":
                raise ValueError(f"revision {ref} is out of turn")
        self.add(row)
        for needed in (ref, *row.antecedents):
            if needed not in self.made:
                raise KeyError(needed)
        if replaced := shape.get("replaces"):
            self.rows[replaced].counts = False
        for rival in shape.get("supersedes", ()):
            self.retracted[rival] = f"superseded by {ref}"

    def _change(self, shape: Shape, reveal: Reveal, at: int) -> None:
        match shape["do"]:
            case "withdraw":
                for ref, link_id, hidden in shape["items"]:
                    self._withdraw(ref, link_id, (reveal(ref) or ERASED) if hidden else "")
            case "restore":
                ref = shape["ref"]
                self.stale = bool(self.past.sources) and self.past.wakes(ref, ref in self.made)
                self.retracted.pop(ref, None)
            case "expire":
                for _, link_id in shape["items"]:
                    if row := self.rows.get(link_id):
                        row.off = True
            case "document":
                if piece := reveal(document_owner(shape["name"])):
                    self.documents[shape["name"]] = at, piece["text"]
                else:
                    self.documents.pop(shape["name"], None)
            case "outcome":
                outcome = [shape["at"], shape["correct"], outcome_reason(shape, reveal), shape.get("ref")]
                self.outcomes.setdefault(shape["source"], []).append(outcome)
            case "reset":
                for source in list(self.outcomes) if shape["source"] is None else [shape["source"]]:
                    self.outcomes.pop(source, None)
            case "erase":
                self._erase(set(shape["refs"]), shape["documents"])
            case "for_each" if shape["rule"]:
                self.families[shape["target"]] = [shape["pattern"], shape["target"], shape["rule"]]
            case "for_each":
                self.families.pop(shape["target"], None)
            case "resolve":
                pass
            case other:
                raise ValueError(f"unknown event {other!r}")

    def _withdraw(self, ref: str, link_id: str | None, reason: str) -> None:
        if link_id is None:
            if ref in self.made:
                self.retracted[ref] = reason
        elif self.past.sources and (ref not in self.made or ref in self.past.thinned):
            self.stale = True
        elif row := self.rows.get(link_id):
            row.counts = False

    def _erase(self, refs: set[str], documents: list[str]) -> None:
        for name in documents:
            self.documents.pop(name, None)
        for row in self.rows.values():
            if row.ref in refs:
                row.private, self.retracted[row.ref] = {}, ERASED
        for outcomes in self.outcomes.values():
            for outcome in outcomes:
                ref, colon, _ = outcome[2].partition(": ")
                if colon and ref in refs:
                    outcome[2] = f"{ref}: {ERASED}"

    def prune(self, revived: Collection[str] = (), whole: Collection[str] = ()) -> None:
        """Leave only what could be `IN` without a restore, each key's last revision, and what explains those.

        The refs in `revived` count as restored, and those in `whole` keep all their justifications.
        """
        links: dict[str, list[Row]] = {ref: [] for ref in self.made}
        for row in self.rows.values():
            if row.counts:
                links[row.ref].append(row)
        latest = [f"{key}@{revision}" for key, revision in self.latest.items()]
        possible = self._possible(latest, revived)
        listening = (row.ref for row in self.rows.values() if row.listens)
        refs, kept = {*latest, *possible, *listening}, set[Row]()
        queue = list(refs)
        for ref in queue:
            for row in links[ref] if ref in whole else _worth_keeping(links[ref], possible):
                kept.add(row)
                for needed in row.antecedents:
                    if needed not in refs:
                        refs.add(needed)
                        queue.append(needed)
        self._keep(refs, kept)
        self.past.dormant = refs - possible

    def _possible(self, latest: list[str], revived: Collection[str]) -> set[str]:
        """The refs that could come `IN`. A key's last revision may yet be renewed or derived again."""
        queue = [*latest, *(ref for ref in revived if ref in self.made)]
        waits: dict[Row, int] = {}
        users: dict[str, list[Row]] = {}
        for row in self.rows.values():
            if row.counts and not row.off:
                if needs := row.antecedents:
                    waits[row] = len(needs)
                    for needed in needs:
                        users.setdefault(needed, []).append(row)
                else:
                    queue.append(row.ref)
        possible = set()
        for ref in queue:
            if ref not in possible and (ref not in self.retracted or ref in revived):
                possible.add(ref)
                for row in users.get(ref, ()):
                    waits[row] -= 1
                    if not waits[row]:
                        queue.append(row.ref)
        return possible

    def _keep(self, refs: set[str], kept: set[Row]) -> None:
        past = self.past
        for row in self.rows.values():
            if row.counts and row not in kept:
                row.counts, public = False, row.public
                past.thinned.add(row.ref)
                past.used.update(row.antecedents)
                past.unless.update(public.get("unless", ()))
                past.sources.add("{kind}:{name}".format_map(public["source"]))
                if row.antecedents or "unless" in public:
                    past.derived.add(parse_ref(row.ref)[0])
        past.revisions += len(self.made) - len(refs)
        past.thinned &= refs
        past.used &= refs
        self.rows = {id: row for id, row in self.rows.items() if row.counts or (row.new and row.ref in refs)}
        self.made = {ref: row for ref, row in self.made.items() if ref in refs}
        self.retracted = {ref: reason for ref, reason in self.retracted.items() if ref in refs}

    def checkpoint(self) -> dict[str, Any]:
        """Prune, and give what is left as the body of a checkpoint."""
        self.prune()
        for outcomes in self.outcomes.values():
            del outcomes[:-KEPT_OUTCOMES]
        rows = self.rows.values()
        past = vars(self.past)
        return {
            "version": VERSION,
            "origin": self.origin,
            "events": self.events,
            "issued": self.issued,
            "latest": self.latest,
            "justifications": abridge(row.public for row in rows),
            "rows": [[row.at, row.action, row.private, +row.new, +row.off, +row.counts] for row in rows],
            "retracted": dict(sorted(self.retracted.items())),
            "documents": self.documents,
            "outcomes": self.outcomes,
            "past": {name: sorted(held) if isinstance(held, set) else held for name, held in past.items()},
            **({"for_each": sorted(self.families.values())} if self.families else {}),
        }

    @classmethod
    def from_checkpoint(cls, data: dict[str, Any]) -> Outline:
        """Undo `checkpoint`."""
        outline = cls(data["origin"])
        outline.events, outline.issued, outline.latest = data["events"], data["issued"], data["latest"]
        for public, row in zip(expand(data["justifications"]), data["rows"], strict=True):
            at, action, private, new, off, counts = row
            outline.add(Row(at, action, public, private, bool(new), bool(off), bool(counts)))
        outline.retracted, outline.outcomes = data["retracted"], data["outcomes"]
        outline.documents = {name: (at, text) for name, (at, text) in data["documents"].items()}
        outline.families = {row[1]: row for row in data.get("for_each", ())}
        past = dict(data["past"])
        outline.past = Past(past.pop("revisions"), **{name: set(held) for name, held in past.items()})
        return outline


def rows_of(call: Call) -> Iterator[Row]:
    """The justifications that a call brought."""
    reveal = call.revealer()
    for shape in call.shapes:
        if shape["do"] in BELIEVING:
            yield _row_of(shape, reveal, call.seq)
        else:
            unpack(shape, reveal, lambda value: value)  # takes this event's pieces out of the way


def _row_of(shape: Shape, reveal: Reveal, at: int) -> Row:
    """The row for an event that brings a justification."""
    public = shape["justification"]
    private = (reveal(public["conclusion"]) if shape["content"] else None) or {}
    row = Row(at, shape["do"], public, private, "new" in shape)
    if until := public.get("valid_until"):
        row.off = instant(parse_time(until)) <= instant(parse_time(public["created_at"]))
    return row


def _worth_keeping(rows: list[Row], possible: set[str]) -> list[Row]:
    """Of one revision's justifications: its premises, any that could hold, and the newest of each recipe."""
    if len(rows) == 1:
        return rows
    kept, recipes = [], {}
    for row in rows:
        is_outdated = row.off and "reads" in row.public
        if row.listens or (possible.issuperset(row.antecedents) and not is_outdated):
            kept.append(row)
        public = row.public
        inputs, unless = tuple(public.get("inputs", ())), tuple(public.get("unless", ()))
        args = repr(row.private.get("args")) if "reads" in public else None
        recipes[public.get("rule"), row.private.get("formula"), inputs, unless, args] = row
    return kept + list(recipes.values())
