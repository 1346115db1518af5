"""Where an invariant about all indices should be stated again, as a lemma.

The cut program assumes such an invariant only at a few indices, which must be known at the head of a loop. A statement
that reads at an index that is computed later needs a cut point of its own, at which that index is known.
"""

from collections.abc import Iterable, Iterator

from verijury.c.invariants.flow.cycles import Cycle
from verijury.c.invariants.flow.graph import Function, Point, Step, reachable
from verijury.c.invariants.terms.expression import Assign, Constant, Expr, Index
from verijury.c.invariants.terms.places import variable_set_by
from verijury.c.invariants.terms.types import Variable


def late_reads(function: Function, loops: list[Cycle]) -> Iterator[Point]:
    """The statements that read at an index which is set after the first loop has begun, other than by counting."""
    if loops:
        set_late = _variables_set(reachable(loops[0].head.step))
    else:
        # The loop that fills the array is in another function, so every local variable is set after it.
        set_late = _variables_set(function.steps) | set(function.parameters)
    for point in function.statements:
        if point.step.as_written is None:
            continue
        enclosing = [loop for loop in loops if point.step in loop.steps]
        late_indices = set_late & _variables_in_read_indices(point.step.as_written)
        if not all(_is_a_counter(variable, enclosing) for variable in late_indices):
            yield point


def _variables_set(steps: Iterable[Step]) -> set[Variable]:
    variables = (variable_set_by(step.as_written) for step in steps if step.as_written)
    return {variable for variable in variables if variable}


def _variables_in_read_indices(statement: Expr) -> set[Variable]:
    only_written = None
    if isinstance(statement, Assign) and statement.target not in statement.value.walk():
        only_written = statement.target
    reads = [part for part in statement.walk() if isinstance(part, Index) and part != only_written]
    return {variable for read in reads for variable in read.index.variables}


def _is_a_counter(variable: Variable, loops: list[Cycle]) -> bool:
    """Whether one of the loops assigns to it, and each time either a constant or something computed from itself."""
    for loop in loops:
        assignments = [step.as_written for step in loop.steps if isinstance(step.as_written, Assign)]
        values = [assignment.value for assignment in assignments if variable_set_by(assignment) is variable]
        if values and all(isinstance(value, Constant) or variable in value.variables for value in values):
            return True
    return False
