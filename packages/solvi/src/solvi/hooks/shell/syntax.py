r"""Bash text to a syntax tree, by tree-sitter.

Its grammar misreads some valid bash, often silently: two backtick substitutions in a row, a line that
starts with a backslash, `<<EOF;`, `grep a$|b`. So each such spot is respelt in a form that bash reads the
same and the grammar reads rightly. That goes from left to right, with the tree so far telling whether a
spot is quoted. Here-documents and here-strings both become `<&TEXT`, which has no other use.
"""

from __future__ import annotations

import re
from functools import cache
from importlib.machinery import PathFinder
from types import ModuleType

from tree_sitter import Language, Node, Parser

HERE_TEXT = "<&"
_BLOCK_LINES, _MOST_BLOCK_LINES = 8, 40

_SUSPECT = (
    rb"(?s)"
    rb"\\.|[\n`#]|\$(?:[A-Za-z_]\w*|[\d$])?|<<[<-]?|<>|[][{}](?=\s+[][{}\\])"
    rb"|(?<=[-+*/( ])(?:10|16|2|8)#(?=\$[^\n]*\)\))"
    rb"|(?<![^\s;&|(])(?:0(?=[<>])|-(?= +\d)|for +\w+(?= +do\s)"
    rb"|(?:\[|==|=~|coproc|time(?: +-p)?)(?![^\s;&|)]))"
)
# Every suspect spot has one of these. Most commands have none, and are spared compiling the pattern.
_SIGNS = (
    *(bytes([char]) for char in b"\\\n`#$<[]{}"),
    b"0>",
    b"- ",
    b"==",
    b"=~",
    b"for",
    b"time",
    b"coproc",
)
_INERT = ("raw_string", "ansi_c_string", "comment")
_ONE_LINE = ("command", "declaration_command", "unset_command", "file_redirect", "redirected_statement")
# These are compiled only when needed.
_QUOTED = rb"""\\.|'[^']*'|"(?:\\.|[^"\\])*\""""
_BACKTICKS = rb"`((?:\\.|[^`\\])*)`"
_MISREAD_OPERATOR = rb"(\{(?:\w+(?:\[[^]\s]+\])?|[@*]))(?::(?![-=?+])(?=[^}\n]*\$)|[#%]+(?=[^}\n]*\$\())"
_OPERATOR_IN_DEFAULT = rb"""(\{\w+:?[-=?+](?:\\.|[^}$`'"\\\n;&|])*)[;&|]"""  # as in `${url:-a?b&c}`
_COMPOUND = rb"\s+(?:[({]|(?:!|\[\[|if|for|while|until|case)\s)"


@cache
def _parser() -> Parser:
    return Parser(Language(_grammar().language()))


def _grammar() -> ModuleType:
    # The package imports importlib.resources, which takes as long as starting Python, for query files
    # that are not used here. Its compiled module alone has the grammar.
    package = PathFinder.find_spec("tree_sitter_bash")
    spec = package and PathFinder.find_spec("tree_sitter_bash._binding", package.submodule_search_locations)
    if spec and spec.loader and (module := spec.loader.create_module(spec)):
        spec.loader.exec_module(module)
        return module
    import tree_sitter_bash

    return tree_sitter_bash


def parse(text: str) -> Node:
    """The root of the tree of `text`, as respelt. Text that is not bash gives a tree with errors."""
    source = text.encode(errors="replace")
    if not any(sign in source for sign in _SIGNS):
        root = _parser().parse(source).root_node
        if not root.has_error:
            return root
    source, root = _settled(_respelt_in_blocks(source) + b"\n\n")
    if not is_broken(root):
        return root
    from .repairs import repaired

    mended = repaired(source, root, _settled)
    return root if is_broken(mended) else mended


def _respelt_in_blocks(source: bytes) -> bytes:
    """Respell a long script a few statements at a time, since each respelling parses all of its text.

    It stops at a long statement, or at a here-document, in which a cut would not show as an error.
    """
    head, operator, tail = source.partition(b"<<")
    lines, done = head.split(b"\n"), []
    start, size = 0, _BLOCK_LINES
    while size <= _MOST_BLOCK_LINES and start + size < len(lines) - _BLOCK_LINES:
        block = b"\n".join(lines[start : start + size])
        respelt, root = _settled(block + b"\n\n")
        if root.has_error or block.endswith(b"\\"):
            size += 1 + size // 8
        else:
            done.append(respelt.removesuffix(b"\n\n"))
            start, size = start + size, _BLOCK_LINES
    return b"\n".join(done + lines[start:]) + operator + tail


