"""Which faults of a native run violate a property, and which sanitizers show them."""

import re
from enum import Flag

from verijury.c import properties
from verijury.c.analysis import library
from verijury.c.task import CTask


class Fault(Flag):
    """The same as `enum fault` in runtime.h."""

    NONE = 0
    #: A call of the error function.
    ERROR = 1 << 0
    OVERFLOW = 1 << 1
    DIVISION = 1 << 2
    SHIFT = 1 << 3
    #: An invalid access or free.
    MEMORY = 1 << 4
    #: An index out of bounds, or a copy between regions that overlap.
    INDEX = 1 << 5
    #: At the end, a block to which no pointer is left.
    LOST = 1 << 6
    #: At the end, any block.
    UNFREED = 1 << 7
    RACE = 1 << 8
    ENDLESS = 1 << 9
    OTHER_UNDEFINED = 1 << 10
    #: These two end a search, but fail no run.
    CRASH = 1 << 11
    OUT_OF_STACK = 1 << 12


_VIOLATIONS_OF = {
    properties.UNREACH: Fault.ERROR,
    properties.ASSERTIONS: Fault.ERROR,
    properties.OVERFLOW: Fault.OVERFLOW,
    properties.DIVISION: Fault.DIVISION,
    properties.SHIFTS: Fault.SHIFT,
    properties.MEMORY: Fault.MEMORY | Fault.INDEX,
    properties.CLEANUP: Fault.UNFREED,
    properties.RACES: Fault.RACE,
    properties.TERMINATION: Fault.ENDLESS,
    properties.DEFINED: Fault.OTHER_UNDEFINED,
}
#: The runtime finds these by looking at the program's whole state, so it must see all of that, as it really is.
OF_THE_WHOLE_STATE = Fault.LOST | Fault.UNFREED | Fault.ENDLESS
#: With any of these names, a program has state outside its static variables, its stack and its blocks.
HIDDEN_STATE = library.STATEFUL | library.SCHEDULED | {"__thread", "_Thread_local", "signal", "sigaction"}
#: With these attributes, code may run after the runtime's last look at the state.
_RUNS_LAST = re.compile(r"destructor|section")

#: The checks of UndefinedBehaviorSanitizer that every build has, as a run that meets any of these is not faithful.
_UNDEFINED_BEHAVIOUR = (
    "signed-integer-overflow",
    "integer-divide-by-zero",
    "bounds",  # An index beyond an array's declared length, even if it stays within the object.
    "vla-bound",  # A variable length of 0 or less.
    "float-cast-overflow",  # A conversion to an integer type that cannot hold the value.
    "builtin",  # `__builtin_clz(0)` and `__builtin_ctz(0)`.
    "unreachable",  # A call of `__builtin_unreachable`.
)
#: Only defined-behaviour has this check, as a misaligned access succeeds on x86.
CHECK_ALIGNMENT = "-fsanitize=alignment"
#: An option of AddressSanitizer. It moves frames off the stack, so that their memory is not reused after a return.
DETECT_USE_AFTER_RETURN = "detect_stack_use_after_return=1"


def wanted_faults(task: CTask, *, of_all: bool = False) -> Fault:
    """The faults that violate the task's property. With `of_all`, those that violate any of its checks."""
    names = task.checks.properties if of_all else (task.property_name,)
    wanted = Fault.NONE
    for name in names:
        wanted |= _VIOLATIONS_OF[name]
    if properties.MEMORY in names and task.checks.tracks:
        wanted |= Fault.LOST
    if Fault.UNFREED in wanted and task.harness:
        # A function may leave a block to its caller, so only a block that it loses counts.
        wanted = (wanted & ~Fault.UNFREED) | Fault.LOST
    if HIDDEN_STATE & task.program.uses.keys() or any(task.program.search(_RUNS_LAST)):
        wanted &= ~OF_THE_WHOLE_STATE
    return wanted


def sanitizer_flags(task: CTask) -> tuple[str, ...]:
    """For GCC. One build serves all of the task's checks."""
    checked = task.checks.properties
    # GCC does not combine these two.
    accesses = "thread" if properties.RACES in checked else "address"
    # GCC defines a left shift of any signed number, so only the distance counts unless a property forbids more.
    shifts = "shift" if properties.SHIFTS in checked or properties.OVERFLOW in checked else "shift-exponent"
    flags = ["-fsanitize=" + ",".join([accesses, shifts, *_UNDEFINED_BEHAVIOUR])]
    if properties.OVERFLOW in checked and not task.compiler.wraps:
        flags.append("-ftrapv")  # With it, GCC does not simplify an overflow away, as it would in `a - 1 > 0`.
        # With -ftrapv, GCC also traps in the subtraction by which it finds a case in a jump table.
        flags.append("-fno-jump-tables")
    return tuple(flags)
