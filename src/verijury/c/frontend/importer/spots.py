"""The query that finds the `Spot` of each loop and statement."""

from collections.abc import Iterator

from verijury.c.frontend.importer import libclang
from verijury.c.frontend.importer.cursors import descendants, parsed
from verijury.c.frontend.importer.libclang import Cursor, Kind
from verijury.c.frontend.importer.source import Source
from verijury.c.frontend.spots import BEFORE_A_DECLARATION, BEFORE_A_STATEMENT, IN_A_CONDITION, Spot

_CASES = (Kind.CASE, Kind.DEFAULT)
#: Which of a statement's children are statements.
_INNER = {
    Kind.BLOCK: slice(None),
    Kind.IF: slice(1, None),
    Kind.DO: slice(1),
    **dict.fromkeys((Kind.WHILE, Kind.FOR, Kind.SWITCH, Kind.LABEL, *_CASES), slice(-1, None)),
}


def spots(text: str, data_model: str) -> list[Spot]:
    with parsed(text, data_model) as source:
        nodes = list(descendants(source.root))
        gotos = [(cursor, libclang.referenced(children[0])) for cursor, children in nodes if cursor.kind == Kind.GOTO]
        heads = {_start(label) for goto, label in gotos if _start(label) < _start(goto)}
        found = [_of_a_loop(*node, source) for node in nodes if node[0].kind in (Kind.WHILE, Kind.DO, Kind.FOR)]
        for cursor, _ in nodes:
            if cursor.kind == Kind.FUNCTION and libclang.is_definition(cursor):
                found += _within(libclang.children(cursor)[-1], heads)
    return sorted(found)


def _start(cursor: Cursor) -> int:
    return libclang.span(cursor)[0]


def _of_a_loop(loop: Cursor, children: list[Cursor], source: Source) -> Spot:
    if loop.kind == Kind.FOR:
        # Of the three parts, only the condition stands between two semicolons.
        spans = (libclang.span(part) for part in children[:-1])
        tests = [start for start, end in spans if source.character_before(start) == source.character_from(end) == b";"]
    else:
        tests = [_start(children[1 if loop.kind == Kind.DO else 0])]
    if tests:
        return Spot(_start(loop), tests[0], IN_A_CONDITION, is_in_a_loop_head=True)
    return Spot(_start(loop), _start(children[-1]), BEFORE_A_STATEMENT, is_in_a_loop_head=True)


def _within(outer: Cursor, heads: set[int]) -> Iterator[Spot]:
    """Statements within expressions are left out, as code before the last of them would take away its value."""
    if outer.kind not in _INNER:
        return
    for statement in libclang.children(outer)[_INNER[outer.kind]]:
        start = _start(statement)
        first = libclang.children(statement)[-1] if statement.kind == Kind.LABEL else statement
        if first.kind not in _CASES:
            frame = BEFORE_A_DECLARATION if first.kind == Kind.DECLARATIONS else BEFORE_A_STATEMENT
            yield Spot(start, _start(first), frame, is_jumped_back_to=start in heads)
        yield from _within(statement, heads)
