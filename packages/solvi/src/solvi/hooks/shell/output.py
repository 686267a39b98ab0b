"""Where a command's standard output ends up, which decides whether a secret in it reaches the agent."""

from __future__ import annotations

import re

from tree_sitter import Node

from .words import source_of

# What goes into one of these comes out again, whole or in part.
_PASSING_ON = (
    "cat tee head tail less more sort uniq rev tac nl tr cut sed awk grep egrep fgrep rg column jq yq base64 "
    "xxd od xargs paste fold"
)
_LISTS_VARIABLES = ("env", "printenv", "export", "set", "declare")
_HINTS_AT_A_SECRET = r"(?i)key|token|secret|pass|auth|cred|api|aws|url|\s-\w*v"


def is_shown(node: Node) -> bool:
    """Whether what the simple command at `node` prints may come out of the whole script."""
    lists_variables = _program(node) in _LISTS_VARIABLES
    is_last = True  # the grammar hangs the redirect of `a && b > file` on the whole list
    while parent := node.parent:
        if is_last and _goes_to_a_file(node):
            return False
        if parent.type != "redirected_statement":
            is_last = parent.type != "list" or (is_last and node.end_byte == parent.end_byte)
        if parent.type == "pipeline":
            for reader in _readers(node, parent):
                if _goes_to_a_file(reader) or not _passes_on(reader, lists_variables):
                    return False
        elif parent.type == "command_substitution":
            user = _user_of(parent)
            if user.type == "variable_assignment":
                return _is_echoed(user)
            if _program(user) not in ("echo", "printf"):
                return False
        node = parent
    return True


def is_loaded(node: Node) -> bool:
    """Whether its output only becomes the environment, as in `export $(grep -v '^#' .env | xargs)`."""
    while node.parent and node.parent.type in ("pipeline", "redirected_statement"):
        node = node.parent
    inner = node.parent
    if inner is None or inner.type != "command_substitution":
        return False
    user = _user_of(inner)
    # With nothing after it, `env` prints the environment.
    return _program(user) in ("export", "eval") or (
        _program(user) == "env" and user.end_byte > inner.end_byte + 1
    )


def _is_echoed(assignment: Node) -> bool:
    """Whether the script has an `echo` of the variable that is neither piped nor redirected."""
    name, root = re.escape(source_of(assignment).partition("=")[0]), assignment
    while root.parent:
        root = root.parent
    return bool(
        re.search(rf"(?m)\b(?:echo|printf) [^;|&\n]*\$\{{?{name}\b[^;|&>\n]*(?:[;&]|$)", source_of(root))
    )


def _user_of(substitution: Node) -> Node:
    """The command or assignment that is given a substitution's text."""
    node = substitution.parent or substitution
    while node.parent and node.type in ("string", "concatenation"):
        node = node.parent
    return node


def _readers(node: Node, pipeline: Node) -> list[Node]:
    stages = [child for child in pipeline.named_children if child.start_byte >= node.end_byte]
    # The grammar may nest the rest of a pipeline.
    return [
        one for stage in stages for one in (_readers(node, stage) if stage.type == "pipeline" else [stage])
    ]


def _passes_on(reader: Node, lists_variables: bool) -> bool:
    program, text = _program(reader), source_of(reader)
    if reader.type != "command":
        return True
    if lists_variables and program in ("grep", "egrep", "rg"):
        return re.search(_HINTS_AT_A_SECRET, text) is not None
    only_names = lists_variables and program == "cut" and re.search(r"-f ?1\b(?![-,])", text)
    return program in _PASSING_ON.split() and not only_names


def _goes_to_a_file(node: Node) -> bool:
    redirects = (source_of(child) for child in node.children if child.type == "file_redirect")
    return any(re.match(r"[1&]?>[>|]?\s*(?![\s>|&]|/dev/(?:std|tty|fd))", text) for text in redirects)


def _program(node: Node) -> str:
    name = node.child_by_field_name("name") if node.type == "command" else node.child(0)
    is_simple = node.type in ("command", "declaration_command")
    return source_of(name).rpartition("/")[2] if name and is_simple else ""
