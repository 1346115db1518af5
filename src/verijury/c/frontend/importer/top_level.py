"""A file as a sequence of top-level items, and the names that they declare."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator

from verijury.c.frontend.importer import libclang
from verijury.c.frontend.importer.libclang import Cursor, Kind, TranslationUnit

TAG_KEYWORDS = {Kind.STRUCT: "struct", Kind.UNION: "union", Kind.ENUM: "enum"}


class Stretch:
    """The text of an item, from the end of the one before it. `struct s { int a; } x, y;` has three `cursors`."""

    def __init__(self, start: int, end: int) -> None:
        self.start, self.end = start, end
        self.cursors: list[Cursor] = []
        self.declared: list[str] = []
        #: The function, if it is the definition of one.
        self.function: Cursor | None = None


class TopLevel:
    """`code` is the text without literals and directives."""

    def __init__(self, parsed: TranslationUnit, code: str) -> None:
        self.stretches: list[Stretch] = []
        #: The declarations of each name in order, each with its item.
        self.declarations: dict[str, list[tuple[Stretch, Cursor]]] = defaultdict(list)
        stretch = Stretch(0, 0)
        for cursor, start, end in parsed.top_level():
            if start >= stretch.end:
                stretch = Stretch(stretch.end, stretch.end)
                self.stretches.append(stretch)
            # For clang an alias is a definition too, although it has no body.
            if cursor.kind == Kind.FUNCTION and code.endswith(("}", "%>"), 0, end) and libclang.is_definition(cursor):
                stretch.function, stretch.end = cursor, end
            elif end > stretch.end:
                # The extent of a declaration leaves out its semicolon, and some attributes before that.
                stretch.end = code.find(";", end - 1) + 1 or len(code)
            stretch.cursors.append(cursor)
            for declaration in _with_those_within(cursor) if cursor.kind in TAG_KEYWORDS else (cursor,):
                if name := name_of(declaration):
                    stretch.declared.append(name)
                    self.declarations[name].append((stretch, declaration))
        if code[stretch.end :].strip():
            self.stretches.append(Stretch(stretch.end, len(code)))

    def at(self, offset: int) -> Stretch:
        return self.stretches[bisect_right(self.stretches, offset, key=lambda stretch: stretch.start) - 1]


def name_of(declaration: Cursor) -> str:
    """Empty if it has none."""
    if declaration.kind not in TAG_KEYWORDS:
        return libclang.spelling(declaration)
    tag = libclang.tag_of(declaration)
    return tag and f"{TAG_KEYWORDS[declaration.kind]} {tag}"


def is_at_file_scope(declaration: Cursor) -> bool:
    """In C, a struct is no scope for the tags and constants that are declared within it."""
    scope = libclang.scope_of(declaration)
    while scope.kind in TAG_KEYWORDS:
        scope = libclang.scope_of(scope)
    return bool(scope.kind == Kind.FILE)


def _with_those_within(tagged: Cursor) -> Iterator[Cursor]:
    yield tagged
    for child in libclang.children(tagged):
        if child.kind == Kind.ENUMERATOR:
            yield child
        elif child.kind in TAG_KEYWORDS:
            yield from _with_those_within(child)
