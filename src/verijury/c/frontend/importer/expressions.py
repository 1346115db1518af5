"""Clang's expressions as Verijury's."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from verijury.c.frontend import build
from verijury.c.frontend.calls import call
from verijury.c.frontend.importer import libclang
from verijury.c.frontend.importer.cursors import unwrapped
from verijury.c.frontend.importer.initialisers import Initialisers, path_to
from verijury.c.frontend.importer.libclang import BINARY_OPERATORS, UNARY_OPERATORS, Cursor, Kind
from verijury.c.frontend.importer.sizes import size_in_a_run, type_of_size
from verijury.c.frontend.importer.source import Source
from verijury.c.frontend.importer.strings import string
from verijury.c.frontend.importer.symbols import Symbols
from verijury.c.frontend.tree import (
    NOWHERE,
    Assignment,
    Binary,
    Braces,
    Call,
    Cast,
    Compound,
    Conditional,
    Constant,
    Declare,
    Dereference,
    Evaluate,
    Expr,
    FunctionAddress,
    Index,
    Literal,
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
    Opaque,
    Pointer,
    Record,
    Signature,
    Type,
    decayed,
    promoted,
)
from verijury.c.frontend.walk import parts, uncast

VA_ARG = "__builtin_va_arg"


class Expressions(ABC):
    """An expression that core C cannot express becomes a gap. If not even that can stand for it, `Unsupported`."""

    def __init__(self, source: Source, symbols: Symbols) -> None:
        self.source, self.symbols, self.types = source, symbols, source.types
        self.machine = symbols.unit.machine
        self.initialisers = Initialisers(source, self.expression)
        #: The offset of the statement that is being read.
        self.at = NOWHERE
        #: Whether it is the initial value of a static variable that is being read.
        self.is_static = False
        self._readers: dict[int, Callable[[Cursor], Expr]] = {
            Kind.UNEXPOSED: self._unexposed,
            Kind.NAME: self._name,
            Kind.MEMBER: self._member,
            Kind.CALL: self._call,
            Kind.INTEGER: self._constant,
            Kind.FLOATING: self._constant,
            Kind.CHARACTER: self._constant,
            Kind.STRING: self._string,
            Kind.PARENTHESES: self._parenthesised,
            Kind.UNARY: self._unary,
            Kind.SUBSCRIPT: self._subscript,
            Kind.BINARY: self._binary,
            Kind.COMPOUND_ASSIGNMENT: self._compound_assignment,
            Kind.CONDITIONAL: self._conditional,
            Kind.CAST: self._cast,
            Kind.COMPOUND_LITERAL: self._compound_literal,
            Kind.LABEL_ADDRESS: self.label_address,
            Kind.STATEMENT_EXPRESSION: self.statement_expression,
            Kind.GENERIC: self._generic,
            Kind.SIZEOF: self._sizeof,
        }

    @abstractmethod
    def label_address(self, cursor: Cursor) -> Expr: ...

    @abstractmethod
    def statement_expression(self, cursor: Cursor) -> Expr: ...

    def expression(self, cursor: Cursor) -> Expr:
        return self._readers.get(cursor.kind, self._unknown)(cursor)

    def _value_type(self, cursor: Cursor) -> Type:
        return decayed(self.types.of_cursor(cursor))

    def _gap(self, cursor: Cursor, what: str) -> Expr:
        return build.gap(self._value_type(cursor), what, self.source.at(cursor))

    def _opaque(self, cursor: Cursor, *types: Type) -> Expr | None:
        """The gap for an operation on values of these types, if no prover is trusted with one of them."""
        for type in types:
            if isinstance(type, Opaque):
                return self._gap(cursor, f"a value of type {type.name}")
        return None

    def _unknown(self, cursor: Cursor) -> Expr:
        start = " ".join(self.source.text_of(cursor)[:40].decode("latin-1").split())
        return self._gap(cursor, f"an expression of an unknown kind, `{start}`")

    def _parenthesised(self, cursor: Cursor) -> Expr:
        return self.expression(libclang.children(cursor)[0])

    def _constant(self, cursor: Cursor) -> Expr:
        return (
            self.folded(cursor, self.types.of_cursor(cursor))
            or self._opaque(cursor, self.types.of_cursor(cursor))
            or self._unknown(cursor)
        )

    def folded(self, cursor: Cursor, type: Type) -> Constant | None:
        """The value of an expression without side effects, if clang can compute it."""
        value = libclang.evaluated(cursor)
        if isinstance(type, Integer) and isinstance(value, int) and type.bits <= 64:
            return Constant(type, type.wrapped(value))
        return Constant(type, value) if isinstance(type, Float) and isinstance(value, float) else None

    def _string(self, cursor: Cursor) -> Expr:
        type = self.types.of_cursor(cursor)
        assert isinstance(type, Array)
        assert isinstance(type.element, Integer)
        literal = string(spelling := libclang.spelling(cursor), type.element)
        if spelling.startswith("u8") and min(literal.units) < 0:
            raise Unsupported("a UTF-8 string, whose type depends on the dialect", self.source.at(cursor))
        return literal

    def _name(self, cursor: Cursor) -> Expr:
        declaration = libclang.referenced(cursor)
        if variable := self.source.locals.get(declaration.declaration):
            return build.name(variable)
        if declaration.kind == Kind.VARIABLE:
            return build.name(self.symbols.variable(libclang.spelling(declaration), self.source, declaration))
        if declaration.kind == Kind.FUNCTION:
            function = self.symbols.function(libclang.spelling(declaration), self.source, declaration)
            function.is_addressed = True
            return build.function_address(function)
        if declaration.kind == Kind.ENUMERATOR:
            return self._constant(cursor)
        raise Unsupported("a parameter that is used outside its function's body", self.source.at(cursor))

    def _unexposed(self, cursor: Cursor) -> Expr:
        operands = libclang.children(cursor)
        if len(operands) == 1 and libclang.is_same_place(cursor, operands[0]):
            return self._conversion(cursor, operands[0])
        text = self.source.text_of(cursor)
        values = [one for one in operands if one.kind in Kind.EXPRESSIONS]
        if len(operands) == 4 and unwrapped(operands[0]).statement == unwrapped(operands[2]).statement:
            return self._conditional_without_middle(cursor, operands[0], operands[3])
        if text.startswith(b"__builtin_choose_expr"):
            if (choice := libclang.evaluated(values[0])) is None:
                raise Unsupported("a __builtin_choose_expr on what the compiler knows", self.source.at(cursor))
            return self.expression(values[1] if choice else values[2])
        if text.startswith(VA_ARG.encode()):
            type = self.types.of_cursor(cursor)
            callee = build.function_address(build.declared(self.symbols.unit, VA_ARG))
            return Call(type, callee, (self.expression(values[-1]),), self.source.at(cursor))
        if text.startswith((b"__builtin_offsetof", b"__builtin_types_compatible_p")):
            return self._constant(cursor)
        return self._unknown(cursor)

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
        if isinstance(operand, FunctionAddress) and _is_function_pointer(type) and inner.kind == Kind.NAME:
            # A declaration may say less than the definition does.
            return operand
        return self._converted(cursor, inner, operand, type)

    def _converted(self, cursor: Cursor, inner: Cursor, operand: Expr, type: Type) -> Expr:
        if type == VOID:
            return Compound(VOID, (Evaluate(self.at, operand),), None)
        if isinstance(operand.type, Opaque) and unwrapped(inner).kind == Kind.FLOATING:
            # As in the definition of DBL_MAX.
            return self._constant(cursor)
        if gap := self._opaque(cursor, operand.type, type):
            return gap
        if isinstance(type, Record) and operand.type != type:
            field = next(field for field in type.fields or () if field.type == decayed(operand.type))
            return Literal(type, Braces(type, (field,), (build.converted(operand, field.type),)))
        if isinstance(operand.type, Array):
            operand = build.decay(operand)
        if (
            isinstance(operand, Constant)
            and isinstance(operand.type, Float)
            and isinstance(type, Integer)
            and type.bits > 1
            and not type.least - 1 < operand.value < type.most + 1
        ):
            return self._gap(cursor, "a constant that is out of range for its integer type")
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

    def _has_side_effects(self, cursors: list[Cursor]) -> bool:
        expressions = [self.expression(one) for one in cursors if one.kind in Kind.EXPRESSIONS]
        return any(isinstance(part, (Assignment, Update, Call, Compound)) for one in expressions for part in parts(one))

    def _member(self, cursor: Cursor) -> Expr:
        whole = self.expression(libclang.children(cursor)[0])
        if isinstance(whole.type, Pointer):
            whole = build.dereference(whole)
        if isinstance(whole.type, Opaque):
            raise Unsupported(f"a value of type {whole.type.name}", self.source.at(cursor))
        declaration = libclang.referenced(cursor).declaration
        if declaration not in self.types.fields:
            raise Unsupported("a member that clang does not name", self.source.at(cursor))
        path = path_to(whole.type, self.types.fields[declaration])
        assert path
        for field in path:
            whole = build.member(whole, field)
        return whole

    def _subscript(self, cursor: Cursor) -> Expr:
        base, subscript = [self._array_or_value(one) for one in libclang.children(cursor)]
        if isinstance(base.type, Integer):
            base, subscript = subscript, base
        if isinstance(base.type, Opaque):
            raise Unsupported(f"a value of type {base.type.name}", self.source.at(cursor))
        return build.index(base, build.converted(subscript, promoted(subscript.type)))

    def _array_or_value(self, cursor: Cursor) -> Expr:
        """To index an array does not make a pointer to it."""
        inner = unwrapped(cursor)
        is_array = inner.kind in (Kind.NAME, Kind.MEMBER, Kind.SUBSCRIPT) and isinstance(
            self.types.of_cursor(inner), Array
        )
        return self.expression(inner if is_array else cursor)

    def _call(self, cursor: Cursor) -> Expr:
        function, *given = libclang.children(cursor)
        declaration = libclang.referenced(named) if (named := unwrapped(function)).kind == Kind.NAME else None
        if declaration and declaration.kind == Kind.FUNCTION:
            name = libclang.spelling(declaration)
            if name in ("__builtin_constant_p", "__builtin_classify_type"):
                return self._question_to_the_compiler(cursor, name, given[0])
            callee: Expr = build.function_address(self.symbols.function(name, self.source, declaration))
        else:
            callee = self.expression(function)
        arguments = [self.expression(one) for one in given]
        if isinstance(callee, FunctionAddress) and callee.function.name.startswith("__builtin_va_"):
            # They take a list by reference, which C has no type for.
            return Call(VOID, callee, tuple(arguments), self.source.at(cursor))
        return call(self._value_type(cursor), callee, arguments, self.source.at(cursor), self.machine)

    def _question_to_the_compiler(self, cursor: Cursor, name: str, argument: Cursor) -> Expr:
        """Neither evaluates its argument. What is constant depends on the optimiser, unless it is plainly so."""
        if name == "__builtin_classify_type" or self.is_static or build.value_of(self.expression(argument)) is not None:
            return self._constant(cursor)
        either = build.function_address(self.symbols.model("either"))
        return Call(INT, either, (), self.source.at(cursor))

    def _unary(self, cursor: Cursor) -> Expr:
        operator = UNARY_OPERATORS[libclang.unary_operator(cursor)]
        operand = self.expression(libclang.children(cursor)[0])
        if operator == "__extension__":
            return operand
        if operator == "&":
            return self._address(cursor, operand)
        if operator == "*":
            return operand if _is_function_pointer(operand.type) else build.dereference(operand)
        if operator in ("__real__", "__imag__"):
            raise Unsupported("a complex number", self.source.at(cursor))
        if gap := self._opaque(cursor, operand.type):
            return gap
        if operator in ("-", "~", "+") and (gap := self._promoted_otherwise(cursor, operand)):
            return gap
        if "x" in operator:
            one = Constant(operand.type, 1.0) if isinstance(operand.type, Float) else build.ONE
            step = one if isinstance(operand.type, Pointer) else build.converted(one, build.promoted_type(operand))
            return self._update(cursor, operand, operator[1], step, operator.startswith("x"))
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
        if _is_function_pointer(type):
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
        target, operand = [self.expression(one) for one in libclang.children(cursor)]
        gap = self._opaque(cursor, target.type, operand.type) or self._promoted_otherwise(cursor, operand)
        return gap or self._update(cursor, target, operator, operand, False)

    def _update(self, cursor: Cursor, target: Expr, operator: str, operand: Expr, gives_old_value: bool) -> Expr:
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

    def _checked_width(self, cursor: Cursor, target: Expr) -> Expr | None:
        if (
            isinstance(target, Member)
            and isinstance(target.type, Integer)
            and INT.bits < (target.field.width or 0) < target.type.bits
        ):
            return self._gap(cursor, "a bit-field wider than int, with which GCC computes in its own width")
        return None

    def _conditional(self, cursor: Cursor) -> Expr:
        condition, then, otherwise = [self.expression(one) for one in libclang.children(cursor)]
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

    def _compound_literal(self, cursor: Cursor) -> Expr:
        type = self.types.of_cursor(cursor)
        if isinstance(type, Opaque):
            raise Unsupported(f"a value of type {type.name}", self.source.at(cursor))
        is_const = bool(libclang.is_const(libclang.canonical(libclang.type_of(cursor))))
        return Literal(type, self.initialisers.value(libclang.children(cursor)[-1], type), is_const)

    def _generic(self, cursor: Cursor) -> Expr:
        """Clang's interface does not say which association is chosen, but the result has that one's type."""
        type = libclang.canonical(libclang.type_of(cursor)).identity
        _, *associations = [one for one in libclang.children(cursor) if one.kind in Kind.EXPRESSIONS]
        fitting = [one for one in associations if libclang.canonical(libclang.type_of(one)).identity == type]
        if len(fitting) == 1:
            return self.expression(fitting[0])
        if not self._has_side_effects(fitting) and (constant := self.folded(cursor, self.types.of_cursor(cursor))):
            return constant
        raise Unsupported("a _Generic with several results of one type", self.source.at(cursor))

    def _sizeof(self, cursor: Cursor) -> Expr:
        """`_Alignof` too."""
        written = libclang.children(cursor)
        text = self.source.text_of(cursor)
        if constant := self.folded(cursor, self.machine.size_type):
            assert isinstance(constant.value, int)
            is_size = text.startswith(b"sizeof")
            return constant._replace(
                size_of=type_of_size(constant.value, text, written, self.source, self.machine) if is_size else None
            )
        whole = written[-1] if len(written) == 1 else None
        is_operand = whole and (
            whole.kind == Kind.TYPE_REFERENCE or libclang.span(whole)[1] == libclang.span(cursor)[1]
        )
        if not whole or not is_operand or self._has_side_effects(written):
            return self._gap(cursor, "the size of this variable-length array type")
        return size_in_a_run(self.types.of_cursor(whole), self.machine)


def _is_function_pointer(type: Type) -> bool:
    return isinstance(type, Pointer) and isinstance(type.target, Signature)


def _with_a_size(pointer: Expr) -> Expr:
    """GNU C counts in bytes from a pointer to void or to a function."""
    has_no_size = pointer.type == Pointer(VOID) or _is_function_pointer(pointer.type)
    return build.converted(pointer, BYTE_POINTER) if has_no_size else pointer
