"""The simple commands of a shell text, through wrappers and nested scripts."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from enum import Enum
from functools import lru_cache

from tree_sitter import Node

from ..errors import HookError
from ..rules.patterns import program_name
from .options import Arguments
from .syntax import HERE_TEXT, is_broken, parse
from .words import Word, read_words, source_of
from .wrappers import wrapped

MAX_NESTING = 32
_FOREVER = float("inf")

_SHELLS = ("sh", "bash", "zsh", "dash")
_SIMPLE = ("command", "declaration_command", "unset_command")
_SUBSHELLS = ("subshell", "command_substitution", "process_substitution")
# The grammar leaves these as plain text, though bash runs the substitution in `[[ a =~ ^$(b) ]]`.
_PATTERNS = ("regex", "extglob_pattern")
_WRITING = (">", ">>", ">|", "&>", "&>>", ">&")
# The grammar takes these for programs where bash refuses them.
_STRAY = ("then", "else", "elif", "fi", "do", "done", "esac", "}")


class Input(Enum):
    """Where standard input comes from, if it is not text in the command."""

    PIPE = "pipe"
    OTHER = "other"


Stdin = Word | Input
# The `cd` arguments that lead from the starting folder; None once one of them is not literal.
Folder = tuple[Word, ...] | None
# A step that says: what follows runs even if the `cd`s before it failed.
UNCHECKED = Word("")


class Command:
    """One simple command, with where it runs and what it reads."""

    def __init__(self, words: list[Word], folder: Folder, stdin: Stdin) -> None:
        self.words, self.folder, self.stdin = words, folder, stdin
        self.program = program_name(words[0])


class _Shell:
    """The folders that one shell process keeps track of."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.previous: Folder = None
        self.pushed: list[Folder] = []
        self.checked_until = _FOREVER  # up to this byte, commands run only if the last `cd` worked

    def follow(self, command: Command) -> None:
        operands = Arguments(command.words[1:]).operands
        if command.program == "popd":
            target = self.pushed.pop() if self.pushed else self.folder
        else:
            target = self.previous if operands == ["-"] else _into(self.folder, (*operands, Word("~"))[0])
        if command.program == "pushd":
            self.pushed.append(self.folder)
        self.previous, self.folder = self.folder, target


def _into(folder: Folder, step: Word | None) -> Folder:
    if step is None:
        return folder
    if os.path.isabs(step) or step.startswith("~"):
        folder = folder or ()
    return (*folder, step) if folder is not None and step.is_literal else None


_Visit = tuple[Node, _Shell, Stdin, Sequence[Node]]


