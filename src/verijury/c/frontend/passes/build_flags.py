"""Gaps where the flags of the user's build make the program do what core C does not."""

from collections.abc import Callable, Sequence

from verijury.c.analysis import library
from verijury.c.frontend.effects import Effect, Effects
from verijury.c.frontend.tree import Binary, Conditional, Expr, Gap, Statement, Unit, Update
from verijury.c.frontend.types import Float
from verijury.c.frontend.walk import called, expressions_of, parts, rewrite_statements


def doubt_floats(unit: Unit) -> None:
    """With a fused multiply-add or the registers of the x87, a result is not rounded after each operation."""

    def computes(expression: Expr) -> bool:
        if isinstance(expression, Update):
            return isinstance(expression.operand.type, Float)
        return isinstance(expression, Binary) and isinstance(expression.type, Float)

    _doubt(unit, computes, "floating-point arithmetic, which the build may fuse or do in more precision")


def doubt_effects_of_assertions(unit: Unit, effects: Effects) -> None:
    """Assertions are checked even if the build drops them. But then it also drops the call in `assert(init())`."""

    def changes_the_state(expression: Expr) -> bool:
        if not isinstance(expression, Conditional):
            return False
        failure = called(expression.otherwise)
        if not failure or failure.name != f"{library.MODEL}fail":
            return False
        effect = Effect().note(expression.condition)
        return bool(effect.writes or effects.of_calls(effect).writes)

    _doubt(unit, changes_the_state, "an assertion with a side effect, which the build's NDEBUG removes")


def _doubt(unit: Unit, is_doubtful: Callable[[Expr], bool], what: str) -> None:
    def doubted(statement: Statement) -> Sequence[Statement]:
        if any(is_doubtful(part) for expression in expressions_of(statement) for part in parts(expression)):
            return (Gap(statement.at, what), statement)
        return (statement,)

    rewrite_statements(unit, doubted)
