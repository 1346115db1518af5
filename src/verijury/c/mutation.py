"""The mutation operators that apply to C, in the functions of one file that the entry can reach."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from tree_sitter import Node

from verijury.c.analysis.syntax import parse
from verijury.core.mutation import Edit
from verijury.files.read import without_bom
from verijury.jury.mutable import Mutable
from verijury.jury.question import Question

_FAMILIES = (
    *(("AOR", family) for family in (("+", "-", "*", "/", "%"), ("+=", "-=", "*=", "/=", "%="), ("++", "--"))),
    *(("LCR", ("&&", "||")), ("ROR", ("<", "<=", ">", ">=", "==", "!="))),
)
_OPERATIONS = ("binary_expression", "assignment_expression", "update_expression")
_STATES_A_PROPERTY = re.compile(r"\w*(assert|assume)\w*|reach_error|__VERIFIER_error", re.IGNORECASE)
_Scope = dict[str, str]


def _text(node: Node | None) -> str:
    return (node.text or b"").decode("latin-1") if node else ""


def _below(node: Node) -> Iterator[Node]:
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.children)


def _declared(node: Node) -> _Scope:
    """The variables that a declaration names, each with the spelling of its type."""
    found, base = {}, _text(node.child_by_field_name("type"))
    for declarator in node.children_by_field_name("declarator"):
        inner, shape = declarator, ""
        while deeper := inner.child_by_field_name("declarator"):
            inner, shape = deeper, shape + inner.type * (inner.type != "init_declarator")
        if inner.type == "identifier" and "function" not in shape:
            found[_text(inner)] = " ".join([*base.split(), shape])
    return found


class CMutable(Mutable):
    """The text has a character for each byte, so that a mutant keeps the file's encoding."""

    def __init__(
        self, file: Path, raw: bytes, entry: str, of_assertions: bool, ask: Callable[[bytes], list[Question[Any]]]
    ) -> None:
        self.file, self.text = file, without_bom(raw).decode("latin-1")
        self._entry, self._of_assertions, self._ask = entry, of_assertions, ask
        self._root = parse(self.text)
        lists = (node for node in _below(self._root) if node.type == "enumerator_list")
        groups = (
            [_text(one.child_by_field_name("name")) for one in own.children if one.type == "enumerator"]
            for own in lists
        )
        self._enums = {name: group for group in groups for name in group}

    def encoded(self, text: str) -> bytes:
        return text.encode("latin-1")

    def ask(self, text: str) -> list[Question[Any]]:
        return self._ask(self.encoded(text))

    def edits(self) -> Iterator[Edit]:
        functions: dict[str, Node] = {}
        mentions: dict[str, set[str]] = {}
        for node in _below(self._root):
            is_global = node.type == "declaration" and node.parent == self._root
            if is_global or node.type in ("function_definition", "preproc_def", "preproc_function_def"):
                names = [_text(one) for one in _below(node) if one.type == "identifier"]
                mentions.setdefault(names[0] if names else "", set()).update(re.findall(r"\w+", _text(node)))
                functions |= {names[0]: node} if names and node.type == "function_definition" else {}
        live, pending = set(), [self._entry] if self._entry in functions else list(functions)
        while pending:
            if (name := pending.pop()) not in live and (self._of_assertions or not _STATES_A_PROPERTY.fullmatch(name)):
                live.add(name)
                pending += mentions.get(name, ())
        for name, function in functions.items():
            if name in live:
                yield from self._within(function)

    def _within(self, function: Node) -> Iterator[Edit]:
        """A block has its own copy of the scope, which its declarations add to in the order of the text."""
        earlier = (
            one for one in self._root.children if one.type == "declaration" and one.end_byte < function.start_byte
        )
        pending = [(function, {name: kind for one in earlier for name, kind in _declared(one).items()})]
        while pending:
            node, scope = pending.pop()
            if node.type in ("declaration", "parameter_declaration"):
                values = [one.child_by_field_name("value") for one in node.children_by_field_name("declarator")]
                pending += [(value, dict(scope)) for value in values if value]
                scope |= _declared(node)
            elif not node.type.endswith("_specifier") and (self._of_assertions or not _is_a_property(node)):
                yield from self._of(node, scope)
                inner = dict(scope) if node.type in ("compound_statement", "for_statement") else scope
                pending += [(child, inner) for child in reversed(node.children)]

    def _of(self, node: Node, scope: _Scope) -> Iterator[Edit]:
        if node.child_count:
            return
        word, parent = _text(node), node.parent.type if node.parent else ""
        changes: list[tuple[str, str]] = []
        if parent in _OPERATIONS and not node.is_named:
            changes = [(name, one) for name, family in _FAMILIES if word in family for one in family if one != word]
        elif parent == "unary_expression" and word in ("!", "-", "~"):
            changes = [("UOD", "")]
        elif node.type == "number_literal" and (
            number := re.fullmatch(r"(-?(?:0|[1-9]\d{0,19}|0[xX][\da-fA-F]{1,16}))([uUlL]*)", word)
        ):
            value = int(number[1], 0)
            changes = [
                ("CRP", f"{one}{number[2]}")
                for one in sorted({0, value - 1, value + 1} - {value})
                if one >= min(0, 2 * value)
            ]
        elif node.type == "identifier" and word in scope:
            changes = [("VRP", name) for name, kind in scope.items() if kind == scope[word] and name != word][-8:]
        elif node.type == "identifier" and word in self._enums:
            changes = [("EVR", name) for name in self._enums[word] if name != word][:8]
        for operator, text in changes:
            # Two signs side by side would be another operator.
            before, after = self.text[node.start_byte - 1], self.text[node.end_byte : node.end_byte + 1]
            text = " " * (before in "+-*/&") + text + " " * (after in "+-*/&") if operator in ("AOR", "UOD") else text
            yield Edit(node.start_byte, node.end_byte, text, operator)


def _is_a_property(node: Node) -> bool:
    """A call of an assertion or assumption, or the condition of an `if` that does nothing but call the error."""
    if node.type == "call_expression":
        return bool(_STATES_A_PROPERTY.fullmatch(_text(node.child_by_field_name("function"))))
    parent = node.parent
    if not parent or parent.type != "if_statement" or node != parent.child_by_field_name("condition"):
        return False
    return bool(
        re.match(
            r"[{\s]*(\w+\s*:[{\s]*)?(reach_error|__VERIFIER_error)\b", _text(parent.child_by_field_name("consequence"))
        )
    )
