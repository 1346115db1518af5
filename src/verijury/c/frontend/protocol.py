"""What the front end's process is asked and what it answers, and the names that core C leaves to its reader."""

from typing import NamedTuple

#: Each prover's prelude defines these. The first fails, the second drops a run, and the third ends the program.
ERROR, STOP, END = "__vj_error", "__vj_stop", "__vj_end"
#: They are told of each block of the heap when it is made and when it is no longer the program's to free.
NEW, GONE = "__vj_new", "__vj_gone"
#: It is told the size of each object that is made in a run, where a prover's pointers may be too narrow for it.
SIZED = "__vj_size"
SAME_OBJECT = "__vj_same_object"
#: Whether a pointer lies below its object, and whether a step of so many bytes takes it beyond what a prover follows.
IS_BELOW, IS_FAR = "__vj_is_below", "__vj_is_far"
#: For defined-behaviour, these follow the bits of memory that have no value. native/runtime/shadow.c spells them out.
UNSET, SET, READ, COPIED, MOVED = "__vj_unset", "__vj_set", "__vj_read", "__vj_copied", "__vj_moved"
RESIZING, RESIZED, ALL_SET = "__vj_resizing", "__vj_resized", "__vj_all_set"
ON_UNSET_MEMORY = frozenset({UNSET, SET, READ, COPIED, MOVED, RESIZING, RESIZED, ALL_SET})
#: The first is told the alignment of an object, and the second fails unless a pointer has an alignment.
PLACED, ALIGNED = "__vj_placed", "__vj_aligned"
#: Only in a native run, each with a description: a violation of defined-behaviour, and one of memory safety.
UNDEFINED, INVALID = "__vj_undefined", "__vj_invalid"
PRIMITIVES = ON_UNSET_MEMORY | {ERROR, STOP, END, NEW, GONE, SIZED, SAME_OBJECT, PLACED, ALIGNED, UNDEFINED, INVALID}
PRIMITIVES |= {IS_BELOW, IS_FAR}
#: As the error function of a program, it stands for a return from `main` and a call of `exit`.
THE_END = "__vj_the_end"
#: The program's own `main` has this name if something runs before or after it.
PROGRAM = "__vj_main"
#: Each is followed by a number: the function that reads an input, and the one that stands for a gap.
READER, GAP = "__vj_in", "__vj_gap"
#: For a prover, these go before the name of a function of the program's, of one without a body, and of an input.
OWN, BODYLESS, NONDET = "__vj_f_", "__vj_x_", "nondet_vj_"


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
    follows_blocks: bool = False
    #: False if the order of evaluation was checked before code was put in.
    minds_order: bool = True
    #: The offsets between which a harness lies, and the length of its longest buffer if those may be moved.
    harness: tuple[int, int] = (0, 0)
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
    #: By their numbers.
    gaps: list[Finding]
    #: The first finding of each guard, by its name in `guards.py`.
    findings: dict[str, Finding]
    #: The functions whose address is taken, and those without a body that are given a function.
    addressed_functions: list[str]
    given_functions: list[str]
    #: The size in bytes of the largest variable to which a pointer may lead.
    largest_object: int
    #: In elements, at any depth.
    longest_array_in_a_union: int
    #: Those that the text calls.
    primitives: list[str]
