"""Calls, with each argument converted to the type that the function really takes."""

from collections.abc import Sequence

from verijury.c.frontend import build
from verijury.c.frontend.tree import Call, Compound, Constant, Evaluate, Expr, FunctionAddress
from verijury.c.frontend.types import Integer, Machine, Opaque, Pointer, Signature, Type, promoted, signature_of

#: The names of `va_start`, `va_arg`, `va_copy` and `va_end` begin so after preprocessing.
VA_BUILTIN = "__builtin_va_"
VA_ARG = "__builtin_va_arg"


def call(type: Type, callee: Expr, arguments: Sequence[Expr], at: int, machine: Machine) -> Expr:
    """Clang has converted the arguments to the prototype that it saw, or else promoted them."""
    signature = signature_of(callee.type)
    argument_types = tuple(argument.type for argument in arguments)
    for value_type in (type, *argument_types):
        if isinstance(value_type, Opaque):
            return build.gap(type, f"a value of type {value_type.name}", at)
    if signature.parameters is None:
        if not isinstance(callee, FunctionAddress):
            # The pointer gets the prototype that the arguments suggest.
            callee = build.converted(callee, Pointer(Signature(signature.result, argument_types)))
        return Call(type, callee, tuple(arguments), at)
    pairs = list(zip(arguments, signature.parameters, strict=False))
    has_too_few = len(arguments) < len(signature.parameters)
    if has_too_few or not all(_is_passed_as(argument, parameter, machine) for argument, parameter in pairs):
        return build.gap(type, "a call whose arguments do not suit the function's parameters", at)
    fitted = tuple(build.converted(argument, parameter) for argument, parameter in pairs)
    extra = tuple(arguments[len(pairs) :])
    if signature.is_variadic or not extra:
        return Call(type, callee, fitted + extra, at)
    # The function ignores the extra arguments, but they are evaluated.
    return Compound(type, tuple(Evaluate(at, argument) for argument in extra), Call(type, callee, fitted, at))


def _is_passed_as(argument: Expr, parameter: Type, machine: Machine) -> bool:
    """Whether a function finds the argument where it looks for it, although the call saw no prototype."""
    given, taken = promoted(argument.type), promoted(parameter)
    if given == taken:
        return True
    if not (isinstance(given, (Integer, Pointer)) and isinstance(taken, (Integer, Pointer))):
        return False
    if machine.size_of(given) == machine.size_of(taken):
        return True
    # Old C passes a plain 0 for a null pointer.
    is_zero = isinstance(argument, Constant) and argument.value == 0
    return is_zero and machine.size_of(taken) == machine.pointer_bits // 8
