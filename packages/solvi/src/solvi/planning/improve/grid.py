"""The moves of a Grid: they rewrite a few neighbouring cells in one row, or trade cells between rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable
from math import inf
from operator import ne
from random import Random
from typing import Any

from ..evaluate.terms import Terms
from ..problem import Problem
from ..shapes import Grid
from .board import Board, Move, Rated
from .slopes import Witnesses

Line = tuple[Hashable, ...]
Edit = tuple[tuple[int, Line], ...]  # rows by number, each with its new line

RIVALS = 4  # half of the moves go to the dearest of a column and this many others
_LENGTHS = (1, 1, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5)  # of a block of cells, drawn evenly from this list
_LONG_LENGTHS = (1, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5, 6, 7, 7, 9, 14)


class GridBoard(Board[Edit]):
    """The pieces are the rows, then the columns as counts, then the columns as they stand.

    A column's counts are packed into one integer, with a digit for each value, so that a move updates them
    by adding and looks their verdict up without building a `Counter`.
    """

    def __init__(self, problem: Problem[Grid], terms: Terms, rng: Random) -> None:
        shape = problem.shape
        self.names, self.height, self.width = shape.rows, len(shape.rows), len(shape.columns)
        super().__init__(problem, terms, rng, self.height * self.width, max(self.width, self.height))
        self.domains = problem.grid_domains()
        sets = {id(domain): frozenset(domain) for line in self.domains for domain in line}
        self.allowed = [[sets[id(domain)] for domain in line] for line in self.domains]
        values = dict.fromkeys(value for line in self.domains for domain in line for value in domain)
        self.digit = {value: (self.height + 1) ** place for place, value in enumerate(values)}
        self.before = {row: tuple(problem.before[row, at] for at in range(self.width)) for row in self.names}
        self.witnesses = Witnesses()
        self.row_judge = self.judge_of(terms.rows, self.witnesses.distance)
        judge = self.charged(self.row_judge, lambda row, line: sum(map(ne, line, self.before[row])))
        for row in self.names:
            self.add_piece(row, judge)
        judge = self.judge_of(terms.counts)
        self.counted = [self.add_piece(at, judge) for at in range(self.width)] if terms.counts else []
        judge = self.judge_of(terms.columns)
        self.upright = [self.add_piece(at, judge) for at in range(self.width)] if terms.columns else []
        self.lines: list[Line] = []
        self.keys: list[int] = []
        self._edit: Edit = ()
        self.load(
            {
                row: tuple(
                    old if problem.start is not None and old in domain else rng.choice(domain)
                    for old, domain in zip(self.before[row], domains, strict=True)
                )
                for row, domains in zip(self.names, self.domains, strict=True)
            }
        )

    def temperatures(self, typical: float, small: float) -> tuple[float, float]:
        """Costs often have two scales, such as cover and wishes, and a cycle must pass through both."""
        return 0.2 * typical, 0.25 * small

    def moves(self) -> list[Move]:
        """Those that a grid of this size allows."""
        moves = [Move(self.fill, 1.0)] if self.size else []
        if self.size and self.width > 1:
            moves += [Move(self.swap_within, 2.0), Move(self.slide, 1.0), Move(self.fill_twice, 1.0)]
        if self.size and self.height > 1:
            moves += [Move(self.trade, 3.0), Move(self.trade_twice, 1.0), Move(self.copy, 0.5)]
        if self.size and self.charge:
            moves.append(Move(self.revert, 2.0))
        return moves

    def plan(self) -> dict[Hashable, Line]:
        """`{row: line}`."""
        return dict(zip(self.names, self.lines, strict=True))

    def load(self, plan: Any) -> None:
        """Judge every row and column afresh."""
        self.lines, self._edit = [plan[row] for row in self.names], ()
        columns = [self._column(at) for at in range(self.width)]
        self.keys = [sum(self.digit[value] for value in column) for column in columns] if self.counted else []
        rated = [self.rate(1 + row, line, inf) for row, line in enumerate(self.lines)]
        rated += [
            self.rate(n, key, inf, self._counter) for n, key in zip(self.counted, self.keys, strict=True)
        ]
        self.restart(rated + [self.rate(n, columns[at], inf) for at, n in enumerate(self.upright)])

    def plan_after(self, change: Edit) -> dict[Hashable, Line]:
        """The plan with these lines."""
        return {**self.plan(), **{self.names[row]: line for row, line in change}}

    def apply(self, change: Edit) -> None:
        """Write the lines, and update the packed counts."""
        digit, keys = self.digit, self.keys
        for row, line in change:
            for at, (old, new) in enumerate(zip(self.lines[row], line, strict=True) if keys else ()):
                if old is not new:
                    keys[at] += digit[new] - digit[old]
            self.lines[row] = line

    def learn_slopes(self) -> None:
        """A row's witness is its own line if that passes, and otherwise the best of a few others that do."""
        known = self.witnesses.lines
        for row, name in enumerate(self.names if known else ()):
            checks = [term.number for term in self.terms.rows.checks if (term.number, name) in known]
            failed = [check for check in checks if self.fails(1 + row, check)]
            known.update({(check, name): self.lines[row] for check in checks if check not in failed})
            if failed:
                lines = [self._fitted(row, line) for line in self._samples(row)]
                faults = {line: dict(self.row_judge(name, line, inf)[1]) for line in lines}
                for check in failed:
                    if passing := [line for line in faults if check not in faults[line]]:
                        known[check, name] = min(passing, key=lambda line: len(faults[line]))
            self.memos[1 + row].clear()
        if known:
            self.load(self.plan())

    def _samples(self, row: int) -> list[Line]:
        """Other rows' lines, this row's witnesses, and lines of one value."""
        name, choice = self.names[row], self.rng.choice
        own = [line for check in range(len(self.prices)) if (line := self.witnesses.lines.get((check, name)))]
        plain = [(choice(choice(self.domains[row])),) * self.width for _ in range(6)]
        return [*map(tuple, own), *self.rng.choices(self.lines, k=8), *plain]

    def _fitted(self, row: int, line: Line) -> Line:
        cells = zip(line, self.allowed[row], self.lines[row], strict=True)
        return tuple(value if value in allowed else old for value, allowed, old in cells)

    # Each move proposes new lines, and names the columns in which they may differ from the old.

    def fill(self, limit: float) -> float | None:
        """Put one value into a block of cells."""
        random, row = self.random, self._row()
        start, end = self._block(_LENGTHS)
        domain, line = self.domains[row][start], self.lines[row]
        block = (domain[int(random() * len(domain))],) * (end - start)
        return self._rewrite(row, line[:start] + block + line[end:], range(start, end), limit)

    def fill_twice(self, limit: float) -> float | None:
        """Give new values to two cells of a row."""
        random, row = self.random, self._row()
        line, cells = list(self.lines[row]), {self._a_column(), int(random() * self.width)}
        for at in cells:
            domain = self.domains[row][at]
            line[at] = domain[int(random() * len(domain))]
        return self._rewrite(row, tuple(line), cells, limit)

    def swap_within(self, limit: float) -> float | None:
        """Swap two blocks of one row."""
        random, row = self.random, self._row()
        length = _LENGTHS[int(random() * len(_LENGTHS))]
        last = self.width - length
        first, second = min(self._a_column() - int(random() * length), last), int(random() * (last + 1))
        if first > second:
            first, second = second, first
        if first < 0 or first + length > second:
            return None
        line, a, b = self.lines[row], first + length, second + length
        new = line[:first] + line[second:b] + line[a:second] + line[first:a] + line[b:]
        return self._rewrite(row, new, (*range(first, a), *range(second, b)), limit)

    def slide(self, limit: float) -> float | None:
        """Shift a stretch of a row by a cell or two; what falls off one end comes in at the other."""
        random, row = self.random, self._row()
        start = int(random() * (self.width - 1))
        end = min(self.width, start + 2 + int(random() * 9))
        step = 1 if random() < 0.7 else 2
        cut, line = start + step if random() < 0.5 else end - step, self.lines[row]
        return self._rewrite(
            row, line[:start] + line[cut:end] + line[start:cut] + line[end:], range(start, end), limit
        )

    def copy(self, limit: float) -> float | None:
        """Take over a block from another row; a broken row may take all of it."""
        row, other = self._two_rows()
        start, end = self._block(_LONG_LENGTHS)
        line = self.lines[row]
        if 1 + row in self.faults and self.random() < 0.3:  # rows often have much the same rules
            return self._rewrite(row, self._fitted(row, self.lines[other]), range(self.width), limit)
        return self._rewrite(
            row, line[:start] + self.lines[other][start:end] + line[end:], range(start, end), limit
        )

    def trade(self, limit: float) -> float | None:
        """Swap a block between two rows, which leaves every column's counts as they are."""
        row, other = self._two_rows()
        start, end = self._block(_LONG_LENGTHS)
        if self.random() < 0.15:
            start, end = (0, end) if self.random() < 0.5 else (start, self.width)
        one, two = self.lines[row], self.lines[other]
        given, taken = one[start:end], two[start:end]
        if given == taken:
            return None
        edit = (row, one[:start] + taken + one[end:]), (other, two[:start] + given + two[end:])
        return self._exchange(edit, range(start, end), limit)

    def trade_twice(self, limit: float) -> float | None:
        """Swap two blocks between two rows, so that each can get back as much as it gave."""
        row, other = self._two_rows()
        one, two = list(self.lines[row]), list(self.lines[other])
        cells = {*range(*self._block(_LENGTHS)), *range(*self._block(_LENGTHS))}
        for at in cells:
            one[at], two[at] = two[at], one[at]
        if (new := tuple(one)) == self.lines[row]:
            return None
        return self._exchange(((row, new), (other, tuple(two))), cells, limit)

    def revert(self, limit: float) -> float | None:
        """Put back some of what a row had in the earlier plan."""
        row = self._row()
        line, before, share = self.lines[row], self.before[self.names[row]], self.random() * 1.5
        cells = [
            at
            for at, old in enumerate(before)
            if old != line[at] and old in self.allowed[row][at] and self.random() < share
        ]
        new = tuple(before[at] if at in cells else value for at, value in enumerate(line))
        return self._rewrite(row, new, cells, limit)

    def _row(self) -> int:
        if self.faults and self.random() < 0.5 and 0 < (number := self.a_broken_piece()) <= self.height:
            return number - 1
        return int(self.random() * self.height)

    def _two_rows(self) -> tuple[int, int]:
        row = self._row()
        return row, (row + 1 + int(self.random() * (self.height - 1))) % self.height

    def _block(self, lengths: tuple[int, ...]) -> tuple[int, int]:
        length = min(lengths[int(self.random() * len(lengths))], self.width)
        start = max(0, min(self._a_column() - int(self.random() * length), self.width - length))
        return start, start + length

    def _a_column(self) -> int:
        """A column at random; often the dearest of a few."""
        random, width, scores, pieces = self.random, self.width, self.scores, self.counted or self.upright
        at = int(random() * width)
        for _ in range(RIVALS if pieces and random() < 0.5 else 0):
            if scores[pieces[other := int(random() * width)]] > scores[pieces[at]]:
                at = other
        return at

    def _rewrite(self, row: int, line: Line, cells: Iterable[int], limit: float) -> float | None:
        """Try a new line for one row. The counts come first: they are nearly always remembered."""
        old, allowed = self.lines[row], self.allowed[row]
        if line == old:
            return None
        changed = [at for at in cells if line[at] != old[at]]
        for at in changed:
            if line[at] not in allowed[at]:
                return None
        edit = self._edit = ((row, line),)
        rise, rated, scores = 0.0, list[Rated](), self.scores
        if self.counted:
            digit, keys, counted = self.digit, self.keys, self.counted
            for at in changed:
                number = counted[at]
                found = self.rate(number, keys[at] + digit[line[at]] - digit[old[at]], inf, self._counter)
                rise += found[0] - scores[number]
                rated.append(found)
        return self._finish(edit, changed, rated, rise, limit)

    def _exchange(self, edit: Edit, cells: Iterable[int], limit: float) -> float | None:
        """Try new lines for two rows that have only traded cells."""
        (row, one), (other, two) = edit
        mine, yours = self.allowed[row], self.allowed[other]
        for at in cells:
            if one[at] not in mine[at] or two[at] not in yours[at]:
                return None
        self._edit = edit
        return self._finish(edit, cells, [], 0.0, limit)

    def _finish(
        self, edit: Edit, cells: Iterable[int], rated: list[Rated], rise: float, limit: float
    ) -> float | None:
        pieces = [(1 + row, line) for row, line in edit]
        if self.upright:
            pieces += [(self.upright[at], self._column(at)) for at in cells]
        return self.settle_pieces(edit, pieces, rated, rise, limit)

    def _column(self, at: int) -> Line:
        column = [line[at] for line in self.lines]
        for row, line in self._edit:
            column[row] = line[at]
        return tuple(column)

    def _counter(self, number: int, key: int) -> Counter[Hashable]:
        return Counter(self._column(number - self.counted[0]))
