"""The grammar of one declaration or cell."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

Node = Tree[Token]
NESTING_LIMIT = 60
_GRAMMAR = r"""
title: NAME
constant: NAME EQUALS sum
named_type: NAME EQUALS type
variable: NAME ":" type EQUALS sum
claim: NAME ":" iff
heading: NAME (NAME NAME)?
modes: TIMES | sum ("," sum)*
cell: iff
type: sum (".." sum)? | "{" NAME ("," NAME)* "}" -> literals

?iff: implies (IFF iff)?
?implies: either (IMPLIES implies)?
?either: when (OR when)*
?when: both (WHEN both)*
?both: negation (AND negation)*
?negation: comparison | NOT negation -> prefixed
?comparison: sum ((EQUALS | RELATION) sum)?
?sum: product ((PLUS | MINUS) product)*
?product: signed (TIMES signed)*
?signed: atom | MINUS signed -> prefixed
?atom: NAME PRIME? -> name | NUMBER -> number | TRUTH -> truth | EVENT "(" iff ")" -> event | "(" iff ")"

OR.2: /or\b/i
WHEN.2: /when\b/i
AND.2: /and\b/i
NOT.2: /not\b/i
TRUTH.2: /(true|false)\b/i
EVENT: /@[TFC]\b/i
NAME: /[^\W\d]\w*/
NUMBER: /[0-9]+/
PRIME: /['\u2019\u2032]/
IFF.2: "<=>"
IMPLIES.2: "=>"
RELATION: /!=|<=|>=|<|>/
EQUALS: "="
PLUS: "+"
MINUS: "-"
TIMES: "*"
%ignore /\s+/
"""
_STARTS = ["title", "constant", "named_type", "variable", "claim", "heading", "modes", "cell"]
_WORDS = {"RPAR": "')'", "RBRACE": "'}'", "COLON": "':'", "EQUALS": "'='", "LPAR": "'('", "NAME": "a name"}
_SPELLINGS = {"&": "write `and`", "|": "write `or`", "!": "write `not`", "@": "the events are @T, @F and @C"}


class Mistake(Exception):
    """Something wrong at a place of the text."""

    def __init__(self, cause: str, line: int, column: int = 1) -> None:
        super().__init__(cause)
        self.cause, self.line, self.column = cause, line, column


class Piece(NamedTuple):
    """Part of a line, which starts at `column`."""

    text: str
    line: int
    column: int

    def mistake(self, cause: str) -> Mistake:
        return Mistake(cause, self.line, self.column)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start=_STARTS, parser="lalr", lexer="basic")


def parse(piece: Piece, start: str) -> Node:
    """Its tokens have their lines and columns in the file."""
    try:
        tree = _parser().parse(piece.text, start)
    except UnexpectedCharacters as error:
        cause = f"{error.char!r} cannot stand here" + (f"; {hint}" if (hint := _SPELLINGS.get(error.char)) else "")
        raise Mistake(cause, piece.line, piece.column + error.column - 1) from None
    except UnexpectedToken as error:
        raise _unexpected(error, piece) from None
    pending: list[tuple[Node | Token, int]] = [(tree, 0)]
    while pending:
        node, depth = pending.pop()
        if isinstance(node, Token):
            node.line, node.column = piece.line, piece.column + (node.start_pos or 0)
        elif depth > NESTING_LIMIT:
            raise piece.mistake(f"nested deeper than the limit of {NESTING_LIMIT}")
        else:
            pending += [(child, depth + 1) for child in node.children]
    return tree


def tokens(piece: Piece) -> Iterator[Token]:
    return _parser().lex(piece.text)


def _unexpected(error: UnexpectedToken, piece: Piece) -> Mistake:
    token, accepted = error.token, error.accepts or error.expected
    if "NUMBER" in accepted:
        wanted = "a value"
    elif "PLUS" in accepted:
        ending = next((_WORDS[name] for name in ("RPAR",) if name in accepted), None)
        wanted = f"an operator or {ending or ('the end' if '$END' in accepted else _WORDS['EQUALS'])}"
    else:
        wanted = " or ".join(word for name, word in _WORDS.items() if name in accepted) or "the end"
    if token.type == "$END":
        return Mistake(f"expected {wanted}, but nothing follows", piece.line, piece.column + len(piece.text))
    hint = "; equality is written `=`" * bool(re.search(r"==$", piece.text[: token.end_pos]))
    cause = f"expected {wanted}, but found {str(token)[:40]!r}{hint}"
    return Mistake(cause, piece.line, piece.column + (token.start_pos or 0))


def mistake_at(node: Node | Token, cause: str) -> Mistake:
    while isinstance(node, Tree):
        node = node.children[0]
    return Mistake(cause, node.line or 1, node.column or 1)
