"""Picking the reader for a file, and naming the file in whatever goes wrong."""

from __future__ import annotations

import os
from importlib import import_module
from pathlib import Path
from typing import Literal

from ...errors import DocumentError
from .blocks import Block, to_markdown
from .delimited import read_delimited

MAX_FILE_BYTES = 100_000_000
# A document is held whole and indexed. A 500-page filing has about two million characters.
MAX_CHARACTERS = 20_000_000

_READERS = {
    **dict.fromkeys((".xlsx", ".xlsm"), "workbook"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    ".pdf": "pdf",
}
_SAVE_AS = {
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), "XLSX or CSV"),
    **dict.fromkeys((".doc", ".docx", ".odt", ".pages", ".ppt", ".pptx"), "PDF or HTML"),
}


def read_file(path: str | os.PathLike[str], *, decimal: Literal[".", ","] | None = None) -> str:
    """The text of a PDF, XLSX, HTML, CSV or TSV file, with tables as Markdown. Any other is UTF-8 text.

    `decimal` is the decimal mark of figures such as `1.234`, for a file whose other figures do not show it.
    A file that is too large, damaged or without text raises `DocumentError`.
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}")
    file = Path(path).expanduser()
    try:
        text = _read(file, decimal)
        if len(text) > MAX_CHARACTERS:
            raise DocumentError(f"it has more than {MAX_CHARACTERS:,} characters of text; split it")
    except DocumentError as error:
        raise DocumentError(f"cannot read {file}: {error}") from error.__cause__
    return text


def _read(file: Path, decimal: str | None) -> str:
    suffix = file.suffix.lower()
    if suffix in _SAVE_AS:
        raise DocumentError(f"{suffix} files are not supported; save it as {_SAVE_AS[suffix]}")
    limit = MAX_FILE_BYTES if suffix in _READERS else MAX_CHARACTERS
    with file.open("rb") as opened:
        data = b"" if file.stat().st_size > limit else opened.read(limit + 1)
    if max(len(data), file.stat().st_size) > limit:
        raise DocumentError(f"it is larger than {limit // 1_000_000} MB; split it")
    if suffix in _READERS:
        return to_markdown(_with_library(_READERS[suffix], data), decimal)
    text = _decoded(data)
    if suffix in (".csv", ".tsv", ".tab"):
        return to_markdown(read_delimited(text, "," if suffix == ".csv" else "\t", decimal), decimal)
    return text


def _decoded(data: bytes) -> str:
    refusal = DocumentError("it is not UTF-8 text; save it as that (in Excel, as 'CSV UTF-8')")
    if b"\0" in data:
        raise refusal
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError:
        raise refusal from None


def _with_library(reader: str, data: bytes) -> list[Block]:
    try:
        read = import_module(f"{__package__}.{reader}").read
    except ImportError as error:
        libraries = "beautifulsoup4 lxml openpyxl pdfplumber"
        raise ImportError(f"reading this file needs the 'files' extra: pip install {libraries}") from error
    try:
        return list(read(data))
    except (DocumentError, ImportError):
        raise
    except Exception as error:  # on damaged input these libraries raise nearly anything
        raise DocumentError(
            f"it is damaged, locked with a password, or not what its name says ({error})"
        ) from error
