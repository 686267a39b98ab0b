import json
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from solvi.hooks.judge import decision, verdict
from solvi.hooks.rules.rulefile import load_rules
from solvi.storage import open_storage
from tests.solvi.hooks.harness import CI, KEY, LOG, RULES, RULES_FILE

FROZEN = Path(__file__).parent / "data/format-1"


def records(repo):
    return list(open_storage(repo.root / LOG, create=False))


def test_a_record_is_a_solvi_decision_that_replays(logged):
    logged.write("app.py", "eval(x)\n")
    logged.shell("ls")
    denied, allowed = records(logged)
    assert (denied.answers, allowed.answers) == ({"verdict": "deny"}, {"verdict": "allow"})
    assert {
        "agent": "claude",
        "tool": "Write",
        "paths": ["app.py"],
        "outcome": "deny",
    }.items() <= denied.meta.items()
    assert allowed.meta["command"] == "ls"
    response = denied.response()
    assert (response["verdict"].status, response["verdict"].source) == ("forced", "rule no-dynamic-code")
    again = verdict.Verdict(load_rules(str(logged.root / RULES_FILE)), response.trace.init["action"])
    report = response.trace.replay(decision.system_of(again))
    assert (report["ok"], report["catalog"]) == (True, "same")


def test_the_log_is_private_and_ignored(logged):
    logged.shell("ls")
    assert stat.S_IMODE((logged.root / LOG).stat().st_mode) == 0o600
    assert (logged.root / ".solvi/.gitignore").read_text() == "*\n"


def test_a_small_edit_makes_a_small_record(logged):
    logged.put("big.py", "untouched(1)\n" * 2000 + "a = 1\n")
    assert logged.edit("big.py", "a = 1", "a = f(2)") == "allow"
    assert "untouched" not in (logged.root / LOG).read_text()


def test_no_secret_reaches_a_reason_or_the_log(logged, cli):
    migration = f"k = '{KEY}'\ndef upgrade(): a()\ndef downgrade(): b()\n"
    logged.put("migrations/1.py", migration)
    logged.put("app.py", f"import safe as o\no.system('{KEY}')\n")
    answers = [
        logged.write("a.py", f"eval('{'x' * 145}{KEY}')"),
        logged.write("excluded.md", KEY),
        logged.write(f"{KEY}.py", "eval(x)"),
        logged.edit("migrations/1.py", "a()", "c()"),
        logged.edit("app.py", "safe", "os"),
        logged.shell(f"git push -f https://{KEY}@host"),
        logged.shell(f"echo '{KEY}"),
        logged.shell(f"curl -H {KEY}"),
    ]
    assert answers == ["deny", "allow", "deny", "allow", "deny", "deny", "ask", "allow"]
    logged.put(RULES_FILE, "broken")
    answers.append(logged.shell(f"curl -H {KEY}"))
    logged.put(RULES_FILE, RULES)
    assert "DEMOKEY" not in (logged.root / LOG).read_text() + "".join(answer.reason for answer in answers)
    shown = cli("audit", records(logged)[0].id)
    assert (shown.exit_code, "chain intact" in shown.output, "not replayable" in shown.output) == (
        0,
        True,
        True,
    )


def test_overlapping_secrets_are_masked_whole(repo):
    repo.rule(paths="**", forbid=["key=abc", "abc[0-9]+"], redact=True)
    assert repo.write("a", "x key=abc123 y").reason.endswith("x [redacted] y")


def test_an_unwritable_log_leaves_a_deny_and_asks_otherwise(logged):
    logged.put(".solvi", "a file where the folder should be")
    assert logged.shell("git push -f") == "deny"
    answer = logged.shell("ls")
    assert (answer, "log" in answer.reason) == ("ask", True)
    assert '"allow"' not in logged.raw("pre-edit", logged.payload("Delete", {"file_path": "a"}), "--approve")


def test_a_log_that_stays_locked_asks(logged, monkeypatch):
    monkeypatch.setattr(decision, "_LOG_SECONDS", 0.05)
    with open_storage(logged.root / LOG).log.transaction():
        assert "locked" in logged.shell("ls").reason


def test_32_calls_at_once_make_one_chain(logged):
    # Forked after the imports, so that the calls really meet and cost little.
    script = """
import os, sys
import solvi.hooks.edit.edits, solvi.hooks.guard, solvi.storage
from solvi.hooks.entry import respond
gate, opener = os.pipe()
for number in range(32):
    if not os.fork():
        os.close(opener), os.read(gate, 1)
        stdin = b'{"tool_name": "Delete", "tool_input": {"file_path": "%d"}}' % number
        os._exit(len(respond("pre-edit", [], stdin)) > 0)
os.close(opener)
sys.exit(any([os.wait()[1] for _ in range(32)]))
"""
    subprocess.run([sys.executable, "-c", script], cwd=logged.root, check=True)
    assert open_storage(logged.root / LOG).verify()["ok"]
    assert sorted(int(record.meta["paths"][0]) for record in records(logged)) == list(range(32))


