"""A tool's input as an `Action`, whichever kind of tool it is."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator

from .action import Action
from .agents.payload import Object, command_of, field
from .agents.profiles import TOOLS
from .errors import HookError
from .project import Project
from .rules.globs import expand_braces
from .rules.rule import Rules

_SEARCH_TOOLS = ("Grep", "grep_search", "search_file_content")
_READ_TOOLS = ("Read", "NotebookRead", "read_file", "read_many_files", "view", *_SEARCH_TOOLS)
_PATH_FIELDS = ("file_path", "notebook_path", "absolute_path", "path", "dir_path", "paths", "include")


def concerns(verb: str, tool: str, given: Object) -> bool:
    """Whether a verb judges this call. One that carries a command is judged whatever its tool is called."""
    if tool == "Monitor" and given.get("command") is None:
        return False
    if owner := next((name for name, tools in TOOLS.items() if tool in tools), None):
        return verb == owner
    return verb == "pre-tool" or command_of(given) is not None


def read_call(tool: str, given: Object, cwd: str, project: Project, rules: Rules) -> Action:
    """What the tool would do, given its input."""
    if tool in TOOLS["pre-edit"]:
        from .edit.edits import read_edit

        return {"changes": read_edit(tool, given, cwd, project, rules), "instruction_check": True}
    action: Action = {}
    if (command := command_of(given)) is not None:
        folders = (given.get(key) for key in ("dir_path", "workdir", "working_directory"))
        start = os.path.join(cwd, next((folder for folder in folders if isinstance(folder, str)), ""))
        action = _read_command(tool, command, start, project, rules)
    elif tool in TOOLS["pre-command"]:
        field(given, "command", str)
        raise HookError("the input's field 'command' is not a string")
    if tool not in TOOLS["pre-command"]:
        action["tool"] = tool
        action["arguments"] = {key: v if isinstance(v, str) else json.dumps(v) for key, v in given.items()}
    if tool in _READ_TOOLS or "read" in tool.lower():
        action["read"] = [*action.get("read", ()), *map(project.file, _paths_read(tool, given, cwd))]
    return action


def _read_command(tool: str, command: str, cwd: str, project: Project, rules: Rules) -> Action:
    if tool.lower() == "powershell":
        return {"command": command, "powershell": True}
    from .effects.gather import read_command

    return read_command(command, cwd, project, rules)


def _paths_read(tool: str, given: Object, cwd: str) -> Iterator[str]:
    """The files that a tool names. The agents' searches skip what git ignores, so a folder names none."""
    named = [text for key in _PATH_FIELDS for text in _texts(given.get(key))]
    paths = [os.path.join(cwd, os.path.expanduser(name)) for name in named]
    # Gemini CLI drops the `@` of a path that is written as in a prompt.
    yield from (*paths, *(os.path.join(cwd, name[1:]) for name in named if name.startswith("@")))
    yield from (os.path.join(path, "*") for path in paths if os.path.isdir(path))
    folder = paths[0] if tool in _SEARCH_TOOLS and paths and os.path.isdir(paths[0]) else cwd
    globs = [
        glob for key in ("glob", "include", "include_pattern", "paths") for glob in _texts(given.get(key))
    ]
    for choice in (choice for glob in globs for choice in expand_braces(glob)):
        from fnmatch import fnmatchcase

        # A glob brings in even an ignored file, but a bare `*` is not taken to be aimed at one.
        inner, _, name = choice.replace("**/", "").rpartition("/")
        parent, _, files = next(os.walk(os.path.join(folder, inner)), ("", [], []))
        yield from (
            os.path.join(parent, file) for file in files if name.strip("*") and fnmatchcase(file, name)
        )


def _texts(value: object) -> list[str]:
    return [
        text for text in (value if isinstance(value, list) else [value]) if isinstance(text, str) and text
    ]
