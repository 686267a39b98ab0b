"""Programs that start another program, such as `sudo` and `xargs`."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import dropwhile, takewhile

from ..rules.patterns import program_name
from .options import Arguments
from .words import Word

# The options of each wrapper that take a value.
_VALUED = {
    "sudo": "-u -g -h -p -a -c -C -D -R -T -U -r -t --user --group --host --prompt --close-from --chdir "
    "--chroot --command-timeout --other-user --role --type",
    "doas": "-u -C -a",
    "env": "-u -C -S -P -a --unset --chdir --split-string --argv0",
    "command": "",
    "builtin": "",
    "exec": "-a",
    "nohup": "",
    "nice": "-n --adjustment",
    "time": "-f -o --format --output",
    "timeout": "-s -k --signal --kill-after",
    "xargs": "-a -d -E -I -J -L -n -P -R -s -S --arg-file --delimiter --max-args --max-procs --max-chars "
    "--process-slot-var",
    "uv": "-p -w -i -f -P -C --python --with --with-editable --with-requirements --extra --no-extra --group "
    "--no-group --only-group --package --project --directory --env-file --index --default-index --index-url "
    "--extra-index-url --find-links --index-strategy --keyring-provider --upgrade-package --resolution "
    "--prerelease --fork-strategy --exclude-newer --exclude-newer-package --reinstall-package --link-mode "
    "--config-setting --config-settings-package --no-build-isolation-package --no-build-package "
    "--no-binary-package --cache-dir --refresh-package --color --config-file --allow-insecure-host "
    "--python-platform --python-preference",
}
_CHANGES_FOLDER = {"sudo": ("-D", "--chdir"), "env": ("-C", "--chdir"), "uv": ("--directory",)}
_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")


def wrapped(words: list[Word]) -> Iterator[tuple[list[Word], Word | None]]:
    """Each command that a wrapper starts, with the folder that it changes to first, if any."""
    program = program_name(words[0])
    if program == "find":
        rest = iter(words)
        for word in rest:
            if word in _FIND_ACTIONS:
                yield _find_action(rest), None
    if program not in _VALUED:
        return
    attached = "-i -l -e" if program == "xargs" else ""
    given = Arguments(words[1:], _VALUED[program], attached=attached, ordered=True)
    inner = given.operands
    if program == "uv":
        if inner[:1] != ["run"]:
            return
        run = Arguments(inner[1:], _VALUED[program], ordered=True)
        given.options |= run.options
        inner = run.operands
    elif program == "command" and given.has("-v", "-V"):
        return
    elif program == "timeout":
        inner = inner[1:]
    elif program == "env" and (line := given.get("-S", "--split-string")):
        # The words of the line take its place among the arguments.
        at = next(at for at, word in enumerate(words) if at and word.endswith(line))
        inner = [words[0], *(Word(word.strip("'\"")) for word in line.split()), *words[at + 1 :]]
    elif program == "env" and inner[:1] == ["-"]:
        inner = [words[0], *inner[1:]]
    yield list(dropwhile(_is_assignment, inner)), given.get(*_CHANGES_FOLDER.get(program, ()))


def _find_action(rest: Iterator[Word]) -> list[Word]:
    words: list[Word] = []
    # `+` ends the command only after `{}`.
    words.extend(takewhile(lambda word: word != ";" and (word != "+" or words[-1:] != ["{}"]), rest))
    return words


def _is_assignment(word: str) -> bool:
    name, has_value, _ = word.partition("=")
    return bool(has_value) and name.isidentifier()
