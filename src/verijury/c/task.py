"""A loaded C task."""

import copy
from bisect import bisect_right
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from verijury.c.analysis.inputs import find_sites
from verijury.c.analysis.library import BUFFER, BYTES
from verijury.c.analysis.program import Program
from verijury.c.compiler import Compiler
from verijury.c.definition import Subject
from verijury.c.options import COptions
from verijury.c.properties import ASSERTIONS, UNREACH, Checks
from verijury.core.description import Description
from verijury.core.evidence import Argument, Input
from verijury.core.task import Task
from verijury.core.verdict import Undecided

LANGUAGE = "C"
#: The file that a harness seems to be in.
HARNESS = "<harness>"
#: The file that the models of library functions seem to be in.
MODELS = "<verijury>"
_CALLED_ONLY_BY_HARNESSES = ("__CPROVER_assume", "__CPROVER_assert", BUFFER, BYTES)


class Harness(NamedTuple):
    """A `main` that calls `function`."""

    function: str
    text: str
    #: Sentences for the user on the arguments that it passes.
    bounds: tuple[str, ...]
    #: The number of rounds of its longest loop.
    loops: int
    #: Tells from a run's inputs what the function was given.
    arguments: Callable[[Sequence[Input]], tuple[Argument, ...]]
    #: The arguments that it could not make.
    gaps: tuple[str, ...]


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


@dataclass
class Learnt:
    """What one verifier has found out for all, on any of the properties that share the program."""

    #: The properties of which a failure has been confirmed.
    failed: set[str] = field(default_factory=set)
    #: Once it is known that no run meets the assumptions, the reason that every verifier gives.
    vacuity: Undecided | None = None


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
            self.harness.bounds if self.harness else None,
            *(doubt.detail if doubt else None for doubt in doubts),
        )
        return repr(terms + beside_the_text).encode() + self.program.text.encode("latin-1")

    def unchecked(self) -> Undecided | None:
        """Why no proof counts: the files may be linked otherwise, or they make claims that are not in `program`."""
        if self._origin.link_doubt:
            return self._origin.link_doubt
        return self._origin.claims_doubt if self.property_name in (ASSERTIONS, UNREACH) else None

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
