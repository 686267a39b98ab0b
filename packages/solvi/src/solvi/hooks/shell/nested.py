"""Scripts that a command hands to a shell or an interpreter, and those that cannot be read beforehand."""

from __future__ import annotations

from .command import Command
from .options import Arguments
from .words import Word

SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "ash")
_INTERPRETERS = ("python", "node", "perl", "ruby", "php")
_DOWNLOADERS = ("curl", "wget")
# Version managers and the like print a few lines that set up the shell, as in `eval "$(pyenv init -)"`.
_SET_UP_BY = (
    "pyenv rbenv nodenv goenv jenv conda mamba micromamba direnv mise fnm brew opam pdm poetry pixi starship "
    "zoxide luarocks ssh-agent dircolors minikube docker-machine"
)


class Nested:
    """How a shell gets its script: `text` if the command spells it out, and `hidden` if it cannot be read."""

    def __init__(self, shell: Command) -> None:
        self.text: Word | None = None
        self.arguments: list[Word] = []  # `$0` and onward
        self.hidden = ""
        # `+o name` turns off what `-o name` turns on.
        words = [Word("-" + word[1:]) if word.startswith("+") else word for word in shell.words[1:]]
        given = Arguments(words, "-o -O --rcfile --init-file", ordered=True)
        script = given.operands[0] if given.operands else None
        self.from_stdin = not given.has("-c") and (given.has("-s") or script in (None, "-", "/dev/stdin"))
        if given.has("-c") and script in (None, "{}"):
            self.hidden = "the shell is handed its script by another program"
        elif given.has("-c"):
            self.text, self.arguments = script, given.operands[1:]
        elif self.from_stdin:
            self.text = shell.stdin.text
        if shell.stdin.piped if self.from_stdin else str(script).startswith("<("):
            self.hidden = "the shell reads its script from a pipe"


def sets_up_the_shell(command: Command) -> bool:
    """Whether it is an `eval` of nothing but what a well-known tool prints to set up a shell."""
    words = (command.words[1].substitution or "").split() if len(command.words) == 2 else []
    is_simple = bool(words) and not set("".join(words)) & set(";&|`(")
    runs_another = not set(words).isdisjoint(("run", "exec", "x"))
    return is_simple and not runs_another and words[0].rpartition("/")[2] in _SET_UP_BY.split()


def runs_a_download(command: Command) -> bool:
    """Whether an interpreter, or `source`, takes its code straight from `curl` or `wget`."""
    if command.program not in ("source", ".") and command.program.rstrip("0123456789.") not in _INTERPRETERS:
        return False
    given = Arguments(command.words[1:], "-c -m -e -E -p -r", ordered=True)
    if given.has("-c", "-m", "-e", "-E", "-p", "-r", "--eval"):
        return False
    script = given.operands[0] if given.operands else "-"
    if script.startswith("<("):
        return script[2:].lstrip().startswith(_DOWNLOADERS)
    source = command.stdin.source
    return script in ("-", "/dev/stdin") and source is not None and source.program in _DOWNLOADERS
