"""Every fault is an answer, in the agent's dialect."""

import json
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from solvi.hooks import guard
from solvi.hooks.agents.profiles import AGENTS, TOOLS
from solvi.hooks.edit import edits
from solvi.hooks.entry import respond
from solvi.hooks.judge import timelimit
from tests.solvi.hooks.harness import CI, KEY, RULES, RULES_FILE

SLOW = "a" * 50 + "!"
VERBS = st.sampled_from(list(TOOLS))
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["old_string", "a"]), inner),
    max_leaves=3,
)
FIELDS = [
    "file_path",
    "notebook_path",
    "content",
    "old_string",
    "new_string",
    "new_source",
    "edits",
    "command",
]


@given(
    VERBS, st.sampled_from(list(AGENTS)), st.binary(max_size=40) | JSON.map(lambda x: json.dumps(x).encode())
)
def test_unread_bytes_are_never_allowed(repo, verb, agent, stdin):
    can_ask = agent != "codex" and (agent, verb) != ("cursor", "pre-edit")
    answer = repo.send(verb, stdin, agent=agent)
    assert answer == ("ask" if can_ask else "deny")
    assert can_ask or "person" in answer.reason


@given(VERBS, st.sampled_from(list(AGENTS)), st.data(), st.dictionaries(st.sampled_from(FIELDS), JSON))
def test_any_fields_get_an_answer(repo, verb, agent, data, fields):
    tool = data.draw(st.sampled_from(sorted(TOOLS[verb] - {"Monitor"})))
    answer = repo.send(verb, repo.payload(tool, fields), agent=agent)
    needed = ["command"] if verb == "pre-command" or tool == "apply_patch" else ["file_path", "notebook_path"]
    assert answer != "allow" or any(isinstance(fields.get(key), str) for key in needed)
    assert "internal error" not in answer.reason


def test_each_dialect(repo):
    repo.rule(commands="a", on_fail="ask")

    def said(agent, command, **more):
        text = repo.raw("pre-command", repo.payload("Bash", {"command": command}, **more), "--agent", agent)
        assert text.isascii()
        return json.loads(text or "null")

    reason = repo.shell("a é").reason
    inner = {"hookEventName": "PreToolUse", "permissionDecision": "ask", "permissionDecisionReason": reason}
    assert said("claude", "a é") == {"hookSpecificOutput": inner}
    assert said("codex", "a é")["hookSpecificOutput"].keys() == inner.keys()
    assert said("gemini", "a é") == {"decision": "ask", "reason": reason, "systemMessage": reason}
    assert said("cursor", "a é") == {"permission": "ask", "user_message": reason, "agent_message": reason}
    assert said("cursor", "a", hook_event_name="preToolUse")["permission"] == "deny"
    assert [said(agent, "b") for agent in AGENTS] == [None, None, None, {"permission": "allow"}]


def test_approval_is_only_for_a_checked_edit_inside_the_project(repo, tmp_path):
    def approves(tool, *flags, **given):
        return '"allow"' in repo.raw("pre-edit", repo.payload(tool, given), "--approve", *flags)

    (repo.root / "out").symlink_to(tmp_path)
    assert approves("Write", file_path="a.py", content="x")
    for path in ("../a.py", "out/a.py", ".git/hooks/pre-commit", CI):
        assert not approves("Write", file_path=path, content="x")
    assert not approves("Read", file_path="a.py")
    assert not approves("Edit", file_path="a.py", old_string="absent", new_string="x")
    assert not approves("Write", "--agent", "codex", file_path="a.py", content="x")


def test_other_tools_pass_whatever_they_hold(repo):
    repo.put(RULES_FILE, "broken")
    assert repo.tool("Bash", command="*** Begin Patch") == repo.tool("Read", file_path=CI) == "allow"
    assert repo.send("pre-command", repo.payload("Write", {"command": "git push -f"})) == "allow"


def test_flags(repo):
    assert "--bogus" in repo.write("a", "x", "--bogus").reason
    assert "--rules" in repo.write("a", "x", "--rules").reason
    assert "vim" in repo.write("a", "x", "--agent=vim", "--agent", "vim").reason
    assert repo.send("pre-edit", b"{}", "--bogus", agent="codex") == "deny"
    assert repo.write("a", "x", "--decider", "m", "--model=m", "--calibration", "c") == "allow"


