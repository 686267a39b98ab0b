"""Moving old entries out of a log, and rescuing a damaged one."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.interrupts import PACKAGES, lines_of
from tests.tracecore.logs import backends as logs
from tracecore import LogDamaged, LogError, backend_of, open_log
from tracecore.logs.chain import ARCHIVED
from tracecore.logs.manifest import manifests_of
from tracecore.logs.transaction import as_batch, draft

SAMPLES = Path(__file__).parents[1] / "samples"


def fill(log, count=9):
    return [log.append("note", {"text": f"value-{n}"}, tags=[f"n={n}"], time=n) for n in range(count)]


def test_the_parts_verify_alone_and_together(location, tmp_path):
    with open_log(location) as log, open_log(tmp_path / "a.db") as one, open_log(tmp_path / "b.jsonl") as two:
        entries = fill(log)
        log.erase([1, 7])
        for before, archive, moved in ((2, one, 2), (2, one, 0), (4, one, 2), (6, two, 2)):
            assert log.archive(log.cut_before(before), archive).moved == moved
        assert [entry.seq for entry in log.entries(kind="note")] == [6, 7, 8]
        assert all(log.verify(entry.head)["ok"] for entry in entries)
        assert not log.verify((3, entries[1].hash))["ok"]
        assert one.verify()["ok"] and two.verify(entries[0].head)["ok"] and log.verify()["archived"] == 6
        assert log.verify(archives=[two, one])["count"] == log.head().count
        assert "none of the archives" in log.verify(archives=[two])["problems"][0].reason
        assert [entry.hash for entry in log.entries_with([two, one], 0, 9)] == [e.hash for e in entries]
        with pytest.raises(KeyError, match=r"archived to .*a\.db"):
            log.find(entries[0].id)
        with pytest.raises(LogError, match="already holds other records"):
            log.archive(7, one)
        logs.edit(str(tmp_path / "b.jsonl"), 0)
        assert not log.verify(archives=[one, two])["ok"]
        logs.delete(location, 0 if backend_of(location) == "jsonl" else 6)
        assert not log.verify()["ok"]


def test_a_made_up_manifest_cannot_suit_an_anchor(tmp_path):
    true, false = (fill(open_log(tmp_path / name), 3) for name in ("true.jsonl", "false.jsonl"))
    (manifest,) = manifests_of(iter([*false[:2], true[2]]), "elsewhere", None)
    forged = open_log(tmp_path / "forged.jsonl")
    forged.fill(as_batch(true[2].head, [draft(ARCHIVED, manifest.body())]))
    assert not forged.verify(true[2].head)["ok"]


def test_a_damaged_log_is_not_archived(location, tmp_path):
    with open_log(location) as log:
        fill(log)
        logs.edit(location, 1)
        with pytest.raises(LogDamaged):
            log.archive(4, open_log(tmp_path / "old.jsonl"))
        assert log.first().seq == 0


def archive_until_killed(source, target, number):
    left = iter(range(number))

    def trace(frame, event, _):
        if event == "line" and next(left, None) is None:
            os.kill(os.getpid(), signal.SIGKILL)
        return trace if frame.f_code.co_filename.startswith(PACKAGES) else None

    log, archive = open_log(source), open_log(target)
    sys.settrace(trace)
    log.archive(log.head().count - 1, archive)


def test_a_kill_while_archiving_loses_nothing(location, tmp_path):
    target = tmp_path / "old.jsonl"
    with open_log(location) as log, open_log(target) as archive:
        entries = fill(log, 3)
        log.archive(1, archive)
        lines = lines_of(lambda: log.archive(2, archive))
        for number in lines[len(lines) // 3 :: 1 if os.environ.get("HYPOTHESIS_PROFILE") == "soak" else 30]:
            entries += fill(log, 1)
            child = logs.forking.Process(target=archive_until_killed, args=(location, target, number))
            child.start()
            child.join()
            assert log.verify(entries[-1].head, archives=[archive])["problems"] == []
            log.archive(entries[-1].seq, archive)
        assert [entry for entry in log.entries_with([archive]) if entry.kind == "note"] == entries


def files_of(location):
    return (
        {file: file.read_bytes() for file in Path(location).parent.glob("log.*")}
        if "://" not in location
        else {}
    )


@pytest.mark.parametrize("damage", [logs.edit, logs.delete, logs.cut, logs.swap])
def test_salvage_copies_the_whole_batches_before_the_damage(location, tmp_path, damage):
    with open_log(location) as log:
        entries = fill(log, 3)
        with log.transaction() as transaction:
            transaction.append("note", "value"), transaction.append("note", "value")
        fill(log, 2)
        log.erase([1])
    damage(location, 4)
    before = files_of(location)
    with open_log(location, read_only=True) as log, open_log(tmp_path / "new.db") as new:
        result = log.salvage_to(new)
        assert (result.copied, result.left, result.head) == (3, 5, new.head()) and result.problems
        assert new.verify(entries[2].head)["ok"] and new.count("note") == 2
        with pytest.raises(LogError, match="already holds"):
            log.salvage_to(new)
    assert files_of(location) == before


def test_salvage_mends_a_lost_head_and_keeps_what_an_archived_log_needs(location, tmp_path):
    with open_log(location) as log:
        entries = fill(log)
        head = log.archive(3, open_log(tmp_path / "old.jsonl")).head
    if backend_of(location) == "jsonl":
        os.remove(location + ".head")
    else:
        logs.sql(location, "DROP TABLE tracecore_head")
    with open_log(location, read_only=True) as log:
        assert (
            log.salvage_to(new := open_log(tmp_path / "whole.jsonl"))[:2] == (7, 0) and new.verify(head)["ok"]
        )
        logs.edit(location, 3 if backend_of(location) == "jsonl" else 6)
        assert log.salvage_to(new := open_log(tmp_path / "part.jsonl")).copied == 3
    assert new.verify(entries[5].head, archives=[open_log(tmp_path / "old.jsonl")])["ok"]


def test_salvage_reads_one_side_of_a_git_merge(tmp_path):
    def git(*args):
        subprocess.run(["git", "-c", "user.name=T", "-c", "user.email=t@example.org", *args], cwd=tmp_path)

    log, heads = open_log(tmp_path / "log.jsonl"), {}
    fill(log, 2)
    git("init", "-qb", "base"), git("add", "."), git("commit", "-qm", "0")
    for side, count in (("theirs", 3), ("ours", 1)):
        git("checkout", "-qb", side, "base")
        heads[side] = fill(log, count)[-1].head
        git("commit", "-qam", side)
    git("-c", "merge.conflictStyle=diff3", "merge", "theirs")
    for side, head in heads.items():
        result = log.salvage_to(new := open_log(tmp_path / f"{side}.jsonl"), side=side)
        assert new.head() == head and "git conflict" in result.problems[0].reason


def test_the_released_sample_is_archived_and_the_archived_sample_opens(tmp_path):
    for file in SAMPLES.glob("*.jsonl*"):
        shutil.copy(file, tmp_path)
    log, archive = open_log(tmp_path / "log-1.jsonl"), open_log(tmp_path / "old.jsonl")
    head = log.head()
    log.archive(head.count, archive)
    assert log.verify(head, archives=[archive])["ok"]
    frozen = open_log(tmp_path / "archived-1.jsonl")
    assert frozen.verify(head, archives=[open_log(tmp_path / "archive-1.jsonl")])["ok"]
