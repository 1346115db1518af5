"""What a survey tells the writer of a harness."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, Flag, auto

from verijury.c.frontend.declared import Sort, Spelled


class Use(Flag):
    """What code does with a pointer, or with a number."""

    NONE = 0
    #: It is read at all.
    NEEDED = auto()
    #: These five are of numbers. One that is ordered, counted down or passed on may be a limit. One that is divided
    #: may be a position in smaller units, as that of a bit.
    SIGN_TESTED = auto()
    LIMITING = auto()
    DIVIDED = auto()
    #: It is multiplied by another variable, as the side of a matrix is. Or it is a member, and is given a new value.
    MULTIPLIED = auto()
    CHANGED = auto()
    DEREFERENCED = auto()
    #: More than the first element may be accessed.
    INDEXED = auto()
    #: It has the subscript 0, which says as much only beside a count.
    SUBSCRIPTED = auto()
    #: It, or an index into it, is not a constant distance from the start.
    WALKED = auto()
    #: What lies before it is accessed, as a header before a handle.
    BEHIND = auto()
    READ = auto()
    WRITTEN = auto()
    READ_AS_STRING = auto()
    NULL_TESTED = auto()
    #: Before it is followed, it is given to a function that tests it for null and returns something.
    VALIDATED = auto()
    FREED = auto()
    CALLED = auto()
    #: It is given to a callback or to a function without a body.
    HANDED = auto()
    #: It is stored, returned or otherwise lost sight of.
    KEPT = auto()


#: With any of these, the object behind a pointer matters.
FOLLOWED = Use.DEREFERENCED | Use.INDEXED | Use.READ | Use.WRITTEN | Use.FREED | Use.HANDED


@dataclass
class Handling:
    """All that is done with a parameter, a member or a static variable."""

    uses: Use = Use.NONE
    #: What it is converted to point to, other than bytes. None stands for a type that the harness cannot name.
    casts: list[Spelled | None] = field(default_factory=list)
    #: The names of its neighbours with which it is ordered or subtracted.
    compared_with: set[str] = field(default_factory=set)
    #: That of the pointers to which it points.
    pointee: Handling | None = None


@dataclass
class Routine:
    name: str
    type: Spelled
    parameters: list[Handling]
    #: Whether other files can call it, by its name or through a pointer.
    is_public: bool = True
    #: The offsets of the assertions on its arguments with which it begins.
    assertions: list[int] = field(default_factory=list)
    #: The number that it seems to return if all went well, if that can be told.
    success: int | None = 0


@dataclass
class Missing:
    """A function without a body."""

    type: Spelled
    never_returns: bool
    #: Whether a branch ends with a call of it, as with `if (bad) die();`.
    may_not_return: bool
    #: Whether a call gives it a pointer other than null or a string literal.
    is_given_pointers: bool


class Exposure(Enum):
    #: Only the functions of its file change it.
    CLOSED = auto()
    #: Other files may change it, by its name or through a pointer that has escaped.
    OPEN = auto()
    #: No file defines it.
    UNDEFINED = auto()


@dataclass
class Static:
    """A static variable that is read and may change. Without a `type` the harness cannot name it."""

    name: str
    type: Spelled | None
    exposure: Exposure
    handling: Handling
    holds_pointers: bool
    is_initially_zero: bool
    has_writers: bool
    #: Whether its initial value has the address of another variable.
    points_to_a_variable: bool


@dataclass
class Lifecycle:
    """The public functions that make the objects of a type, and those that change them."""

    constructors: list[str] = field(default_factory=list)
    operations: list[str] = field(default_factory=list)
    #: Whether the members are in a header, so that callers can write them.
    is_transparent: bool = True


@dataclass
class Survey:
    routines: dict[str, Routine] = field(default_factory=dict)
    #: By `member_key`.
    members: dict[str, Handling] = field(default_factory=dict)
    statics: list[Static] = field(default_factory=list)
    missing: dict[str, Missing] = field(default_factory=dict)
    #: By `record_key`, for each type that has constructors or lies within one that has.
    lifecycles: dict[str, Lifecycle] = field(default_factory=dict)
    #: The pointers in such types that every constructor sets to a valid one, and nothing changes otherwise.
    steady_members: set[str] = field(default_factory=set)
    #: Those that a function may leave freed, unset or unfit to be freed, and those that any steps through a buffer.
    dangling_members: set[str] = field(default_factory=set)
    stepped_members: set[str] = field(default_factory=set)
    #: The pointers in any type that some function sets to null.
    cleared_members: set[str] = field(default_factory=set)
    #: The arrays of characters that some function writes, so that they may lack a terminator.
    written_members: set[str] = field(default_factory=set)
    #: Whether a stub may be given an array of numbers that are wider than a byte.
    hands_arrays: bool = False
    #: The functions that the harness is to call last: the target, or its callers.
    roots: list[str] = field(default_factory=list)
    #: Whether the target is static and is called, and whether the roots could be replaced by their callers.
    has_callers: bool = False
    has_further_callers: bool = False
    #: Whether a call gives the target a null pointer, or the same object twice.
    has_unusual_calls: bool = False
    #: The public functions that change the static variables.
    writers: list[str] = field(default_factory=list)
    #: False if a caller, a writer or a whole body was left out.
    is_complete: bool = True
    #: The `shape_of` each function of the file whose address is taken.
    addressed_shapes: set[tuple[Sort, ...]] = field(default_factory=set)
    #: The size in words of the public functions through which the target is called, with all that they call.
    size_of_its_callers: int = 0
    has_loops: bool = False
    frees: bool = False
    compares_objects: bool = False
    #: Whether the code may write a static variable, read or not, and one that holds a pointer.
    writes_statics: bool = False
    writes_static_pointers: bool = False
    #: Whether it may overwrite a pointer that lies behind an argument.
    overwrites_given_pointers: bool = False
    #: Whether it takes a number, other than a constant or an address, for a pointer.
    casts_numbers_to_pointers: bool = False
    array_lengths: set[int] = field(default_factory=set)
    #: The constants up to which `for` loops count.
    loop_counts: set[int] = field(default_factory=set)


def member_key(size_of_the_record: int | None, name: str) -> str:
    """The typed tree and the spelled types agree on these two."""
    return f"{size_of_the_record}.{name}"


def record_key(size: int | None, member_names: Iterable[str]) -> str:
    return f"{size}:{','.join(filter(None, member_names))}"
