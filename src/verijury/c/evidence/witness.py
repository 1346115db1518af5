"""What a witness says, whatever format it came in."""

import re
from enum import StrEnum
from typing import NamedTuple

OF_CORRECTNESS = "it is a correctness witness"
OF_TERMINATION = "it shows that the program does not terminate, which is another property"
_CALLED_FUNCTION = re.compile(r"call\s*\(\s*([A-Za-z_]\w*)\s*\(", re.ASCII)
#: How much of an invariant a message quotes, in characters.
_QUOTED = 80


class Metadata(NamedTuple):
    """What a witness says of its task."""

    specification: str = ""
    data_model: str | None = None
    #: Of the program's files.
    hashes: tuple[str, ...] = ()

    @property
    def error_function(self) -> str | None:
        call = _CALLED_FUNCTION.search(self.specification)
        return call[1] if call else None


class WaypointType(StrEnum):
    """The types of format 2.x, and one for GraphML."""

    ASSUMPTION = "assumption"
    BRANCHING = "branching"
    FUNCTION_ENTER = "function_enter"
    FUNCTION_RETURN = "function_return"
    TARGET = "target"
    #: A transition of a GraphML witness.
    EDGE = "edge"


class Waypoint(NamedTuple):
    type: WaypointType
    file: str | None
    #: It is 0 for an edge that names no line.
    line: int
    column: int | None = None
    #: An edge has its assumptions here, with semicolons between them.
    constraint: str = ""
    #: If not, it is to be avoided.
    is_followed: bool = True

    # Only an edge has the other fields.

    #: The way that it takes at a branch.
    control: bool | None = None
    #: Whether a run that goes the other way there leaves the witness.
    is_binding: bool = True
    #: The function whose result is `\result`.
    result_function: str = ""
    #: Whether its file is not the program's, which is the file that the witness or most of its edges name.
    is_foreign: bool = False

    def __str__(self) -> str:
        what = "edge" if self.type is WaypointType.EDGE else f"{self.type} waypoint"
        return f"the {what} at line {self.line}"


class Violation(NamedTuple):
    """A violation witness."""

    metadata: Metadata = Metadata()
    #: In order. The waypoints to avoid come before the waypoint to follow that ends their segment.
    waypoints: tuple[Waypoint, ...] = ()
    is_graph: bool = False
    #: Whether the waypoints allow every run that the witness means. A graph, for one, may have further paths.
    is_exhaustive: bool = True
    names_threads: bool = False
    #: Why it cannot be validated at all.
    obstacle: str | None = None


class Assertion(NamedTuple):
    """An invariant of a correctness witness."""

    is_of_a_loop: bool
    file: str
    line: int
    column: int | None
    text: str
    #: In format 0.1, the invariant of a loop may be placed at any statement.
    may_be_anywhere: bool = False

    def __str__(self) -> str:
        text = " ".join(self.text.split())
        if len(text) > _QUOTED:
            text = text[:_QUOTED] + "..."
        return f"the invariant `{text}` at line {self.line}"


class Correctness(NamedTuple):
    """A correctness witness."""

    metadata: Metadata = Metadata()
    invariants: tuple[Assertion, ...] = ()
    #: Why it cannot be validated at all.
    obstacle: str | None = None


def is_about_overflow(witness: Violation | Correctness) -> bool:
    """Only a correctness witness is validated for that property."""
    return isinstance(witness, Correctness) and "G!overflow" in "".join(witness.metadata.specification.split())
