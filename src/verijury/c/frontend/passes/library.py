"""Functions of the C library are replaced by Verijury's models of them, or checked for what they may write."""

import re
from collections.abc import Callable, Sequence

from verijury.c.analysis import library
from verijury.c.frontend import build
from verijury.c.frontend.tree import (
    Block,
    Body,
    Conditional,
    Decay,
    Declare,
    Expr,
    Function,
    Gap,
    Invoke,
    Name,
    Statement,
    Store,
    String,
    Unit,
)
from verijury.c.frontend.types import INT
from verijury.c.frontend.walk import external_called, statements, uncast, with_statements

#: They are in `models/library.c`. Where a native run is to use them too, the text calls them already.
_MODELLED = frozenset({"abs", "labs", "llabs", "strlen", "strcpy", "strncpy", "strcat", "strchr"}) | library.SIGN_ONLY
_WRITING_CONVERSION = re.compile(rb"%[^A-Za-z%]*[hlLqjzZtI]*n")


def import_models(unit: Unit, model: Callable[[str], Function]) -> None:
    """Those that this pass, `bounds` and `startup` will call."""
    called = {library.base_name(name) for name, function in unit.functions.items() if function.body is None}
    needed = sorted(called & _MODELLED)
    if called & library.SIGN_ONLY:
        needed.append("any_of_its_sign")
    if called & library.TRUTH_ONLY:
        needed.append("any_of_its_truth")
    if f"{library.MODEL}strcpy" in unit.functions:
        needed.append("strlen")
    if "atexit" in called:
        needed += ["at_exit", "run_exit_handlers"]
    for name in needed:
        model(name)


def use_models(unit: Unit, model: Callable[[str], Function]) -> None:
    for function in unit.definitions:
        body = function.body or ()

        def lowered(statement: Statement, whole: Body = body) -> Sequence[Statement]:
            name = library.base_name(external_called(statement))
            if not name or not isinstance(statement, Invoke):
                return (statement,)
            if name in library.PRINTING and not _only_prints(statement, name, whole):
                return (Gap(statement.at, f"a format of {name} that may have %n, which writes"), statement)
            if name.startswith(library.NONDET) and statement.arguments:
                return (Gap(statement.at, f"{name} with an argument, through which it may write"), statement)
            if name in _MODELLED and len(statement.arguments) == len(model(name).parameters):
                statement = _redirected(statement, model(name), name in library.SIGN_ONLY and model("any_of_its_sign"))
            elif name in library.TRUTH_ONLY and statement.result and statement.result.type == INT:
                result = statement.result
                return (
                    statement,
                    build.invoke(statement.at, model("any_of_its_truth"), build.name(result), result=result),
                )
            return (statement,)

        function.body = with_statements(body, lowered)


def _redirected(call: Invoke, function: Function, loosening: Function | bool) -> Statement:
    """Where C fixes only the sign of a result, a proof must hold for every value of that sign."""
    at = call.at
    if call.result is None:
        return build.invoke(at, function, *call.arguments)
    result = build.temporary(function.type.result)
    steps: list[Statement] = [Declare(at, result), build.invoke(at, function, *call.arguments, result=result)]
    if isinstance(loosening, Function):
        steps.append(build.invoke(at, loosening, build.name(result), result=result))
    return Block(
        at, (*steps, Store(at, build.name(call.result), build.converted(build.name(result), call.result.type)))
    )


def _only_prints(call: Invoke, name: str, body: Body) -> bool:
    place = int(name == "fprintf")
    return place < len(call.arguments) and _is_plain(call.arguments[place], body, may_be_a_variable=True)


def _is_plain(format: Expr, body: Body, may_be_a_variable: bool) -> bool:
    """A literal without `%n`, or a local pointer that is given only such literals."""
    match uncast(format):
        case Decay(_, String(_, units)):
            return not _WRITING_CONVERSION.search(bytes(unit & 0xFF for unit in units).replace(b"%%", b""))
        case Conditional(_, _, then, otherwise):
            return _is_plain(then, body, may_be_a_variable) and _is_plain(otherwise, body, may_be_a_variable)
        case Name(_, variable) if may_be_a_variable and not variable.is_addressed:
            is_declared, values = False, []
            for statement in statements(body):
                match statement:
                    case Declare(_, declared, value) if declared is variable:
                        is_declared = True
                        values += [value] if value else []
                    case Store(_, Name(_, target), value) if target is variable:
                        values.append(value)
                    case Invoke(_, result) if result is variable:
                        return False
            return is_declared and all(_is_plain(value, body, may_be_a_variable=False) for value in values)
    return False
