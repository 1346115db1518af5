"""GCC's built-in functions become plain expressions, models in C, or the library's functions of the same name."""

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
    String,
    Undefined,
    Unit,
)
from verijury.c.frontend.types import BOOL, INT, VOID, Integer, Pointer
from verijury.c.frontend.walk import external_called, rewrite_expressions, uncast, with_operands

_WORD = Integer(64, False)
_BITS = re.compile(r"(clz|ctz|popcount|parity|ffs|clrsb)(?:l|ll)?|(bswap)(?:16|32|64)")
_OVERFLOW = re.compile(r"[su]?(add|sub|mul)(?:l|ll)?_overflow")
_OPERATORS = {"add": "+", "sub": "-", "mul": "*"}
#: For these, the built-in function is only another name.
_OF_THE_LIBRARY = (library.NATIVE | library.HALTING.keys()) - library.EXACT - {"alloca"} - library.VARIADICS


def lower_builtins(unit: Unit, model: Callable[[str], Function], is_competition: bool) -> None:
    if not any(name.startswith("__builtin_") for name in unit.functions):
        return
    builtins = _Builtins(unit, model, is_competition)

    def lowered(expression: Expr) -> Expr:
        expression = with_operands(expression, lowered)
        if isinstance(expression, Call) and (name := external_called(expression)).startswith("__builtin_"):
            return builtins.lowered(library.base_name(name), expression)
        return expression

    rewrite_expressions(unit, lowered)


class _Builtins:
    def __init__(self, unit: Unit, model: Callable[[str], Function], is_competition: bool) -> None:
        self._unit, self._model, self._is_competition = unit, model, is_competition

    def lowered(self, name: str, site: Call) -> Expr:
        first, others = site.arguments[:1], site.arguments[1:]
        if name in ("expect", "expect_with_probability", "assume_aligned"):
            if all(isinstance(one, Constant) for one in others):
                return first[0]
            return self._modelled("expect", site, *site.arguments[:2]) if name == "expect" else site
        if name == "prefetch":
            return Compound(VOID, (Evaluate(site.at, first[0]),), None)
        if name == "unreachable" and not self._is_competition:
            return Compound(VOID, (Undefined(site.at, "a __builtin_unreachable that is reached"),), None)
        if name in ("inf", "inff", "huge_val", "huge_valf"):
            return Constant(site.type, math.inf)
        if name in ("nan", "nanf"):
            text = uncast(first[0])
            is_empty = isinstance(text, Decay) and isinstance(text.array, String) and text.array.units == (0,)
            return Constant(site.type, math.nan) if is_empty else build.gap(site.type, "a NaN with a payload", site.at)
        if found := _BITS.fullmatch(name):
            return self._on_bits(found[1] or found[2], site)
        if found := _OVERFLOW.fullmatch(name):
            return self._with_overflow(_OPERATORS[found[1]], site)
        if name in _OF_THE_LIBRARY:
            return self._of_the_library(name, site)
        return site

    def _modelled(self, name: str, site: Call, *arguments: Expr) -> Expr:
        function = self._model(name)
        fitted = [build.converted(*pair) for pair in zip(arguments, function.type.parameters or (), strict=True)]
        return build.converted(
            Call(function.type.result, build.function_address(function), tuple(fitted), site.at), site.type
        )

    def _on_bits(self, name: str, site: Call) -> Expr:
        """Each model takes 64 bits, and the width of the argument."""
        (argument,), at = site.arguments, site.at
        assert isinstance(argument.type, Integer)
        value = build.name(build.temporary(argument.type))
        bits = build.converted(build.converted(value, Integer(argument.type.bits, False)), _WORD)
        result = self._modelled(name, site, bits, Constant(INT, argument.type.bits))
        before = [Declare(at, value.variable, argument)]
        if name not in ("clz", "ctz"):
            return Compound(site.type, tuple(before), result)
        return Compound(
            site.type, (*before, If(at, build.negation(value), (Undefined(at, f"__builtin_{name} of 0"),))), result
        )

    def _with_overflow(self, operator: str, site: Call) -> Expr:
        """The exact result is computed in a type of twice the width."""
        left, right, pointer = site.arguments
        assert isinstance(pointer.type, Pointer)
        types = [one for one in (left.type, right.type, pointer.type.target) if isinstance(one, Integer)]
        bits = 2 * max(INT.bits, *(one.bits for one in types))
        if len(types) != 3 or BOOL in types or bits > 2 * self._unit.machine.pointer_bits:
            return build.gap(site.type, "a check for overflow in a type of this width", site.at)
        wide = Integer(bits, operator != "*" or types[0].is_signed or types[1].is_signed)
        exact = build.name(build.temporary(wide))
        computed = Binary(wide, operator, build.converted(left, wide), build.converted(right, wide))
        cut = build.converted(exact, types[2])
        # As operands of one assignment, the three arguments stay unordered.
        stored = build.assignment(build.dereference(pointer), build.assignment(exact, computed))
        overflows = build.converted(build.binary("!=", build.converted(cut, wide), exact), site.type)
        return Compound(site.type, (Declare(site.at, exact.variable), Evaluate(site.at, stored)), overflows)

    def _of_the_library(self, name: str, site: Call) -> Expr:
        signature = self._unit.functions[f"__builtin_{name}"].type
        if signature.parameters is None:
            signature = signature._replace(parameters=tuple(argument.type for argument in site.arguments))
        function = self._unit.functions.setdefault(name, Function(name, signature, site.at))
        if function.body is not None:
            return site
        made = call(function.type.result, build.function_address(function), site.arguments, site.at, self._unit.machine)
        if made.type == VOID != site.type:
            # Clang takes a built-in function that it does not know to return an int.
            return Compound(site.type, (Evaluate(site.at, made),), build.zero(site.type))
        return build.converted(made, site.type) if site.type != VOID else made
