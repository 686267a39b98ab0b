"""The files that common programs write or remove, by their arguments."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator

from ..shell.command import Command, Listed
from ..shell.options import Arguments
from ..shell.words import Word

# The options of each copying program that take a value.
_TARGET = "-t -S --target-directory --suffix"
_COPIERS = {
    "cp": _TARGET,
    "mv": _TARGET,
    "ln": _TARGET,
    "install": _TARGET + " -m -o -g --mode --owner --group --strip-program",
    "rsync": "-e -f --exclude --include --filter --rsh --exclude-from",
}
_REMOVERS = {"rm": "", "unlink": "", "rimraf": "", "trash": "", "shred": "-n -s --iterations --size"}
_DELETING_CALL = (
    r"""\b(?:rmtree|os\.remove|unlink|rmSync|unlinkSync|rmdirSync)\(\s*['"`]([^'"`{$\n]+)['"`]\s*[,)]"""
)


def written(command: Command) -> list[Word]:
    """The words that name files which the command writes in place."""
    words = command.words[1:]
    if command.program == "tee":
        return Arguments(words).operands
    if command.program == "truncate":
        return Arguments(words, "-s -r --size --reference").operands
    if command.program == "dd":
        return [word.after(3) for word in words if word.startswith("of=")]
    if command.program in ("curl", "wget"):
        names = ("-o", "--output") if command.program == "curl" else ("-O", "--output-document")
        return [
            word for word in Arguments(words, " ".join(names) + " -H -d -X -u").every(*names) if word != "-"
        ]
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


def touched(command: Command) -> list[Word]:
    """The words that name files which `touch` creates."""
    return Arguments(command.words[1:], "-d -r -t").operands if command.program == "touch" else []


def emptied(command: Command) -> list[Word]:
    """The words that name files which the command leaves without any of their content."""
    wipes = command.program == "truncate" or (command.program == "dd" and "if=/dev/zero" in command.words)
    return written(command) if wipes else []


def given_new_mode(command: Command) -> list[Word]:
    """The words that name files whose mode or owner the command changes."""
    if command.program not in ("chmod", "chown", "chgrp"):
        return []
    # In `chmod -x file` the mode looks like an option.
    has_dashed_mode = any(word[:1] == "-" and word[1:2] in "rwx" for word in command.words[1:])
    return Arguments(command.words[1:]).operands[not has_dashed_mode :]


def unpacked_into(command: Command) -> list[Word]:
    """The folder that an archive is unpacked into, if the command names one."""
    words = command.words[1:]
    if command.program == "unzip":
        return Arguments(words, "-d").every("-d")
    if command.program != "tar" or not words:
        return []
    given = Arguments(words, "-C -f --directory")
    unpacks = given.has("-x", "--extract") or (words[0].isalpha() and "x" in words[0])
    return given.every("-C", "--directory") if unpacks else []


def deleted(command: Command) -> list[Word]:
    """The words that name files or folders which the command deletes."""
    if command.program in _REMOVERS:
        return Arguments(command.words[1:], _REMOVERS[command.program]).operands
    if command.program == "find" and "-delete" in command.words:
        return [Listed.by(command)]
    if command.program == "tar" and "--remove-files" in command.words:
        operands = Arguments(command.words[1:], "-f -C --file --exclude").operands
        # In `tar czf a.tgz src` the options have no dash, and the archive follows them.
        return operands[0 if command.words[1].startswith("-") else 2 :]
    if command.program == "rsync" and any(word.startswith("--delete") for word in command.words):
        sources, target, _ = _sources_and_target(command)
        # Without a closing slash, the source becomes a folder inside the target.
        return [
            target if s.endswith(("/", "/.")) else Word(f"{target.shape}/{s.base_name.shape}")
            for s in sources
        ]
    code = inline_code(command)
    return [Word.quoted(name) for name in re.findall(_DELETING_CALL, code)] if code else []


def copied(command: Command, resolve: Callable[[Word], list[str]]) -> Iterator[tuple[str | None, str]]:
    """The source, if known, and the destination of each thing that the command copies, moves or links."""
    if command.program not in _COPIERS:
        return
    words, target, is_folder = _sources_and_target(command)
    found = [(word, resolve(word)) for word in words]
    sources = [path for _, paths in found for path in paths]
    for path in resolve(target) if words else ():
        if is_folder is None:
            is_folder = os.path.isdir(path) or path.endswith("/") or max(len(words), len(sources)) > 1
        if not is_folder:
            yield next(iter(sources), None), path
            continue
        for source in sources:
            whole = source if command.program == "rsync" else source.rstrip("/")
            yield source, os.path.join(path, os.path.basename(whole))
        for word, paths in found:
            # `cp "$dir/ci.yml" here/` has an unknown source but a known name.
            if not paths and not isinstance(word, Listed):
                yield None, os.path.join(path, word.base_name if word.base_name.is_literal else "*")


def moved(command: Command) -> list[Word]:
    """The words that name what `mv` takes from its place."""
    return _sources_and_target(command)[0] if command.program == "mv" else []


def _sources_and_target(command: Command) -> tuple[list[Word], Word, bool | None]:
    """Also whether the target is a folder, or None where the disk decides."""
    given = Arguments(command.words[1:], _COPIERS[command.program])
    operands = given.operands
    if not operands or (command.program == "install" and given.has("-d", "--directory")):
        return [], Word(""), None
    if command.program == "rsync":
        return (
            ([] if given.has("-n", "--dry-run") or ":" in operands[-1] else operands[:-1]),
            operands[-1],
            None,
        )
    if folder := given.get("-t", "--target-directory"):
        return operands, folder, True
    if command.program == "ln" and len(operands) == 1:
        return operands, Word("."), True
    return operands[:-1], operands[-1], False if given.has("-T", "--no-target-directory") else None


def inline_code(command: Command) -> str:
    """The code that is handed to Python or Node on the command line."""
    if command.program.rstrip("0123456789.") == "python":
        given = Arguments(command.words[1:], "-c -m -W -X", ordered=True)
        code = given.get("-c")
    elif command.program in ("node", "nodejs"):
        words = [Word("-e") if word == "-pe" else word for word in command.words[1:]]
        given = Arguments(words, "-e -p -r --eval --print --require --import --input-type", ordered=True)
        code = given.get("-e", "--eval", "-p", "--print")
    else:
        return ""
    reads_stdin = given.operands[:1] in ([], ["-"]) and not given.has("-m")
    return (command.stdin.text if code is None and reads_stdin else code) or ""


def strings_in_code(code: str) -> Iterator[str]:
    """The quoted strings in Python or JavaScript."""
    for _, text in re.findall(r"""(['"`])((?:\\.|(?!\1)[^\\\n])*)\1""", code):
        if text:
            # An f-string or a template holds code, and so strings of its own.
            yield from (text, *(strings_in_code(text) if "{" in text else ()))
