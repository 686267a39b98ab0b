"""What is particular to the JSON lines log."""

import io
import os
import subprocess
import sys
from pathlib import Path

import portalocker
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tracecore.logs import backends as logs
from tracecore import LogDamaged, LogError, open_log
from tracecore.logs.chain import next_entry
from tracecore.logs.jsonl import backend, lines, tail
from tracecore.support.locks import lock


@pytest.fixture
def path(tmp_path):
    return tmp_path / "log.jsonl"


@pytest.fixture
def log(path):
    return open_log(path)


def beside(path, suffix):
    return Path(f"{path}{suffix}")


def test_any_changed_byte_is_noticed(log, path):
    with log.transaction() as transaction:
        transaction.append("note", {"a": 1.5}, tags=["t"])
        transaction.append("note", None)
    log.erase([1])
    for file in (path, beside(path, ".head")):
        with file.open("r+b", 0) as handle:
            for offset, byte in enumerate(file.read_bytes()):
                for other in {byte ^ 1, b" \n\r0\xb2"[offset % 5]} - {byte}:
                    os.pwrite(handle.fileno(), bytes([other]), offset)
                    assert not log.verify()["ok"], (file.name, offset, other)
                os.pwrite(handle.fileno(), bytes([byte]), offset)
    assert log.verify()["ok"]


def test_a_batch_cut_at_any_point_by_a_crash_is_whole_or_absent(log, path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    logs.fill(log, 1)
    before, head = path.read_bytes(), beside(path, ".head").read_bytes()
    with log.transaction() as transaction:
        transaction.append("note", {"a": {"b": 1}})
        transaction.append("note", {"a": {"b": 2}})
    after = path.read_bytes()
    for size in range(len(before) + 1, len(after) + 1):
        if size % 9 and not set(after[size - 1 : size + 1]) & set(b"}\n"):
            continue
        path.write_bytes(after[:size])
        beside(path, ".head").write_bytes(head)
        beside(path, ".torn").write_bytes(b"")
        whole, log = size >= len(after) - 1, open_log(path)
        assert (log.verify()["problems"], log.head().count) == ([], 3 if whole else 1)
        assert log.append("note", 3).seq == (3 if whole else 1)
        assert (log.verify()["problems"], log.set_aside) == ([], not whole)
        assert beside(path, ".torn").read_bytes() == (b"" if whole else after[len(before) : size] + b"\n")


@pytest.mark.parametrize("extra", [lambda last: last, lambda last: last[:-1], lambda last: b'{"a":1}\n'])
def test_a_foreign_line_past_the_head_is_no_leftover(log, path, extra):
    logs.fill(log, 2)
    logs.edit_lines(path, lambda lines: lines.append(extra(lines[0])))
    content = path.read_bytes()
    assert not log.verify()["ok"]
    with pytest.raises(LogDamaged):
        log.append("note", 1)
    assert path.read_bytes() == content


@pytest.mark.parametrize(("suffix", "reason"), [(".head", "is lost"), ("", "the tail was cut")])
def test_a_lost_file_is_reported_and_stops_appends(log, path, suffix, reason):
    logs.fill(log, 2)
    beside(path, suffix).unlink()
    log = open_log(path)
    for _ in range(2):
        assert reason in log.verify()["problems"][0].reason
        with pytest.raises(LogDamaged):
            log.append("note", 1)


def test_a_resealed_entry_breaks_the_chain(log, path):
    first = logs.fill(log, 3)[0]
    forged = lines.entry_line(next_entry(first.head, 1.0, "note", False, (), '"forged"'))
    logs.edit_lines(path, lambda lines: lines.__setitem__(1, forged))
    assert [(seq, reason[:19]) for seq, _, reason in log.verify()["problems"]] == [(2, "the chain is broken")]


def test_an_erased_body_put_back_is_reported(log, path):
    first = logs.fill(log, 2)[0]
    log.erase([0])
    logs.edit_lines(path, lambda stored: stored.__setitem__(0, lines.entry_line(first)))
    assert [problem.seq for problem in log.verify()["problems"]] == [0]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: b"\n" + text.replace(b"\n", b"\n \n"),
        lambda text: text.rstrip(),
    ],
)
def test_a_log_survives_an_editor(log, path, save):
    written = logs.fill(log, 3)
    for file in (path, beside(path, ".head")):
        file.write_bytes(save(file.read_bytes()))
    assert list(log.entries()) == written == list(log.entries(reverse=True))[::-1]
    log.append("note", 1)
    log.erase([0])
    assert (log.verify()["problems"], log.head().count, log.set_aside) == ([], 5, 0)


