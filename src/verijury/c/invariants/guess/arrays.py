"""Which cells, in which ranges of indices, the candidates at a cut point are about."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, product

from verijury.c.invariants.candidates import INDICES, Instance, dimensions_of
from verijury.c.invariants.guess.linear import compared_with_zero, difference
from verijury.c.invariants.guess.mining import LocalClues
from verijury.c.invariants.terms.constructors import ZERO, binary
from verijury.c.invariants.terms.expression import Assign, BinaryOperator, Expr, Index, Read, Readable
from verijury.c.invariants.terms.places import cells_in, indices_of
from verijury.c.invariants.traversals import Counter, successor
from verijury.c.invariants.vocabulary import Vocabulary

#: Each range is a region with all its templates, and each instance a further copy of all quantified candidates.
_RANGE_LIMIT, _INSTANCE_LIMIT = 18, 10
Premises = tuple[Expr, ...]


def instances_at(clues: LocalClues) -> list[Instance]:
    """The indices at which quantified candidates are assumed, besides the arbitrary ones. The likeliest come first."""
    vocabulary = clues.vocabulary
    instances: list[Instance] = []
    for traversal in vocabulary.traversals:
        if traversal.counters[-1].variable in vocabulary.changing:
            instances.append(tuple(counter.variable for counter in traversal.counters))
    instances += map(indices_of, _cells_in_all(clues.code))
    instances += [indices_of(cell) for cell in vocabulary.cells if not _has_plain_indices(cell)]
    # Other code may read a cell that this loop writes. Its indices have a meaning here, unless another loop moves them.
    foreign_counters = {counter.variable for counter in _counters_of(vocabulary)} - set(vocabulary.changing)
    for function in vocabulary.plan.functions:
        cells = _cells_in_all(function.as_written)
        instances += [indices_of(cell) for cell in cells if foreign_counters.isdisjoint(cell.walk())]
    if instances and len(instances[0]) == 1:
        (counter,) = instances[0]
        if _steps_before_indexing(counter, clues.code):
            instances.append((successor(counter),))
    dimensions = set(map(dimensions_of, vocabulary.cells))
    fitting = [instance for instance in dict.fromkeys(instances) if len(instance) in dimensions]
    return [instance for instance in fitting if all(map(vocabulary.covers, instance))][:_INSTANCE_LIMIT]


def related_cells(vocabulary: Vocabulary) -> list[tuple[Expr, ...]]:
    """Groups of cells: those at the same index of arrays of one length, and those that one loop names."""
    by_length: dict[Expr | int, list[Expr]] = defaultdict(list)
    for cell in filter(_has_plain_indices, vocabulary.cells):
        guard = vocabulary.guards[cell]
        # The length behind a pointer is not known, so all such arrays are taken to have the same.
        by_length[dimensions_of(cell) if isinstance(guard, Readable) else guard].append(cell)
    groups = [tuple(cells) for cells in by_length.values()]
    for traversal in vocabulary.traversals:
        named = set(map(traversal.generalised, traversal.cells))
        groups.append(tuple(cell for cell in vocabulary.cells if cell in named))

    def is_within_a_larger_group(group: tuple[Expr, ...]) -> bool:
        return any(set(group) < set(cells) for cells in by_length.values())

    return [group for group in dict.fromkeys(groups) if group and not is_within_a_larger_group(group)]


def index_ranges(clues: LocalClues, dimensions: int) -> list[Premises]:
    """Ranges of so many arbitrary indices."""
    vocabulary = clues.vocabulary
    ranges: list[Premises] = []
    for counters in dict.fromkeys(traversal.counters for traversal in vocabulary.traversals):
        if len(counters) == dimensions:
            ranges += _ranges_of_nested_loops(counters, vocabulary)
    if dimensions == 1:
        ranges += _intervals(clues)
    return [premises for premises in dict.fromkeys(ranges) if all(map(vocabulary.covers, premises))][:_RANGE_LIMIT]


def _ranges_of_nested_loops(counters: Sequence[Counter], vocabulary: Vocabulary) -> Iterator[Premises]:
    """All that the loops visit. Then, for each loop around the cut point, what it has visited and has yet to."""
    lows = [next(filter(vocabulary.covers, counter.lows), ZERO) for counter in counters]
    highs = [next(filter(vocabulary.covers, counter.highs), None) for counter in counters]
    full_ranges = list(map(_between, INDICES, lows, highs))
    yield tuple(chain(*full_ranges))
    outer: Premises = ()
    for depth, counter in enumerate(counters):
        if vocabulary.cut.point.step in counter.loop.steps:
            index = INDICES[depth]
            inner = tuple(chain(*full_ranges[depth + 1 :]))
            yield outer + _between(index, lows[depth], counter.border) + inner
            yield outer + _between(index, counter.border, highs[depth]) + inner
            outer += (binary("==", index, counter.variable),)


def _intervals(clues: LocalClues) -> Iterator[Premises]:
    """Those that end at the present value of a counter or an index, or at a limit of any loop."""
    vocabulary = clues.vocabulary
    index = INDICES[0]
    counters = _counters_of(vocabulary)
    around = [counter for counter in counters if vocabulary.cut.point.step in counter.loop.steps]
    lows = _covered([ZERO, *(low for counter in counters for low in counter.lows)], vocabulary)
    known_highs = _covered([high for counter in counters for high in counter.highs], vocabulary)
    highs: Sequence[Expr | None] = known_highs or [None]
    for border in _covered(_borders(around, counters, clues.code), vocabulary):
        yield from (_between(index, low, border) for low in lows if low != border)
        is_of_a_loop_around = any(border == counter.border for counter in around)
        if is_of_a_loop_around or not set(vocabulary.changing).isdisjoint(border.walk()):
            yield from (_between(index, border, high) for high in highs if high != border)
    for low, high in product(lows, highs):
        yield _between(index, low, high)


def _borders(around: list[Counter], counters: list[Counter], code: list[Expr]) -> list[Expr]:
    """The indices at which the part of an array that is done may meet the part that is not."""
    borders = [counter.border for counter in around + counters]
    for cell in _cells_in_all(code):
        index = indices_of(cell)[0]
        if not isinstance(index, Read) and index.variables:
            borders += [index, successor(index)]
    return borders + [
        successor(counter.variable) for counter in around if _steps_before_indexing(counter.variable, code)
    ]


def _between(index: Expr, low: Expr, high: Expr | None) -> Premises:
    """`low <= index < high`."""
    lower = _compared("<=", low, index)
    return (lower,) if high is None else (lower, _compared("<", index, high))


def _compared(operator: BinaryOperator, left: Expr, right: Expr) -> Expr:
    """In unbounded integers if it is linear, so that nothing wraps."""
    form = difference(left, right)
    return compared_with_zero(operator, form) if form else binary(operator, left, right)


def _steps_before_indexing(counter: Expr, code: list[Expr]) -> bool:
    """Whether the code changes the counter before it uses it as an index."""
    for expression in code:
        for part in expression.walk():
            if isinstance(part, Index) and part.index == counter:
                return False
            if isinstance(part, Assign) and part.target == counter:
                return True
    return False


def _has_plain_indices(cell: Expr) -> bool:
    """As `a[k][l]` has, and `a[n - k]` has not."""
    indices = indices_of(cell)
    return indices == INDICES[: len(indices)]


def _counters_of(vocabulary: Vocabulary) -> list[Counter]:
    return list(dict.fromkeys(counter for traversal in vocabulary.traversals for counter in traversal.counters))


def _cells_in_all(code: list[Expr]) -> list[Expr]:
    return [cell for expression in code for cell in cells_in(expression)]


def _covered(terms: Iterable[Expr], vocabulary: Vocabulary) -> list[Expr]:
    return [term for term in dict.fromkeys(terms) if vocabulary.covers(term)]
