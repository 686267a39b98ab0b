import json
import os
import stat
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from solvi.hooks.agents.profiles import AGENTS
from solvi.hooks.project import Project
from solvi.hooks.setup.install import Choices, install, uninstall
from tests.solvi.hooks.harness import CI, RULES_FILE, Repo

SETTINGS = ".claude/settings.json"
THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "/opt/solvi-fan/lint hook pre-edit"}]}


def read(repo, name=SETTINGS):
    return json.loads((repo.root / name).read_text(encoding="utf-8-sig"))


def test_what_each_agent_gets(repo, cli):
    for agent in ("both", "gemini", "cursor"):
        assert cli("install", "--agent", agent, "--command", "solvi", "--approve").exit_code == 0

    def command(verb, agent):
        return f"solvi hook {verb} --agent {agent} --rules {RULES_FILE}"

    def summary(name):
        groups = [(event, group) for event, groups in read(repo, name)["hooks"].items() for group in groups]
        return [(event, group.get("matcher"), group["hooks"][0]["timeout"]) for event, group in groups]

    assert read(repo)["hooks"]["PreToolUse"][0]["hooks"] == [
        {
            "type": "command",
            "command": command("pre-edit", "claude") + " --approve",
            "timeout": 30,
            "onFailure": "block",
        }
    ]
    shells = "Bash|Monitor|PowerShell|Shell|bash|powershell"
    assert summary(SETTINGS) == [
        ("PreToolUse", "Write|Edit|MultiEdit|NotebookEdit", 30),
        ("PreToolUse", shells, 30),
        ("PreToolUse", "Read|Grep|WebFetch|WebSearch|mcp__.*", 30),
        ("UserPromptSubmit", None, 30),
        ("UserPromptSubmit", None, 15),
        ("PostToolUse", shells, 30),
        ("PostToolUseFailure", shells, 30),
        ("Stop", None, 600),
    ]
    assert summary(".codex/hooks.json")[:2] == [("PreToolUse", "apply_patch", 30), ("PreToolUse", "Bash", 30)]
    assert summary(".gemini/settings.json") == [
        ("BeforeTool", "write_file|replace", 30_000),
        ("BeforeTool", "run_shell_command", 30_000),
        ("BeforeTool", "read_file|read_many_files|grep_search|web_fetch|google_web_search|mcp_.*", 30_000),
        ("BeforeAgent", None, 30_000),
        ("BeforeAgent", None, 15_000),
        ("AfterTool", "run_shell_command", 30_000),
        ("AfterAgent", None, 600_000),
    ]
    closed = {"timeout": 30, "failClosed": True}
    assert read(repo, ".cursor/hooks.json") == {
        "version": 1,
        "hooks": {
            "preToolUse": [
                {"command": command("pre-edit", "cursor"), "matcher": "Write|Delete", **closed},
                {"command": command("pre-tool", "cursor"), "matcher": "Read|Grep|MCP:.*", **closed},
            ],
            "beforeShellExecution": [{"command": command("pre-command", "cursor"), **closed}],
        },
    }


def test_repeating_changes_nothing_and_new_flags_replace_the_old(repo, cli):
    cli("install")
    data = read(repo)
    data["hooks"]["PreToolUse"][0]["hooks"] += THEIRS["hooks"]
    before = repo.put(SETTINGS, json.dumps(data)).read_bytes()
    assert "Nothing to change" in cli("install").output
    assert (repo.root / SETTINGS).read_bytes() == before
    cli("install", "--no-edits", "--no-skills", "--command", "uvx guard")
    now = json.dumps(read(repo))
    assert now.count("--agent claude") == now.count("uvx guard") == 6
    assert "pre-edit --agent" not in now
    cli("uninstall")
    assert [group["hooks"] for group in read(repo)["hooks"]["PreToolUse"]] == [THEIRS["hooks"]]


@pytest.mark.parametrize("rules", ["policy/rules.toml", "rules.json"])
def test_sample_rules_are_written_only_if_there_are_none(repo, cli, rules):
    assert "would" in cli("install", "--rules", rules, "--dry-run").output
    assert os.listdir(repo.root) == [".claude"]
    assert not (repo.root / SETTINGS).exists()
    cli("install", "--rules", rules)
    assert repo.write("a.py", "eval(x)", "--rules", rules) == "deny"
    repo.put(rules, "mine")
    cli("install", "--rules", rules)
    assert (repo.root / rules).read_text() == "mine"


def test_mode_and_symlink_are_kept(repo, cli):
    real = repo.put("shared/settings.json", '{\n\t"model": "x"\n}\n')
    real.chmod(0o640)
    (repo.root / SETTINGS).symlink_to(real)
    cli("install")
    assert (repo.root / SETTINGS).is_symlink()
    assert (stat.S_IMODE(real.stat().st_mode), os.listdir(real.parent)) == (0o640, ["settings.json"])
    assert '\n\t"hooks": {\n\t\t"PreToolUse"' in real.read_text()


