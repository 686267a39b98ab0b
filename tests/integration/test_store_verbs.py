"""Sealing, archiving and salvaging from both command lines."""

import json
import os
import shutil
import tempfile
from datetime import datetime, timezone
from pathlib import Path

import pytest
from typer.testing import CliRunner

from corollary import BeliefBase, verify_sealed_proof
from corollary.cli.app import app as corollary_app
from solvi.cli.app import app as solvi_app
from tests.tracecore.logs import backends as logs
from tracecore import SealError, keygen, open_log

SOLVI_SAMPLES = Path(__file__).parents[1] / "solvi/samples"
RULES = "def margin(profit, revenue):\n    return profit / revenue\n"


def runner(app):
    def run(*arguments, code=0):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    return run


solvi, corollary = runner(solvi_app), runner(corollary_app)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def decide(store):
    return json.loads(solvi("ask", "catalog.py:system", "example.json", "--store", store, "--json"))[
        "stored_id"
    ]


def test_solvi_seals_gives_receipts_archives_and_salvages(location):
    solvi("init", "--template", "minimal")
    public = solvi("keygen", "example.org/decisions", "-o", "key").strip()
    first, between, second = decide(location), datetime.now(timezone.utc).isoformat(), decide(location)
    Path("seal").write_text(solvi("seal", location, "--key", "key"), "utf-8")
    sealed = "--seal", "seal", "--public", public
    assert "moved 1 record" in solvi("archive", location, "--before", between, "--to", "old.db")
    assert "check it with --archive" in solvi("verify", location, *sealed)
    assert "holds for the first 2" in solvi("verify", location, *sealed, "--archive", "old.db")
    solvi("verify", "old.db", *sealed, code=1)
    assert "archived to old.db" in solvi("receipt", location, first, "--seal", "seal", code=2)
    solvi("receipt", location, second, "--seal", "seal", "-o", "receipt.json")
    check = "verify-receipt", "receipt.json", "--public", public
    assert "the decision replays" in solvi(*check, "--system", "catalog.py:system")
    assert second in corollary(*check)
    Path("other.py").write_text(Path("catalog.py").read_text().replace("    return ", "    return not ", 1))
    assert "did not replay" in solvi(*check, "--system", "other.py:system", code=1)
    Path("receipt.json").write_text(Path("receipt.json").read_text().replace('"ok"', '"forced"'))
    assert "refused" in solvi(*check, code=1)
    assert "signing key" in solvi("seal", location, "--key", "key", "-o", "key", code=2)
    decide(location)
    logs.edit(location, 2 if location.endswith("jsonl") else 3, "init_hash", "INIT_HASH")
    solvi("seal", location, "--key", "key", code=1)
    assert "copied 2 records to new.jsonl, and left 1" in solvi("salvage", location, "new.jsonl")
    solvi("verify", "new.jsonl", *sealed, "--archive", "old.db")


def test_a_receipt_from_an_archive_needs_no_more_than_the_archive():
    for file in SOLVI_SAMPLES.glob("store-1.jsonl*"):
        shutil.copy(file, ".")
    public, first = keygen("released", "key"), open_log("store-1.jsonl").last("ask")
    solvi("seal", "store-1.jsonl", "--key", "key", "-o", "seal")
    solvi("archive", "store-1.jsonl", "--before", "2100-01-01", "--to", "old.jsonl")
    solvi("receipt", "old.jsonl", first.id, "--seal", "seal", "-o", "receipt.json")
    assert json.loads(solvi("verify-receipt", "receipt.json", "--public", public, "--json"))["ok"]


def margin(profit, revenue):
    return profit / revenue


def margins(location):
    Path("margin_rules.py").write_text(RULES)
    with BeliefBase.open(location) as kb:
        kb.add_document("report", "Revenue was 4,000 dollars. The rest is PRIVATE1.")
        kb.assert_("profit", 900, source="tool:ledger")
        with kb.batch():
            kb.cite("revenue", 4000, document="report", quote="Revenue was 4,000 dollars")
            kb.assert_("profit", 1000, source="tool:ledger", supersede=True)
            kb.assert_("salary", "PRIVATE2")
        kb.assert_("profit", 1000, source="human:cfo")
        kb.derive("margin", margin, "profit", "revenue")
        kb.justify("percent", 25, antecedents="margin", source="model:m", formula="{margin} * 100")


