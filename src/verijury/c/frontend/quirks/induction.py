"""When ESBMC's inductive step can be trusted.

The step havocs the variables that a loop assigns by name, and misses whatever the loop changes otherwise.
It does not really havoc a pointer, and takes each loop to be entered at its head.

Here a *position* is an index into the list of a function's statements at any depth, in the order of the text.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.frontend.effects import Effect, Effects
from verijury.c.frontend.protocol import Finding
from verijury.c.frontend.quirks.runs import endless_operands
from verijury.c.frontend.survey import Survey
from verijury.c.frontend.tree import (
    Case,
    Cast,
    Constant,
    Declare,
    Function,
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


class _Jump(NamedTuple):
    """The positions of a `goto` and its label, or of a `switch` and one of its cases."""

    source: int
    target: int


class _ControlFlow(NamedTuple):
    #: The positions that each loop spans. A `goto` backwards makes a loop too.
    loops: list[range]
    jumps: list[_Jump]


def obstacles_to_induction(survey: Survey) -> Iterator[Finding]:
    for call in survey.calls_of(*library.THREADS):
        yield Finding(call.at, "threads")
    yield from endless_operands(survey)
    main = survey.unit.functions["main"]
    if _is_recursive(main, survey.effects):
        yield Finding(main.at, "recursion")
    yield from _obstacles_in_loops(survey)


def _is_recursive(main: Function, effects: Effects) -> bool:
    call_of_main = Effect()
    call_of_main.callees.add(main)
    return effects.of_calls(call_of_main).is_recursive


def _obstacles_in_loops(survey: Survey) -> Iterator[Finding]:
    havocked: set[Variable] = set()
    # The offsets of the loops in which the step havocs something.
    havocking_loops = []
    for body in survey.bodies.values():
        flow = _control_flow(body)
        for loop in flow.loops:
            code = body[loop.start : loop.stop]
            at = code[0].at
            effect = _effect_of(code, survey.effects)
            for what in chain(_unseen_changes(code, effect), _irregular_entries(loop, flow)):
                yield Finding(at, what)
            if assigned := _assigned_by_name(effect):
                havocked |= assigned
                havocking_loops.append(at)
    if not havocked:
        return
    may_be_reinterpreted = any(variable.is_addressed for variable in havocked)
    if any(_makes_a_pointer(cast, also_from_memory=may_be_reinterpreted) for _, cast in survey.all(Cast)):
        yield Finding(havocking_loops[0], "a loop in a program that may make a pointer from a number")


def _assigned_by_name(effect: Effect) -> set[Variable]:
    return {write.variable for write in effect.writes if write.variable}


def _unseen_changes(loop: Sequence[Statement], effect: Effect) -> Iterator[str]:
    if effect.calls_through_a_pointer:
        yield "a loop that calls through a pointer"
    if effect.allocates:
        yield "a loop that allocates or frees memory"
    if any(write.variable is None for write in effect.writes):
        yield "a loop that writes through a pointer"
    local = {statement.variable for statement in loop if isinstance(statement, Declare)}
    if any(holds_pointers(variable.type) for variable in _assigned_by_name(effect) - local):
        yield "a loop that changes a pointer"


def _irregular_entries(loop: range, flow: _ControlFlow) -> Iterator[str]:
    behind_the_head = loop[1:]
    if any(jump.target in behind_the_head and jump.source not in loop for jump in flow.jumps):
        yield "a jump into a loop"
    if any(loop.start < other.start < loop.stop < other.stop for other in flow.loops):
        yield "loops that overlap"


def _makes_a_pointer(cast: Cast, *, also_from_memory: bool) -> bool:
    """The step does not havoc what a number leads to."""
    if not isinstance(cast.type, Pointer) or isinstance(cast.operand, Constant):
        return False
    return isinstance(cast.operand.type, Integer) or (also_from_memory and holds_pointers(cast.type.target))


def _effect_of(loop: Sequence[Statement], effects: Effects) -> Effect:
    """With the effects of its callees."""
    effect = Effect()
    for statement in loop:
        if bodies_of(statement):
            # The statements within it have positions of their own, of which some may lie behind the loop.
            for expression in expressions_of(statement):
                effect.note(expression)
        else:
            effect.note_statements((statement,))
    effect.add(effects.of_calls(effect))
    return effect


def _control_flow(body: list[Statement]) -> _ControlFlow:
    labels = {statement.label: position for position, statement in enumerate(body) if isinstance(statement, Mark)}
    while_loops: list[range] = []
    goto_loops: dict[Label, range] = {}
    switches: list[range] = []
    jumps = []
    for position, statement in enumerate(body):
        match statement:
            case While():
                while_loops.append(_span(statement, position))
            case Switch():
                switches.append(_span(statement, position))
            case Goto(_, label):
                jumps.append(_Jump(position, labels[label]))
                if labels[label] < position:
                    goto_loops[label] = range(labels[label], position + 1)
            case Case():
                # A switch that has ended is around no later case, so the last one that is left is the innermost.
                while position not in switches[-1]:
                    switches.pop()
                jumps.append(_Jump(switches[-1].start, position))
    return _ControlFlow([*while_loops, *goto_loops.values()], jumps)


def _span(statement: Statement, position: int) -> range:
    """The positions of the statement and of all within it."""
    return range(position, position + len(list(statements((statement,)))))
