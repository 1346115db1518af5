"""Finding the largest set of candidates that is inductive, by dropping those that a counterexample refutes.

The invariant of a loop is: in the first round its symbols have the values from before the loop, and in any other round
they meet its candidates. So only the step from one round to the next needs a proof.
"""

from collections.abc import Callable, Sequence

from verijury.c.symbolic.solver import Answer, Solver
from verijury.c.symbolic.substitution import Substitution
from verijury.c.symbolic.terms import Kind, Term, all_of, implies, linear, negation, number, same, truth
from verijury.c.symbolic.trace import Cut


def invariant(cut: Cut, candidates: Sequence[Term]) -> Term:
    at_entry = all_of(*(same(carried.symbol, carried.entry) for carried in cut.carried))
    return all_of(implies(cut.is_first, at_entry), implies(negation(cut.is_first), all_of(*_strongest(candidates))))


def establish(
    cuts: Sequence[Cut], candidates: Sequence[Sequence[Term]], solver: Solver, premises: Sequence[Term] = ()
) -> list[list[Term]]:
    """The candidates that are left. The solver then has each cut's invariant as the definition of its flag."""
    left = [list(own) for own in candidates]
    for cut, own in zip(cuts, left, strict=True):
        solver.define(cut.holds, invariant(cut, own))
    # A loop comes after those in it and before those behind it, so the first that is open wastes the least work.
    open_cuts = set(range(len(cuts)))
    while open_cuts:
        index = min(open_cuts)
        open_cuts.remove(index)
        cut = cuts[index]
        kept = _inductive(cut, left[index], solver, premises)
        if len(kept) < len(left[index]):
            left[index] = kept
            open_cuts.update(other for other, later in enumerate(cuts) if later.back.symbols & cut.holds.symbols)
            open_cuts.discard(index)
    return left


def _inductive(cut: Cut, candidates: list[Term], solver: Solver, premises: Sequence[Term]) -> list[Term]:
    """Given the present invariants of all other loops."""
    after_a_round = Substitution({carried.symbol: carried.following for carried in cut.carried})
    while True:
        solver.define(cut.holds, invariant(cut, candidates))
        goals = [cut.back.decided(after_a_round(candidate)) for candidate in _strongest(candidates)]
        answer = solver.ask(cut.back, negation(all_of(*goals)), *premises)
        if answer is Answer.IMPOSSIBLE:
            return candidates
        kept = candidates
        if answer is Answer.POSSIBLE:
            # Each number of the model is fetched once, as the solver is slow to evaluate a term.
            model = Model(solver.value, {carried.symbol: solver.value(carried.following) for carried in cut.carried})
            kept = list(filter(model.value, candidates))
        if len(kept) == len(candidates):
            kept = [
                candidate for candidate in candidates if solver.proves(cut.back, after_a_round(candidate), *premises)
            ]
            if len(kept) == len(candidates):
                return candidates
        candidates = kept


def _strongest(candidates: Sequence[Term]) -> list[Term]:
    """Of the bounds on one sum, the tightest."""
    strongest: dict[object, Term] = {}
    for candidate in candidates:
        if candidate.kind is not Kind.AT_MOST_ZERO:
            strongest[candidate] = candidate
            continue
        constant, coefficients = linear(candidate.operands[0])
        key = tuple(coefficients.items())
        if key not in strongest or constant > linear(strongest[key].operands[0])[0]:
            strongest[key] = candidate
    return list(strongest.values())


class Model:
    """The values of terms, given those of some symbols. It asks `fetch` for whatever else it needs."""

    def __init__(self, fetch: Callable[[Term], int], values: dict[Term, int]) -> None:
        self._fetch = fetch
        self._values = values
        self._numbers = Substitution({symbol: _as_term(symbol, value) for symbol, value in values.items()})

    def value(self, term: Term) -> int:
        if term not in self._values:
            self._values[term] = self._computed(term)
        return self._values[term]

    def _computed(self, term: Term) -> int:
        match term.kind:
            case Kind.SUM:
                summands = zip(term.operands, term.numbers[1:], strict=True)
                return term.numbers[0] + sum(factor * self.value(summand) for summand, factor in summands)
            case Kind.AT_MOST_ZERO:
                return self.value(term.operands[0]) <= 0
            case Kind.IS_ZERO | Kind.NOT:
                return self.value(term.operands[0]) == 0
            case Kind.ANY:
                return any(map(self.value, term.operands))
        return self._fetch(self._numbers(term))


def _as_term(symbol: Term, value: int) -> Term:
    return truth(bool(value)) if symbol.kind is Kind.FLAG else number(value)
