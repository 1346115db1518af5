"""For the passes that add checks: putting a check before each evaluation of some operation."""

from collections.abc import Callable, Iterator, Sequence

from verijury.c.frontend import build
from verijury.c.frontend.calls import VA_BUILTIN
from verijury.c.frontend.protocol import RESERVED
from verijury.c.frontend.tree import (
    Address,
    Binary,
    Body,
    Conditional,
    Decay,
    Declare,
    Dereference,
    Evaluate,
    Expr,
    Function,
    Gap,
    If,
    Index,
    Loop,
    Member,
    Name,
    Statement,
    Store,
    String,
    Variable,
    While,
)
from verijury.c.frontend.types import Array
from verijury.c.frontend.walk import declared_in, expressions_of, external_called, mentions, operands, with_statements

#: Given a value that is computed or a place that is read, and its statement, the checks that must come before it.
Check = Callable[[Expr, Statement], Sequence[Statement]]
#: Given a declaration or an allocation and its function, whether it makes an input.
IsInput = Callable[[Function, Statement], bool]


def with_checks(body: Body, check: Check) -> Body:
    """The body must be sequenced, as each check evaluates again what the statement evaluates.

    Operands are checked before their operator, and an operand of `&&`, `||` or `?:` only if it is evaluated.
    The target of a store is not read, so `check` is not given it.
    """

    def checked(statement: Statement) -> Sequence[Statement]:
        assert not isinstance(statement, (Evaluate, Loop))
        # An operation on a `va_list` takes it by reference, and the arguments of a primitive are Verijury's own.
        if external_called(statement).startswith((VA_BUILTIN, RESERVED)):
            return (statement,)
        checks = tuple(_Walk(check, statement).checks())
        if not checks:
            return (statement,)
        match statement:
            case Declare(at, variable) if variable in mentions(checks):
                # The checks would come before the variable exists.
                return (Gap(at, f"an initialiser that reads {variable.name} itself"), statement)
            case While(at, condition, loop_body):
                # The condition must be checked each time that it is tested.
                return (While(at, build.ONE, (*checks, build.break_unless(at, condition), *loop_body)),)
        return (*checks, statement)

    return with_statements(body, checked)


class _Walk:
    """It goes through the expressions of one statement in the order in which they are evaluated."""

    def __init__(self, check: Check, statement: Statement) -> None:
        self._check = check
        self._statement = statement

    def checks(self) -> Iterator[Statement]:
        if isinstance(self._statement, Store):
            yield from self._place(self._statement.target)
            yield from self._value(self._statement.value)
        else:
            for expression in expressions_of(self._statement):
                yield from self._value(expression)

    def _value(self, expression: Expr) -> Iterator[Statement]:
        match expression:
            case Binary(_, "&&" | "||" as operator, left, right):
                yield from self._value(left)
                yield from self._only_if(left if operator == "&&" else build.negation(left), right)
            case Conditional(_, condition, then, otherwise):
                yield from self._value(condition)
                yield from self._only_if(condition, then)
                yield from self._only_if(build.negation(condition), otherwise)
            case Address(_, place) | Decay(_, place):
                yield from self._place(place)
            case Member() | Index() | Dereference():
                yield from self._place(expression)
            case _:
                for operand in operands(expression):
                    yield from self._value(operand)
        yield from self._check(expression, self._statement)

    def _place(self, place: Expr) -> Iterator[Statement]:
        """The checks of what is evaluated to find the place."""
        match place:
            case Member(_, whole):
                yield from self._place(whole)
            case Index(_, base, subscript):
                yield from self._place(base) if isinstance(base.type, Array) else self._value(base)
                yield from self._value(subscript)
            case Dereference(_, pointer):
                yield from self._value(pointer)
            case Name() | String():
                pass
            case _:
                yield from self._value(place)

    def _only_if(self, condition: Expr, operand: Expr) -> Iterator[Statement]:
        if checks := tuple(self._value(operand)):
            yield If(self._statement.at, condition, checks)


def dropped_values(body: Body) -> set[Variable]:
    """The temporaries that take a value which the program does not use, as the value of `(void) *p`."""
    return {variable for variable in declared_in(body) if not variable.name} - mentions(body)
