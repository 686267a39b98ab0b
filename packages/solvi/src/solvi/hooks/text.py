"""Text as the guard reads it: no BOM, and lines that end only at LF, CRLF or CR."""

from __future__ import annotations

import os

BOM = "\ufeff"


def with_lf(text: str) -> str:
    """The text without a leading BOM and with every line ending as LF."""
    return text.lstrip(BOM).replace("\r\n", "\n").replace("\r", "\n")


def lines_of(text: str) -> list[str]:
    """The lines of LF text. Unlike `splitlines`, it does not break at form feeds and the like."""
    return text.removesuffix("\n").split("\n") if text else []


def read_text(path: str) -> str | None:
    """A file's text, or None if there is no regular file (reading a pipe would hang)."""
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        return with_lf(file.read().decode(errors="replace"))


def printable(text: str) -> str:
    """The text on one line, with control characters spelt out so that they do nothing in a terminal."""
    if text.isprintable():
        return text
    from tracecore.support import printable as spell_out

    return spell_out(text.replace("\t", " "))


def clip(text: str, length: int) -> str:
    """The text, cut to `length` characters."""
    return text if len(text) <= length else text[: length - 3] + "..."
