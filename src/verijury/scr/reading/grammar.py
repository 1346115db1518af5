"""The grammar of one declaration or cell."""

from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple, get_args

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

Node = Tree[Token]
#: Every later stage recurses over an expression, and Python's stack is limited.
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
?implies: disjunction (IMPLIES implies)?
?disjunction: when (OR when)*
?when: conjunction (WHEN conjunction)*
?conjunction: negation (AND negation)*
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
#: The rules at which parsing can start.
Start = Literal["title", "constant", "named_type", "variable", "claim", "heading", "modes", "cell"]
#: How a message names the terminals that may be missing.
_TERMINALS = {"RPAR": "')'", "RBRACE": "'}'", "COLON": "':'", "EQUALS": "'='", "LPAR": "'('", "NAME": "a name"}
#: For characters that are operators in other languages.
_ADVICE = {"&": "write `and`", "|": "write `or`", "!": "write `not`", "@": "the events are @T, @F and @C"}


class Mistake(Exception):
    """Something wrong at a place of the text."""

    def __init__(self, cause: str, line: int, column: int = 1) -> None:
        super().__init__(cause)
        self.cause = cause
        self.line = line
        self.column = column


class Piece(NamedTuple):
    """Part of a line, which starts at `column`."""

    text: str
    line: int
    column: int

    def mistake(self, cause: str, offset: int = 0) -> Mistake:
        return Mistake(cause, self.line, self.column + offset)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start=list(get_args(Start)), parser="lalr", lexer="basic")


def parse(piece: Piece, start: Start) -> Node:
    """The tokens of the tree have their lines and columns in the file. Raises `Mistake`."""
    try:
        tree = _parser().parse(piece.text, start)
    except UnexpectedCharacters as error:
        advice = f"; {_ADVICE[error.char]}" if error.char in _ADVICE else ""
        raise piece.mistake(f"{error.char!r} cannot stand here{advice}", error.column - 1) from None
    except UnexpectedToken as error:
        raise _unexpected(error, piece) from None
    pending: list[tuple[Node | Token, int]] = [(tree, 0)]
    while pending:
        node, depth = pending.pop()
        if isinstance(node, Token):
            node.line = piece.line
            node.column = piece.column + (node.start_pos or 0)
        elif depth > NESTING_LIMIT:
            raise piece.mistake(f"nested deeper than the limit of {NESTING_LIMIT}")
        else:
            pending += [(child, depth + 1) for child in node.children]
    return tree


def parse_cell(cell: Piece) -> Node:
    (expression,) = subtrees(parse(cell, "cell"))
    return expression


def subtrees(node: Node) -> list[Node]:
    return [child for child in node.children if isinstance(child, Tree)]


def tokens_of(node: Node) -> list[Token]:
    """The tokens among its own children."""
    return [child for child in node.children if isinstance(child, Token)]


def lex(piece: Piece) -> Iterator[Token]:
    """The places of these tokens count from the start of the piece."""
    return _parser().lex(piece.text)


def _unexpected(error: UnexpectedToken, piece: Piece) -> Mistake:
    token = error.token
    wanted = _wanted(error.accepts or error.expected)
    if token.type == "$END":
        return piece.mistake(f"expected {wanted}, but nothing follows", len(piece.text))
    cause = f"expected {wanted}, but found {str(token)[:40]!r}"
    if piece.text[: token.end_pos].endswith("=="):
        cause += "; equality is written `=`"
    return piece.mistake(cause, token.start_pos or 0)


def _wanted(terminals: set[str]) -> str:
    """The terminals that could have come next, in few words."""
    if "NUMBER" in terminals:
        return "a value"
    if "PLUS" not in terminals:
        return " or ".join(words for name, words in _TERMINALS.items() if name in terminals) or "the end"
    if "RPAR" in terminals:
        return "an operator or ')'"
    return "an operator or the end" if "$END" in terminals else "an operator or '='"


def mistake_at(node: Node | Token, cause: str) -> Mistake:
    """A tree has the place of its first token."""
    while isinstance(node, Tree):
        node = node.children[0]
    return Mistake(cause, node.line or 1, node.column or 1)
