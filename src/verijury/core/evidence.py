"""What backs a verdict."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from verijury.core.verdict import Reason, Undecided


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
    #: The calls that a harness made, as C, if they are more than one of its function.
    calls: tuple[str, ...] = ()
    #: Why it may be that no caller can cause it. With any of these it is only a hint.
    doubts: tuple[str, ...] = ()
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
    #: The conventions and preconditions of a function, beyond which it says nothing.
    bounds: tuple[str, ...] = ()
    #: Where the proof says less than it seems to.
    warnings: tuple[str, ...] = ()
    invariants: tuple[Invariant, ...] = ()


class Overruled(NamedTuple):
    """A proof, and the confirmed failure that the verifier `by` found when the proof was put to the test."""

    proof: Proof
    by: str
    counterexample: Counterexample


class Demand(NamedTuple):
    """A part of a precondition, as the option that states it. `meaning` has what the value does not show."""

    option: str
    value: str
    meaning: str = ""


class Hint(NamedTuple):
    """What is known of an undecided task: a failure that may rest on a guess, and a proof with what it demands."""

    failure: Counterexample | None = None
    proof: Proof | None = None
    demands: tuple[Demand, ...] = ()
    #: Whether no other verifier can do better.
    is_final: bool = False


class Hinted(Undecided):
    def __init__(self, reason: Reason, detail: str, advice: str | None, hint: Hint) -> None:
        super().__init__(reason, detail, advice)
        self.hint = hint
