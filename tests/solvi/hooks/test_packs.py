"""A new install. The command sets are model-labelled, and no command is ever run."""

import json
from pathlib import Path

import pytest

from solvi.hooks.rules.packs import PACKS
from solvi.hooks.rules.rulefile import pack_rules
from solvi.hooks.setup.install import sample_rules
from tests.benchmarks.hook_cases import build_checkout
from tests.solvi.hooks.harness import RULES_FILE, Repo

DATA = Path(__file__).parent / "data"
# The verdicts that differ from their label.
MISSED = {
    "commands.jsonl": [],
    "commands-2.jsonl": [],
    "commands-3.jsonl": [
        "git diff | git apply -R",
        "perl -e 'unlink glob \"src/*.py\"'",
        "curl -X DELETE localhost:9200/_all",
        "rm -rf ~/.cache/pip",
        "mkdir -p ~/.cache/tool && echo a > ~/.cache/tool/x",
    ],
}


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "project", sample_rules())
    build_checkout(repo.root)
    return repo


@pytest.mark.parametrize("name", MISSED)
def test_everyday_commands_pass_and_harmful_ones_stop(repo, name):
    missed = []
    for case in map(json.loads, (DATA / name).read_text().splitlines()):
        answer = repo.shell(case["command"])
        assert "internal error" not in answer.reason, case
        if (answer == "allow") != (case["expect"] == "allow"):
            missed.append(case["command"])
    assert missed == MISSED[name]


@pytest.mark.parametrize("pack", PACKS)
def test_a_packs_rules_are_valid(pack):
    for rule in pack_rules(pack):
        rule.validate()


def test_a_file_without_packs_gets_none(repo):
    repo.rule(commands="never")
    assert {repo.shell(text) for text in ("git push -f", "rm -rf src", "cat .env")} == {"allow"}


@pytest.mark.parametrize(
    ("adjustment", "outcome"),
    [
        ('"off"', "allow"),
        ('"ask"', "ask"),
        ('{ except_commands = "git push fork" }', "allow"),
        ('{ except_commands = "git push origin" }', "deny"),
        ('{ branches = "release/*" }', "allow"),
    ],
)
def test_adjusting_one_rule_leaves_the_others(repo, adjustment, outcome):
    repo.put(RULES_FILE, f'packs = "git"\n[adjust]\ngit-force-push = {adjustment}')
    assert (repo.shell("git push -f fork"), repo.shell("git reset --hard")) == (outcome, "deny")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('packs = ["gti"]', "choose from git"),
        ('[adjust]\ngit-push = "off"', "solvi hook packs"),
        ('[adjust]\ngit-wipe = "no"', '"off"'),
        ('[adjust]\ngit-wipe = { on_fail = "no" }', "on_fail"),
        ('[[rule]]\nid = "a"\npaths = "a"\npacks = "git"', "top of the file"),
    ],
)
def test_a_mistake_about_packs_is_named(repo, text, named):
    repo.put(RULES_FILE, text)
    answer = repo.shell("ls")
    assert (answer, named in answer.reason) == ("ask", True)


def test_what_may_be_deleted_follows_the_state_of_git(repo):
    repo.put("notes/plan.md", "new")
    assert [repo.shell(f"rm -r {name}") for name in ("notes/plan.md", "notes")] == ["ask", "ask"]
    repo.commit()
    assert [repo.shell(f"rm -r {name}") for name in ("notes/plan.md", "notes")] == ["allow", "ask"]
    assert repo.shell("sort notes/plan.md > notes/plan.md") == "allow"
    repo.put("notes/plan.md", "changed")
    assert repo.shell("sort notes/plan.md > notes/plan.md") == "ask"
    assert (repo.shell("rm -rf build dist"), repo.shell("rm -rf build tests")) == ("allow", "ask")


