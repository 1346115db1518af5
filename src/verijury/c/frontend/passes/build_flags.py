"""Gaps where the flags of the user's build make the program do what core C does not.

Needs: a unit that is not yet sequenced, in which an assertion is still one expression.
Guarantees: a gap stands before each statement that has such a construct.
"""

from collections.abc import Callable, Sequence

from verijury.c.analysis import library
from verijury.c.frontend.effects import Effect, Effects
from verijury.c.frontend.tree import Binary, Conditional, Expr, Gap, Statement, Unit, Update
from verijury.c.frontend.types import Float
from verijury.c.frontend.walk import called, parts_of, rewrite_statements


def add_gaps_at_float_arithmetic(unit: Unit) -> None:
    """With a fused multiply-add or the registers of the x87, a result is not rounded after each operation."""

    def computes(expression: Expr) -> bool:
        if isinstance(expression, Update):
            return isinstance(expression.operand.type, Float)
        return isinstance(expression, Binary) and isinstance(expression.type, Float)

    _add_gaps(unit, computes, "floating-point arithmetic, which the build may fuse or do in more precision")


def add_gaps_at_assertions_with_effects(unit: Unit, effects: Effects) -> None:
    """Assertions are checked even if the build drops them. But then it also drops the call in `assert(init())`."""

    def changes_the_state(expression: Expr) -> bool:
        if not isinstance(expression, Conditional):
            return False
        failure = called(expression.otherwise)
        if not failure or failure.name != f"{library.MODEL}fail":
            return False
        effect = Effect().note(expression.condition)
        return bool(effect.writes or effects.of_calls(effect).writes)

    _add_gaps(unit, changes_the_state, "an assertion with a side effect, which the build's NDEBUG removes")


def _add_gaps(unit: Unit, needs_a_gap: Callable[[Expr], bool], what: str) -> None:
    assert not unit.is_sequenced

    def with_a_gap(statement: Statement) -> Sequence[Statement]:
        if any(map(needs_a_gap, parts_of(statement))):
            return (Gap(statement.at, what), statement)
        return (statement,)

    rewrite_statements(unit, with_a_gap)
