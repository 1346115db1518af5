"""What backs a verdict."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


class Location(NamedTuple):
    """A line of the user's source."""

    file: str
    line: int
    function: str | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" + (f" in {self.function}" if self.function else "")


class Input(NamedTuple):
    """One value that the program reads.

    `site` numbers the place that reads it, `bits` is the exact representation, and `value` is for people.
    """

    site: int
    bits: int
    value: str = ""
    source: str = ""
    location: Location | None = None


class Argument(NamedTuple):
    """What a function was given, written like a C initialiser."""

    name: str
    value: str


class Moment(NamedTuple):
    """A state of a model, and what led to it. `action` is empty for the first."""

    action: str
    values: Mapping[str, bool | int | str]


class Failure(NamedTuple):
    """Something that a deductive verifier could not prove. `code` is the verifier's name for its kind."""

    location: Location
    message: str
    code: str


@dataclass(frozen=True)
class Counterexample:
    """Inputs on which the program fails.

    It is `confirmed` if a faithful replay reproduced the failure. Then `stack` starts at the failing call,
    and `reproducer` is a program that shows it. Otherwise `note` says what the replay could not settle.
    """

    inputs: tuple[Input, ...] = ()
    confirmed: bool = False
    stack: tuple[Location, ...] = ()
    note: str | None = None
    reproducer: "Reproducer | None" = field(default=None, repr=False)
    #: What a replay needs: `inputs`, and the points at which no thread switch took place.
    script: tuple[Input, ...] = field(default=(), repr=False)
    #: Where the failing call is in the text that was run, if its line has several.
    failing_call: int | None = field(default=None, repr=False)
    #: What goes wrong, if that is more than a call of the error function.
    fault: str | None = None
    #: The arguments of the function that a harness called.
    arguments: tuple[Argument, ...] = ()
    #: The run of a specification or model.
    steps: tuple[Moment, ...] = field(default=(), hash=False)
    #: If there are any, this is a failed proof, and not a run of the program.
    failures: tuple[Failure, ...] = ()

    @property
    def location(self) -> Location | None:
        return self.stack[0] if self.stack else None


class Reproducer(NamedTuple):
    """A self-contained source file, and the compiler's arguments before and after its name."""

    source: bytes
    compiler: tuple[str, ...]
    libraries: tuple[str, ...]


class Invariant(NamedTuple):
    """`text` is C that holds at each test of a `loop`, or is a function's `precondition` or `postcondition`.

    `offset` is where the loop starts in the text that was verified. If `is_quantified`, `text` has a quantifier
    and so is not plain C.
    """

    location: Location
    kind: str
    text: str
    offset: int = 0
    is_quantified: bool = False


class Proof(NamedTuple):
    """How a verifier proved the property."""

    method: str
    #: What the proof takes for granted.
    assumptions: tuple[str, ...] = ()
    #: The bounds on the arguments of a function, beyond which it says nothing.
    bounds: tuple[str, ...] = ()
    #: Where the proof says less than it seems to.
    warnings: tuple[str, ...] = ()
    invariants: tuple[Invariant, ...] = ()


class Overruled(NamedTuple):
    """A proof, and the confirmed failure that the verifier `by` found when the proof was put to the test."""

    proof: Proof
    by: str
    counterexample: Counterexample
