"""The order in which guesses are made, from cheap to dear, until the model is proved."""

import time
from array import array
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from verijury.c.invariants.guess import horn, polynomials
from verijury.c.invariants.guess.clues import Clues
from verijury.c.invariants.guess.model import Model
from verijury.c.invariants.guess.regions import Candidate, Region, Row
from verijury.c.invariants.guess.screen import Candidates, OutOfTime, Screen
from verijury.c.invariants.guess.shapes import Effort, Shaper
from verijury.c.invariants.plan import Cut, Plan
from verijury.c.invariants.terms.expression import Expr
from verijury.c.invariants.vocabulary import Vocabulary, vocabularies

_ROWS, _KEPT, _DOUBTFUL = 150, 24, 12


class Guesser:
    """`facts` are inductive in the model. If that `is_proved`, they are just those that it needs."""

    def __init__(
        self,
        plan: Plan,
        property_name: str,
        observed: bytes,
        hints: Mapping[Cut, Sequence[Expr]],
        required: Mapping[Cut, Sequence[Expr]],
        is_last: bool,
    ) -> None:
        """If it `is_last`, it also makes the guesses that seldom pay."""
        self._words, self._clues = vocabularies(plan), Clues(plan)
        self._rows = _rows(observed, self._words)
        self._hints = {cut: list(hints.get(cut, ())) for cut in self._words}
        self.instances = {cut: self._shaper(cut).arrays.instances() for cut in self._words}
        model = Model(plan, self._words, self.instances, property_name, required)
        self._is_linear = not model.arithmetic.is_inexact
        self.is_exact = self._is_linear and not model.is_inexact
        self.is_nonlinear = self._clues.is_nonlinear and not self._is_linear
        self._screen = Screen(model, self._words)
        self.has_cells = any(words.cells for words in self._words.values())
        self._observed: Candidates = {}
        self.facts: Candidates = {cut: [] for cut in self._words}
        self.is_proved = self.was_hurried = False
        self._is_last = is_last

    def attempt(self, method: str, seconds: float) -> None:
        """`method` is `horn`, or else the name of an `Effort`."""
        end = self._screen.deadline = time.process_time() + seconds
        with suppress(OutOfTime):
            if method != "horn":
                if method != "lean" or self.has_cells:
                    self._generalise(Effort[method.upper()])
            elif self._is_linear and (self._is_last or not self.has_cells):
                self._solve(end)
        if not self.is_proved and time.process_time() > end - 0.2 * seconds:
            self.was_hurried = True
            self._screen.reset()

    def finish(self, seconds: float) -> None:
        """Unless the model is proved, the observed facts that it may have refuted wrongly are added."""
        self._screen.deadline = time.process_time() + seconds
        if self.is_proved:
            with suppress(OutOfTime):
                self.facts = self._screen.needed(self.facts)
                return
            self._screen.reset()
        for cut, facts in self.facts.items():
            own = [one for one in facts if self.is_proved or self._is_about_the_loop(cut, one)]
            self.facts[cut] = self._screen.independent(
                cut, own, len(own) if self.is_proved else _KEPT // (1 if self._is_last else 2)
            )
            if not self.is_proved:
                doubtful = self._doubtful(cut, facts, self._is_last or not self.is_nonlinear)
                self.facts[cut] = polynomials.distinct([*self.facts[cut], *doubtful])

    def _shaper(self, cut: Cut) -> Shaper:
        return Shaper(self._words[cut], self._clues, self._hints[cut])

    def _generalise(self, effort: Effort) -> None:
        regions: dict[Cut, list[Region]] = {}
        for cut, rows in self._rows.items():
            most = _ROWS * (2 if self._words[cut].cells else 1)
            regions[cut] = self._shaper(cut).regions(rows[:: len(rows) // most + 1], effort)
            self._observed.setdefault(
                cut, [one for region in regions[cut] for one in region.candidates()] if rows else []
            )
        self.facts = self._screen.inductive(regions, self.facts)
        self.is_proved = self._screen.proves(self.facts)

    def _solve(self, end: float) -> None:
        """Arithmetic that does not wrap gives simpler lemmas, to which the other facts may add the bounds."""
        known = {cut: self._screen.independent(cut, facts, _KEPT) for cut, facts in self.facts.items()}
        for wraps, is_guided in ((False, True), (False, False), (True, False)):
            seconds = (end - time.process_time()) * (0.7 if wraps else 0.4)
            found = horn.lemmas(self._screen, self._words, known, lambda _, wraps=wraps: wraps, seconds, is_guided)  # type: ignore[misc]
            for cut, own in (found or {}).items():
                self._hints[cut] += own
            if found:
                self._generalise(Effort.LEAN)
            if self.is_proved:
                return

    def _is_about_the_loop(self, cut: Cut, candidate: Candidate) -> bool:
        words = self._words[cut]
        parts = (part for one in (*candidate.premises, candidate.body) for part in one.walk())
        return not candidate.body.variables or any(part in words.changing or part in words.bounds for part in parts)

    def _doubtful(self, cut: Cut, proved: Sequence[Candidate], with_signs: bool) -> Iterator[Candidate]:
        words, shaper = self._words[cut], self._shaper(cut)
        lost = [one for one in self._observed.get(cut, ()) if one not in proved and self._is_about_the_loop(cut, one)]
        lost = [one for one in lost if not one.premises or any(part in words.bounds for part in one.body.walk())]
        asserted = [one for one in lost if one.body in shaper.assertions][:_DOUBTFUL]
        yield from asserted
        yield from [one for one in lost if one.body.op == "==" or (with_signs and _is_a_sign(one.body))][:_DOUBTFUL]
        unread = (one for one in self._clues.assertions if words.knows(one) and not words.covers(one))
        yield from [Candidate((), one) for one in unread if all(part.op != "index" for part in one.walk())][:_DOUBTFUL]
        if self.is_nonlinear:
            yield from (
                Candidate((), one) for one in polynomials.equations(words.scalars, words.changing, self._rows[cut])
            )


def _is_a_sign(body: Expr) -> bool:
    total = body.args[0] if body.op == "<=" else body
    return total.op == "sum" and len(total.args) == 1 and abs(total.value[0]) <= 1


def _rows(observed: bytes, words: Mapping[Cut, Vocabulary]) -> dict[Cut, list[Row]]:
    numbers, cuts = array("q", observed), list(words)
    seen: dict[Cut, dict[tuple[int, ...], None]] = {cut: {} for cut in cuts}
    at = 1
    while (
        at + 1 < len(numbers)
        and 0 <= numbers[at] < len(cuts)
        and numbers[at + 1] == len(words[cuts[numbers[at]]].atoms)
    ):
        start, at = at, at + 2 + numbers[at + 1]
        seen[cuts[numbers[start]]][tuple(numbers[start + 2 : at])] = None
    return {
        cut: [
            {atom: atom.type.wrapped(value) for atom, value in zip(words[cut].atoms, row, strict=True)} for row in rows
        ]
        for cut, rows in seen.items()
    }
