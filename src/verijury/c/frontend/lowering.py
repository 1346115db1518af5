"""The passes from the typed tree to core C, in their order.

Each pass says in its docstring what it needs and what it guarantees. `guarantees.py` asserts the guarantees at the end.
A pass that most programs skip is imported where it runs, as every run waits for the front end to start.
"""

from collections.abc import Callable, Sequence
from typing import Any

from verijury.c.frontend.effects import Effects
from verijury.c.frontend.guarantees import assert_guarantees
from verijury.c.frontend.importer.program import Importer
from verijury.c.frontend.output import as_core
from verijury.c.frontend.passes.bit_fields import lower_bit_fields
from verijury.c.frontend.passes.builtins import lower_builtins
from verijury.c.frontend.passes.case_ranges import lower_case_ranges
from verijury.c.frontend.passes.cleanups import call_cleanups
from verijury.c.frontend.passes.faults import check_writes_to_constants
from verijury.c.frontend.passes.heap import follow_blocks, place_buffers, report_sizes
from verijury.c.frontend.passes.library import import_models, lift_bounds, use_models
from verijury.c.frontend.passes.memory import lower_memory_functions
from verijury.c.frontend.passes.objects import name_static_literals, name_strings
from verijury.c.frontend.passes.open_arrays import lower_open_arrays
from verijury.c.frontend.passes.order import Order
from verijury.c.frontend.passes.padding import make_padding_explicit
from verijury.c.frontend.passes.parameters import copy_addressed_parameters, give_threads_a_parameter
from verijury.c.frontend.passes.redeclarations import hoist_redeclarations
from verijury.c.frontend.passes.sequence import sequence
from verijury.c.frontend.passes.startup import complete_program
from verijury.c.frontend.passes.strays import check_strays
from verijury.c.frontend.passes.unions import keep_pointers_out_of_floats
from verijury.c.frontend.passes.variadics import lower_variadics
from verijury.c.frontend.protocol import Core, Options
from verijury.c.frontend.tree import Gap, Unit
from verijury.c.frontend.types import MACHINES


def lower(text: str, models: str, fields: Sequence[Any]) -> Core:
    """`fields` are those of `Options`. Raises `Unsupported` if the text as a whole cannot be read."""
    options = Options(*fields)
    unit, endless = core_tree(text, models, options)
    return as_core(unit, endless, options)


def core_tree(
    text: str, models: str, options: Options, prepare: Callable[[Unit], None] = lambda unit: None
) -> tuple[Unit, Gap | None]:
    """The tree, and the place that `sequence` gives. `prepare` is given the typed tree before any pass."""
    unit, endless, has_variable_arrays = sequenced_tree(text, models, options, prepare)
    _add_checks(unit, options, has_variable_arrays=has_variable_arrays)
    _lower_objects(unit, options)
    _complete(unit, options)
    _suit_the_provers(unit)
    assert_guarantees(unit, options)
    return unit, endless


def sequenced_tree(
    text: str, models: str, options: Options, prepare: Callable[[Unit], None] = lambda unit: None
) -> tuple[Unit, Gap | None, bool]:
    """The tree before any check is put in, the place that `sequence` gives, and whether an array's length varies."""
    with Importer(text, models, MACHINES[options.data_model], options.error_function) as importer:
        unit = importer.unit
        prepare(unit)
        # These two add the models that are written in C, which need the other passes too.
        import_models(unit, importer.model)
        lower_builtins(unit, importer.model, is_competition=options.is_competition)
    _add_gaps_for_build_flags(unit, options)
    endless = _remove_side_effects(unit, options)
    _simplify_statements(unit, options)
    return unit, endless, importer.has_variable_arrays


def _add_gaps_for_build_flags(unit: Unit, options: Options) -> None:
    if options.has_loose_floats:
        from verijury.c.frontend.passes.build_flags import add_gaps_at_float_arithmetic

        add_gaps_at_float_arithmetic(unit)
    if options.drops_assertions:
        from verijury.c.frontend.passes.build_flags import add_gaps_at_assertions_with_effects

        add_gaps_at_assertions_with_effects(unit, Effects(unit, options.error_function))


def _remove_side_effects(unit: Unit, options: Options) -> Gap | None:
    name_static_literals(unit)
    effects = Effects(unit, options.error_function)
    return sequence(unit, Order(effects, anything_may_fail=options.anything_may_fail))


def _simplify_statements(unit: Unit, options: Options) -> None:
    if options.wraps:
        from verijury.c.frontend.passes.wrapping import wrap_signed_arithmetic

        wrap_signed_arithmetic(unit)
    use_models(unit)
    if options.is_native:
        lift_bounds(unit)
    call_cleanups(unit)
    lower_case_ranges(unit)


def _add_checks(unit: Unit, options: Options, *, has_variable_arrays: bool) -> None:
    """These come before `_lower_objects`, whose casts and pointer arithmetic are not the program's own."""
    if options.checks_memory:
        from verijury.c.frontend.passes.bounds import check_bounds

        check_bounds(unit, is_native=options.is_native)
    # The bounds of a row are lost here. The checks below need pointers whose targets have a constant size.
    if has_variable_arrays:
        from verijury.c.frontend.passes.variable_arrays import flatten_variable_arrays

        flatten_variable_arrays(unit, checks_lengths=not options.is_competition)
    if options.checks_definedness:
        from verijury.c.frontend.passes.definedness import check_definedness

        check_definedness(unit, options)
    if options.checks_overflow:
        from verijury.c.frontend.passes.remainders import check_remainders

        check_remainders(unit)
    if not options.is_native and (options.checks_memory or not options.is_competition):
        check_strays(unit, checks_memory=options.checks_memory)


def _lower_objects(unit: Unit, options: Options) -> None:
    # In a native run, the sanitizers see to overlaps and to writes to constants.
    is_proof_of_memory = options.checks_memory and not options.is_native
    hoist_redeclarations(unit)
    lower_variadics(unit)
    lower_bit_fields(unit)
    lower_memory_functions(unit, checks_overlap=is_proof_of_memory)
    lower_open_arrays(unit)
    if options.follows_blocks:
        follow_blocks(unit)
    elif options.longest_buffer:
        place_buffers(unit, range(*options.harness), options.longest_buffer)
    if unit.machine.pointer_bits < 64 and not options.is_native:
        report_sizes(unit)
    name_strings(unit)
    if is_proof_of_memory:
        check_writes_to_constants(unit)


def _complete(unit: Unit, options: Options) -> None:
    # For defined-behaviour, a failed assertion only ends the run.
    error_function = "" if options.checks_definedness else options.error_function
    complete_program(unit, error_function, must_reach_the_end=options.follows_blocks)
    if options.stack:
        from verijury.c.frontend.passes.stack import check_stack

        check_stack(unit, options.stack, is_native=options.is_native)


def _suit_the_provers(unit: Unit) -> None:
    give_threads_a_parameter(unit)
    copy_addressed_parameters(unit)
    keep_pointers_out_of_floats(unit)
    make_padding_explicit(unit)
