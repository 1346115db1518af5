"""The grammar. Every call is an expression, so that the interpreter can say what is wrong with one."""

import re
from functools import cache
from pathlib import Path

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from verijury.core.errors import InputError
from verijury.files.read import TEXT_LIMIT, as_text, read_raw

Node = Tree[Token]
#: The interpreter recurses, and Python's stack is limited. This leaves room for operators that nest 100 deep.
NESTING_LIMIT = 110
_GRAMMAR = r"""
block: statement*
?statement: NAME "=" expression ";"                              -> assign
          | "fun" NAME "(" parameters ")" "{" block "}" ";"?     -> function
          | "return" expression ";"                              -> result
          | expression ";"                                       -> effect
parameters: (NAME ("," NAME)*)?

?expression: disjunction
?disjunction: conjunction ("OR" conjunction)*
?conjunction: negation ("AND" negation)*
?negation: comparison | "NOT" negation                           -> negated
?comparison: value (EQUALITY value)?
?value: NAME                                                     -> name
      | TEXT                                                     -> text
      | value "." NAME                                           -> field
      | value "(" (expression ("," expression)*)? ")"            -> call
      | "{" (item ("," item)* ","?)? "}"                         -> braces
      | "(" expression "," expression ")"                        -> pair
      | "(" expression ")"
item: expression (":" expression)?

NAME: /[A-Za-z_][A-Za-z0-9_]*/
TEXT: /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'/
EQUALITY: "==" | "!="
%ignore /\s+/
%ignore /\/\/[^\n]*/
%ignore /\/\*(?s:.*?)\*\//
"""
#: How a message names the terminals that are no fixed text.
_TERMINALS = {"NAME": "a name", "TEXT": "text in quotes", "$END": "the end of the file"}
_CLOSERS = ("SEMICOLON", "COMMA", "RPAR", "RBRACE")
_ESCAPES = {"n": "\n", "t": "\t", '"': '"', "'": "'", "\\": "\\"}


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="block", parser="lalr", lexer="basic", propagate_positions=True)


def parse(path: Path) -> Node:
    """Raises `InputError`."""
    data = read_raw(path, TEXT_LIMIT)
    text = as_text(data)
    foreign_bytes = _foreign_bytes(data)
    try:
        tree = _parser().parse(text)
    except UnexpectedCharacters as error:
        offset = error.pos_in_stream
        if offset is not None and offset in foreign_bytes:
            raise _not_utf8(text, offset, path) from None
        cause = "this quote is not closed on its line" if error.char in "\"'" else f"{error.char!r} cannot stand here"
        raise InputError(cause, str(path), error.line, error.column) from None
    except UnexpectedToken as error:
        raise _unexpected(error, path) from None
    if not tree.children:
        raise InputError("the program has no statement", str(path), 1, 1)
    _check_nesting(tree, path)
    if foreign_bytes:
        _check_quoted_texts(text, foreign_bytes, path)
    return tree


def subtrees(node: Node) -> list[Node]:
    return [child for child in node.children if isinstance(child, Tree)]


def _check_nesting(tree: Node, path: Path) -> None:
    pending = [(tree, 0)]
    while pending:
        node, depth = pending.pop()
        if depth > NESTING_LIMIT:
            raise error_at(node, f"nested deeper than the limit of {NESTING_LIMIT}", path)
        pending += [(child, depth + 1) for child in subtrees(node)]


def _foreign_bytes(data: bytes) -> set[int]:
    """The offsets in the text at which `as_text` has put an escape for a byte that is not UTF-8.

    A path of Windows, such as `tasks\\x86`, may look like an escape. So the file's own backslashes are masked first.
    """
    masked = as_text(data.replace(b"\\", b"/"))
    return {backslash.start() for backslash in re.finditer(r"\\", masked)}


def _check_quoted_texts(text: str, foreign_bytes: set[int], path: Path) -> None:
    """The grammar accepts an escape between quotes, but it would name another file or artifact than was meant."""
    for token in _parser().lex(text):
        start = token.start_pos or 0
        if offsets := foreign_bytes.intersection(range(start, start + len(token))):
            raise _not_utf8(text, min(offsets), path)


def _not_utf8(text: str, offset: int, path: Path) -> InputError:
    digits = text[offset:].removeprefix("\\x")[:2].upper()
    line = text.count("\n", 0, offset) + 1
    column = offset - text.rfind("\n", 0, offset)
    return InputError(f"the byte 0x{digits} is not UTF-8; save the file as UTF-8", str(path), line, column)


def _unexpected(error: UnexpectedToken, path: Path) -> InputError:
    token = error.token
    wanted = " or ".join(map(_described, _likeliest(error.accepts or error.expected)))
    if token.type == "$END":
        return InputError(f"expected {wanted}, but the file ends", str(path), token.end_line, token.end_column)
    return InputError(f"expected {wanted}, but found {str(token)[:40]!r}", str(path), token.line, token.column)


def _likeliest(terminals: set[str]) -> list[str]:
    """Of the terminals that could have come next, those that are worth naming."""
    follows_a_value = "DOT" in terminals
    closers = [name for name in _CLOSERS if name in terminals]
    if follows_a_value and closers:
        # Many things may follow a whole value, but what is missing is nearly always what ends it.
        return closers
    return ["NAME"] if "NAME" in terminals else sorted(terminals)


def _described(terminal: str) -> str:
    if terminal in _TERMINALS:
        return _TERMINALS[terminal]
    return repr(_parser().get_terminal(terminal).pattern.value)


def error_at(node: Node, cause: str, path: Path) -> InputError:
    if node.meta.empty:
        return InputError(cause, str(path), 1, 1)
    return InputError(cause, str(path), node.meta.line, node.meta.column)


def unquoted(literal: str) -> str:
    """An escape that is not known keeps its backslash, as in a path of Windows."""
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), literal[1:-1])
