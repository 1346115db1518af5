"""Weakening candidates until they are inductive in the model, and finding the few that its proof needs."""

import re
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import z3

from verijury.c.invariants.facts import dimensions_of
from verijury.c.invariants.guess.evaluator import pure_term
from verijury.c.invariants.guess.model import Model, Visit
from verijury.c.invariants.guess.regions import Candidate, Region
from verijury.c.invariants.guess.smt import Term, Truth, joined, negated
from verijury.c.invariants.plan import Cut
from verijury.c.invariants.terms.expression import Expr
from verijury.c.invariants.vocabulary import Vocabulary
from verijury.core.verdict import GaveUp

_QUERY_SECONDS = 1.0
_VALUE = re.compile(r"\(- \d+\)|\w+")
Candidates = dict[Cut, list[Candidate]]


class OutOfTime(GaveUp):
    pass


class Screen:
    def __init__(self, model: Model, words: Mapping[Cut, Vocabulary]) -> None:
        self.model, self._words = model, words
        #: The CPU time of this process at which work must stop.
        self.deadline = 0.0
        self._terms: dict[Cut, dict[Expr, Term]] = {
            cut: {atom: f"a{index}" for index, atom in enumerate(one.atoms)} for cut, one in words.items()
        }
        self._texts: dict[tuple[Cut, Candidate], tuple[int, Truth]] = {}
        self._definitions = 0
        self.reset()
        grouped: dict[frozenset[int], list[Visit]] = defaultdict(list)
        for failure in model.failures:
            grouped[failure.possible].append(failure)
        self.failures = [
            Visit(
                joined("or", (one.guard for one in group)),
                frozenset.intersection(*(one.sure for one in group)),
                possible,
            )
            for possible, group in grouped.items()
        ]

    def reset(self) -> None:
        """Needed after `OutOfTime`."""
        self._context = z3.Context()
        self._send("(set-option :produce-unsat-cores true)", self.model.arithmetic.prelude(), *self.model.lines)

    def inductive(self, regions: Mapping[Cut, Sequence[Region]], known: Candidates) -> Candidates:
        """Each state that breaks a candidate is added to the regions. The `known` ones are inductive already."""
        banned: set[tuple[Cut, Candidate]] = set()

        def listed(cut: Cut) -> list[Candidate]:
            found = (one for region in regions[cut] for one in region.candidates() if (cut, one) not in banned)
            return list(dict.fromkeys([*known.get(cut, ()), *found]))

        current = {cut: listed(cut) for cut in regions}
        functions = {cut: self._define(cut, current[cut]) for cut in regions}
        pending = list(self.model.checks)
        while pending:
            visit, cut = pending[0], pending[0].cut
            assert cut
            all_hold = joined("and", (Truth(self._applied(name, visit.atoms)) for name in functions[cut].values()))
            if (answer := self._ask(visit, functions, negated(all_hold))) == "unsat":
                del pending[0]
            elif answer == "sat":
                row = dict(zip(self._words[cut].atoms, self._values(visit.atoms), strict=True))
                for region in regions[cut]:
                    region.add([row])
                if listed(cut) == current[cut]:
                    truths = self._values(self._at(cut, one, visit.atoms) for one in current[cut])
                    banned.update((cut, one) for one, is_true in zip(current[cut], truths, strict=True) if not is_true)
            self._send("(pop)")
            if answer not in ("sat", "unsat"):
                banned.update((cut, one) for one in self._unproved(visit, functions, current[cut]))
            if answer != "unsat":
                before, current[cut] = current[cut], listed(cut)
                if before == current[cut]:
                    del pending[0]
                    continue
                functions[cut] = self._define(cut, current[cut])
                affected = (one for one in self.model.checks if one.cut is cut or cut in self._assumed_before(one))
                waiting = {*pending, *affected}
                pending = [visit, *(one for one in self.model.checks if one in waiting and one != visit)]
        return current

    def proves(self, facts: Candidates) -> bool:
        functions = {cut: self._define(cut, own) for cut, own in facts.items()}
        return all(self._is_impossible(failure, functions, "true") for failure in self.failures)

    def needed(self, facts: Candidates) -> Candidates:
        """Of inductive facts that prove the program. If time runs out, they are not the fewest."""
        named = {f"s{n}": pair for n, pair in enumerate((cut, one) for cut, own in facts.items() for one in own)}
        declarations = [f"(declare-const {name} Bool)" for name in named]
        self._send("(push)", *declarations)
        functions = {
            cut: self._define_texts(
                cut,
                [
                    (d, f"(=> {s} {text})")
                    for s, (at, one) in named.items()
                    if at is cut
                    for d, text in [self._text(cut, one)]
                ],
            )
            for cut in facts
        }
        chosen: dict[str, None] = {}
        pending: list[tuple[Visit, str]] = [(failure, "true") for failure in self.failures]
        try:
            while pending:
                visit, broken = pending.pop()
                upstream = self._assumed_before(visit)
                others = [name for name, (cut, _) in named.items() if name not in chosen and cut in upstream]
                others.sort(key=lambda name: len(self._text(*named[name])[1]))
                core = self._core(visit, functions, f"(and {broken} {' '.join(chosen)})", others)
                chosen |= dict.fromkeys(core)
                for check in self.model.checks:
                    own = [Truth(self._at(*named[name], check.atoms)) for name in core if named[name][0] is check.cut]
                    pending += [(check, negated(joined("and", own)))] * bool(own)
        finally:
            self._send("(pop)")
        return {cut: [one for name, (at, one) in named.items() if at is cut and name in chosen] for cut in facts}

    def independent(self, cut: Cut, facts: Sequence[Candidate], most: int) -> list[Candidate]:
        """Without those that follow from simpler ones."""
        atoms, kept = self._words[cut].atoms, list[Candidate]()
        self._send("(push)", *(f"(declare-const a{index} Int)" for index in range(len(atoms))))
        for one in sorted(
            facts, key=lambda one: (len(one.premises), one.body.op != "==", len(self._text(cut, one)[1]))
        ):
            text = self._text(cut, one)[1]
            if len(kept) < most and self._send(f"(push)(assert (not {text}))(check-sat)(pop)").strip() != "unsat":
                kept.append(one)
                self._send(f"(assert {text})")
        self._send("(pop)")
        return kept

    def conjunction(self, cut: Cut, facts: Iterable[Candidate], atoms: Sequence[str]) -> str:
        return joined("and", (Truth(self._at(cut, one, atoms)) for one in facts))

    def _core(self, visit: Visit, functions: Mapping[Cut, dict[int, str]], broken: str, names: list[str]) -> list[str]:
        """Simple facts come first among the `names`, and are tried alone first."""
        self._state(visit, functions, broken)
        try:
            for count in dict.fromkeys([0, len(names) // 4, len(names)]):
                if self._check(names[:count]) == "unsat":
                    break
            else:
                return names
            used = set(_VALUE.findall(self._send("(get-unsat-core)")))
            core = [name for name in names if name in used]
            for name in core[::-1] if len(core) < 30 else ():
                if self._check([other for other in core if other != name], 0.1) == "unsat":
                    core.remove(name)
            return core
        finally:
            self._send("(pop)")

    def _unproved(
        self, visit: Visit, functions: Mapping[Cut, dict[int, str]], facts: list[Candidate]
    ) -> list[Candidate]:
        """When the solver cannot decide all at once."""
        assert visit.cut
        brokens = ((one, f"(not {self._at(visit.cut, one, visit.atoms)})") for one in facts)
        return [one for one, broken in brokens if not self._is_impossible(visit, functions, broken, 0.1)]

    def _is_impossible(
        self, visit: Visit, functions: Mapping[Cut, dict[int, str]], broken: str, seconds: float = _QUERY_SECONDS
    ) -> bool:
        answer = self._ask(visit, functions, broken, seconds)
        self._send("(pop)")
        return answer == "unsat"

    def _ask(
        self, visit: Visit, functions: Mapping[Cut, dict[int, str]], broken: str, seconds: float = _QUERY_SECONDS
    ) -> str:
        """The caller pops."""
        self._state(visit, functions, broken)
        return self._check((), seconds)

    def _state(self, visit: Visit, functions: Mapping[Cut, dict[int, str]], broken: str) -> None:
        if time.process_time() > self.deadline:
            raise OutOfTime
        lines = ["(push)", f"(assert {visit.guard})", f"(assert {broken})"]
        for literal, cut, instances in (self.model.assumptions[number] for number in sorted(visit.possible)):
            for count, atoms in instances:
                names = [name for dimensions, name in functions[cut].items() if count in (0, dimensions)]
                lines += [f"(assert (=> {literal} {self._applied(name, atoms)}))" for name in names]
        self._send(*lines)

    def _check(self, assumed: Sequence[str], seconds: float = _QUERY_SECONDS) -> str:
        milliseconds = max(10, int(1000 * min(seconds, self.deadline - time.process_time())))
        return self._send(f"(set-option :timeout {milliseconds})(check-sat-assuming ({' '.join(assumed)}))").strip()

    def _assumed_before(self, visit: Visit) -> set[Cut]:
        return {self.model.assumptions[number].cut for number in visit.possible}

    def _text(self, cut: Cut, candidate: Candidate) -> tuple[int, Truth]:
        """How many arbitrary indices it names, and its term over the cut's atoms."""
        if (cut, candidate) not in self._texts:
            parts, bounds = (*candidate.premises, candidate.body), self._words[cut].bounds
            cells = [bounds[part] for one in parts for part in one.walk() if part.args and part in bounds]
            *premises, body = (pure_term(one, self._terms[cut], self.model.arithmetic) for one in (*cells, *parts))
            self._texts[cut, candidate] = max(map(dimensions_of, parts)), joined("or", (*map(negated, premises), body))
        return self._texts[cut, candidate]

    def _at(self, cut: Cut, candidate: Candidate, atoms: Sequence[str]) -> str:
        return re.sub(r"\ba(\d+)", lambda found: atoms[int(found[1])], self._text(cut, candidate)[1])

    def _define(self, cut: Cut, facts: Iterable[Candidate]) -> dict[int, str]:
        return self._define_texts(cut, [self._text(cut, one) for one in facts])

    def _define_texts(self, cut: Cut, texts: Sequence[tuple[int, str]]) -> dict[int, str]:
        """A function of the atoms for each number of arbitrary indices."""
        parameters = " ".join(f"(a{index} Int)" for index in range(len(self._words[cut].atoms)))
        names = {}
        for dimensions in sorted({count for count, _ in texts}):
            self._definitions += 1
            names[dimensions] = f"f{self._definitions}"
            body = " ".join(text for count, text in texts if count == dimensions)
            self._send(f"(define-fun {names[dimensions]} ({parameters}) Bool (and true {body}))")
        return names

    def _applied(self, name: str, atoms: Sequence[str]) -> str:
        return f"({name} {' '.join(atoms)})" if atoms else name

    def _values(self, terms: Iterable[str]) -> list[int]:
        answers = _VALUE.findall(self._send(*(f"(eval {term} :completion true)" for term in terms)))
        return [int({"true": 1, "false": 0}.get(one, one.strip("()").replace(" ", ""))) for one in answers]

    def _send(self, *lines: str) -> str:
        return str(z3.Z3_eval_smtlib2_string(self._context.ref(), "\n".join(lines)))
