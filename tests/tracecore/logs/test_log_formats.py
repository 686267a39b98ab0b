"""Logs written by the first release. The samples are never made anew."""

import json
import shutil
from hashlib import sha256
from pathlib import Path

import pytest

from tracecore import open_log

SAMPLES = Path(__file__).parents[1] / "samples"
HEAD = (4, "5debe4871977cb8a5620a9451d3561c2519be91edb4530117518ef40b1b34a0b")


@pytest.mark.parametrize("name", ["log-1.jsonl", "log-1.db"])
def test_a_frozen_log_opens_whole_and_takes_more(tmp_path, name):
    shutil.copytree(SAMPLES, tmp_path, dirs_exist_ok=True)
    with open_log(tmp_path / name, create=False) as log:
        assert [(entry.kind, entry.time, entry.data) for entry in log.entries()] == [
            ("note", 1790000000.25, {"text": "café", "n": [1, 2.5, None]}),
            ("note", 1790000001, None),
            ("other", 1790000002, {"$tuple": [1, 2]}),
            ("erasure", 1790000003, {"erased": [1], "reason": "asked for"}),
        ]
        assert [entry.seq for entry in log.entries(tags=["colour=red"])] == [0]
        assert log.head() == HEAD
        log.append("note", "today")
        assert log.verify(HEAD)["ok"]


def test_the_hashes_are_as_the_docs_describe_them():
    def hashed(*fields):
        return sha256("\n".join(map(str, fields)).encode()).hexdigest()

    for line in (SAMPLES / "log-1.jsonl").read_text().splitlines():
        e = json.loads(line)
        link = e["seq"], e["time"], e["kind"], int("more" in e), e["prev"], e["digest"]
        assert e["hash"] == hashed("tracecore/1 entry", *link)
        if e["salt"]:
            body = line.partition('"body":')[2][:-1]
            assert e["digest"] == hashed("tracecore/1 body", e["salt"], e["tags"], body)
