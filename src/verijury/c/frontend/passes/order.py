"""Operands that C leaves unordered. Core C evaluates them in one order, so a proof needs that no other differs."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

from verijury.c.frontend.effects import Access, Effect, Effects, may_overlap
from verijury.c.frontend.tree import (
    Address,
    Assignment,
    Binary,
    Call,
    Cast,
    Compound,
    Conditional,
    Constant,
    Decay,
    Expr,
    FunctionAddress,
    Member,
    Name,
    Storage,
    String,
    Update,
    Variable,
)
from verijury.c.frontend.walk import operands, parts

ORDER_MATTERS = "operands whose order of evaluation matters, and which C leaves open"
ENDLESS = "an operand that may never return, beside one that may fail"
_CANNOT_FAIL = (Name, Constant, FunctionAddress, String, Cast, Address, Decay, Member)


class Operand(NamedTuple):
    """Of a place, only what leads to it is evaluated."""

    expression: Expr
    is_place: bool = False


class Verdict(NamedTuple):
    """`last` is an operand that may not return. If it comes after all the others, it hides no failure of theirs."""

    matters: bool = False
    last: int | None = None
    #: Whether a loop in one operand may hide a failure in another. No bounded proof would be complete then.
    is_endless: bool = False


class _Summary(NamedTuple):
    own: Effect
    called: Effect
    may_fail: bool

    @property
    def may_stop(self) -> bool:
        return self.called.may_stop

    @property
    def may_loop(self) -> bool:
        return self.own.has_loops or self.called.has_loops or self.called.is_recursive

    @property
    def has_an_effect(self) -> bool:
        return bool(self.own.writes or self.own.callees or self.own.calls_through_a_pointer or self.own.jumps)


class Order:
    def __init__(self, effects: Effects, anything_may_fail: bool) -> None:
        self._effects, self._anything_may_fail = effects, anything_may_fail

    def judge(self, unordered: Sequence[Operand]) -> Verdict:
        relevant = [n for n, one in enumerate(unordered) if not isinstance(one.expression, (Constant, FunctionAddress))]
        if len(relevant) < 2:
            return Verdict()
        summaries = {n: self._summary(unordered[n]) for n in relevant}
        pairs = list(permutations(summaries.items(), 2))
        if any(_interferes(first, second) for (_, first), (_, second) in pairs):
            return Verdict(matters=True)
        stopping = {n for (n, first), (_, second) in pairs if first.may_stop and second.may_fail}
        looping = {n for (n, first), (_, second) in pairs if first.may_loop and second.may_fail}
        if len(stopping) > 1:
            return Verdict(matters=True)
        last = min(stopping or looping, default=None)
        # Where any operation may fail, every recursion like that of Fibonacci would count. It is about calls here.
        is_endless = any(n != last and first.may_loop and second.called.may_fail for (n, first), (_, second) in pairs)
        return Verdict(last=last, is_endless=is_endless)

    def _summary(self, operand: Operand) -> _Summary:
        own = Effect()
        if operand.is_place:
            own.note_place(operand.expression)
        else:
            own.note(operand.expression)
        called = self._effects.of_calls(own)
        is_risky = self._anything_may_fail and not all(
            isinstance(one, _CANNOT_FAIL) for one in parts(operand.expression)
        )
        return _Summary(own, called, own.may_fail or called.may_fail or is_risky)


def _interferes(first: _Summary, second: _Summary) -> bool:
    """Whether it can matter to `second` that `first` runs before it."""
    if first.own.jumps and second.has_an_effect:
        return True
    own, called = second.own.reads | second.own.writes, second.called.reads | second.called.writes
    if first.called.synchronises and any(
        used.variable and used.variable.storage is not Storage.AUTOMATIC for used in own | called
    ):
        return True
    return (
        any(may_overlap(written, used) for written in first.called.writes for used in own | called)
        or any(may_overlap(written, used) for written in first.own.writes for used in called)
        or any(_seem_the_same(written, used) for written in first.own.writes for used in own)
    )


def _seem_the_same(first: Access, second: Access) -> bool:
    """Without a call, to change what another operand uses is undefined. So in `r->data[r->head++] = *p`, the two
    objects are taken to differ unless they are the same member, or are reached through the same pointer."""
    if not may_overlap(first, second):
        return False
    if first.variable and first.variable is second.variable:
        return True
    if first.field or second.field:
        return first.field is second.field
    return first.pointer is not None and first.pointer is second.pointer


def unsequenced_targets(value: Expr) -> Iterator[Variable]:
    """The variables that may still be changed after the value has been computed, as `i` in `i++ + 1`."""
    match value:
        case Call():
            return
        case Compound(_, _, last):
            inner: tuple[Expr, ...] = (last,) if last else ()
        case Conditional(_, _, then, otherwise):
            inner = (then, otherwise)
        case Binary(_, "&&" | "||", _, right):
            inner = (right,)
        case _:
            inner = operands(value)
    if isinstance(value, (Assignment, Update)) and isinstance(value.target, Name):
        yield value.target.variable
    for operand in inner:
        yield from unsequenced_targets(operand)
