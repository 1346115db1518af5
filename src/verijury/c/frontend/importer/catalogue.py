"""What a file declares at file scope, without reading any body."""

from collections.abc import Iterator
from functools import cached_property

from verijury.c.frontend.declared import Spelled
from verijury.c.frontend.importer import libclang
from verijury.c.frontend.importer.libclang import STORAGE_STATIC, Kind
from verijury.c.frontend.importer.program import Importer
from verijury.c.frontend.importer.signature import Speller
from verijury.c.frontend.importer.symbols import has_initialiser


class Catalogue:
    def __init__(self, importer: Importer) -> None:
        self._source = importer.program
        self._declarations = self._source.declarations
        self._speller = Speller(self._source.parsed)
        self._types: dict[str, Spelled] = {}

    @cached_property
    def definitions(self) -> dict[str, tuple[int, int]]:
        """The span of each function with a body, and of each variable with an initial value."""
        return {
            name: libclang.span(cursor)
            for name, cursors in self._declarations.items()
            for cursor in cursors
            if (libclang.is_definition(cursor) if cursor.kind == Kind.FUNCTION else has_initialiser(cursor))
        }

    @property
    def functions(self) -> list[str]:
        return list(filter(self.is_function, self._declarations))

    def is_function(self, name: str) -> bool:
        return name in self._declarations and self._declarations[name][0].kind == Kind.FUNCTION

    def is_at_file_scope(self, name: str, at: int) -> bool:
        return any(libclang.offset(cursor) == at for cursor in self._declarations.get(name, ()))

    def is_static(self, name: str) -> bool:
        return any(libclang.storage_class(cursor) == STORAGE_STATIC for cursor in self._declarations.get(name, ()))

    def never_returns(self, function: str) -> bool:
        cursors = self._declarations[function]
        spellings = [libclang.type_spelling(libclang.type_of(cursor)) for cursor in cursors]
        attributes = [name for cursor in cursors for name in self._source.attributes.of(cursor)]
        return any("noreturn" in text.lower() for text in (*spellings, *attributes))

    def type_of(self, name: str) -> Spelled:
        """Raises `Unsupported` if clang rejects it."""
        if name not in self._types:
            cursors = self._declarations[name]
            cursor = next(filter(libclang.is_definition, cursors), cursors[-1])
            self._types[name] = (
                self._speller.function(cursor) if self.is_function(name) else self._speller.variable(cursor)
            )
        return self._types[name]

    def records(self, size: int) -> Iterator[Spelled]:
        return self._speller.records(size)
