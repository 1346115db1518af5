"""Weakening candidates until they are inductive in the model. All functions here may raise `OutOfTime`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from verijury.c.invariants.cut_points import CutPoint
from verijury.c.invariants.guess.model import Check
from verijury.c.invariants.guess.regions import Clause, Region
from verijury.c.invariants.guess.session import Session, applied
from verijury.c.invariants.guess.smt import ALWAYS, conjunction, negated

#: For a query about one clause alone, of which there are many.
_SECONDS_PER_CLAUSE = 0.1
Clauses = dict[CutPoint, list[Clause]]


def inductive_clauses(session: Session, regions: Mapping[CutPoint, Sequence[Region]], known: Clauses) -> Clauses:
    """Each state that breaks a clause is added to the regions. The `known` clauses are inductive already."""
    return _Fixpoint(session, regions, known).solve()


def proves_the_model(session: Session, clauses: Clauses) -> bool:
    """Whether no run fails that assumes the clauses."""
    invariants = {cut: session.define(cut, its_clauses) for cut, its_clauses in clauses.items()}
    return all(session.is_impossible(failure, invariants, ALWAYS) for failure in session.failures)


class _Fixpoint:
    def __init__(self, session: Session, regions: Mapping[CutPoint, Sequence[Region]], known: Clauses) -> None:
        self._session = session
        self._regions = regions
        self._known = known
        #: The clauses that are given up although their regions still state them.
        self._banned: dict[CutPoint, set[Clause]] = defaultdict(set)
        self._clauses = {cut: self._stated_at(cut) for cut in regions}
        self._invariants = {cut: session.define(cut, clauses) for cut, clauses in self._clauses.items()}

    def solve(self) -> Clauses:
        checks = self._session.model.checks
        pending = list(checks)
        while pending:
            check = pending[0]
            if not self._weaken(check):
                del pending[0]
                continue
            # The same check is repeated until it passes. The others follow in the order of the program.
            waiting = set(pending).union(other for other in checks if self._depends_on(other, check.cut))
            pending = [check, *(other for other in checks if other in waiting and other != check)]
        return self._clauses

    def _depends_on(self, check: Check, cut: CutPoint) -> bool:
        return check.cut is cut or cut in self._session.assumed_before(check.visit)

    def _stated_at(self, cut: CutPoint) -> list[Clause]:
        stated = [clause for region in self._regions[cut] for clause in region.clauses()]
        allowed = [clause for clause in stated if clause not in self._banned[cut]]
        return list(dict.fromkeys([*self._known.get(cut, ()), *allowed]))

    def _weaken(self, check: Check) -> bool:
        """Whether the clauses of its cut point had to change."""
        session = self._session
        cut = check.cut
        all_hold = conjunction(applied(function, check.atoms) for function in self._invariants[cut].values())
        with session.at(check.visit, self._invariants, negated(all_hold)):
            answer = session.check()
            if answer == "unsat":
                return False
            if answer == "sat":
                self._add_counterexample(check)
        if answer != "sat":
            self._ban_unproved(check)
        weaker = self._stated_at(cut)
        if weaker == self._clauses[cut]:
            return False
        self._clauses[cut] = weaker
        self._invariants[cut] = session.define(cut, weaker)
        return True

    def _add_counterexample(self, check: Check) -> None:
        session = self._session
        cut = check.cut
        clauses = self._clauses[cut]
        row = dict(zip(session.vocabularies[cut].atoms, session.values(check.atoms), strict=True))
        for region in self._regions[cut]:
            region.add([row])
        if self._stated_at(cut) == clauses:
            # The clauses hold of this state, but not in the model, where a product is an uninterpreted function.
            truths = session.values(session.holds_of(cut, clause, check.atoms) for clause in clauses)
            self._banned[cut].update(clause for clause, is_true in zip(clauses, truths, strict=True) if not is_true)

    def _ban_unproved(self, check: Check) -> None:
        """For when Z3 cannot decide all clauses at once."""
        for clause in self._clauses[check.cut]:
            is_broken = f"(not {self._session.holds_of(check.cut, clause, check.atoms)})"
            if not self._session.is_impossible(check.visit, self._invariants, is_broken, _SECONDS_PER_CLAUSE):
                self._banned[check.cut].add(clause)
