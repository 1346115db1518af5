"""Functions of the C library are replaced by Verijury's models of them, or checked for what they may write.

Needs: `import_models` before the unit is sequenced, and `use_models` after that, but before `name_strings`.
Guarantees: no proof relies on a result that C leaves open, and a gap stands before a `printf` that may write.
"""

import re
from collections.abc import Callable, Sequence
from functools import partial

from verijury.c.analysis import library
from verijury.c.frontend import build
from verijury.c.frontend.tree import (
    NOWHERE,
    Block,
    Body,
    Conditional,
    Constant,
    Decay,
    Declare,
    Expr,
    Function,
    Gap,
    Invoke,
    Name,
    Return,
    Statement,
    Store,
    String,
    Unit,
    Variable,
)
from verijury.c.frontend.types import INT
from verijury.c.frontend.walk import external_called, statements, uncast, with_statements

#: They are in `models/library.c`. Where a native run is to use them too, the text calls them already.
_MODELLED = frozenset({"abs", "labs", "llabs", "strlen", "strcpy", "strncpy", "strcat", "strchr"}) | library.SIGN_ONLY
#: `%n`, with any flags and length.
_WRITING_CONVERSION = rb"%[^A-Za-z%]*[hlLqjzZtI]*n"


def import_models(unit: Unit, import_model: Callable[[str], Function]) -> None:
    """Add the models that `use_models`, `bounds` and `startup` will call."""
    assert not unit.is_sequenced
    externals = {library.base_name(name) for name, function in unit.functions.items() if function.body is None}
    needed = sorted(externals & _MODELLED)
    if externals & library.SIGN_ONLY:
        needed.append("any_of_its_sign")
    if externals & library.TRUTH_ONLY:
        needed.append("any_of_its_truth")
    if f"{library.MODEL}strcpy" in unit.functions:
        needed.append("strlen")
    if "atexit" in externals:
        needed += ["at_exit", "run_exit_handlers"]
    for name in needed:
        import_model(name)


def use_models(unit: Unit) -> None:
    assert unit.is_sequenced
    for function in unit.definitions:
        function.body = with_statements(function.code, partial(_lowered, unit, function.code))


def lift_bounds(unit: Unit) -> None:
    """A harness bounds its lengths only for the provers. A native run may have much longer ones."""
    if longest := unit.functions.get(library.LONGEST):
        longest.body = (Return(NOWHERE, Constant(longest.type.result, library.LONGEST_IN_A_RUN)),)


def _lowered(unit: Unit, body: Body, call: Statement) -> Sequence[Statement]:
    """`body` is that of the function that the statement is in."""
    name = library.base_name(external_called(call))
    if not name or not isinstance(call, Invoke):
        return (call,)
    if name in library.PRINTING and not _only_prints(call, name, body):
        return (Gap(call.at, f"a format of {name} that may have %n, which writes"), call)
    if name.startswith(library.NONDET) and call.arguments:
        return (Gap(call.at, f"{name} with an argument, through which it may write"), call)
    if name in _MODELLED and len(call.arguments) == len(build.model(unit, name).parameters):
        return (_call_of_the_model(unit, name, call),)
    if name in library.TRUTH_ONLY and call.result and call.result.type == INT:
        return (call, _loosened(unit, "any_of_its_truth", call.result, call.at))
    return (call,)


def _call_of_the_model(unit: Unit, name: str, call: Invoke) -> Statement:
    at = call.at
    model = build.model(unit, name)
    if call.result is None:
        return build.invoke(at, model, *call.arguments)
    result = build.temporary(model.type.result)
    steps: list[Statement] = [Declare(at, result), build.invoke(at, model, *call.arguments, result=result)]
    if name in library.SIGN_ONLY:
        steps.append(_loosened(unit, "any_of_its_sign", result, at))
    steps.append(Store(at, build.name(call.result), build.converted(build.name(result), call.result.type)))
    return Block(at, tuple(steps))


def _loosened(unit: Unit, model: str, result: Variable, at: int) -> Statement:
    """Where C fixes only the sign of a result, or only whether it is zero, a proof must hold for every such value."""
    return build.invoke(at, build.model(unit, model), build.name(result), result=result)


def _only_prints(call: Invoke, name: str, body: Body) -> bool:
    position = 1 if name == "fprintf" else 0
    return position < len(call.arguments) and _is_plain(call.arguments[position], body, may_be_a_variable=True)


def _is_plain(format: Expr, body: Body, *, may_be_a_variable: bool) -> bool:
    """Whether it is a literal without `%n`, or a local pointer that is given only such literals."""
    match uncast(format):
        case Decay(_, String(_, units)):
            return not re.search(_WRITING_CONVERSION, bytes(unit & 0xFF for unit in units).replace(b"%%", b""))
        case Conditional(_, _, then, otherwise):
            return all(_is_plain(choice, body, may_be_a_variable=may_be_a_variable) for choice in (then, otherwise))
        case Name(_, variable) if may_be_a_variable and not variable.is_addressed:
            values = _all_values(variable, body)
            return values is not None and all(_is_plain(value, body, may_be_a_variable=False) for value in values)
    return False


def _all_values(variable: Variable, body: Body) -> list[Expr] | None:
    """None if the body does not declare the variable, or gives it the result of a call."""
    is_declared = False
    values = []
    for statement in statements(body):
        match statement:
            case Declare(_, declared, value) if declared is variable:
                is_declared = True
                if value:
                    values.append(value)
            case Store(_, Name(_, target), value) if target is variable:
                values.append(value)
            case Invoke(_, result) if result is variable:
                return None
    return values if is_declared else None
