"""The notation that an external tool is trusted to read as GCC does. The typed tree keeps only what it means."""

import re
from collections.abc import Iterator
from itertools import pairwise

from verijury.c.analysis import library
from verijury.c.frontend.importer import libclang
from verijury.c.frontend.importer.cursors import descendants, is_designated, parsed, type_of_keyword, unwrapped
from verijury.c.frontend.importer.initialisers import path_to
from verijury.c.frontend.importer.libclang import UNARY_OPERATORS, Cursor, Kind, TypeKind
from verijury.c.frontend.importer.source import Source
from verijury.c.frontend.protocol import Finding
from verijury.c.frontend.types import (
    DOUBLE,
    FLOAT,
    INT,
    MACHINES,
    Array,
    Integer,
    Opaque,
    Pointer,
    Record,
    Signature,
    Type,
    without_arrays,
)

#: These are trusted wherever they stand. The typed tree is asked about what they do.
_PLAIN = frozenset({
    Kind.STRUCT, Kind.UNION, Kind.FUNCTION, Kind.STATIC_ASSERT, Kind.UNEXPOSED_DECLARATION,
    Kind.TYPE_REFERENCE, Kind.MEMBER_REFERENCE, Kind.LABEL_REFERENCE, *Kind.ATTRIBUTES,
    Kind.NAME, Kind.MEMBER, Kind.SUBSCRIPT, Kind.UNARY, Kind.BINARY, Kind.COMPOUND_ASSIGNMENT, Kind.CONDITIONAL,
    Kind.COMPOUND_LITERAL, Kind.STATEMENT_EXPRESSION,
    Kind.BLOCK, Kind.IF, Kind.SWITCH, Kind.CASE, Kind.DEFAULT, Kind.WHILE, Kind.DO, Kind.FOR, Kind.LABEL, Kind.GOTO,
    Kind.CONTINUE, Kind.BREAK, Kind.RETURN, Kind.EMPTY, Kind.ATTRIBUTED, Kind.ASM,
})  # fmt: skip
#: Printable ASCII and the usual escapes. A tool may take a digit after an escape for a part of it.
_CHARACTER = rb"""[\t !#-&(-\[\]-~]|\\[abfnrtv\\'"?]|\\(?:[01][0-7]{2}|[0-7]{1,2})(?![0-9])|\\x[0-7]?[0-9a-fA-F]\b"""
_PLAIN_STRING = re.compile(rb"""(?:L?"(?:%s|')*+"\s*+)++""" % _CHARACTER)
_PLAIN_CHARACTER = re.compile(rb"""L?'(?:%s|")'|'\\(?:x[0-9a-fA-F]{2}|[0-3][0-7]{2})'""" % _CHARACTER)
#: Clang's interface does not give the type in `sizeof(type)`, so the keywords in it are read.
_TYPE_KEYWORDS = frozenset(
    b"""sizeof void _Bool char short int long signed unsigned float double const volatile struct union enum
    typeof __typeof __typeof__""".split()
)
_FUNCTION_NAMES = (b"__func__", b"__FUNCTION__", b"__PRETTY_FUNCTION__")


def first_untrusted(text: str, data_model: str) -> Finding | None:
    with parsed(text, data_model) as source:
        return next(_Notation(source, MACHINES[data_model].pointer_bits).findings(), None)


