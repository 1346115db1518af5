"""A witness, whatever format it came in."""

import re
from typing import NamedTuple

from verijury.core.budget import Budget
from verijury.core.errors import InputError
from verijury.core.verdict import Reason, Undecided
from verijury.files.read import as_text
from verijury.process.meter import interruptible

WAYPOINT_LIMIT = 200_000
INVARIANT_LIMIT = 2000
OF_CORRECTNESS = "it is a correctness witness"
OF_TERMINATION = "it shows that the program does not terminate, which is another property"


class Waypoint(NamedTuple):
    """`kind` is a waypoint type of format 2.x, or `edge` for a GraphML transition.

    An edge has assumptions as its `constraint`, and may have `control`. It is `binding` if a run that goes
    the other way there leaves the witness. It is `foreign` if its file is not the one that most edges name.
    """

    kind: str
    file: str | None
    line: int
    column: int | None = None
    constraint: str = ""
    follow: bool = True
    control: bool | None = None
    binding: bool = True
    function: str = ""
    foreign: bool = False

    def __str__(self) -> str:
        return f"the {self.kind}{'' if self.kind == 'edge' else ' waypoint'} at line {self.line}"


class Assertion(NamedTuple):
    """An invariant of a correctness witness. In format 0.1, that of a loop `may_be_anywhere`."""

    is_of_a_loop: bool
    file: str
    line: int
    column: int | None
    text: str
    may_be_anywhere: bool = False

    def __str__(self) -> str:
        text = " ".join(self.text.split())
        return f"the invariant `{text[:80]}{'...' * (len(text) > 80)}` at line {self.line}"


class Violation(NamedTuple):
    """Waypoints in order. Those to avoid come before the one to follow that ends their segment.

    `obstacle` says why it cannot be validated at all. `whole` is false if the waypoints may say more than it means.
    """

    waypoints: tuple[Waypoint, ...] = ()
    is_graph: bool = False
    whole: bool = True
    names_threads: bool = False
    specification: str = ""
    data_model: str | None = None
    hashes: tuple[str, ...] = ()
    obstacle: str | None = None
    is_of_correctness: bool = False
    invariants: tuple[Assertion, ...] = ()

    @property
    def is_about_overflow(self) -> bool:
        return self.is_of_correctness and "G!overflow" in "".join(self.specification.split())

    @property
    def error_function(self) -> str | None:
        found = re.search(r"call\s*\(\s*([A-Za-z_]\w*)\s*\(", self.specification, re.ASCII)
        return found[1] if found else None


def read_witness(content: bytes, file: str, budget: Budget | None = None) -> Violation:
    """A violation witness, or one with an obstacle. Raises `InputError` if it is no witness."""
    witness = read_any_witness(content, file, budget)
    return witness._replace(obstacle=OF_CORRECTNESS) if witness.is_of_correctness else witness


def read_any_witness(content: bytes, file: str, budget: Budget | None = None) -> Violation:
    budget = budget or Budget()
    try:
        with interruptible(budget):
            witness = _parsed(content, file, budget)
    except Undecided as why:
        limit = "within the memory limit" if why.reason is Reason.OUT_OF_MEMORY else "in time"
        return Violation(obstacle=f"it could not be read {limit}")
    if len(witness.waypoints) > WAYPOINT_LIMIT:
        raise InputError(f"the witness has more than the limit of {WAYPOINT_LIMIT:,} waypoints", file)
    if len(witness.invariants) > INVARIANT_LIMIT:
        raise InputError(f"the witness has more than the limit of {INVARIANT_LIMIT:,} invariants", file)
    other = re.search(r"valid-\w+|overflow|data-race|\bF\s+end\b|label\s*\(", witness.specification)
    if other and not (witness.error_function or witness.obstacle or witness.is_about_overflow):
        return witness._replace(obstacle=f"it is about another property: {witness.specification.strip()[:100]}")
    return witness


def _parsed(content: bytes, file: str, budget: Budget) -> Violation:
    text = as_text(content)
    if text.lstrip().startswith("<"):
        from verijury.c.evidence.graphml import read_graphml

        return read_graphml(content, file)
    from verijury.c.evidence.sequence import read_sequence

    return read_sequence(text, file, budget.check)
