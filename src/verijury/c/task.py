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
#: The files that a harness and the models of library functions seem to be in.
HARNESS, MODELS = "<harness>", "<verijury>"
_IN_HARNESSES = ("__CPROVER_assume", "__CPROVER_assert", BUFFER, BYTES)


class Harness(NamedTuple):
    """A `main` that calls `function`. `bounds` say on which arguments, and `loops` is the length of its longest loop.

    `arguments` tells from a run's inputs what the function was given.
    """

    function: str
    text: str
    bounds: tuple[str, ...]
    loops: int
    arguments: Callable[[Sequence[Input]], tuple[Argument, ...]]
    #: The arguments that it could not make.
    gaps: tuple[str, ...]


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
        compiler: Compiler,
        options: COptions,
        scratch: Path,
        checks: Checks,
        harness: Harness | None = None,
        original: Program | None = None,
        unchecked: Undecided | None = None,
        undeclared: tuple[str, ...] = (),
        link_doubt: Undecided | None = None,
    ) -> None:
        super().__init__(LANGUAGE, subject.path, checks.properties[0])
        self.subject = subject
        self.program = program
        self.compiler = compiler
        self.options = options
        self.scratch = scratch
        self.checks = checks
        self.harness = harness
        #: The program before the library's models were put in.
        self._original = original or program
        self._unchecked, self._link_doubt = unchecked, link_doubt
        #: The built-in functions of GCC that are called without a declaration.
        self.undeclared = undeclared
        self.sites = find_sites(program)
        self.learnt = Learnt()

    def fingerprint(self) -> bytes:
        terms = (self.property_name, self.checks, self.program.error_function, self.compiler.data_model)
        beside_the_text = (
            self.compiler.language_flags,
            self.compiler.has_loose_floats,
            self.compiler.drops_assertions,
            self.harness and self.harness.bounds,
            self._unchecked and self._unchecked.detail,
            self._link_doubt and self._link_doubt.detail,
        )
        return repr((*terms, *beside_the_text)).encode() + self.program.text.encode("latin-1")

    def unchecked(self) -> Undecided | None:
        """Why no proof counts: the files may be linked otherwise, or they make claims that are not in `program`."""
        if self._link_doubt:
            return self._link_doubt
        return self._unchecked if self.property_name in (ASSERTIONS, UNREACH) else None

    def called_among(self, sources: Collection[str]) -> set[str]:
        """Those of the linked files that have a function which `main` may reach. A header's count for its includer."""
        offsets, places = self._original.markers
        starts = [(at, file) for at, (file, _) in zip(offsets, places, strict=True) if file in (*sources, str(self))]
        bodies = [item.body for item in self._original.functions.values() if item.body]
        owners = (bisect_right(starts, body, key=lambda start: start[0]) - 1 for body in bodies)
        return {starts[index][1] for index in owners if index >= 0} & set(sources)

    def makers_of_inputs(self) -> tuple[str, ...]:
        """The functions of a harness, saved or in CBMC's style. There, a variable without a value is an input."""
        program = self._original
        calls = (at for name in _IN_HARNESSES for at in program.uses.get(name, ()))
        return tuple(sorted({name for at in calls if (name := program.location(at).function)}))

    def description(self) -> Description:
        from verijury.c.features.description import CDescription

        return CDescription(self._original, self.checks, self.compiler.data_model)

    def about(self, property_name: str) -> "CTask":
        """Another of its `checks`. It shares all that is made `once`, its `state` and what was `learnt`."""
        other = copy.copy(self)
        other.property_name = property_name
        other.runs = []
        return other

    def variant(self, text: str, scratch: Path, error_function: str = "", only: str = "") -> "CTask":
        """Another preprocessed text, which GCC has accepted. The question is the same, or `only` that property."""
        program = Program(text, error_function or self.program.error_function)
        checks = self.checks._replace(properties=(only,)) if only else self.checks
        return CTask(self.subject, program, self.compiler, self.options, scratch, checks, undeclared=self.undeclared)
