"""The mutation operators that apply to C, in the functions of one file that the entry can reach."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from tree_sitter import Node

from verijury.c.analysis.syntax import parse
from verijury.core.mutation import Edit
from verijury.files.read import without_bom
from verijury.jury.mutable import Mutable
from verijury.jury.question import Question

#: An operator becomes each other one of its family. docs/guide/mutation.md explains the names of the mutations.
_FAMILIES = {
    ("+", "-", "*", "/", "%"): "AOR",
    ("+=", "-=", "*=", "/=", "%="): "AOR",
    ("++", "--"): "AOR",
    ("&&", "||"): "LCR",
    ("<", "<=", ">", ">=", "==", "!="): "ROR",
}
_OPERATIONS = ("binary_expression", "assignment_expression", "update_expression")
_MACROS = ("preproc_def", "preproc_function_def")
_INTEGER = re.compile(r"(?P<value>-?(?:0|[1-9]\d{0,19}|0[xX][\da-fA-F]{1,16}))(?P<suffix>[uUlL]*)")
_STATES_A_PROPERTY = re.compile(r"\w*(assert|assume)\w*|reach_error|__VERIFIER_error", re.IGNORECASE)
#: A statement that calls the error function first of all, perhaps in braces and after a label.
_FAILS_AT_ONCE = re.compile(r"[{\s]*(\w+\s*:[{\s]*)?(reach_error|__VERIFIER_error)\b")
#: Beside one of these, a new sign could make another operator, as in `a--b` or `a/*p`.
_JOINING = "+-*/&"
#: A name is replaced by at most this many others.
_OTHER_NAMES = 8
#: The variables in scope, in the order of their declarations, each with the spelling of its type.
_Scope = dict[str, str]


class _Change(NamedTuple):
    """What the mutation `operator` makes of a token."""

    operator: str
    text: str


class CMutable(Mutable):
    """The text has a character for each byte, so that a mutant keeps the file's encoding."""

    def __init__(
        self, file: Path, raw: bytes, entry: str, of_assertions: bool, ask: Callable[[bytes], list[Question[Any]]]
    ) -> None:
        self.file = file
        self.text = without_bom(raw).decode("latin-1")
        self._entry = entry
        self._of_assertions = of_assertions
        self._ask = ask
        self._root = parse(self.text)
        self._enumerations = _enumerations(self._root)

    def encoded(self, text: str) -> bytes:
        return text.encode("latin-1")

    def ask(self, text: str) -> list[Question[Any]]:
        return self._ask(self.encoded(text))

    def edits(self) -> Iterator[Edit]:
        for function in self._reachable_functions():
            yield from self._edits_within(function)

    def _reachable_functions(self) -> list[Node]:
        """A function, macro or global variable reaches every word in its text. Without the entry, all are reached."""
        functions: dict[str, Node] = {}
        mentions: dict[str, set[str]] = defaultdict(set)
        for node in _descendants(self._root):
            is_function = node.type == "function_definition"
            is_global = node.type == "declaration" and node.parent == self._root
            if (is_function or is_global or node.type in _MACROS) and (name := _first_identifier(node)) is not None:
                mentions[name].update(re.findall(r"\w+", _text(node)))
                if is_function:
                    functions[name] = node
        reached = set()
        pending = [self._entry] if self._entry in functions else list(functions)
        while pending:
            name = pending.pop()
            if name not in reached and (self._of_assertions or not _STATES_A_PROPERTY.fullmatch(name)):
                reached.add(name)
                pending += mentions[name]
        return [function for name, function in functions.items() if name in reached]

    def _edits_within(self, function: Node) -> Iterator[Edit]:
        """A block has its own copy of the scope, which its declarations add to in the order of the text."""
        pending = [(function, self._globals_before(function))]
        while pending:
            node, scope = pending.pop()
            if node.type in ("declaration", "parameter_declaration"):
                for declarator in node.children_by_field_name("declarator"):
                    if initialiser := declarator.child_by_field_name("value"):
                        pending.append((initialiser, dict(scope)))
                scope |= _declared(node)
            elif node.type.endswith("_specifier") or (not self._of_assertions and _is_a_property(node)):
                continue
            elif node.child_count:
                inner = dict(scope) if node.type in ("compound_statement", "for_statement") else scope
                pending += [(child, inner) for child in reversed(node.children)]
            else:
                yield from (self._edit(node, change) for change in self._changes(node, scope))

    def _globals_before(self, function: Node) -> _Scope:
        scope: _Scope = {}
        for node in self._root.children:
            if node.type == "declaration" and node.end_byte < function.start_byte:
                scope |= _declared(node)
        return scope

    def _changes(self, token: Node, scope: _Scope) -> list[_Change]:
        word = _text(token)
        parent = token.parent.type if token.parent else ""
        if parent in _OPERATIONS and not token.is_named:
            return _other_operators(word)
        if parent == "unary_expression" and word in ("!", "-", "~"):
            return [_Change("UOD", "")]
        if token.type == "number_literal":
            return _other_numbers(word)
        if token.type == "identifier" and word in scope:
            of_its_type = [name for name, spelling in scope.items() if spelling == scope[word] and name != word]
            return [_Change("VRP", name) for name in of_its_type[-_OTHER_NAMES:]]
        if token.type == "identifier" and word in self._enumerations:
            constants = [name for name in self._enumerations[word] if name != word]
            return [_Change("EVR", name) for name in constants[:_OTHER_NAMES]]
        return []

    def _edit(self, token: Node, change: _Change) -> Edit:
        start, end = token.start_byte, token.end_byte
        text = change.text
        if change.operator in ("AOR", "UOD"):
            if self.text[start - 1] in _JOINING:
                text = " " + text
            if self.text[end : end + 1] in _JOINING:
                text += " "
        return Edit(start, end, text, change.operator)


