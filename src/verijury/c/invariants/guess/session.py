"""Asking Z3 about the model, in SMT-LIB."""

import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import z3

from verijury.c.invariants.candidates import dimensions_of
from verijury.c.invariants.cut_points import CutPoint
from verijury.c.invariants.guess.model import Model, Visit
from verijury.c.invariants.guess.regions import Clause
from verijury.c.invariants.guess.smt import Formula, Term, conjunction, disjunction, negated
from verijury.c.invariants.terms.expression import Access, Expr
from verijury.c.invariants.vocabulary import Vocabulary
from verijury.core.verdict import GaveUp

QUERY_SECONDS = 1.0
#: A value or a name in one of Z3's answers.
_WORD = re.compile(r"\(- \d+\)|\w+")
#: In the text of a clause, `a0`, `a1` and so on stand for the atoms of its cut point.
_ATOM = re.compile(r"\ba(\d+)")
#: The invariant of a cut point. For each count of arbitrary indices, it has the name of a function of the atoms.
Invariant = dict[int, str]


class OutOfTime(GaveUp):
    pass


class ClauseText(NamedTuple):
    #: How many arbitrary indices it names.
    dimensions: int
    formula: Formula


class Session:
    def __init__(self, model: Model, vocabularies: Mapping[CutPoint, Vocabulary]) -> None:
        self.model = model
        self.vocabularies = vocabularies
        #: The CPU time of this process at which work must stop.
        self.deadline = 0.0
        #: The visits at which a run fails. Those after the same assumptions are one, which saves queries.
        self.failures = _merged(model.failures)
        self._terms: dict[CutPoint, dict[Expr, Term]] = {}
        for cut, vocabulary in vocabularies.items():
            self._terms[cut] = {atom: f"a{index}" for index, atom in enumerate(vocabulary.atoms)}
        self._texts: dict[tuple[CutPoint, Clause], ClauseText] = {}
        self._definition_count = 0
        self.reset()

    def reset(self) -> None:
        """Start afresh, without the definitions and the lemmas that Z3 has gathered."""
        self._context = z3.Context()
        self.send("(set-option :produce-unsat-cores true)", self.model.operators.prelude(), *self.model.lines)

    def send(self, *commands: str) -> str:
        return str(z3.Z3_eval_smtlib2_string(self._context.ref(), "\n".join(commands))).strip()

    @contextmanager
    def scope(self, *commands: str) -> Iterator[None]:
        """What is declared or asserted within it is gone afterwards."""
        self.send("(push)", *commands)
        try:
            yield
        finally:
            self.send("(pop)")

    @contextmanager
    def at(self, visit: Visit, invariants: Mapping[CutPoint, Invariant], condition: str) -> Iterator[None]:
        """A scope of the runs that assume the invariants and make the visit with this condition. Raises `OutOfTime`."""
        if time.process_time() > self.deadline:
            raise OutOfTime
        assertions = [visit.guard, condition]
        for number in sorted(visit.possibly_passed):
            literal, cut, atoms, instances = self.model.assumptions[number]
            invariant = invariants[cut]
            assumed = [applied(function, atoms) for function in invariant.values()]
            assumed += [applied(invariant[count], values) for count, values in instances if count in invariant]
            assertions += [f"(=> {literal} {formula})" for formula in assumed]
        with self.scope(*(f"(assert {assertion})" for assertion in assertions)):
            yield

    def check(self, literals: Sequence[str] = (), seconds: float = QUERY_SECONDS) -> str:
        """`sat`, `unsat` or `unknown`, if the literals are assumed."""
        milliseconds = max(10, int(1000 * min(seconds, self.deadline - time.process_time())))
        return self.send(f"(set-option :timeout {milliseconds})(check-sat-assuming ({' '.join(literals)}))")

    def is_impossible(
        self, visit: Visit, invariants: Mapping[CutPoint, Invariant], condition: str, seconds: float = QUERY_SECONDS
    ) -> bool:
        with self.at(visit, invariants, condition):
            return self.check(seconds=seconds) == "unsat"

    def values(self, terms: Iterable[str]) -> list[int]:
        """After `sat`. A formula has the value 0 or 1."""
        answer = self.send(*(f"(eval {term} :completion true)" for term in terms))
        return [_integer(word) for word in _WORD.findall(answer)]

    def unsat_core(self) -> set[str]:
        """After `unsat`: the literals that it needed."""
        return set(_WORD.findall(self.send("(get-unsat-core)")))

    def assumed_before(self, visit: Visit) -> set[CutPoint]:
        return {self.model.assumptions[number].cut for number in visit.possibly_passed}

    def text_of(self, cut: CutPoint, clause: Clause) -> ClauseText:
        """That each of its cells is in bounds is a premise too."""
        if (cut, clause) not in self._texts:
            guards = self.vocabularies[cut].guards
            in_bounds = [guards[part] for part in clause.walk() if isinstance(part, Access) and part in guards]
            parts = (*clause.premises, clause.body)
            *premises, body = (self.model.operators.term_of(part, self._terms[cut]) for part in (*in_bounds, *parts))
            formula = disjunction((*map(negated, premises), body))
            self._texts[cut, clause] = ClauseText(max(map(dimensions_of, parts)), formula)
        return self._texts[cut, clause]

    def holds_of(self, cut: CutPoint, clause: Clause, atoms: Sequence[str]) -> Formula:
        """The clause at these values of the atoms."""
        return Formula(_ATOM.sub(lambda atom: atoms[int(atom[1])], self.text_of(cut, clause).formula))

    def all_hold_of(self, cut: CutPoint, clauses: Iterable[Clause], atoms: Sequence[str]) -> Formula:
        return conjunction(self.holds_of(cut, clause, atoms) for clause in clauses)

    def define(self, cut: CutPoint, clauses: Iterable[Clause]) -> Invariant:
        return self.define_texts(cut, [self.text_of(cut, clause) for clause in clauses])

    def define_texts(self, cut: CutPoint, texts: Sequence[ClauseText]) -> Invariant:
        parameters = " ".join(f"(a{index} Int)" for index in range(len(self.vocabularies[cut].atoms)))
        invariant = {}
        for dimensions in sorted({text.dimensions for text in texts}):
            self._definition_count += 1
            name = f"f{self._definition_count}"
            conjuncts = " ".join(text.formula for text in texts if text.dimensions == dimensions)
            self.send(f"(define-fun {name} ({parameters}) Bool (and true {conjuncts}))")
            invariant[dimensions] = name
        return invariant


def applied(function: str, arguments: Sequence[str]) -> Formula:
    return Formula(f"({function} {' '.join(arguments)})" if arguments else function)


def _merged(failures: Iterable[Visit]) -> list[Visit]:
    groups: dict[frozenset[int], list[Visit]] = defaultdict(list)
    for failure in failures:
        groups[failure.possibly_passed].append(failure)
    merged = []
    for possibly_passed, group in groups.items():
        guard = disjunction(failure.guard for failure in group)
        surely_passed = frozenset.intersection(*(failure.surely_passed for failure in group))
        merged.append(Visit(guard, surely_passed, possibly_passed))
    return merged


def _integer(word: str) -> int:
    if word in ("true", "false"):
        return int(word == "true")
    # A negative number is written as `(- 5)`.
    return int(word.strip("()").replace(" ", ""))
