"""What the front end tells of how a program is written, for code that edits the text. Offsets are in that text."""

from typing import Literal, NamedTuple

Span = tuple[int, int]
PointKind = Literal["statement", "declaration", "branch", "switch", "call"]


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


class Contents(NamedTuple):
    """What a condition, a call or a statement without inner statements is made of."""

    #: The variables that it declares or names, once for each time.
    names: tuple[str, ...] = ()
    #: How many assignments, increments and initialisers it has.
    stores: int = 0
    calls: int = 0
    #: Whether it has `&&`, `||`, `?:` or a statement expression.
    has_choices: bool = False
    #: Whether it has only integers, and declares no static variable.
    is_on_integers: bool = True


class Point(NamedTuple):
    """A place that a witness can name.

    The format names it by `anchor`: its first token, its keyword or a call's closing parenthesis. `whole` is the
    construct, and `span` the part of it that is evaluated: the condition of a branch, else all but the labels.
    """

    kind: PointKind
    anchor: int
    span: Span
    whole: Span
    #: The contents of `span`.
    contents: Contents
    #: `if`, `switch`, `while`, `do`, `for`, `{` or `?`. It is empty for a call, and if there is no inner statement.
    construct: str = ""
    #: The function that a call names.
    function: str = ""
    #: What a statement stores to, or what gets a call's result, written without spaces.
    sets: tuple[str, ...] = ()
    #: Whether another statement can be put after a statement.
    in_list: bool = False
    #: Whether a call is evaluated at most once in a run.
    once: bool = False
    #: The labels of a switch, or None if one of them is a range.
    cases: tuple[str, ...] | None = ()
    #: For a call, where the largest expression around it starts whose operands C does not order.
    unordered: int = 0


class Outline(NamedTuple):
    #: The points of all live functions, in the order of their anchors.
    points: list[Point]
    #: The functions that are named other than in a call.
    addressed_functions: list[str]
    #: The variables and members that are pointers or arrays.
    pointer_names: list[str]
