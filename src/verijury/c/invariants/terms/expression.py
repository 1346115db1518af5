"""Typed expressions. Conversions that C makes by itself are not written out."""

import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from verijury.c.frontend.tree import NOWHERE
from verijury.c.invariants.terms.types import INT, LONG_LONG, UNKNOWN, UNSIGNED_LONG_LONG, Kind, Type, common, pointer
from verijury.core.verdict import GaveUp

COMPARISONS = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
ARITHMETIC = frozenset({"+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"})
LOGICAL = frozenset({"&&", "||", "!"})
#: The operators that name an object.
PLACES = frozenset({"variable", "member", "index", "*p"})
PURE = PLACES | ARITHMETIC | LOGICAL | {*COMPARISONS, "number", "cast", "negate", "~", "?:"}


class Unreadable(GaveUp):
    """`what` stands at `offset`, and is not understood."""

    def __init__(self, what: str, offset: int = NOWHERE) -> None:
        super().__init__(what)
        self.what, self.offset = what, offset


class Scope(NamedTuple):
    """Positions in a function. A variable lives from that of its `block` to before `end`."""

    block: int
    declaration: int
    end: int


_WHOLE_FUNCTION = Scope(-sys.maxsize, -sys.maxsize, sys.maxsize)


@dataclass(eq=False)
class Variable:
    """A temporary has no name. `at` is the offset of its declaration, unless it is Verijury's own."""

    name: str
    type: Type
    at: int = NOWHERE
    #: Its place among the variables of core C, if it is one of those.
    number: int | None = None
    is_static: bool = False
    #: For one that is not static.
    function: str | None = None
    scope: Scope = _WHOLE_FUNCTION

    def __repr__(self) -> str:
        return self.name


class Expr:
    """`op` is an operator of C, or one of these.

    `number`, `variable` and `function` have a `value`, as `member` and `call` have a name. `*p` and `&v` are the
    unary operators. A `sum` has a constant and a factor for each operand.

    Only a whole step can be `=`, or `declare` with a variable and perhaps a first value. That may be a `list`, whose
    `value` has the index or the member for each operand. A call is a whole step or a whole value.
    """

    __slots__ = ("_hash", "args", "op", "type", "value")

    def __init__(self, op: str, type: Type, args: "tuple[Expr, ...]" = (), value: Any = None) -> None:
        self.op, self.type, self.args, self.value = op, type, args, value
        self._hash = hash((op, type.bits, args, value))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Expr)
            and (self._hash, self.op, self.value) == (other._hash, other.op, other.value)
            and (self.args, self.type) == (other.args, other.type)
        )

    def walk(self) -> "Iterator[Expr]":
        pending = [self]
        while pending:
            yield (one := pending.pop())
            pending += reversed(one.args)

    @property
    def variables(self) -> list[Variable]:
        return list(dict.fromkeys(one.value for one in self.walk() if one.op == "variable"))

    @property
    def is_pure(self) -> bool:
        return all(one.op in PURE for one in self.walk())

    @property
    def is_truth(self) -> bool:
        return self.op in COMPARISONS or self.op in LOGICAL

    def mapped(self, change: "Callable[[Expr], Expr]") -> "Expr":
        """With each operand changed."""
        args = tuple(map(change, self.args))
        if self.op in ARITHMETIC or self.op in COMPARISONS:
            return binary(self.op, *args)
        return Expr(self.op, self.type, args, self.value) if args else self

    def replaced(self, others: "Mapping[Expr, Expr]") -> "Expr":
        return others[self] if self in others else self.mapped(lambda one: one.replaced(others))


def number(value: int, type: Type | None = None) -> Expr:
    """By default, of the first type that a decimal literal could have."""
    fitting = INT if abs(value) <= INT.highest else LONG_LONG if abs(value) <= LONG_LONG.highest else UNSIGNED_LONG_LONG
    return Expr("number", type or fitting, value=value)


def real(value: float, type: Type) -> Expr:
    """Its `value` is text, by which the two zeros differ and a NaN equals itself."""
    return Expr("number", type, value=repr(value))


TRUE, FALSE = number(1), number(0)


def read(variable: Variable) -> Expr:
    return Expr("variable", variable.type, value=variable)


def cast(type: Type, operand: Expr) -> Expr:
    return operand if operand.type == type and type.is_number else Expr("cast", type, (operand,))


def binary(op: str, left: Expr, right: Expr) -> Expr:
    if op in COMPARISONS or op in LOGICAL:
        type = INT
    elif op in ("<<", ">>"):
        type = left.type.promoted
    elif left.type.is_address != right.type.is_address:
        type = pointer((left if left.type.is_address else right).type.element)
    else:
        type = common(left.type, right.type)
    return Expr(op, type, (left, right))


def element(base: Expr, index: Expr) -> Expr:
    return Expr("index", base.type.element, (base, index))


def member(record: Expr, name: str) -> Expr:
    members = record.type.record.members if record.type.record else {}
    return Expr("member", members.get(name, UNKNOWN), (record,), name)


def pointee(address: Expr) -> Expr:
    if address.type.kind is Kind.ARRAY:
        return element(address, FALSE)
    return Expr("*p", address.type.element, (address,))


def negation(condition: Expr) -> Expr:
    if condition.op in COMPARISONS and all(one.type.is_integer for one in condition.args):
        return Expr(COMPARISONS[condition.op], INT, condition.args)
    if condition.op == "number" and condition.type.is_integer:
        return number(int(not condition.value))
    return condition.args[0] if condition.op == "!" and condition.args[0].is_truth else Expr("!", INT, (condition,))


def operands(op: str, condition: Expr) -> list[Expr]:
    """Those of a chain of `op`."""
    return [part for one in condition.args for part in operands(op, one)] if condition.op == op else [condition]


def all_of(*conditions: Expr) -> Expr:
    return _chain("&&", TRUE, conditions)


def any_of(*conditions: Expr) -> Expr:
    return _chain("||", FALSE, conditions)


def implies(premise: Expr, conclusion: Expr) -> Expr:
    return any_of(negation(premise), conclusion)


def _chain(op: str, neutral: Expr, conditions: tuple[Expr, ...]) -> Expr:
    result = neutral
    for one in dict.fromkeys(part for condition in conditions for part in operands(op, condition)):
        if one == negation(neutral):
            return one
        if one != neutral:
            result = one if result is neutral else Expr(op, INT, (result, one))
    return result
