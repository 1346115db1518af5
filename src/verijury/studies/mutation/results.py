"""What a mutation study gives. It is JSON, in the journal and in the output, so these are typed dictionaries."""

from typing import Literal, TypedDict

Status = Literal["caught", "survived", "undecided"]
STATUSES = ("caught", "survived", "undecided", "set-aside")


class Trial(TypedDict):
    """What one column answered on one variant of the task."""

    #: For each property: `true`, `false`, `unconfirmed`, `conflict`, or the reason for no answer.
    properties: dict[str, str]
    cpu_time: float


class Change(TypedDict):
    line: int
    before: str
    after: str


class Draft(TypedDict):
    """A mutant before any verifier has seen it."""

    id: str
    operators: list[str]
    diff: list[Change]


class SetAside(Draft):
    status: Literal["set-aside"]
    reason: str


class Judgement(TypedDict):
    """What the trials of one variant come to. `verifiers` has them by column."""

    status: Status
    violated: list[str]
    caught_by: list[str]
    proved_by: list[str]
    verifiers: dict[str, Trial]


class Mutant(Draft, Judgement):
    #: If it is caught: for each random search, with how many seeds that finds the fault.
    found: dict[str, int]


class Original(TypedDict):
    violated: list[str]
    verifiers: dict[str, Trial]
    status: Status


class Disagreement(TypedDict):
    mutant: str
    property: str
    #: By column.
    answers: dict[str, str]
    contradiction: bool


class ColumnTally(TypedDict):
    """Numbers of mutants, and the time for them all."""

    caught: int
    alone: int
    proved: int
    undecided: int
    #: Those of which it fails to prove a property that it proves of the original.
    fewer_proofs: int
    cpu_time: float


class Study(TypedDict):
    format: int
    task: str
    seed: int
    seeds: int
    original: Original
    #: By status.
    counts: dict[str, int]
    verifiers: dict[str, ColumnTally]
    #: By operator and status.
    operators: dict[str, dict[str, int]]
    #: For each random search and each number of seeds, how many faults it finds with just so many.
    reliability: dict[str, dict[str, int]]
    disagreements: list[Disagreement]
    mutants: list[Mutant]
    set_aside: list[SetAside]
