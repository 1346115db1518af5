"""The loop or statement that an invariant of a witness is at. Where that is in doubt, there is none."""

import re
from bisect import bisect_left

from verijury.c.analysis.declarations import Item
from verijury.c.analysis.lexer import Span
from verijury.c.analysis.program import Program
from verijury.c.evidence.places import Places
from verijury.c.evidence.witness import Assertion
from verijury.c.frontend.spots import Spot
from verijury.c.queries import live_text, query
from verijury.c.task import CTask
from verijury.core.actor import Context

_LOOP = re.compile(r"(?<![\w$])(?:for|while|do)(?![\w$])")


def spots_of(task: CTask, context: Context) -> list[Spot]:
    """In the order of the text. Raises `Refused`."""
    rows = query("frontend.importer.spots.spots", (live_text(task.program), task.compiler.data_model), context)
    return [Spot(*fields) for fields in rows]


def find_spots(invariant: Assertion, spots: list[Spot], program: Program, places: Places) -> list[Spot]:
    """There is at most one, unless the invariant is in a header that the program includes more than once."""
    spans = places.spans(invariant.file, invariant.line)
    candidates = [
        spot
        for span in spans
        for spot in _suitable(invariant, _within(span, spots))
        if places.is_at(spot.start, invariant.file, invariant.line)
    ]
    if places.includes(invariant.file):
        # The columns of a header are not known, so each copy of the line must have a single candidate.
        return candidates if len(candidates) == len(spans) else []
    # Dead code has no spots. If the line has some, the invariant may be meant for that code.
    if invariant.column is None:
        return [] if _dead_functions(spans, program) else candidates[:1]
    columns = [places.position(spot.start).column for spot in candidates]
    if invariant.column in columns and (places.is_ascii(invariant.line) or len(candidates) == 1):
        return [candidates[columns.index(invariant.column)]]
    # No column fits. The line's only loop is still taken, and so is its only statement if a macro made that.
    is_alone = len(candidates) == 1 and not _dead_functions(spans, program)
    return candidates if is_alone and (invariant.is_of_a_loop or columns == [None]) else []


def _within(span: Span, spots: list[Spot]) -> list[Spot]:
    first, last = (bisect_left(spots, offset, key=lambda spot: spot.start) for offset in span)
    return spots[first:last]


def _suitable(invariant: Assertion, spots: list[Spot]) -> list[Spot]:
    """The spots that are of the invariant's kind. A label to which a `goto` jumps back stands in for a loop."""
    statements = [spot for spot in spots if not spot.is_in_a_loop_head]
    if not invariant.is_of_a_loop:
        return statements
    if loops := [spot for spot in spots if spot.is_in_a_loop_head]:
        return loops
    if labels := [spot for spot in spots if spot.is_jumped_back_to]:
        return labels
    return statements if invariant.may_be_anywhere else []


def is_dead(invariant: Assertion, program: Program, places: Places) -> bool:
    """Whether its line has only functions that are never called."""
    spans = places.spans(invariant.file, invariant.line)
    dead = _dead_functions(spans, program)
    return bool(dead) and dead == _functions(spans, program)


def has_several_loops(program: Program, offset: int) -> bool:
    """On the line of an offset."""
    start = program.text.rfind("\n", 0, offset) + 1
    end = program.text.find("\n", offset)
    return len(_LOOP.findall(program.code, start, end if end >= 0 else len(program.text))) > 1


def _functions(spans: list[Span], program: Program) -> list[Item]:
    """The functions whose bodies overlap with the spans."""
    return [
        item
        for start, end in spans
        for item in program.items
        if item.body is not None and item.body < end and start < item.end
    ]


def _dead_functions(spans: list[Span], program: Program) -> list[Item]:
    live = {item.start for item in program.live}
    return [function for function in _functions(spans, program) if function.start not in live]
