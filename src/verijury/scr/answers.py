"""What a verifier says of one property, before the machine has replayed it."""

from typing import NamedTuple

from verijury.core.verdict import GaveUp
from verijury.scr.spec import State


class Proved(NamedTuple):
    method: str


class Hint(NamedTuple):
    """Why there is neither a proof nor a trace."""

    detail: str


#: The states of a run that is said to violate the property.
Trace = list[State]
Answer = Proved | Hint | Trace


class SolverGaveUp(GaveUp):
    """Z3 has no answer, or one that does not pass its check."""