class _Notation:
    """Each check says what is not trusted about a node, or gives None."""

    def __init__(self, source: Source, pointer_bits: int) -> None:
        self._source = source
        self._pointer_bits = pointer_bits
        #: The expressions whose reading cannot matter, by their identities.
        self._harmless: set[int] = set()
        self._checks = {
            Kind.VARIABLE: self._declaration,
            Kind.FIELD: self._declaration,
            Kind.TYPEDEF: self._declaration,
            Kind.PARAMETER: self._parameter,
            Kind.DECLARATIONS: self._declarations,
            Kind.ENUM: self._enumeration,
            Kind.ENUMERATOR: self._enumerator,
            Kind.INTEGER: self._number,
            Kind.FLOATING: self._number,
            Kind.CHARACTER: self._literal,
            Kind.STRING: self._literal,
            Kind.PARENTHESES: self._parentheses,
            Kind.CAST: self._cast,
            Kind.UNEXPOSED: self._unexposed,
            Kind.CALL: self._call,
            Kind.SIZEOF: self._sizeof,
            Kind.BRACES: self._braces,
        }

    def findings(self) -> Iterator[Finding]:
        for cursor, children in descendants(self._source.root):
            if cursor.kind in _PLAIN or (cursor.kind in Kind.EXPRESSIONS and cursor.statement in self._harmless):
                continue
            if what := self._checks.get(cursor.kind, self._unlisted)(cursor, children):
                yield Finding(libclang.offset(cursor), what)

    def _unlisted(self, cursor: Cursor, children: list[Cursor]) -> str:
        start = " ".join(self._source.text_of(cursor)[:40].decode("latin-1").split())
        return f"the construct `{start}`"

    def _type(self, cursor: Cursor) -> Type:
        return self._source.types.of_cursor(cursor)

    def _declaration(self, cursor: Cursor, children: list[Cursor]) -> str | None:
        if libclang.type_of(cursor).kind == TypeKind.AUTO:
            return "a variable whose type is inferred"
        return _opaque(self._type(cursor))

    def _parameter(self, cursor: Cursor, children: list[Cursor]) -> str | None:
        """Headers declare functions of `long double` beside the others, so only a value of that type counts."""
        return "a parameter with the attribute mode" if "mode" in self._source.attributes.of(cursor) else None

    def _declarations(self, cursor: Cursor, children: list[Cursor]) -> str | None:
        if self._source.text_of(cursor).startswith(b"__label__"):
            return "a local label"
        if any("mode" in self._source.attributes.of(child) for child in children):
            return "a local declaration with the attribute mode"
        return None

    def _enumeration(self, cursor: Cursor, children: list[Cursor]) -> str | None:
        type = self._type(cursor)
        return None if isinstance(type, Integer) and type.bits == INT.bits else "an enumeration of unusual size"

    def _enumerator(self, cursor: Cursor, children: list[Cursor]) -> str | None:
        return None if libclang.type_of(cursor).kind == TypeKind.INT else "an enumerator that is no int"

    def _number(self, cursor: Cursor, children: list[Cursor]) -> str | None:
        return _opaque(self._type(cursor))

    def _literal(self, cursor: Cursor, children: list[Cursor]) -> str | None:
        plain = _PLAIN_STRING if cursor.kind == Kind.STRING else _PLAIN_CHARACTER
        text = self._source.text_of(cursor)
        if plain.fullmatch(text) or text in _FUNCTION_NAMES:
            return None
        return "a literal with a character or escape beyond ASCII's usual ones"

    def _parentheses(self, cursor: Cursor, children: list[Cursor]) -> str | None:
        keyword = type_of_keyword(cursor, self._source)
        if keyword and (keyword != "typeof" or not self._has_its_declared_type(cursor)):
            return "the type of an expression that is promoted or converted"
        return None

    def _cast(self, cursor: Cursor, children: list[Cursor]) -> str | None:
        type, operand = self._type(cursor), unwrapped(children[-1])
        is_unused_size = libclang.type_of(cursor).kind == TypeKind.VOID and operand.kind == Kind.SIZEOF
        # glibc's `assert` has the first, and DBL_MAX is a `long double` that is cast at once.
        if is_unused_size or (type == DOUBLE and operand.kind == Kind.FLOATING):
            self._harmless.add(operand.statement)
        return _opaque(type) or _conversion(self._type(children[-1]), type, self._pointer_bits)

    def _unexposed(self, cursor: Cursor, children: list[Cursor]) -> str | None:
        if len(children) == 1 and libclang.is_same_place(cursor, children[0]):
            return _conversion(self._type(children[0]), self._type(cursor), self._pointer_bits)
        if is_designated(cursor) or self._source.text_of(cursor).startswith(b"__builtin_offsetof"):
            return None
        return self._unlisted(cursor, children)

    def _call(self, cursor: Cursor, children: list[Cursor]) -> str | None:
        callee = unwrapped(children[0])
        declaration = libclang.referenced(callee)
        if callee.kind != Kind.NAME or declaration.kind != Kind.FUNCTION:
            return None
        # Clang crashes if it is asked for the size of a built-in function's type.
        self._harmless.add(children[0].statement)
        name = libclang.spelling(declaration)
        if library.is_builtin(name) and library.base_name(name) not in library.MODELLED:
            return f"the built-in function {name}"
        is_defined = any(map(libclang.is_definition, self._source.declarations.get(name, ())))
        if (name in library.OUTPUT and not is_defined) or name == "__assert_fail":
            # Text that is only printed may hold anything.
            arguments = map(unwrapped, children[1:])
            literals = (argument for argument in arguments if argument.kind in (Kind.STRING, Kind.CHARACTER))
            self._harmless.update(literal.statement for literal in literals)
        return None

    def _sizeof(self, cursor: Cursor, children: list[Cursor]) -> str | None:
        start, end = libclang.span(cursor)
        keywords = bytearray(self._source.text[start:end])
        for child in children:
            first, last = libclang.span(child)
            keywords[first - start : last - start] = b" " * (last - first)
            if what := _opaque(self._type(child)):
                return what
        words = set(re.findall(rb"[\w$]+", bytes(keywords)))
        if not words <= _TYPE_KEYWORDS or {b"long", b"double"} <= words:
            return self._unlisted(cursor, children)
        is_of_an_expression = bool(children) and libclang.span(children[-1])[1] == end
        if is_of_an_expression and not self._has_its_declared_type(children[-1]):
            return "the size of an expression that is promoted or converted"
        return None

    def _has_its_declared_type(self, expression: Cursor) -> bool:
        """Whether a tool finds the type without knowing C's promotions and conversions."""
        inner = unwrapped(expression)
        if isinstance(self._type(inner), Signature):
            return False
        if inner.kind == Kind.MEMBER:
            return bool(libclang.field_width(libclang.referenced(inner)) < 0)
        if inner.kind == Kind.UNARY and UNARY_OPERATORS[libclang.unary_operator(inner)] == "*":
            return self._has_its_declared_type(libclang.children(inner)[0])
        return inner.kind in (Kind.NAME, Kind.SUBSCRIPT, Kind.CAST, Kind.CALL, Kind.STRING, Kind.INTEGER, Kind.FLOATING)

    def _braces(self, cursor: Cursor, children: list[Cursor]) -> str | None:
        """Either no value has a designator, or each names a part of its own."""
        designated = [libclang.children(item)[:-1] for item in children if is_designated(item)]
        if not designated:
            return None
        if any(self._source.character_before(libclang.span(index)[0]) == b"." for index in _indices(designated)):
            return "a range in an initialiser"
        paths = sorted(self._path(self._type(cursor), designators) for designators in designated)
        if len(paths) < len(children) or any(second[: len(first)] == first for first, second in pairwise(paths)):
            return "an initialiser that may override another"
        return None

    def _path(self, type: Type, designators: list[Cursor]) -> list[int]:
        """The numbers of the elements and members that lead to the part. It ends at a union, whose members overlap."""
        path = []
        for designator in designators:
            if isinstance(type, Array):
                path.append(int(libclang.evaluated(designator) or 0))
                type = type.element
                continue
            for field in path_to(type, self._source.types.fields[libclang.referenced(designator).declaration]):
                if not isinstance(type, Record) or type.is_union:
                    return path
                path.append(type.members.index(field))
                type = field.type
        return path


def _indices(designated: list[list[Cursor]]) -> Iterator[Cursor]:
    for designators in designated:
        yield from (designator for designator in designators if designator.kind != Kind.MEMBER_REFERENCE)


def _opaque(type: Type) -> str | None:
    element = without_arrays(type)
    return f"a value of type {element.name}" if isinstance(element, Opaque) else None


def _conversion(source: Type, target: Type, pointer_bits: int) -> str | None:
    """The typed tree lacks those of constants."""
    if isinstance(source, Pointer) and isinstance(target, Integer) and target.bits not in (1, pointer_bits):
        return "a cast of a pointer to an integer of another size"
    if isinstance(source, Integer) and source.bits > INT.bits and target == FLOAT:
        return "a conversion of a 64-bit integer to float"
    return None
