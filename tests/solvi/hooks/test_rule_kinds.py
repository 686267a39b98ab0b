"""Rules about added files, kept lines, branches, tools and warnings."""

import json

import pytest

from tests.solvi.hooks.harness import RULES_FILE


def test_files_may_be_added_but_not_changed(repo):
    repo.rule(paths="migrations/", add_only=True)
    repo.put("migrations/1.sql", "a\n")
    assert repo.write("migrations/2.sql", "b") == repo.shell("echo b > migrations/2.sql") == "allow"
    assert repo.write("migrations/1.sql", "b") == repo.edit("migrations/1.sql", "a", "b") == "deny"
    assert repo.patch("*** Delete File: migrations/1.sql") == "deny"
    for command in ("echo b >> migrations/1.sql", "rm -r migrations", "git mv migrations/1.sql old.sql"):
        assert repo.shell(command) == "ask"


def test_kept_lines_may_move_but_not_go(repo):
    repo.rule(paths="tests/", keep=r"^\s*def test_")
    repo.put("tests/a.py", "def test_a():\n    pass\ndef test_b():\n    pass\n")
    assert (
        repo.write("tests/a.py", "class T:\n  def test_b():\n    pass\n  def test_a():\n    1\n") == "allow"
    )
    answer = repo.edit("tests/a.py", "def test_b", "def skip_b")
    assert (answer, "def test_b():" in answer.reason) == ("deny", True)
    assert repo.shell("rm tests/a.py") == repo.patch("*** Delete File: tests/a.py") == "deny"


def test_a_rule_for_one_branch(repo, git):
    repo.rule(commands="git commit", branches=["main", "release/*", "!release/old"])
    assert repo.shell("git commit -m a") == "deny"
    assert repo.shell("git switch -c fix && git commit -m a") == "allow"
    git("switch", "-c", "release/old")
    assert repo.shell("git commit -m a") == "allow"
    assert repo.shell("git checkout release/2; git commit -m a") == "deny"
    repo.rule(paths="**", branches="release/*")
    assert repo.write("a.txt", "a") == "deny"
    git("switch", "-c", "fix")
    assert repo.write("a.txt", "a") == "allow"


@pytest.mark.parametrize("tool", ["mcp__github__push_files", "mcp_github_push_files"])
def test_a_tool_with_its_arguments(repo, tool):
    rule = 'id = "a"\ntools = "mcp__github__push_*"\narguments = { branch = "^main$", force = "true" }'
    repo.put(RULES_FILE, f"[[rule]]\n{rule}")

    def call(name, **given):
        return repo.send("pre-tool", repo.payload(name, given))

    assert call(tool, branch="main", force=True) == "deny"
    assert call(tool, branch="main") == call(tool, branch="fix", force=True) == "allow"
    assert call("mcp__github__get_file", branch="main", force=True) == "allow"


def test_a_warning_is_told_and_decides_nothing(repo):
    repo.rule(commands="pip install", on_fail="warn", why="Use uv.")
    reply = json.loads(repo.raw("pre-command", repo.payload("Bash", {"command": "pip install a"})))
    assert "Use uv." in reply["systemMessage"]
    assert reply["hookSpecificOutput"] == {
        "hookEventName": "PreToolUse",
        "additionalContext": reply["systemMessage"],
    }


@pytest.mark.parametrize(
    ("command", "outcome"),
    [
        ("rm -rf build", "allow"),
        ("rm -rf build tests", "deny"),
        ("rm -rf tests build", "deny"),
        ("rm -rf build/../src", "deny"),
        ("rm --recur src", "deny"),
        ("d=build; rm -r $d", "allow"),
        ("for d in build src; do rm -r $d; done", "deny"),
        ("trap 'rm -r src' EXIT", "deny"),
        ("docker exec -u root web rm -r src", "deny"),
        ("poetry run npx rm -r src", "deny"),
    ],
)
def test_an_exception_excuses_only_its_own_operand(repo, command, outcome):
    repo.rule(commands="rm -r|--recursive", except_commands=["rm -r build", "rm -r build/*"])
    assert repo.shell(command) == outcome


@pytest.mark.parametrize("verb", ["pre-edit", "pre-command", "pre-tool"])
def test_a_command_is_read_whatever_its_tool_is_called(repo, verb):
    copilot = {"cwd": str(repo.root), "toolName": "bash", "toolArgs": json.dumps({"command": "git push -f"})}
    assert repo.send(verb, json.dumps(copilot).encode()) == "deny"
    assert repo.send(verb, repo.payload("Shell", {"command": ["git", "push", "-f"]})) == "deny"


def test_gemini_takes_a_bare_name_for_any_file_of_that_name(repo):
    repo.put(".github/workflows/ci.yml", "on: push")
    assert repo.tool("replace", file_path="ci.yml", old_string="push", new_string="never") == "deny"


def test_stashed_rules_stay_in_force(repo, git):
    git("commit", "--allow-empty", "-m", "start")
    assert repo.shell("git stash -u") == "ask"
    git("stash", "-u")
    assert (repo.shell("git stash pop"), repo.shell("git push -f")) == ("allow", "deny")


def test_a_rename_asks_only_if_it_brings_a_file_under_a_rule(repo):
    repo.put("src/a.py")
    repo.put("notes.txt")
    assert repo.shell("git mv src/a.py src/b.py") == repo.shell("git mv src lib") == "allow"
    assert repo.shell("git mv notes.txt src/b.py") == repo.shell("git mv src/a.py migrations/1.py") == "ask"
    assert repo.shell("git mv notes.txt .github/workflows/a.yml") == "ask"
