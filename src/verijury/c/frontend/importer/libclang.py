"""The part of libclang's C interface that the importer uses, after clang-c/Index.h of version 18.

Its own Python bindings are several times slower for each node, and lack operators and constant evaluation.
"""

import ctypes
from collections.abc import Iterator, Sequence
from ctypes import POINTER, Structure, byref, c_char_p, c_double, c_int, c_longlong, c_uint, c_ulong, c_void_p
from importlib.util import find_spec
from typing import Any, NamedTuple


class Cursor(Structure):
    """`declaration` identifies a declaration, and `statement` a statement or an expression."""

    _fields_ = (("kind", c_int), ("_x", c_int), ("declaration", c_void_p), ("statement", c_void_p), ("_unit", c_void_p))
    kind: int
    declaration: int
    statement: int


class ClangType(Structure):
    _fields_ = (("kind", c_int), ("identity", c_void_p), ("_unit", c_void_p))
    kind: int
    identity: int


class _Location(Structure):
    _fields_ = (("_a", c_void_p), ("_b", c_void_p), ("raw", c_uint))


class _Range(Structure):
    _fields_ = (("_a", c_void_p), ("_b", c_void_p), ("start", c_uint), ("end", c_uint))


class _String(Structure):
    _fields_ = (("_data", c_void_p), ("_flags", c_uint))


class _UnsavedFile(Structure):
    _fields_ = (("name", c_char_p), ("contents", c_char_p), ("length", c_ulong))


class Kind:
    """Of a cursor."""

    STRUCT, UNION, ENUM, FIELD, ENUMERATOR, FUNCTION, VARIABLE, PARAMETER, TYPEDEF = 2, 3, 5, 6, 7, 8, 9, 10, 20
    UNEXPOSED_DECLARATION, FILE, STATIC_ASSERT = 1, 350, 602
    TYPE_REFERENCE, MEMBER_REFERENCE, LABEL_REFERENCE = 43, 47, 48
    UNEXPOSED, NAME, MEMBER, CALL, INTEGER, FLOATING, STRING, CHARACTER = 100, 101, 102, 103, 106, 107, 109, 110
    PARENTHESES, UNARY, SUBSCRIPT, BINARY, COMPOUND_ASSIGNMENT, CONDITIONAL, CAST = 111, 112, 113, 114, 115, 116, 117
    COMPOUND_LITERAL, BRACES, LABEL_ADDRESS, STATEMENT_EXPRESSION, GENERIC, SIZEOF = 118, 119, 120, 121, 122, 136
    ATTRIBUTED, LABEL, BLOCK, CASE, DEFAULT, IF, SWITCH, WHILE, DO, FOR = range(200, 210)
    GOTO, COMPUTED_GOTO, CONTINUE, BREAK, RETURN, ASM = range(210, 216)
    EMPTY, DECLARATIONS = 230, 231
    ASM_LABEL = 407
    EXPRESSIONS, ATTRIBUTES = range(100, 200), range(400, 500)


class TypeKind:
    VOID, BOOL, INT, FLOAT, DOUBLE, AUTO = 2, 3, 17, 21, 22, 118
    UNSIGNED, SIGNED = range(4, 13), range(13, 21)
    POINTER, RECORD, ENUM, TYPEDEF, UNPROTOTYPED, PROTOTYPED = 101, 105, 106, 107, 110, 111
    ARRAY, INCOMPLETE_ARRAY, VARIABLE_ARRAY, ELABORATED = 112, 114, 115, 119
    ATOMIC = 177


STORAGE_EXTERN, STORAGE_STATIC = 2, 3
LINKAGE_INTERNAL, LINKAGE_EXTERNAL = 2, 4
#: By the values of CXBinaryOperatorKind and CXUnaryOperatorKind.
BINARY_OPERATORS = dict(
    enumerate(
        [
            "*",
            "/",
            "%",
            "+",
            "-",
            "<<",
            ">>",
            "<=>",
            "<",
            ">",
            "<=",
            ">=",
            "==",
            "!=",
            "&",
            "^",
            "|",
            "&&",
            "||",
            "=",
            "*",
            "/",
            "%",
            "+",
            "-",
            "<<",
            ">>",
            "&",
            "^",
            "|",
            ",",
        ],
        3,
    )
)
UNARY_OPERATORS = dict(
    enumerate(["x++", "x--", "++x", "--x", "&", "*", "+", "-", "~", "!", "__real__", "__imag__", "__extension__"], 1)
)

_package = find_spec("clang")
if not (_package and _package.submodule_search_locations):
    raise ImportError("the package libclang is not installed")
# Nothing else runs in this process, and to keep the interpreter's lock makes each call faster.
_library = ctypes.PyDLL(f"{_package.submodule_search_locations[0]}/native/libclang.so")


