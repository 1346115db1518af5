"""Which shapes of candidates to try at a cut point. Each list is cut short, as each shape costs queries."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

from verijury.c.invariants.candidates import dimensions_of
from verijury.c.invariants.guess.linear import AffineHull, Form, difference, form_of, summands_of
from verijury.c.invariants.guess.mining import LocalClues
from verijury.c.invariants.guess.regions import Row, Shapes, Template, alone
from verijury.c.invariants.terms.constructors import any_of, negation
from verijury.c.invariants.terms.expression import Comparison, Expr

#: So many scalars are bounded in pairs, and so many of those in triples.
_PAIRED_SCALARS, _TRIPLED_SCALARS = 9, 6
#: So many pairs also get congruences, and bounds with a stride.
_STRIDED_PAIRS = 10
#: So many of the program's comparisons become templates.
_COMPARISON_LIMIT = 30
#: Besides the hints.
_PREDICATE_LIMIT = 120
#: So many of a loop's own comparisons are taken for conditions of its exits.
_EXIT_LIMIT = 2
#: The growth of so many sums is bounded, by so many counters, at so many rates from the program's constants.
_SUM_LIMIT, _COUNTER_LIMIT, _RATE_LIMIT = 3, 2, 3


class Templates:
    def __init__(self, clues: LocalClues, hints: Sequence[Expr]) -> None:
        self._clues = clues
        self._vocabulary = clues.vocabulary
        self._predicates = _predicates(clues, hints)
        self._paired_scalars = _ranked_scalars(clues)[:_PAIRED_SCALARS]

    def plain(self, cells: Sequence[Expr] = ()) -> Shapes:
        """Intervals and octagons, about the cells if there are any, and else about the scalars."""
        vocabulary = self._vocabulary
        indices = vocabulary.indices[: max(map(dimensions_of, cells), default=0)]
        columns = [*cells, *indices, *vocabulary.scalars]
        subjects = cells or vocabulary.changing
        related = list(dict.fromkeys([*cells, *indices, *self._paired_scalars]))
        # A cell is often compared with something, and seldom added to something.
        signs = (-1,) if cells else (1, -1)
        bounded = [alone(atom) for atom in cells or vocabulary.scalars]
        for first, second in _groups(related, 2, subjects):
            bounded += [((first, 1), (second, sign)) for sign in signs]
        bounded += self._compared(set(columns))
        return Shapes(
            columns,
            bounded=list(dict.fromkeys(bounded)),
            periodic=[alone(atom) for atom in subjects],
            predicates=[predicate for predicate in self._predicates if self._is_about(predicate, cells)],
            thresholds=self._clues.program.thresholds,
            cells=frozenset(cells),
        )

    def thorough(self, rows: Sequence[Row]) -> Shapes:
        """The plain shapes about scalars, and those that are needed less often."""
        plain = self.plain()
        changing = self._vocabulary.changing
        bounded = list(plain.bounded)
        periodic = list(plain.periodic)
        for first, second in _groups(self._paired_scalars, 2, changing)[:_STRIDED_PAIRS]:
            periodic += [((first, 1), (second, sign)) for sign in (1, -1)]
            for stride in self._clues.program.strides or [2]:
                bounded.append(((first, 1), (second, -stride)))
                bounded.append(((first, stride), (second, -1)))
        for triple in _groups(self._paired_scalars[:_TRIPLED_SCALARS], 3, changing):
            for signs in ((1, 1, -1), (1, -1, 1), (1, -1, -1)):
                bounded.append(tuple(zip(triple, signs, strict=True)))
        bounded += self._constant_for_positive_inputs(rows)
        bounded += self._growths()
        return plain._replace(bounded=list(dict.fromkeys(bounded)), periodic=periodic)

    def _is_about(self, predicate: Expr, cells: Sequence[Expr]) -> bool:
        """Whether it names some of the cells, if there are any, and no other cell."""
        named = self._clues.cells_named_by(predicate)
        return named.issubset(cells) if named else not cells

    def _compared(self, columns: set[Expr]) -> Iterator[Template]:
        """The differences that the program compares with 0, unless an octagon has them already."""
        for comparison in self._clues.comparisons[:_COMPARISON_LIMIT]:
            template = summands_of(difference(comparison.left, comparison.right) or {})
            has_unit_coefficients = all(abs(coefficient) == 1 for _, coefficient in template)
            is_octagonal = len(template) < 2 or (len(template) == 2 and has_unit_coefficients)
            if not is_octagonal and all(atom in columns for atom, _ in template):
                yield template

    def _constant_for_positive_inputs(self, rows: Sequence[Row]) -> Iterator[Template]:
        """What is constant while all inputs are positive tends to be bounded otherwise."""
        scalars = self._vocabulary.scalars
        inputs = [scalar for scalar in scalars if scalar not in self._vocabulary.changing]
        usual_rows = [row for row in rows if all(row[scalar] > 0 for scalar in inputs)]
        points = [[row[scalar] for scalar in scalars] for row in usual_rows]
        if len(points) <= len(scalars):
            # So few points satisfy some equation by chance.
            return
        hull = AffineHull(points[0])
        for point in points:
            hull.add(point)
        for equation in hull.equations:
            pairs = zip(scalars, equation.coefficients, strict=True)
            yield tuple((atom, coefficient) for atom, coefficient in pairs if coefficient)

    def _growths(self) -> Iterator[Template]:
        """A sum grows by at most some constant for each step of a counter, which keeps it from overflowing."""
        counters = []
        sums = []
        for target, value in self._clues.program.assignments:
            if target not in self._vocabulary.changing:
                continue
            # A value that is not linear is taken for something that is added to the target.
            form = form_of(value) or {target: 1, value: 1}
            if form.keys() == {target, None}:
                counters.append(target)
            elif form.get(target) == 1 and form.keys() - {target, None}:
                sums.append((target, form))
        counters = list(dict.fromkeys(counters))[:_COUNTER_LIMIT]
        for total, form in sums[:_SUM_LIMIT]:
            for counter, rate, sign in product(counters, self._rates(total, form), (1, -1)):
                if counter != total:
                    yield (total, 1), (counter, sign * rate)

    def _rates(self, total: Expr, form: Form) -> list[int]:
        """How much a step may add: the size of the widest narrower type that is added, or a large constant."""
        narrower = [atom.type.bits for atom, _ in summands_of(form) if atom.type.bits < total.type.bits]
        rates = [magnitude for magnitude in self._clues.program.magnitudes if magnitude > 2][-_RATE_LIMIT:]
        return [1 << max(narrower), *rates] if narrower else rates


def _groups(atoms: Sequence[Expr], size: int, subjects: Sequence[Expr]) -> list[tuple[Expr, ...]]:
    """The combinations of so many atoms that start with one of the subjects."""
    return [group for group in combinations(atoms, size) if group[0] in subjects]


def _ranked_scalars(clues: LocalClues) -> list[Expr]:
    """Those that change come first, and then those that the program compares."""
    changing = clues.vocabulary.changing
    compared = {part for condition in (*clues.assertions, *clues.comparisons) for part in condition.walk()}
    return sorted(clues.vocabulary.scalars, key=lambda scalar: (scalar not in changing, scalar not in compared))


def _predicates(clues: LocalClues, hints: Sequence[Expr]) -> list[Expr]:
    predicates = [*hints, *clues.assertions, *clues.equations]
    # An assertion after a loop may hold at its head only once the loop is about to end.
    exits = [comparison for comparison in clues.own_comparisons if not dimensions_of(comparison)][:_EXIT_LIMIT]
    unquantified = [assertion for assertion in clues.assertions if not dimensions_of(assertion)]
    for assertion, exit in product(unquantified, exits):
        predicates += [any_of(exit, assertion), any_of(negation(exit), assertion)]
    for comparison in clues.comparisons:
        predicates += filter(_is_beyond_templates, (comparison, negation(comparison)))
    covered = [predicate for predicate in dict.fromkeys(predicates) if clues.vocabulary.covers(predicate)]
    return covered[: _PREDICATE_LIMIT + len(hints)]


def _is_beyond_templates(condition: Expr) -> bool:
    match condition:
        case Comparison(operator, left, right):
            return operator == "!=" or difference(left, right) is None
    return False
