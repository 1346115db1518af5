"""The types of functions, variables and structs, as they are spelled."""

from collections.abc import Iterator
from contextlib import closing

from verijury.c.frontend.declared import COMPUTED, Part, Sort, Spelled
from verijury.c.frontend.importer import libclang
from verijury.c.frontend.importer.libclang import ClangType, Cursor, Kind, TranslationUnit, TypeKind
from verijury.c.frontend.importer.source import parse
from verijury.c.frontend.tree import NOWHERE, Unsupported
from verijury.c.frontend.types import Machine

_ARRAYS = (TypeKind.ARRAY, TypeKind.INCOMPLETE_ARRAY, TypeKind.VARIABLE_ARRAY)
_FUNCTIONS = (TypeKind.PROTOTYPED, TypeKind.UNPROTOTYPED)
_PLAIN = {TypeKind.VOID: Sort.VOID, TypeKind.BOOL: Sort.BOOL, TypeKind.FLOAT: Sort.FLOAT, TypeKind.DOUBLE: Sort.FLOAT}


def signature_alone(text: str, function: str, machine: Machine) -> Spelled:
    """The type of a function in a text that clang rejects. Raises `Unsupported` if it rejects that type too."""
    with closing(parse(text.encode("latin-1"), machine)) as parsed:
        functions = (cursor for cursor in libclang.children(parsed.root) if cursor.kind == Kind.FUNCTION)
        named = [cursor for cursor in functions if _name(cursor) == function]
        definitions = [cursor for cursor in named if libclang.is_definition(cursor)]
        if not definitions:
            raise _rejection(parsed, NOWHERE)
        return Speller(parsed).function(definitions[-1])


def _rejection(parsed: TranslationUnit, start: int) -> Unsupported:
    """For the first error from that offset on. The fault may also lie in an earlier declaration."""
    errors = [diagnostic for diagnostic in parsed.diagnostics() if diagnostic.is_error]
    if not errors:
        return Unsupported("a definition that clang does not find", start)
    error = next((error for error in errors if error.at >= start), errors[0])
    return Unsupported(f"code that clang rejects: {error.message}", error.at)


