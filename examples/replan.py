"""Plans that repair themselves: corollary knows what each plan rests on, and solvi finds it.

Calendars are beliefs, from a tool or quoted from an email. A rule searches them for a meeting's earliest
hour, so each plan is a belief with a proof. When one calendar is corrected, only the plan that used it is
searched again.

Usage: python examples/replan.py [FOLDER]    keeps both logs and two pages in FOLDER, which must be new
"""

from __future__ import annotations

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from corollary import BeliefBase, Rule, Source
from solvi import Answer, Catalog, Fail, JSONLStorage, Question, System
from solvi.search import search

Calendar = list[list[int]]  # busy hours, as [from, to] pairs

OFFICE_HOURS = range(9, 17)
CALENDARS = {"ana": [[9, 10], [13, 14]], "ben": [[12, 13]], "dev": [[9, 12]], "eli": [[13, 14]]}
EMAIL = "Hello all. On Thursday I am with a client from 10 to 11, and otherwise free. Chloe"
MEETINGS = {"review": (1, ["ana", "ben", "chloe"]), "workshop": (2, ["dev", "eli"])}

BOOK = Question("book", "Book this hour?", Answer.yes_no(), requires=["everyone_is_free"])
catalog = Catalog()


@catalog.fn
def end(start: int, hours: int) -> int:
    """The hour at which the meeting would end."""
    return start + hours


@catalog.check(hard=True, then={"book": "no"})
def everyone_is_free(start: int, end: int, busy: Calendar) -> bool | Fail:
    """No one has anything else on."""
    clashes = [f"someone is busy from {a} to {b}" for a, b in busy if a < end and start < b]
    return Fail(*clashes) if clashes else True


@catalog.rule("book")
def book(end: int) -> bool:
    """Book a meeting that ends within office hours."""
    return end <= OFFICE_HOURS.stop


def planning_rule(system: System) -> Rule:
    """A corollary rule whose work is a solvi search, which `system` stores."""

    def earliest_hour(hours: int, *calendars: Calendar) -> str:
        state = {"hours": hours, "busy": [period for calendar in calendars for period in calendar]}
        run = search(system, state, "book", OFFICE_HOURS, into="start", accept="yes")
        if run.best is None:
            raise ValueError(run.escalation)  # the plan stays pending, with this as the reason
        return f"{run.best}:00 to {run.best + hours}:00"

    return Rule("earliest_hour", earliest_hour)


def read_calendar(kb: BeliefBase, person: str, busy: Calendar) -> None:
    """Record what the calendar tool says now, in place of what it said before."""
    kb.assert_(f"calendar:{person}", busy, source=Source.tool("calendar", {"of": person}), supersede=True)


def plan_meetings(kb: BeliefBase) -> list[str]:
    """Record the calendars and the requests, and return the keys of the plans derived from them."""
    for person, busy in CALENDARS.items():
        read_calendar(kb, person, busy)
    kb.add_document("email", EMAIL)
    kb.cite("calendar:chloe", [[10, 11]], document="email", quote="with a client from 10 to 11")
    for meeting, (hours, people) in MEETINGS.items():
        kb.assert_(f"hours:{meeting}", hours, source="human:organiser")
        kb.derive(f"plan:{meeting}", "earliest_hour", f"hours:{meeting}", *(f"calendar:{p}" for p in people))
    return [f"plan:{meeting}" for meeting in MEETINGS]


def main(folder: Path) -> None:
    """Plan two meetings, correct one calendar, and check everything that was recorded."""
    decisions = JSONLStorage(folder / "decisions.jsonl")
    system = System(catalog, [BOOK], storage=decisions)

    with (
        decisions,
        BeliefBase.open(folder / "beliefs.jsonl", rules=[planning_rule(system)], strict=True) as kb,
    ):
        plans = plan_meetings(kb)
        kb.changes()
        before = kb.proof(*plans)
        print(f"{before}\nSearches so far: {len(decisions)}")

        print("\nBen's calendar is corrected: he is also busy from 11 to 12.")
        read_calendar(kb, "ben", [[11, 13]])
        print(kb.propagate(include_kept=True))
        print(f"Searches so far: {len(decisions)}")

        # Verifying runs each rule again, so these searches are repeated, and stored, too.
        after = kb.proof(*plans)
        print(f"\nThe old proof verifies: {before.verify(kb).ok}")
        print(f"The new proof verifies: {after.verify(kb).ok}")
        print(f"The log of beliefs verifies and replays: {kb.replay()['ok']}")
        sound = decisions.verify()["ok"] and not decisions.replay_all(system)
        print(f"The log of decisions verifies and replays: {sound}")

        (folder / "proof.html").write_text(after.to_html(kb))
        (folder / "changes.html").write_text(before.diff(after).to_html())


if __name__ == "__main__":
    if len(sys.argv) < 2:
        with TemporaryDirectory() as scratch:
            main(Path(scratch))
    elif (kept := Path(sys.argv[1])).exists():
        sys.exit(f"{kept} exists; name a new folder")
    else:
        kept.mkdir(parents=True)
        main(kept)
