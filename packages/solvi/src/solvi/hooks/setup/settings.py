"""An agent's JSON settings file, rewritten without disturbing what is not solvi's."""

from __future__ import annotations

import json
import os
import re

from tracecore.support import write_atomically

from ..errors import HookError
from ..rules.rulefile import unique_keys
from ..text import BOM


class _Number:
    """A number as it is spelt: a float would turn `1.10` into `1.1`, and `1e400` into invalid JSON."""

    def __init__(self, text: str) -> None:
        self.text = text


class Settings:
    """The `data` of a settings file, and the layout to write it back in."""

    def __init__(self, path: str) -> None:
        self.path = path
        try:
            with open(path, "rb") as file:
                self._text = file.read().decode()
            self.data = json.loads(
                self._text.lstrip(BOM).strip() or "{}",
                object_pairs_hook=unique_keys,
                parse_float=_Number,
                parse_int=lambda text: _Number(text) if text == "-0" else int(text),
            )
        except FileNotFoundError:
            self._text, self.data = "", {}
        except OSError as error:
            raise HookError(f"cannot read {path}: {error.strerror}") from None
        except (ValueError, RecursionError) as error:
            raise HookError(f"{path} is not valid JSON ({error}); mend it and try again") from None
        hooks = self.data.get("hooks", {}) if isinstance(self.data, dict) else None
        if not isinstance(hooks, dict):
            raise HookError(f"{path} must hold an object, whose 'hooks' is an object; mend it and try again")

    def entries(self, event: str) -> list[object]:
        """The list of an event's hooks, created if need be."""
        entries = self.data.setdefault("hooks", {}).setdefault(event, [])
        if not isinstance(entries, list):
            raise HookError(f"{self.path}: the hooks of {event} must be a list; mend it and try again")
        return entries

    def save(self) -> None:
        """Write the data with the file's own indentation, line endings and BOM."""
        old = self._text
        indented = re.search(r"\n([ \t]*)\S", old)
        indent = indented[1] if indented and '"' in old else None if '"' in old else "  "
        # `json` writes no raw text, so each number goes out as a marked string, which then loses its quotes.
        mark, escaped = os.urandom(16).hex(), "\\u" in old and old.isascii()
        text = json.dumps(self.data, indent=indent, ensure_ascii=escaped, default=lambda n: mark + n.text)
        text = re.sub(f'"{mark}([^"]*)"', r"\1", text)
        text += "\n" * (not old or old.endswith("\n"))
        text = BOM * old.startswith(BOM) + text.replace("\n", "\r\n" if "\r\n" in old else "\n")
        write_file(self.path, text.encode(errors="backslashreplace"))


def write_file(path: str, content: bytes) -> None:
    """Write a file in one step, and its folder if there is none."""
    try:
        os.makedirs(os.path.dirname(os.path.realpath(path)), exist_ok=True)
        write_atomically(path, content)
    except OSError as error:
        raise HookError(f"cannot write {path}: {error.strerror}") from None
