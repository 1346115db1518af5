"""Clang's types as Verijury's."""

from verijury.c.frontend.importer import libclang
from verijury.c.frontend.importer.attributes import Attributes
from verijury.c.frontend.importer.libclang import ClangType, Cursor, Kind, TypeKind
from verijury.c.frontend.tree import UNKNOWN_LENGTH, Unit, Variable
from verijury.c.frontend.types import (
    BOOL,
    DOUBLE,
    FLOAT,
    VOID,
    Array,
    Field,
    Integer,
    Opaque,
    Pointer,
    Record,
    Signature,
    Type,
    decayed,
)

_PLAIN: dict[int, Type] = {TypeKind.VOID: VOID, TypeKind.BOOL: BOOL, TypeKind.FLOAT: FLOAT, TypeKind.DOUBLE: DOUBLE}
_ARRAYS = (TypeKind.ARRAY, TypeKind.INCOMPLETE_ARRAY, TypeKind.VARIABLE_ARRAY)


class Types:
    def __init__(self, unit: Unit, attributes: Attributes) -> None:
        self._unit, self._attributes = unit, attributes
        self._known: dict[int, Type] = {}
        self._records: dict[int, Record] = {}
        #: Each member by the identity of its declaration.
        self.fields: dict[int, Field] = {}
        #: The variable that holds the length of each variable-length array type.
        self._lengths: dict[int, Variable] = {}
        #: How many such types have been met. One of them is not kept, as its length may be fixed later.
        self.variable_arrays = 0
        self._incomplete: list[tuple[Record, ClangType]] = []

    def of_cursor(self, cursor: Cursor) -> Type:
        """For a parameter, and for some of its uses, clang gives the array or function type that was written."""
        return self.of(libclang.type_of(cursor))

    def of(self, written: ClangType) -> Type:
        if known := self._known.get(written.identity):
            return known
        type = self._imported(written)
        # Members are read last, so that a long chain of structs which point to each other needs no deep recursion.
        while self._incomplete:
            self._complete(*self._incomplete.pop())
        return type

    def _imported(self, written: ClangType) -> Type:
        if known := self._known.get(written.identity):
            return known
        before = self.variable_arrays
        type = self._canonical(libclang.canonical(written))
        if self.variable_arrays == before:
            self._known[written.identity] = type
        return type

    def _canonical(self, type: ClangType) -> Type:
        kind = type.kind
        if kind in _PLAIN:
            return _PLAIN[kind]
        if kind in TypeKind.UNSIGNED or kind in TypeKind.SIGNED:
            return Integer(8 * libclang.size_of(type), kind in TypeKind.SIGNED)
        if kind == TypeKind.POINTER:
            return Pointer(self._imported(libclang.pointee(type)))
        if kind == TypeKind.RECORD:
            return self._record(type)
        if kind == TypeKind.ENUM and libclang.size_of(type) > 0:
            return self._imported(libclang.enumeration_type(libclang.declaration_of(type)))
        if kind in _ARRAYS:
            return Array(self._imported(libclang.element_type(type)), self._length(type))
        if kind == TypeKind.UNPROTOTYPED:
            return Signature(self._imported(libclang.result_type(type)), None)
        if kind == TypeKind.PROTOTYPED:
            written = [libclang.parameter_type(type, n) for n in range(libclang.parameter_count(type))]
            parameters = tuple([decayed(self._imported(parameter)) for parameter in written])
            return Signature(self._imported(libclang.result_type(type)), parameters, bool(libclang.is_variadic(type)))
        name = libclang.type_spelling(type).removeprefix("const ").removeprefix("volatile ")
        return Opaque(name, max(libclang.size_of(type), 1), max(libclang.alignment_of(type), 1))

    def _length(self, array: ClangType) -> int | Variable | None:
        if array.kind == TypeKind.VARIABLE_ARRAY:
            self.variable_arrays += 1
            return self._lengths.get(_unqualified(array), UNKNOWN_LENGTH)
        return int(libclang.array_length(array)) if array.kind == TypeKind.ARRAY else None

    def _record(self, type: ClangType) -> Record:
        declaration = libclang.declaration_of(type)
        if declaration.declaration not in self._records:
            tag = libclang.spelling(declaration)
            record = Record(tag if tag.isidentifier() else "", declaration.kind == Kind.UNION)
            self._records[declaration.declaration] = record
            self._unit.records.append(record)
            if libclang.size_of(type) >= 0:
                self._attributes.of(declaration)
                self._incomplete.append((record, type))
        return self._records[declaration.declaration]

    def _complete(self, record: Record, type: ClangType) -> None:
        record.size, record.alignment, record.fields = libclang.size_of(type), libclang.alignment_of(type), []
        for cursor in libclang.fields(type):
            name, width = libclang.spelling(cursor), libclang.field_width(cursor)
            attributes = self._attributes.of(cursor)
            if width >= 0 and not self._is_placed_as_by_gcc(cursor, attributes.get("aligned")):
                self._attributes.refuse("an aligned bit-field, which clang may place otherwise than GCC", cursor)
            if width < 0 or name:
                field_type = self._imported(libclang.type_of(cursor))
                is_named = name.replace("$", "_").isidentifier() or not name.isascii()
                offset = libclang.field_offset(cursor)
                field = Field(name if is_named else "", field_type, offset, width if width >= 0 else None)
                self.fields[cursor.declaration] = field
                record.fields.append(field)

    def _is_placed_as_by_gcc(self, bit_field: Cursor, aligned: Cursor | None) -> bool:
        """Random structs show differences under `#pragma pack`, and for an alignment below the size of the type."""
        type = libclang.type_of(bit_field)
        if libclang.alignment_of(type) != libclang.alignment_of(libclang.canonical(type)):
            return False
        if aligned is None:
            return True
        alignment = self._attributes.argument(aligned)
        return alignment.isdecimal() and int(alignment) >= libclang.size_of(type) and not self._attributes.has_pragmas

    def written_lengths(self, written: ClangType) -> list[ClangType]:
        """The arrays with a length that a declarator spells out, in the order in which clang lists those lengths."""
        if written.kind == TypeKind.POINTER:
            return self.written_lengths(libclang.pointee(written))
        if written.kind in _ARRAYS:
            inner = self.written_lengths(libclang.element_type(written))
            return inner if written.kind == TypeKind.INCOMPLETE_ARRAY else [*inner, written]
        return []

    def fix_length(self, array: ClangType, length: Variable) -> None:
        self._lengths[_unqualified(libclang.canonical(array))] = length


def _unqualified(type: ClangType) -> int:
    """Clang keeps `const`, `volatile` and `restrict` in the low bits of a type's address."""
    return type.identity & ~7
