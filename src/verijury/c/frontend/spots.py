"""The places in a program's text at which an invariant can be stated."""

from typing import NamedTuple

#: Code that is put in at a spot takes the place of the braces in one of these.
IN_A_CONDITION = " {}, "
#: With the statement behind it, this is still one statement, so it may be the body of a loop or a branch.
BEFORE_A_STATEMENT = " if ({}, 0) ; else "
BEFORE_A_DECLARATION = " {}; "


class Spot(NamedTuple):
    """Code at `at` runs before the statement that begins at `start`, or before each test of that loop's condition."""

    start: int
    at: int
    #: One of the three templates above.
    frame: str
    is_in_a_loop_head: bool = False
    #: Whether the statement has a label to which a `goto` jumps back.
    is_jumped_back_to: bool = False
