"""`install --user`, `--no-ask` and `--command`, and Codex's trust. The home folder is a temporary one."""

import json
import os
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from solvi.cli import app
from solvi.hooks.entry import respond
from solvi.hooks.setup.codex_trust import trust_hash
from solvi.hooks.setup.install import installed
from solvi.hooks.setup.settings import Settings
from tests.solvi.hooks.harness import CI, LOG, RULES_FILE

USERS_RULES = ".config/solvi/rules.toml"


def solvi(*arguments):
    return CliRunner().invoke(app, ["hook", *arguments], catch_exceptions=False)


def event(folder, command):
    given = {"session_id": "s", "cwd": str(folder), "tool_name": "Bash", "tool_input": {"command": command}}
    return json.dumps(given).encode()


def by_user(folder, command, verb="pre-command"):
    return respond(verb, ["--user"], event(folder, command))


@pytest.fixture
def user():
    assert solvi("install", "--user").exit_code == 0


def test_a_project_without_rules_is_guarded_and_gets_no_files(tmp_path, user):
    folder = tmp_path / "plain/sub"
    folder.mkdir(parents=True)
    subprocess.run(["git", "init", "-q", folder.parent], check=True)
    by_user(folder, "", "turn-start")
    assert "git-wipe" in by_user(folder, "git reset --hard")
    assert "own-files" in by_user(folder, f"echo > ~/{USERS_RULES}")
    assert by_user(folder, "ls", "post-command") == by_user(folder, "", "pre-stop") == ""
    assert (sorted(os.listdir(folder.parent)), os.listdir(folder)) == ([".git", "sub"], [])
    assert "git reset --hard" in solvi("log", "--project", str(folder.parent)).output


def test_the_projects_rules_lie_over_the_users(repo, user):
    repo.put(RULES_FILE, '[adjust]\ngit-wipe = "off"\n[[rule]]\nid = "no-make"\ncommands = "make"')
    folder = repo.put("sub/a").parent
    assert by_user(folder, "git reset --hard") == ""
    assert "no-make" in by_user(folder, "make")
    assert "git-force-push" in by_user(folder, "git push -f")
    assert repo.shell("git push -f") == "deny"
    solvi("uninstall", "--user")
    assert repo.shell("git push -f") == "allow"


@pytest.mark.parametrize("order", [1, -1])
def test_two_hooks_judge_a_call_once(logged, cli, user, order):
    cli("install")
    call = event(logged.root, "git push -f")
    for times in (1, 2):
        first, second = (respond("pre-command", flags, call) for flags in [["--user"], []][::order])
        assert first == second != ""
        assert len((logged.root / LOG).read_text().splitlines()) == times


def test_the_users_hook_runs_no_command_of_a_cloned_project(repo, user):
    repo.rule(before_stop="touch ran")
    by_user(repo.root, "", "pre-stop")
    assert not (repo.root / "ran").exists()
    repo.raw("pre-stop", event(repo.root, ""))
    assert (repo.root / "ran").exists()


def test_user_takes_no_project_and_no_relative_command(tmp_path):
    assert solvi("install", "--user", "--project", ".").exit_code == 2
    assert "full path" in solvi("install", "--user", "--command", "uv run solvi").output
    assert os.listdir(tmp_path) == []


def test_no_ask_denies(repo, cli):
    cli("install", "--agent", "gemini", "--no-ask")
    hooks = installed(Settings(str(repo.root / ".gemini/settings.json")))
    assert [hook.verb for hook in hooks if "--no-ask" in hook.handler["command"]] == [
        "pre-edit",
        "pre-command",
        "pre-tool",
    ]
    call = repo.payload("run_shell_command", {"command": f"rm {CI}"})
    assert repo.send("pre-command", call, agent="gemini") == "ask"
    assert repo.send("pre-command", call, "--no-ask", agent="gemini") == "deny"


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_relative_command_still_starts_after_a_cd(repo, git, cli, agent):
    repo.put("bin/solvi", f'#!/bin/sh\nexec "{sys.executable}" -m solvi "$@"\n').chmod(0o755)
    cli("install", "--agent", agent, "--command", "bin/solvi")
    path = repo.root / {"claude": ".claude/settings.json", "codex": ".codex/hooks.json"}[agent]
    folder, command = repo.put("sub/a").parent, installed(Settings(str(path)))[1].handler["command"]
    env = os.environ | {"CLAUDE_PROJECT_DIR": str(repo.root)}
    done = subprocess.run(
        command, shell=True, cwd=folder, env=env, input=event(folder, "git push -f"), capture_output=True
    )
    assert b"keep-history" in done.stdout


def test_codex_keeps_its_project_for_a_command_that_runs_elsewhere(repo, tmp_path, monkeypatch):
    monkeypatch.chdir(repo.root)
    other = repo.put("../other/a").parent
    assert "keep-history" in respond("pre-command", ["--agent", "codex"], event(other, "git push -f"))
    assert (os.listdir(other), (repo.root / LOG).exists()) == (["a"], True)


def test_doctor_reports_hooks_that_codex_does_not_trust(repo, cli):
    cli("install", "--agent", "codex", "--no-commands", "--no-skills")
    assert "trust them in /hooks" in cli("doctor").output
    settings = Settings(str(repo.root / ".codex/hooks.json"))
    trust = f'[hooks.state."{settings.path}:pre_tool_use:0:0"]\n'
    trust += f'trusted_hash = "{trust_hash(*installed(settings))}"\n'
    repo.put("../.codex/config.toml", trust)
    assert cli("doctor").exit_code == 0
    repo.put("../.codex/config.toml", trust + "enabled = false")
    assert cli("doctor").exit_code == 1
