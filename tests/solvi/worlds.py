"""A small System, random catalogs and trees, and a search done the slow way: one `System.ask` a node."""

import zlib
from collections import Counter
from dataclasses import dataclass, field

from hypothesis import strategies as st

from solvi import Answer, Catalog, Decision, Fail, Question, Quote, System
from solvi.acceptance import causes, failed_checks
from solvi.search import Tree


def booking(**options):
    cat = Catalog()

    @cat.fn
    def end(start, length):
        return start + length

    @cat.check(hard=True, then={"book": "no"})
    def in_hours(end):
        return end <= 17 or Fail(f"ends at {end}", "too late")

    @cat.rule("book")
    def book(length):
        return length <= 3

    return System(cat, [Question("book", "Book it?", Answer.yes_no(), requires=["in_hours"])], **options)


def roll(*values):
    """A repeatable pseudo-random number for these values."""
    return zlib.crc32(repr(values).encode()) >> 4


def function(name, reads, body, annotations=None):
    """A plain function called `name` with the parameters `reads`."""
    namespace = {"body": body}
    exec(f"def {name}({', '.join(reads)}): return body({', '.join(reads)})", namespace)
    namespace[name].__annotations__ = annotations or {}
    return namespace[name]


def behaving(seed, outcomes):
    def body(*args):
        outcome = outcomes[roll(seed, args) % len(outcomes)]
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    return body


UNSURE = Decision(2, {2: 0.6, 3: 0.4})
ODD_VALUES = [KeyError("boom"), "3", "three", None, 2.0, float("nan"), UNSURE, (1, 2)]
TEXT = "1 or 2,500 or 3"
QUOTES = [Quote(1, 0, 1), Quote(3, 14, 15), Quote(3, 14, 15, confidence=0.6)]
ODD_QUOTES = [1, None, Quote(2, 0, 1), Quote(500, 7, 10), Quote(1, 0, 99), Quote(1, 0, 1, confidence=2)]
STATE = {"n": 1, "doc": TEXT}
ODD_CHECKS = [Fail("why"), ValueError("boom"), 1, None, Decision(True, {True: 0.6})]
ODD_ANSWERS = [None, "maybe", True, False, ValueError("boom"), Decision("yes", {"yes": 0.6})]


@st.composite
def systems(draw, given):
    """A system for the question "q", whose parts do ordinary and odd things with the `given` facts."""
    cat, facts, seed = Catalog(), [*given, "n"], draw(st.integers(0, 999))

    def make(name, usual, odd, returns, more=()):
        pool = facts + ["typo"] * (draw(st.integers(0, 40)) == 40)
        reads = draw(st.lists(st.sampled_from(pool), min_size=1, max_size=2, unique=True))
        types = {read: draw(st.sampled_from([int, float, int | None])) for read in reads if read[0] in "fy"}
        types = {**types, "return": returns} if draw(st.booleans()) else {}
        outcomes = usual * 2 + draw(st.lists(st.sampled_from(odd), max_size=2))
        return function(name, [*reads, *more], behaving((seed, name), outcomes), types)

    for number in range(draw(st.integers(1, 6))):
        if number and draw(st.booleans()):
            then = draw(st.sampled_from([{"q": "no"}, {"q": "no"}, None, {"other": "no"}]))
            hard = draw(st.integers(0, 3)) < 3
            cat.check(hard=hard, then=then)(make(f"c{number}", [True, True, False], ODD_CHECKS, bool))
            facts.append(f"c{number}")
        elif draw(st.integers(0, 3)) == 3:
            options = draw(st.sampled_from([{}, {"exact": True}, {"model": "m"}, {"min_confidence": 0.7}]))
            cat.extract(**options)(make(f"f{number}", QUOTES, ODD_QUOTES, int | None, ["doc"]))
            facts.append(f"f{number}")
        else:
            options = draw(
                st.sampled_from(
                    [{}, {}, {"options": [0, 2]}, {"validate": lambda v: v != 1}, {"min_confidence": 0.7}]
                )
            )
            returns = draw(st.sampled_from([int, int | None]))
            cat.fn(**options)(make(f"f{number}", [0, 1, 2, 3], ODD_VALUES, returns))
            facts.append(f"f{number}")
    cat.rule("other")(lambda: True)
    cat.rule("q")(make("rule", ["yes", "yes", "no"], ODD_ANSWERS, str | bool | None))
    requires = ["f0", *draw(st.lists(st.sampled_from(list(cat.parts)), unique=True))]
    least = draw(st.sampled_from([None, 0.7]))
    return System(cat, [Question("q", "?", Answer.yes_no(), requires=requires, min_confidence=least)])


