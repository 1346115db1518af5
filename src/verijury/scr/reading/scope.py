"""The names of a specification, and its expressions with their types checked."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from lark import Token

from verijury.core.spelling import nearest
from verijury.scr.expression import (
    EQUALITIES,
    FALSE,
    TRUE,
    Constant,
    Expr,
    Op,
    Sort,
    after,
    all_of,
    any_of,
    new,
    nodes,
    not_,
    old,
    operation,
    unequal,
    variables_read,
)
from verijury.scr.machine import evaluator
from verijury.scr.reading.grammar import Mistake, Node, mistake_at, subtrees, tokens_of
from verijury.scr.spec import Type, Variable

DIGIT_LIMIT = 30
#: A constant with more nodes is not evaluated, as a long product could have any number of digits.
_CONSTANT_NODE_LIMIT = 1000
#: A message lists so many values of an enumeration.
_LISTED_VALUES = 12

BOOL = Type(Sort.BOOL, (0, 1))
#: The type of any integer expression. Its bounds are not worked out.
NUMBER = Type(Sort.INT, ())
_SORT_WORDS = {Sort.BOOL: "a truth value", Sort.INT: "a number", Sort.LITERAL: "a value of an enumeration"}


class OneState(StrEnum):
    """The places that speak of one state, so that a prime, an event or `when` cannot stand in them."""

    CONSTANT = "a constant"
    EVENT = "an event"
    CONDITIONS_TABLE = "a conditions table"


class Typed(NamedTuple):
    expr: Expr
    type: Type


class Scope:
    def __init__(self) -> None:
        self.constants: dict[str, int] = {}
        #: The code of each literal. They are counted from 0, in the order in which the types list them.
        self.codes: dict[str, int] = {}
        self.variables: list[Variable] = []
        #: The index of each variable.
        self.indices: dict[str, int] = {}

    def add(self, variable: Variable) -> None:
        self.indices[variable.name] = len(self.variables)
        self.variables.append(variable)

    def expression(self, node: Node, wanted: Type, place: OneState | None = None) -> Expr:
        """Raises `Mistake` if it has another sort than `wanted`, or if it can be no value of a wanted enumeration."""
        expr, actual = self._typed(node, wanted, place)
        if actual.sort is not wanted.sort:
            raise mistake_at(node, f"expected {self._described(wanted)}, but this is {_SORT_WORDS[actual.sort]}")
        if wanted.sort is Sort.LITERAL and set(actual.values).isdisjoint(wanted.values):
            cause = f"expected {self._described(wanted)}, but this is never one"
            if isinstance(expr, Constant):
                (spelled,) = self._literals([expr.value])
                cause += nearest(spelled, self._literals(wanted.values))
            raise mistake_at(node, cause)
        return expr

    def constant(self, node: Node, wanted: Type) -> int:
        expr = self.expression(node, wanted, OneState.CONSTANT)
        if variables_read(expr):
            raise mistake_at(node, "expected a constant, but this reads a variable")
        if len(list(nodes(expr))) <= _CONSTANT_NODE_LIMIT:
            value = int(evaluator(expr, width=0)(()))
            if abs(value) < 10**DIGIT_LIMIT:
                return value
        raise mistake_at(node, f"a constant may have {DIGIT_LIMIT} digits at most")

    def _literals(self, codes: Iterable[int]) -> list[str]:
        names = list(self.codes)
        return [names[code] for code in codes]

    def _described(self, type_: Type) -> str:
        if type_.sort is not Sort.LITERAL:
            return _SORT_WORDS[type_.sort]
        listed = self._literals(type_.values[:_LISTED_VALUES])
        if len(type_.values) > _LISTED_VALUES:
            listed.append("...")
        return f"one of {', '.join(listed)}"

    def _typed(self, node: Node, expected: Type | None, place: OneState | None) -> Typed:
        """`expected` only serves to suggest a name for one that is not declared."""
        if place is not None:
            _refuse_two_states(node, place)
        children = subtrees(node)
        tokens = tokens_of(node)

        def operands(type_: Type) -> list[Expr]:
            return [self.expression(child, type_, place) for child in children]

        match node.data, tokens:
            case "name", [name]:
                return self._named(name, expected, is_primed=False)
            case "name", [name, _]:
                return self._named(name, expected, is_primed=True)
            case "number", [digits]:
                if len(digits) > DIGIT_LIMIT:
                    raise mistake_at(digits, f"a number may have {DIGIT_LIMIT} digits at most")
                return Typed(Constant(Sort.INT, int(digits)), NUMBER)
            case "truth", [word]:
                return Typed(TRUE if word.lower() == "true" else FALSE, BOOL)
            case "event", [sign]:
                return Typed(self._event(sign.upper(), children[0]), BOOL)
            case "comparison", [sign] if sign in EQUALITIES:
                return Typed(operation(Op(sign), *self._of_one_type(children[0], children[1], place)), BOOL)
            case "comparison", [sign]:
                return Typed(operation(Op(sign), *operands(NUMBER)), BOOL)
            case "prefixed", ["-"]:
                return Typed(operation(Op.NEGATE, *operands(NUMBER)), NUMBER)
            case "prefixed", _:
                return Typed(not_(*operands(BOOL)), BOOL)
            case "sum", signs:
                return Typed(_sum(operands(NUMBER), signs), NUMBER)
            case "product", _:
                return Typed(operation(Op.MULTIPLY, *operands(NUMBER)), NUMBER)
            case "conjunction" | "when", _:
                return Typed(all_of(operands(BOOL)), BOOL)
            case "disjunction", _:
                return Typed(any_of(operands(BOOL)), BOOL)
            case "implies" | "iff", [sign]:
                return Typed(operation(Op(sign), *operands(BOOL)), BOOL)
        raise AssertionError(f"the grammar has no expression {node.data}")

    def _of_one_type(self, left: Node, right: Node, place: OneState | None) -> tuple[Expr, Expr]:
        """The sides of an equation. A literal may be in several types, so the other side says which type is wanted."""
        name = tokens_of(left)[0] if left.data == "name" else None
        may_be_a_literal = name is not None and name not in self.indices and name not in self.constants
        if may_be_a_literal:
            right_expr, left_expr = self._second_like_first(right, left, place)
            return left_expr, right_expr
        return self._second_like_first(left, right, place)

    def _second_like_first(self, first: Node, second: Node, place: OneState | None) -> tuple[Expr, Expr]:
        expr, type_ = self._typed(first, None, place)
        if isinstance(expr, Constant) and expr.sort is Sort.LITERAL:
            # Any two literals can be compared.
            type_ = Type(Sort.LITERAL, range(len(self.codes)))
        return expr, self.expression(second, type_, place)

    def _event(self, sign: str, operand: Node) -> Expr:
        if sign == "@C":
            value = self._typed(operand, None, OneState.EVENT).expr
            return unequal(after(value), value)
        condition = self.expression(operand, BOOL, OneState.EVENT)
        if sign == "@T":
            return all_of((not_(condition), after(condition)))
        assert sign == "@F", sign
        return all_of((condition, not_(after(condition))))

    def _named(self, name: Token, expected: Type | None, *, is_primed: bool) -> Typed:
        if name in self.indices:
            variable = self.indices[name]
            return Typed(new(variable) if is_primed else old(variable), self.variables[variable].type)
        if name not in self.constants and name not in self.codes:
            raise self._undeclared(name, expected)
        if is_primed:
            raise mistake_at(name, f"{name} is no variable, so it takes no prime")
        if name in self.constants:
            return Typed(Constant(Sort.INT, self.constants[name], str(name)), NUMBER)
        code = self.codes[name]
        return Typed(Constant(Sort.LITERAL, code), Type(Sort.LITERAL, (code,)))

    def _undeclared(self, name: Token, expected: Type | None) -> Mistake:
        if expected is not None and expected.sort is Sort.LITERAL:
            fitting = self._literals(expected.values)
            fitting += [variable.name for variable in self.variables if variable.type == expected]
        else:
            fitting = [*self.indices, *self.constants, *self.codes, "true", "false"]
        return mistake_at(name, f"{name[:60]!r} is not declared{nearest(name, fitting)}")


def _refuse_two_states(node: Node, place: OneState) -> None:
    """Raises `Mistake` if the node itself is an event, a `when` or a primed name."""
    last_token = tokens_of(node)[-1]
    if node.data == "event":
        raise mistake_at(last_token, f"an event cannot stand in {place}")
    if node.data == "when":
        raise mistake_at(last_token, f"`when` cannot stand in {place}")
    if last_token.type == "PRIME":
        raise mistake_at(last_token, f"a prime cannot stand in {place}")


def _sum(terms: list[Expr], signs: list[Token]) -> Expr:
    """There is a sign between each two terms."""
    first, *others = terms
    signed = [operation(Op.NEGATE, term) if sign == "-" else term for sign, term in zip(signs, others, strict=True)]
    return operation(Op.ADD, first, *signed)
