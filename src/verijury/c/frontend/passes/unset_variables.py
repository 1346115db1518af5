"""For `definedness`: uses of a value that was never given, of a scalar variable or as the result of a function.

Each such variable gets a flag that says whether it has a value. `unset_memory` deals with all other objects.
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
    """No pointer may lead to one of the variables."""
    flags = {variable: build.name(Variable(f"{variable.name}_is_set", INT)) for variable in variables}

    def clearing_skipped(at: int, skipped: set[Variable]) -> list[Statement]:
        return [Store(at, flag, build.ZERO) for variable, flag in flags.items() if variable in skipped]

    def check(expression: Expr, statement: Statement) -> Sequence[Statement]:
        if not (isinstance(expression, Name) and expression.variable in flags):
            return ()
        use = Undefined(statement.at, f"a use of {expression.variable.name}, which is not initialised")
        return (If(statement.at, build.negation(flags[expression.variable]), (use,)),)

    def updating_flag(statement: Statement) -> Sequence[Statement]:
        match statement:
            case Declare(at, variable, None) if variable in flags:
                return (Store(at, flags[variable], build.ZERO), statement)
            case Declare(at, variable) | Store(at, Name(_, variable)) | Invoke(at, Variable() as variable):
                if variable in flags:
                    return (statement, Store(at, flags[variable], build.ONE))
        return (statement,)

    body = before_skipping(function.code, clearing_skipped)
    body = with_checks(body, check)
    body = with_statements(body, updating_flag)
    # The flags are declared first, so that no jump skips them.
    declarations = [Declare(function.at, flag.variable, build.ZERO) for flag in flags.values()]
    function.body = (*declarations, *body)


def check_results(unit: Unit, analyses: dict[Function, Assignments]) -> None:
    """A function may end without a value, as long as its caller does not use one."""
    lacking = {function for function, analysis in analyses.items() if _may_return_no_value(function, analysis)}
    if not lacking:
        return
    is_missing = build.name(Variable("result_is_missing", INT, Storage.STATIC))
    unit.statics.append(is_missing.variable)
    a_pointer_may_lead_to_one = any(function.is_addressed for function in lacking)

    def setting_flag(statement: Statement) -> Sequence[Statement]:
        if _is_bare_return(statement):
            return (Store(statement.at, is_missing, build.ONE), statement)
        return (statement,)

    def checking_flag(dropped: set[Variable], call: Statement) -> Sequence[Statement]:
        callee = called(call)
        may_lack_a_result = callee in lacking if callee else a_pointer_may_lead_to_one
        if not isinstance(call, Invoke) or not may_lack_a_result:
            return (call,)
        if call.result is None or call.result in dropped:
            return (call, Store(call.at, is_missing, build.ZERO))
        name = callee.name if callee else "a function"
        use = Undefined(call.at, f"a use of the result of {name}, which returned none")
        return (call, If(call.at, is_missing, (use,)))

    for function in lacking:
        function.body = (*with_statements(function.code, setting_flag), Store(NOWHERE, is_missing, build.ONE))
    for function in unit.definitions:
        function.body = with_statements(function.code, partial(checking_flag, dropped_values(function.code)))


def _may_return_no_value(function: Function, analysis: Assignments) -> bool:
    if function.type.result == VOID or function.name == "main":
        return False
    return analysis.falls_off or any(map(_is_bare_return, statements(function.code)))


def _is_bare_return(statement: Statement) -> bool:
    return isinstance(statement, Return) and statement.value is None
