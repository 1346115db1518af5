"""Choosing few clauses among many, as each one slows the provers down and lengthens the proof that is shown."""

from collections.abc import Sequence

from verijury.c.invariants.cut_points import CutPoint
from verijury.c.invariants.guess.induction import Clauses
from verijury.c.invariants.guess.model import Visit
from verijury.c.invariants.guess.regions import Clause, is_an_equation
from verijury.c.invariants.guess.session import ClauseText, Invariant, Session
from verijury.c.invariants.guess.smt import ALWAYS, Formula, negated

#: An unsat core of fewer clauses than this is made minimal, with a query of so many seconds for each clause.
_SMALL_CORE, _SECONDS_PER_CLAUSE = 30, 0.1


def independent_clauses(session: Session, cut: CutPoint, clauses: Sequence[Clause], limit: int) -> list[Clause]:
    """The simplest ones, up to the limit, without those that follow from simpler ones."""

    def complexity(clause: Clause) -> tuple[int, bool, int]:
        return len(clause.premises), not is_an_equation(clause.body), len(session.text_of(cut, clause).formula)

    kept: list[Clause] = []
    atom_count = len(session.vocabularies[cut].atoms)
    with session.scope(*(f"(declare-const a{index} Int)" for index in range(atom_count))):
        for clause in sorted(clauses, key=complexity):
            if len(kept) == limit:
                break
            formula = session.text_of(cut, clause).formula
            if session.send(f"(push)(assert (not {formula}))(check-sat)(pop)") != "unsat":
                kept.append(clause)
                session.send(f"(assert {formula})")
    return kept


def needed_clauses(session: Session, clauses: Clauses) -> Clauses:
    """Of inductive clauses that prove the model, some that still do both. Raises `OutOfTime`."""
    return _Selection(session, clauses).needed()


class _Selection:
    """Each clause is assumed only if its own Boolean, its selector, is true. Unsat cores then name the needed ones."""

    def __init__(self, session: Session, clauses: Clauses) -> None:
        self._session = session
        self._cuts = list(clauses)
        placed = [(cut, clause) for cut in clauses for clause in clauses[cut]]
        #: By their selectors.
        self._clauses = {f"s{number}": pair for number, pair in enumerate(placed)}
        self._invariants: dict[CutPoint, Invariant] = {}
        self._chosen: list[str] = []

    def needed(self) -> Clauses:
        with self._session.scope(*(f"(declare-const {selector} Bool)" for selector in self._clauses)):
            self._invariants = {cut: self._selectable_invariant(cut) for cut in self._cuts}
            self._choose()
        chosen = [selector for selector in self._clauses if selector in self._chosen]
        return {cut: self._clauses_at(cut, chosen) for cut in self._cuts}

    def _selectable_invariant(self, cut: CutPoint) -> Invariant:
        texts = []
        for selector, (its_cut, clause) in self._clauses.items():
            if its_cut is cut:
                dimensions, formula = self._session.text_of(cut, clause)
                texts.append(ClauseText(dimensions, Formula(f"(=> {selector} {formula})")))
        return self._session.define_texts(cut, texts)

    def _clauses_at(self, cut: CutPoint, selectors: list[str]) -> list[Clause]:
        placed = [self._clauses[selector] for selector in selectors]
        return [clause for its_cut, clause in placed if its_cut is cut]

    def _choose(self) -> None:
        """It works backwards from the failures. Each clause that is chosen must be proved in turn."""
        session = self._session
        to_refute = [(failure, ALWAYS) for failure in session.failures]
        while to_refute:
            core = self._core(*to_refute.pop())
            self._chosen += core
            for visit, cut, atoms in session.model.checks:
                if clauses := self._clauses_at(cut, core):
                    to_refute.append((visit, negated(session.all_hold_of(cut, clauses, atoms))))

    def _core(self, visit: Visit, condition: Formula) -> list[str]:
        """The selectors that it takes, besides the chosen ones, to rule out the condition at the visit."""
        session = self._session
        selectors = self._open_selectors(visit)
        with session.at(visit, self._invariants, f"(and {condition} {' '.join(self._chosen)})"):
            # Short clauses make a better proof, so they are tried alone first.
            counts = dict.fromkeys([0, len(selectors) // 4, len(selectors)])
            if not any(session.check(selectors[:count]) == "unsat" for count in counts):
                return selectors
            used = session.unsat_core()
            core = [selector for selector in selectors if selector in used]
            return self._minimal(core) if len(core) < _SMALL_CORE else core

    def _open_selectors(self, visit: Visit) -> list[str]:
        """Those that may help at the visit and are not yet chosen, with the shortest clauses first."""
        assumed = self._session.assumed_before(visit)
        lengths = {
            selector: len(self._session.text_of(cut, clause).formula)
            for selector, (cut, clause) in self._clauses.items()
            if cut in assumed and selector not in self._chosen
        }
        return sorted(lengths, key=lambda selector: lengths[selector])

    def _minimal(self, core: list[str]) -> list[str]:
        for selector in core[::-1]:
            others = [other for other in core if other != selector]
            if self._session.check(others, _SECONDS_PER_CLAUSE) == "unsat":
                core = others
        return core