def test_boms_and_a_missing_field(repo):
    stdin = "\ufeff\ufeff".encode() + repo.payload("Write", {"file_path": "a", "content": KEY}) + b"\r\n"
    assert repo.send("pre-edit", stdin) == "deny"
    assert "'content'" in repo.tool("Write", file_path="a").reason


def test_the_root_is_the_flag_the_variable_the_rules_or_git(repo, tmp_path, monkeypatch):
    def reason(*flags):
        stdin = repo.payload("Delete", {"file_path": str(repo.root / CI)}, cwd=str(repo.root / "src/deep"))
        return respond("pre-edit", ["--no-store", *flags], stdin)

    assert "ci-lock" in reason()
    (tmp_path / "rules.toml").write_text(RULES)
    assert reason("--rules", str(tmp_path / "rules.toml")) == ""
    repo.put(".git/HEAD")
    assert "ci-lock" in reason("--rules", str(tmp_path / "rules.toml"))
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path))
    assert "missing" in reason()
    assert "ci-lock" in reason("--agent", "codex")
    assert "ci-lock" in reason("--project", str(repo.root))


@pytest.mark.parametrize(("module", "name"), [(edits, "changed"), (guard, "decide")])
def test_an_internal_error_asks_and_shows_no_secret(repo, monkeypatch, module, name):
    def fail(*_):
        raise RuntimeError(KEY)

    monkeypatch.setattr(module, name, fail)
    answer = repo.write("a", "x")
    assert answer == "ask"
    assert "RuntimeError" in answer.reason
    assert KEY not in answer.reason


def test_a_slow_regex_asks_but_hides_no_deny(repo, monkeypatch):
    monkeypatch.setattr(timelimit, "CHECK_SECONDS", 0.3)
    slow = "[[rule]]\nid = 'slow'\npaths = '**'\nforbid = ['first', '^(a+)+$']\n"
    repo.put(RULES_FILE, slow + RULES)
    assert repo.write("a", f"{SLOW}\nfirst") == "deny"
    answer = repo.write("a", f"{SLOW}\n{KEY}")
    assert answer == "deny"
    assert "- slow" in answer.reason


def test_when_masking_is_too_slow_no_text_is_shown(repo, monkeypatch):
    monkeypatch.setattr(timelimit, "CHECK_SECONDS", 0.3)
    repo.rule(paths="**", forbid=[KEY, "^(a+)+$"], redact=True)
    answer = repo.write("a", f"{KEY}\n{SLOW}")
    assert answer == "deny"
    assert KEY not in answer.reason


def test_a_pipe_in_place_of_a_file_does_not_hang(repo):
    os.mkfifo(repo.root / "pipe")
    assert repo.write("pipe", "x") == "allow"


@pytest.mark.parametrize(
    ("verb", "tool", "given"),
    [
        ("pre-edit", "Write", {"file_path": "é.py", "content": "eval('é')"}),
        ("pre-command", "Bash", {"command": "git push -f é"}),
    ],
)
def test_the_process_is_lean_and_ignores_the_locale(repo, verb, tool, given):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "solvi", "hook", verb, "--project", str(repo.root)],
        input=repo.payload(tool, given).decode("unicode_escape").encode(),
        capture_output=True,
        env={**os.environ, "LC_ALL": "C", "PYTHONIOENCODING": "ascii"},
        check=True,
    )
    assert json.loads(done.stdout.decode("ascii"))["hookSpecificOutput"]["permissionDecision"] == "deny"
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    heavy = {"typer", "rich", "pydantic", "sqlalchemy", "portalocker", "dataclasses", "inspect", "asyncio"}
    assert "solvi.storage" in imported
    assert not imported & {*heavy, "importlib.resources"}


def test_waiting_counts_less_than_working(monkeypatch):
    clock = iter([0.0, 6.0, 12.0])
    monkeypatch.setattr(timelimit, "monotonic", lambda: next(clock))
    monkeypatch.setattr(timelimit, "process_time", lambda: 0.0)
    deadline = timelimit.Deadline()
    assert (deadline.left, deadline.left) == (1.0, -1.0)
