"""Which failures of a native run violate a property, and how the program is compiled to show them."""

import re

from verijury.c.analysis import library
from verijury.c.properties import (
    ASSERTIONS,
    CLEANUP,
    DEFINED,
    DIVISION,
    MEMORY,
    OVERFLOW,
    RACES,
    SHIFTS,
    TERMINATION,
    UNREACH,
)
from verijury.c.task import CTask

#: As `enum fault` in runtime.h.
_ERROR, _OVERFLOW, _DIVISION, _SHIFT, _MEMORY, _INDEX, _LOST, _UNFREED, _RACE, _ENDLESS = (1 << n for n in range(10))
_OTHER_UNDEFINED, CRASH, OUT_OF_STACK = 1 << 10, 1 << 11, 1 << 12
#: Compiled core C keeps other pointers, and makes other comparisons.
NOT_ON_CORE_C = _LOST | _UNFREED | _ENDLESS
_FAULTS = {
    UNREACH: _ERROR, ASSERTIONS: _ERROR, OVERFLOW: _OVERFLOW, DIVISION: _DIVISION, SHIFTS: _SHIFT,
    MEMORY: _MEMORY | _INDEX, CLEANUP: _UNFREED, RACES: _RACE, TERMINATION: _ENDLESS, DEFINED: _OTHER_UNDEFINED,
}  # fmt: skip
_UNDEFINED = "signed-integer-overflow,integer-divide-by-zero,bounds,vla-bound,float-cast-overflow,builtin,unreachable"
ALIGNMENT = "-fsanitize=alignment"
USE_AFTER_RETURN = "detect_stack_use_after_return=1"
#: With these, a program has state that the runtime does not see, or code that runs after its last look.
_HIDDEN_STATE = library.STATEFUL | library.SCHEDULED | {"__thread", "_Thread_local", "signal", "sigaction"}
_RUNS_LAST = re.compile(r"destructor|section")


def wanted_faults(task: CTask, of_all: bool = False) -> int:
    """Those of the task's property, or of all its checks."""
    wanted = 0
    for name in task.checks.properties if of_all else (task.property_name,):
        wanted |= _FAULTS[name] | (_LOST if name == MEMORY and task.checks.tracks else 0)
    if wanted & _UNFREED and task.harness:
        wanted ^= _UNFREED | _LOST
    is_hidden = _HIDDEN_STATE & task.program.uses.keys() or any(task.program.search(_RUNS_LAST))
    return wanted & ~(_LOST | _UNFREED | _ENDLESS) if is_hidden else wanted


def sanitizers(task: CTask) -> tuple[str, ...]:
    """With -ftrapv, GCC does not simplify an overflow away, as it would in `a - 1 > 0`."""
    properties = task.checks.properties
    shifts = "shift" if SHIFTS in properties or OVERFLOW in properties else "shift-exponent"
    checks = f"-fsanitize={'thread' if RACES in properties else 'address'},{shifts},{_UNDEFINED}"
    return (checks, "-ftrapv") if OVERFLOW in properties and not task.compiler.wraps else (checks,)
