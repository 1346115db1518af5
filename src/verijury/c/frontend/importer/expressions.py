"""Clang's expressions as Verijury's."""

from abc import abstractmethod
from collections.abc import Callable

from verijury.c.frontend import build
from verijury.c.frontend.calls import call
from verijury.c.frontend.importer import libclang
from verijury.c.frontend.importer.conversions import Conversions
from verijury.c.frontend.importer.cursors import expressions_among, unwrapped
from verijury.c.frontend.importer.enumerations import UNSETTLED
from verijury.c.frontend.importer.initialisers import Initialisers, path_to
from verijury.c.frontend.importer.libclang import Cursor, Kind
from verijury.c.frontend.importer.operators import Operators
from verijury.c.frontend.importer.sizes import size_in_a_run, type_of_size
from verijury.c.frontend.importer.source import Source
from verijury.c.frontend.importer.strings import string
from verijury.c.frontend.importer.symbols import Symbols
from verijury.c.frontend.tree import Call, Expr, FunctionAddress, Literal, Unsupported
from verijury.c.frontend.types import INT, VOID, Array, Integer, Opaque, Pointer, promoted

VA_ARG = "__builtin_va_arg"


class Expressions(Conversions, Operators):
    def __init__(self, source: Source, symbols: Symbols) -> None:
        super().__init__(source, symbols)
        self.initialisers = Initialisers(source, self.expression)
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

    def _parenthesised(self, cursor: Cursor) -> Expr:
        return self.expression(libclang.children(cursor)[0])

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
            is_unsettled = self.source.enumerations.later_type(cursor) is not None
            return self._gap(cursor, UNSETTLED) if is_unsettled else self._constant(cursor)
        raise Unsupported("a parameter that is used outside its function's body", self.source.at(cursor))

    def _unexposed(self, cursor: Cursor) -> Expr:
        operands = libclang.children(cursor)
        if len(operands) == 1 and libclang.is_same_place(cursor, operands[0]):
            return self._conversion(cursor, operands[0])
        text = self.source.text_of(cursor)
        values = expressions_among(operands)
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
        base, subscript = [self._array_or_value(operand) for operand in libclang.children(cursor)]
        if isinstance(base.type, Integer):
            base, subscript = subscript, base
        if isinstance(base.type, Opaque):
            raise Unsupported(f"a value of type {base.type.name}", self.source.at(cursor))
        return build.index(base, build.converted(subscript, promoted(subscript.type)))

    def _array_or_value(self, cursor: Cursor) -> Expr:
        """To index an array does not make a pointer to it."""
        inner = unwrapped(cursor)
        is_place = inner.kind in (Kind.NAME, Kind.MEMBER, Kind.SUBSCRIPT)
        is_array = is_place and isinstance(self.types.of_cursor(inner), Array)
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
        arguments = [self.expression(argument) for argument in given]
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

    def _compound_literal(self, cursor: Cursor) -> Expr:
        type = self.types.of_cursor(cursor)
        if isinstance(type, Opaque):
            raise Unsupported(f"a value of type {type.name}", self.source.at(cursor))
        is_const = bool(libclang.is_const(libclang.canonical(libclang.type_of(cursor))))
        return Literal(type, self.initialisers.value(libclang.children(cursor)[-1], type), is_const)

    def _generic(self, cursor: Cursor) -> Expr:
        """Clang's interface does not say which association is chosen, but the result has that one's type."""
        type = _identity_of_type(cursor)
        _, *associations = expressions_among(libclang.children(cursor))
        fitting = [association for association in associations if _identity_of_type(association) == type]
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


def _identity_of_type(expression: Cursor) -> int:
    return int(libclang.canonical(libclang.type_of(expression)).identity)