@given(st.lists(st.sampled_from([b"\n", b"\r\n", b"a", b"{" * 9, b" "])).map(b"".join), st.integers(1, 12))
def test_reading_backwards_equals_reading_forwards(content, block):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "BLOCK", block)
        backwards = list(lines.lines_before(io.BytesIO(content), len(content)))
        forwards = list(lines.lines_between(io.BytesIO(content + b"later\n"), 0, len(content)))
    assert backwards[::-1] == forwards
    assert [line for _, line in forwards] == [line for line in io.BytesIO(content) if line.strip()]


def test_work_at_the_end_reads_only_the_end(log, monkeypatch):
    with log.transaction() as transaction:
        for n in range(500):
            transaction.append("note", n)
    parsed = []
    for module in (backend, tail):
        monkeypatch.setattr(module, "parse_entry", lambda x: parsed.append(x) or lines.parse_entry(x))
    log.append("note", 500)
    assert [entry.data for entry in log.entries(499)] == [499, 500]
    assert log.last("note").data == 500
    assert len(parsed) < 12


def test_a_batch_syncs_once(log, monkeypatch):
    logs.fill(log, 10)
    synced = []
    monkeypatch.setattr(os, "fsync", synced.append)
    with log.transaction() as transaction:
        for n in range(50):
            transaction.append("note", n)
    assert len(synced) == 1


def test_the_lock_is_portalockers(log, path):
    with beside(path, ".lock").open("rb") as ours, beside(path, ".lock").open("rb") as theirs:
        with log.transaction(), pytest.raises(portalocker.LockException):
            portalocker.lock(theirs, portalocker.LOCK_EX | portalocker.LOCK_NB)
        portalocker.lock(theirs, portalocker.LOCK_EX | portalocker.LOCK_NB)
        assert not lock(ours, shared=True, wait=False)


def test_permissions_set_on_the_log_are_kept(log, path):
    logs.fill(log, 1)
    path.chmod(0o640)
    log.erase([0])
    logs.fill(log, 8)
    assert {file.stat().st_mode & 0o777 for file in (path, beside(path, ".head"))} == {0o640}


def test_a_link_leads_to_the_same_log(log, path):
    link = path.with_name("link.jsonl")
    link.symlink_to(path)
    logs.fill(log, 1)
    open_log(link).erase([0])
    assert link.is_symlink() and log.verify()["ok"] and log.head().count == 2


def test_another_file_or_a_folder_is_left_alone(path):
    path.write_text("my notes")
    with pytest.raises(LogDamaged, match="not a log"):
        open_log(path).append("note", 1)
    assert path.read_text() == "my notes"
    with pytest.raises(LogError, match="is a folder"):
        open_log(path.parent)


def test_appending_imports_nothing_heavy_and_a_missing_library_is_named(path):
    script = f"""
import sys
before = set(sys.modules)
import tracecore
tracecore.open_log({str(path)!r}).append("note", 1)
heavy = "dataclasses pathlib tempfile secrets logging inspect sqlalchemy portalocker threading".split()
print(sorted((set(sys.modules) - before) & set(heavy)))
sys.modules["sqlalchemy"] = None
tracecore.open_log({str(path)!r} + ".db")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "[]\n"
    assert done.stderr.endswith("needs sqlalchemy, which is missing: pip install sqlalchemy\n")
