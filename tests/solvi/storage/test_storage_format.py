"""A store written by the first release. The sample is never made anew."""

import shutil
from datetime import date
from pathlib import Path

import pytest

from solvi import Answer, Catalog, Question, System
from solvi.search import SearchRun
from solvi.storage import open_storage


def booking(**options):
    cat = Catalog()

    @cat.fn(model="planner-1")
    def end(start, length):
        return start + length

    @cat.check(hard=True, then={"book": "no"})
    def in_hours(end):
        return end <= 17

    @cat.rule("book")
    def book(length):
        return length <= 3

    @cat.rule("extras")
    def extras(day):
        return ["tea", "cake"] if day.month == 3 else []

    questions = [
        Question("book", "Book it?", Answer.yes_no()),
        Question("extras", "Which extras?", Answer.multi(["tea", "cake"])),
    ]
    return System(cat, questions, **options)


@pytest.mark.parametrize("name", ["copy.jsonl", "copy.db"])
def test_the_frozen_store_opens_whole(tmp_path, name):
    for file in (Path(__file__).parents[1] / "samples").glob("store-1.*"):
        shutil.copy(file, tmp_path)
    system = booking()
    with open_storage(tmp_path / name, system) as store:
        open_storage(tmp_path / "store-1.jsonl", create=False).log.copy_to(store.log)
        assert store.verify()["ok"] and store.replay_all(system) == []
        accepted, refused, winner = store
        assert accepted.meta == {"by": "desk"}
        assert accepted.response().trace.init == {"start": 9, "length": 2, "day": date(2026, 3, 1)}
        assert refused.answers == {"book": "no", "extras": None}
        assert refused.data["response"]["results"]["book"]["why"] == "hard check in_hours is false"
        assert store.query("extras", ["cake", "tea"], "ok", model="planner-1") == [accepted]
        assert store.query(answer=None, safeguard="hard_check", catalog_fp=refused.data["catalog"]) == [
            refused
        ]
        assert store.report(format="data")["questions"]["book"]["answers"] == {"yes": 2, "no": 1}
        (search,) = store.iter(kind="search")
        assert SearchRun.from_dict(search.data["run"], system).best == 15
        assert store.erase(winner.id) == [winner.id, search.id]
