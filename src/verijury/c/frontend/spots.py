"""The places in a program's text at which an invariant can be stated."""

from typing import NamedTuple

#: Code that is put in at a spot takes the place of the braces in one of these.
IN_A_CONDITION, BEFORE_A_STATEMENT, BEFORE_A_DECLARATION = " {}, ", " if ({}, 0) ; else ", " {}; "


class Spot(NamedTuple):
    """Code at `at` runs before the statement that begins at `start`, or before each test of that loop's condition."""

    start: int
    at: int
    frame: str
    is_in_a_loop_head: bool = False
    #: Whether the statement has a label to which a `goto` jumps back.
    is_jumped_back_to: bool = False
