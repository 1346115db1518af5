"""A loaded C task."""

import copy
from bisect import bisect_right
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from verijury.c.analysis.calls import calls_of
from verijury.c.analysis.inputs import find_sites
from verijury.c.analysis.library import BUFFER, BYTES, MAKER, MODEL
from verijury.c.analysis.program import Program
from verijury.c.compiler import Compiler
from verijury.c.definition import Subject
from verijury.c.harness.record import Harness
from verijury.c.harness.scenario import GENERAL, Scenario
from verijury.c.harness.weighing import counted_failure, counted_proof
from verijury.c.options import COptions
from verijury.c.properties import ASSERTIONS, UNREACH, Checks
from verijury.core.actor import Context
from verijury.core.description import Description
from verijury.core.evidence import Counterexample, Demand, Overruled, Proof
from verijury.core.sharing import Memo
from verijury.core.task import Task
from verijury.core.verdict import Undecided

LANGUAGE = "C"
#: The file that the models of library functions seem to be in.
MODELS = "<verijury>"
_CALLED_ONLY_BY_HARNESSES = ("__CPROVER_assume", "__CPROVER_assert", BUFFER, BYTES)


class Origin(NamedTuple):
    """What loading knows of a program, and its final text does not show."""

    #: The program before the library's models were put in.
    original: Program
    harness: Harness | None = None
    #: The built-in functions of GCC that are called without a declaration.
    undeclared: tuple[str, ...] = ()
    #: Why no proof of the assertions counts: the files make claims that are not in the text.
    claims_doubt: Undecided | None = None
    #: Why no proof at all counts: another build may link the files otherwise.
    link_doubt: Undecided | None = None
    #: Loads the program again, with the harness of another scenario and with further preconditions.
    reload: "Callable[[Scenario, Sequence[Demand], Context], CTask] | None" = None


@dataclass
class Learnt:
    """What one verifier has found out for all, on any of the properties that share the program."""

    #: The properties of which a failure has been confirmed.
    failed: set[str] = field(default_factory=set)
    #: Once it is known that no run meets the assumptions, the reason that every verifier gives.
    vacuity: Undecided | None = None
    #: The properties on which the examination of a function has answered, and those of its answers that are verdicts.
    examined: set[str] = field(default_factory=set)
    accepted: list[object] = field(default_factory=list)
    #: For each property, an answer on a bounded harness that no prover which unwinds loops can better.
    limited: dict[str, Undecided] = field(default_factory=dict)
    #: The calls after which the function is proved. A failure without them only shows that they are needed.
    first_calls: list[Demand] = field(default_factory=list)


_SCENARIOS = Memo[tuple[Scenario, tuple[Demand, ...]], "CTask"]()


