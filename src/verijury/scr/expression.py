"""Typed expressions over the states before and after a step.

There is no node for an event. The reader spells it out, so that `@T(c)` is `not c and c'`.
"""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple


class Sort(StrEnum):
    """The kinds of value. Every value is held as an integer: a truth value as 0 or 1, and a literal as its code."""

    BOOL = "bool"
    INT = "int"
    #: A value of an enumeration.
    LITERAL = "literal"


class Side(StrEnum):
    """The state before a step, or the state after it."""

    OLD = "old"
    NEW = "new"


class Op(StrEnum):
    """`AND`, `OR`, `ADD` and `MULTIPLY` take two operands or more. `a - b` is `ADD` of `a` and the negated `b`."""

    NOT = "not"
    AND = "and"
    OR = "or"
    IMPLIES = "=>"
    IFF = "<=>"
    EQ = "="
    NE = "!="
    LT = "<"
    LE = "<="
    GT = ">"
    GE = ">="
    ADD = "+"
    MULTIPLY = "*"
    NEGATE = "neg"


EQUALITIES = (Op.EQ, Op.NE)
ORDERINGS = (Op.LT, Op.LE, Op.GT, Op.GE)
COMPARISONS = EQUALITIES + ORDERINGS


class Constant(NamedTuple):
    sort: Sort
    value: int
    #: The name under which `const` declares it, if the text has that name here.
    name: str = ""


class Read(NamedTuple):
    """The value of a variable, which is given by its index in `Spec.variables`."""

    variable: int
    side: Side


class Operation(NamedTuple):
    op: Op
    operands: "tuple[Expr, ...]"


Expr = Constant | Read | Operation

TRUE = Constant(Sort.BOOL, 1)
FALSE = Constant(Sort.BOOL, 0)


def old(variable: int) -> Read:
    return Read(variable, Side.OLD)


def new(variable: int) -> Read:
    return Read(variable, Side.NEW)


def operation(op: Op, *operands: Expr) -> Operation:
    return Operation(op, operands)


def not_(operand: Expr) -> Operation:
    return operation(Op.NOT, operand)


def equal(left: Expr, right: Expr) -> Operation:
    return operation(Op.EQ, left, right)


def unequal(left: Expr, right: Expr) -> Operation:
    return operation(Op.NE, left, right)


def implies(premise: Expr, conclusion: Expr) -> Operation:
    return operation(Op.IMPLIES, premise, conclusion)


def all_of(conjuncts: Iterable[Expr]) -> Expr:
    return _flattened(Op.AND, TRUE, conjuncts)


def any_of(disjuncts: Iterable[Expr]) -> Expr:
    return _flattened(Op.OR, FALSE, disjuncts)


def _flattened(op: Op, neutral: Constant, parts: Iterable[Expr]) -> Expr:
    """One operation over the parts, and over the operands of those parts that have the same operator."""
    operands: list[Expr] = []
    for part in parts:
        if isinstance(part, Operation) and part.op is op:
            operands += part.operands
        elif part != neutral:
            operands.append(part)
    if not operands:
        return neutral
    return operands[0] if len(operands) == 1 else Operation(op, tuple(operands))


def after(expr: Expr) -> Expr:
    """The expression with every variable read after the step."""
    return _read_on(Side.NEW, expr)


def before(expr: Expr) -> Expr:
    """The expression with every variable read before the step."""
    return _read_on(Side.OLD, expr)


def _read_on(side: Side, expr: Expr) -> Expr:
    if isinstance(expr, Operation):
        return Operation(expr.op, tuple([_read_on(side, operand) for operand in expr.operands]))
    if isinstance(expr, Read):
        return Read(expr.variable, side)
    return expr


def nodes(*roots: Expr) -> Iterator[Expr]:
    """Every subexpression, in preorder."""
    pending = list(reversed(roots))
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, Operation):
            pending += reversed(node.operands)


def variables_read(*roots: Expr, side: Side | None = None) -> list[int]:
    """The variables that are read on one side of the step, or by default on either, in the order of declaration."""
    reads = (node for node in nodes(*roots) if isinstance(node, Read))
    return sorted({read.variable for read in reads if side is None or read.side is side})
