"""The methods of guessing, which are tried from cheap to dear until the model is proved."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from enum import Enum

from verijury.c.invariants.cut_points import CutPoint
from verijury.c.invariants.guess.arrays import instances_at
from verijury.c.invariants.guess.horn import spacer_lemmas
from verijury.c.invariants.guess.induction import Clauses, inductive_clauses, proves_the_model
from verijury.c.invariants.guess.mining import Clues, LocalClues
from verijury.c.invariants.guess.model import Model
from verijury.c.invariants.guess.partitioning import Effort, regions_at
from verijury.c.invariants.guess.polynomials import polynomial_equations, without_dependent_equations
from verijury.c.invariants.guess.pruning import independent_clauses, needed_clauses
from verijury.c.invariants.guess.regions import Clause, Region, is_an_equation
from verijury.c.invariants.guess.samples import read_rows
from verijury.c.invariants.guess.session import OutOfTime, Session
from verijury.c.invariants.plan import Plan
from verijury.c.invariants.terms.expression import Comparison, Expr, Index, Sum
from verijury.c.invariants.vocabulary import vocabularies_of

#: A cut point starts from about so many states, or twice as many if it has cells. Z3 finds those that are missed.
_ROW_LIMIT = 150
#: Without a proof of the model, a cut point keeps so many inductive clauses. The first round keeps half as many.
_CLAUSE_LIMIT = 24
#: It also keeps so many of each kind of clause that the model may have refuted wrongly.
_DOUBTFUL_LIMIT = 12
#: A method that leaves less than this share of its time might have done better with more.
_SPARE_SHARE = 0.2
#: Each try of Spacer: whether arithmetic wraps, whether it has global guidance, and its share of the time that is left.
#: Arithmetic that does not wrap gives simpler lemmas, to which the other clauses may add the bounds.
_SPACER_TRIES = ((False, True, 0.4), (False, False, 0.4), (True, False, 0.7))


class Method(Enum):
    """Each but the last fits templates to states, with the `Effort` of that name."""

    LEAN = "lean"
    PLAIN = "plain"
    THOROUGH = "thorough"
    HORN = "horn"


class Guesser:
    def __init__(
        self,
        plan: Plan,
        property_name: str,
        samples: bytes,
        hints: Mapping[CutPoint, Sequence[Expr]],
        required: Mapping[CutPoint, Sequence[Expr]],
        is_last: bool,
    ) -> None:
        """If it `is_last`, it also tries the methods that seldom pay. Raises `TooLarge`."""
        vocabularies = vocabularies_of(plan)
        program_clues = Clues(plan)
        self._is_last = is_last
        self._clues = {cut: LocalClues(vocabulary, program_clues) for cut, vocabulary in vocabularies.items()}
        self._rows = read_rows(samples, vocabularies)
        self._hints = {cut: list(hints.get(cut, ())) for cut in vocabularies}
        #: The first clauses that fitted the samples, before the model refuted any.
        self._sampled: Clauses = {}
        self.instances = {cut: instances_at(clues) for cut, clues in self._clues.items()}
        self.has_cells = any(vocabulary.cells for vocabulary in vocabularies.values())

        model = Model(plan, vocabularies, self.instances, property_name, required)
        self._session = Session(model, vocabularies)
        self._is_linear = not model.operators.is_inexact
        self._is_polynomial = program_clues.has_products and not self._is_linear
        self.is_exact = self._is_linear and not model.is_inexact

        #: Until `finish` is called, they are inductive in the model.
        self.clauses: Clauses = {cut: [] for cut in vocabularies}
        self.is_proved = False
        self.was_hurried = False

    def is_worth_trying(self, method: Method) -> bool:
        """The model knows nothing about products, so for a program with those the dear methods seldom prove it."""
        if self.is_proved:
            return False
        return method in (Method.LEAN, Method.PLAIN) or not self._is_polynomial or self._is_last

    def attempt(self, method: Method, seconds: float) -> None:
        deadline = time.process_time() + seconds
        self._session.deadline = deadline
        with suppress(OutOfTime):
            match method:
                # Without cells, `LEAN` is the same as `PLAIN`.
                case Method.LEAN if self.has_cells:
                    self._fit_templates(Effort.LEAN)
                case Method.PLAIN:
                    self._fit_templates(Effort.PLAIN)
                case Method.THOROUGH:
                    self._fit_templates(Effort.THOROUGH)
                # Spacer is asked only about scalars.
                case Method.HORN if self._is_linear and (self._is_last or not self.has_cells):
                    self._ask_spacer()
        if not self.is_proved and time.process_time() > deadline - _SPARE_SHARE * seconds:
            self.was_hurried = True
            self._session.reset()

    def finish(self, seconds: float) -> None:
        """It leaves the clauses that the provers are to check."""
        self._session.deadline = time.process_time() + seconds
        if not self.is_proved:
            self.clauses = {cut: self._most_promising(cut) for cut in self.clauses}
            return
        try:
            self.clauses = needed_clauses(self._session, self.clauses)
        except OutOfTime:
            self._session.reset()
            for cut, clauses in self.clauses.items():
                self.clauses[cut] = independent_clauses(self._session, cut, clauses, limit=len(clauses))

    def _fit_templates(self, effort: Effort) -> None:
        regions = {cut: self._regions_at(cut, effort) for cut in self._clues}
        self.clauses = inductive_clauses(self._session, regions, self.clauses)
        self.is_proved = proves_the_model(self._session, self.clauses)

    def _regions_at(self, cut: CutPoint, effort: Effort) -> list[Region]:
        clues = self._clues[cut]
        rows = self._rows[cut]
        limit = 2 * _ROW_LIMIT if clues.vocabulary.cells else _ROW_LIMIT
        stride = len(rows) // limit + 1
        regions = regions_at(clues, self._hints[cut], rows[::stride], effort)
        if rows and cut not in self._sampled:
            self._sampled[cut] = [clause for region in regions for clause in region.clauses()]
        return regions

    def _ask_spacer(self) -> None:
        """Its lemmas may be false where arithmetic wraps, so they are only hints."""
        session = self._session
        known = {cut: independent_clauses(session, cut, self.clauses[cut], _CLAUSE_LIMIT) for cut in self.clauses}
        for wraps, has_global_guidance, share in _SPACER_TRIES:
            seconds = share * (session.deadline - time.process_time())
            lemmas = spacer_lemmas(session, known, seconds, wraps=wraps, has_global_guidance=has_global_guidance)
            for cut, conditions in lemmas.items():
                self._hints[cut] += conditions
            if lemmas:
                self._fit_templates(Effort.LEAN)
            if self.is_proved:
                return

    def _most_promising(self, cut: CutPoint) -> list[Clause]:
        """For when the model is not proved. The provers know more than it does, so the program may still be."""
        relevant = [clause for clause in self.clauses[cut] if self._is_about_what_changes(cut, clause)]
        limit = _CLAUSE_LIMIT if self._is_last else _CLAUSE_LIMIT // 2
        clauses = independent_clauses(self._session, cut, relevant, limit)
        clauses += self._doubtfully_refuted(cut)
        clauses += self._assertions_beyond_the_model(cut)
        if self._is_polynomial:
            vocabulary = self._clues[cut].vocabulary
            equations = polynomial_equations(vocabulary.scalars, vocabulary.changing, self._rows[cut])
            clauses += [Clause((), equation) for equation in equations]
        return without_dependent_equations(clauses)

    def _is_about_what_changes(self, cut: CutPoint, clause: Clause) -> bool:
        """A clause that says that a region is empty counts too."""
        vocabulary = self._clues[cut].vocabulary
        if not clause.body.variables:
            return True
        return any(part in vocabulary.changing or part in vocabulary.guards for part in clause.walk())

    def _doubtfully_refuted(self, cut: CutPoint) -> list[Clause]:
        """Those that fit all samples but not the model, and are of the kinds that seldom fit by chance."""
        clues = self._clues[cut]
        refuted = []
        for clause in self._sampled.get(cut, ()):
            if clause in self.clauses[cut] or not self._is_about_what_changes(cut, clause):
                continue
            if not clause.premises or clues.cells_named_by(clause.body):
                refuted.append(clause)
        # Algebra proves equations with products, and does not prove inequalities.
        keeps_signs = self._is_last or not self._is_polynomial
        asserted = [clause for clause in refuted if clause.body in clues.assertions]
        simple = [
            clause for clause in refuted if is_an_equation(clause.body) or (keeps_signs and _is_a_sign(clause.body))
        ]
        return asserted[:_DOUBTFUL_LIMIT] + simple[:_DOUBTFUL_LIMIT]

    def _assertions_beyond_the_model(self, cut: CutPoint) -> list[Clause]:
        """Those that can be stated here but are about more than the atoms, such as real numbers."""
        clues = self._clues[cut]
        clauses = []
        for assertion in clues.program.assertions:
            has_an_index = any(isinstance(part, Index) for part in assertion.walk())
            if clues.vocabulary.can_name(assertion) and not clues.vocabulary.covers(assertion) and not has_an_index:
                clauses.append(Clause((), assertion))
        return clauses[:_DOUBTFUL_LIMIT]


def _is_a_sign(condition: Expr) -> bool:
    """Whether it bounds one atom by -1, 0 or 1."""
    match condition:
        case Comparison("<=", Sum() as total):
            return len(total.operands) == 1 and abs(total.constant) <= 1
    return False