class CTask(Task):
    """Every verifier and the native build start from the same preprocessed text, in `program`."""

    def __init__(
        self,
        subject: Subject,
        program: Program,
        checks: Checks,
        origin: Origin,
        *,
        compiler: Compiler,
        options: COptions,
        scratch: Path,
    ) -> None:
        super().__init__(LANGUAGE, subject.path, checks.properties[0])
        self.subject = subject
        self.program = program
        self.compiler = compiler
        self.options = options
        self.scratch = scratch
        self.checks = checks
        self._origin = origin
        self.harness = origin.harness
        self.undeclared = origin.undeclared
        self.sites = find_sites(program)
        self.learnt = Learnt()

    def fingerprint(self) -> bytes:
        terms = (self.property_name, self.checks, self.program.error_function, self.compiler.data_model)
        doubts = (self._origin.claims_doubt, self._origin.link_doubt)
        beside_the_text = (
            self.compiler.language_flags,
            self.compiler.has_loose_floats,
            self.compiler.drops_assertions,
            (self.harness.bounds, self.harness.stubs) if self.harness else None,
            *(doubt.detail if doubt else None for doubt in doubts),
        )
        return repr(terms + beside_the_text).encode() + self.program.text.encode("latin-1")

    def unchecked(self) -> Undecided | None:
        """Why no proof counts: the files may be linked otherwise, or they make claims that are not in `program`."""
        if self._origin.link_doubt:
            return self._origin.link_doubt
        return self._origin.claims_doubt if self.property_name in (ASSERTIONS, UNREACH) else None

    @property
    def is_bounded(self) -> bool:
        """Whether a harness, written or saved, shows only some lengths or shapes to a prover that unwinds loops."""
        functions = self.program.functions
        return (
            f"{MODEL}bound" in functions
            or f"{MODEL}room" in functions
            or any(name.startswith(MAKER) for name in functions)
        )

    @property
    def has_a_harness(self) -> bool:
        return self.harness is not None or self.is_bounded or f"{MODEL}any" in self.program.functions

    def weighed(self, finding: Proof | Counterexample | Overruled) -> Proof | Counterexample | Overruled:
        if isinstance(finding, Overruled):
            failure = counted_failure(finding.counterexample)
            # A failure on a long input does not show a proof for short ones to be wrong.
            is_for_all = not self.is_bounded or any(finding is accepted for accepted in self.learnt.accepted)
            return finding if is_for_all else failure
        if isinstance(finding, Counterexample):
            return counted_failure(finding)
        if not self.has_a_harness or any(finding is accepted for accepted in self.learnt.accepted):
            return finding
        try:
            return counted_proof(
                finding, self.harness, self._bound(), has_max_length=self.options.max_length is not None
            )
        except Undecided as undecided:
            self.learnt.limited[self.property_name] = undecided
            raise

    def _bound(self) -> int | None:
        if not self.is_bounded:
            return None
        if self.harness:
            return self.harness.longest
        stated = (
            [self.program.code[slice(*call.arguments[-1])].strip() for call in calls_of(self.program, f"{MODEL}bound")]
            if f"{MODEL}bound" in self.program.uses
            else []
        )
        return min((int(bound) for bound in stated if bound.isdecimal()), default=0)

    def in_scenario(self, scenario: Scenario, context: Context, demands: Sequence[Demand] = ()) -> "CTask":
        """The task with another harness for its function. Raises `Undecided` if there can be none."""
        reload = self._origin.reload
        if reload is None or (scenario == GENERAL and not demands):
            return self
        other = self.once(
            _SCENARIOS, (scenario, tuple(demands)), context.budget, lambda: reload(scenario, demands, context)
        )
        other.learnt.failed = self.learnt.failed
        return other.about(self.property_name)

    def called_among(self, sources: Collection[str]) -> set[str]:
        """The linked files that have a function which `main` may reach. A header counts as part of its includer."""
        program = self._origin.original
        units = {*sources, str(self)}
        markers = zip(program.markers.offsets, program.markers.places, strict=True)
        unit_from = {offset: file for offset, (file, _) in markers if file in units}
        starts = list(unit_from)
        called = set()
        for function in program.functions.values():
            if function.body and (passed := bisect_right(starts, function.body)):
                called.add(unit_from[starts[passed - 1]])
        return called & set(sources)

    def makers_of_inputs(self) -> tuple[str, ...]:
        """The functions of a harness, saved or in CBMC's style. There, a variable without a value is an input."""
        program = self._origin.original
        uses = (offset for name in _CALLED_ONLY_BY_HARNESSES for offset in program.uses.get(name, ()))
        functions = {program.item_at(offset).defined_function for offset in uses}
        return tuple(sorted(function for function in functions if function))

    def description(self) -> Description:
        from verijury.c.features.description import CDescription

        return CDescription(self._origin.original, self.checks, self.compiler.data_model)

    def about(self, property_name: str) -> "CTask":
        """For another property of its `checks`. It shares all that is made `once`, its `state` and `learnt`."""
        other = copy.copy(self)
        other.property_name = property_name
        other.runs = []
        return other

    def variant(self, text: str, scratch: Path, error_function: str = "", only: str = "") -> "CTask":
        """Another preprocessed text, which GCC has accepted. The question is the same, or `only` that property."""
        program = Program(text, error_function or self.program.error_function)
        checks = self.checks._replace(properties=(only,)) if only else self.checks
        origin = Origin(program, undeclared=self.undeclared)
        return CTask(
            self.subject, program, checks, origin, compiler=self.compiler, options=self.options, scratch=scratch
        )
