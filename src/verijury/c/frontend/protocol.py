"""What the front end's process is asked and what it answers, and the names that core C leaves to its reader."""

from typing import NamedTuple

# The primitives: functions that core C calls, and that the prelude of each prover or the native runtime defines.

#: It fails.
ERROR = "__vj_error"
#: It drops the run, as a false assumption does.
STOP = "__vj_stop"
#: It ends the program.
END = "__vj_end"
#: It is told of each block of the heap when the block is made.
NEW = "__vj_new"
#: It is told of each block of the heap when the block is no longer the program's to free.
GONE = "__vj_gone"
#: It is told the size of each object that is made in a run, where a prover's pointers may be too narrow for that size.
SIZED = "__vj_size"
#: Whether two pointers lead into the same object.
SAME_OBJECT = "__vj_same_object"
#: Whether a pointer lies below its object.
IS_BELOW = "__vj_is_below"
#: Whether a step of so many bytes takes a pointer beyond the offsets that a prover follows.
IS_FAR = "__vj_is_far"
#: It is told the alignment of an object.
PLACED = "__vj_placed"
#: It fails unless a pointer has an alignment.
ALIGNED = "__vj_aligned"
#: Only in a native run: a violation of defined-behaviour, with its description.
UNDEFINED = "__vj_undefined"
#: Only in a native run: a violation of memory safety, with its description.
INVALID = "__vj_invalid"

# For defined-behaviour, these follow the bits of memory that have no value. native/runtime/shadow.c spells them out.
UNSET = "__vj_unset"
SET = "__vj_set"
READ = "__vj_read"
COPIED = "__vj_copied"
MOVED = "__vj_moved"
RESIZING = "__vj_resizing"
RESIZED = "__vj_resized"
ALL_SET = "__vj_all_set"
ON_UNSET_MEMORY = frozenset({UNSET, SET, READ, COPIED, MOVED, RESIZING, RESIZED, ALL_SET})

PRIMITIVES = ON_UNSET_MEMORY.union(
    (ERROR, STOP, END, NEW, GONE, SIZED, SAME_OBJECT, IS_BELOW, IS_FAR, PLACED, ALIGNED, UNDEFINED, INVALID)
)

#: Every name of Verijury's own begins with this. A program may not have such a name.
RESERVED = "__vj_"
#: As the error function of a program, it stands for a return from `main` and a call of `exit`.
THE_END = "__vj_the_end"
#: The program's own `main` has this name if something runs before or after it.
PROGRAM = "__vj_main"
#: With the number of a site after it, the function that reads the input there.
READER = "__vj_in"
#: With the number of a gap after it, the function that stands for the gap.
GAP = "__vj_gap"
#: For a prover, these go before the name of a function of the program's, of a function without a body, and of an input.
OWN = "__vj_f_"
BODYLESS = "__vj_x_"
NONDET = "nondet_vj_"


class Options(NamedTuple):
    """What core C depends on, beside the text."""

    data_model: str
    error_function: str
    #: The offset of each call that reads an input. The first is site 1.
    sites: tuple[int, ...] = ()
    #: Under SV-COMP's rules a program has no undefined behaviour but what its property names.
    is_competition: bool = False
    #: Whether any operation may violate the property, and not only a call of the error function.
    anything_may_fail: bool = False
    #: Whether signed arithmetic wraps.
    wraps: bool = False
    checks_memory: bool = False
    #: Whether `NEW` and `GONE` are called, by which a prover finds leaks.
    follows_blocks: bool = False
    #: The offsets between which a harness lies.
    harness: tuple[int, int] = (0, 0)
    #: The length of the harness's longest buffer, or 0 if its buffers may not be put into blocks of a fixed size.
    longest_buffer: int = 0
    #: Whether functions keep their names, as they do for a person.
    is_for_reading: bool = False
    #: Whether the failure is undefined behaviour, and not a call of the error function.
    checks_definedness: bool = False
    #: The functions whose variables and blocks are inputs, and so count as initialised.
    makers_of_inputs: tuple[str, ...] = ()
    #: The size of the stack in bytes, or 0 if it has no end.
    stack: int = 0
    #: Whether the text is for GCC, and not for a prover.
    is_native: bool = False
    checks_overflow: bool = False
    #: As in `Compiler`.
    has_loose_floats: bool = False
    drops_assertions: bool = False


class Finding(NamedTuple):
    """A place in the preprocessed text, and what stands there."""

    at: int
    what: str


class Reader(NamedTuple):
    """The input at a site. `declarator` has `@` for a name, and declares something of the input's type."""

    site: int
    function: str
    declarator: str
    is_scalar: bool


class Core(NamedTuple):
    text: str
    #: For a person and for GCC: the offset in the preprocessed text that each line comes from, or -1.
    origins: list[int]
    readers: list[Reader]
    #: In the order of the numbers that they have in the text.
    gaps: list[Finding]
    #: The first finding of each guard, by its name in `guards.py`.
    findings: dict[str, Finding]
    #: The functions whose address is taken.
    addressed_functions: list[str]
    #: The functions without a body that are given a function, which they may call.
    given_functions: list[str]
    #: The size in bytes of the largest variable to which a pointer may lead.
    largest_object: int
    #: In elements, at any depth.
    longest_array_in_a_union: int
    #: The primitives that the text calls.
    primitives: list[str]
