"""Guessing the invariants of loops. A guess is only ever a candidate: `houdini.py` keeps those that are inductive.

A candidate need hold only after a round, as the values before the first are known exactly. So `i <= n` is one even if
the loop may begin with `i` beyond `n`.
"""

import itertools
from collections.abc import Iterable, Iterator
from math import gcd

from verijury.c.symbolic import terms
from verijury.c.symbolic.substitution import Substitution
from verijury.c.symbolic.terms import (
    CONDITIONS,
    Kind,
    Term,
    all_of,
    at_most,
    below,
    equal,
    implies,
    linear,
    negation,
    number,
)
from verijury.c.symbolic.trace import Carried, Cut, Trace

#: A comparison with choices in it is mined for at most so many of their combinations.
_MOST_VARIANTS = 6
#: With more numbers that change, a loop gets no candidates for each pair of them, unless both move by fixed steps.
_FEW_NUMBERS = 7
_MOST_MINED = 24
_MOST_SUMMANDS = 5
_WIDEST_STEP = 1 << 16
_OF_A_HEAD = (Kind.SYMBOL, Kind.PRODUCT, Kind.QUOTIENT, Kind.REMAINDER)
#: The sizes of the usual elements.
_ELEMENT_SIZES = (1, 2, 4, 8, 16)


def candidates(trace: Trace) -> list[list[Term]]:
    """Those of each of its cuts."""
    goals = [obligation.goal for obligation in trace.obligations]
    differences = dict.fromkeys(_variants_of_all(_differences([*trace.conditions, *goals])))
    # To see what an inner or later loop compares, its numbers are taken at their first values. Older cuts come later.
    found = {}
    for cut in sorted(trace.cuts, key=lambda cut: cut.older, reverse=True):
        own = 0
        for carried in cut.carried:
            own |= carried.symbol.symbols
        mentioning = [difference for difference in differences if difference.symbols & own]
        mined = _most_telling([difference for difference in mentioning if _is_at_the_head(difference, own, cut.older)])
        found[cut.holds] = _of_a_cut(cut, mined)
        at_entry = Substitution({carried.symbol: carried.entry for carried in cut.carried})
        for difference in mentioning:
            del differences[difference]
        differences.update(dict.fromkeys(_variants_of_all(map(at_entry, mined))))
    return [found[cut.holds] for cut in trace.cuts]


def _is_at_the_head(difference: Term, own: int, older: int) -> bool:
    """Whether it is a sum of the loop's symbols and of what the loop does not change.

    What a loop reads from memory at an index tells where it ends, and hardly ever what holds in it.
    """
    return all(
        not summand.symbols & ~older or (not summand.symbols & ~(own | older) and summand.kind in _OF_A_HEAD)
        for summand in linear(difference)[1]
    )


def _differences(conditions: list[Term]) -> Iterator[Term]:
    """The numbers that the conditions compare with 0."""
    seen: set[Term] = set()
    pending = conditions[::-1]
    while pending:
        term = pending.pop()
        if term.kind in (Kind.AT_MOST_ZERO, Kind.IS_ZERO):
            yield term.operands[0]
        elif term not in seen:
            seen.add(term)
            pending += term.operands


def _variants_of_all(differences: Iterable[Term]) -> Iterator[Term]:
    for difference in dict.fromkeys(differences):
        yield from (variant for variant in _variants(difference) if 0 < len(linear(variant)[1]) <= _MOST_SUMMANDS)


def _variants(term: Term, depth: int = 3) -> list[Term]:
    """What it is if nothing wraps, for some of the ways in which its choices may go."""
    constant, coefficients = linear(term)
    variants = [number(constant)]
    for summand, factor in coefficients.items():
        parts = [summand]
        if summand.kind is Kind.WRAPPED and depth:
            parts = _variants(summand.operands[0], depth - 1)
        elif summand.kind is Kind.CHOICE and depth and len(variants) < _MOST_VARIANTS:
            parts += [part for leaf in _leaves(summand)[:_MOST_VARIANTS] for part in _variants(leaf, depth - 1)[:2]]
        variants = [
            variant + part * factor
            for variant, part in itertools.islice(itertools.product(variants, parts), _MOST_VARIANTS)
        ]
    return variants


def _leaves(choice: Term) -> list[Term]:
    leaves: dict[Term, None] = {}
    pending = [choice]
    for term in itertools.islice(pending, 4 * _MOST_VARIANTS):
        if term.kind is Kind.CHOICE:
            pending += term.operands[1:]
        else:
            leaves[term.operands[0] if term.kind is Kind.WRAPPED else term] = None
    return list(leaves)