def _other_operators(word: str) -> list[_Change]:
    for family, mutation in _FAMILIES.items():
        if word in family:
            return [_Change(mutation, other) for other in family if other != word]
    return []


def _other_numbers(word: str) -> list[_Change]:
    """An integer's neighbours, and 0. Only a negative number becomes a negative one."""
    integer = _INTEGER.fullmatch(word)
    if not integer:
        return []
    value = int(integer["value"], 0)
    others = sorted({0, value - 1, value + 1} - {value})
    return [_Change("CRP", f"{other}{integer['suffix']}") for other in others if other >= 0 or value < 0]


def _enumerations(root: Node) -> dict[str, list[str]]:
    """For each enumeration constant, all the constants of its enumeration."""
    enumerations: dict[str, list[str]] = {}
    for node in _descendants(root):
        if node.type == "enumerator_list":
            names = [_text(child.child_by_field_name("name")) for child in node.children if child.type == "enumerator"]
            enumerations |= dict.fromkeys(names, names)
    return enumerations


def _declared(declaration: Node) -> _Scope:
    """The variables that a declaration names. A type is spelled by its specifiers and the kinds of its declarators."""
    variables = {}
    specifiers = _text(declaration.child_by_field_name("type")).split()
    for declarator in declaration.children_by_field_name("declarator"):
        derivations = []
        while inner := declarator.child_by_field_name("declarator"):
            if declarator.type != "init_declarator":
                derivations.append(declarator.type)
            declarator = inner
        if declarator.type == "identifier" and "function_declarator" not in derivations:
            variables[_text(declarator)] = " ".join(specifiers + derivations)
    return variables


def _is_a_property(node: Node) -> bool:
    """A call of an assertion or assumption, or the condition of an `if` that does nothing but call the error."""
    if node.type == "call_expression":
        return bool(_STATES_A_PROPERTY.fullmatch(_text(node.child_by_field_name("function"))))
    parent = node.parent
    if not parent or parent.type != "if_statement" or node != parent.child_by_field_name("condition"):
        return False
    return bool(_FAILS_AT_ONCE.match(_text(parent.child_by_field_name("consequence"))))


def _first_identifier(node: Node) -> str | None:
    for descendant in _descendants(node):
        if descendant.type == "identifier":
            return _text(descendant)
    return None


def _descendants(root: Node) -> Iterator[Node]:
    """In the order of the text, beginning with the root itself."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.children)


def _text(node: Node | None) -> str:
    return node.text.decode("latin-1") if node and node.text else ""