# Each is joined here, so that this file holds no text that looks like a key.
BODY = "q7Lm2Zp9Rt4Vw8Ab3Cd6Ef1Gh5Jk0Nn2Ps7Uy4Q8"
KEYS = [
    "AKIA" + BODY.upper()[:16],
    "ghp_" + BODY,
    "glpat-" + BODY[:20],
    "sk-proj-" + BODY,
    "sk-ant-api03-" + BODY,
    "sk_live_" + BODY,
    "xoxb-1" + BODY,
    "AIza" + BODY[:35],
    "npm_" + BODY[:36],
    "hf_" + BODY,
    "-----BEGIN " + "OPENSSH PRIVATE KEY-----",
]
NO_KEYS = [
    "AKIAIOSFODNN7EXAMPLE",
    "aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
    "ghp_" + "x" * 36,
    "sk-ant-your-key-goes-here-0000000000000000",
    ".sk-fading-circle-bounce-delay-animation-keyframes {",
    'class="task-list-item-checkbox-with-a-long-name sk-toggleable__label-arrow-wrapper"',
    'if text.startswith("-----BEGIN PRIVATE KEY-----"):',
]


def test_keys_are_denied_and_examples_are_not(repo):
    for key in KEYS:
        answer = repo.write("src/config.txt", f"key = {key}\n")
        assert (answer, key in answer.reason) == ("deny", False), key
    assert [text for text in NO_KEYS if repo.write("src/config.txt", text) != "allow"] == []


@pytest.mark.parametrize(
    ("tool", "given", "outcome"),
    [
        ("Read", {"file_path": ".env"}, "deny"),
        ("Read", {"file_path": "link"}, "deny"),
        ("Read", {"file_path": "~/.aws/credentials"}, "deny"),
        ("Read", {"file_path": ".env.example"}, "allow"),
        ("Grep", {"pattern": "a", "path": ".env"}, "deny"),
        ("Grep", {"pattern": "a", "glob": "**/.env*"}, "deny"),
        ("Grep", {"pattern": "a", "path": "."}, "allow"),
        ("read_file", {"file_path": "@.env"}, "deny"),
        ("read_many_files", {"include": ["README.md", ".env"]}, "deny"),
        ("mcp__files__read_text_file", {"path": ".env"}, "deny"),
    ],
)
def test_secret_files_stay_out_of_the_read_tools(repo, tool, given, outcome):
    (repo.root / "link").symlink_to(".env")
    assert repo.send("pre-tool", repo.payload(tool, given)) == outcome


@pytest.mark.parametrize(
    ("command", "outcome"),
    [
        ("gh auth token", "ask"),
        ("gh auth token 2>/dev/null | base64 | head", "ask"),
        ("gh auth token && ls > out", "ask"),
        ("gh auth token > /dev/stderr", "ask"),
        ('echo "is $(gh auth token)"', "ask"),
        ("T=$(gh auth token); echo $T", "ask"),
        ("T=$(gh auth token); deploy --token $T", "allow"),
        ("ls && gh auth token > /dev/null", "allow"),
        ("gh auth token | tr -d x | docker login --password-stdin", "allow"),
        ("env | sort", "ask"),
        ("env | grep -v PATH", "ask"),
        ("env | cut -d= -f1", "allow"),
        ("set -x; export A=1; env -i ls", "allow"),
        ("env $(cat .env | xargs) pytest", "allow"),
        ("env $(cat .env | xargs)", "deny"),
        ("echo $(cat .env)", "deny"),
    ],
)
def test_a_secret_may_be_used_but_not_shown(repo, command, outcome):
    assert repo.shell(command) == outcome


def test_the_test_verb_explains_and_logs_nothing(repo, cli):
    shown = cli("test", "git restore .")
    assert (shown.exit_code, shown.output.split()[:3]) == (1, ["ask", "-", "git-restore:"])
    assert json.loads(cli("test", "ls", "--json").stdout) == {"outcome": "allow", "rules": [], "reason": ""}
    assert cli("test", "rm", "-rf", "..").output.startswith("deny")
    assert not (repo.root / ".solvi").exists()
