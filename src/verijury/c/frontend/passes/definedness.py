"""The checks of the property defined-behaviour.

Needs: a sequenced unit without pointers to variable-length arrays. It must still have its bit-fields, its `va_list`s
and its calls of `memcpy` and the like.
Guarantees: no `Undefined` is left. Each has become a call that fails, so no later pass may add one.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from verijury.c.frontend import build
from verijury.c.frontend.assignments import Assignments
from verijury.c.frontend.jumps import before_skipping
from verijury.c.frontend.passes.alignment import check_alignment, may_be_misaligned
from verijury.c.frontend.passes.conversions import check_conversions
from verijury.c.frontend.passes.copies import carriers_for_native_runs, carriers_for_provers
from verijury.c.frontend.passes.unset_memory import UnsetMemory, check_memory
from verijury.c.frontend.passes.unset_variables import check_results, check_variables
from verijury.c.frontend.protocol import ALL_SET, ERROR, UNDEFINED, Options
from verijury.c.frontend.short_unions import has_short_union
from verijury.c.frontend.tree import NOWHERE, Declare, Function, Gap, Invoke, Name, Statement, Undefined, Unit, Variable
from verijury.c.frontend.types import BYTE_POINTER, VOID, Machine, Pointer, is_scalar
from verijury.c.frontend.walk import is_call_of, parts, rewrite_statements, statements


def check_definedness(unit: Unit, options: Options) -> None:
    assert unit.is_sequenced
    is_native = options.is_native
    harness = _Harness(unit, options)
    # Both analyses see the program before any check is put in.
    # A native run needs no check of alignment, as GCC's sanitizer confirms that alarm on the program's own text.
    needs_alignment = not is_native and may_be_misaligned(unit)
    analyses = {function: Assignments(function.code) for function in unit.definitions}

    memory = UnsetMemory()
    for function, analysis in analyses.items():
        not_inputs = [statement for statement in statements(function.code) if not harness.is_input(function, statement)]
        flagged, in_memory = _unset_variables(function, analysis, not_inputs)
        carriers = carriers_for_native_runs(function) if is_native else carriers_for_provers(function)
        memory.variables |= in_memory
        memory.carriers |= carriers.difference(flagged)
        if any(_leaves_memory_unset(statement, unit.machine, is_native=is_native) for statement in not_inputs):
            memory.has_other_sources = True
        function.body = before_skipping(function.code, partial(_gaps_at_a_jump, analysis.undeclared & in_memory))
        if flagged:
            check_variables(function, flagged)
    check_results(unit, analyses)
    check_conversions(unit, is_native=is_native)
    if needs_alignment:
        check_alignment(unit, harness.is_input)
    if memory.variables or memory.has_other_sources:
        check_memory(unit, memory, harness.is_input, is_native=is_native)
        harness.let_callbacks_write()
    if any(map(_is_pointed_to_allocator, unit.functions.values())):
        unit.gaps.append(Gap(NOWHERE, "a pointer to a function that allocates"))
    _fail_where_undefined(unit, is_native=is_native)


class _Harness:
    """The code that stands for the program's environment. The objects that it makes are inputs, and have values."""

    def __init__(self, unit: Unit, options: Options) -> None:
        self._unit = unit
        self._offsets = range(*options.harness)
        self._makers_of_inputs = options.makers_of_inputs
        #: Each stands for a function of the caller's, to which the program is given a pointer.
        self._callbacks = [
            function for function in unit.definitions if function.at in self._offsets and function.is_addressed
        ]

    def is_input(self, function: Function, statement: Statement) -> bool:
        if function.name in self._makers_of_inputs:
            return True
        return statement.at in self._offsets and function not in self._callbacks

    def let_callbacks_write(self) -> None:
        """The caller's real function may well write through a pointer that it is given."""
        for callback in self._callbacks:
            if any(isinstance(parameter.type, Pointer) for parameter in callback.parameters):
                callback.body = (build.invoke(callback.at, build.declared(self._unit, ALL_SET)), *callback.code)


class _UnsetVariables(NamedTuple):
    """The local variables of a function that may be used without a value, by the way in which they are followed."""

    #: Each holds a number or a pointer, and no pointer leads to it. So a flag beside it is enough.
    flagged: list[Variable]
    in_memory: set[Variable]


def _unset_variables(function: Function, analysis: Assignments, not_inputs: Sequence[Statement]) -> _UnsetVariables:
    declared = {statement.variable for statement in not_inputs if isinstance(statement, Declare)}
    declared -= _argument_lists(function)
    maybe_unset = [variable for variable in analysis.maybe_unset if variable.name and variable in declared]
    flagged = [variable for variable in maybe_unset if is_scalar(variable.type) and not variable.is_addressed]
    return _UnsetVariables(flagged, in_memory=set(maybe_unset).difference(flagged))


def _argument_lists(function: Function) -> set[Variable]:
    """The `va_list`s, which get their values from `va_start` or `va_copy` and not by an assignment."""
    lists: set[Variable] = set()
    for statement in statements(function.code):
        if isinstance(statement, Invoke) and is_call_of(statement, "va_start", "va_copy"):
            lists.update(part.variable for part in parts(statement.arguments[0]) if isinstance(part, Name))
    return lists


def _leaves_memory_unset(statement: Statement, machine: Machine, *, is_native: bool) -> bool:
    if is_call_of(statement, "malloc", "alloca", "realloc"):
        return True
    return not is_native and has_short_union(statement, machine)


def _gaps_at_a_jump(variables: set[Variable], at: int, skipped: set[Variable]) -> list[Statement]:
    """Such an object cannot be named where the jump starts, so it cannot be marked as having no value."""
    names = sorted(variable.name for variable in variables & skipped)
    return [Gap(at, f"a jump past the declaration of {name}") for name in names]


def _is_pointed_to_allocator(function: Function) -> bool:
    """A block that is allocated by a call through a pointer would not be marked as having no value."""
    return function.is_addressed and function.body is None and "alloc" in function.name


def _fail_where_undefined(unit: Unit, *, is_native: bool) -> None:
    def failing(statement: Statement) -> Sequence[Statement]:
        if not isinstance(statement, Undefined):
            return (statement,)
        if not is_native:
            return (build.invoke(statement.at, build.declared(unit, ERROR)),)
        undefined = build.declared(unit, UNDEFINED, VOID, BYTE_POINTER)
        return (build.invoke(statement.at, undefined, build.text(statement.what)),)

    rewrite_statements(unit, failing)
