"""The points of a program that a witness can name: statements, branches and calls."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from verijury.c.frontend.importer import libclang
from verijury.c.frontend.importer.cursors import descendants, parsed, type_of_keyword, unwrapped
from verijury.c.frontend.importer.libclang import BINARY_OPERATORS, STORAGE_STATIC, UNARY_OPERATORS, Cursor, Kind
from verijury.c.frontend.importer.source import Source
from verijury.c.frontend.importer.symbols import has_initialiser
from verijury.c.frontend.outline import Contents, Outline, Point, PointKind
from verijury.c.frontend.types import Array, Integer, Pointer

_CONSTRUCTS = {
    Kind.BLOCK: "{", Kind.IF: "if", Kind.SWITCH: "switch", Kind.WHILE: "while", Kind.DO: "do", Kind.FOR: "for",
}  # fmt: skip
_LOOPS = (Kind.WHILE, Kind.DO, Kind.FOR)
_OBJECTS = (Kind.VARIABLE, Kind.PARAMETER, Kind.FIELD)
_BEYOND_INTEGERS = (Kind.MEMBER, Kind.SUBSCRIPT, Kind.FLOATING, Kind.STRING)


def outline(text: str, data_model: str) -> Outline:
    with parsed(text, data_model) as source:
        addressed, pointers, callees = set(), set(), set()
        is_main_run_once = True
        for cursor, children in descendants(source.root):
            if cursor.kind == Kind.CALL:
                callees.add(unwrapped(children[0]).statement)
            elif cursor.kind == Kind.NAME and (function := _function_named(cursor)):
                is_main_run_once &= function != "main" and "setjmp" not in function
                if cursor.statement not in callees:
                    addressed.add(function)
            elif cursor.kind in _OBJECTS and isinstance(source.types.of_cursor(cursor), (Pointer, Array)):
                pointers.add(libclang.spelling(cursor))
        reader = _Reader(source)
        for name, declarations in source.declarations.items():
            for definition in declarations:
                if definition.kind == Kind.FUNCTION and libclang.is_definition(definition):
                    reader.function(definition, is_run_once=name == "main" and is_main_run_once)
        return Outline(sorted(reader.points, key=lambda point: point.anchor), sorted(addressed), sorted(pointers))


class _Around(NamedTuple):
    """What the code around an expression says of a call in it. The fields are those of `Point`."""

    once: bool
    sets: tuple[str, ...] = ()
    unordered: int = 0


class _Reader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self.points: list[Point] = []
        #: The `case` statements of the innermost switch.
        self._cases: list[Cursor] = []

    def function(self, definition: Cursor, is_run_once: bool) -> None:
        body = libclang.children(definition)[-1]
        gotos = (cursor for cursor, _ in descendants(body) if cursor.kind in (Kind.GOTO, Kind.COMPUTED_GOTO))
        once = is_run_once and next(gotos, None) is None
        self._parts(body, once)

    def _statement(self, cursor: Cursor, once: bool, in_list: bool = False) -> Point:
        """Note its points. Gives that of the statement itself, or for a `case` that of the statement behind it."""
        start = libclang.span(cursor)[0]
        if cursor.kind in (Kind.CASE, Kind.DEFAULT):
            self._cases.append(cursor)
            return self._statement(libclang.children(cursor)[-1], once, in_list)
        if cursor.kind == Kind.LABEL:
            inner = self._statement(libclang.children(cursor)[-1], once)
            point = inner._replace(anchor=start, whole=(start, inner.whole[1]), in_list=in_list)
        elif cursor.kind in _CONSTRUCTS:
            whole = start, self._parts(cursor, once)
            point = Point("statement", start, whole, whole, Contents(), _CONSTRUCTS[cursor.kind], in_list=in_list)
        else:
            kind: PointKind = "declaration" if cursor.kind == Kind.DECLARATIONS else "statement"
            whole, contents = (start, self._after_semicolon(cursor)), self._contents(cursor, _Around(once))
            stores = libclang.children(cursor) if cursor.kind == Kind.DECLARATIONS else [cursor]
            sets = tuple(target for store in stores for target in self._target(store))
            point = Point(kind, start, whole, whole, contents, sets=sets, in_list=in_list)
        self.points.append(point)
        return point

    def _after_semicolon(self, statement: Cursor) -> int:
        """Clang counts the semicolon only to a declaration and to an empty statement."""
        end = libclang.span(statement)[1]
        return self._source.text.index(b";", end - 1) + 1

    def _parts(self, cursor: Cursor, once: bool) -> int:
        """Note the points within a block, a branch or a loop, and give its end."""
        children, (start, end) = libclang.children(cursor), libclang.span(cursor)
        if cursor.kind == Kind.BLOCK:
            for child in children:
                self._statement(child, once, in_list=True)
            return end
        if cursor.kind == Kind.SWITCH:
            return self._switch(cursor, children[0], children[1], once)
        once = once and cursor.kind not in _LOOPS
        keyword, condition = start, None
        if cursor.kind == Kind.DO:
            keyword = self._source.text.index(b"while", self._statement(children[0], once).whole[1])
            condition, end = children[1], self._after_semicolon(cursor)
        elif cursor.kind == Kind.FOR:
            for part in children[:-1]:
                if self._is_condition_of_for(part):
                    condition = part
                else:
                    self._contents(part, _Around(once))
            end = self._statement(children[-1], once).whole[1]
        else:
            condition = children[0]
            for branch in children[1:]:
                end = self._statement(branch, once).whole[1]
        if condition:
            span, contents = libclang.span(condition), self._contents(condition, _Around(once))
            self.points.append(Point("branch", keyword, span, (start, end), contents, _CONSTRUCTS[cursor.kind]))
        return end

    def _is_condition_of_for(self, part: Cursor) -> bool:
        start, end = libclang.span(part)
        return self._source.character_before(start) == self._source.character_from(end) == b";"

    def _switch(self, cursor: Cursor, value: Cursor, body: Cursor, once: bool) -> int:
        contents = self._contents(value, _Around(once))
        outer, self._cases = self._cases, []
        end = self._parts(body, once) if body.kind == Kind.BLOCK else self._statement(body, once).whole[1]
        labels = [libclang.children(case)[:-1] for case in self._cases if case.kind == Kind.CASE]
        self._cases = outer
        has_ranges = any(len(bounds) > 1 for bounds in labels)
        cases = None if has_ranges else tuple(self._text(bounds[0]) for bounds in labels)
        start = libclang.span(cursor)[0]
        self.points.append(Point("switch", start, libclang.span(value), (start, end), contents, "switch", cases=cases))
        return end

    def _contents(self, cursor: Cursor, around: _Around) -> Contents:
        """Note the points within an expression, a declaration or a statement without inner statements."""
        if cursor.kind == Kind.SIZEOF or type_of_keyword(cursor, self._source):
            # Nothing in it is evaluated.
            return Contents()
        children = libclang.children(cursor)
        if cursor.kind == Kind.STATEMENT_EXPRESSION:
            self._parts(children[0], around.once)
            return Contents(has_choices=True, is_on_integers=False)
        operator = _operator(cursor)
        if cursor.kind == Kind.UNEXPOSED and len(children) == 4:
            # In `a ?: b` the condition is also the value, so it is no branch to watch. Clang shows it three times.
            operator, children = "?:", [children[0], children[3]]
        inner = [self._contents(*pair) for pair in self._with_their_places(cursor, children, operator, around)]
        contents = _together([self._own_contents(cursor, operator), *inner])
        if cursor.kind == Kind.CALL:
            span, function = libclang.span(cursor), _function_named(unwrapped(children[0]))
            call = Point("call", span[1] - 1, span, span, contents, function=function, sets=around.sets)
            self.points.append(call._replace(once=around.once, unordered=around.unordered or span[0]))
        elif cursor.kind == Kind.CONDITIONAL:
            span = libclang.span(children[0])
            anchor = self._source.text.index(b"?", span[1])
            self.points.append(Point("branch", anchor, span, libclang.span(cursor), inner[0], "?"))
        return contents

    def _with_their_places(
        self, cursor: Cursor, children: list[Cursor], operator: str, around: _Around
    ) -> Iterator[tuple[Cursor, _Around]]:
        is_ordered = cursor.kind not in Kind.EXPRESSIONS or operator in ("&&", "||", ",", "?:")
        unordered = 0 if is_ordered else around.unordered or libclang.span(cursor)[0]
        passes_on = cursor.kind in (Kind.CAST, Kind.PARENTHESES, Kind.UNEXPOSED) and not operator
        sets = around.sets if passes_on else self._target(cursor)
        for child in children:
            if child.kind in Kind.EXPRESSIONS or child.kind == Kind.VARIABLE:
                yield child, _Around(around.once, sets if child is children[-1] else (), unordered)

    def _own_contents(self, cursor: Cursor, operator: str) -> Contents:
        if cursor.kind == Kind.VARIABLE:
            is_plain = self._is_integer(cursor) and libclang.storage_class(cursor) != STORAGE_STATIC
            return Contents((libclang.spelling(cursor),), int(has_initialiser(cursor)), is_on_integers=is_plain)
        if cursor.kind == Kind.NAME and libclang.referenced(cursor).kind in _OBJECTS:
            return Contents((libclang.spelling(cursor),), is_on_integers=self._is_integer(cursor))
        uses_a_pointer = cursor.kind == Kind.UNARY and operator in ("*", "&")
        return Contents(
            stores=int(cursor.kind == Kind.COMPOUND_ASSIGNMENT or operator in ("=", "x++", "x--", "++x", "--x")),
            calls=int(cursor.kind == Kind.CALL),
            has_choices=operator in ("&&", "||", "?:"),
            is_on_integers=cursor.kind not in _BEYOND_INTEGERS and not uses_a_pointer,
        )

    def _is_integer(self, cursor: Cursor) -> bool:
        return isinstance(self._source.types.of_cursor(cursor), Integer)

    def _target(self, cursor: Cursor) -> tuple[str, ...]:
        """What it stores to, if it is a plain assignment or a variable with an initialiser."""
        if _operator(cursor) == "=":
            return ("".join(self._text(libclang.children(cursor)[0]).split()),)
        return (libclang.spelling(cursor),) if cursor.kind == Kind.VARIABLE and has_initialiser(cursor) else ()

    def _text(self, cursor: Cursor) -> str:
        return self._source.text_of(cursor).decode("latin-1")


def _operator(cursor: Cursor) -> str:
    if cursor.kind == Kind.BINARY:
        return BINARY_OPERATORS[libclang.binary_operator(cursor)]
    if cursor.kind == Kind.UNARY:
        return UNARY_OPERATORS[libclang.unary_operator(cursor)]
    return "?:" if cursor.kind == Kind.CONDITIONAL else ""


def _function_named(cursor: Cursor) -> str:
    is_function = cursor.kind == Kind.NAME and libclang.referenced(cursor).kind == Kind.FUNCTION
    return libclang.spelling(cursor) if is_function else ""


def _together(parts: Sequence[Contents]) -> Contents:
    return Contents(
        tuple(name for part in parts for name in part.names),
        sum(part.stores for part in parts),
        sum(part.calls for part in parts),
        any(part.has_choices for part in parts),
        all(part.is_on_integers for part in parts),
    )
