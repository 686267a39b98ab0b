"""The slow, obvious twin of the kernel. It keeps no index and works everything out from scratch."""

from dataclasses import dataclass, field, replace
from math import prod

PRIORS = {"human": 0.99, "tool": 0.95, "document": 0.9, "model": 0.9}


class Refused(Exception):
    """The real base must raise too."""


@dataclass(eq=False)
class Reason:
    kind: str
    source: str
    made: int
    confidence: float = 1.0
    ants: tuple = ()
    unless: tuple = ()
    inputs: tuple = ()
    formula: bool = False
    origin: str = ""
    until: int | None = None
    half_life: int | None = None
    expired: bool = False


@dataclass(eq=False)
class Revision:
    key: str
    number: int
    value: object
    made: int
    retracted: bool = False
    erased: bool = False
    reasons: list = field(default_factory=list)

    @property
    def ref(self):
        return f"{self.key}@{self.number}"


class Model:
    def __init__(self, rules):
        self.rules = rules
        self.now = 0
        self.revisions = []
        self.outcomes = []
        self.documents = {}
        self.constraints = {}
        self.live = set()
        self.log = {}  # ref -> (was it IN, the step in which it first changed)
        self.steps = 0

    def of(self, key):
        return [r for r in self.revisions if r.key == key]

    def believed(self, key):
        return [r for r in self.of(key) if r in self.live]

    def find(self, name):
        found = [r for r in self.revisions if r.ref == name] or self.believed(name) or self.of(name)
        if not found:
            raise Refused
        return found[-1]

    def usable(self, key):
        live = self.believed(key)
        return live[-1] if len({r.value for r in live}) == 1 else None

    def valid(self, reason, live=None, defeaters=None):
        live = self.live if live is None else live
        defeaters = live if defeaters is None else defeaters
        defeated = any(r.key in reason.unless for r in defeaters)
        return not reason.expired and not defeated and all(ant in live for ant in reason.ants)

    def least(self, defeaters):
        live = set()
        while True:
            more = {
                r
                for r in self.revisions
                if not r.retracted and any(self.valid(reason, live, defeaters) for reason in r.reasons)
            }
            if more == live:
                return live
            live = more

    def relabel(self):
        live = set()
        while (again := self.least(live)) != live:
            live = again
        self.steps += 1
        for r in live ^ self.live:
            self.log.setdefault(r.ref, (r in self.live, self.steps))
        self.live = live

    def read_log(self):
        """The net changes: ref -> (is it IN, the step in which it first changed)."""
        log, self.log = self.log, {}
        return {
            ref: (not was, step) for ref, (was, step) in log.items() if (self.find(ref) in self.live) != was
        }

    def reach(self, start, unless=True):
        found = set(start)
        while True:
            keys = {r.key for r in found} if unless else set()
            more = {r for r in self.revisions for j in r.reasons if found & {*j.ants} or keys & {*j.unless}}
            if more <= found:
                return found
            found |= more

    def circular(self):
        return any(
            other.key in reason.unless
            for r in self.revisions
            for reason in r.reasons
            if reason.unless
            for other in self.reach([r])
        )

    def reliability(self, source, prior):
        mine = [correct for name, correct in self.outcomes if name == source]
        return (prior * 10 + sum(mine)) / (10 + len(mine))

    def confidences(self):
        worth = dict.fromkeys(self.revisions, 0.0)
        for _ in self.live:
            worth |= {r: self.worth(r, worth) for r in self.live}
        return {r.ref: figure for r, figure in worth.items()}

    def worth(self, revision, known):
        figures, origins = [0.0], {}
        for j in revision.reasons:
            if not self.valid(j) or (j.until is not None and self.now >= j.until):
                continue
            if j.kind == "premise":
                fresh = 0.5 ** ((self.now - j.made) / j.half_life) if j.half_life else 1
                origins.setdefault(j.origin, []).append(self.reliability(j.source, j.confidence) * fresh)
            else:
                trust = 1 if j.kind == "rule" or j.formula else self.reliability(j.source, PRIORS["model"])
                figures.append(trust * j.confidence * min((known[ant] for ant in j.ants), default=1))
        return max(*figures, 1 - prod(1 - max(same) for same in origins.values()))

    def conflicts(self):
        keys = dict.fromkeys(r.key for r in self.revisions)
        found = {f"value:{k}": self.believed(k) for k in keys if self.believed(k) and not self.usable(k)}
        for name, (names, predicate) in self.constraints.items():
            sides = [self.usable(key) for key in names]
            if all(sides) and not predicate(*(side.value for side in sides)):
                found[f"constraint:{name}"] = sides
        return {name: tuple(side.ref for side in sides) for name, sides in found.items()}

    def refresh(self, revisions=None):
        before, own = self.live, set()
        for r in self.revisions if revisions is None else revisions:
            for j in r.reasons:
                if j.until is not None and self.now >= j.until and not j.expired:
                    j.expired = True
                    own.add(r)
        self.relabel()
        return {r.ref for r in own & before - self.live}

    def revise(self, key, value):
        self.revisions.append(Revision(key, len(self.of(key)) + 1, value, self.now))
        return self.revisions[-1]

    def holding(self, key, value):
        return next((r for r in reversed(self.believed(key)) if r.value == value), None)

    def assert_(self, key, value, source, origin=None, ttl=None, half_life=None, supersede=False):
        self.refresh(self.believed(key))
        until = None if ttl is None else self.now + ttl
        prior = PRIORS[source.split(":")[0]]
        new = Reason(
            "premise", source, self.now, prior, origin=origin or source, until=until, expired=ttl == 0
        )
        new.half_life = half_life
        r = self.holding(key, value)
        if not r and self.of(key):
            latest = self.of(key)[-1]
            lapsed = any(j.expired for j in latest.reasons)
            r = latest if lapsed and not latest.retracted and latest.value == value else None
        rivals = [other for other in self.believed(key) if other.value != value]
        r = r or self.revise(key, value)
        premises = [j for j in r.reasons if j.kind == "premise"]
        standing = [j for j in premises if not j.expired]
        repeat = [j for j in premises if (j.source, j.origin) == (source, new.origin)]
        if standing and not repeat and not new.expired and new.origin not in {j.origin for j in standing}:
            self.outcomes += [(name, True) for name in [source, *{j.source for j in standing}]]
        r.reasons = [j for j in r.reasons if j not in repeat] + [new]
        self.relabel()
        for other in rivals if supersede else ():
            other.retracted = True
        self.relabel()
        return r.ref

    def antecedents(self, names):
        found = [self.find(name) if "@" in name else self.usable(name) for name in names]
        if not all(r in self.live for r in found):
            raise Refused
        return tuple(found)

    def conclude(self, key, value, reason, target):
        repeats = target in self.live and vars(replace(target.reasons[-1], made=reason.made)) == vars(reason)
        if repeats and self.valid(reason):
            return target.ref
        r = target or self.revise(key, value)
        r.reasons.append(reason)
        if self.circular():
            r.reasons.pop()
            if not target:
                self.revisions.pop()
            raise Refused
        self.relabel()
        return r.ref

    def run(self, name, ants, unless):
        rule = self.rules[name]
        try:
            value = rule(*(ant.value for ant in ants))
        except ZeroDivisionError:
            raise Refused from None
        inputs = tuple(ant.key for ant in ants)
        return value, Reason("rule", f"rule:{name}", self.now, rule.confidence, ants, tuple(unless), inputs)

    def derive(self, key, name, inputs, unless):
        self.refresh()
        value, reason = self.run(name, self.antecedents(inputs), unless)
        return self.conclude(key, value, reason, self.holding(key, value))

    def justify(self, key, value, names, unless, formula):
        self.refresh()
        ants = self.antecedents(names)
        if formula and ants[0].value != value:
            raise Refused
        inputs = tuple(ant.key for ant in ants)
        reason = Reason("model", "model:m", self.now, 0.8, ants, tuple(unless), inputs, formula)
        return self.conclude(key, value, reason, self.holding(key, value))

    def blame(self, reasons, correct=False):
        sources = {j.source for j in reasons if j.kind != "rule" and not j.formula}
        self.outcomes += [(source, correct) for source in sources]
        return sources

    def retract(self, name, blame):
        found = self.find(name)
        targets = [found] if "@" in name else self.believed(name)
        if not targets:
            raise Refused
        targets = [r for r in targets if not r.retracted]
        for r in targets:
            if blame and not self.blame(r.reasons):
                raise Refused
            r.retracted = True
        self.relabel()
        return [r.ref for r in targets]

    def restore(self, name):
        found = self.find(name)
        options = [found] if "@" in name else [r for r in self.of(name) if r.retracted]
        options = [r for r in options if not r.erased]
        if not options:
            raise Refused
        options[-1].retracted = False
        self.relabel()
        return options[-1].ref

    def withdraw(self, unwanted, blame=False):
        before = self.live
        for r in self.revisions:
            said = [j for j in r.reasons if unwanted(r, j)]
            if blame and not r.retracted:
                self.blame(said)
            if said == r.reasons:
                r.retracted = True
            else:
                r.reasons = [j for j in r.reasons if j not in said]
        self.relabel()
        return {r.ref for r in before - self.live}

    def resolve(self, conflict, keep, learn):
        sides, kept = [self.find(ref) for ref in self.conflicts()[conflict]], self.find(keep)
        losers = [r for r in sides if (r.key, r.value) != (kept.key, kept.value)]
        for r in losers:
            r.retracted = True
        self.relabel()
        for r in sides if learn else ():
            if r in losers or (r in self.live and conflict.startswith("value")):
                self.blame(r.reasons, correct=r not in losers)

    def erase(self, key):
        self.find(key)
        doomed = self.reach(self.of(key), unless=False)
        for r in doomed:
            r.retracted, r.erased, r.value = True, True, None
            for j in r.reasons:
                j.formula = False
        self.relabel()
        return {r.ref for r in doomed}

    def recipes(self, key):
        latest = self.of(key)[-1]
        if self.believed(key) or latest.retracted:
            return []
        return [j for j in reversed(latest.reasons) if j.kind != "premise"]

    def candidates(self):
        keys = {r.key for r in self.revisions if self.recipes(r.key)}
        left, ordered = sorted(keys, key=lambda key: (self.of(key)[-1].made, key)), []
        while left:
            ready = [key for key in left if not {*self.recipes(key)[0].inputs} & {*left} - {key}]
            ordered.append((ready or left)[0])
            left.remove(ordered[-1])
        return ordered

    def repair(self, key):
        for j in self.recipes(key):
            ants = tuple(self.usable(name) for name in j.inputs)
            if j.kind == "rule" and all(ants) and not any(self.believed(name) for name in j.unless):
                try:
                    value, reason = self.run(j.source[5:], ants, j.unless)
                    latest = self.of(key)[-1]
                    return self.conclude(key, value, reason, latest if latest.value == value else None)
                except Refused:
                    continue
        return None

    def propagate(self, max_rounds):
        self.refresh()
        rederived = []
        for _ in range(max_rounds):
            progress = [ref for key in self.candidates() if (ref := self.repair(key))]
            rederived += progress
            if not progress:
                break
        return rederived, self.candidates()
