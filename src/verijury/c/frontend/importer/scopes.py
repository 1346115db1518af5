"""What each name means at each offset of the text, which the typed tree does not keep."""

from collections import defaultdict

from verijury.c.frontend.importer import libclang
from verijury.c.frontend.importer.cursors import parsed
from verijury.c.frontend.importer.libclang import STORAGE_EXTERN, Cursor, Kind
from verijury.c.frontend.marked import Binding

_NAMING = (Kind.VARIABLE, Kind.FUNCTION, Kind.TYPEDEF, Kind.ENUMERATOR)
_SCOPES = (Kind.FUNCTION, Kind.BLOCK, Kind.FOR)


def bindings(text: str, data_model: str) -> dict[str, list[Binding]]:
    found: dict[str, set[Binding]] = defaultdict(set)

    def visit(parent: Cursor, end: int) -> None:
        for cursor in libclang.children(parent):
            if cursor.kind in _NAMING or (cursor.kind == Kind.PARAMETER and parent.kind == Kind.FUNCTION):
                is_linked = end == len(text) + 1 or libclang.storage_class(cursor) == STORAGE_EXTERN
                found[libclang.spelling(cursor)].add(Binding(libclang.offset(cursor), end, is_linked))
            start, stop = libclang.span(cursor)
            # Only within braces can an expression declare something.
            if cursor.kind not in Kind.EXPRESSIONS or text.find("{", start, stop) >= 0:
                visit(cursor, stop if cursor.kind in _SCOPES else end)

    with parsed(text, data_model) as source:
        visit(source.root, len(text) + 1)
    return {name: sorted(own) for name, own in found.items()}
