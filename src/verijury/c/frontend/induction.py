"""When ESBMC's inductive step can be trusted.

The step forgets the variables that a loop assigns by name, and misses whatever the loop changes otherwise.
It does not really forget a pointer, and takes each loop to be entered at its head.
"""

from collections.abc import Iterator, Sequence

from verijury.c.analysis import library
from verijury.c.frontend.effects import Effect
from verijury.c.frontend.protocol import Finding
from verijury.c.frontend.survey import Survey
from verijury.c.frontend.tree import (
    Case,
    Cast,
    Constant,
    Declare,
    Evaluate,
    Goto,
    Label,
    Mark,
    Statement,
    Switch,
    Variable,
    While,
)
from verijury.c.frontend.types import Integer, Pointer, holds_pointers
from verijury.c.frontend.walk import bodies_of, expressions_of, statements


def obstacles_to_induction(survey: Survey) -> Iterator[Finding]:
    main = survey.unit.functions["main"]
    for call in survey.calls_of(*library.THREADS):
        yield Finding(call.at, "threads")
    if survey.endless:
        yield Finding(*survey.endless)
    whole = Effect()
    whole.callees.add(main)
    if survey.effects.of_calls(whole).is_recursive:
        yield Finding(main.at, "recursion")
    forgotten: list[tuple[int, Variable]] = []
    for body in survey.bodies.values():
        loops, entries = _loops_and_entries(body)
        for loop in loops:
            at, effect = body[loop.start].at, _effect_of(body[loop.start : loop.stop], survey)
            inner = {one.variable for one in body[loop.start : loop.stop] if isinstance(one, Declare)}
            written = {access.variable for access in effect.writes}
            if effect.calls_through_a_pointer:
                yield Finding(at, "a loop that calls through a pointer")
            if effect.allocates:
                yield Finding(at, "a loop that allocates or frees memory")
            if None in written:
                yield Finding(at, "a loop that writes through a pointer")
            if any(holds_pointers(variable.type) for variable in written - inner if variable):
                yield Finding(at, "a loop that changes a pointer")
            if any(target in loop[1:] and source not in loop for source, target in entries):
                yield Finding(at, "a jump into a loop")
            if any(loop.start < other.start < loop.stop < other.stop for other in loops):
                yield Finding(at, "loops that overlap")
            forgotten += [(at, variable) for variable in written if variable]
    may_be_reinterpreted = any(variable.is_addressed for _, variable in forgotten)
    if forgotten and any(_makes_a_pointer(cast, may_be_reinterpreted) for _, cast in survey.all(Cast)):
        yield Finding(forgotten[0][0], "a loop in a program that may make a pointer from a number")


def _makes_a_pointer(cast: Cast, also_from_memory: bool) -> bool:
    """The step does not forget what a number leads to."""
    if not isinstance(cast.type, Pointer) or isinstance(cast.operand, Constant):
        return False
    return isinstance(cast.operand.type, Integer) or (also_from_memory and holds_pointers(cast.type.target))


def _effect_of(loop: Sequence[Statement], survey: Survey) -> Effect:
    effect = Effect()
    for statement in loop:
        if bodies_of(statement):
            effect.note_statements(tuple(Evaluate(statement.at, one) for one in expressions_of(statement)))
        else:
            effect.note_statements((statement,))
    effect.add(survey.effects.of_calls(effect))
    return effect


def _loops_and_entries(body: list[Statement]) -> tuple[list[range], list[tuple[int, int]]]:
    """The places in `body` that each loop spans, and the places from which and to which each jump goes."""
    marks = {statement.label: place for place, statement in enumerate(body) if isinstance(statement, Mark)}
    loops: list[range] = []
    entries = []
    ends: dict[Label, int] = {}
    switches: list[range] = []
    for place, statement in enumerate(body):
        match statement:
            case While() | Switch():
                span = range(place, place + sum(1 for _ in statements((statement,))))
                (loops if isinstance(statement, While) else switches).append(span)
            case Goto(_, label):
                entries.append((place, marks[label]))
                if marks[label] < place:
                    ends[label] = place + 1
            case Case():
                entries.append((next(span.start for span in reversed(switches) if place in span), place))
    return [*loops, *(range(marks[label], end) for label, end in ends.items())], entries