def _settled(source: bytes) -> tuple[bytes, Node]:
    """The source with every misread spot respelt, and the root of its tree."""
    root = _parser().parse(source).root_node
    settled, suspect = False, re.compile(_SUSPECT)
    # A respelling can change how earlier text is read, so the last pass is one that changes nothing.
    while not settled:
        position, settled = 0, True
        while spot := suspect.search(source, position):
            node = root.descendant_for_byte_range(spot.start(), spot.start() + 1) or root
            position = spot.end()
            if (rest := _respelt(source, spot, node)) is not None:
                source = source[: spot.start()] + rest
                root = _parser().parse(source).root_node
                position, settled = spot.start(), False
            elif node.type in _INERT:
                position = node.end_byte
    return source, root


def _respelt(source: bytes, spot: re.Match[bytes], node: Node) -> bytes | None:
    """The source from the spot onward with the spot respelt, or None if it is read rightly."""
    found, rest = spot[0], source[spot.end() :]
    parent = node.parent or node
    if node.type in _INERT:
        return _inert(source, node, parent) if node.start_byte == spot.start() else None
    quoted = "string" in (node.type, parent.type)
    if found == b"\\\n":
        # Between two words it is read rightly, and each respelling costs a parse.
        between_words = re.fullmatch(rb"\S ", source[spot.start() - 2 : spot.start()]) and not quoted
        return None if between_words else rest
    if found[:1].isdigit() and found.endswith(b"#") and node.type != "string_content":
        return rest  # the base in `$((10#$a))`, which the grammar takes only before digits
    if found == b"`":
        return _backticks(found + rest, quoted)
    if found == b"$" and (name := re.match(_MISREAD_OPERATOR, rest)):
        # The grammar misreads `${a:$i:1}` and `${a#$(b)}`. `${a:+...}` runs the same substitutions.
        return found + name[1] + b":+" + rest[name.end() :]
    if found == b"$" and (default := re.match(_OPERATOR_IN_DEFAULT, rest)):
        return found + default[1] + b"\\" + rest[default.end(1) :]
    if found.startswith(b"$"):
        misread = node.type in ("$", "ERROR") and (parent.type != "simple_expansion" or found == b"$")
        return _dollar(found, rest, quoted) if misread else None
    if quoted:
        return None
    if found == b"\n" and node.type in _ONE_LINE and not source.endswith(b";", 0, spot.start()):
        # After `a=1 b=2`, or a pipeline of three, the next line can be taken for more arguments.
        goes_on = source.endswith(b" |", 0, spot.start())
        return None if goes_on else b";\n" + rest
    if found in (b"<<", b"<<-") and parent.type != "binary_expression" and node.type.startswith("<"):
        return _here_document(rest, strip_tabs=found == b"<<-")
    token = _token(found, rest, node, parent)
    return None if token is None else token + rest


def _inert(source: bytes, node: Node, parent: Node) -> bytes | None:
    """The source from a comment or a quoted string onward, if even that is misread."""
    text, rest = source[node.start_byte : node.end_byte], source[node.end_byte :]
    if node.type == "comment":
        return rest if parent.type in _ONE_LINE else None  # it is where the line's `;` has to go
    if node.type == "ansi_c_string" and rb"\\'" in text:
        # The grammar takes the end of `$'\\'` for an escaped quote.
        string = re.match(rb"(?s)\$'(?:\\.|[^'\\])*'", text)
        return string[0].replace(rb"\\", rb"\x5c") + text[string.end() :] + rest if string else None
    return None


def _token(found: bytes, rest: bytes, node: Node, parent: Node) -> bytes | None:
    """The other spelling of an unquoted spot that is followed by `rest`, if it needs one."""
    starts_command = parent.type == "command_name"
    match found:
        case b"\n" if rest.startswith(b"\\"):
            return b"\n "
        case b"\\ " | b"\\\t":
            return b"'%b'" % found[1:]
        case b"<<<":
            return HERE_TEXT.encode()
        case b"<>":
            return b">"
        case b"0" if parent.type in ("command", "command_name", "file_redirect"):
            return b""
        case b"[" if node.type == "[" and parent.has_error:
            return b"'['"
        case b"[" | b"]" | b"{" | b"}" if node.type == "word" and len((node.text or b"").split()) > 1:
            return found + b"''"
        case b"==" | b"=~" if parent.type in ("command", "ERROR"):
            return b"'%b'" % found
        case b"-" if node.type not in ("word", ">&-", "<&-") and not parent.type.endswith("_expression"):
            return b"'-'"
        case b"coproc" if starts_command:
            return b""
    if node.type == "for" or (found.startswith(b"time") and starts_command and re.match(_COMPOUND, rest)):
        return found + b";"
    return None


