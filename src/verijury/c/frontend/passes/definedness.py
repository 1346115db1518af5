"""The checks of the property defined-behaviour."""

from collections.abc import Sequence
from functools import partial

from verijury.c.frontend import build
from verijury.c.frontend.assignments import Assignments
from verijury.c.frontend.jumps import before_skipping
from verijury.c.frontend.passes.alignment import check_alignment, may_be_misaligned
from verijury.c.frontend.passes.checks import is_call_of
from verijury.c.frontend.passes.conversions import check_conversions
from verijury.c.frontend.passes.copies import carriers
from verijury.c.frontend.passes.unset_memory import check_memory, has_short_union
from verijury.c.frontend.passes.unset_variables import check_results, check_variables
from verijury.c.frontend.protocol import ALL_SET, ERROR, UNDEFINED, Options
from verijury.c.frontend.tree import NOWHERE, Declare, Function, Gap, Invoke, Name, Statement, Undefined, Unit, Variable
from verijury.c.frontend.types import BYTE_POINTER, VOID, Pointer, is_scalar
from verijury.c.frontend.walk import parts, rewrite_statements, statements


def check_definedness(unit: Unit, options: Options) -> None:
    harness = range(*options.harness)
    callbacks = [function for function in unit.definitions if function.at in harness and function.is_addressed]

    def is_input(function: Function, statement: Statement) -> bool:
        return function.name in options.makers_of_inputs or (statement.at in harness and function not in callbacks)

    # GCC's sanitizer confirms a misaligned access on the program's own text.
    needs_alignment = not options.is_native and may_be_misaligned(unit)
    analyses = {function: Assignments(function.body or ()) for function in unit.definitions}
    in_memory: set[Variable] = set()
    carrying: set[Variable] = set()
    allocates = has_short_unions = False
    for function, analysis in analyses.items():
        own = [one for one in statements(function.body or ()) if not is_input(function, one)]
        allocates |= any(is_call_of(statement, "malloc", "alloca", "realloc") for statement in own)
        declared = {one.variable for one in own if isinstance(one, Declare)} - _argument_lists(function)
        doubtful = [variable for variable in analysis.doubtful if variable.name and variable in declared]
        flagged = [variable for variable in doubtful if is_scalar(variable.type) and not variable.is_addressed]
        carrying |= carriers(function, options.is_native).difference(flagged)
        in_memory.update(set(doubtful).difference(flagged))
        has_short_unions |= not options.is_native and any(has_short_union(one, unit.machine) for one in own)
        function.body = before_skipping(function.body or (), partial(_doubting, analysis.undeclared & in_memory))
        if flagged:
            check_variables(function, flagged)
    check_results(unit, analyses)
    check_conversions(unit, options.is_native)
    if needs_alignment:
        check_alignment(unit, is_input)
    if in_memory or allocates or has_short_unions:
        check_memory(unit, in_memory, carrying, is_input, options.is_native)
        for callback in callbacks:
            if any(isinstance(parameter.type, Pointer) for parameter in callback.parameters):
                # It stands for a function of the caller's, which may well write through that pointer.
                writing = build.invoke(callback.at, build.declared(unit, ALL_SET))
                callback.body = (writing, *(callback.body or ()))
    if any(one.is_addressed and one.body is None and "alloc" in one.name for one in unit.functions.values()):
        unit.gaps.append(Gap(NOWHERE, "a pointer to a function that allocates"))
    _fail_where_undefined(unit, options.is_native)


def _argument_lists(function: Function) -> set[Variable]:
    calls = (one for one in statements(function.body or ()) if is_call_of(one, "va_start", "va_copy"))
    lists = (call.arguments[0] for call in calls if isinstance(call, Invoke))
    return {part.variable for one in lists for part in parts(one) if isinstance(part, Name)}


def _doubting(variables: set[Variable], at: int, skipped: set[Variable]) -> list[Statement]:
    """Such an object cannot be named where the jump starts, so it cannot be marked as having no value."""
    names = sorted(variable.name for variable in variables & skipped)
    return [Gap(at, f"a jump past the declaration of {name}") for name in names]


def _fail_where_undefined(unit: Unit, is_native: bool) -> None:
    def failing(statement: Statement) -> Sequence[Statement]:
        if not isinstance(statement, Undefined):
            return (statement,)
        if not is_native:
            return (build.invoke(statement.at, build.declared(unit, ERROR)),)
        undefined = build.declared(unit, UNDEFINED, VOID, BYTE_POINTER)
        return (build.invoke(statement.at, undefined, build.text(statement.what)),)

    rewrite_statements(unit, failing)
