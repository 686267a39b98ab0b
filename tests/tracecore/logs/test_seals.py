"""Keys, seals and receipts."""

import base64
import hashlib
import json
import os
import shutil
import stat
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tracecore.logs import backends as logs
from tracecore import LogDamaged, SealError, keygen, open_log, verify_receipt
from tracecore.logs import log as log_module
from tracecore.logs.seals import merkle, tree

SAMPLES = Path(__file__).parents[1] / "samples"
GO_PACKAGES = Path("/usr/share/gocode")


@pytest.fixture
def key(tmp_path):
    return tmp_path / "log.key"


@pytest.fixture
def public(key):
    return keygen("example.org/log", key)


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    monkeypatch.setattr(tree, "TILE", 4)


def fill(log, count):
    with log.transaction() as transaction:
        for n in range(count):
            transaction.append("note", {"n": n, "text": f"value-{n} é\x1b", "x": 1e22}, time=n + 0.1)
    return transaction.entries


def rfc_root(leaves):
    if len(leaves) <= 1:
        return hashlib.sha256(b"\0" + leaves[0] if leaves else b"").digest()
    half = 1 << (len(leaves) - 1).bit_length() - 1
    return hashlib.sha256(b"\1" + rfc_root(leaves[:half]) + rfc_root(leaves[half:])).digest()


@given(st.integers(1, 70), st.data())
def test_the_tree_is_that_of_the_rfc(size, data):
    hashes, index = [f"{n:064x}" for n in range(size)], data.draw(st.integers(0, size - 1))
    leaves, root = list(map(merkle.leaf, hashes)), rfc_root([text.encode() for text in hashes])
    path = merkle.path(leaves, index)
    assert merkle.root(leaves) == root == merkle.root_by_path(leaves[index], index, size, path)
    assert tree.root_of(bytes.fromhex("".join(hashes)), size) == root
    for wrong in ([*path, root], *([*path[:n], root, *path[n + 1 :]] for n in range(len(path)))):
        assert merkle.root_by_path(leaves[index], index, size, wrong) != root


def test_a_key_is_private_and_never_overwritten(key, public):
    name, key_id, encoded = public.split("+", 2)
    assert hashlib.sha256(f"{name}\n".encode() + base64.b64decode(encoded)).hexdigest()[:8] == key_id
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    with pytest.raises(FileExistsError, match="name a new file"):
        keygen("other", key)
    for bad in ("", "two words", "a+b", "a\n"):
        with pytest.raises(ValueError, match="cannot name a key"):
            keygen(bad, key.with_name("new"))
    log = open_log(key.with_name("log.jsonl"))
    for given_key, message in ((key, "must stay secret"), (public[:-2], "mistyped")):
        with pytest.raises(ValueError, match=message):
            log.verify(seal=log.seal(key), public=given_key)
    with pytest.raises(ValueError, match="give both"):
        log.verify(seal=log.seal(key))


def test_a_seal_holds_while_the_log_grows_is_erased_and_is_archived(location, key, public, tmp_path):
    with open_log(location) as log, open_log(tmp_path / "old.jsonl") as archive:
        seals, entries = [log.seal(key)], []
        for count in (3, 1, 9, 2):
            entries += fill(log, count)
            seals.append(log.seal(key))
            root = base64.b64encode(rfc_root([entry.hash.encode() for entry in entries])).decode()
            assert seals[-1].startswith(f"example.org/log\n{len(entries)}\n{root}\n\n— example.org/log ")
        log.erase([1, 14])
        log.archive(13, archive)
        seals.append(log.seal(key))
        assert [log.verify(seal=seal, public=public)["sealed"] for seal in seals] == [0, 3, 4, 13, 15, 17]
        for holder, seq, seal in ((log, 13, seals[4]), (log, 13, seals[5]), (archive, 5, seals[3])):
            assert verify_receipt(holder.receipt(entries[seq].id, seal), public).entry == entries[seq]
        with pytest.raises(ValueError, match="was erased"):
            log.receipt(entries[14].id, seals[4])
        with pytest.raises(SealError, match="seal again"):
            log.receipt(entries[13].id, seals[1])


