"""Codex's `apply_patch` format, applied in memory."""

from __future__ import annotations

import os
from collections.abc import Callable

from ..action import Change
from ..errors import HookError
from ..project import Project
from ..rules.rule import Rules
from ..text import lines_of, read_text, with_lf
from .changes import changed, deleted, unapplied

_BEGIN, _END, _END_OF_FILE = "*** Begin Patch", "*** End Patch", "*** End of File"
_ADD, _DELETE, _UPDATE, _MOVE = "*** Add File:", "*** Delete File:", "*** Update File:", "*** Move to:"

_AS_ASCII = {
    **dict.fromkeys([*range(0x2010, 0x2016), 0x2212], "-"),
    **dict.fromkeys(range(0x2018, 0x201C), "'"),
    **dict.fromkeys(range(0x201C, 0x2020), '"'),
    **dict.fromkeys([0xA0, *range(0x2002, 0x200B), 0x202F, 0x205F, 0x3000], " "),
}
# Context is sought in each of these forms in turn.
_FORMS: tuple[Callable[[str], str], ...] = (
    str,
    str.rstrip,
    str.strip,
    lambda line: line.strip().translate(_AS_ASCII),
)


class _Chunk:
    def __init__(self, anchor: str = "") -> None:
        self.anchor = anchor
        self.lines: list[str] = []
        self.at_end = False


def read_patch(patch: str, cwd: str, project: Project, rules: Rules) -> list[Change]:
    """What a patch would do to each file. A later section sees what the earlier ones did."""
    pending = _between_markers(patch)[::-1]
    before: dict[str, str] = {}
    after: dict[str, str] = {}
    changes = []
    while pending:
        header = pending.pop().strip()
        if header in ("", _BEGIN, _END):
            continue
        path = _path(header, (_ADD, _DELETE, _UPDATE), cwd)
        old = before.setdefault(path, read_text(path) or "")
        current = after.pop(path, old)
        if header.startswith(_DELETE):
            changes.append(deleted(project.file(path), rules, current))
            continue
        if header.startswith(_ADD):
            after[path] = _new_file(_take_section(pending, set()))
            continue
        if pending and pending[-1].strip().startswith(_MOVE):
            changes.append(deleted(project.file(path), rules, current))
            path = _path(pending.pop().strip(), (_MOVE,), cwd)
            before[path] = ""
        lines = lines_of(current)
        chunks = _chunks(_take_section(pending, set(lines)))
        result = _apply(lines, chunks)
        if result is None:
            new_lines = [line[1:] for chunk in chunks for line in chunk.lines if line[0] == "+"]
            changes.append(unapplied(project.file(path), "\n".join(new_lines)))
        after[path] = current if result is None else "".join(line + "\n" for line in result)
        if result is None and after[path] == before[path]:
            del after[path]
    return changes + [changed(project.file(path), before[path], text, rules) for path, text in after.items()]


def _between_markers(patch: str) -> list[str]:
    lines = lines_of(with_lf(patch))
    markers = [line.strip() for line in lines]
    if _BEGIN not in markers or _END not in markers[markers.index(_BEGIN) :]:
        raise HookError(f"the patch does not lie between {_BEGIN!r} and {_END!r}")
    return lines[markers.index(_BEGIN) + 1 : len(lines) - 1 - markers[::-1].index(_END)]


def _path(header: str, markers: tuple[str, ...], cwd: str) -> str:
    path = header.partition(":")[2].strip()
    if not header.startswith(markers) or not path:
        raise HookError("the patch has a line outside any Add File, Delete File or Update File section")
    # `./a` and `a` are one file. `..` stays, since what it means depends on symlinks.
    return "/".join(part for part in os.path.join(cwd, path).split("/") if part != ".")


def _take_section(pending: list[str], file_lines: set[str]) -> list[str]:
    """Pop the lines up to the next header. A padded header that the file itself holds is context."""
    section = []
    while pending:
        line = pending[-1]
        is_context = line.startswith(" ") and line[1:] in file_lines
        if line.strip().startswith((_ADD, _DELETE, _UPDATE, _END)) and not is_context:
            break
        section.append(pending.pop())
    while section and not section[-1]:
        section.pop()
    return section


def _new_file(section: list[str]) -> str:
    if not all(line.startswith("+") or not line.strip() for line in section):
        raise HookError("the patch adds a file with a line that does not start with +")
    return with_lf("".join(line[1:] + "\n" for line in section))


def _chunks(section: list[str]) -> list[_Chunk]:
    chunks = [_Chunk()]
    for line in section:
        if line.startswith("@@"):
            chunks.append(_Chunk(line[2:].removeprefix(" ")))
        elif line.strip() == _END_OF_FILE:
            chunks[-1].at_end = True
        elif line[:1] not in " -+":
            raise HookError("the patch updates a file with a line that does not start with a space, - or +")
        elif line or not chunks[-1].at_end:
            chunks[-1].lines.append(line or " ")
    return chunks


def _apply(lines: list[str], chunks: list[_Chunk]) -> list[str] | None:
    """The lines after the chunks, or None if some context is not found."""
    result: list[str] = []
    appended: list[str] = []
    copied = position = 0
    for chunk in chunks:
        if chunk.anchor.strip():
            anchor = _seek(lines, [chunk.anchor], position, at_end=False)
            if anchor is None:
                return None
            position = anchor + 1
        body = chunk.lines
        wanted = [line[1:] for line in body if line[0] != "+"]
        if not wanted:
            appended += [line[1:] for line in body]
            continue
        start = _seek(lines, wanted, position, chunk.at_end)
        if start is None and body[-1] == " ":
            # A last empty line may only stand for the file's final line ending.
            body = body[:-1]
            start = _seek(lines, wanted[:-1], position, chunk.at_end)
        if start is None:
            return None
        result += lines[copied:start]
        for line in body:
            if line[0] != "-":
                # Context stays as the file has it, so that a loose match adds no line.
                result.append(line[1:] if line[0] == "+" else lines[start])
            start += line[0] != "+"
        copied = position = start
    return result + lines[copied:] + appended


def _seek(lines: list[str], wanted: list[str], start: int, at_end: bool) -> int | None:
    if not wanted:
        return start
    for first in [max(start, len(lines) - len(wanted)), start] if at_end else [start]:
        for form in _FORMS:
            if (found := _find(lines, wanted, first, form)) is not None:
                return found
    return None


def _find(lines: list[str], wanted: list[str], first: int, form: Callable[[str], str]) -> int | None:
    """A substring search in a growing window: comparing at every line is quadratic in a repetitive file."""
    needle = "\n".join(["", *map(form, wanted), ""])
    window = len(wanted)
    while True:
        haystack = "\n".join(["", *map(form, lines[first : first + window]), ""])
        if (found := haystack.find(needle)) >= 0:
            return first + haystack.count("\n", 0, found)
        if first + window >= len(lines):
            return None
        window *= 4