class Speller:
    """A method raises `Unsupported` only if clang rejects the type that is asked for, and not for a body."""

    def __init__(self, parsed: TranslationUnit) -> None:
        self._parsed = parsed
        #: Each struct, union and enumeration by the identity of its declaration.
        self._tagged: dict[int, Spelled] = {}

    def function(self, definition: Cursor) -> Spelled:
        numbers = range(libclang.parameter_count_of(self._valid(definition)))
        parameters = [self._parameter(libclang.parameter_of(definition, number)) for number in numbers]
        result = self._type(libclang.result_type(libclang.type_of(definition)))
        function = Spelled(Sort.FUNCTION, inner=result)
        function.parts = parameters
        function.is_variadic = bool(libclang.is_variadic(libclang.canonical(libclang.type_of(definition))))
        return function

    def variable(self, declaration: Cursor) -> Spelled:
        return self._named(self._type(libclang.type_of(self._valid(declaration))), declaration)

    def records(self, size: int) -> Iterator[Spelled]:
        """The structs and unions of this size that have a name at file scope. Each may come as its typedef."""
        for cursor in libclang.children(self._parsed.root):
            if cursor.kind in (Kind.STRUCT, Kind.UNION, Kind.TYPEDEF) and not libclang.is_invalid(cursor):
                type = libclang.type_of(cursor)
                if libclang.canonical(type).kind == TypeKind.RECORD and _size(type) == size:
                    spelled = self._type(type)
                    if spelled.name:
                        yield spelled

    def _named(self, type: Spelled, declaration: Cursor) -> Spelled:
        """A pointer to a function gets the names that its declaration gives to the parameters."""
        function = type
        while function.sort in (Sort.POINTER, Sort.QUALIFIER) and function.inner:
            function = function.inner
        if function.sort is Sort.FUNCTION:
            names = [_name(child) for child in libclang.children(declaration) if child.kind == Kind.PARAMETER]
            if len(names) == len(function.parts):
                for parameter, name in zip(function.parts, names, strict=True):
                    parameter.name = name
        return type

    def _parameter(self, cursor: Cursor) -> Part:
        written = libclang.type_of(self._valid(cursor))
        parameter = Part(_name(cursor), self._named(self._passed(written), cursor))
        array = libclang.canonical(written)
        parameter.is_written_as_array = array.kind in _ARRAYS
        if array.kind == TypeKind.ARRAY:
            parameter.written_length = libclang.array_length(array)
        elif array.kind == TypeKind.VARIABLE_ARRAY:
            parameter.written_length = _variable_length(cursor)
        return parameter

    def _passed(self, written: ClangType) -> Spelled:
        """A parameter that is written as an array or a function is a pointer."""
        type = self._type(written)
        kind = libclang.canonical(written).kind
        if kind in _FUNCTIONS:
            return Spelled(Sort.POINTER, inner=type)
        if kind not in _ARRAYS:
            return type
        qualifiers = []
        while type.sort is not Sort.ARRAY:
            assert type.inner
            if type.sort is Sort.QUALIFIER:
                qualifiers.append(type.name)
            type = type.inner
        element = type.inner
        for qualifier in qualifiers:
            element = Spelled(Sort.QUALIFIER, qualifier, inner=element)
        return Spelled(Sort.POINTER, inner=element)

    def _type(self, written: ClangType) -> Spelled:
        type = self._unqualified(written)
        if libclang.is_volatile(written):
            type = Spelled(Sort.QUALIFIER, "volatile", inner=type)
        if libclang.is_const(written):
            type = Spelled(Sort.QUALIFIER, "const", inner=type)
        return type

    def _unqualified(self, type: ClangType) -> Spelled:
        kind = type.kind
        if kind == TypeKind.ELABORATED:
            return self._type(libclang.named_type(type))
        if kind == TypeKind.ATOMIC:
            return self._type(libclang.atomic_value_type(type))
        if kind == TypeKind.TYPEDEF:
            typedef = self._valid(libclang.declaration_of(type))
            named = self._named(self._type(libclang.typedef_type(typedef)), typedef)
            return Spelled(Sort.TYPEDEF, _name(typedef), inner=named)
        if kind == TypeKind.POINTER:
            return Spelled(Sort.POINTER, size=_size(type), inner=self._type(libclang.pointee(type)))
        if kind in _ARRAYS:
            array = Spelled(Sort.ARRAY, size=_size(type), inner=self._type(libclang.element_type(type)))
            array.count = libclang.array_length(type) if kind == TypeKind.ARRAY else None
            return array
        if kind in _FUNCTIONS:
            return self._function_type(type)
        if kind in (TypeKind.RECORD, TypeKind.ENUM):
            return self._with_a_tag(type)
        if (canonical := libclang.canonical(type)).kind != kind:
            # As for `typeof`.
            return self._type(canonical)
        name = libclang.type_spelling(type).removeprefix("const ").removeprefix("volatile ")
        sort = Sort.INTEGER if kind in TypeKind.SIGNED or kind in TypeKind.UNSIGNED else _PLAIN.get(kind, Sort.OTHER)
        plain = Spelled(sort, name, _size(type))
        plain.is_signed = kind in TypeKind.SIGNED
        return plain

    def _function_type(self, type: ClangType) -> Spelled:
        function = Spelled(Sort.FUNCTION, inner=self._type(libclang.result_type(type)))
        if type.kind == TypeKind.PROTOTYPED:
            numbers = range(libclang.parameter_count(type))
            function.parts = [Part("", self._passed(libclang.parameter_type(type, number))) for number in numbers]
            function.is_variadic = bool(libclang.is_variadic(type))
        return function

    def _with_a_tag(self, type: ClangType) -> Spelled:
        declaration = self._valid(libclang.declaration_of(type))
        if declaration.declaration in self._tagged:
            return self._tagged[declaration.declaration]
        sort = {Kind.STRUCT: Sort.STRUCT, Kind.UNION: Sort.UNION, Kind.ENUM: Sort.ENUM}[declaration.kind]
        tagged = self._tagged[declaration.declaration] = Spelled(
            sort, _decoded(libclang.tag_of(declaration)), _size(type)
        )
        if tagged.size is None:
            return tagged
        if sort is Sort.ENUM:
            tagged.inner = self._type(libclang.enumeration_type(declaration))
            enumerators = [cursor for cursor in libclang.children(declaration) if cursor.kind == Kind.ENUMERATOR]
            tagged.constants = {_name(cursor): libclang.enumerator_value(cursor) for cursor in enumerators}
            return tagged
        for cursor in libclang.fields(type):
            name, width = _name(cursor), libclang.field_width(cursor)
            # Clang describes an anonymous member in words. A bit-field without a name is padding.
            name = "" if " " in name else name
            if name or width < 0:
                member = self._named(self._type(libclang.type_of(cursor)), cursor)
                tagged.parts.append(Part(name, member, width if width >= 0 else None))
                tagged.at = libclang.span(cursor)[0]
        return tagged

    def _valid(self, declaration: Cursor) -> Cursor:
        """Clang gives a declaration that it rejects some other type."""
        if libclang.is_invalid(declaration):
            raise _rejection(self._parsed, libclang.span(declaration)[0])
        return declaration


def _name(cursor: Cursor) -> str:
    return _decoded(libclang.spelling(cursor))


def _decoded(spelling: str) -> str:
    """Clang gives a name in UTF-8, however it is written."""
    return spelling.encode("latin-1").decode(errors="replace")


def _size(type: ClangType) -> int | None:
    size: int = libclang.size_of(type)
    return size if size >= 0 else None


def _variable_length(parameter: Cursor) -> str:
    """Clang lists the length of the outermost array last."""
    lengths = [cursor for cursor in libclang.children(parameter) if cursor.kind in Kind.EXPRESSIONS][-1:]
    while len(lengths) == 1 and lengths[0].kind in (Kind.UNEXPOSED, Kind.PARENTHESES):
        lengths = libclang.children(lengths[0])
    return _name(lengths[0]) if len(lengths) == 1 and lengths[0].kind == Kind.NAME else COMPUTED
