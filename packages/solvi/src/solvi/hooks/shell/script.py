"""The simple commands of a shell text, through wrappers and nested scripts."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import lru_cache, partial

from tree_sitter import Node

from ..errors import HookError
from .command import UNCHECKED, Command, Feed, Folder, into
from .nested import SHELLS, Nested, runs_a_download, sets_up_the_shell
from .options import Arguments
from .process import FOREVER, Process, Value
from .syntax import HERE_TEXT, is_broken, parse
from .words import Word, read_words, source_of
from .wrappers import is_assignment, wrapped

MAX_NESTING = 32

_SIMPLE = ("command", "declaration_command", "unset_command")
_SUBSHELLS = ("subshell", "command_substitution", "process_substitution")
_CHAINS = ("redirected_statement", "list", "pipeline", "negated_command")
# The grammar leaves these as plain text, though bash runs the substitution in `[[ a =~ ^$(b) ]]`.
_PATTERNS = ("regex", "extglob_pattern")
_WRITING = (">", ">>", ">|", "&>", "&>>", ">&")
_FILTERS = ("cat", "sed", "awk", "sort", "uniq", "grep", "head", "tail", "cut", "jq", "yq", "iconv")
# The grammar takes these for programs where bash refuses them.
_STRAY = ("then", "else", "elif", "fi", "do", "done", "esac", "}")

# Standard input. A node stands for a pipe from that statement, whose commands are read first.
_Stdin = Feed | Node
# A node to read, with its shell, its input and the redirects that the grammar put above it.
_Visit = tuple[Node, Process, _Stdin, Sequence[Node]]


class Redirect:
    """A file that the shell itself opens."""

    def __init__(self, operator: str, target: Word, folder: Folder, remote: bool) -> None:
        self.target, self.folder, self.remote = target, folder, remote
        self.reads, self.appends = operator == "<", operator.endswith(">>")
        self.wipes = False  # nothing of the agent's takes the content's place, as in `: > file`


class Script:
    """What a shell text would do, as far as it can be read."""

    def __init__(self, text: str, powershell: bool) -> None:
        self.commands: list[Command] = []
        self.redirects: list[Redirect] = []
        self.unparsed: list[str] = []
        self.hidden: list[tuple[str, Command]] = []  # commands that start something unknown, and why
        self._lenient = powershell
        self._innermost: dict[Node, Command] = {}  # what each simple command's node ends up running
        self._later: list[Callable[[], object]] = []
        if powershell:
            text = text.replace("`\n", " ").replace("`", "").replace("\\", "/")
        root = self._read(text, Process(), Feed(), 0)
        # Traps and functions run later than they stand, so they are read when all variables are set.
        for read in self._later:
            read()
        self.printer = self._printer(root)  # the command whose output is the script's, if there is just one

    def _read(self, text: str, shell: Process, stdin: _Stdin, depth: int) -> Node:
        root = parse(text)
        statements = [root]
        if (is_broken(root) or "\0" in text) and not self._lenient:
            self.unparsed.append(text)
            statements = _before_the_error(root)
        self._walk(statements, shell, stdin, depth)
        return root

    def _walk(self, statements: list[Node], shell: Process, stdin: _Stdin, depth: int) -> None:
        stack: list[_Visit] = [(statement, shell, stdin, ()) for statement in reversed(statements)]
        while stack:
            stack += reversed(self._visit(*stack.pop(), depth))

    def _visit(
        self, node: Node, shell: Process, stdin: _Stdin, redirects: Sequence[Node], depth: int
    ) -> list[_Visit]:
        """Note what the node itself does, and return the nodes to visit next, in order."""
        if node.start_byte >= shell.checked_until:
            shell.folder, shell.checked_until = into(shell.folder, UNCHECKED), FOREVER
        if node.type in _PATTERNS and "$(" in source_of(node).replace("\\$", ""):
            self._read(f'a="{source_of(node)}"', shell.subshell(), stdin, depth + 1)
        children = node.named_children
        redirects = [*(child for child in children if child.type == "file_redirect"), *redirects]
        others = [child for child in children if child.type not in ("file_redirect", "comment")]
        if node.type in _CHAINS and others:
            # The grammar hangs the redirects of `a && b > c` on the whole list; they belong to `b`.
            inputs = [stdin, *(others if node.type == "pipeline" else [stdin] * len(others))]
            return [
                (child, shell, feed, redirects if child == others[-1] else ())
                for child, feed in zip(others, inputs, strict=False)
            ]
        inner_stdin, strays, first_redirect = stdin, [], len(self.redirects)
        for redirect in redirects:
            inner_stdin, words = self._redirect(redirect, shell, inner_stdin)
            strays += words
        opened = self.redirects[first_redirect:]
        inside = [part for redirect in redirects for part in redirect.named_children]
        if node.type in _SIMPLE:
            # Substitutions run before the command, so before a `cd` takes effect.
            before = shell.subshell()
            self._simple(node, strays, before if _is_idle_cd(node) else shell, inner_stdin, depth)
            for file in opened:
                file.wipes = _wipes(self._innermost.get(node), file.target)
            return [(child, before, stdin, ()) for child in (*others, *inside)]
        for file in opened:
            file.wipes = node.type == "redirected_statement"
        if node.type == "function_definition":
            body = shell.subshell()
            self._later.append(lambda: self._function(others, body, shell, depth))
            return []
        if node.type in ("variable_assignment", "for_statement"):
            _assign(node, shell)
        elif node.type in _SUBSHELLS:
            shell = shell.subshell()
            inner_stdin = Feed(piped=True) if source_of(node).startswith(">(") else inner_stdin
        return [(child, shell, inner_stdin, ()) for child in (*inside, *others)]

    def _function(self, nodes: list[Node], body: Process, at_the_end: Process, depth: int) -> None:
        """Read a function's body. It may be called at any time, so earlier and later values both count."""
        for name, values in at_the_end.variables.items():
            body.assign(name, values, certain=False)
        body.variables = {name: values for name, values in body.variables.items() if name.isidentifier()}
        first = len(self.commands)
        self._walk(nodes, body, Feed(), depth)
        for command in self.commands[first:]:
            source = command.stdin.source
            if source and source.words[0] == command.words[0] == source_of(nodes[0]):
                self.hidden.append(("the function starts copies of itself without end", command))

    def _redirect(self, node: Node, shell: Process, stdin: _Stdin) -> tuple[_Stdin, list[Word]]:
        """Note a redirect. Returns standard input after it, and the command's words that it took in."""
        operator = next((child.type for child in node.children if not child.is_named), "")
        parts = node.children_by_field_name("destination")
        words = read_words(parts, braces=operator != HERE_TEXT)
        if not words or operator.endswith("-"):
            return stdin, words
        target, piped = words[0], parts[0].type == "process_substitution"
        names_a_file = not piped and not (operator == ">&" and target.rstrip("-").isdigit())
        if operator in (*_WRITING, "<") and names_a_file:
            targets = [word for reading in shell.readings([target]) for word in reading]
            self.redirects += [Redirect(operator, word, shell.folder, shell.remote) for word in targets]
        if operator.startswith("<") and node.child_by_field_name("descriptor") is None:
            stdin = parts[0] if piped else Feed(target if operator == HERE_TEXT else None)
        return stdin, words[1:]

    def _simple(self, node: Node, strays: list[Word], shell: Process, stdin: _Stdin, depth: int) -> None:
        settings = [c for c in node.children if c.type == "variable_assignment" and node.type == "command"]
        parts = [c for c in node.children if c.type not in ("file_redirect", "comment") and c not in settings]
        if parts and (source_of(parts[0]) in _STRAY or any(part.type == "subshell" for part in parts)):
            self.unparsed.append(source_of(node))
        feed = stdin if isinstance(stdin, Feed) else Feed(piped=True, source=self._printer(stdin))
        env = [*shell.exported.values(), *next(shell.readings(read_words(settings, braces=False)))]
        readings = [words for words in shell.readings(read_words(parts) + strays, is_command=True) if words]
        moves = bool(readings) and readings[0][0] in ("cd", "pushd")
        may_fail = moves and self._may_fail_and_go_on(readings[0][-1].base_name)
        for words in readings:
            command = Command(words, shell.folder, feed, env, remote=shell.remote)
            command.node = node
            self._innermost[node] = self._run(command, shell, depth)
        if len(readings) > 1:
            del self._innermost[node]
            shell.folder = None if moves else shell.folder
        if may_fail:
            shell.checked_until = _checked_until(node)
        for part in parts if node.type == "declaration_command" else ():
            _declare(part, shell, exported=source_of(parts[0]) == "export")

    def _printer(self, node: Node) -> Command | None:
        """The simple command whose output a statement gives, or None if it has several."""
        while node.type not in _SIMPLE:
            inner = [child for child in node.named_children if child.type not in ("file_redirect", "comment")]
            # The grammar reads `a && b | c` as a pipeline that starts with a list.
            if not inner or (len(inner) > 1 and node.type not in ("pipeline", "list")):
                return None
            node = inner[-1]
        return self._innermost.get(node)

    def _may_fail_and_go_on(self, name: str) -> bool:
        """False after `set -e`, or after a command that may have made the folder, like `git clone`."""
        return not any(
            Arguments(command.words[1:], "-o").has("-e") or "errexit" in command.words
            if command.program == "set"
            else command.program not in ("cd", "pushd") and any(name in word for word in command.words[1:])
            for command in self.commands
        )

    def _run(self, command: Command, shell: Process, depth: int) -> Command:
        """Note a command and all that it starts. Returns the innermost command of a chain of wrappers."""
        if depth > MAX_NESTING:
            raise HookError(f"the command nests wrappers and scripts more than {MAX_NESTING} deep")
        self.commands.append(command)
        words = command.words
        if words[0].hides_program:
            self.hidden.append(("the program is only known once the shell expands it", command))
        elif runs_a_download(command):
            self.hidden.append(("it runs code straight from a download", command))
        elif command.program == "eval" and sets_up_the_shell(command):
            pass
        elif command.program == "eval":
            self._eval(command, shell, depth + 1)
        elif command.program == "trap" and len(given := Arguments(words[1:], ordered=True).operands) > 1:
            self._later.append(partial(self._read, given[0], shell, Feed(), depth + 1))
        elif command.program in SHELLS:
            self._nested_shell(command, depth + 1)
        else:
            shell.follow(command)
        innermost = command
        for inner in wrapped(command):
            inner.node = command.node
            same_shell = command.program in ("command", "builtin", "time")
            started = self._run(inner, shell if same_shell else Process.started_by(inner), depth + 1)
            innermost = command if command.program == "find" else started
        return innermost

    def _eval(self, command: Command, shell: Process, depth: int) -> None:
        known = len(self.unparsed)
        self._read(" ".join(command.words[1:]).removeprefix("-- "), shell, command.stdin, depth)
        # Text with an unknown part may well be valid once the shell has filled that in.
        if self.unparsed[known:] and not all(word.is_literal for word in command.words):
            del self.unparsed[known:]
            self.hidden.append(("what it runs is only known once the shell expands it", command))

    def _nested_shell(self, command: Command, depth: int) -> None:
        nested = Nested(command)
        if nested.hidden:
            self.hidden.append((nested.hidden, command))
        if nested.text is not None:
            stdin = Feed() if nested.from_stdin else command.stdin
            self._read(nested.text, Process.started_by(command, nested.arguments), stdin, depth)