def _bind(name: str, result: Any, *parameters: Any) -> Any:
    function = getattr(_library, f"clang_{name}")
    function.restype, function.argtypes = result, parameters
    return function


type_of = _bind("getCursorType", ClangType, Cursor)
referenced = _bind("getCursorReferenced", Cursor, Cursor)
first_declaration = _bind("getCanonicalCursor", Cursor, Cursor)
is_definition = _bind("isCursorDefinition", c_uint, Cursor)
has_attributes = _bind("Cursor_hasAttrs", c_uint, Cursor)
storage_class = _bind("Cursor_getStorageClass", c_int, Cursor)
linkage = _bind("getCursorLinkage", c_int, Cursor)
is_invalid = _bind("isInvalidDeclaration", c_uint, Cursor)
scope_of = _bind("getCursorSemanticParent", Cursor, Cursor)
parameter_count_of = _bind("Cursor_getNumArguments", c_int, Cursor)
parameter_of = _bind("Cursor_getArgument", Cursor, Cursor, c_uint)
is_thread_local = _bind("getCursorTLSKind", c_int, Cursor)
initialiser_of = _bind("Cursor_getVarDeclInitializer", Cursor, Cursor)
enumerator_value = _bind("getEnumConstantDeclValue", c_longlong, Cursor)
enumeration_type = _bind("getEnumDeclIntegerType", ClangType, Cursor)
typedef_type = _bind("getTypedefDeclUnderlyingType", ClangType, Cursor)
field_offset = _bind("Cursor_getOffsetOfField", c_longlong, Cursor)
field_width = _bind("getFieldDeclBitWidth", c_int, Cursor)
binary_operator = _bind("getCursorBinaryOperatorKind", c_int, Cursor)
unary_operator = _bind("getCursorUnaryOperatorKind", c_int, Cursor)
canonical = _bind("getCanonicalType", ClangType, ClangType)
declaration_of = _bind("getTypeDeclaration", Cursor, ClangType)
named_type = _bind("Type_getNamedType", ClangType, ClangType)
atomic_value_type = _bind("Type_getValueType", ClangType, ClangType)
pointee = _bind("getPointeeType", ClangType, ClangType)
element_type = _bind("getArrayElementType", ClangType, ClangType)
array_length = _bind("getArraySize", c_longlong, ClangType)
result_type = _bind("getResultType", ClangType, ClangType)
parameter_count = _bind("getNumArgTypes", c_int, ClangType)
parameter_type = _bind("getArgType", ClangType, ClangType, c_uint)
is_variadic = _bind("isFunctionTypeVariadic", c_uint, ClangType)
is_const = _bind("isConstQualifiedType", c_uint, ClangType)
is_volatile = _bind("isVolatileQualifiedType", c_uint, ClangType)
size_of = _bind("Type_getSizeOf", c_longlong, ClangType)
alignment_of = _bind("Type_getAlignOf", c_longlong, ClangType)

_Visitor = ctypes.PYFUNCTYPE(c_int, Cursor, Cursor, c_void_p)
_FieldVisitor = ctypes.PYFUNCTYPE(c_int, Cursor, c_void_p)
_visit_children = _bind("visitChildren", c_uint, Cursor, _Visitor, c_void_p)
_visit_fields = _bind("Type_visitFields", c_uint, ClangType, _FieldVisitor, c_void_p)
_location = _bind("getCursorLocation", _Location, Cursor)
_extent = _bind("getCursorExtent", _Range, Cursor)
_range_start, _range_end = _bind("getRangeStart", _Location, _Range), _bind("getRangeEnd", _Location, _Range)
_file_location = _bind("getFileLocation", None, _Location, c_void_p, c_void_p, c_void_p, POINTER(c_uint))
_is_in_the_text = _bind("Location_isFromMainFile", c_int, _Location)
_cursor_spelling, _type_spelling = (
    _bind("getCursorSpelling", _String, Cursor),
    _bind("getTypeSpelling", _String, ClangType),
)
_characters, _dispose_string = _bind("getCString", c_char_p, _String), _bind("disposeString", None, _String)
_evaluate, _dispose_value = _bind("Cursor_Evaluate", c_void_p, Cursor), _bind("EvalResult_dispose", None, c_void_p)
_value_kind = _bind("EvalResult_getKind", c_int, c_void_p)
_integer = _bind("EvalResult_getAsLongLong", c_longlong, c_void_p)
_real = _bind("EvalResult_getAsDouble", c_double, c_void_p)
_IS_INTEGER, _IS_REAL, _GO_ON, _ERROR = 1, 2, 1, 3

_visited: list[Cursor] = []


def _note(cursor: Cursor, *_: object) -> int:
    _visited.append(cursor)
    return _GO_ON


