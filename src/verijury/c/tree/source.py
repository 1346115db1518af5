"""Text that tree-sitter reads as C does, though it cannot tell the name of a type from that of a variable."""

import re
from collections.abc import Iterator, Set

import tree_sitter

from verijury.c.analysis.lexer import KEYWORDS, NAME, NUMBER, TYPE_WORDS, token_before
from verijury.c.analysis.syntax import parse
from verijury.c.tree.expression import Unreadable

Syntax = tree_sitter.Node
_AMBIGUOUS = re.compile(rf"(sizeof\s*)?\(\s*({NAME})\s*\)(?=\s*[-+*&(])")
_SIGNED = re.compile(rf"[-+]({NUMBER})|{NAME}|{NUMBER}")
#: A bit-field without a name.
_PADDING = re.compile(r"(?<=[;{])\s*(?:(?:unsigned|signed|int|char|short|long)\s*)+:\s*\d+\s*;")


class Source:
    """`plain` is a view of `text` without extensions.

    Before an operator that is both unary and binary, `(type)` is parsed as `~` and `(variable)` as `(0)`. A number
    after a sign is parsed as a name, or the grammar would take the sign for part of it.
    """

    def __init__(self, text: str, plain: str, types: Set[str]) -> None:
        self.text = text
        #: The names that a `~` or a `0` stands for, by its offset.
        self.hidden: dict[int, str] = {}

        def settled(match: re.Match[str]) -> str:
            before = token_before(plain, match.start())[0]
            if match[2] in KEYWORDS or (match[1] and match[2] in types) or before in TYPE_WORDS or before in types:
                return match[0]
            if match[2] in types:
                self.hidden[match.start()] = match[2]
                return "~".ljust(len(match[0]))
            self.hidden[match.start(2)] = match[2]
            start, end = (offset - match.start() for offset in match.span(2))
            return match[0][:start] + "0".ljust(end - start) + match[0][end:]

        #: The numbers that names stand for, by their offsets.
        self.numbers: dict[int, str] = {}

        def named(match: re.Match[str]) -> str:
            if not match[1]:
                return match[0]
            self.numbers[match.start(1)] = match[1]
            return match[0][0] + "$" * len(match[1])

        plain = _PADDING.sub(lambda match: " " * len(match[0]), plain)
        self.plain = _SIGNED.sub(named, _AMBIGUOUS.sub(settled, plain))
        self.root = parse(self.plain)
        if self.root.has_error:
            wrong = self.root
            while inner := next((child for child in wrong.children if child.has_error), None):
                wrong = inner
            raise Unreadable(wrong.start_byte, "syntax that it cannot read")

    def of(self, node: Syntax) -> str:
        return self.plain[node.start_byte : node.end_byte]


def field(node: Syntax, name: str) -> Syntax:
    if found := node.child_by_field_name(name):
        return found
    raise odd(node)


def fields(node: Syntax, name: str) -> Iterator[Syntax]:
    return iter(node.children_by_field_name(name))


def odd(node: Syntax) -> Unreadable:
    return Unreadable(node.start_byte, f"this kind of {node.type.replace('_', ' ')}")