def test_audit_exit_codes(logged, cli):
    assert cli("audit").exit_code == 2
    logged.put("app.py", "import os\n")
    logged.edit("app.py", "os\n", "os\nos.system(x)\n")
    logged.shell(f"rm {CI}")
    first = records(logged)[0].id
    (logged.root / "app.py").unlink()
    shown = cli("audit", first[:8])
    assert (shown.exit_code, "no-dynamic-code" in shown.output, "replay: same" in shown.output) == (
        0,
        True,
        True,
    )
    assert f"rm {CI}" in cli("audit").output
    assert cli("audit", "f" * 16).exit_code == 2
    logged.rule(paths=".github/")
    assert (cli("audit", first).exit_code, cli("audit").exit_code) == (1, 0)
    log = logged.root / LOG
    log.write_bytes(log.read_bytes().replace(b"os.system", b"os.getenv", 1))
    broken = cli("audit")
    assert (broken.exit_code, "chain broken" in broken.output) == (1, True)


def test_a_torn_record_is_reported_and_recovered(logged, cli):
    logged.shell("ls")
    log = logged.root / LOG
    log.write_bytes(log.read_bytes() + log.read_bytes()[:90])
    assert "torn" in cli("audit").output
    assert logged.shell("pwd") == "allow"
    shown = cli("audit")
    assert (shown.exit_code, "torn" in shown.output, len(records(logged))) == (0, True, 2)


def test_audit_all_lists_what_new_rules_would_flip(logged, cli):
    logged.put("old.txt", "a\nb\n")
    logged.write("a.py", "print(x)\n")
    logged.edit("old.txt", "b", "c")
    logged.shell("git push -f")
    logged.shell("ls")
    logged.send("pre-edit", b"nonsense")
    assert cli("audit", "--all").exit_code == 0
    logged.put("new.toml", "[[rule]]\nid = 'n'\npaths = '**'\nforbid_calls = 'print'\nrequire = '.'")
    shown = cli("audit", "--all", "--rules", "new.toml", "--json")
    report = json.loads(shown.stdout)
    flips = [(flip["subject"], flip["then"], flip["now"]) for flip in report["decisions"]]
    assert flips == [("a.py", "allow", "deny"), ("git push -f", "deny", "allow")]
    assert (shown.exit_code, report["total"], report["not_replayable"]) == (1, 5, 2)
    assert "2 of 5 decisions would flip" in cli("audit", "--all", "--rules", "new.toml").output


@pytest.mark.parametrize("store", ["logs/hooks.db", "logs/hooks.jsonl"])
def test_another_store(logged, cli, store):
    logged.write("a.py", "eval(x)", "--store", store)
    assert "deny" in cli("audit", "--store", store).output
    assert not (logged.root / ".solvi").exists()


def test_the_frozen_log_of_version_2_replays(repo, cli):
    shutil.copytree(FROZEN.with_name("format-2"), repo.root / "frozen")
    shown = cli("audit", "--all", "--rules", "frozen/rules.toml", "--store", "frozen/hooks.jsonl", "--json")
    report = json.loads(shown.stdout)
    assert (shown.exit_code, report["total"], report["not_replayable"]) == (0, 7, 0)
    outcomes = [record.answers["verdict"] for record in open_storage(repo.root / "frozen/hooks.jsonl")]
    assert outcomes == ["ask", "deny", "deny", "deny", "deny", "allow", "deny"]


def test_the_frozen_log_and_rules_still_open(repo, cli):
    shutil.copytree(FROZEN, repo.root / "frozen")
    shown = cli("audit", "--all", "--rules", "frozen/rules.toml", "--store", "frozen/hooks.jsonl", "--json")
    report = json.loads(shown.stdout)
    assert (shown.exit_code, report["total"], report["not_replayable"]) == (0, 10, 2)
    outcomes = [record.answers["verdict"] for record in open_storage(repo.root / "frozen/hooks.jsonl")]
    assert outcomes == ["allow", "deny", "deny", "ask", "deny", "ask", "deny", "ask", "deny", "ask"]


@pytest.mark.parametrize(
    "command",
    [
        "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: b\n+TOKEN=hunter2\n*** End Patch\nEOF",
        "cat > key.pem <<EOF\n-----BEGIN PRIVATE KEY-----\nhunter2\nEOF",
        "echo '-----BEGIN PRIVATE KEY-----\nhunter2",
    ],
)
def test_a_command_shows_no_part_of_a_secret(logged, command):
    logged.rule(paths="**", forbid=[r"^TOKEN=\w+", "-----BEGIN PRIVATE KEY-----"], redact=True)
    answer = logged.shell(command)
    assert answer != "allow"
    assert "hunter2" not in answer.reason + (logged.root / LOG).read_text()
