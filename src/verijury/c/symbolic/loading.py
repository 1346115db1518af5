"""The tree that is executed: core C, but for the passes that only other provers need.

The calls of `memcpy` and the like stay, as they have contracts here. The executor itself checks alignment, writes to
constants, and memory that has no value.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from verijury.c.frontend.assignments import Assignments
from verijury.c.frontend.lowering import sequenced_tree
from verijury.c.frontend.passes.bit_fields import lower_bit_fields
from verijury.c.frontend.passes.bounds import check_bounds
from verijury.c.frontend.passes.conversions import check_conversions
from verijury.c.frontend.passes.objects import name_strings
from verijury.c.frontend.passes.open_arrays import lower_open_arrays
from verijury.c.frontend.passes.redeclarations import hoist_redeclarations
from verijury.c.frontend.passes.stack import check_stack
from verijury.c.frontend.passes.startup import complete_program
from verijury.c.frontend.passes.unset_variables import check_results, check_variables
from verijury.c.frontend.passes.variable_arrays import flatten_variable_arrays
from verijury.c.frontend.passes.variadics import lower_variadics
from verijury.c.frontend.protocol import Options
from verijury.c.frontend.tree import Unit
from verijury.c.frontend.types import is_scalar


def loaded(text: str, models: str, fields: Sequence[Any]) -> Unit:
    """`fields` are those of `Options`. Raises `Unsupported` if the text as a whole cannot be read."""
    hashable: list[Any] = [tuple(field) if isinstance(field, list) else field for field in fields]
    return _loaded(text, models, Options(*hashable))


# One program is asked about several times, for a proof, for a failure and for a precondition.
@lru_cache(maxsize=4)
def _loaded(text: str, models: str, options: Options) -> Unit:
    unit, _, has_variable_arrays = sequenced_tree(text, models, options)
    check_bounds(unit, is_native=False)
    if has_variable_arrays:
        flatten_variable_arrays(unit, checks_lengths=True)
    if options.checks_definedness:
        _check_definedness(unit, options)
    hoist_redeclarations(unit)
    lower_variadics(unit)
    lower_bit_fields(unit)
    lower_open_arrays(unit)
    name_strings(unit)
    complete_program(unit, options.error_function, must_reach_the_end=False)
    if options.stack:
        check_stack(unit, options.stack, is_native=False)
    return unit


def _check_definedness(unit: Unit, options: Options) -> None:
    analyses = {function: Assignments(function.code) for function in unit.definitions}
    for function, analysis in analyses.items():
        if function.at in range(*options.harness) or function.name in options.makers_of_inputs:
            continue
        unset = [variable for variable in analysis.maybe_unset if variable.name and is_scalar(variable.type)]
        if flagged := [variable for variable in unset if not variable.is_addressed]:
            check_variables(function, flagged)
    check_results(unit, analyses)
    check_conversions(unit, is_native=False)
