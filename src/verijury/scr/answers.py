"""What a verifier says of one property, before the simulator has judged it."""

from typing import NamedTuple

from verijury.scr.spec import State


class Proved(NamedTuple):
    method: str


class Hint(NamedTuple):
    """Why there is no answer."""

    detail: str


#: A list is a trace that is said to violate the property.
Answer = Proved | Hint | list[State]
