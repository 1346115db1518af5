"""Conversions, both written and implicit."""

from verijury.c.frontend import build
from verijury.c.frontend.importer import libclang
from verijury.c.frontend.importer.cursors import unwrapped
from verijury.c.frontend.importer.libclang import Cursor, Kind
from verijury.c.frontend.importer.reading import Reading
from verijury.c.frontend.tree import Braces, Cast, Compound, Constant, Evaluate, Expr, FunctionAddress, Literal
from verijury.c.frontend.types import (
    VOID,
    Array,
    Float,
    Integer,
    Opaque,
    Pointer,
    Record,
    Type,
    decayed,
    is_function_pointer,
)

OUT_OF_RANGE = "a constant that is out of range for its integer type"


def is_out_of_range(real: float | None, type: Type) -> bool:
    return (
        real is not None and isinstance(type, Integer) and type.bits > 1 and not type.least - 1 < real < type.most + 1
    )


class Conversions(Reading):
    def _conversion(self, cursor: Cursor, inner: Cursor) -> Expr:
        """An implicit one. `__func__` looks the same, and is an array."""
        operand, written = self.expression(inner), self.types.of_cursor(cursor)
        if inner.kind == Kind.STRING and isinstance(written, Array):
            return operand
        type = decayed(written)
        if gap := self._checked_width(cursor, operand):
            return gap
        if operand.type == type:
            return self._opaque(cursor, type) or operand
        if isinstance(operand, FunctionAddress) and is_function_pointer(type) and inner.kind == Kind.NAME:
            # A declaration may say less than the definition does.
            return operand
        return self._converted(cursor, inner, operand, type)

    def _converted(self, cursor: Cursor, inner: Cursor, operand: Expr, type: Type) -> Expr:
        if self.source.enumerations.is_settled_by(inner, type):
            operand = self._constant(inner)
        if type == VOID:
            return Compound(VOID, (Evaluate(self.at, operand),), None)
        if isinstance(operand.type, Opaque) and unwrapped(inner).kind == Kind.FLOATING:
            # As in the definition of DBL_MAX.
            return self._constant(cursor)
        if gap := self._opaque(cursor, operand.type, type):
            return gap
        if isinstance(type, Record) and operand.type != type:
            field = next(field for field in type.members if field.type == decayed(operand.type))
            return Literal(type, Braces(type, (field,), (build.converted(operand, field.type),)))
        if isinstance(operand.type, Array):
            operand = build.decay(operand)
        if isinstance(operand, Constant) and isinstance(operand.type, Float) and is_out_of_range(operand.value, type):
            return self._gap(cursor, OUT_OF_RANGE)
        is_to_number = isinstance(operand.type, Pointer) and isinstance(type, Integer) and type.bits > 1
        if is_to_number or (isinstance(operand.type, Integer) and isinstance(type, Pointer)):
            return self._address_as_number(cursor, operand, type)
        return build.converted(operand, type)

    def _address_as_number(self, cursor: Cursor, operand: Expr, type: Type) -> Expr:
        """GCC extends the sign of an address. A prover numbers objects in the high bits, which must not be cut off."""
        if isinstance(operand, Constant):
            assert isinstance(operand.value, int)
            if isinstance(type, Integer):
                return Constant(type, type.wrapped(self.machine.difference_type.wrapped(operand.value)))
            return Constant(type, self.machine.size_type.wrapped(operand.value))
        number = type if isinstance(type, Integer) else operand.type
        assert isinstance(number, Integer)
        if number.bits == self.machine.pointer_bits:
            return Cast(type, operand)
        value = build.converted(Cast(self.machine.difference_type, operand), type)
        if isinstance(type, Integer) and number.bits < self.machine.pointer_bits:
            doubt = build.gap(VOID, "a cast of a pointer to a smaller integer", self.source.at(cursor))
            return Compound(type, (Evaluate(self.at, doubt),), value)
        return value

    def _cast(self, cursor: Cursor) -> Expr:
        *written, inner = libclang.children(cursor)
        before = self.types.variable_arrays
        type = self._value_type(cursor)
        if self.types.variable_arrays != before and self._has_side_effects(written):
            return self._gap(cursor, "a side effect in the size of an array")
        return self._converted(cursor, inner, self.expression(inner), type)
