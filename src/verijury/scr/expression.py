"""Typed expressions over the states before and after a step. Events are spelled out."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

ORDERINGS = ("<", "<=", ">", ">=")
COMPARISONS = ("=", "!=", *ORDERINGS)
CONSTANTS = ("bool", "int", "literal")


class Expr(NamedTuple):
    """`op` is one of `CONSTANTS`, `old` or `new` for a variable, or an operator. `+`, `*`, `and` and `or` are n-ary.

    `value` is a constant's, a literal's code, or a variable's number. `name` is that of a declared constant.
    """

    op: str
    args: "tuple[Expr, ...]" = ()
    value: int = 0
    name: str = ""


TRUE, FALSE = Expr("bool", value=1), Expr("bool", value=0)


def of(op: str, *args: Expr) -> Expr:
    return Expr(op, args)


def old(variable: int) -> Expr:
    return Expr("old", value=variable)


def new(variable: int) -> Expr:
    return Expr("new", value=variable)


def all_of(parts: Iterable[Expr]) -> Expr:
    return _joined("and", TRUE, parts)


def any_of(parts: Iterable[Expr]) -> Expr:
    return _joined("or", FALSE, parts)


def _joined(op: str, neutral: Expr, parts: Iterable[Expr]) -> Expr:
    flat = tuple(one for part in parts for one in (part.args if part.op == op else (part,)) if one != neutral)
    return Expr(op, flat) if len(flat) > 1 else flat[0] if flat else neutral


def after(expr: Expr) -> Expr:
    """An expression on one state, moved to the state after the step."""
    return _moved(expr, "old", "new")


def before(expr: Expr) -> Expr:
    return _moved(expr, "new", "old")


def _moved(expr: Expr, source: str, target: str) -> Expr:
    if expr.args:
        return Expr(expr.op, tuple(_moved(arg, source, target) for arg in expr.args))
    return Expr(target, value=expr.value) if expr.op == source else expr


def nodes(*roots: Expr) -> Iterator[Expr]:
    pending = list(reversed(roots))
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.args)


def reads(*roots: Expr, states: tuple[str, ...] = ("old", "new")) -> list[int]:
    """The variables that occur."""
    return sorted({node.value for node in nodes(*roots) if node.op in states})
