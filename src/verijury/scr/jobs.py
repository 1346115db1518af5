"""The jobs that the worker process does. Each is a record that is pickled, and its `run` is called in the worker.

The modules that need Z3 are imported only there, as it is slow to load, and the random search does without it.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol, TypeVar

from verijury.scr.answers import Answer, Hint
from verijury.scr.candidates import Candidate
from verijury.scr.flaws import Flaw
from verijury.scr.machine import Machine
from verijury.scr.spec import Claim, Spec
from verijury.scr.walks import search

Result = TypeVar("Result", covariant=True)


class Job(Protocol[Result]):
    def run(self, spec: Spec) -> Iterator[Result]:
        """It may raise `SolverGaveUp` after some results."""


class Abandoned(NamedTuple):
    """What the worker writes last if a job gives up."""

    detail: str


class RandomSearch(NamedTuple):
    names: Sequence[str]
    seed: int
    stops_at_first_failure: bool

    def run(self, spec: Spec) -> Iterator[tuple[str, Answer]]:
        for name, answer in search(Machine(spec), self.names, self.seed):
            yield name, answer
            if self.stops_at_first_failure and not isinstance(answer, Hint):
                return


class ProveByInduction(NamedTuple):
    names: Sequence[str]
    proved: Sequence[str]

    def run(self, spec: Spec) -> Iterator[tuple[str, Answer]]:
        from verijury.scr.smt.induction import prove

        return prove(Machine(spec), self.names, self.proved)


class DecideByPdr(NamedTuple):
    names: Sequence[str]
    proved: Sequence[str]
    seconds: float

    def run(self, spec: Spec) -> Iterator[tuple[str, Answer]]:
        from verijury.scr.smt.pdr import decide

        return decide(Machine(spec), self.names, self.proved, self.seconds)


class ProveCandidates(NamedTuple):
    """Gives the candidate invariants that are proved, with the assertions as support."""

    def run(self, spec: Spec) -> Iterator[Candidate]:
        from verijury.scr.smt.induction import Induction

        yield from Induction(Machine(spec)).strengthen_with_candidates([claim.state for claim in spec.assertions])


class ProveClaims(NamedTuple):
    """Gives for each claim whether it is proved."""

    claims: Sequence[Claim]

    def run(self, spec: Spec) -> Iterator[bool]:
        from verijury.scr.smt.induction import are_proved

        yield from are_proved(Machine(spec), self.claims)


class NoFirstStep(NamedTuple):
    """The initial state has no step."""


class FindFlaws(NamedTuple):
    def run(self, spec: Spec) -> Iterator[Flaw | NoFirstStep]:
        from verijury.scr.smt.check import Checker

        checker = Checker(spec)
        yield from checker.flaws()
        if not checker.can_start():
            yield NoFirstStep()
