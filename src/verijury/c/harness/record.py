"""A written harness, with all that is needed to tell what a verifier's answer on it is worth."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from verijury.c.analysis.library import HARNESS
from verijury.c.harness.code import Line
from verijury.c.harness.scenario import Scenario
from verijury.c.symbolic.protocol import Role
from verijury.core.evidence import Argument, Input


class Choice(NamedTuple):
    """An input on which a precondition may be stated. `text` is the C for its value, or the pointer's path."""

    line: Line
    role: Role
    text: str
    #: The name of its stub, if it is in one.
    group: str = ""
    #: The text of the choice that is its likely length.
    partner: str = ""


class Buffer(NamedTuple):
    """A block that the harness allocates at `line`. `length` is the C for that, if a convention gives that."""

    line: Line
    path: str
    #: Whether a read beyond it is the code's fault, and whether a write is.
    blames_reads: bool
    blames_writes: bool
    length: str = ""
    element_size: int = 1


class Stub(NamedTuple):
    name: str
    #: The harness's function.
    function: str
    #: What a proof takes it not to do, if the user has yet to accept that.
    restraint: str


class Story(NamedTuple):
    """What a run's inputs mean."""

    arguments: tuple[Argument, ...]
    #: As C, if there is more to them than one call of the function.
    calls: tuple[str, ...]
    #: What the run needs that a caller may well never do.
    guesses: tuple[str, ...]
    #: Why a block that the run loses may be one that only the harness has dropped.
    doubts_about_leaks: tuple[str, ...]


class Harness(NamedTuple):
    """A `main` that calls `function`."""

    function: str
    text: str
    scenario: Scenario
    #: Sentences for the user on the arguments that it passes.
    bounds: tuple[str, ...]
    #: The number of rounds of its longest loop, and the bound on lengths, for the provers that unwind loops.
    loops: int
    longest: int
    #: Whether some length has no such bound.
    has_free_lengths: bool
    has_variable_lengths: bool
    #: The lines that read the lengths of buffers.
    length_lines: tuple[Line, ...]
    #: Whether it makes linked structures.
    has_links: bool
    #: Whether the code asks if two structs are the same, which only symbolic execution lets them be.
    compares_objects: bool
    story: Callable[[Sequence[Input]], Story]
    #: The arguments that it could not make.
    gaps: tuple[str, ...]
    choices: tuple[Choice, ...]
    buffers: tuple[Buffer, ...]
    stubs: tuple[Stub, ...]
    #: Its functions that allocate or free as the C library's do.
    allocators: tuple[str, ...]
    #: Why a failure may be one that no caller can cause: any failure, a failure of memory safety, and a lost block.
    doubts: tuple[str, ...]
    doubts_about_memory: tuple[str, ...]
    doubts_about_leaks: tuple[str, ...]
    #: Whether a proof for every length covers all that callers can do.
    is_exhaustive: bool
    #: The static variables that may have any value, but that it cannot name.
    open_statics: tuple[str, ...]
    #: If it calls the function's callers, the parameters that point to one element.
    single_pointers: tuple[str, ...]
    #: Whether other scenarios may prove more: by the callers, by the callers of those, and by sequences of calls.
    has_callers: bool
    has_further_callers: bool
    has_state: bool
    #: The functions that may have to be called first.
    initialisers: tuple[str, ...]
    #: If it is static and relies on a convention or an assertion, the number of words in the code around it.
    size_of_its_callers: int

    def inputs_of_stubs(self, inputs: Sequence[Input]) -> list[Input]:
        """Each under the name of what the stub has written."""
        names = {
            choice.line.number: f"{choice.group}: {choice.text}"
            for choice in self.choices
            if choice.group and choice.role is Role.VALUE
        }
        in_the_harness = [
            (read, read.location.line) for read in inputs if read.location and read.location.file == HARNESS
        ]
        return [read._replace(source=names[line], location=None) for read, line in in_the_harness if line in names]

    @property
    def may_mislead(self) -> bool:
        """Whether a search does better on the realistic scenario, as many failures on this one would not count."""
        return bool(self.doubts) or any(choice.role in (Role.LENGTH, Role.NULL) for choice in self.choices)