def _assign(node: Node, shell: Process) -> None:
    """Follow a `NAME=value`, or the head of a `for` loop."""
    is_loop, parent = node.type == "for_statement", node.parent or node
    target = node.child_by_field_name("variable" if is_loop else "name")
    if target is None:
        return
    name, parts = source_of(target).partition("[")[0], node.children_by_field_name("value")
    if (
        target.type == "subscript"
        or any(child.type == "+=" for child in node.children)
        or (is_loop and not parts)
    ):
        shell.variables.pop(name, None)
        return
    values: list[Value]
    if is_loop:
        values = [(word,) for reading in shell.readings(read_words(parts)) for word in reading]
    elif parts and parts[0].type == "array":
        values = [tuple(reading) for reading in shell.readings(read_words(parts[0].named_children))]
    else:
        readings = shell.readings(read_words(parts, braces=False))
        values = [(r[0] if len(r) == 1 else Word(" ".join(word.shape for word in r)),) for r in readings]
    parent = (
        (parent.parent or parent)
        if parent.type in ("declaration_command", "variable_assignments")
        else parent
    )
    # `NAME=value command` sets the variable for that command alone.
    if values and (is_loop or parent.type != "command"):
        shell.assign(name, values, certain=is_loop or parent.type in ("program", *_SUBSHELLS))


