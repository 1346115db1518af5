"""A Viper program, and where each of its lines comes from."""

from typing import Any, NamedTuple

#: The role of the statement that checks a precondition for being satisfiable.
SATISFIABLE = "the precondition of"


class Place(NamedTuple):
    """`file` is empty for the text itself."""

    file: str
    line: int
    column: int

    @staticmethod
    def of(found: list[Any] | None, own_file: str) -> "Place | None":
        """From a reply of the JVM, which has read the text from `own_file`."""
        return Place("" if found[0] == own_file else found[0], *found[1:]) if found else None


class Origin(NamedTuple):
    """`line` is in the user's file, and is None for what the encoding adds. `what` names the clause or statement."""

    line: int | None
    what: str


class Listing(NamedTuple):
    """`origins` has an entry for each line. It is empty if the text is the user's own."""

    text: str
    origins: tuple[Origin | None, ...] = ()
    warnings: tuple[str, ...] = ()

    def origin(self, place: Place | None) -> Origin | None:
        is_own = place and not place.file and 0 < place.line <= len(self.origins)
        return self.origins[place.line - 1] if place and is_own else None
