"""Which regions of states to tell apart at a cut point. Candidates under different premises make a disjunction."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto

from verijury.c.invariants.candidates import INDICES, dimensions_of
from verijury.c.invariants.cut_points import CutKind
from verijury.c.invariants.guess.arrays import index_ranges, related_cells
from verijury.c.invariants.guess.mining import LocalClues
from verijury.c.invariants.guess.regions import Region, Row, is_an_equation
from verijury.c.invariants.guess.templates import Templates
from verijury.c.invariants.terms.constructors import ZERO, binary, negation, number
from verijury.c.invariants.terms.expression import Arithmetic, Constant, Expr

# Each split adds a copy of all the templates, so there are limits on how many of each kind are made.
_SPLITS_BY_COMPARISON = 10
_SCALARS_SPLIT_BY_ASSIGNMENT = 4
_SCALARS_SPLIT_BY_VALUE = 6
_SPLITS_OF_CELLS = 3
#: A scalar seems to be a mode if it has at most so many values, in at least so many states.
_MODE_VALUES, _MODE_STATES = 4, 20


class Effort(Enum):
    #: Cells get equations and predicates only.
    LEAN = auto()
    #: Cells get bounds and congruences too.
    PLAIN = auto()
    #: Like `LEAN`, but the program's conditions split the states, and scalars get more templates.
    THOROUGH = auto()


def regions_at(clues: LocalClues, hints: Sequence[Expr], rows: Sequence[Row], effort: Effort) -> list[Region]:
    """With the rows added."""
    templates = Templates(clues, hints)
    plain = templates.plain()
    splits = list(_having_iterated(clues))
    if effort is Effort.THOROUGH:
        whole = Region((), templates.thorough(rows))
        splits += [*_splits_by_comparison(clues), *_splits_by_assignment(clues), *_splits_by_value(clues, rows)]
    else:
        whole = Region((), plain)
    regions = [whole]
    regions += [Region((premise,), plain, wider=[whole]) for premise in dict.fromkeys(splits)]
    for cells in related_cells(clues.vocabulary):
        regions += _regions_of_cells(clues, templates, cells, effort)
    for region in regions:
        region.add(rows)
    return regions


def _regions_of_cells(clues: LocalClues, templates: Templates, cells: Sequence[Expr], effort: Effort) -> list[Region]:
    shapes = templates.plain(cells)
    if effort is not Effort.PLAIN:
        shapes = shapes._replace(bounded=(), periodic=())
    guards = tuple({clues.vocabulary.guards[cell] for cell in cells})
    everywhere = Region((), shapes, (), guards)
    ranges = index_ranges(clues, max(map(dimensions_of, cells)))
    segments = [Region(premises, shapes, [everywhere], guards) for premises in ranges]
    regions = [everywhere, *segments]
    if effort is Effort.THOROUGH:
        for condition in _splits_of_cells(clues, cells):
            side = Region((condition,), shapes, [everywhere], guards)
            regions.append(side)
            for segment in segments:
                regions.append(Region((*segment.premises, condition), shapes, [segment, side, everywhere], guards))
    return regions


def _having_iterated(clues: LocalClues) -> Iterator[Expr]:
    """That a variable of the loop's condition has left its first value, which shows that the condition has held.

    After `i = 0`, the loop `while (i < n) i++` has the invariant `i <= n` only if `i != 0`, as `n` may be negative.
    """
    vocabulary = clues.vocabulary
    if vocabulary.cut.kind is not CutKind.LOOP or not clues.own_comparisons:
        return
    compared = clues.own_comparisons[0].operands
    if any(isinstance(operand, Constant) for operand in compared):
        return
    for target, value in clues.program.assignments:
        is_a_start = target in vocabulary.changing and vocabulary.covers(value) and target not in value.walk()
        if is_a_start and target in compared:
            yield binary("!=", target, value)


def _splits_by_comparison(clues: LocalClues) -> Iterator[Expr]:
    comparisons = [comparison for comparison in clues.comparisons if not dimensions_of(comparison)]
    for comparison in comparisons[:_SPLITS_BY_COMPARISON]:
        yield comparison
        yield negation(comparison)
        # The state in which a phase of the loop ends may belong to the phases on both sides.
        if comparison in clues.own_comparisons and comparison.operator in ("<", "<="):
            yield binary("<=" if comparison.operator == "<" else ">=", comparison.left, comparison.right)


def _splits_by_assignment(clues: LocalClues) -> Iterator[Expr]:
    """Whether a scalar has a value that it is given somewhere, and which the loop does not change."""
    changing = clues.vocabulary.changing
    for target, value in clues.program.assignments:
        if target not in changing[:_SCALARS_SPLIT_BY_ASSIGNMENT]:
            continue
        if clues.vocabulary.covers(value) and set(changing).isdisjoint(value.walk()):
            yield binary("!=", target, value)
            yield binary("==", target, value)


def _splits_by_value(clues: LocalClues, rows: Sequence[Row]) -> Iterator[Expr]:
    if len(rows) < _MODE_STATES:
        return
    for scalar in clues.vocabulary.changing[:_SCALARS_SPLIT_BY_VALUE]:
        values = {row[scalar] for row in rows}
        if 1 < len(values) <= _MODE_VALUES:
            yield from (binary("==", scalar, number(value)) for value in sorted(values))


def _splits_of_cells(clues: LocalClues, cells: Sequence[Expr]) -> Iterator[Expr]:
    """By a test of the cells, of their index or of a flag."""
    conditions: list[Expr] = []
    for comparison in clues.comparisons:
        named = clues.cells_named_by(comparison)
        if named and named.issubset(cells) and comparison not in clues.assertions:
            conditions.append(comparison)
    conditions += _tests_of_indices(clues)
    for comparison in clues.comparisons:
        if comparison.left in clues.program.flags and isinstance(comparison.right, Constant):
            conditions.append(comparison)
    if 2 in clues.program.strides:
        conditions.append(binary("==", binary("%", INDICES[0], number(2)), ZERO))
    for condition in list(dict.fromkeys(conditions))[:_SPLITS_OF_CELLS]:
        if dimensions_of(condition) <= max(map(dimensions_of, cells)):
            yield condition
            yield negation(condition)


def _tests_of_indices(clues: LocalClues) -> Iterator[Expr]:
    """Those that a range of indices cannot express, such as `k % 2 == 0`."""
    tests = [test for test in clues.program.comparisons if is_an_equation(test) or _divides(test)]
    for traversal in clues.vocabulary.traversals:
        for test in map(traversal.generalised, tests):
            if dimensions_of(test) and clues.vocabulary.covers(test) and not clues.cells_named_by(test):
                yield test


def _divides(condition: Expr) -> bool:
    return any(isinstance(part, Arithmetic) and part.operator in ("/", "%") for part in condition.walk())
