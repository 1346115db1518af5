"""The kinds of syntax node in a program's functions, by tree-sitter. An operator is a kind of its own."""

import re
from collections import Counter
from collections.abc import Iterator

import tree_sitter

from verijury.c.analysis.program import Program
from verijury.c.analysis.syntax import parse
from verijury.core.description import Outline

_WITH_OPERATOR = {f"{kind}_expression" for kind in ("binary", "unary", "assignment", "pointer", "update", "field")}
_SPECIFIERS = ("primitive_type", "sized_type_specifier")
_TYPES = {"void", "char", "short", "int", "long", "unsigned", "signed", "float", "double"}
_FLOATING = re.compile(rb"(?i)[-+]?(?:\d*\..*|\d+e.*|0x.*p.*)")
#: These only hold other nodes together.
_SILENT = {"compound_statement", "parenthesized_expression", "argument_list", "translation_unit", "comment"}


def statements(program: Program) -> Iterator[list[list[str]]]:
    """For each live function, the kinds in each of its statements, without those of the statements within."""
    for name, item in program.functions.items():
        if name != program.error_function:
            source = "void f()" + program.plain[item.body : item.end]
            root = parse(source)
            body = root.children[0].child_by_field_name("body")
            # If tree-sitter makes no function of the text, all that it has made counts.
            yield _statements(body or root)


def _statements(body: tree_sitter.Node) -> list[list[str]]:
    # The first list is for the nodes that are in no statement.
    kinds_by_statement: list[list[str]] = [[]]
    pending = [(body, kinds_by_statement[0])]
    while pending:
        node, kinds = pending.pop()
        kind = node.type
        if kind.endswith("_statement") or kind == "declaration":
            kinds = []
            kinds_by_statement.append(kinds)
        if kind in _WITH_OPERATOR and (operator := node.child_by_field_name("operator")):
            kinds.append(f"{kind}:{operator.type}")
        elif kind in _SPECIFIERS:
            words = (node.text or b"").decode("latin-1").split()
            kinds += [f"type:{word}" for word in words if word in _TYPES] or ["type:other"]
            continue
        elif kind == "number_literal":
            kinds.append(_literal(node.text or b""))
        elif kind not in _SILENT:
            kinds.append(kind)
        pending += [(child, kinds) for child in node.named_children]
    return [kinds for kinds in kinds_by_statement if kinds]


def _literal(text: bytes) -> str:
    if _FLOATING.fullmatch(text):
        return "number_literal:float"
    return "number_literal:large" if len(text.rstrip(b"uUlL")) > 3 else "number_literal"


def outline(program: Program) -> Outline:
    return tuple(tuple(map(_distinct, function)) for function in statements(program))


def _distinct(kinds: list[str]) -> tuple[str, ...]:
    return tuple(sorted(set(kinds)))


def count_nodes(program: Program) -> Counter[str]:
    counts: Counter[str] = Counter()
    for function in statements(program):
        counts.update(kind for kinds in function for kind in kinds if not kind.startswith("type:"))
    return counts
