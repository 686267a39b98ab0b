"""Asking git about a checkout. Every question here only reads."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from .errors import HookError
from .text import read_text


def git(folder: str, *arguments: str) -> str:
    """What git prints when run in `folder`. Paths among the arguments are literal."""
    import subprocess

    # Without the first, `git status` would take the index's lock from the agent's own git commands.
    env = {**os.environ, "GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1"}
    # A commit hook in a linked worktree gets GIT_DIR alone, which would make `folder` the checkout's top.
    if "GIT_WORK_TREE" not in env:
        env.pop("GIT_DIR", None)
    try:
        done = subprocess.run(
            ["git", *arguments],
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
    except OSError as error:
        raise HookError(f"cannot run git: {error.strerror}") from None
    if done.returncode:
        raise HookError(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout.decode(errors="surrogateescape")


def try_git(folder: str, *arguments: str) -> str | None:
    """What git prints, or None if it fails."""
    try:
        return git(folder, *arguments)
    except HookError:
        return None


def names_in(output: str | None) -> list[str]:
    """The fields of an output that was asked for with `-z`."""
    return (output or "").split("\0")[:-1]


def uncommitted(checkout: str, paths: Sequence[str] = ()) -> dict[str, str]:
    """Each file that differs from the last commit, by its name in the checkout, with git's two letters."""
    listed = git(
        checkout, "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--", *paths
    )
    return {entry[3:].rstrip("/"): entry[:2] for entry in names_in(listed)}


def upward(path: str) -> Iterator[str]:
    """The path and each folder above it."""
    yield path
    while (parent := os.path.dirname(path)) != path:
        yield (path := parent)


def nearest(start: str, name: str) -> str | None:
    """The nearest folder, from `start` upward, that holds `name`."""
    return next((folder for folder in upward(start) if os.path.exists(os.path.join(folder, name))), None)


def git_folder(checkout: str) -> str:
    """A checkout's own git folder, which for a linked worktree lies elsewhere."""
    link = read_text(os.path.join(checkout, ".git"))
    return os.path.realpath(os.path.join(checkout, link.removeprefix("gitdir:").strip() if link else ".git"))


def shared_git_folder(checkout: str) -> str:
    """The git folder that a checkout shares with its linked worktrees."""
    own = git_folder(checkout)
    parent, name = os.path.split(os.path.dirname(own))
    return parent if name == "worktrees" and os.path.isfile(os.path.join(checkout, ".git")) else own


def branch_at(folder: str) -> str:
    """The branch that is checked out there; empty if there is none."""
    checkout = nearest(folder, ".git")
    head = (checkout and read_text(os.path.join(git_folder(checkout), "HEAD"))) or ""
    name = head.strip().removeprefix("ref: refs/heads/") if head.startswith("ref: ") else ""
    # A repository in the reftable format keeps only this stand-in in the file.
    return (try_git(folder, "branch", "--show-current") or "").strip() if name == ".invalid" else name


def stashed(path: str) -> str | None:
    """The text of a file that `git stash -u` took away, if the stash holds it."""
    checkout = nearest(path, ".git")
    if checkout is None:
        return None
    name = os.path.relpath(path, checkout).replace(os.sep, "/")
    # A stash's third parent has the untracked files, and the stash itself those that were staged.
    for stash in (try_git(checkout, "stash", "list", "--format=%H") or "").split()[:10]:
        for tree in (f"{stash}^3", stash):
            text = try_git(checkout, "cat-file", "blob", f"{tree}:{name}")
            if text is not None and try_git(checkout, "cat-file", "-e", f"{stash}^1:{name}") is None:
                return text
    return None
