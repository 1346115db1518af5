"""From the text of a PVL program to a tree that either encoding of arrays can write out."""

from typing import NamedTuple

from verijury.contracts.cursor import NOWHERE, Mistake, Source
from verijury.contracts.pvl import tree
from verijury.contracts.pvl.check import check
from verijury.contracts.pvl.check_flow import check_flow
from verijury.contracts.pvl.constructs import constructs_of
from verijury.contracts.pvl.effects import extract_effects
from verijury.contracts.pvl.parse import parse
from verijury.contracts.pvl.queries import has_measure
from verijury.contracts.pvl.resources import normalise
from verijury.contracts.pvl.threads import lower_threads
from verijury.contracts.pvl.tree import Program, Routine, RoutineKind, Verb
from verijury.core.description import Constructs
from verijury.core.errors import InputError


class Lowered(NamedTuple):
    """`constructs` and `assumptions` are those of the program as it was written."""

    program: Program
    constructs: Constructs
    assumptions: tuple[str, ...]

    @property
    def has_functions(self) -> bool:
        return any(routine.kind is RoutineKind.FUNCTION for routine in self.program.routines)


def lowered(source: Source) -> Lowered:
    """Raises `InputError`. Each pass changes the routines of the program in place."""
    try:
        program = parse(source.text)
        check(program)
        check_flow(program)
        constructs = constructs_of(program)
        assumptions = _assumptions(program, source)
        normalise(program)
        lower_threads(program)
        extract_effects(program)
    except Mistake as mistake:
        raise source.error(mistake) from None
    except RecursionError:
        raise InputError("the program is nested too deeply", source.file) from None
    return Lowered(program, constructs, assumptions)


def _assumptions(program: Program, source: Source) -> tuple[str, ...]:
    """What a proof of the program takes on trust."""
    assumptions = []
    written = [routine for routine in program.routines if not routine.is_generated]
    abstract = [
        routine.name for routine in written if routine.is_abstract and routine.kind is not RoutineKind.PREDICATE
    ]
    if abstract:
        assumptions.append(f"the contracts of {', '.join(abstract)} hold, though they have no body")
    lines = {
        source.line(node.span.start)
        for node in program.nodes()
        if isinstance(node, tree.Directive) and node.verb in (Verb.ASSUME, Verb.INHALE) and node.span != NOWHERE
    }
    if lines:
        assumptions.append(f"what is assumed or inhaled on line {', '.join(map(str, sorted(lines)))} holds")
    if any(map(_has_measured_loop_that_may_hang, written)):
        assumptions.append("the body of each loop with `decreases` ends")
    return tuple(assumptions)


def _has_measured_loop_that_may_hang(routine: Routine) -> bool:
    """A measure on a loop only bounds its iterations. Only one on the routine covers calls and inner loops too."""
    if not routine.body or has_measure(routine.clauses):
        return False
    return any(has_measure(loop.clauses) and _may_hang(loop.body) for loop in routine.body.find(tree.While))


def _may_hang(body: tree.Block) -> bool:
    return body.has(tree.Invoke) or any(not has_measure(loop.clauses) for loop in body.find(tree.While))
