"""Finding the way in clang's syntax tree."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing

from verijury.c.frontend.importer import libclang
from verijury.c.frontend.importer.libclang import Cursor, Kind, TypeKind
from verijury.c.frontend.importer.source import Source
from verijury.c.frontend.tree import Unit
from verijury.c.frontend.types import MACHINES

_TAGS = (Kind.STRUCT, Kind.UNION, Kind.ENUM)
_TYPE_OF = re.compile(rb"(?<![\w$])(?:__)?(typeof(?:_unqual)?)(?:__)?$")


def parsed(text: str, data_model: str) -> AbstractContextManager[Source]:
    """For a question about how the program is written, which the typed tree does not keep."""
    return closing(Source(text.encode("latin-1"), Unit(MACHINES[data_model]), is_the_users=True))


def descendants(root: Cursor) -> Iterator[tuple[Cursor, list[Cursor]]]:
    """Each node below the root once, with its children, and parents first.

    Clang itself shows the definition of a struct again in each declarator, and the `a` of `a ?: b` three times.
    """
    seen: set[int] = set()
    pending = libclang.children(root)[::-1]
    while pending:
        cursor = pending.pop()
        if cursor.kind in _TAGS or cursor.kind in Kind.EXPRESSIONS:
            identity = cursor.declaration if cursor.kind in _TAGS else cursor.statement
            if identity in seen:
                continue
            seen.add(identity)
        children = libclang.children(cursor)
        yield cursor, children
        pending += reversed(children)


def expressions_among(cursors: list[Cursor]) -> list[Cursor]:
    """Clang lists the types and attributes of a node among its children."""
    return [cursor for cursor in cursors if cursor.kind in Kind.EXPRESSIONS]


def unwrapped(cursor: Cursor) -> Cursor:
    """Without parentheses and implicit conversions."""
    while cursor.kind in (Kind.UNEXPOSED, Kind.PARENTHESES):
        inner = libclang.children(cursor)
        if len(inner) != 1 or not (cursor.kind == Kind.PARENTHESES or libclang.is_same_place(cursor, inner[0])):
            break
        cursor = inner[0]
    return cursor


def type_of_keyword(cursor: Cursor, source: Source) -> str:
    """`typeof` or `typeof_unqual`, if this is its operand. Clang has no node for the keyword."""
    if cursor.kind != Kind.PARENTHESES:
        return ""
    end = libclang.offset(cursor)
    while source.text[end - 1 : end].isspace():
        end -= 1
    keyword = _TYPE_OF.search(source.text, max(end - len("__typeof_unqual__"), 0), end)
    return keyword[1].decode() if keyword else ""


def is_designated(item: Cursor) -> bool:
    """No other unexposed expression in an initialiser has the type void."""
    return item.kind == Kind.UNEXPOSED and libclang.type_of(item).kind == TypeKind.VOID
