"""Which regions of states to tell apart at a cut, and which shapes of facts to try in each."""

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from itertools import combinations, product

from verijury.c.invariants.facts import INDICES, dimensions_of
from verijury.c.invariants.guess.arrays import Arrays
from verijury.c.invariants.guess.clues import Clues
from verijury.c.invariants.guess.linear import Hull, difference, form_of
from verijury.c.invariants.guess.regions import Region, Row, Shapes, Template
from verijury.c.invariants.plan import LEMMA, LOOP
from verijury.c.invariants.sweeps import accesses_in, expressions_of
from verijury.c.invariants.terms.expression import COMPARISONS, FALSE, Expr, any_of, binary, negation, number
from verijury.c.invariants.vocabulary import Vocabulary

_RELATED, _TESTS, _SPLITS = 9, 120, 10


class Effort(IntEnum):
    """Only `PLAIN` bounds cells. `THOROUGH` splits states by the program's conditions, and has more templates."""

    LEAN, PLAIN, THOROUGH = range(3)


class Shaper:
    def __init__(self, words: Vocabulary, clues: Clues, hints: Sequence[Expr]) -> None:
        self._words, self._clues = words, clues
        self._own = expressions_of(words.cut) if words.cut.kind == LOOP else words.cut.function.as_written
        if words.cut.kind == LEMMA:
            self._own = [words.cut.point.step.as_written or FALSE]
        self.arrays = Arrays(words, self._own)
        self._named = {part for one in self._own for part in one.walk()}
        self._comparisons = sorted(self._usable(clues.comparisons), key=lambda one: not self._is_local(one))
        self.assertions = self._usable(clues.assertions)
        exits = [one for one in self._comparisons if self._is_local(one) and not dimensions_of(one)][:2]
        tests = [*hints, *self.assertions, *self._usable(clues.equations)]
        tests += [
            any_of(sense, one)
            for one in self.assertions
            if not dimensions_of(one)
            for test in exits
            for sense in (test, negation(test))
        ]
        tests += [sense for one in self._comparisons for sense in (one, negation(one)) if _is_special(sense)]
        self._tests = [test for test in dict.fromkeys(tests) if words.covers(test)][: _TESTS + len(hints)]
        compared = {part for one in (*self.assertions, *self._comparisons) for part in one.walk()}
        ranked = sorted(words.scalars, key=lambda one: (one not in words.changing, one not in compared))
        self._scalars = ranked[:_RELATED]

    def regions(self, rows: Sequence[Row], effort: Effort) -> list[Region]:
        is_thorough = effort is Effort.THOROUGH
        shapes = self._shapes((), is_thorough)
        if is_thorough:
            shapes = shapes._replace(
                templates=list(dict.fromkeys([*shapes.templates, *self._usual(rows), *self._growths()]))
            )
        whole = Region((), shapes)
        regions = [whole]
        splits = [*self._starts(), *(self._splits(rows) if is_thorough else ())]
        plain = whole.shapes if not is_thorough else self._shapes((), False)
        regions += [Region((premise,), plain, [whole]) for premise in dict.fromkeys(splits)]
        for cells in self.arrays.groups():
            shapes, bounds = self._shapes(cells, False), tuple({self._words.bounds[cell] for cell in cells})
            if effort is not Effort.PLAIN:
                shapes = shapes._replace(templates=(), periodic=())
            everywhere = Region((), shapes, (), bounds)
            boxes = [
                Region(box, shapes, [everywhere], bounds) for box in self.arrays.boxes(max(map(dimensions_of, cells)))
            ]
            regions += [everywhere, *boxes]
            for condition in self._conditions_on(cells) if is_thorough else ():
                parted = Region((condition,), shapes, [everywhere], bounds)
                regions += [
                    parted,
                    *(Region((*b.premises, condition), shapes, [b, parted, everywhere], bounds) for b in boxes),
                ]
        for region in regions:
            region.add(rows)
        return regions

    def _is_local(self, comparison: Expr) -> bool:
        return comparison in self._named or negation(comparison) in self._named

    def _usable(self, conditions: Iterable[Expr]) -> list[Expr]:
        """Each as it is and about arbitrary indices, as far as the atoms decide it."""
        found = []
        for condition in conditions:
            accesses = set(accesses_in(condition))
            sweeps = (sweep for sweep in self._words.sweeps if accesses.intersection(sweep.accesses))
            found += [condition, *(sweep.abstracted(condition) for sweep in sweeps)]
        return [one for one in dict.fromkeys(found) if self._words.covers(one)]

    def _cells_in(self, expression: Expr) -> set[Expr]:
        return {part for part in expression.walk() if part in self._words.bounds}

    def _shapes(self, cells: Sequence[Expr], is_thorough: bool) -> Shapes:
        words = self._words
        own = list(cells or words.changing)
        indices = words.indices[: max(map(dimensions_of, cells), default=0)]
        columns = [*cells, *indices, *words.scalars]
        related = list(dict.fromkeys([*cells, *indices, *self._scalars]))
        pairs = [(a, b) for a, b in combinations(related, 2) if a in own]
        single: list[Template] = [((atom, 1),) for atom in cells or words.scalars]
        templates = single + [((a, 1), (b, sign)) for a, b in pairs for sign in ((-1,) if cells else (1, -1))]
        templates += self._compared(set(columns))
        periodic = single[: len(own)]
        if is_thorough:
            periodic += [((a, 1), (b, sign)) for a, b in pairs[:10] for sign in (1, -1)]
            for (a, b), stride in product(pairs[:10], self._clues.strides or [2]):
                templates += [((a, 1), (b, -stride)), ((a, stride), (b, -1))]
            for a, b, c in [three for three in combinations(related[:6], 3) if three[0] in own]:
                templates += [((a, 1), (b, first), (c, second)) for first, second in ((1, -1), (-1, 1), (-1, -1))]
        tests = [
            test for test in self._tests if (named := self._cells_in(test)) <= set(cells) and bool(named) == bool(cells)
        ]
        return Shapes(
            columns, list(dict.fromkeys(templates)), periodic, tests, self._clues.thresholds, frozenset(cells)
        )

    def _compared(self, columns: set[Expr]) -> Iterator[Template]:
        for comparison in self._comparisons[:30]:
            template = tuple((atom, n) for atom, n in (difference(*comparison.args) or {}).items() if atom)
            is_simple = len(template) < 2 or (len(template) == 2 and all(abs(n) == 1 for _, n in template))
            if not is_simple and all(atom in columns for atom, _ in template):
                yield template

    def _usual(self, rows: Sequence[Row]) -> Iterator[Template]:
        """What is constant while all inputs are positive tends to be bounded otherwise."""
        scalars = self._words.scalars
        fixed = [one for one in scalars if one not in self._words.changing]
        points = [[row[one] for one in scalars] for row in rows if all(row[one] > 0 for one in fixed)]
        if len(points) <= len(scalars):
            return
        hull = Hull(points[0])
        for point in points:
            hull.add(point)
        for equation in hull.equations:
            yield tuple((atom, factor) for atom, factor in zip(scalars, equation[1:], strict=True) if factor)

    def _growths(self) -> Iterator[Template]:
        """A sum grows by at most some constant for each step of a counter, which keeps it from overflowing."""
        forms = [
            (to, form_of(value) or {to: 1, value: 1})
            for to, value in self._clues.assignments
            if to in self._words.changing
        ]
        counters = list(dict.fromkeys(to for to, form in forms if form.keys() == {to, None}))[:2]
        for total, form in [(to, form) for to, form in forms if form.get(to) == 1 and form.keys() - {to, None}][:3]:
            widest = {1 << one.type.bits for one in form if one and one != total and one.type.bits < total.type.bits}
            rates = [*sorted(widest)[-1:], *[limit for limit in self._clues.limits if limit > 2][-3:]]
            for counter, rate, sign in product(counters, rates, (1, -1)):
                if counter != total:
                    yield (total, 1), (counter, sign * rate)

    def _starts(self) -> Iterator[Expr]:
        """That a variable of the loop's condition has moved, which shows that the condition has held."""
        conditions = (
            [one for one in self._comparisons if self._is_local(one)][:1] if self._words.cut.kind == LOOP else []
        )
        for to, value in self._clues.assignments:
            is_start = to in self._words.changing and self._words.covers(value) and to not in set(value.walk())
            if (
                is_start
                and any(to in one.args for one in conditions)
                and not any(one.op == "number" for one in conditions[0].args)
            ):
                yield binary("!=", to, value)

    def _splits(self, rows: Sequence[Row]) -> Iterator[Expr]:
        words = self._words
        conditions = [one for one in self._comparisons if not dimensions_of(one)][:_SPLITS]
        for condition in conditions:
            yield from (condition, negation(condition))
            if condition.op in ("<", "<=") and self._is_local(condition):
                yield binary("<=", *condition.args) if condition.op == "<" else binary(">=", *condition.args)
        for to, value in self._clues.assignments:
            if to in words.changing[:4] and words.covers(value) and set(words.changing).isdisjoint(value.walk()):
                yield from (binary("!=", to, value), binary("==", to, value))
        for atom in words.changing[:6]:
            seen = {row[atom] for row in rows}
            yield from (
                binary("==", atom, number(value)) for value in sorted(seen) if 1 < len(seen) <= 4 < len(rows) // 4
            )

    def _conditions_on(self, cells: Sequence[Expr]) -> Iterator[Expr]:
        sweeps = self._words.sweeps
        on_indices = [
            s.abstracted(one)
            for s in sweeps
            for one in self._clues.comparisons
            if one.op == "==" or any(p.op in ("%", "/") for p in one.walk())
        ]
        conditions = [
            one for one in self._comparisons if set() < self._cells_in(one) <= set(cells) and one not in self.assertions
        ]
        conditions += [
            one for one in on_indices if dimensions_of(one) and self._words.covers(one) and not self._cells_in(one)
        ]
        conditions += [
            one for one in self._comparisons if one.args[0] in self._clues.flags and one.args[1].op == "number"
        ]
        if 2 in self._clues.strides:
            conditions.append(binary("==", binary("%", INDICES[0], number(2)), FALSE))
        for condition in list(dict.fromkeys(conditions))[:3]:
            if dimensions_of(condition) <= max(map(dimensions_of, cells)):
                yield from (condition, negation(condition))


def _is_special(comparison: Expr) -> bool:
    """Whether no template covers it."""
    return comparison.op == "!=" or (comparison.op in COMPARISONS and difference(*comparison.args) is None)