def test_a_rewritten_cut_or_forked_log_fails(location, key, public, tmp_path):
    with open_log(location) as log:
        fill(log, 5)
        log.copy_to(cut := open_log(tmp_path / "cut.jsonl"))
        log.copy_to(fork := open_log(tmp_path / "fork.jsonl"))
        fill(log, 4), fill(fork, 6), fill(rewritten := open_log(tmp_path / "rewritten.jsonl"), 9)
        seal = log.seal(key)
        for other, reason in ((cut, "was cut"), (fork, "a fork"), (rewritten, "rewritten")):
            assert reason in other.verify(seal=seal, public=public)["problems"][0].reason
            with pytest.raises(SealError, match="not a seal of"):
                other.receipt(other.first().id, seal)
        assert not log.verify(seal=seal, public=keygen("example.org/log", tmp_path / "other.key"))["ok"]
        assert not log.verify(seal=seal.replace("\n9\n", "\n5\n"), public=public)["ok"]
        logs.edit(location, 8)
        with pytest.raises(LogDamaged):
            log.seal(key)


def test_sealing_again_reads_only_what_is_new_and_trusts_no_edited_cache(location, key, public, monkeypatch):
    with open_log(location) as log:
        fill(log, 100)
        log.seal(key)
        fill(log, 5)
        spans, hashes = [], log_module.Log.hashes
        monkeypatch.setattr(log_module.Log, "hashes", lambda *args: spans.append(args[1:]) or hashes(*args))
        seal = log.seal(key)
        log.receipt(log.first().id, seal)
        assert spans == [(99, 105), (104, 105), (0, 4)]
        cache = log.backend.load_tree()
        log.backend.save_tree(cache[:-1] + bytes([cache[-1] ^ 1]))
        assert verify_receipt(log.receipt(log.first().id, seal), public).seal.count == 105
        assert log.seal(key) == seal


def test_every_changed_byte_of_a_receipt_is_refused(tmp_path, key, public):
    log = open_log(tmp_path / "log.jsonl")
    entry = fill(log, 7)[2]
    receipt = log.receipt(entry.id, log.seal(key))
    text = json.dumps(receipt, separators=(",", ":")).encode()
    assert b"value-2" in text and text.count(b"value-") == 1
    for offset in range(len(text)):
        for bit in (1, 2, 4, 32):
            with pytest.raises(SealError):
                verify_receipt(text[:offset] + bytes([text[offset] ^ bit]) + text[offset + 1 :], public)
    saved = b"\xef\xbb\xbf" + json.dumps(receipt, indent=4, ensure_ascii=False).replace("\n", "\r\n").encode()
    assert verify_receipt(saved, public).entry == entry
    with pytest.raises(SealError, match="twice"):
        verify_receipt(text.replace(b'{"n":2', b'{"n":3,"n":2'), public)


def test_files_as_editors_save_them(tmp_path, key, public):
    log = open_log(tmp_path / "log.jsonl")
    fill(log, 2)
    seal = log.seal(key) + "— witness.example AAAAAAAAAAAA\n"
    for name, text in (("seal", seal), ("public", public), ("log.key", key.read_text())):
        (tmp_path / name).write_bytes(f"\ufeff{text}\n\n".replace("\n", "\r\n").encode())
    assert log.verify(seal=tmp_path / "seal", public=tmp_path / "public")["ok"] and log.seal(key) in seal


def test_the_version_1_samples():
    public = SAMPLES / "seal-1.pub"
    assert open_log(SAMPLES / "log-1.jsonl", read_only=True).verify(
        seal=SAMPLES / "seal-1.txt", public=public
    )["ok"]
    assert verify_receipt((SAMPLES / "receipt-1.json").read_bytes(), public).entry.seq == 0


def test_go_accepts_our_keys_seals_and_proofs(tmp_path, key, public):
    if not (shutil.which("go") and (GO_PACKAGES / "src/golang.org/x/mod").is_dir()):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("Go is not installed: apt install golang-go golang-golang-x-mod-dev")
    log, receipts = open_log(tmp_path / "log.jsonl"), []
    for count in (1, 1, 3, 8, 6):
        fill(log, count)
        seal = log.seal(key)
        receipts += [log.receipt(entry.id, seal) for entry in log.entries()]
    false = [
        {**receipts[-1], "proof": receipts[-5]["proof"]},
        {**receipts[-1], "seal": seal.replace("\n19\n", "\n20\n")},
    ]
    cache = Path(os.environ.get("GOCACHE") or Path(__file__).parents[3] / ".tools/go-cache")
    env = {**os.environ, "GO111MODULE": "off", "GOPATH": str(GO_PACKAGES), "GOCACHE": str(cache)}
    command = ["go", "run", Path(__file__).with_name("check_receipts.go"), public, key]
    done = subprocess.run(
        command, input=json.dumps(receipts + false), env=env, capture_output=True, text=True
    )
    assert done.stdout.split() == ["accepted"] * len(receipts) + ["refused"] * 2, done.stderr
