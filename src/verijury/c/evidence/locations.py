"""The loop or statement that an invariant of a witness is at. Where that is in doubt, there is none."""

import re

from verijury.c.analysis.program import Program
from verijury.c.evidence.places import Places, Span
from verijury.c.evidence.witness import Assertion
from verijury.c.invariants.plan import LOOP, STATEMENT
from verijury.c.tree.unit import Unit

_LOOP = re.compile(r"(?<![\w$])(?:for|while|do)(?![\w$])")


def find_points(invariant: Assertion, unit: Unit, places: Places) -> list[tuple[str, int]]:
    """As a `Plan` is asked for them. A line of a header may be in the program more than once."""
    found = []
    for start, end in (spans := places.spans(invariant.file, invariant.line)):
        functions = [one for one in unit.functions.values() if one.start < end and start < one.end]
        heads = {point.keyword for function in functions for point in function.heads if start <= point.keyword < end}
        loops = [(LOOP, at) for at in sorted(heads) if _LOOP.match(unit.program.code, at)]
        labels = [(LOOP, at) for at in sorted(heads) if (LOOP, at) not in loops]
        starts = sorted(at for function in functions for at in function.statements if start <= at < end)
        statements = [(LOOP if (LOOP, at) in labels else STATEMENT, at) for at in starts]
        choices = (loops or labels or statements * invariant.may_be_anywhere) if invariant.is_of_a_loop else statements
        found += [one for one in choices if places.is_at(one[1], invariant.file, invariant.line)]
    if places.includes(invariant.file):
        return found if len(found) == len(spans) else []
    columns = [places.position(at).column for _, at in found]
    if invariant.column is None:
        return found[:1] if not has_dead_code(spans, unit.program) else []
    if invariant.column in columns and (places.is_ascii(invariant.line) or len(found) == 1):
        return [found[columns.index(invariant.column)]]
    is_alone = len(found) == 1 and not has_dead_code(spans, unit.program)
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