@dataclass
class Forest:
    """A random finite tree of tuples, in which each node has a value and some are candidates."""

    seed: int
    depth: int
    inner_candidates: bool

    def children(self, node):
        width = 0 if len(node) == self.depth else 2 + roll(self.seed, "width", node) % 2
        return [(*node, index) for index in range(width)]

    def complete(self, node):
        return len(node) == self.depth or (self.inner_candidates and roll(self.seed, "done", node) % 3 == 0)

    def value(self, node):
        return roll(self.seed, "value", node) % 6

    def below(self, node):
        return [found for child in self.children(node) for found in [child, *self.below(child)]]

    def true_bound(self, maximize):
        def bound(node):
            values = [self.value(found) for found in self.below(node) if self.complete(found)]
            slack = roll(self.seed, "slack", node) % 3
            if slack == 2 or not values:
                return None
            return max(values) + slack if maximize else min(values) - slack

        return bound

    def tree(self, **more):
        return Tree((), self.children, self.complete if self.inner_candidates else None, **more)

    def system(self, checks=2, rarity=5, sound=True):
        """Hard checks c0, c1... A sound one is false on a node if it dislikes any step of the node."""
        cat = Catalog()
        for number in range(checks):

            def passes(node, number=number):
                steps = [node[:end] for end in range(1, len(node) + 1)]
                return all(
                    roll(self.seed, number, step) % rarity for step in (steps if sound else steps[-1:])
                )

            cat.check(hard=True, then={"q": "no"})(function(f"c{number}", ["x"], passes))
        cat.rule("q")(function("rule", [], lambda: True))
        return System(cat, [Question("q", "?", Answer.yes_no())])


forests = st.builds(Forest, st.integers(0, 9999), st.integers(0, 4), st.booleans())


@dataclass
class Expected:
    """What a search must report, worked out with full asks."""

    system: System
    state: dict
    objective: object = None
    maximize: bool = True
    keep: int = 1
    budget: int = 10000
    accept: object = "checks"
    prune: tuple = ()
    found: list = field(default_factory=list)
    rejected: Counter = field(default_factory=Counter)
    pruned: Counter = field(default_factory=Counter)
    asked: int = 0
    exhausted: bool = False

    def __post_init__(self):
        """A search applies the hard checks that have no `then`, as `ask` does once they are required."""
        old, ready = self.system.questions["q"], self.system.strategist.computable([*self.state, "x", "y"])
        loose = [name for name, part in ready.items() if part.hard and not part.then]
        question = Question("q", "?", old.answer, [*old.requires, *loose], min_confidence=old.min_confidence)
        self.system = System(self.system.catalog, [question])

    @property
    def kept(self):
        ranked = (
            sorted(self.found, key=lambda pair: pair[1], reverse=self.maximize)
            if self.objective
            else self.found
        )
        return ranked[: self.keep]

    @property
    def over(self):
        return self.exhausted or (self.objective is None and len(self.found) == self.keep)

    def ask(self, facts):
        self.exhausted = self.asked == self.budget
        self.asked += not self.exhausted
        return None if self.exhausted else self.system.ask({**self.state, **facts}, early_exit=False)

    def judge(self, res, candidate):
        result = res["q"]
        if callable(self.accept):
            taken = result.status != "abstain" and self.accept(res)
        else:
            taken = result.status == "ok" if self.accept == "checks" else result.answer == self.accept
        false = [failed.check for failed in failed_checks(res, "q") if failed.governs]
        if not taken:
            abstained = result.status == "abstain" and f"abstained: {causes(res, 'q')[0]}"
            self.rejected[false[0] if false else abstained or f"answer {result.answer!r}"] += 1
            return
        value = None
        if self.objective is not None:
            value = self.objective(candidate) if callable(self.objective) else res.values.get(self.objective)
            if value is None or value != value:
                self.rejected["no objective value"] += 1
                return
        self.found.append((candidate, value))

    def walk_list(self, candidates, into=None):
        for candidate in candidates:
            if not self.over and (res := self.ask({into: candidate} if into else candidate)):
                self.judge(res, candidate)
        return self

    def walk_tree(self, tree, node):
        complete = tree.complete(node) if tree.complete else not tree.children(node)
        if complete or self.prune:
            if (res := self.ask({"x": node})) is None:
                return self
            if complete:
                self.judge(res, node)
            if false := [
                c for c in self.system.catalog.parts if c in self.prune and res.values.get(c) is False
            ]:
                self.pruned[false[0]] += 1
                return self
        if tree.bound and len(self.found) >= self.keep and (bound := tree.bound(node)) is not None:
            worst = self.kept[-1][1]
            if not (bound > worst if self.maximize else bound < worst):
                self.pruned["bound"] += 1
                return self
        for child in tree.children(node):
            if not self.over:
                self.walk_tree(tree, child)
        return self


def counters(run):
    return run.kept, run.asked, run.accepted, run.rejected, run.pruned, run.exhausted


def expected_counters(want):
    return want.kept, want.asked, len(want.found), want.rejected, want.pruned, want.exhausted


def gate(*checks, facts=(), **options):
    """A system whose question "q" is "yes" unless one of the checks is false."""
    cat = Catalog()
    for fact in facts:
        cat.fn(fact)
    for check in checks:
        cat.check(hard=True, then={"q": "no"})(check)
    cat.rule("q")(lambda: True)
    return System(cat, [Question("q", "?", Answer.yes_no(), [fact.__name__ for fact in facts])], **options)
