"""Calls, with each argument converted to the type that the function really takes."""

from collections.abc import Sequence

from verijury.c.frontend import build
from verijury.c.frontend.tree import Call, Compound, Constant, Evaluate, Expr, FunctionAddress
from verijury.c.frontend.types import Float, Integer, Machine, Opaque, Pointer, Signature, Type, promoted


def call(type: Type, callee: Expr, arguments: Sequence[Expr], at: int, machine: Machine) -> Expr:
    """Clang has converted the arguments to the prototype that it saw, or else promoted them."""
    assert isinstance(callee.type, Pointer)
    signature = callee.type.target
    assert isinstance(signature, Signature)
    for given in (type, *(argument.type for argument in arguments)):
        if isinstance(given, Opaque):
            return build.gap(type, f"a value of type {given.name}", at)
    if signature.parameters is None:
        if not isinstance(callee, FunctionAddress):
            as_called = Signature(signature.result, tuple(argument.type for argument in arguments))
            callee = build.converted(callee, Pointer(as_called))
        return Call(type, callee, tuple(arguments), at)
    pairs = list(zip(arguments, signature.parameters, strict=False))
    if len(pairs) < len(signature.parameters) or not all(_is_passed_as(*pair, machine) for pair in pairs):
        return build.gap(type, "a call whose arguments do not suit the function's parameters", at)
    fitted = tuple(build.converted(argument, parameter) for argument, parameter in pairs)
    extra = tuple(arguments[len(pairs) :])
    if signature.is_variadic or not extra:
        return Call(type, callee, fitted + extra, at)
    return Compound(type, tuple(Evaluate(at, argument) for argument in extra), Call(type, callee, fitted, at))


def _is_passed_as(argument: Expr, parameter: Type, machine: Machine) -> bool:
    """Whether a function finds the argument where it looks for it, although the call saw no prototype."""
    given, taken = promoted(argument.type), promoted(parameter)
    if given == taken:
        return True
    if isinstance(given, (Integer, Pointer)) and isinstance(taken, (Integer, Pointer)):
        is_zero = (
            isinstance(argument, Constant)
            and argument.value == 0
            and machine.size_of(taken) == machine.pointer_bits // 8
        )
        return is_zero or machine.size_of(given) == machine.size_of(taken)
    return isinstance(given, Float) and isinstance(taken, Float) and given.bits == taken.bits