@pytest.mark.parametrize(
    "text", ["{", "[]", '{"hooks": []}', '{"hooks": {"PreToolUse": {}}}', '{"a": 1, "a": 2}']
)
def test_malformed_settings_stop_all_writing(repo, cli, text):
    (repo.root / RULES_FILE).unlink()
    broken = repo.put(".codex/hooks.json", text)
    result = cli("install", "--agent", "both")
    assert (result.exit_code, result.output.count("\n"), "hooks.json" in result.output) == (1, 1, True)
    assert (broken.read_text(), os.listdir(repo.root / ".claude")) == (text, [])


VALUES = st.recursive(st.none() | st.integers() | st.text(max_size=4), st.lists, max_leaves=3)
EVENTS = st.sampled_from(["PreToolUse", "BeforeTool", "preToolUse", "Stop"])


@settings(max_examples=50)
@given(
    agent=st.sampled_from(list(AGENTS.values())),
    others=st.dictionaries(st.text(max_size=4), VALUES, max_size=3),
    hooks=st.dictionaries(
        EVENTS, st.lists(st.sampled_from([THEIRS, {"command": "x"}]), min_size=1, max_size=2)
    ),
    indent=st.sampled_from([None, 2, 4, "\t"]),
    newline=st.sampled_from(["\n", "\r\n"]),
    bom=st.sampled_from(["", "\ufeff"]),
)
def test_install_then_uninstall_restores_the_file(repo, agent, others, hooks, indent, newline, bom):
    data = {"version": 1, **others, **({"hooks": hooks} if hooks or agent.name == "cursor" else {})}
    text = bom + (json.dumps(data, indent=indent, ensure_ascii=False) + "\n").replace("\n", newline)
    path, project = repo.put(agent.settings, text), Project(str(repo.root))
    assert install(project, [agent], Choices())
    assert uninstall(project, [agent])
    assert path.read_bytes().decode() == text


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_the_installed_command_runs_from_a_subfolder_with_spaces_and_no_path(tmp_path, agent):
    repo = Repo(tmp_path / "my project's root")
    (repo.root / RULES_FILE).rename(repo.root / "my rules.toml")
    folder = repo.put("src/a b/json.py", "raise SystemExit").parent
    install(Project(str(repo.root), rules="my rules.toml"), [AGENTS[agent]], Choices())
    command = read(repo, AGENTS[agent].settings)["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    stdin = repo.payload("Delete", {"file_path": f"../../{CI}"}, cwd=str(folder))
    done = subprocess.run(command, shell=True, cwd=folder, env={"PATH": ""}, input=stdin, capture_output=True)
    assert b"ci-lock" in done.stdout


def test_doctor(repo, cli):
    nothing = cli("doctor")
    assert (nothing.exit_code, "solvi hook install" in nothing.output) == (1, True)
    repo.put("app.py")
    cli("install", "--agent", "gemini")
    cli("install", "--agent", "cursor", "--no-edits")
    well = cli("doctor")
    assert (well.exit_code, well.output.count("runs and denies a sample")) == (0, 5)
    assert "migrations/*.py matches no file" in well.output
    assert "**/*.py matches" not in well.output
    assert not (repo.root / ".solvi").exists()


@pytest.mark.parametrize("launcher", ["/no/such/solvi", "true"])
def test_doctor_finds_a_dead_command_and_bad_rules(repo, cli, launcher):
    cli("install", "--command", launcher, "--rules", "r.toml")
    repo.put("r.toml", "typo = 1")
    result = cli("doctor", "--json")
    problems = [note["text"] for note in json.loads(result.stdout)["notes"] if note["level"] == "problem"]
    assert result.exit_code == 1
    assert ["does not deny" in text for text in problems] == [True, True, True, False]
    assert "typo" in problems[3]


def test_numbers_keep_their_spelling(repo, cli):
    text = '{"a": [1.10, 1e400, -0, 1E-7, 0.12345678901234567890123, 7, "1.10"]}'
    path = repo.put(SETTINGS, text)
    assert "added" in cli("install").output
    assert "removed" in cli("uninstall").output
    assert path.read_text() == text


def test_doctor_on_settings_edited_by_hand(repo, cli):
    cli("install", "--command", "true", "--no-commands")
    path = repo.root / SETTINGS
    path.write_text(path.read_text().replace("Write|", "").replace("claude --rules", "claude ' --rules"))
    result = cli("doctor")
    assert (result.exit_code, "the matcher of pre-edit misses Write\n" in result.output) == (1, True)


def test_doctor_tells_idle_globs_from_those_that_cover_something(repo, cli, tmp_path):
    repo.put("src/a.py")
    repo.put("../outside/a.conf")
    repo.rule(paths=["src", "../outside/", "~/outside/", f"{tmp_path}/outside/*.conf", "~/outside/*.ini"])
    assert [line for line in cli("doctor").output.splitlines() if "the glob" in line] == [
        "note: rule only: the glob src matches no file; for the folder's files, write src/",
        "note: rule only: the glob ../outside/ matches no file",
        "note: rule only: the glob ~/outside/*.ini matches no file",
    ]
