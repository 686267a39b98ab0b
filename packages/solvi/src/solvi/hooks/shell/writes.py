"""The files that common programs write or remove, by their arguments."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from .options import Arguments
from .script import Command
from .words import Word

# The options of each copying program that take a value.
_TARGET = "-t -S --target-directory --suffix"
_COPIERS = {
    "cp": _TARGET,
    "mv": _TARGET,
    "ln": _TARGET,
    "install": _TARGET + " -m -o -g --mode --owner --group --strip-program",
}


def written(command: Command) -> list[Word]:
    """The words that name files which the command writes in place."""
    words = command.words[1:]
    if command.program == "tee":
        return Arguments(words).operands
    if command.program == "truncate":
        return Arguments(words, "-s -r --size --reference").operands
    if command.program == "dd":
        return [word.after(3) for word in words if word.startswith("of=")]
    if command.program == "sed":
        given = Arguments(words, "-e -f -l --expression --file --line-length", attached="-i")
        has_script = given.has("-e", "-f", "--expression", "--file")
    elif command.program == "perl":
        given = Arguments(words, "-e -E -I", attached="-i -M -m -F -x -C -d -D -V", ordered=True)
        has_script = given.has("-e", "-E")
    else:
        return []
    # BSD sed takes the suffix of `-i` as a word of its own, mostly an empty one.
    operands = [word for word in given.operands if word]
    return operands[not has_script :] if given.has("-i", "--in-place") else []


def removed(command: Command) -> list[Word]:
    """The words that name files or folders which the command takes away."""
    if command.program == "rm":
        return Arguments(command.words[1:]).operands
    return _sources_and_target(command)[0] if command.program == "mv" else []


def copied(command: Command, cwd: str | None) -> Iterator[tuple[str | None, str]]:
    """The source, if it is known, and the destination of each thing that the command copies or links."""
    if command.program not in _COPIERS:
        return
    words, target, is_folder = _sources_and_target(command)
    sources = [path for word in words for path in word.paths(cwd)]
    for path in target.paths(cwd) if words else ():
        if is_folder is None:
            is_folder = os.path.isdir(path) or path.endswith("/") or max(len(words), len(sources)) > 1
        if not is_folder:
            yield next(iter(sources), None), path
            continue
        for source in sources:
            yield source, os.path.join(path, os.path.basename(source.rstrip("/")))
        for word in words:
            # `cp "$dir/ci.yml" here/` has an unknown source but a known name.
            name = word.base_name
            if not word.paths(cwd):
                yield None, os.path.join(path, name if name.is_literal else "*")


def _sources_and_target(command: Command) -> tuple[list[Word], Word, bool | None]:
    """Also whether the target is a folder, or None where the disk decides."""
    given = Arguments(command.words[1:], _COPIERS[command.program])
    operands = given.operands
    if not operands or (command.program == "install" and given.has("-d", "--directory")):
        return [], Word(""), None
    if folder := given.get("-t", "--target-directory"):
        return operands, folder, True
    if command.program == "ln" and len(operands) == 1:
        return operands, Word("."), True
    return operands[:-1], operands[-1], False if given.has("-T", "--no-target-directory") else None


def inline_strings(command: Command) -> list[str]:
    """The quoted strings in code that is handed to Python or Node on the command line."""
    if command.program.rstrip("0123456789.") == "python":
        given = Arguments(command.words[1:], "-c -m -W -X", ordered=True)
        code = given.get("-c")
    elif command.program in ("node", "nodejs"):
        words = [Word("-e") if word == "-pe" else word for word in command.words[1:]]
        given = Arguments(words, "-e -p -r --eval --print --require --import --input-type", ordered=True)
        code = given.get("-e", "--eval", "-p", "--print")
    else:
        return []
    reads_stdin = given.operands[:1] in ([], ["-"]) and not given.has("-m")
    if code is None and reads_stdin and isinstance(command.stdin, Word):
        code = command.stdin
    return list(dict.fromkeys(_quoted_in(code or "")))


def _quoted_in(code: str) -> Iterator[str]:
    for _, text in re.findall(r"""(['"`])((?:\\.|(?!\1)[^\\\n])*)\1""", code):
        if text:
            # An f-string or a template holds code, and so strings of its own.
            yield from (text, *(_quoted_in(text) if "{" in text else ()))