def test_corollary_proves_a_belief_to_someone_without_the_base(location):
    margins(location)
    public = corollary("keygen", "example.org/beliefs", "-o", "key").strip()
    corollary("seal", location, "--key", "key", "-o", "seal")
    text = corollary("receipt", location, "percent", "--seal", "seal")
    assert "Revenue was 4,000" in text and "PRIVATE" not in text
    assert "Forgot 1 old revisions" in corollary("compact", location)
    corollary("proof", location, "percent", "--seal", "seal", "-o", "proof.json")
    assert Path("proof.json").read_text() == text
    check = "verify-receipt", "proof.json", "--public", public
    shown = corollary(*check)
    assert "cites report: 'Revenue was 4,000 dollars'" in shown and "not run again" in shown
    assert "not run again" not in corollary(*check, "--rules", "margin_rules.py:margin")
    Path("wrong.py").write_text(RULES.replace("/", "*"))
    assert "margin@1 does not follow" in corollary(*check, "--rules", "wrong.py:margin", code=1)
    Path("proof.json").write_text(text.replace('"value": 1000', '"value": 2000'))
    assert "REFUSED" in corollary(*check, code=1)
    rules = "--rules", "margin_rules.py:margin"
    assert "seal holds" in corollary("verify", location, "--seal", "seal", "--public", public, *rules)
    corollary("assert", location, "profit", 1200, "--supersede", *rules)
    assert "seal again" in corollary("receipt", location, "percent", "--seal", "seal", code=2)


def test_no_part_of_a_sealed_proof_can_be_changed_or_left_out():
    margins("kb.jsonl")
    public = keygen("example.org/beliefs", "key")
    with pytest.warns(UserWarning, match="margin"), BeliefBase.open("kb.jsonl") as kb:
        sealed = kb.sealed_proof("percent", seal=kb.log.seal("key"))
        assert [s.belief for s in verify_sealed_proof(sealed, public).steps] == [
            s.belief for s in kb.proof("percent").steps
        ]
    for field in ("roots", "justifications", "records"):
        for number in range(len(sealed[field])):
            with pytest.raises(SealError):
                verify_sealed_proof(
                    {**sealed, field: sealed[field][:number] + sealed[field][number + 1 :]}, public
                )
    text = json.dumps(sealed, separators=(",", ":")).encode()
    for offset in [*range(150), *range(150, len(text), 23)]:
        with pytest.raises(SealError):
            verify_sealed_proof(text[:offset] + bytes([text[offset] ^ 1]) + text[offset + 1 :], public)


def test_corollary_archives_and_salvages(location):
    for value in (1, 2):
        corollary("assert", location, "a", value, "--supersede")
    before = datetime.now(timezone.utc).isoformat()
    corollary("assert", location, "b", '"value"')
    assert "with corollary" in solvi("archive", location, "--before", before, "--to", "old.jsonl", code=2)
    assert "Moved 4 entries, with 1 old" in corollary(
        "archive", location, "--before", before, "--to", "old.jsonl"
    )
    corollary("verify", location, "--archive", "old.jsonl")
    assert "a@1 = 1" in corollary("show", "old.jsonl", "a") and "a@1" not in corollary(
        "show", location, "--all"
    )
    logs.edit(location, 0 if location.endswith("jsonl") else 4)
    corollary("compact", location, code=1)
    assert "Copied 0" in corollary("salvage", location, "new.db")
    assert "a@2 = 2" in corollary("show", "new.db")


def test_a_decision_is_not_stored_in_a_base_nor_a_belief_in_a_store():
    solvi("init", "--template", "minimal")
    corollary("assert", "kb.db", "a", 1), decide("store.db")
    assert "belief base" in solvi("ask", "catalog.py:system", "example.json", "--store", "kb.db", code=2)
    assert "not a belief base" in corollary("assert", "store.db", "a", 1, code=2)
    corollary("verify", "kb.db"), solvi("verify", "store.db")


@pytest.mark.parametrize("name", ["kb.jsonl", "kb.db"])
def test_reading_takes_no_lock_writes_nothing_and_needs_no_permission_to_write(name, monkeypatch):
    def read():
        for verb in (["show"], ["verify"], ["history"], ["conflicts"], ["why", "a"], ["proof", "a"]):
            corollary(verb[0], name, *verb[1:])
        solvi("verify", name)

    corollary("assert", name, "a", 1)
    with BeliefBase.open(name, clock=lambda: datetime(2001, 1, 1, tzinfo=timezone.utc)) as kb:
        kb.assert_("expired", 1, valid_until=datetime(2002, 1, 1, tzinfo=timezone.utc))
        with kb.batch():
            read()
    before = {file: file.read_bytes() for file in Path().iterdir()}
    read()
    assert {file: file.read_bytes() for file in Path().iterdir()} == before
    with tempfile.TemporaryDirectory() as shared:  # pytest's own folders are closed to other users
        for file in before:
            Path(shutil.copy(file, shared)).chmod(0o444)
        os.chmod(shared, 0o555)
        monkeypatch.chdir(shared)
        logs.in_processes(lambda: (os.geteuid() or os.seteuid(65534), read()))
