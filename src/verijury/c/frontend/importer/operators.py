"""The unary, binary and conditional operators."""

from verijury.c.frontend import build
from verijury.c.frontend.importer import libclang
from verijury.c.frontend.importer.libclang import BINARY_OPERATORS, UNARY_OPERATORS, Cursor
from verijury.c.frontend.importer.reading import Reading
from verijury.c.frontend.tree import (
    Assignment,
    Binary,
    Compound,
    Conditional,
    Constant,
    Declare,
    Dereference,
    Evaluate,
    Expr,
    Index,
    Member,
    Unary,
    Unsupported,
    Update,
)
from verijury.c.frontend.types import (
    BYTE_POINTER,
    INT,
    VOID,
    Array,
    Float,
    Integer,
    Pointer,
    decayed,
    is_function_pointer,
    promoted,
)
from verijury.c.frontend.walk import uncast


class Operators(Reading):
    def _unary(self, cursor: Cursor) -> Expr:
        operator = UNARY_OPERATORS[libclang.unary_operator(cursor)]
        operand = self.expression(libclang.children(cursor)[0])
        if operator == "__extension__":
            return operand
        if operator == "&":
            return self._address(cursor, operand)
        if operator == "*":
            return operand if is_function_pointer(operand.type) else build.dereference(operand)
        if operator in ("__real__", "__imag__"):
            raise Unsupported("a complex number", self.source.at(cursor))
        if gap := self._opaque(cursor, operand.type):
            return gap
        if operator in ("-", "~", "+") and (gap := self._promoted_otherwise(cursor, operand)):
            return gap
        if "x" in operator:
            # It is one of `x++`, `x--`, `++x` and `--x`.
            return self._update(cursor, operand, operator[1], _step(operand), gives_old_value=operator.startswith("x"))
        if operator == "+":
            return operand
        if (
            operator == "-"
            and isinstance(operand, Constant)
            and (isinstance(operand.type, Float) or operand.value >= 0)
        ):
            type = operand.type
            return Constant(type, type.wrapped(-int(operand.value)) if isinstance(type, Integer) else -operand.value)
        return Unary(INT if operator == "!" else operand.type, operator, operand)

    def _address(self, cursor: Cursor, place: Expr) -> Expr:
        type = self._value_type(cursor)
        if is_function_pointer(type):
            return place
        if (offset := self._constant_address(place)) is not None:
            return Constant(type, self.machine.size_type.wrapped(offset))
        return build.address(place)

    def _constant_address(self, place: Expr) -> int | None:
        """As in the old definition of `offsetof`, `&((type *) 0)->member`."""
        match place:
            case Dereference(_, Constant(_, int(address))):
                return address
            case Member(_, whole, field) if (start := self._constant_address(whole)) is not None:
                return start + field.offset // 8
            case Index(type, whole, Constant(_, int(count))) if isinstance(whole.type, Array):
                start, size = self._constant_address(whole), self.machine.size_of(type)
                return None if start is None or size is None else start + count * size
        return None

    def _binary(self, cursor: Cursor) -> Expr:
        operator = BINARY_OPERATORS[libclang.binary_operator(cursor)]
        first, second = libclang.children(cursor)
        left, right = self.expression(first), self.expression(second)
        if operator == ",":
            return Compound(right.type, (Evaluate(self.at, left),), right)
        if gap := self._opaque(cursor, left.type, right.type):
            return gap
        if operator != "=" and operator not in build.LOGICAL and (gap := self._promoted_otherwise(cursor, left, right)):
            return gap
        if operator == "=":
            return self._checked_width(cursor, left) or Assignment(left.type, left, build.converted(right, left.type))
        if operator in build.LOGICAL:
            return Binary(INT, operator, left, right)
        if operator == "+" and isinstance(right.type, Pointer):
            left, right = right, left
        if operator in build.COMPARISONS:
            return Binary(INT, operator, left, build.converted(right, left.type))
        if not isinstance(left.type, Pointer):
            return Binary(left.type, operator, left, right)
        pointer = _with_a_size(left)
        if isinstance(right.type, Pointer):
            return Binary(self.machine.difference_type, operator, pointer, build.converted(right, pointer.type))
        return build.converted(
            Binary(pointer.type, operator, pointer, build.converted(right, promoted(right.type))), left.type
        )

    def _compound_assignment(self, cursor: Cursor) -> Expr:
        operator = BINARY_OPERATORS[libclang.binary_operator(cursor)]
        target, operand = [self.expression(child) for child in libclang.children(cursor)]
        gap = self._opaque(cursor, target.type, operand.type) or self._promoted_otherwise(cursor, operand)
        return gap or self._update(cursor, target, operator, operand, gives_old_value=False)

    def _update(self, cursor: Cursor, target: Expr, operator: str, operand: Expr, *, gives_old_value: bool) -> Expr:
        if isinstance(target.type, Integer) and isinstance(operand.type, Pointer):
            return self._gap(cursor, "a pointer that is added to an integer variable")
        operand = build.converted(operand, promoted(operand.type))
        return self._checked_width(cursor, target) or Update(target.type, target, operator, operand, gives_old_value)

    def _promoted_otherwise(self, cursor: Cursor, *values: Expr) -> Expr | None:
        """GCC promotes the old value of a bit-field by its width, and clang by the type that it is declared with."""
        for value in map(uncast, values):
            while isinstance(value, Compound) and value.value:
                value = uncast(value.value)
            if (
                isinstance(value, Update)
                and value.gives_old_value
                and build.promoted_type(value.target) != promoted(value.type)
            ):
                return self._gap(cursor, "arithmetic on the old value of a bit-field that is stepped")
        return None

    def _conditional(self, cursor: Cursor) -> Expr:
        condition, then, otherwise = [self.expression(child) for child in libclang.children(cursor)]
        type = self._value_type(cursor)
        if gap := self._opaque(cursor, condition.type) or self._promoted_otherwise(cursor, then, otherwise):
            return gap
        if type != VOID:
            then, otherwise = build.converted(then, type), build.converted(otherwise, type)
        if isinstance(condition, Constant) and self.is_static:
            return then if condition.value else otherwise
        return Conditional(type, condition, then, otherwise)

    def _conditional_without_middle(self, cursor: Cursor, first: Cursor, last: Cursor) -> Expr:
        """GNU C's `a ?: b`."""
        value, type = self.expression(first), self._value_type(cursor)
        kept = build.temporary(decayed(value.type))
        choice = Conditional(
            type,
            build.name(kept),
            build.converted(build.name(kept), type),
            build.converted(self.expression(last), type),
        )
        return self._opaque(cursor, value.type, type) or Compound(
            type, (Declare(self.at, kept, build.converted(value, kept.type)),), choice
        )


def _step(target: Expr) -> Expr:
    """The 1 that `++` adds and `--` subtracts."""
    if isinstance(target.type, Pointer):
        return build.ONE
    step = Constant(target.type, 1.0) if isinstance(target.type, Float) else build.ONE
    return build.converted(step, build.promoted_type(target))


def _with_a_size(pointer: Expr) -> Expr:
    """GNU C counts in bytes from a pointer to void or to a function."""
    has_no_size = pointer.type == Pointer(VOID) or is_function_pointer(pointer.type)
    return build.converted(pointer, BYTE_POINTER) if has_no_size else pointer
