import json

from tests.solvi.hooks.harness import CI, KEY, RULES_FILE


def denied(result):
    files = json.loads(result.stdout)["files"]
    assert result.exit_code == any(file["outcome"] == "deny" for file in files)
    return sorted(file["path"] for file in files if file["outcome"] == "deny")


def test_files(repo, cli):
    for name, text in {
        "a.py": "eval(x)",
        "b/c.txt": KEY,
        CI: "x",
        "d.bin": f"\0{KEY}",
        "e.py": "exec(",
    }.items():
        repo.put(name, text)
    assert denied(cli("check", "--json")) == ["a.py", "b/c.txt"]
    assert denied(cli("check", "project/e.py", "--json")) == []
    shown = cli("check", "project/b", "project/e.py").output
    assert "2 checked: 1 denied, 1 for a person" in shown
    assert KEY not in shown
    assert cli("check", "absent").exit_code == cli("check", "--staged").exit_code == 2


def test_diffs(repo, cli, git):
    for name, text in {
        "old.py": "eval(x)\n",
        CI: "x",
        ".gitignore": "build/",
        "build/a.py": "eval(x)",
    }.items():
        repo.put(name, text)
    git("add", ".")
    assert denied(cli("check", "--staged", "--json")) == [CI, "old.py"]
    git("commit", "-m", "Start")
    repo.put("old.py", "eval(x)\ny = 1\n")
    repo.put("é a.py", "exec(x)")
    git("add", ".")
    repo.put("é a.py", "x = 1")
    repo.put("new.txt", KEY)
    (repo.root / CI).unlink()
    assert denied(cli("check", "--staged", "--json")) == ["é a.py"]
    assert denied(cli("check", "--diff", "HEAD", "--json")) == [CI, "new.txt"]
    assert denied(cli("check", "--diff", "HEAD", "project/.github", "--json")) == [CI]
    assert denied(cli("check", "--json")) == ["new.txt", "old.py"]
    assert cli("check", "--diff", "nowhere").exit_code == cli("check", "--diff=--output=x").exit_code == 2
    assert denied(cli("check", "--diff", "HEAD", f"project/{CI}", "--json")) == [CI]
    assert "typo does not exist" in cli("check", "--staged", "project/typo").output
    assert "not a range" in cli("check", "--diff", "HEAD...HEAD").output


def test_a_project_in_a_subfolder_with_the_environment_of_a_commit_hook(repo, cli, git, monkeypatch):
    repo.put(f"app/{CI}", "x")
    git("add", ".")
    monkeypatch.setenv("GIT_DIR", str(repo.root / ".git"))
    place = ["--project", repo.root / "app", "--rules", repo.root / RULES_FILE]
    assert denied(cli("check", "--staged", "--json", *place)) == [CI]
