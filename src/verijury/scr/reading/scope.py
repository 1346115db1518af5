"""The names of a specification, and its expressions with their types checked."""

from collections.abc import Iterable
from typing import NamedTuple, cast

from lark import Token

from verijury.core.spelling import nearest
from verijury.scr.expression import ORDERINGS, Expr, after, all_of, any_of, new, nodes, of, old, reads
from verijury.scr.machine import evaluator
from verijury.scr.reading.grammar import Mistake, Node, mistake_at
from verijury.scr.spec import Type, Variable

DIGIT_LIMIT = 30
BOOL, NUMBER = Type("bool", (0, 1)), Type("int", ())
_KINDS = {"bool": "a truth value", "int": "a number", "literal": "a value of an enumeration"}


class Typed(NamedTuple):
    expr: Expr
    type: Type


class Scope:
    def __init__(self) -> None:
        self.constants: dict[str, int] = {}
        self.codes: dict[str, int] = {}
        self.variables: list[Variable] = []
        self.numbers: dict[str, int] = {}

    def add(self, variable: Variable) -> None:
        self.numbers[variable.name] = len(self.variables)
        self.variables.append(variable)

    def spelled(self, codes: Iterable[int]) -> list[str]:
        names = list(self.codes)
        return [names[code] for code in codes]

    def value(self, node: Node, wanted: Type, one_state: str = "") -> Expr:
        """`one_state` names the place, if primes and events cannot stand there."""
        expr, found = self._typed(node, wanted, one_state)
        if found.kind != wanted.kind:
            raise mistake_at(node, f"expected {self._described(wanted)}, but this is {_KINDS[found.kind]}")
        if wanted.kind == "literal" and not set(found.values) & set(wanted.values):
            near = nearest(self.spelled(found.values)[0], self.spelled(wanted.values)) * (expr.op == "literal")
            raise mistake_at(node, f"expected {self._described(wanted)}, but this is never one{near}")
        return expr

    def constant(self, node: Node, wanted: Type) -> int:
        expr = self.value(node, wanted, "a constant")
        if reads(expr):
            raise mistake_at(node, "expected a constant, but this reads a variable")
        if sum(1 for _ in nodes(expr)) > 1000 or abs(value := int(evaluator(expr, 0)(()))) >= 10**DIGIT_LIMIT:
            raise mistake_at(node, f"a constant may have {DIGIT_LIMIT} digits at most")
        return value

    def _described(self, wanted: Type) -> str:
        if wanted.kind != "literal":
            return _KINDS[wanted.kind]
        return f"one of {', '.join(self.spelled(wanted.values[:12]))}" + ", ..." * (len(wanted.values) > 12)

    def _typed(self, node: Node, hint: Type | None, one_state: str) -> Typed:
        parts = cast(list[Node], [child for child in node.children if not isinstance(child, Token)])
        words = [child for child in node.children if isinstance(child, Token)]
        kind, first = str(node.data), words[0]
        if one_state and (kind in ("event", "when") or words[-1].type == "PRIME"):
            what = {"event": "an event", "when": "`when`"}.get(kind, "a prime")
            raise mistake_at(words[-1], f"{what} cannot stand in {one_state}")
        if kind == "name":
            return self._named(first, len(words) > 1, hint)
        if kind == "number":
            if len(first) > DIGIT_LIMIT:
                raise mistake_at(first, f"a number may have {DIGIT_LIMIT} digits at most")
            return Typed(Expr("int", value=int(first)), NUMBER)
        if kind == "truth":
            return Typed(Expr("bool", value=int(first.lower() == "true")), BOOL)
        if kind == "event":
            return Typed(self._event(first[1].upper(), parts[0]), BOOL)
        if kind == "comparison" and first not in ORDERINGS:
            return Typed(of(str(first), *self._alike(parts, one_state)), BOOL)
        operand = NUMBER if kind in ("comparison", "sum", "product") or first == "-" else BOOL
        args = [self.value(part, operand, one_state) for part in parts]
        if kind == "prefixed":
            return Typed(of("neg" if first == "-" else "not", *args), operand)
        if kind == "sum":
            signed = (of("neg", arg) if sign == "-" else arg for sign, arg in zip(words, args[1:], strict=True))
            return Typed(of("+", args[0], *signed), NUMBER)
        if kind in ("either", "when", "both"):
            return Typed(any_of(args) if kind == "either" else all_of(args), BOOL)
        return Typed(of(str(first), *args), NUMBER if kind == "product" else BOOL)

    def _alike(self, sides: list[Node], one_state: str) -> list[Expr]:
        """The side that is no literal says which type the other must have."""
        word = str(sides[0].children[0]) if sides[0].data == "name" else None
        is_turned = word is not None and word not in self.numbers and word not in self.constants
        lead, other = reversed(sides) if is_turned else sides
        expr, found = self._typed(lead, None, one_state)
        if expr.op == "literal":
            found = Type("literal", range(len(self.codes)))
        pair = [expr, self.value(other, found, one_state)]
        return pair[::-1] if is_turned else pair

    def _event(self, letter: str, operand: Node) -> Expr:
        if letter == "C":
            expr = self._typed(operand, None, "an event").expr
            return of("!=", after(expr), expr)
        expr = self.value(operand, BOOL, "an event")
        return all_of((of("not", expr), after(expr)) if letter == "T" else (expr, of("not", after(expr))))

    def _named(self, name: Token, is_primed: bool, hint: Type | None) -> Typed:
        if (number := self.numbers.get(name)) is not None:
            return Typed(new(number) if is_primed else old(number), self.variables[number].type)
        if name not in self.constants and name not in self.codes:
            raise self._unknown(name, hint)
        if is_primed:
            raise mistake_at(name, f"{name} is no variable, so it takes no prime")
        if name in self.constants:
            return Typed(Expr("int", value=self.constants[name], name=str(name)), NUMBER)
        return Typed(Expr("literal", value=self.codes[name]), Type("literal", (self.codes[name],)))

    def _unknown(self, name: Token, hint: Type | None) -> Mistake:
        names = [*self.numbers, *self.constants, *self.codes, "true", "false"]
        if hint and hint.kind == "literal":
            names = self.spelled(hint.values) + [one.name for one in self.variables if one.type == hint]
        return mistake_at(name, f"{name[:60]!r} is not declared{nearest(name, names)}")
