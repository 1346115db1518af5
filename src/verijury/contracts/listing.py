"""A Viper program, and where each of its lines comes from."""

from typing import NamedTuple

#: The role of the statement that checks a precondition for being satisfiable.
SATISFIABLE = "the precondition of"


class Origin(NamedTuple):
    """`line` is in the user's file, and is None for what the encoding adds. `what` names the clause or statement."""

    line: int | None
    what: str


class Listing(NamedTuple):
    """`origins` has an entry for each line. It is empty if the text is the user's own."""

    text: str
    origins: tuple[Origin | None, ...] = ()
    warnings: tuple[str, ...] = ()
