"""The checks after a command and at the stop, and a person's leave for one call."""

import json
import re

import pytest

from solvi.cli import hook
from solvi.hooks.turn import passes
from tests.solvi.hooks.harness import CI, KEY, LOG, RULES, RULES_FILE


@pytest.fixture
def send(logged, git):
    """Sends an event of a turn that has just begun, and gives the reply as text."""

    def send(verb, command="tool"):
        return logged.raw(verb, logged.payload("Bash", {"command": command}, session_id="s"))

    logged.put(RULES_FILE, 'shell_writes = "check-after"\n' + RULES)
    logged.put("a.py", "old = eval(x)\n")
    logged.put(CI, "on: push\n")
    logged.commit()
    assert send("turn-start") == ""
    return send


def test_a_shell_write_passes_and_is_checked_afterwards(repo, send):
    assert send("pre-command", "sed -i s/a/b/ a.py") == ""
    repo.put("a.py", "old = eval(x)\nfine = 1\n")
    assert send("post-command") == send("pre-stop") == ""
    repo.put("a.py", "old = eval(x)\nnew = exec(x)\n")
    told = json.loads(send("post-command"))["hookSpecificOutput"]["additionalContext"]
    assert ("line 2: new = exec(x)" in told, "old =" in told) == (True, False)
    assert send("post-command") == ""
    assert json.loads(send("pre-stop"))["decision"] == "block"
    repo.put("a.py", "old = eval(x)\n")
    assert send("pre-stop") == ""


def test_without_git_a_shell_write_asks(repo):
    repo.put(RULES_FILE, 'shell_writes = "check-after"\n' + RULES)
    assert repo.shell("sed -i s/a/b/ a.py") == "ask"


def test_deleted_and_new_files_are_seen_and_secrets_masked(repo, send):
    (repo.root / CI).unlink()
    repo.put("new folder/é.txt", KEY)
    told = send("post-command")
    assert ("ci-lock" in told, "no-keys" in told) == (True, True)
    assert not any(KEY in path.read_text() for path in (repo.root / ".solvi").rglob("*") if path.is_file())
    assert KEY not in told


def test_a_commit_hides_nothing(repo, send):
    repo.put("b.py", "exec(x)\n")
    repo.commit()
    assert "b.py" in send("pre-stop")


def test_the_persons_own_work_is_not_held_against_the_agent(repo, send):
    repo.put("b.py", "mine = exec(x)\n")
    repo.put(CI, "on: pull\n")
    send("turn-start")
    repo.put("b.py", "import os\nmine = exec(x)\n")
    assert send("post-command") == send("pre-stop") == ""
    repo.put(CI, "on: never\n")
    assert "ci-lock" in send("pre-stop")


def test_what_another_branch_brings_is_not_the_agents(repo, git, send):
    git("switch", "-c", "other")
    repo.put("b.py", "exec(x)\n")
    repo.commit()
    git("switch", "main")
    send("turn-start")
    git("merge", "--no-ff", "--no-commit", "other")
    assert send("post-command") == ""
    git("commit", "-m", "merge")
    assert send("pre-stop") == ""


def test_a_confirmed_change_is_accepted(repo, send):
    command = f"echo on: pull > {CI}"
    assert '"ask"' in send("pre-command", command)
    repo.put(CI, "on: pull\n")
    assert send("post-command", command) == send("pre-stop") == ""


def test_a_stop_rule_holds_the_agent_up_three_times(repo, send):
    repo.rule(before_stop="echo 2 failed; test -e mended", paths="*.py")
    send("turn-start")
    assert send("pre-stop") == ""
    repo.put("b.py", "x = 1\n")
    replies = [json.loads(send("pre-stop")) for _ in range(4)]
    assert [reply.get("decision") for reply in replies] == ["block", "block", "block", None]
    assert "| 2 failed" in replies[0]["reason"]
    assert "after 3 tries" in replies[3]["systemMessage"]
    repo.put("mended")
    assert send("pre-stop") == ""


def test_a_stop_rule_that_hangs_is_ended(repo, send):
    repo.rule(before_stop="sleep 60", timeout=1)
    assert "did not finish within 1 s" in send("pre-stop")


@pytest.mark.parametrize("verb", ["turn-start", "post-command", "pre-stop"])
def test_a_fault_is_shown_and_holds_nothing_up(repo, send, verb):
    for memory in (repo.root / ".solvi/turns").iterdir():
        memory.write_text("{torn")
    assert send(verb) == ""
    repo.put(RULES_FILE, "typo")
    assert list(json.loads(send(verb))) == list(json.loads(repo.raw(verb, b"["))) == ["systemMessage"]


@pytest.fixture
def person(monkeypatch):
    monkeypatch.setattr(hook, "_is_at_a_terminal", lambda: True)
    monkeypatch.setattr(passes, "agent_variable", lambda: None)


def test_a_person_allows_one_call_once(logged, cli, person):
    id = re.search(r"hook allow (\w+)", logged.shell("git push -f", description="first").reason)[1]
    assert cli("allow", id, input="n\n").exit_code == 1
    assert logged.shell("git push -f") == "deny"
    assert cli("allow", id, input="y\n").exit_code == 0
    assert logged.shell("git push -f origin") == "deny"
    again = logged.payload("Bash", {"command": "git push -f", "description": "reworded"})
    assert "permissionDecision" not in logged.raw("pre-command", again)
    assert logged.shell("git push -f") == "deny"
    assert (logged.root / LOG).read_text().count("a person allowed") == 1
    assert cli("audit", "--all").exit_code == 0
    outcomes = [row["outcome"] for row in json.loads(cli("log", "--json", "-n", 3).stdout)]
    assert outcomes == ["deny", "allow", "deny"]


def test_a_pass_runs_out(logged, cli, person, monkeypatch):
    logged.shell("git push -f")
    cli("allow", input="y\n")
    monkeypatch.setattr(passes, "SECONDS_VALID", -1)
    assert logged.shell("git push -f") == "deny"


def test_the_agent_cannot_allow_a_call(logged, cli, monkeypatch):
    for command in ("solvi hook allow", "yes | uv run solvi hook allow ab", "python -m solvi hook allow"):
        assert logged.shell(command) == "deny"
    assert logged.shell("script -qc 'solvi hook allow' /dev/null") == "deny"
    assert logged.shell("touch .solvi/passes/a") == logged.write(".solvi/passes/a", "") == "ask"
    assert cli("allow", input="y\n").exit_code == 2
    monkeypatch.setattr(hook, "_is_at_a_terminal", lambda: True)
    monkeypatch.setenv("CLAUDECODE", "1")
    assert "CLAUDECODE" in cli("allow", input="y\n").output
    assert not (logged.root / ".solvi/passes").exists()
