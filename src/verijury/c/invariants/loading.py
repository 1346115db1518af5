"""Reading a task into a `Unit` and a `Plan`, once for all its properties, or saying why it is declined."""

from collections.abc import Hashable

from verijury.c.analysis import library
from verijury.c.analysis.program import Program
from verijury.c.core import marked_tree, options_for_a_tree
from verijury.c.frontend.protocol import Finding
from verijury.c.frontend.tree import NOWHERE
from verijury.c.invariants.flow.unit import Unit
from verijury.c.invariants.plan import Plan
from verijury.c.properties import MEMORY
from verijury.c.queries import Refused
from verijury.c.task import CTask
from verijury.c.verifiers.endings import follows_blocks
from verijury.core.actor import Context
from verijury.core.sharing import Memo
from verijury.core.verdict import Reason, Undecided

#: In characters of live code, not counting space.
SIZE_LIMIT = 200_000
TOO_DEEP = "code that is nested so deeply"
#: By the options of core C.
_UNITS = Memo[Hashable, Unit | Finding]()
#: By the unit, and whether the property is memory safety. All other properties have the same plan.
_PLANS = Memo[tuple[Unit, bool], Plan]()


def declined(task: CTask, offset: int, what: str) -> Undecided:
    return Undecided(Reason.UNSUPPORTED, f"it declines {task.program.describe((offset, what))}", "")


def unit_of(task: CTask, context: Context) -> Unit:
    """Raises `Undecided` for a program that is not understood in full."""
    unit = unit_or_obstacle(task, context)
    if isinstance(unit, Finding):
        raise declined(task, *unit)
    return unit


def unit_or_obstacle(task: CTask, context: Context) -> Unit | Finding:
    if task.property_name == MEMORY and follows_blocks(task, (MEMORY,)):
        raise Undecided(Reason.UNSUPPORTED, "it does not look for leaks", "")
    return task.once(_UNITS, options_for_a_tree(task), context.budget, lambda: _read(task, context))


def plan_of(unit: Unit, task: CTask, context: Context) -> Plan:
    key = (unit, task.property_name == MEMORY)
    return task.once(_PLANS, key, context.budget, lambda: Plan(unit, task.property_name))


def _read(task: CTask, context: Context) -> Unit | Finding:
    if _live_size(task.program) > SIZE_LIMIT:
        return Finding(NOWHERE, f"more than {SIZE_LIMIT:,} characters of code")
    try:
        unit = Unit(marked_tree(task, context))
    except Refused as refusal:
        return refusal.finding
    except RecursionError:
        return Finding(NOWHERE, TOO_DEEP)
    for function in unit.externals:
        if function.name in library.THREADS:
            return Finding(function.at, "threads")
    # Core C fixes an order for two operands of which one may never return, and would so hide a failure in the other.
    if endless := unit.marked.endless:
        return Finding(endless.at, endless.what)
    return unit


def _live_size(program: Program) -> int:
    spans = map(program.span, program.live)
    return sum(len(word) for start, end in spans for word in program.code[start:end].split())