def _of_a_cut(cut: Cut, mined: list[Term]) -> list[Term]:
    if cut.is_first is terms.TRUE:
        return []
    flags = [carried.symbol for carried in cut.carried if carried.symbol.kind in CONDITIONS]
    hinted = all_of(*cut.hints).symbols
    numbers = [
        carried
        for carried in cut.carried
        if carried.symbol.kind not in CONDITIONS and not carried.symbol.symbols & hinted
    ]
    steps = {carried.symbol: _steps(carried) for carried in numbers}
    found = [*cut.hints, *flags, *map(negation, flags)]
    for carried in numbers:
        found += _of_one_number(carried, steps[carried.symbol])
    for difference in mined:
        found += _bounds(difference, steps)
    for first, second in itertools.combinations(numbers, 2):
        found += _of_a_pair(first, second, steps, are_few=len(numbers) <= _FEW_NUMBERS)
    for size, carried in itertools.product(cut.sizes, numbers):
        found += [at_most(carried.symbol * factor, size) for factor in _ELEMENT_SIZES]
    # Beside a pointer to a block that the loop replaces, what holds depends on the block.
    cases = cut.cases if cut.sizes else []
    found += [*map(negation, cut.cases), *(implies(case, candidate) for case in cases for candidate in found)]
    return [candidate for candidate in dict.fromkeys(found) if candidate.kind is not Kind.TRUTH]


def _most_telling(mined: list[Term]) -> list[Term]:
    """Those of a few sums, as bounds on one sum cost the solver no more than one does. A short sum is the likelier."""
    by_sum: dict[Term, list[Term]] = {}
    for difference in mined:
        constant, coefficients = linear(difference)
        sign = 1 if next(iter(coefficients.values())) > 0 else -1
        by_sum.setdefault((difference - constant) * sign, []).append(difference * sign)
    sums = sorted(by_sum, key=lambda key: len(linear(key)[1]))[:_MOST_MINED]
    return [difference for key in sums for difference in _outermost(by_sum[key])]


def _outermost(differences: list[Term]) -> list[Term]:
    """An unrolled loop compares one sum with many constants, of which those at the two ends matter."""
    ordered = sorted(set(differences), key=lambda difference: linear(difference)[0])
    return list(dict.fromkeys([*ordered[:3], *ordered[-3:]]))


def _steps(carried: Carried) -> set[int] | None:
    """The numbers by which a round may change it, if they are all known."""
    known: dict[Term, set[int] | None] = {}

    def offsets(term: Term) -> set[int] | None:
        if term not in known:
            known[term] = _offsets_of(term)
        return known[term]

    def _offsets_of(term: Term) -> set[int] | None:
        if term is carried.symbol:
            return {0}
        if term.kind is Kind.WRAPPED:
            return offsets(term.operands[0])
        if term.kind is Kind.CHOICE:
            then, otherwise = map(offsets, term.operands[1:])
            return None if then is None or otherwise is None else then | otherwise
        if term.kind is Kind.SUM and term.numbers[1:] == (1,) and (inner := offsets(term.operands[0])):
            return {offset + term.numbers[0] for offset in inner}
        if term.kind is Kind.SUM and linear(term)[1].get(carried.symbol) == 1:
            # As for a sum of bytes. The two ends of the range stand for all steps between them.
            step = term - carried.symbol
            return {step.low, step.high} if step.high - step.low <= _WIDEST_STEP else None
        return None

    return offsets(carried.following)


def _of_one_number(carried: Carried, steps: set[int] | None) -> Iterator[Term]:
    symbol, entry = carried.symbol, carried.entry
    yield at_most(entry, symbol)
    yield at_most(symbol, entry)
    yield at_most(0, symbol)
    if steps is None or 0 not in steps:
        yield below(entry, symbol)
    if steps and (stride := gcd(*steps)) > 1:
        yield equal(terms.remainder(symbol - entry, number(stride)), 0)
    if steps is None and (symbol.low, symbol.high) == (0, 255):
        # It may be a `_Bool`.
        yield at_most(symbol, 1)
    if steps is None:
        # As for a state or a flag, which is given one of a few constants.
        constants = sorted(leaf.low for leaf in _leaves(carried.following) if leaf.is_number)
        for constant in dict.fromkeys([*constants[:1], *constants[-1:]]):
            yield at_most(symbol, constant)
            yield at_most(constant, symbol)


def _bounds(difference: Term, steps: dict[Term, set[int] | None]) -> Iterator[Term]:
    """A test may be passed by as much as one round adds."""
    slack = 1
    for summand, factor in linear(difference)[1].items():
        slack = max(slack, abs(factor) * max(map(abs, steps.get(summand) or {1})))
    for side in (difference, -difference):
        for bound in dict.fromkeys((-1, 0, 1, slack - 1, slack)):
            yield at_most(side, bound)


def _of_a_pair(first: Carried, second: Carried, steps: dict[Term, set[int] | None], *, are_few: bool) -> Iterator[Term]:
    """Two numbers that move together: neither has gone further than its longest step allows beside the other."""
    moved, other_moved = first.symbol - first.entry, second.symbol - second.entry
    own_steps, other_steps = steps[first.symbol], steps[second.symbol]
    relations = []
    if own_steps and other_steps:
        ends, other_ends = ({min(known), max(known)} - {0} for known in (own_steps, other_steps))
        relations = [moved * other_step - other_moved * step for step in ends for other_step in other_ends]
    elif are_few:
        # A count of bytes with values follows an index, by the size of an element.
        relations = [moved - other_moved, moved + other_moved, first.symbol - second.symbol]
    if are_few and own_steps and other_steps:
        relations.append(first.symbol - second.symbol)
    for relation in relations:
        yield at_most(relation, 0)
        yield at_most(0, relation)
