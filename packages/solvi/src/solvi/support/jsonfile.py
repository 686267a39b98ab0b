"""Reading the JSON that users write: states and cases."""

from __future__ import annotations

import json
from collections import Counter
from math import isfinite
from pathlib import Path
from typing import IO, Any

MAX_BYTES = 64 * 2**20
MAX_DEPTH = 100


def read_json(path: Path) -> Any:
    """The content of a JSON file. Whatever is wrong with it is a `ValueError` that names the file."""
    try:
        with path.open("rb") as file:
            return read_stream(file, str(path))
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from error


def read_stream(stream: IO[bytes], source: str) -> Any:
    """The JSON in a stream, which messages call `source`."""
    content = stream.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise ValueError(f"{source} is larger than the limit of {MAX_BYTES // 2**20} MiB")
    return parse_json(content, source)


def parse_json(content: str | bytes, source: str) -> Any:
    """Strict JSON: a repeated key, NaN or an infinite number would silently change a decision."""
    too_deep = f"{source} is nested deeper than the limit of {MAX_DEPTH} levels"
    if not content.strip():
        raise ValueError(f"{source} is empty; it should hold JSON")
    try:
        data = json.loads(content, object_pairs_hook=_object, parse_float=_finite, parse_constant=_finite)
    except json.JSONDecodeError as error:
        near = error.doc[max(error.pos - 20, error.pos - error.colno + 1) : error.pos + 20].partition("\n")[0]
        where = f"line {error.lineno}, column {error.colno}, near {near.strip()!r}"
        raise ValueError(f"{source} is not valid JSON: {error.msg} ({where})") from None
    except UnicodeDecodeError as error:
        raise ValueError(f"{source} is not UTF-8 text (see byte {error.start}); save it as UTF-8") from None
    except ValueError as error:
        raise ValueError(f"{source} cannot be used: {error}") from None
    except RecursionError:
        raise ValueError(too_deep) from None
    level = [data]
    for _ in range(MAX_DEPTH):
        level = [
            item
            for value in level
            if isinstance(value, dict | list)
            for item in (value.values() if isinstance(value, dict) else value)
            if isinstance(item, dict | list)
        ]
    if level:
        raise ValueError(too_deep)
    return data


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise ValueError(f"the key {key!r} appears twice in one object; keep one")
    return found


def _finite(text: str) -> float:
    if not isfinite(number := float(text)):
        raise ValueError(f"{text[:40]} is not a finite number; write null for a value that is missing")
    return number
