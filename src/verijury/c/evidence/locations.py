"""The loop or statement that an invariant of a witness is at. Where that is in doubt, there is none."""

import re
from bisect import bisect_left

from verijury.c.analysis.program import Program
from verijury.c.evidence.places import Places, Span
from verijury.c.evidence.witness import Assertion
from verijury.c.frontend.spots import Spot
from verijury.c.queries import live_text, query
from verijury.c.task import CTask
from verijury.core.actor import Context

_LOOP = re.compile(r"(?<![\w$])(?:for|while|do)(?![\w$])")


def spots_of(task: CTask, context: Context) -> list[Spot]:
    """In the order of the text. Raises `Refused`."""
    found = query("frontend.importer.spots.spots", (live_text(task.program), task.compiler.data_model), context)
    return [Spot(*spot) for spot in found]


def find_spots(invariant: Assertion, spots: list[Spot], program: Program, places: Places) -> list[Spot]:
    """A line of a header may be in the program more than once."""
    found: list[Spot] = []
    for start, end in (spans := places.spans(invariant.file, invariant.line)):
        there = spots[bisect_left(spots, (start,)) : bisect_left(spots, (end,))]
        choices = statements = [spot for spot in there if not spot.is_in_a_loop_head]
        if invariant.is_of_a_loop:
            loops = [spot for spot in there if spot.is_in_a_loop_head]
            labels = [spot for spot in there if spot.is_jumped_back_to]
            choices = loops or labels or (statements if invariant.may_be_anywhere else [])
        found += [spot for spot in choices if places.is_at(spot.start, invariant.file, invariant.line)]
    if places.includes(invariant.file):
        return found if len(found) == len(spans) else []
    columns = [places.position(spot.start).column for spot in found]
    if invariant.column is None:
        return found[:1] if not has_dead_code(spans, program) else []
    if invariant.column in columns and (places.is_ascii(invariant.line) or len(found) == 1):
        return [found[columns.index(invariant.column)]]
    is_alone = len(found) == 1 and not has_dead_code(spans, program)
    return found if is_alone and (columns == [None] or invariant.is_of_a_loop) else []


def has_dead_code(spans: list[Span], program: Program) -> bool:
    return any(is_dead for span in spans for is_dead in _bodies(span, program))


def is_dead(invariant: Assertion, program: Program, places: Places) -> bool:
    """Whether its line has only functions that are never called."""
    bodies = [one for span in places.spans(invariant.file, invariant.line) for one in _bodies(span, program)]
    return bool(bodies) and all(bodies)


def has_several_loops(program: Program, offset: int) -> bool:
    """On the line of an offset."""
    start, end = program.text.rfind("\n", 0, offset) + 1, program.text.find("\n", offset)
    return len(_LOOP.findall(program.code, start, end if end >= 0 else len(program.text))) > 1


def _bodies(span: Span, program: Program) -> list[bool]:
    """For each function whose body is in the span, whether it is dead."""
    live = {item.start for item in program.live}
    items = (item for item in program.items if item.body is not None and item.body < span[1] and span[0] < item.end)
    return [item.start not in live for item in items]
