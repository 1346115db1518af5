"""An enumeration with a constant beyond `int`. Its others are `int` up to GCC 12, and have its own type later."""

from verijury.c.frontend.importer import libclang
from verijury.c.frontend.importer.libclang import Cursor, Kind
from verijury.c.frontend.importer.types import Types
from verijury.c.frontend.types import INT, UNSIGNED, Float, Type

UNSETTLED = "a constant whose type depends on the version of GCC, as another of its enumeration is no int"


class Enumerations:
    def __init__(self, types: Types) -> None:
        self._types = types
        self._wide_types: dict[int, Type | None] = {}
        #: Whether any such constant has been met.
        self.has_unsettled = False

    def later_type(self, cursor: Cursor) -> Type | None:
        """The type that a later GCC gives to such a constant or to flags made of some, where clang has `int`."""
        if cursor.kind == Kind.NAME and (constant := libclang.referenced(cursor)).kind == Kind.ENUMERATOR:
            wide = self._wide_type(libclang.scope_of(constant))
            return wide if wide and self._types.of_cursor(cursor) == INT else None
        is_of_flags = cursor.kind == Kind.BINARY and libclang.BINARY_OPERATORS[libclang.binary_operator(cursor)] == "|"
        if cursor.kind == Kind.PARENTHESES or is_of_flags:
            types = {self.later_type(operand) for operand in libclang.children(cursor)}
            return types.pop() if len(types) == 1 else None
        return None

    def is_settled_by(self, operand: Cursor, type: Type) -> bool:
        """Whether this is such a constant, and every GCC would convert it to this type."""
        later = self.later_type(operand) if self.has_unsettled else None
        return later is not None and (later in (type, UNSIGNED) or isinstance(type, Float))

    def _wide_type(self, enumeration: Cursor) -> Type | None:
        if enumeration.declaration not in self._wide_types:
            constants = (child for child in libclang.children(enumeration) if child.kind == Kind.ENUMERATOR)
            wide = next((type for type in map(self._types.of_cursor, constants) if type != INT), None)
            self._wide_types[enumeration.declaration] = wide
            self.has_unsettled |= wide is not None
        return self._wide_types[enumeration.declaration]
