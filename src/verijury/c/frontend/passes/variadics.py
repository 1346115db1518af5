"""A variadic function of the program's takes one more parameter: an array of pointers to its further arguments.

A `va_list` holds a pointer into that array.
"""

from collections.abc import Sequence
from functools import partial

from verijury.c.frontend import build
from verijury.c.frontend.tree import Block, Braces, Declare, Expr, Gap, Invoke, Statement, Store, Unit, Variable
from verijury.c.frontend.types import ANY_POINTER, Array, Pointer, Record, Signature
from verijury.c.frontend.walk import called, external_called, with_statements

_ARGUMENTS = Pointer(ANY_POINTER)
#: The pointer in x86-64's `va_list`. That of i386 is a pointer itself.
_CURSOR = "overflow_arg_area"


def lower_variadics(unit: Unit) -> None:
    own = {function: Variable("arguments", _ARGUMENTS) for function in unit.definitions if function.type.is_variadic}
    for function, arguments in own.items():
        build.define(function, [*function.parameters, arguments], function.body or ())
    may_call_the_library = any(one.type.is_variadic and one.is_addressed for one in unit.functions.values())

    for function in unit.definitions:
        lowered = partial(_lowered, arguments=own.get(function), may_call_the_library=may_call_the_library)
        function.body = with_statements(function.body or (), lowered)


def _lowered(statement: Statement, arguments: Variable | None, may_call_the_library: bool) -> Sequence[Statement]:
    """`arguments` is the added parameter of the function that the statement is in."""
    if not isinstance(statement, Invoke):
        return (statement,)
    if (name := external_called(statement)).startswith("__builtin_va_"):
        return _operation(name.removeprefix("__builtin_va_"), statement, arguments)
    assert isinstance(statement.callee.type, Pointer)
    signature = statement.callee.type.target
    assert isinstance(signature, Signature)
    if name or not signature.is_variadic:
        return (statement,)
    if may_call_the_library and not called(statement):
        return (Gap(statement.at, "a call through a pointer that may lead to a variadic function of a library"),)
    return (_call(statement, signature),)


def _call(call: Invoke, signature: Signature) -> Statement:
    at, count = call.at, len(signature.parameters or ())
    copies = [build.temporary(argument.type) for argument in call.arguments[count:]]
    pointers = tuple(build.converted(build.address(build.name(copy)), ANY_POINTER) for copy in copies)
    array = Variable("arguments", Array(ANY_POINTER, max(len(copies), 1)))
    lowered = Pointer(Signature(signature.result, (*(signature.parameters or ()), _ARGUMENTS)))
    function = called(call)
    callee = build.function_address(function) if function else build.converted(call.callee, lowered)
    return Block(
        at,
        (
            *(Declare(at, copy, argument) for copy, argument in zip(copies, call.arguments[count:], strict=True)),
            Declare(at, array, Braces(array.type, tuple(range(len(copies))), pointers)),
            Invoke(at, call.result, callee, (*call.arguments[:count], build.decay(build.name(array)))),
        ),
    )


def _cursor(argument: Expr) -> Expr:
    """The place of the pointer in a `va_list`, given the argument that names that list."""
    if isinstance(argument.type, Array):
        argument = build.decay(argument)
    if isinstance(argument.type, Pointer) and isinstance(record := argument.type.target, Record):
        return build.member(
            build.dereference(argument), next(one for one in record.fields or () if one.name == _CURSOR)
        )
    return argument


def _operation(name: str, call: Invoke, arguments: Variable | None) -> Sequence[Statement]:
    at = call.at
    if name == "end":
        return ()
    if name == "copy":
        return (Store(at, _cursor(call.arguments[0]), _cursor(call.arguments[1])),)
    if name == "start" and arguments:
        cursor = _cursor(call.arguments[0])
        return (Store(at, cursor, build.converted(build.name(arguments), cursor.type)),)
    if name == "arg" and call.result:
        cursor, current = _cursor(call.arguments[0]), build.name(build.temporary(_ARGUMENTS))
        value = build.dereference(build.converted(build.dereference(current), Pointer(call.result.type)))
        steps = (
            Declare(at, current.variable, build.converted(cursor, _ARGUMENTS)),
            Store(at, cursor, build.converted(build.binary("+", current, 1), cursor.type)),
            Store(at, build.name(call.result), value),
        )
        return (Block(at, steps),)
    return (Gap(at, f"the built-in function __builtin_va_{name}"),)
