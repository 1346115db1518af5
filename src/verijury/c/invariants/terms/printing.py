"""Pure terms as C."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from verijury.c.frontend import spelling, types
from verijury.c.invariants.terms.expression import (
    Binary,
    Cast,
    Comparison,
    Conditional,
    Dereference,
    Expr,
    Index,
    Member,
    Number,
    Read,
    Real,
    Unary,
)
from verijury.c.invariants.terms.types import ANONYMOUS, FLOAT, INT, Variable

#: C's infix operators, from the loosest to the tightest.
_INFIX = ["?:", "||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %"]
_PRECEDENCE = {operator: level for level, operators in enumerate(_INFIX) for operator in operators.split()}
_LOOSEST = 0
_PREFIX = len(_INFIX)
_POSTFIX = _PREFIX + 1


class _Text(NamedTuple):
    text: str
    #: That of its outermost operator.
    precedence: int


def printed(term: Expr, names: Mapping[Variable, str] | None = None) -> str:
    """`names` are for variables that go by another name."""
    return _Printer(names or {}).operand(term, _LOOSEST)


class _Printer:
    def __init__(self, names: Mapping[Variable, str]) -> None:
        self._names = names

    def operand(self, term: Expr, needed: int) -> str:
        """In parentheses, if its precedence is below the `needed` one."""
        text, precedence = self._text(term)
        return f"({text})" if precedence < needed else text

    def _text(self, term: Expr) -> _Text:
        match term:
            case Number() | Real():
                literal = _integer_literal(term) if isinstance(term, Number) else _real_literal(term)
                return _Text(literal, _PREFIX if literal.startswith("-") else _POSTFIX)
            case Read(variable):
                return _Text(self._names.get(variable, variable.name), _POSTFIX)
            case Index(base, index):
                return _Text(f"{self.operand(base, _POSTFIX)}[{self.operand(index, _LOOSEST)}]", _POSTFIX)
            case Member(record, name):
                return _Text(self._member(record, name), _POSTFIX)
            case Dereference(pointer):
                return _Text(f"*{self.operand(pointer, _POSTFIX)}", _PREFIX)
            case Cast(operand):
                return _Text(f"({term.type.spelling}) {self.operand(operand, _PREFIX)}", _PREFIX)
            case Unary(operator, operand):
                # A prefix within a prefix gets parentheses, as `--x` would be a decrement.
                return _Text(operator + self.operand(operand, _POSTFIX), _PREFIX)
            case Binary(operator):
                return _Text(self._binary(term), _PRECEDENCE[operator])
            case Conditional(condition, then, otherwise):
                test = self.operand(condition, _LOOSEST + 1)
                arms = f"{self.operand(then, _LOOSEST + 1)} : {self.operand(otherwise, _LOOSEST)}"
                return _Text(f"{test} ? {arms}", _LOOSEST)
        raise AssertionError(f"{type(term).__name__} is not pure")

    def _member(self, record: Expr, name: str) -> str:
        while isinstance(record, Member) and record.name.startswith(ANONYMOUS):
            record = record.base
        if isinstance(record, Dereference):
            return f"{self.operand(record.base, _POSTFIX)}->{name}"
        return f"{self.operand(record, _POSTFIX)}.{name}"

    def _binary(self, term: Binary) -> str:
        precedence = _PRECEDENCE[term.operator]
        needed = _precedence_for_readers(term)
        continues_a_chain = isinstance(term.left, Binary) and term.left.operator == term.operator
        left = self.operand(term.left, precedence if continues_a_chain and not isinstance(term, Comparison) else needed)
        right = self.operand(term.right, max(needed, precedence + 1))
        return f"{left} {term.operator} {right}"


def _precedence_for_readers(term: Binary) -> int:
    """What its operands need to go without parentheses. It is more than C asks, as few know every rule by heart."""
    if isinstance(term, Comparison):
        return _PRECEDENCE["<<"]
    if term.operator == "||":
        return _PRECEDENCE["&&"] + 1
    if term.operator in ("&", "|", "^", "<<", ">>"):
        return _PREFIX
    return _PRECEDENCE[term.operator]


def _real_literal(constant: Real) -> str:
    if not math.isfinite(constant.value):
        return spelling.real(float(constant.value), types.Float(constant.type.bits))
    return f"{constant.value}f" if constant.type == FLOAT else str(constant.value)


def _integer_literal(constant: Number) -> str:
    type = constant.type.promoted
    suffix = "" if type.signed else "U"
    if type.bits > INT.bits:
        suffix += "LL"
    if type.signed and constant.value == type.lowest:
        # C has no negative literals, and the magnitude of this value does not fit its type.
        return f"({constant.value + 1}{suffix} - 1)"
    return f"{constant.value}{suffix}"