def _declare(part: Node, shell: Process, *, exported: bool) -> None:
    """Follow one argument of `export`, `local` or the like."""
    if part.type == "variable_assignment":
        _assign(part, shell)
    name = source_of(part).partition("=")[0]
    if exported and is_assignment(f"{name}=") and (values := shell.variables.get(name)):
        is_known = len(values) == 1 and len(values[0]) == 1
        shell.exported[name] = Word(
            f"{name}={(values[0][0] if is_known else Word.expansion('$' + name)).shape}"
        )


def _wipes(command: Command | None, target: Word) -> bool:
    """Whether a command whose output goes to `target` leaves it empty, or with an old version."""
    if command is None:
        return False
    # The shell empties the file before `sort a > a` reads it.
    if command.program in _FILTERS and target in command.words[1:]:
        return True
    if command.words[:2] == ["git", "show"] and any(":" in word for word in command.words):
        return True
    text = command.printed()
    return command.words in ([":"], ["true"], ["cat", "/dev/null"]) or (text is not None and not text.strip())


def _checked_until(node: Node) -> float:
    """Where the commands end that depend on a `cd`: with its `&&` list, or never if a failure is handled."""
    while node.parent and node.parent.type in ("list", "redirected_statement", "negated_command"):
        if (operator := node.next_sibling) and operator.type == "||":
            fallback = source_of(operator.next_named_sibling or operator)
            if re.search(r"\b(?:exit|return|continue|break|mkdir)\b", fallback):
                return FOREVER
        node = node.parent
    after = node.next_sibling
    after = after.next_sibling if after and after.type == ";" else after
    return FOREVER if after and after.type in ("then", "do_group") else node.end_byte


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