_note_child, _note_field = _Visitor(_note), _FieldVisitor(_note)


def children(cursor: Cursor) -> list[Cursor]:
    _visited.clear()
    _visit_children(cursor, _note_child, None)
    return _visited[:]


def fields(record: ClangType) -> list[Cursor]:
    """With the unnamed ones that stand for anonymous members."""
    _visited.clear()
    _visit_fields(record, _note_field, None)
    return _visited[:]


def _text(string: _String) -> str:
    text: bytes = _characters(string) or b""
    _dispose_string(string)
    return text.decode("latin-1")


def spelling(cursor: Cursor) -> str:
    return _text(_cursor_spelling(cursor))


def type_spelling(type: ClangType) -> str:
    return _text(_type_spelling(type))


def _offset(location: _Location) -> int:
    offset = c_uint()
    _file_location(location, None, None, None, byref(offset))
    return offset.value


def offset(cursor: Cursor) -> int:
    """Where a declaration has its name, and where most other nodes start."""
    return _offset(_location(cursor))


def span(cursor: Cursor) -> tuple[int, int]:
    extent = _extent(cursor)
    return _offset(_range_start(extent)), _offset(_range_end(extent))


def tag_of(declaration: Cursor) -> str:
    """Empty for a struct, union or enumeration without one. Clang would give a description, or a typedef's name."""
    place = _location(declaration).raw
    # One that is built in, as the struct of a `va_list` is, has no place.
    has_a_tag = not place or place != _extent(declaration).start
    return spelling(declaration) if has_a_tag else ""


def is_same_place(first: Cursor, second: Cursor) -> bool:
    return bool(_location(first).raw == _location(second).raw)


def evaluated(cursor: Cursor) -> int | float | None:
    """The value of a constant expression. An integer is cut to 64 bits. Side effects are ignored."""
    result = _evaluate(cursor)
    if not result:
        return None
    kind = _value_kind(result)
    value: int | float | None = _integer(result) if kind == _IS_INTEGER else _real(result) if kind == _IS_REAL else None
    _dispose_value(result)
    return value


class Diagnostic(NamedTuple):
    is_error: bool
    message: str
    at: int


class TranslationUnit:
    """Cursors are valid until it is closed."""

    _index = _bind("createIndex", c_void_p, c_int, c_int)(0, 0)

    def __init__(self, text: bytes, flags: Sequence[str], prelude: bytes = b"") -> None:
        """`prelude` is read first, and shifts no offset. Raises `RuntimeError` if clang crashes."""
        parameters = (c_void_p, c_char_p, POINTER(c_char_p), c_int, POINTER(_UnsavedFile), c_uint, c_uint)
        program = _UnsavedFile(b"program.c", text, len(text))
        files = (_UnsavedFile * 2)(program, _UnsavedFile(b"/prelude.h", prelude, len(prelude)))
        flags = [*flags, "-include", "/prelude.h"] if prelude else flags
        words = (c_char_p * len(flags))(*(flag.encode() for flag in flags))
        parse = _bind("parseTranslationUnit", c_void_p, *parameters)
        self._unit = parse(self._index, files[0].name, words, len(flags), files, len(files), 0)
        if not self._unit:
            raise RuntimeError("clang crashed")
        self.root: Cursor = _bind("getTranslationUnitCursor", Cursor, c_void_p)(self._unit)

    def top_level(self) -> Iterator[tuple[Cursor, int, int]]:
        """The declarations of the text, each with its span.

        A file with a few headers has a thousand, so this saves the calls of `span`: outside macros, a location is an
        offset plus that of the text's start.
        """
        whole = _extent(self.root)
        first, last = whole.start, whole.end
        for cursor in children(self.root):
            extent = _extent(cursor)
            if first <= extent.start <= extent.end <= last:
                yield cursor, extent.start - first, extent.end - first
            elif _is_in_the_text(_location(cursor)):
                yield cursor, *span(cursor)

    def diagnostics(self) -> list[Diagnostic]:
        found = []
        for number in range(_bind("getNumDiagnostics", c_uint, c_void_p)(self._unit)):
            diagnostic = _bind("getDiagnostic", c_void_p, c_void_p, c_uint)(self._unit, number)
            is_error = _bind("getDiagnosticSeverity", c_int, c_void_p)(diagnostic) >= _ERROR
            message = _text(_bind("getDiagnosticSpelling", _String, c_void_p)(diagnostic))
            location = _bind("getDiagnosticLocation", _Location, c_void_p)(diagnostic)
            found.append(Diagnostic(is_error, message, _offset(location)))
        return found

    def close(self) -> None:
        _bind("disposeTranslationUnit", None, c_void_p)(self._unit)
