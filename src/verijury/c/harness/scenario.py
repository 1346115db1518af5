"""The ways in which a harness can come to call its function."""

from typing import NamedTuple

#: More levels of static functions than any library has.
_ALL_LEVELS = 30


class Scenario(NamedTuple):
    #: How many times each static function among those that it calls is replaced by its callers.
    callers: int = 0
    #: Whether static variables, and objects that have constructors, get their values from a sequence of calls.
    by_calls: bool = False
    #: Whether it does only what callers surely may do. Then a failure counts, and a proof does not.
    is_tame: bool = False


#: It calls the function once, on arguments and a state that it makes by hand. It covers more than callers can cause.
GENERAL = Scenario()
REALISTIC = Scenario(callers=_ALL_LEVELS, by_calls=True, is_tame=True)
