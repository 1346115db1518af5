"""What the symbolic execution is asked, and what it answers. All offsets are in the program's text."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple


class Job(NamedTuple):
    #: Memory safety and division are always among them, as a run that violates one of those does not go on.
    properties: Sequence[str]
    #: The property that a call of the error function violates.
    error_property: str
    #: The offset of each call that reads an input. The first is site 1.
    sites: Sequence[int]
    #: The offsets between which the harness lies, and those between which the user's code and the harness lie.
    harness: Sequence[int]
    users_code: Sequence[int]
    #: Only failures during a call of this function count. Without one, all do.
    function: str = ""
    #: Its parameters that point to one element by convention.
    single_pointers: Sequence[str] = ()
    #: The functions whose variables and blocks are inputs, and those of them that make linked structures.
    makers_of_inputs: Sequence[str] = ()
    makers_of_links: Sequence[str] = ()
    stubs: Sequence[str] = ()
    #: The static variables that begin with any value.
    open_statics: Sequence[str] = ()
    #: Each is two offsets, a factor and a number of bytes. A harness's block from between them is so much larger.
    stretches: Sequence[Sequence[int]] = ()
    #: A bound on the lengths of the harness's buffers and strings, and on the number of its calls.
    longest: int | None = None
    #: Whether a lost block violates memory safety.
    tracks: bool = False
    #: Whether each block must be freed. That is proved only of code that neither allocates nor frees.
    must_free: bool = False
    #: If there are two offsets, only the accesses to the harness's blocks from between them are checked.
    only_blocks: Sequence[int] = ()


class Unproved(NamedTuple):
    """A check that may fail. `property_name` is `GAP` if the method cannot follow the program there."""

    property_name: str
    at: int
    what: str
    #: Pairs of a site and its bits, on which the solver takes it to fail. Only a replay can tell whether it does.
    inputs: Sequence[Sequence[int]] | None = None


class Analysis(NamedTuple):
    #: The first few of each property.
    unproved: Sequence[Unproved]
    #: Whether every check was looked at.
    is_complete: bool
    #: The stubs and the functions without a body that a run may call.
    reached: Sequence[str] = ()
    #: Those whose address is taken, and those without a body that are given a function.
    addressed_functions: Sequence[str] = ()
    given_functions: Sequence[str] = ()
    #: The branches of the function that no run takes.
    unreachable: Sequence[int] = ()
    #: Whether a run may call the function, and whether one may return from it.
    is_entered: bool = True
    returns: bool = True
    #: Whether a loop has needed an invariant.
    has_invariants: bool = False
    #: Whether some loop may never be left, as that of a server.
    may_run_for_ever: bool = False
    unreachable_assertions: Sequence[int] = ()
    reaches_an_assertion: bool = False

    @property
    def is_proof(self) -> bool:
        return self.is_complete and not self.unproved


class Suspect(NamedTuple):
    """A check that is not plainly true, with what its outcome depends on."""

    property_name: str
    at: int
    is_write: bool
    #: The offsets at which the harness makes the blocks that may be accessed.
    blocks: Sequence[int]
    #: Whether a pointer of unknown origin may be followed.
    is_wild: bool
    stubs: Sequence[str]


class Role(StrEnum):
    """What an input of a harness stands for."""

    VALUE = "value"
    #: The number of elements of a buffer for which there is no convention.
    LENGTH = "length"
    #: Whether a pointer is null.
    NULL = "null"
    #: Whether a stub returns.
    RETURNS = "returns"
    #: An argument of a stub, with which its results may be compared.
    GIVEN = "given"

    @property
    def is_a_number(self) -> bool:
        return self in (Role.VALUE, Role.GIVEN)


class Parameter(NamedTuple):
    """An input between two offsets, on which a precondition may be stated. Only those of one `group` are compared."""

    start: int
    end: int
    role: Role
    group: str = ""
    #: The index of the parameter that is likely to be this length, or that is the length of this pointer.
    partner: int | None = None


class Condition(NamedTuple):
    """It says `subject operator factor * other + constant`, where the two are indices of parameters.

    For the operator `%`, the subject is a multiple of the constant. For `||`, the subject or the other is 0.
    """

    subject: int
    operator: str
    constant: int
    other: int | None = None
    factor: int = 1


#: In the place of a property: the execution does not follow the program unless this obligation holds.
GAP = "gap"
