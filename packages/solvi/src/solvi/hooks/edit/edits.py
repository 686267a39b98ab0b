"""Applying an edit tool's input in memory."""

from __future__ import annotations

import json
import os
from collections import deque

from ..action import Change
from ..agents.payload import Object, field
from ..errors import HookError
from ..project import Project
from ..rules.rule import Rules
from ..text import read_text, with_lf
from .changes import changed, deleted, unapplied

# Gemini CLI gives up after 50 folders, but does not count those that git ignores.
_FOLDERS_SEARCHED = 5_000
_NEVER_SEARCHED = (".git", "node_modules", ".venv", "__pycache__")


def read_edit(tool: str, given: Object, cwd: str, project: Project, rules: Rules) -> list[Change]:
    """What the tool would do to each file, given its input."""
    if tool == "apply_patch":
        from .patch import read_patch

        return read_patch(field(given, "command", str), cwd, project, rules)
    key = "notebook_path" if tool == "NotebookEdit" else "file_path"
    if not field(given, key, str):
        raise HookError(f"the input's field {key!r} is empty")
    name = os.path.expanduser(field(given, key, str))
    path = os.path.join(cwd, name)
    if (
        tool == "replace"
        and given.get("old_string")
        and not os.path.isabs(name)
        and not os.path.lexists(path)
    ):
        found = [c for other in _ending_in(name, cwd) for c in _read_file(tool, given, other, project, rules)]
        if found:
            return found
    return _read_file(tool, given, path, project, rules)


def _ending_in(name: str, folder: str) -> list[str]:
    """The files that Gemini CLI may take a name for: it looks for any path that ends so, nearest first."""
    found, pending = [], deque([folder])
    for _ in range(_FOLDERS_SEARCHED):
        if not pending:
            break
        parent, folders, files = next(os.walk(pending.popleft()), ("", [], []))
        if os.path.basename(name) in files:
            found.append(os.path.join(parent, os.path.basename(name)))
        pending += [os.path.join(parent, inner) for inner in sorted(folders) if inner not in _NEVER_SEARCHED]
    return [path for path in found if path.replace(os.sep, "/").endswith(name.replace(os.sep, "/"))]


def _read_file(tool: str, given: Object, path: str, project: Project, rules: Rules) -> list[Change]:
    file = project.file(path)
    if tool == "Delete" and os.path.isdir(path) and not os.path.islink(path):
        from .folders import guarded_files

        locks = [rule for rule in rules.all if rule.is_lock or rule.add_only or rule.keep]
        return [deleted(inner, rules) for inner in (file, *guarded_files(project, path, path, locks))]
    if tool == "Delete":
        return [deleted(file, rules)]
    # A tool may fold `..` itself, and so pass through a folder that does not exist.
    old = read_text(path) or read_text(os.path.normpath(path)) or ""
    if tool == "NotebookEdit":
        source, cell_type = _old_cell(old, given)
        if given.get("edit_mode") == "delete":
            return [deleted(file, rules, source)]
        return [changed(file, source, with_lf(field(given, "new_source", str)), rules, cell=cell_type)]
    if tool in ("Write", "write_file"):
        return [changed(file, old, with_lf(field(given, "content", str)), rules)]
    steps = [_replacement(step) for step in (field(given, "edits", list) if tool == "MultiEdit" else [given])]
    text = old
    for before, after, everywhere in steps:
        if before not in text:
            return [unapplied(file, "\n".join(after for _, after, _ in steps))]
        text = text.replace(before, after, -1 if everywhere else 1) if before else after
    return [changed(file, old, text, rules)]


def _replacement(step: object) -> tuple[str, str, bool]:
    if not isinstance(step, dict):
        raise HookError("the input's field 'edits' is not a list of objects")
    everywhere = field(step, "replace_all", bool, False) or field(step, "allow_multiple", bool, False)
    return with_lf(field(step, "old_string", str)), with_lf(field(step, "new_string", str)), everywhere


def _old_cell(notebook: str, given: Object) -> tuple[str, str]:
    """The source that a cell had, and the type that it will have."""
    source, cell_type = "", "code"
    if given.get("edit_mode") != "insert":
        try:
            cells = json.loads(notebook)["cells"]
            # A cell without an id goes by its position.
            by_id = {f"cell-{index}": cell for index, cell in enumerate(cells)}
            by_id.update({cell["id"]: cell for cell in cells if "id" in cell})
            cell = by_id[str(given["cell_id"])]
            source, cell_type = with_lf("".join(cell["source"])), cell["cell_type"]
        except (ValueError, LookupError, TypeError):
            pass  # With no old cell to compare, every line counts as added.
    new_type = field(given, "cell_type", str, "") or cell_type
    # Text that turns into code is all new as code.
    return "" if new_type == "code" != cell_type else source, new_type