def _dollar(found: bytes, rest: bytes, quoted: bool) -> bytes | None:
    if len(found) > 1:
        # Braces keep the grammar from splitting `$a/$b.c` in two.
        return b"${" + found[1:] + b"}" + rest
    if rest.startswith(b'"') and not quoted:
        return rest
    return None if rest[:1] in b"@*#?!-{(['" else b"\\$" + rest


def _backticks(source: bytes, quoted: bool) -> bytes | None:
    found = re.match(_BACKTICKS, source, re.DOTALL)
    if found is None:
        return None
    script = re.sub(rb'\\([\\`$"])' if quoted else rb"\\([\\`$])", rb"\1", found[1]).strip()
    # A comment or a here-document needs its line to end.
    end = b"\n)" if b"#" in script or b"<<" in script else b" )"
    return (b"$( " + script + end if script else b"") + source[found.end() :]


def _here_document(source: bytes, strip_tabs: bool) -> bytes | None:
    """Move the body of the here-document whose `<<` stands before `source` to where its delimiter was."""
    opening = re.match(
        rb"[ \t]*((?:%b|[^\s;&|<>()'\"])+)((?:%b|[ \t]#[^\n]*|[^\n])*)\n" % (_QUOTED, _QUOTED),
        source,
        re.DOTALL,
    )
    if opening is None:
        return None
    delimiter = re.sub(rb"""['"\\]""", b"", opening[1])
    rest = source[opening.end() :]
    last_line = rb"(?m)^%b%b" % (rb"\t*" if strip_tabs else b"", re.escape(delimiter))
    # Bash also lets the parenthesis of `$(cat <<EOF` follow the delimiter.
    closing = re.search(last_line + rb"$", rest) or re.search(last_line + rb"(?=\))", rest)
    if closing is None:
        return None
    body = rest[: closing.start()]
    if strip_tabs:
        body = re.sub(rb"(?m)^\t+", b"", body)
    if delimiter != opening[1]:
        text = _plain(body)
    elif b"$(" in body or b"`" in body:
        text = _double_quoted(body)
    else:
        text = _plain(re.sub(rb"\\(?:\n|([\\$]))", rb"\1", body))
    return HERE_TEXT.encode() + text + opening[2] + b"\n" + rest[closing.end() :].removeprefix(b"\n")


def _plain(body: bytes) -> bytes:
    """Text in which nothing runs, as a single token."""
    return b"$'%b'" % body.replace(b"\\", rb"\x5c").replace(b"'", rb"\x27")


def _double_quoted(body: bytes) -> bytes:
    """A body that expands, as a string that expands alike: quotes are escaped outside substitutions."""
    in_text = re.compile(rb'%b|\\.|\$\(|"' % _BACKTICKS, re.DOTALL)
    in_substitution = re.compile(rb"%b|[()]" % _QUOTED, re.DOTALL)
    pieces, position, depth = [], 0, 0
    while token := (in_substitution if depth else in_text).search(body, position):
        escaped = None if depth else {b'"': b'\\"', b'\\"': b'\\\\\\"'}.get(token[0])
        if token[0].startswith(b"`"):
            # All in this one pass: a Markdown file has many, and each later respelling costs a parse.
            escaped = _backticks(token[0], quoted=False)
        pieces += [body[position : token.start()], token[0] if escaped is None else escaped]
        depth += (token[0] in (b"$(", b"(")) - (token[0] == b")")
        position = token.end()
    return b'"' + b"".join(pieces) + body[position:] + b'"'


def is_broken(node: Node) -> bool:
    """Whether there is a syntax error in the node. The grammar wrongly wants a program after `a=1 >file`."""
    stack = [node]
    while stack:
        part = stack.pop()
        if part.type == "command_name" and part.start_byte == part.end_byte and part.prev_sibling:
            continue
        if (
            part.is_error
            or part.is_missing
            or (part.has_error and not any(c.has_error for c in part.children))
        ):
            return True
        stack += [child for child in part.children if child.has_error]
    return False
