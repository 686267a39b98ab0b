"""`check`: the rules over files on disk or a git diff, for what no hook saw."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator, Sequence

from .action import Change
from .edit.changes import changed, deleted
from .errors import HookError
from .judge.verdict import Verdict
from .project import OWN_FOLDER, Project
from .rules.rulefile import Rules
from .text import read_text, with_lf


def check_files(project: Project, rules: Rules, paths: Sequence[str]) -> Iterator[Verdict]:
    """Judge each file as if all its lines were new. Locks are about changes, so they do not apply."""
    rules = Rules([rule for rule in rules.all if not rule.is_lock])
    for path in map(os.path.abspath, paths or [project.root]):
        if not os.path.lexists(path):
            raise HookError(f"{path} does not exist")
        for found in files_below(path) if os.path.isdir(path) else [path]:
            yield _judge(rules, _change(project, rules, found, "", read_text(found)))


def check_diff(project: Project, rules: Rules, paths: Sequence[str], since: str | None) -> Iterator[Verdict]:
    """Judge what changed on disk since a revision, new files included, or without one what is staged."""

    def git(*arguments: str) -> str:
        return _git(project.root, *arguments)

    if _try_git(project.root, "rev-parse", "--git-dir") is None:
        raise HookError(f"--staged and --diff need git and a repository, and {project.root} is not in one")
    if since and ".." in since:
        raise HookError(
            "--diff takes one revision, not a range; for a branch, give `git merge-base`'s answer"
        )
    if since is not None:
        since = _try_git(project.root, "rev-parse", "--verify", "--end-of-options", f"{since}^{{tree}}")
        if since is None:
            raise HookError("git knows no such revision; in a shallow clone, fetch it first")
    base, within = (since or "HEAD").strip(), ["--", *map(os.path.abspath, paths)]
    fields = git(
        "diff", "--name-status", "--no-renames", "--relative", "-z", base if since else "--cached", *within
    )
    status = dict(zip(fields.split("\0")[1::2], fields.split("\0")[::2], strict=False))
    for path in map(os.path.abspath, paths):
        known = _try_git(project.root, "ls-tree", base, "--", path) or git("ls-files", "--", path)
        if not known and not os.path.lexists(path):
            raise HookError(f"{path} does not exist, on disk or in git")
    if since:
        status |= dict.fromkeys(
            git("ls-files", "-z", "--others", "--exclude-standard", *within).split("\0")[:-1], "A"
        )
    for name, letter in status.items():
        path = os.path.join(project.root, name)
        if letter == "D":
            yield _judge(rules, deleted(project.file(path)))
            continue
        # A submodule has no blob.
        old = "" if letter == "A" else _try_git(project.root, "cat-file", "blob", f"{base}:./{name}")
        new = read_text(path) if since else _try_git(project.root, "cat-file", "blob", f":./{name}")
        yield _judge(rules, _change(project, rules, path, with_lf(old or ""), new and with_lf(new)))


def files_below(folder: str) -> list[str]:
    """The files in a folder, without those that git ignores."""
    listed = _try_git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    if listed:
        paths = [os.path.join(folder, name) for name in listed.split("\0")[:-1]]
    else:
        paths = []
        for parent, folders, names in os.walk(folder):
            folders[:] = set(folders) - {".git", OWN_FOLDER}
            paths += [os.path.join(parent, name) for name in names]
    return sorted({os.path.normpath(path) for path in paths if os.path.isfile(path)})


def _change(project: Project, rules: Rules, path: str, old: str, new: str | None) -> Change:
    file = project.file(path)
    # The rules file spells out what it forbids, and a person's own commit needs no confirming.
    has_lines = new is not None and "\0" not in new and path != project.rules
    file["own"] = False
    return changed(file, old, new or "", rules) if has_lines else deleted(file)


def _judge(rules: Rules, change: Change) -> Verdict:
    return Verdict(rules, {"changes": [change], "instruction_check": True})


def _try_git(folder: str, *arguments: str) -> str | None:
    try:
        return _git(folder, *arguments)
    except HookError:
        return None


def _git(folder: str, *arguments: str) -> str:
    env = dict(os.environ)
    # A commit hook in a linked worktree gets GIT_DIR alone, which would make `folder` the checkout's top.
    if "GIT_WORK_TREE" not in env:
        env.pop("GIT_DIR", None)
    try:
        done = subprocess.run(
            ["git", "--literal-pathspecs", *arguments], cwd=folder, env=env, capture_output=True, check=False
        )
    except OSError as error:
        raise HookError(f"cannot run git: {error.strerror}") from None
    if done.returncode:
        raise HookError(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout.decode(errors="surrogateescape")
