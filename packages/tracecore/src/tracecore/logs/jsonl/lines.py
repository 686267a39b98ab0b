"""The JSON lines format: entries and heads as bytes, and lines read in either direction.

Each has one permitted spelling, so no changed byte goes unseen. Only what editors and git do to
any text file is let through: a BOM, CRLF, blank lines and a missing last newline.
"""

from __future__ import annotations

import io
import re
from collections.abc import Iterable, Iterator
from typing import IO

from ..backend import Side
from ..chain import VERSION, Entry, Head, Problem

BLOCK, MAX_BLOCK = 8192, 65_536
_BRACE = ord("{")
_BOM = b"\xef\xbb\xbf"
_CONFLICT = {b"<" * 7: "ours", b"|" * 7: "base", b"=" * 7: "theirs", b">" * 7: None}
_ENTRY = re.compile(
    r'{"v":1,"seq":(\d{1,18}),"time":([^,]+),"kind":"([^"]*)",("more":true,)?"prev":"([^"]*)",'
    r'"digest":"([^"]*)","hash":"([^"]*)","salt":"([^"]*)","tags":"([^"]*)","body":'
)


def entry_line(entry: Entry) -> bytes:
    """The line that stores an entry."""
    seq, time, kind, more, prev, digest, hash_, salt, tags, body = entry
    batch = '"more":true,' if more else ""
    return (
        f'{{"v":{VERSION},"seq":{seq},"time":{time!r},"kind":"{kind}",{batch}"prev":"{prev}",'
        f'"digest":"{digest}","hash":"{hash_}","salt":"{salt}","tags":"{tags}","body":{body or "null"}}}\n'
    ).encode()


def parse_entry(line: bytes) -> Entry | None:
    """The entry that a line stores, or None if `entry_line` would not have written it."""
    text = _bare(line).decode("latin-1")
    if not (match := _ENTRY.match(text)) or text[-1] != "}":
        return None
    seq, time, kind, more, prev, digest, hash_, salt, tags = match.groups()
    try:
        if repr(moment := float(time)) != time or str(position := int(seq)) != seq:
            return None
    except ValueError:
        return None
    body = text[match.end() : -1]
    content = None if body == "null" and not salt else body
    return Entry(position, moment, kind, bool(more), prev, digest, hash_, salt, tags, content)


def head_line(head: Head) -> bytes:
    """What a head file holds."""
    return f'{{"v":{VERSION},"count":{head.count},"hash":"{head.hash}"}}\n'.encode()


def parse_head(content: bytes) -> Head | None:
    """The head that a head file holds, or None if `head_line` would not have written it."""
    line = _bare(b"".join(part for part in content.splitlines(keepends=True) if not is_blank(part)))
    try:
        fields = line.decode().split('"')
        head = Head(int(fields[4][1:-1]), fields[7])
    except (ValueError, IndexError):
        return None
    sound = head.count > 0 if head.hash else head.count == 0
    return head if sound and head_line(head) == line + b"\n" else None


def is_blank(line: bytes) -> bool:
    """Is there nothing on this line?"""
    return not line.removeprefix(_BOM).strip()


def lines_between(file: IO[bytes], start: int, end: int) -> Iterator[tuple[int, bytes]]:
    """Each line that is not blank, with its offset. A long reading takes ever larger blocks."""
    size = BLOCK
    while start < end:
        file.seek(start)
        lines = io.BytesIO(file.read(min(size, end - start))).readlines()
        if not lines:
            return
        if len(lines) > 1:
            lines.pop()  # it may be cut short, so the next block begins with it
        elif not lines[0].endswith(b"\n"):
            lines[0] += file.readline(end - start - len(lines[0]))
        for line in lines:
            if line[0] == _BRACE or not is_blank(line):
                yield start, line
            start += len(line)
        size = min(2 * size, MAX_BLOCK)


def lines_before(file: IO[bytes], end: int) -> Iterator[tuple[int, bytes]]:
    """The same from `end` backwards, reading little more than what is asked for."""
    rest = b""
    while end:
        start = max(0, end - max(BLOCK, len(rest)))
        file.seek(start)
        # The padding keeps offsets right if a writer drops a leftover meanwhile.
        data = file.read(end - start).ljust(end - start) + rest
        stop = len(data)
        while stop and ((cut := data.rfind(b"\n", 0, stop - 1) + 1) or not start):
            if not is_blank(line := data[cut:stop]):
                yield start + cut, line
            stop = cut
        rest, end = data[:stop], start


def offset_of(file: IO[bytes], end: int, seq: int) -> int:
    """Where the first entry at or past position `seq` begins, found by bisection."""
    low, high = 0, end  # entries that begin before `low` are earlier; the first at or past `high` is not
    while low < high:
        middle = (low + high) // 2
        file.seek(max(middle - 1, 0))
        begin = middle - 1 + len(file.readline(end - middle + 1)) if middle else 0
        for offset, line in lines_between(file, begin, end):
            if offset >= high:
                high = middle
                break
            if entry := parse_entry(line):
                low, high = (offset + len(line), high) if entry.seq < seq else (low, middle)
                break
        else:
            high = middle
    return low


def one_side(lines: Iterable[bytes], side: Side, problems: list[Problem]) -> Iterator[bytes]:
    """The lines without git's conflict markers, and of each conflict only one side."""
    inside, left = None, 0
    for line in lines:
        if (marker := line.removeprefix(_BOM)[:7]) in _CONFLICT:
            inside = _CONFLICT[marker]
        elif inside in (None, side):
            yield line
        elif inside != "base":
            left += 1
    if left:
        other = "theirs" if side == "ours" else "ours"
        problems.append(Problem(0, "", f"a git conflict: {left} entries of the side {other!r} were not read"))


def _bare(line: bytes) -> bytes:
    return line.removeprefix(_BOM).removesuffix(b"\r\n").removesuffix(b"\n")
