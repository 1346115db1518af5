"""What the front end tells of how a program is written, for code that edits the text. Offsets are in that text."""

from typing import NamedTuple

Span = tuple[int, int]


class Layout(NamedTuple):
    """A type as GCC lays it out. `name` is how code at file scope names it, or empty if only its `definition` can."""

    definition: Span
    name: str
    size: int
    #: In bytes, for each member that is no bit-field.
    offsets: dict[str, int]
    #: None for a struct or union.
    is_signed: bool | None = None


class Mention(NamedTuple):
    """An enumerated type in a declaration, a cast or `sizeof`: `enum tag`, or else its definition."""

    start: int
    end: int
    is_definition: bool
