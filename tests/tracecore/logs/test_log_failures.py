"""Crashes, full disks, read-only folders and restarts; and what erasure leaves in files."""

import os
import resource
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

from tests.interrupts import interrupted, lines_of
from tests.tracecore.logs import backends as logs
from tracecore import LogError, open_log

in_files = pytest.mark.parametrize("name", ["log.jsonl", "log.db"])


@in_files
def test_a_killed_writer_loses_nothing(tmp_path, name):
    for seed in range(10):
        acknowledged, _ = logs.kill_once(str(tmp_path / name), seed)
    assert acknowledged >= 19


@in_files
def test_a_full_disk_is_a_clear_error(tmp_path, name):
    def fill_up():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))
        with open_log(tmp_path / name) as log:
            for erased in ([], [0]):
                with pytest.raises(LogError, match="check the free space"), log.transaction() as transaction:
                    transaction.erase(erased)
                    for _ in range(4):
                        transaction.append("note", "x" * 100_000)
            log.append("note", "a small one still fits")

    with open_log(tmp_path / name) as log:
        written = logs.fill(log)
    logs.in_processes(fill_up)
    with open_log(tmp_path / name) as log:
        assert list(log.entries())[:-1] == written
        assert log.verify()["ok"] and log.append("note", 1).seq == 7 and not log.set_aside


@in_files
def test_a_read_only_folder_can_be_read_and_refuses_writes(name, request):
    folder = Path(tempfile.mkdtemp())  # pytest's own folders are closed to other users
    request.addfinalizer(lambda: (folder.chmod(0o700), shutil.rmtree(folder)))

    def visit():
        if os.geteuid() == 0:  # root may write anywhere
            os.setuid(65534)
        with open_log(folder / name) as log:
            with pytest.raises(LogError, match="permissions of its folder"):
                log.append("note", 1)
            assert log.verify()["ok"] and list(log.entries()) == written
        with pytest.raises(LogError, match="cannot"):
            open_log(folder / f"new-{name}")

    with open_log(folder / name) as log:
        written = logs.fill(log)
    for file in folder.iterdir():
        file.chmod(0o666)
    folder.chmod(0o555)
    logs.in_processes(visit)


def test_a_postgres_restart_is_a_clear_error_and_loses_nothing(postgres, postgres_url):
    with open_log(postgres_url) as log:
        written = logs.fill(log)
        try:
            with pytest.raises(LogError, match="check the server"), log.transaction() as transaction:
                transaction.append("note", "never acknowledged")
                postgres.stop()
            with pytest.raises(LogError, match="check the server"):
                log.append("note", 1)
        finally:
            postgres.start()
        assert list(log.entries()) == written
        assert log.append("note", 1).seq == 6 and log.verify()["ok"]


@in_files
def test_erasure_leaves_no_trace_in_the_files(tmp_path, name):
    with open_log(tmp_path / name) as log, open_log(tmp_path / name) as reader:
        written = [log.append("note", f"secret-{n % 2} " * 3**n, tags=[f"t{n % 2}"]) for n in range(9)]
        if name.endswith(".jsonl"):
            with open(tmp_path / name, "a") as file:
                file.write('{"v":1,"body":"secret-0')
        unfinished = reader.entries()
        next(unfinished)
        log.erase(range(0, 9, 2))
        content = b"".join(file.read_bytes() for file in tmp_path.iterdir())
        assert b"secret-1" in content
        for trace in ("secret-0", written[0].salt, written[0].tags):
            assert trace.encode() not in content
        assert log.verify()["ok"]
        unfinished.close()


@in_files
def test_new_files_are_private(tmp_path, name):
    with open_log(tmp_path / name) as log:
        logs.fill(log, 1)
        assert {file.stat().st_mode & 0o777 for file in tmp_path.iterdir()} == {0o600}


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_an_interrupted_append_is_whole_or_absent_and_leaves_no_lock(location):
    with open_log(location) as log, open_log(location) as other:
        lines = lines_of(lambda: log.append("note", "first"))
        for number in lines if location.endswith("jsonl") else lines[::7]:
            count = log.head().count
            held = interrupted(lambda: log.append("note", "maybe"), number)  # as a notebook keeps a traceback
            assert other.append("note", "after").seq in ((count, count + 1) if held else (count + 1,))
        assert log.verify()["ok"]
