"""Uses of a value that was never given: that of a variable which holds a number or a pointer, or a function's result.

Each variable in doubt gets a flag that says whether it has a value. `unset_memory` deals with all other objects.
"""

from collections.abc import Collection, Sequence
from functools import partial

from verijury.c.frontend import build
from verijury.c.frontend.assignments import Assignments
from verijury.c.frontend.jumps import before_skipping
from verijury.c.frontend.passes.checks import dropped_values, with_checks
from verijury.c.frontend.tree import (
    NOWHERE,
    Declare,
    Expr,
    Function,
    If,
    Invoke,
    Name,
    Return,
    Statement,
    Storage,
    Store,
    Undefined,
    Unit,
    Variable,
)
from verijury.c.frontend.types import INT, VOID
from verijury.c.frontend.walk import called, statements, with_statements


def check_variables(function: Function, variables: Collection[Variable]) -> None:
    flags = {variable: build.name(Variable(f"{variable.name}_is_set", INT)) for variable in variables}

    def check(expression: Expr, statement: Statement) -> Sequence[Statement]:
        if not (isinstance(expression, Name) and expression.variable in flags):
            return ()
        use = Undefined(statement.at, f"a use of {expression.variable.name}, which is not initialised")
        return (If(statement.at, build.negation(flags[expression.variable]), (use,)),)

    def with_flag(statement: Statement) -> Sequence[Statement]:
        match statement:
            case Declare(at, variable, None) if variable in flags:
                return (Store(at, flags[variable], build.ZERO), statement)
            case Declare(at, variable) | Store(at, Name(_, variable)) | Invoke(at, variable) if variable in flags:
                assert variable
                return (statement, Store(at, flags[variable], build.ONE))
        return (statement,)

    def unsetting(at: int, skipped: set[Variable]) -> list[Statement]:
        return [Store(at, flag, build.ZERO) for variable, flag in flags.items() if variable in skipped]

    body = with_statements(with_checks(before_skipping(function.body or (), unsetting), check), with_flag)
    function.body = (*(Declare(function.at, flag.variable, build.ZERO) for flag in flags.values()), *body)


def check_results(unit: Unit, analyses: dict[Function, Assignments]) -> None:
    """A function may end without a value, as long as its caller does not use one."""
    is_missing = build.name(Variable("result_is_missing", INT, Storage.STATIC))
    doubtful: set[Function] = set()

    def noting(statement: Statement) -> Sequence[Statement]:
        if isinstance(statement, Return) and statement.value is None:
            return (Store(statement.at, is_missing, build.ONE), statement)
        return (statement,)

    for function, analysis in analyses.items():
        is_bare = any(isinstance(one, Return) and one.value is None for one in statements(function.body or ()))
        if function.type.result != VOID and function.name != "main" and (is_bare or analysis.falls_off):
            doubtful.add(function)
            function.body = (*with_statements(function.body or (), noting), Store(NOWHERE, is_missing, build.ONE))
    is_any_addressed = any(function.is_addressed for function in doubtful)

    def checked(dropped: set[Variable], statement: Statement) -> Sequence[Statement]:
        callee = called(statement)
        if not isinstance(statement, Invoke) or not (callee in doubtful if callee else is_any_addressed):
            return (statement,)
        at = statement.at
        if statement.result is None or statement.result in dropped:
            return (statement, Store(at, is_missing, build.ZERO))
        use = Undefined(at, f"a use of the result of {callee.name if callee else 'a function'}, which returned none")
        return (statement, If(at, is_missing, (use,)))

    if doubtful:
        unit.statics.append(is_missing.variable)
        for function in unit.definitions:
            body = function.body or ()
            function.body = with_statements(body, partial(checked, dropped_values(body)))
