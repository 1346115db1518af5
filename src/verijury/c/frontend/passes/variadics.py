"""A variadic function of the program's takes one more parameter: an array of pointers to its further arguments.

A `va_list` holds a pointer into that array.

Needs: a sequenced unit.
Guarantees: no `va_start`, `va_arg`, `va_copy` or `va_end` is left. Only a function of a library is called with `...`.
"""

from collections.abc import Sequence
from functools import partial

from verijury.c.frontend import build
from verijury.c.frontend.calls import VA_BUILTIN
from verijury.c.frontend.tree import (
    Block,
    Braces,
    Declare,
    Expr,
    Function,
    Gap,
    Invoke,
    Statement,
    Store,
    Unit,
    Variable,
)
from verijury.c.frontend.types import ANY_POINTER, Array, Pointer, Record, Signature, signature_of
from verijury.c.frontend.walk import called, external_called, with_statements

_ARGUMENTS = Pointer(ANY_POINTER)
#: The pointer in x86-64's `va_list`. That of i386 is a pointer itself.
_CURSOR = "overflow_arg_area"


def lower_variadics(unit: Unit) -> None:
    assert unit.is_sequenced
    added: dict[Function, Variable] = {}
    for function in unit.definitions:
        if function.type.is_variadic:
            added[function] = Variable("arguments", _ARGUMENTS)
            build.define(function, [*function.parameters, added[function]], function.code)
    # Each function that is still variadic is a library's.
    may_call_the_library = any(
        function.type.is_variadic and function.is_addressed for function in unit.functions.values()
    )
    for function in unit.definitions:
        lowered = partial(_lowered, arguments=added.get(function), may_call_the_library=may_call_the_library)
        function.body = with_statements(function.code, lowered)


def _lowered(statement: Statement, *, arguments: Variable | None, may_call_the_library: bool) -> Sequence[Statement]:
    """`arguments` is the added parameter of the function that the statement is in."""
    if not isinstance(statement, Invoke):
        return (statement,)
    external = external_called(statement)
    if external.startswith(VA_BUILTIN):
        return _operation(external.removeprefix(VA_BUILTIN), statement, arguments)
    signature = signature_of(statement.callee.type)
    if external or not signature.is_variadic:
        return (statement,)
    if may_call_the_library and not called(statement):
        return (Gap(statement.at, "a call through a pointer that may lead to a variadic function of a library"),)
    return (_call(statement, signature),)


def _call(call: Invoke, signature: Signature) -> Statement:
    """Each further argument is copied to a temporary, to which the array points."""
    at = call.at
    parameters = signature.parameters or ()
    named, further = call.arguments[: len(parameters)], call.arguments[len(parameters) :]
    copies = [Declare(at, build.temporary(argument.type), argument) for argument in further]
    pointers = tuple(build.converted(build.address(build.name(copy.variable)), ANY_POINTER) for copy in copies)
    # C has no array of length 0.
    array = Variable("arguments", Array(ANY_POINTER, max(len(pointers), 1)))
    filling = Declare(at, array, Braces(array.type, tuple(range(len(pointers))), pointers))
    if function := called(call):
        callee: Expr = build.function_address(function)
    else:
        callee = build.converted(call.callee, Pointer(Signature(signature.result, (*parameters, _ARGUMENTS))))
    return Block(at, (*copies, filling, Invoke(at, call.result, callee, (*named, build.decay(build.name(array))))))


def _cursor(argument: Expr) -> Expr:
    """The place of the pointer in a `va_list`, given the argument that names that list."""
    if isinstance(argument.type, Array):
        argument = build.decay(argument)
    match argument.type:
        case Pointer(Record() as record):
            (cursor,) = [field for field in record.members if field.name == _CURSOR]
            return build.member(build.dereference(argument), cursor)
    return argument


def _operation(name: str, call: Invoke, arguments: Variable | None) -> Sequence[Statement]:
    """`name` is what follows `__builtin_va_`."""
    at = call.at
    if name == "end":
        return ()
    if name == "copy":
        target, source = call.arguments
        return (Store(at, _cursor(target), _cursor(source)),)
    if name == "start" and arguments:
        cursor = _cursor(call.arguments[0])
        return (Store(at, cursor, build.converted(build.name(arguments), cursor.type)),)
    if name == "arg" and call.result:
        cursor = _cursor(call.arguments[0])
        current = build.name(build.temporary(_ARGUMENTS))
        value = build.dereference(build.converted(build.dereference(current), Pointer(call.result.type)))
        steps = (
            Declare(at, current.variable, build.converted(cursor, _ARGUMENTS)),
            Store(at, cursor, build.converted(build.binary("+", current, 1), cursor.type)),
            Store(at, build.name(call.result), value),
        )
        return (Block(at, steps),)
    return (Gap(at, f"the built-in function {VA_BUILTIN}{name}"),)
