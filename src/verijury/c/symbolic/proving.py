"""Putting the obligations of one execution to the solver."""

from collections import Counter
from collections.abc import Iterator, Sequence

from verijury.c.symbolic.candidates import candidates
from verijury.c.symbolic.houdini import establish, invariant
from verijury.c.symbolic.paths import Path
from verijury.c.symbolic.solver import Answer, Solver
from verijury.c.symbolic.terms import Term, all_of, negation
from verijury.c.symbolic.trace import Clock, Obligation, Trace

#: More open obligations of one property tell nothing new, and each may cost the solver its whole limit.
_MOST_OPEN = 4
_FEW_CUTS = 3


class Proving:
    """It asks the coarse solver first. `solver` is the exact one, whose models are those of the program."""

    def __init__(self, trace: Trace, clock: Clock) -> None:
        self.trace = trace
        self.solver = Solver(clock)
        self._coarse = Solver(clock, is_coarse=True)
        self._candidates = candidates(trace)
        self._for_invariants = self._coarse

    def close(self) -> None:
        self.solver.close()
        self._coarse.close()

    def find_invariants(self, premises: Sequence[Term] = ()) -> None:
        left = establish(self.trace.cuts, self._candidates, self._for_invariants, premises)
        for cut, own in zip(self.trace.cuts, left, strict=True):
            for solver in (self.solver, self._coarse):
                solver.define(cut.holds, invariant(cut, own))

    def refine(self) -> bool:
        """Find the invariants with the exact solver from now on. Says whether that may give any more."""
        may_give_more = bool(self.trace.cuts) and self._for_invariants.has_abstracted
        self._for_invariants = self.solver
        if may_give_more:
            self.find_invariants()
        return may_give_more

    def proves(self, obligation: Obligation, premises: Sequence[Term] = ()) -> bool:
        if self._coarse.proves(obligation.path, obligation.goal, *premises):
            return True
        return self._coarse.has_abstracted and self.solver.proves(obligation.path, obligation.goal, *premises)

    def open_obligations(self, premises: Sequence[Term] = (), most: int = _MOST_OPEN) -> Iterator[Obligation]:
        """With the invariants that were last found."""
        counts: Counter[str] = Counter()
        for obligation in self.trace.obligations:
            if counts[obligation.property_name] < most and not self.proves(obligation, premises):
                counts[obligation.property_name] += 1
                yield obligation

    def fails_at_once(self, obligation: Obligation) -> bool:
        """Whether it may fail with each loop in its first round, so that no better invariant can prove it."""
        first_rounds = all_of(*(cut.is_first for cut in self.trace.cuts))
        return self.solver.ask(obligation.path, first_rounds, negation(obligation.goal)) is Answer.POSSIBLE

    def may_take(self, paths: Sequence[Path], premises: Sequence[Term] = ()) -> bool:
        """The exact solver may take long to find a run, and to miss an unreachable branch costs only a warning."""
        solver = self._coarse if len(self.trace.cuts) > _FEW_CUTS else self.solver
        return any(solver.ask(path, *premises) is not Answer.IMPOSSIBLE for path in paths)

    def unreachable(self, premises: Sequence[Term] = ()) -> list[int]:
        """The branches of the function that no run takes."""
        paths: dict[int, list[Path]] = {}
        for arm in self.trace.arms:
            paths.setdefault(arm.at, []).append(arm.path)
        return [at for at, own in paths.items() if not self.may_take(own, premises)]

    def reached(self) -> list[str]:
        paths: dict[str, list[Path]] = {}
        for call in self.trace.calls:
            paths.setdefault(call.name, []).append(call.path)
        return [name for name, own in paths.items() if self.may_take(own)]
