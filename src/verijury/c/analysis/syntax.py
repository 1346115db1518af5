"""C as tree-sitter reads it, for mutation and for features. No proof rests on it."""

import tree_sitter
import tree_sitter_c

from verijury.process.meter import in_pieces

_LANGUAGE = tree_sitter.Language(tree_sitter_c.language())
#: This many bytes are parsed in some hundredths of a second. More are fed in pieces, so that a limit can end the work.
_AT_ONCE = 65_536


def parse(source: str) -> tree_sitter.Node:
    parser = tree_sitter.Parser(_LANGUAGE)
    content = source.encode("latin-1")
    if len(content) <= _AT_ONCE:
        return parser.parse(content).root_node
    with in_pieces(content) as piece:
        return parser.parse(piece).root_node
