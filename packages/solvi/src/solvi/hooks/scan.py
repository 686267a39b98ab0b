"""`check`: the rules over files on disk or a git diff, for what no hook saw."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from .action import Change
from .edit.changes import changed, deleted
from .errors import HookError
from .git import git, names_in, try_git
from .judge.verdict import Verdict
from .project import OWN_FOLDER, Project
from .rules.rule import Rules
from .text import read_text, with_lf

_LONGEST_FILE = 5 * 2**20  # bytes; the lines of a longer one are not read after every command


def check_files(project: Project, rules: Rules, paths: Sequence[str]) -> Iterator[Verdict]:
    """Judge each file as if all its lines were new. Locks are about changes, so they do not apply."""
    rules = Rules([rule for rule in rules.all if not rule.is_lock and not rule.add_only])
    for path in map(os.path.abspath, paths or [project.root]):
        if not os.path.lexists(path):
            raise HookError(f"{path} does not exist")
        for found in files_below(path) if os.path.isdir(path) else [path]:
            yield _judge(project, rules, _change(project, rules, found, None, read_text(found)))


def check_diff(project: Project, rules: Rules, paths: Sequence[str], since: str | None) -> Iterator[Verdict]:
    """Judge what changed on disk since a revision, new files included, or without one what is staged."""
    if try_git(project.root, "rev-parse", "--git-dir") is None:
        raise HookError(f"--staged and --diff need git and a repository, and {project.root} is not in one")
    if since and ".." in since:
        raise HookError(
            "--diff takes one revision, not a range; for a branch, give `git merge-base`'s answer"
        )
    if since is not None:
        since = try_git(project.root, "rev-parse", "--verify", "--end-of-options", f"{since}^{{tree}}")
        if since is None:
            raise HookError("git knows no such revision; in a shallow clone, fetch it first")
    base, within = (since or "HEAD").strip(), [os.path.abspath(path) for path in paths]
    for path in within:
        known = try_git(project.root, "ls-tree", base, "--", path) or git(
            project.root, "ls-files", "--", path
        )
        if not known and not os.path.lexists(path):
            raise HookError(f"{path} does not exist, on disk or in git")
    status = (
        changed_since(project.root, base, within) if since else _differing(project.root, "--cached", within)
    )
    for name, letter in status.items():
        path = os.path.join(project.root, name)
        new = None if letter == "D" else read_text(path) if since else _stored(project, "", name)
        yield _judge(
            project, rules, _change(project, rules, path, _old_text(project, base, name, letter), new)
        )


def changed_since(root: str, base: str, within: Sequence[str] = ()) -> dict[str, str]:
    """Each file on disk that differs from a commit, with git's letter: A if added, D if deleted."""
    new = names_in(git(root, "ls-files", "-z", "--others", "--exclude-standard", "--", *within))
    status = _differing(root, base, within)
    # A file that was only taken out of the index is listed as both deleted and new.
    return status | {name: "M" if name in status else "A" for name in new}


def change_since(project: Project, rules: Rules, base: str, name: str, letter: str) -> Change:
    """One of the files that `changed_since` lists, as an edit by the agent."""
    path = os.path.join(project.root, name)
    is_long = os.path.isfile(path) and os.path.getsize(path) > _LONGEST_FILE
    change = _change(
        project, rules, path, _old_text(project, base, name, letter), None if is_long else read_text(path)
    )
    change["file"] = project.file(path)
    return change


def _differing(root: str, against: str, within: Sequence[str]) -> dict[str, str]:
    fields = names_in(
        git(root, "diff", "--name-status", "--no-renames", "--relative", "-z", against, "--", *within)
    )
    return dict(zip(fields[1::2], fields[::2], strict=True))


def _old_text(project: Project, base: str, name: str, letter: str) -> str | None:
    # A submodule has no text.
    return None if letter == "A" else _stored(project, base, name) or ""


def _stored(project: Project, commit: str, name: str) -> str | None:
    text = try_git(project.root, "cat-file", "blob", f"{commit}:./{name}")
    return text and with_lf(text.encode(errors="surrogateescape").decode(errors="replace"))


def files_below(folder: str) -> list[str]:
    """The files in a folder, without those that git ignores."""
    listed = try_git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    if listed:
        paths = [os.path.join(folder, name) for name in listed.split("\0")[:-1]]
    else:
        paths = []
        for parent, folders, names in os.walk(folder):
            folders[:] = set(folders) - {".git", OWN_FOLDER}
            paths += [os.path.join(parent, name) for name in names]
    return sorted({os.path.normpath(path) for path in paths if os.path.isfile(path)})


def _change(project: Project, rules: Rules, path: str, old: str | None, new: str | None) -> Change:
    """A file's change from `old` to `new`, of which None says that it is not there."""
    file = project.file(path)
    # The rules file spells out what it forbids, and a person's own commit needs no confirming.
    has_lines = new is not None and "\0" not in new and path != project.rules
    file["own"] = False
    change = (
        changed(file, old or "", new or "", rules)
        if has_lines
        else deleted(file, rules, (new is None and old) or "")
    )
    change["existed"] = old is not None
    return change


def _judge(project: Project, rules: Rules, change: Change) -> Verdict:
    return Verdict(rules, project.on_its_branch({"changes": [change], "instruction_check": True}, rules))
