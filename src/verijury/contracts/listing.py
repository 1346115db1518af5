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
        if not found:
            return None
        file, line, column = found
        return Place("" if file == own_file else file, line, column)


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
        if place and not place.file and 0 < place.line <= len(self.origins):
            return self.origins[place.line - 1]
        return None

    def source_line(self, offset: int) -> int | None:
        """The line of the user's file that this offset comes from. None for what the encoding adds."""
        index = self.text.count("\n", 0, offset)
        if not self.origins:
            return index + 1
        origin = self.origins[index]
        return origin.line if origin else None
