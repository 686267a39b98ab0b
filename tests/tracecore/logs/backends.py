"""What the log tests and the storage benchmark share: filling, tampering, crowding and killing."""

import multiprocessing
import os
import random
import time
from pathlib import Path

import sqlalchemy as sa

from tracecore import backend_of, open_log

forking = multiprocessing.get_context("fork")


def fill(log, count=6):
    return [log.append("note", {"n": n, "text": f"value-{n}"}, tags=[f"n={n}"]) for n in range(count)]


def sql(location, *statements):
    """Run statements behind the log's back; gives the rows of the last."""
    url = (
        location.replace("postgresql:", "postgresql+psycopg:")
        if "://" in location
        else f"sqlite:///{location}"
    )
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as db:
        for statement in statements:
            result = db.exec_driver_sql(statement)
        return result.all() if result.returns_rows else None


def edit_lines(location, change):
    lines = Path(location).read_bytes().splitlines(keepends=True)
    change(lines)
    Path(location).write_bytes(b"".join(lines))


def edit(location, seq, old="value", new="VALUE"):
    if backend_of(location) == "jsonl":
        edit_lines(
            location, lambda lines: lines.insert(seq, lines.pop(seq).replace(old.encode(), new.encode()))
        )
    else:
        sql(
            location, f"UPDATE tracecore_entries SET body = replace(body, '{old}', '{new}') WHERE seq = {seq}"
        )


def delete(location, seq):
    if backend_of(location) == "jsonl":
        edit_lines(location, lambda lines: lines.pop(seq))
    else:
        sql(location, f"DELETE FROM tracecore_entries WHERE seq = {seq}")


def cut(location, seq):
    if backend_of(location) == "jsonl":
        edit_lines(location, lambda lines: lines.__delitem__(slice(seq, None)))
    else:
        sql(location, f"DELETE FROM tracecore_entries WHERE seq >= {seq}")


def swap(location, seq):
    """Exchange an entry with the next."""
    if backend_of(location) == "jsonl":
        edit_lines(location, lambda lines: lines.insert(seq + 1, lines.pop(seq)))
    else:
        moves = [(seq, -1), (seq + 1, seq), (-1, seq + 1)]
        sql(location, *(f"UPDATE tracecore_entries SET seq = {new} WHERE seq = {old}" for old, new in moves))


def blank(location, seq):
    """Erase a body without recording that."""
    if backend_of(location) == "jsonl":
        gone = b'"salt":"","tags":"","body":null}\n'
        edit_lines(location, lambda lines: lines.insert(seq, lines.pop(seq).partition(b'"salt"')[0] + gone))
    else:
        sql(location, f"UPDATE tracecore_entries SET salt = '', tags = '', body = NULL WHERE seq = {seq}")


def in_processes(*jobs):
    processes = [forking.Process(target=job) for job in jobs]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    assert [process.exitcode for process in processes] == [0] * len(jobs)


def crowd(location, writers, appends):
    """Let processes create one log and append to it at once; check that nothing was lost."""

    def write(writer):
        with open_log(location) as log:
            for n in range(appends):
                log.append("note", [writer, n])

    in_processes(*(lambda writer=writer: write(writer) for writer in range(writers)))
    with open_log(location) as log:
        assert sorted(e.data for e in log.entries()) == [
            [w, n] for w in range(writers) for n in range(appends)
        ]
        report = log.verify()
    assert report["ok"], report
    return report["count"]


def write_until_killed(location, pipe, seed):
    chance = random.Random(seed)
    log = open_log(location)
    while True:
        with log.transaction() as transaction:
            size = chance.choice([1, 1, 3, 8])
            for n in range(size):
                transaction.append("note", {"n": n, "of": size, "pad": "x" * chance.choice([9, 900, 90_000])})
            if transaction.head.count and chance.random() < 0.2:
                transaction.erase([log.last("note").seq])
        os.write(pipe, "{}:{}\n".format(*transaction.entries[-1].head).encode())


def kill_once(location, seed):
    """SIGKILL a writer at a random moment and check the log. Gives (entries acknowledged, leftovers)."""
    read_end, write_end = os.pipe()
    writer = forking.Process(target=write_until_killed, args=(location, write_end, seed))
    writer.start()
    os.close(write_end)
    with open(read_end) as pipe:
        anchors = [pipe.readline()]
        time.sleep(random.Random(seed).uniform(0, 0.02))
        writer.kill()
        writer.join()
        anchors += pipe
    with open_log(location) as log:
        report = log.verify(anchors[-1])
        assert report["ok"], report
        assert not next(log.entries(reverse=True)).more, "half a batch is visible"
        assert log.append("after", None).seq == report["count"]
        assert log.verify(anchors[-1])["ok"]
        return int(anchors[-1].partition(":")[0]), log.set_aside
