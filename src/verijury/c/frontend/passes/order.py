"""For `sequence`: operands that C leaves unordered.

Core C evaluates them in one order. So a proof counts only if every other order gives the same result.
"""

from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

from verijury.c.frontend.effects import Access, Effect, Effects, any_overlap, may_overlap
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
    Gap,
    Member,
    Name,
    String,
    Update,
    Variable,
)
from verijury.c.frontend.walk import operands, parts

ORDER_MATTERS = "operands whose order of evaluation matters, and which C leaves open"
_ENDLESS = "an operand that may never return, beside one that may fail"
_CANNOT_FAIL = (Name, Constant, FunctionAddress, String, Cast, Address, Decay, Member)


class Operand(NamedTuple):
    """If it `is_place`, as the target of an assignment is, only what leads to it is evaluated."""

    expression: Expr
    is_place: bool = False


class Ordering(NamedTuple):
    #: Whether another order may give another result, so that a gap is needed.
    matters: bool = False
    #: The number of an operand that may not return. If it comes after all the others, it hides no failure of theirs.
    last: int | None = None
    #: Whether a loop in one operand may hide a failure in another. No bounded proof would be complete then.
    is_endless: bool = False


class _Summary(NamedTuple):
    """Of the operand with this number."""

    number: int
    #: What the operand does itself, and what the functions do that it calls.
    direct: Effect
    called: Effect
    may_fail: bool

    @property
    def may_stop(self) -> bool:
        return self.called.may_stop

    @property
    def may_loop(self) -> bool:
        return self.direct.has_loops or self.called.has_loops or self.called.is_recursive

    @property
    def has_an_effect(self) -> bool:
        direct = self.direct
        return bool(direct.writes or direct.callees or direct.calls_through_a_pointer or direct.jumps)


class Order:
    def __init__(self, effects: Effects, *, anything_may_fail: bool) -> None:
        self._effects = effects
        self._anything_may_fail = anything_may_fail
        #: The first place whose ordering `is_endless`.
        self.endless: Gap | None = None

    def note_endless(self, at: int) -> None:
        if self.endless is None:
            self.endless = Gap(at, _ENDLESS)

    def judge(self, unordered: Sequence[Operand]) -> Ordering:
        relevant = {
            number: operand
            for number, operand in enumerate(unordered)
            if not isinstance(operand.expression, (Constant, FunctionAddress))
        }
        if len(relevant) < 2:
            return Ordering()
        summaries = [self._summary(number, operand) for number, operand in relevant.items()]
        pairs = list(permutations(summaries, 2))
        if any(_interferes(first, second) for first, second in pairs):
            return Ordering(matters=True)
        # An operand that does not return hides each failure of the operands after it. Only one can come last.
        stopping = {first.number for first, second in pairs if first.may_stop and second.may_fail}
        looping = {first.number for first, second in pairs if first.may_loop and second.may_fail}
        if len(stopping) > 1:
            return Ordering(matters=True)
        last = min(stopping) if stopping else min(looping, default=None)
        # Only a failure in a call counts here. Where any operation may fail, every recursion like Fibonacci's would.
        is_endless = any(first.number != last and first.may_loop and second.called.may_fail for first, second in pairs)
        return Ordering(last=last, is_endless=is_endless)

    def _summary(self, number: int, operand: Operand) -> _Summary:
        direct = Effect()
        if operand.is_place:
            direct.note_place(operand.expression)
        else:
            direct.note(operand.expression)
        called = self._effects.of_calls(direct)
        may_fail = direct.may_fail or called.may_fail or (self._anything_may_fail and _computes(operand.expression))
        return _Summary(number, direct, called, may_fail)


def _computes(expression: Expr) -> bool:
    return not all(isinstance(part, _CANNOT_FAIL) for part in parts(expression))


def _interferes(first: _Summary, second: _Summary) -> bool:
    """Whether it can matter to `second` that `first` runs before it."""
    if first.direct.jumps and second.has_an_effect:
        return True
    used_directly = second.direct.reads | second.direct.writes
    used_in_calls = second.called.reads | second.called.writes
    used = used_directly | used_in_calls
    if first.called.synchronises and any(access.is_to_a_static for access in used):
        return True
    if any_overlap(first.called.writes, used) or any_overlap(first.direct.writes, used_in_calls):
        return True
    return any(_seem_the_same(written, access) for written in first.direct.writes for access in used_directly)


def _seem_the_same(first: Access, second: Access) -> bool:
    """Whether two accesses outside any call are taken to be to the same object.

    To change an object that another operand uses is undefined. So two accesses are taken to differ, as in
    `r->data[r->head++] = *p`, unless they name the same variable or member, or go through the same pointer.
    """
    if not may_overlap(first, second):
        return False
    if first.variable and first.variable is second.variable:
        return True
    if first.field or second.field:
        return first.field is second.field
    return first.pointer is not None and first.pointer is second.pointer


def unsequenced_targets(value: Expr) -> Iterator[Variable]:
    """The variables that may still be changed after the value has been computed, as `i` in `i++ + 1`."""
    # A sequence point comes before a call, and after the first operand of `,`, `?:`, `&&` and `||`.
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
