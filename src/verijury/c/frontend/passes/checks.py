"""Putting a check before each evaluation of some operation."""

from collections.abc import Callable, Iterator, Sequence

from verijury.c.frontend import build
from verijury.c.frontend.tree import (
    Address,
    Binary,
    Body,
    Break,
    Conditional,
    Decay,
    Declare,
    Dereference,
    Expr,
    Function,
    Gap,
    If,
    Index,
    Invoke,
    Member,
    Name,
    Statement,
    Store,
    String,
    Variable,
    While,
)
from verijury.c.frontend.types import Array
from verijury.c.frontend.walk import expressions_of, external_called, mentions, operands, statements, with_statements

#: Given a value that is computed or a place that is read, and its statement, the checks that must come before it.
Check = Callable[[Expr, Statement], Sequence[Statement]]
#: Given a declaration or an allocation and its function, whether it makes an input.
IsInput = Callable[[Function, Statement], bool]
PLACES = (Name, Member, Index, Dereference)


def with_checks(body: Body, check: Check) -> Body:
    """Operands are checked before their operator, and one of `&&`, `||` or `?:` only if it is evaluated."""

    def checked(statement: Statement) -> Sequence[Statement]:
        if external_called(statement).startswith(("__builtin_va_", "__vj_")):
            return (statement,)
        walk = _Walk(check, statement)
        if isinstance(statement, Store):
            checks = [*walk.place(statement.target), *walk.value(statement.value)]
        else:
            checks = [one for expression in expressions_of(statement) for one in walk.value(expression)]
        if checks and isinstance(statement, Declare) and statement.variable in mentions(tuple(checks)):
            return (Gap(statement.at, f"an initialiser that reads {statement.variable.name} itself"), statement)
        if checks and isinstance(statement, While):
            at = statement.at
            test = If(at, build.negation(statement.condition), (Break(at),))
            return (While(at, build.ONE, (*checks, test, *statement.body)),)
        return (*checks, statement)

    return with_statements(body, checked)


class _Walk:
    def __init__(self, check: Check, statement: Statement) -> None:
        self._check, self._statement = check, statement

    def value(self, expression: Expr) -> Iterator[Statement]:
        match expression:
            case Binary(_, "&&" | "||" as operator, left, right):
                yield from self.value(left)
                yield from self._only_if(left if operator == "&&" else build.negation(left), right)
            case Conditional(_, condition, then, otherwise):
                yield from self.value(condition)
                yield from self._only_if(condition, then)
                yield from self._only_if(build.negation(condition), otherwise)
            case Address(_, place) | Decay(_, place):
                yield from self.place(place)
            case Member() | Index() | Dereference():
                yield from self.place(expression)
            case _:
                for operand in operands(expression):
                    yield from self.value(operand)
        yield from self._check(expression, self._statement)

    def place(self, place: Expr) -> Iterator[Statement]:
        """What is evaluated to find it."""
        match place:
            case Member(_, whole):
                yield from self.place(whole)
            case Index(_, base, subscript):
                yield from self.place(base) if isinstance(base.type, Array) else self.value(base)
                yield from self.value(subscript)
            case Dereference(_, pointer):
                yield from self.value(pointer)
            case Name() | String():
                pass
            case _:
                yield from self.value(place)

    def _only_if(self, condition: Expr, operand: Expr) -> Iterator[Statement]:
        if checks := tuple(self.value(operand)):
            yield If(self._statement.at, condition, checks)


def dropped_values(body: Body) -> set[Variable]:
    """The temporaries that take a value which the program does not use, as that of `(void) *p`."""
    declared = (one.variable for one in statements(body) if isinstance(one, Declare))
    return {variable for variable in declared if not variable.name} - mentions(body)


def is_call_of(statement: Statement, *names: str) -> bool:
    """Of one of these functions without a body."""
    return isinstance(statement, Invoke) and external_called(statement).removeprefix("__builtin_") in names
