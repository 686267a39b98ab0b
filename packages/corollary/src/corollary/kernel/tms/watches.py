"""What the rules of `compute` and `for_each` have to hear of: the keys that come to be believed.

A key that such a rule found is an antecedent, and labeling looks after those. But a conclusion may also rest
on a key being absent, or on a pattern matching no further key. When such a key comes `IN`, the justification
is outdated, and the state switches it off for good, as if it had expired. It never comes back by itself, so
no loop of rules can make labels swing to and fro.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ...patterns import Pattern, parse_pattern
from ...reads import Reads
from ...records import typed
from .cells import Link, Node
from .graph import Graph
from .key_index import KeyIndex


@dataclass(frozen=True, eq=False)
class Family:
    """One `for_each`: each believed key that matches `pattern` is a member, with a conclusion at `target`."""

    pattern: Pattern
    target: Pattern
    rule: str

    @classmethod
    def of(cls, pattern: str, target: str, rule: str) -> Family:
        """Undo `to_list`."""
        family = cls(parse_pattern(pattern), parse_pattern(target), typed(rule, str, "a rule's name"))
        if set(family.pattern.names) != set(family.target.names):
            raise ValueError(
                f"{target!r} must have the placeholders of {pattern!r}, so that each key gets its own "
                "conclusion; for one conclusion from many keys, use compute and match"
            )
        return family

    def target_of(self, member: str) -> str:
        """The key of a member's conclusion."""
        parts = self.pattern.parts(member) or ()
        if self.pattern.names != self.target.names:
            parts = tuple(parts[self.pattern.names.index(name)] for name in self.target.names)
        return self.target.fill(parts)

    def to_list(self) -> list[str]:
        """The pattern, the target and the rule's name, as they are stored."""
        return [self.pattern.text, self.target.text, self.rule]


class Watches:
    """The justifications that a new key could outdate, and the families. Until it is `active` it has none."""

    def __init__(self, graph: Graph) -> None:
        self._keys = graph.keys
        self._index: KeyIndex | None = None
        self.active = False
        # These three hold exactly the open-ended justifications that are switched on.
        self._by_absent: dict[str, dict[Link, None]] = {}
        self._by_pattern: dict[str, dict[Link, frozenset[str]]] = {}  # each with the keys that it matched
        self.by_conclusion: dict[str, dict[Link, None]] = {}
        self.suspects: dict[Link, None] = {}  # those that the running event may have outdated
        self.families: dict[str, Family] = {}  # by the text of the target
        self._families_of: dict[str, list[Family]] = {}  # by the text of the pattern
        self._members: dict[str, tuple[tuple[Family, str], ...]] = {}  # by the key of their conclusion
        self.due: dict[str, None] = {}  # holds at least the keys of the members' conclusions that are lacking

    def keys_of(self, pattern: Pattern) -> list[str]:
        """The keys that match a pattern: all that are believed or due, and some that are not."""
        if self._index is None:
            self._index, self.active = KeyIndex(self._keys), True
        return self._index.keys_of(pattern)

    def believed(self, name: str) -> bool:
        """Whether a key has a revision `IN`."""
        key = self._keys.get(name)
        return key is not None and bool(key.held)

    def newcomers(self, reads: Reads) -> list[str]:
        """The believed keys that a rule with these reads has not seen, and would see now."""
        unseen = set(reads.absent)
        for pattern, members in reads.matched.items():
            unseen.update(set(self.keys_of(parse_pattern(pattern))).difference(members))
        return sorted(filter(self.believed, unseen))

    def watch(self, link: Link) -> None:
        """Look after a justification that was switched on."""
        if (reads := link.step.reads) and reads.open_ended:
            self.active = True
            self.suspects[link] = self.by_conclusion.setdefault(link.node.name, {})[link] = None
            for name in reads.absent:
                self._by_absent.setdefault(name, {})[link] = None
            for pattern, members in reads.matched.items():
                self.keys_of(parse_pattern(pattern))
                self._by_pattern.setdefault(pattern, {})[link] = frozenset(members)

    def unwatch(self, link: Link) -> None:
        """Undo `watch`."""
        if (reads := link.step.reads) and reads.open_ended:
            _discard(self.by_conclusion, [link.node.name], link)
            _discard(self._by_absent, reads.absent, link)
            _discard(self._by_pattern, reads.matched, link)

    def notice(self, changed: Iterable[Node]) -> None:
        """Take note of revisions whose label changed."""
        for node in changed:
            name = node.name
            if name in self._members:
                self.due[name] = None
            if node.live and name in self._by_absent:
                self.suspects.update(self._by_absent[name])
            for pattern in self._index.add_key(name) if self._index else ():
                if node.live:
                    for link, members in self._by_pattern.get(pattern, {}).items():
                        if name not in members:
                            self.suspects[link] = None
                    for family in self._families_of.get(pattern, ()):
                        self._enrol(family, name)

    def outdated(self) -> dict[Link, list[str]]:
        """The suspects that are outdated indeed, oldest first, each with the keys that it has not seen."""
        suspects, self.suspects = sorted(self.suspects, key=lambda link: link.seq), {}
        found = ((link, link.step.reads) for link in suspects if not link.off)
        return {link: keys for link, reads in found if reads and (keys := self.newcomers(reads))}

    def declare(self, target: str, family: Family | None) -> None:
        """Start the family that has this target or, given None, end it."""
        if old := self.families.pop(target, None):
            self._families_of[old.pattern.text].remove(old)
        if family:
            members = list(self.keys_of(family.pattern))
            self.families[target] = family
            self._families_of.setdefault(family.pattern.text, []).append(family)
            for member in members:
                self._enrol(family, member)

    def members_for(self, name: str) -> Iterator[tuple[Family, str]]:
        """The members, believed or not, whose conclusion has this key. There is rarely more than one."""
        members = self._members.get(name, ())
        return (item for item in members if self.families.get(item[0].target.text) is item[0])

    def _enrol(self, family: Family, member: str) -> None:
        name = family.target_of(member)
        if (family, member) not in self._members.get(name, ()):
            self._members[name] = (*self.members_for(name), (family, member))
            assert self._index is not None
            self._index.add_key(name)  # so that a rule that matches it knows to wait for it
        if not self.believed(name):
            self.due[name] = None


def _discard(index: dict[str, dict[Link, Any]], names: Iterable[str], link: Link) -> None:
    for name in names:
        if links := index.get(name):
            links.pop(link, None)
            if not links:
                del index[name]
