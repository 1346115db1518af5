"""Which cells, in which ranges of indices, the facts at a cut are about."""

from collections.abc import Iterator, Sequence

from verijury.c.invariants.facts import INDICES, dimensions_of
from verijury.c.invariants.guess.linear import difference, related
from verijury.c.invariants.sweeps import Counter, accesses_in, indices_of, successor
from verijury.c.invariants.terms.expression import FALSE, Expr, binary
from verijury.c.invariants.vocabulary import Vocabulary

_RANGES, _INSTANCES = 18, 10
Premises = tuple[Expr, ...]


class Arrays:
    def __init__(self, words: Vocabulary, own: list[Expr]) -> None:
        """`own` is the code that the cut is at."""
        self._words, self._own = words, own

    def instances(self) -> list[tuple[Expr, ...]]:
        """The values at which facts about arbitrary indices are assumed, besides those indices."""
        words = self._words
        found = [
            tuple(one.variable for one in sweep.counters) for sweep in words.sweeps if self._is_here(sweep.counters[-1])
        ]
        found += [indices_of(access) for one in self._own for access in accesses_in(one)]
        found += [indices_of(cell) for cell in words.cells if indices_of(cell) != INDICES[: len(indices_of(cell))]]
        moving = {one.variable for sweep in words.sweeps for one in sweep.counters} - set(words.changing)
        everywhere = (access for f in words.plan.functions for one in f.as_written for access in accesses_in(one))
        found += [indices_of(one) for one in everywhere if moving.isdisjoint(one.walk())]
        found += [(successor(terms[0]),) for terms in found[:1] if len(terms) == 1 and self._steps_first(terms[0])]
        sizes = set(map(dimensions_of, words.cells))
        return [terms for terms in dict.fromkeys(found) if len(terms) in sizes and all(map(words.covers, terms))][
            :_INSTANCES
        ]

    def _steps_first(self, counter: Expr) -> bool:
        """Whether the loop changes the counter before it uses it as an index."""
        for part in (part for one in self._own for part in one.walk()):
            if part.op == "index" and part.args[1] == counter:
                return False
            if part.op == "=" and part.args[0] == counter:
                return True
        return False

    def _is_here(self, counter: Counter) -> bool:
        return counter.variable in self._words.changing

    def groups(self) -> list[tuple[Expr, ...]]:
        """Cells that may be related: those at the same index of arrays of one length, and those of one loop."""
        words = self._words
        plain: dict[object, list[Expr]] = {}
        for cell in (cell for cell in words.cells if indices_of(cell) == INDICES[: len(indices_of(cell))]):
            bounds = words.bounds[cell]
            plain.setdefault(dimensions_of(cell) if bounds.op == "call" else bounds, []).append(cell)
        groups = [tuple(cells) for cells in plain.values()]
        for sweep in words.sweeps:
            cells = {sweep.abstracted(access) for access in sweep.accesses}
            groups.append(tuple(cell for cell in words.cells if cell in cells))
        groups = list(dict.fromkeys(groups))
        return [one for one in groups if one and not any(set(one) < set(other) for other in plain.values())]

    def boxes(self, dimensions: int) -> list[Premises]:
        """Ranges of the arbitrary indices."""
        boxes: list[Premises] = []
        for counters in dict.fromkeys(sweep.counters for sweep in self._words.sweeps):
            if len(counters) == dimensions:
                boxes += self._parts_of(counters)
        if dimensions == 1:
            boxes += self._intervals()
        own = (box for box in boxes if all(map(self._words.covers, box)))
        return [box for box in dict.fromkeys(own) if box][:_RANGES]

    def _parts_of(self, counters: Sequence[Counter]) -> Iterator[Premises]:
        """All that nested loops visit, and what they have visited and have yet to."""
        ends = [[next(filter(self._words.covers, terms), None) for terms in (one.lows, one.highs)] for one in counters]
        wholes = [_between(index, low or FALSE, high) for index, (low, high) in zip(INDICES, ends, strict=False)]
        yield sum(wholes, ())
        current: Premises = ()
        for depth, counter in enumerate(counters):
            if self._words.cut.point.step in counter.loop.steps:
                (low, high), index, inner = ends[depth], INDICES[depth], sum(wholes[depth + 1 :], ())
                yield current + _between(index, low or FALSE, counter.border) + inner
                yield current + _between(index, counter.border, high) + inner
                current += (binary("==", index, counter.variable),)

    def _intervals(self) -> Iterator[Premises]:
        """Those that end at the current value of a counter or an index, or at a limit of another loop."""
        words = self._words
        counters = list(dict.fromkeys(one for sweep in words.sweeps for one in sweep.counters))
        around = [one for one in counters if words.cut.point.step in one.loop.steps]
        borders = [one.border for one in (*around, *counters)]
        indices = [indices_of(access)[0] for one in self._own for access in accesses_in(one)]
        borders += [term for one in indices if one.op != "variable" and one.variables for term in (one, successor(one))]
        borders += [successor(one.variable) for one in around if self._steps_first(one.variable)]
        borders = [one for one in dict.fromkeys(borders) if words.covers(one)]
        lows = dict.fromkeys([FALSE, *(low for one in counters for low in one.lows if words.covers(low))])
        highs = dict.fromkeys(high for one in counters for high in one.highs if words.covers(high)) or [None]
        for border in borders:
            yield from (_between(INDICES[0], low, border) for low in lows if low != border)
            is_moving = not set(words.changing).isdisjoint(border.walk()) or border in (one.border for one in around)
            yield from (_between(INDICES[0], border, high) for high in highs if is_moving and high != border)
        yield from (_between(INDICES[0], low, high) for low in lows for high in highs)


def _between(index: Expr, low: Expr, high: Expr | None) -> Premises:
    lower = related("<=", form) if (form := difference(low, index)) else binary("<=", low, index)
    if high is None:
        return (lower,)
    return lower, related("<", form) if (form := difference(index, high)) else binary("<", index, high)
