"""A function's body as a syntax tree."""

import re
from typing import NamedTuple

import tree_sitter
import tree_sitter_c

from verijury.c.analysis.declarations import Item
from verijury.c.analysis.lexer import NAME
from verijury.c.analysis.program import Program
from verijury.process.meter import in_pieces

LOOPS = frozenset({"while_statement", "do_statement", "for_statement"})
LANGUAGE = tree_sitter.Language(tree_sitter_c.language())
_AMBIGUOUS_CAST = re.compile(rf"(sizeof\s*)?\(\s*({NAME})\s*\)(?=\s*[-+*&(])")
_HEAD = "void f()"
#: So many bytes are parsed in some hundredths of a second. More are fed in pieces, so that a limit can end the work.
_AT_ONCE = 65_536


class Syntax(NamedTuple):
    """`source` is what was parsed. An offset in it, plus `base`, is the offset in the program."""

    root: tree_sitter.Node
    base: int
    source: str


def parse(source: str) -> tree_sitter.Node:
    parser, content = tree_sitter.Parser(LANGUAGE), source.encode("latin-1")
    if len(content) <= _AT_ONCE:
        return parser.parse(content).root_node
    with in_pieces(content) as piece:
        return parser.parse(piece).root_node


def parse_body(program: Program, item: Item) -> Syntax:
    def without_cast(match: re.Match[str]) -> str:
        """The grammar takes `(T) &x` for a binary operation. A cast has no effect, so it can go."""
        return " " * len(match[0]) if not match[1] and match[2] in program.types else match[0]

    start = item.body or item.start
    source = _HEAD + _AMBIGUOUS_CAST.sub(without_cast, program.plain[start : item.end])
    return Syntax(parse(source), start - len(_HEAD), source)