class Script:
    """What a shell text would do, as far as it can be read."""

    def __init__(self, text: str, powershell: bool) -> None:
        self.commands: list[Command] = []
        self.redirects: list[tuple[Word, Folder]] = []
        self.unparsed: list[str] = []
        self.hidden: list[tuple[str, Command]] = []  # commands that start something unknown, and why
        self._lenient = powershell
        if powershell:
            text = text.replace("`\n", " ").replace("`", "").replace("\\", "/")
        self._read(text, _Shell(()), Input.OTHER, 0)

    def _read(self, text: str, shell: _Shell, stdin: Stdin, depth: int) -> None:
        root = parse(text)
        statements = [root]
        if (is_broken(root) or "\0" in text) and not self._lenient:
            self.unparsed.append(text)
            statements = _before_the_error(root)
        stack: list[_Visit] = [(statement, shell, stdin, ()) for statement in reversed(statements)]
        while stack:
            stack += reversed(self._visit(*stack.pop(), depth))

    def _visit(
        self, node: Node, shell: _Shell, stdin: Stdin, redirects: Sequence[Node], depth: int
    ) -> list[_Visit]:
        """Note what the node itself does, and return the nodes to visit next, in order."""
        if node.start_byte >= shell.checked_until:
            shell.folder, shell.checked_until = _into(shell.folder, UNCHECKED), _FOREVER
        if node.type in _PATTERNS and "$(" in source_of(node).replace("\\$", ""):
            self._read(f'a="{source_of(node)}"', _Shell(shell.folder), stdin, depth + 1)
        children = node.named_children
        own = [child for child in children if child.type == "file_redirect"]
        others = [child for child in children if child.type not in ("file_redirect", "comment")]
        if node.type in ("redirected_statement", "list", "pipeline", "negated_command") and others:
            # The grammar hangs the redirects of `a && b > c` on the whole list; they belong to `b`.
            later = Input.PIPE if node.type == "pipeline" else stdin
            return [
                (child, shell, later if index else stdin, [*own, *redirects] if child == others[-1] else ())
                for index, child in enumerate(others)
            ]
        inner_stdin, strays = stdin, []
        for redirect in (*own, *redirects):
            inner_stdin, words = self._redirect(redirect, shell.folder, inner_stdin)
            strays += words
        inside = [part for redirect in (*own, *redirects) for part in redirect.named_children]
        if node.type in _SIMPLE:
            # Substitutions run before the command, so before a `cd` takes effect.
            before = _Shell(shell.folder)
            self._simple(
                node, strays, _Shell(shell.folder) if _is_idle_cd(node) else shell, inner_stdin, depth
            )
            return [(child, before, stdin, ()) for child in (*others, *inside)]
        if node.type in _SUBSHELLS:
            shell = _Shell(shell.folder)
            inner_stdin = Input.PIPE if source_of(node).startswith(">(") else inner_stdin
        return [(child, shell, inner_stdin, ()) for child in (*inside, *others)]

    def _redirect(self, node: Node, folder: Folder, stdin: Stdin) -> tuple[Stdin, list[Word]]:
        """Note a redirect. Returns standard input after it, and the command's words that it took in."""
        operator = next((child.type for child in node.children if not child.is_named), "")
        parts = node.children_by_field_name("destination")
        words = read_words(parts, braces=operator != HERE_TEXT)
        if not words or operator.endswith("-"):
            return stdin, words
        target = words[0]
        if operator in _WRITING and not (operator == ">&" and target.rstrip("-").isdigit()):
            self.redirects.append((target, folder))
        if operator.startswith("<") and node.child_by_field_name("descriptor") is None:
            piped = parts[0].type == "process_substitution"
            stdin = target if operator == HERE_TEXT else Input.PIPE if piped else Input.OTHER
        return stdin, words[1:]

    def _simple(self, node: Node, strays: list[Word], shell: _Shell, stdin: Stdin, depth: int) -> None:
        skipped = ("file_redirect", "comment", *("variable_assignment",) * (node.type == "command"))
        parts = [child for child in node.children if child.type not in skipped]
        if parts and (source_of(parts[0]) in _STRAY or any(part.type == "subshell" for part in parts)):
            self.unparsed.append(source_of(node))
        words = read_words(parts) + strays
        may_fail = words[:1] in (["cd"], ["pushd"]) and self._may_fail_and_go_on(words[-1].base_name)
        self._run(words, shell, stdin, depth)
        if may_fail:
            shell.checked_until = _checked_until(node)

    def _may_fail_and_go_on(self, name: str) -> bool:
        """False after `set -e`, or after a command that may have made the folder, like `git clone`."""
        return not any(
            Arguments(command.words[1:], "-o").has("-e") or "errexit" in command.words
            if command.program == "set"
            else command.program not in ("cd", "pushd") and any(name in word for word in command.words[1:])
            for command in self.commands
        )

    def _run(self, words: list[Word], shell: _Shell, stdin: Stdin, depth: int) -> None:
        if not words:
            return
        if depth > MAX_NESTING:
            raise HookError(f"the command nests wrappers and scripts more than {MAX_NESTING} deep")
        command = Command(words, shell.folder, stdin)
        self.commands.append(command)
        if words[0].hides_program:
            self.hidden.append(("the program is only known once the shell expands it", command))
        elif command.program in ("cd", "pushd", "popd"):
            shell.follow(command)
        elif command.program == "eval":
            self._read(" ".join(words[1:]).removeprefix("-- "), shell, stdin, depth + 1)
        elif command.program in _SHELLS:
            self._nested_shell(command, depth + 1)
        for inner, step in wrapped(words):
            same_shell = command.program in ("command", "builtin", "time")
            inner_shell = shell if same_shell else _Shell(_into(shell.folder, step))
            self._run(inner, inner_shell, Input.OTHER if command.program == "xargs" else stdin, depth + 1)

    def _nested_shell(self, command: Command, depth: int) -> None:
        # `+o name` turns off what `-o name` turns on.
        words = [Word("-" + word[1:]) if word.startswith("+") else word for word in command.words[1:]]
        given = Arguments(words, "-o -O --rcfile --init-file", ordered=True)
        script = given.operands[0] if given.operands else None
        from_stdin = given.has("-s") or script in (None, "-", "/dev/stdin")
        if given.has("-c") and script is None:
            self.hidden.append(("the shell is handed its script by another program", command))
        elif given.has("-c"):
            self._read(str(script), _Shell(command.folder), command.stdin, depth)
        elif from_stdin and isinstance(command.stdin, Word):
            self._read(command.stdin, _Shell(command.folder), Input.OTHER, depth)
        elif command.stdin is Input.PIPE if from_stdin else str(script).startswith("<("):
            self.hidden.append(("the shell reads its script from a pipe", command))


def _checked_until(node: Node) -> float:
    """Where the commands end that depend on a `cd`: with its `&&` list, or never if a failure is handled."""
    while node.parent and node.parent.type in ("list", "redirected_statement", "negated_command"):
        if (operator := node.next_sibling) and operator.type == "||":
            fallback = source_of(operator.next_named_sibling or operator)
            if re.search(r"\b(?:exit|return|continue|break|mkdir)\b", fallback):
                return _FOREVER
        node = node.parent
    after = node.next_sibling
    after = after.next_sibling if after and after.type == ";" else after
    return _FOREVER if after and after.type in ("then", "do_group") else node.end_byte


def _is_idle_cd(node: Node) -> bool:
    """Whether it is a `cd` in a pipeline or in the background, which moves only a shell of its own."""
    if not source_of(node).startswith(("cd ", "pushd ")):
        return False
    return any(
        sibling and sibling.type in operators
        for sibling, operators in ((node.prev_sibling, ("|", "|&")), (node.next_sibling, ("|", "|&", "&")))
    )


def _before_the_error(root: Node) -> list[Node]:
    """The statements that bash would run before it met a syntax error: those on earlier lines."""
    broken = next((child for child in root.children if is_broken(child)), root)
    return [child for child in root.named_children if child.end_point[0] < broken.start_point[0]]


@lru_cache(maxsize=1)
def read_script(text: str, powershell: bool) -> Script:
    """Read a shell text, once for all the rules that look at it."""
    return Script(text, powershell)
