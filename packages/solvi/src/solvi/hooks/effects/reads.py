"""The files whose content common programs show, copy or send, by their arguments."""

from __future__ import annotations

import os
import re
from itertools import pairwise

from ..shell.command import Command
from ..shell.options import Arguments
from ..shell.words import Word
from ..text import read_text

GREPS = ("grep", "egrep", "fgrep", "rg", "ag", "ack")
_SHOWING = (
    "cat tac head tail less more most bat batcat nl od xxd hexdump strings base64 base32 cut sort uniq "
    "rev paste fold column fmt pr expand diff sdiff comm join vi vim view nano zcat iconv"
)
_PACKING = ("tar", "zip", "7z", "gzip", "scp", "rsync")
# These take a script before their files, unless one of these options gives it.
_SCRIPTED = {"sed": "-e -f", "awk": "-f", "gawk": "-f", "jq": "-f", "yq": "", "perl": "-e -E"}
_GREP_VALUED = (
    "-e -f -m -A -B -C -g -t -d --regexp --file --include --exclude --exclude-dir --glob --type --max-count "
    "--context"
)
_SILENT = ("-q", "-c", "-l", "-L", "--quiet", "--count", "--files-with-matches", "--files")


def shown(command: Command) -> list[Word]:
    """The words that name files whose content the command prints, packs or uploads."""
    program, words = command.program, command.words[1:]
    if program in _SHOWING.split():
        return Arguments(words).operands
    if program in GREPS:
        given, _, files = grep_arguments(command)
        return [] if given.has(*_SILENT) else files
    if program in _SCRIPTED:
        given = Arguments(words, _SCRIPTED[program] + " -v -F" * ("awk" in program), attached="-i")
        return (
            []
            if given.has("-i", "--in-place")
            else given.operands[not given.has(*_SCRIPTED[program].split()) :]
        )
    if program in _PACKING:
        operands = Arguments(words, "--exclude -x -e -i -F -o" if program != "tar" else "--exclude").operands
        return operands[:-1] if program in ("scp", "rsync") else operands
    if program == "openssl" and not {"-pubout", "-out", "-noout", "x509"} & set(words):
        return [after for before, after in pairwise(words) if before == "-in"]
    if program in ("curl", "wget"):
        uploads = Arguments(words, "-T --upload-file --post-file").every("-T", "--upload-file", "--post-file")
        return uploads + [word.after(word.shape.index("@") + 1) for word in words if "@" in word]
    return [word.after(3) for word in words if word.startswith("if=")] if program == "dd" else []


def grep_arguments(command: Command) -> tuple[Arguments, list[Word], list[Word]]:
    """A grep's options, its patterns, and the files or folders that it searches."""
    given = Arguments(command.words[1:], _GREP_VALUED)
    patterns, files = given.every("-e", "--regexp"), given.operands
    if not given.has("-e", "--regexp", "-f", "--file"):
        patterns, files = files[:1], files[1:]
    recursive = given.has("-r", "-R", "--recursive") or (command.program == "rg" and not command.stdin.piped)
    return given, patterns, files or [Word(".")] * recursive


def grep_prints_from(command: Command, path: str) -> bool:
    """Whether a grep that comes upon this file among others would print a line of it."""
    from fnmatch import fnmatchcase

    given, patterns, _ = grep_arguments(command)
    name = os.path.basename(path)
    globs = given.every("--include", "-g", "--glob")
    wanted = [glob for glob in globs if not glob.startswith("!")]
    unwanted = [*given.every("--exclude"), *(glob[1:] for glob in globs if glob.startswith("!"))]
    skips_hidden = "grep" not in command.program and not given.has("--hidden", "-u", "-.")
    if (skips_hidden and name.startswith(".")) or any(fnmatchcase(name, glob) for glob in unwanted):
        return False
    if given.has("-t", "--type") or (wanted and not any(fnmatchcase(name, glob) for glob in wanted)):
        return False
    text, flags = read_text(path) or "", re.MULTILINE | re.IGNORECASE * given.has("-i", "--ignore-case")
    for pattern in patterns:
        try:
            if given.has("-v") or pattern in text or re.search(pattern.replace("\\|", "|"), text, flags):
                return True
        except re.error:
            continue  # grep's syntax differs from Python's, and the plain text was tried above
    return False
