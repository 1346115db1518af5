"""GCC's built-in functions become plain expressions, models in C, or the library's functions of the same name.

Needs: a unit that is not yet sequenced, as the models and the expressions that it puts in have side effects.
Guarantees: each built-in function that is left is dealt with by a later pass or by a prover, or counts as unknown.
"""

import math
import re
from collections.abc import Callable

from verijury.c.analysis import library
from verijury.c.frontend import build
from verijury.c.frontend.calls import call
from verijury.c.frontend.tree import (
    Binary,
    Call,
    Compound,
    Constant,
    Decay,
    Declare,
    Evaluate,
    Expr,
    Function,
    If,
    Statement,
    String,
    Undefined,
    Unit,
)
from verijury.c.frontend.types import BOOL, INT, UINT64, VOID, Integer, Type, target_of
from verijury.c.frontend.walk import external_called, rewrite_expressions, uncast, with_operands

_ON_BITS = r"(clz|ctz|popcount|parity|ffs|clrsb)(?:l|ll)?"
_BYTE_SWAPS = ("bswap16", "bswap32", "bswap64")
_WITH_OVERFLOW = r"[su]?(add|sub|mul)(?:l|ll)?_overflow"
_OPERATORS = {"add": "+", "sub": "-", "mul": "*"}
#: Their value is their first argument. The other arguments are hints for the optimiser.
_WITH_HINTS = ("expect", "expect_with_probability", "assume_aligned")
#: For these, the built-in function is only another name.
_OF_THE_LIBRARY = (library.NATIVE | library.HALTING.keys()) - library.EXACT - {"alloca"} - library.VARIADICS


def lower_builtins(unit: Unit, import_model: Callable[[str], Function], *, is_competition: bool) -> None:
    assert not unit.is_sequenced
    if not any(name.startswith("__builtin_") for name in unit.functions):
        return
    builtins = _Builtins(unit, import_model, is_competition=is_competition)

    def lowered(expression: Expr) -> Expr:
        expression = with_operands(expression, lowered)
        name = external_called(expression)
        if isinstance(expression, Call) and name.startswith("__builtin_"):
            return builtins.lowered(library.base_name(name), expression)
        return expression

    rewrite_expressions(unit, lowered)


class _Builtins:
    def __init__(self, unit: Unit, import_model: Callable[[str], Function], *, is_competition: bool) -> None:
        self._unit = unit
        self._import_model = import_model
        self._is_competition = is_competition

    def lowered(self, name: str, site: Call) -> Expr:
        """`name` is without `__builtin_`."""
        if name in _WITH_HINTS:
            return self._without_hints(name, site)
        if name == "prefetch":
            return Compound(VOID, (Evaluate(site.at, site.arguments[0]),), None)
        if name == "unreachable" and not self._is_competition:
            return Compound(VOID, (Undefined(site.at, "a __builtin_unreachable that is reached"),), None)
        if name in ("inf", "inff", "huge_val", "huge_valf"):
            return Constant(site.type, math.inf)
        if name in ("nan", "nanf"):
            return _nan(site)
        if name in _BYTE_SWAPS:
            return self._on_bits("bswap", site)
        if operation := re.fullmatch(_ON_BITS, name):
            return self._on_bits(operation[1], site)
        if operation := re.fullmatch(_WITH_OVERFLOW, name):
            return self._with_overflow(_OPERATORS[operation[1]], site)
        if name in _OF_THE_LIBRARY:
            return self._of_the_library(name, site)
        return site

    def _without_hints(self, name: str, site: Call) -> Expr:
        value, *hints = site.arguments
        if all(isinstance(hint, Constant) for hint in hints):
            return value
        # A hint that is no constant must still be evaluated.
        return self._modelled("expect", site, value, hints[0]) if name == "expect" else site

    def _modelled(self, name: str, site: Call, *arguments: Expr) -> Expr:
        model = self._import_model(name)
        pairs = zip(arguments, model.type.parameters or (), strict=True)
        fitted = tuple(build.converted(argument, type) for argument, type in pairs)
        return build.converted(Call(model.type.result, build.function_address(model), fitted, site.at), site.type)

    def _on_bits(self, name: str, site: Call) -> Expr:
        """Each model takes 64 bits, and the width of the argument."""
        at = site.at
        (argument,) = site.arguments
        assert isinstance(argument.type, Integer)
        value = build.name(build.temporary(argument.type))
        before: list[Statement] = [Declare(at, value.variable, argument)]
        if name in ("clz", "ctz"):
            before.append(If(at, build.negation(value), (Undefined(at, f"__builtin_{name} of 0"),)))
        zero_extended = build.converted(build.converted(value, argument.type.unsigned), UINT64)
        result = self._modelled(name, site, zero_extended, Constant(INT, argument.type.bits))
        return Compound(site.type, tuple(before), result)

    def _with_overflow(self, operator: str, site: Call) -> Expr:
        """The exact result is computed in a type of twice the width."""
        left, right, pointer = site.arguments
        result_type = target_of(pointer.type)
        wide = self._exact_type(operator, left.type, right.type, result_type)
        if wide is None:
            return build.gap(site.type, "a check for overflow in a type of this width", site.at)
        exact = build.name(build.temporary(wide))
        computed = Binary(wide, operator, build.converted(left, wide), build.converted(right, wide))
        # As operands of one assignment, the three arguments stay unordered.
        stored = build.assignment(build.dereference(pointer), build.assignment(exact, computed))
        truncated = build.converted(build.converted(exact, result_type), wide)
        overflows = build.converted(build.binary("!=", truncated, exact), site.type)
        return Compound(site.type, (Declare(site.at, exact.variable), Evaluate(site.at, stored)), overflows)

    def _exact_type(self, operator: str, left: Type, right: Type, result: Type) -> Integer | None:
        """None if the machine has no type that is wide enough."""
        if not (isinstance(left, Integer) and isinstance(right, Integer) and isinstance(result, Integer)):
            return None
        bits = 2 * max(INT.bits, left.bits, right.bits, result.bits)
        if BOOL in (left, right, result) or bits > 2 * self._unit.machine.pointer_bits:
            return None
        # Only the product of two unsigned numbers may need the highest bit.
        return Integer(bits, is_signed=operator != "*" or left.is_signed or right.is_signed)

    def _of_the_library(self, name: str, site: Call) -> Expr:
        signature = self._unit.functions[f"__builtin_{name}"].type
        if signature.parameters is None:
            signature = signature._replace(parameters=tuple(argument.type for argument in site.arguments))
        function = self._unit.functions.setdefault(name, Function(name, signature, site.at))
        if function.body is not None:
            return site
        callee = build.function_address(function)
        library_call = call(function.type.result, callee, site.arguments, site.at, self._unit.machine)
        if site.type == VOID:
            return library_call
        if library_call.type == VOID:
            # Clang takes a built-in function that it does not know to return an int.
            return Compound(site.type, (Evaluate(site.at, library_call),), build.zero(site.type))
        return build.converted(library_call, site.type)


def _nan(site: Call) -> Expr:
    match uncast(site.arguments[0]):
        case Decay(_, String(units=(0,))):
            return Constant(site.type, math.nan)
    return build.gap(site.type, "a NaN with a payload", site.at)
