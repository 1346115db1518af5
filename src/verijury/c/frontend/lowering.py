"""The passes from the typed tree to core C, in their order."""

from collections.abc import Callable, Sequence
from typing import Any

from verijury.c.frontend.effects import Effects
from verijury.c.frontend.importer.program import Importer
from verijury.c.frontend.output import as_core
from verijury.c.frontend.passes.bit_fields import lower_bit_fields
from verijury.c.frontend.passes.bounds import check_bounds
from verijury.c.frontend.passes.build_flags import doubt_effects_of_assertions, doubt_floats
from verijury.c.frontend.passes.builtins import lower_builtins
from verijury.c.frontend.passes.case_ranges import lower_case_ranges
from verijury.c.frontend.passes.cleanups import call_cleanups
from verijury.c.frontend.passes.definedness import check_definedness
from verijury.c.frontend.passes.faults import check_writes_to_constants
from verijury.c.frontend.passes.heap import follow_blocks, place_buffers, report_sizes
from verijury.c.frontend.passes.library import import_models, use_models
from verijury.c.frontend.passes.memory import lower_memory_functions
from verijury.c.frontend.passes.objects import name_static_literals, name_strings
from verijury.c.frontend.passes.open_arrays import lower_open_arrays
from verijury.c.frontend.passes.order import Order
from verijury.c.frontend.passes.padding import make_padding_explicit
from verijury.c.frontend.passes.parameters import copy_addressed_parameters, give_threads_a_parameter
from verijury.c.frontend.passes.redeclarations import hoist_redeclarations
from verijury.c.frontend.passes.remainders import check_remainders
from verijury.c.frontend.passes.sequence import sequence
from verijury.c.frontend.passes.stack import check_stack
from verijury.c.frontend.passes.startup import complete_program
from verijury.c.frontend.passes.strays import check_strays
from verijury.c.frontend.passes.unions import keep_pointers_out_of_floats
from verijury.c.frontend.passes.variable_arrays import flatten_variable_arrays
from verijury.c.frontend.passes.variadics import lower_variadics
from verijury.c.frontend.passes.wrapping import wrap_signed_arithmetic
from verijury.c.frontend.protocol import Core, Options
from verijury.c.frontend.tree import Gap, Unit
from verijury.c.frontend.types import MACHINES


def lower(text: str, models: str, fields: Sequence[Any]) -> Core:
    """`fields` are those of `Options`. Raises `Unsupported` if the text as a whole cannot be read."""
    options = Options(*fields)
    return as_core(*core_tree(text, models, options), options)


def core_tree(
    text: str, models: str, options: Options, prepare: Callable[[Unit], None] = lambda unit: None
) -> tuple[Unit, Gap | None]:
    """With the place that `sequence` gives. `prepare` is given the typed tree before any pass."""
    machine = MACHINES[options.data_model]
    # In a native run, the sanitizers see to overlaps and to writes to constants.
    is_proof_of_memory = options.checks_memory and not options.is_native
    with Importer(text.encode("latin-1"), models.encode("latin-1"), machine, options.error_function) as importer:
        unit = importer.unit
        prepare(unit)
        model = importer.model
        # These two add the models that are written in C, which need the other passes too.
        import_models(unit, model)
        lower_builtins(unit, model, options.is_competition)
        if options.has_loose_floats:
            doubt_floats(unit)
        if options.drops_assertions:
            doubt_effects_of_assertions(unit, Effects(unit, options.error_function))
        name_static_literals(unit)
        order = Order(Effects(unit, options.error_function), options.anything_may_fail)
        endless = sequence(unit, order if options.minds_order else None)
        if options.wraps:
            wrap_signed_arithmetic(unit)
        use_models(unit, model)
        call_cleanups(unit)
        lower_case_ranges(unit)
        if options.checks_memory:
            check_bounds(unit, options.is_native)
        if importer.has_variable_arrays:
            flatten_variable_arrays(unit, checks_lengths=not options.is_competition)
        if options.checks_definedness:
            check_definedness(unit, options)
        if options.checks_overflow:
            check_remainders(unit)
        if not options.is_native and (options.checks_memory or not options.is_competition):
            check_strays(unit, options.checks_memory)
        hoist_redeclarations(unit)
        lower_variadics(unit)
        lower_bit_fields(unit)
        lower_memory_functions(unit, checks_overlap=is_proof_of_memory)
        lower_open_arrays(unit)
        if options.follows_blocks:
            follow_blocks(unit)
        elif options.longest_buffer:
            place_buffers(unit, range(*options.harness), options.longest_buffer)
        if machine.pointer_bits < 64 and not options.is_native:
            report_sizes(unit)
        name_strings(unit)
        if is_proof_of_memory:
            check_writes_to_constants(unit)
        # For defined-behaviour, a failed assertion only ends the run.
        error_function = "" if options.checks_definedness else options.error_function
        complete_program(unit, model, error_function, must_reach_the_end=options.follows_blocks)
    if options.stack:
        check_stack(unit, options.stack, options.is_native)
    give_threads_a_parameter(unit)
    copy_addressed_parameters(unit)
    keep_pointers_out_of_floats(unit)
    make_padding_explicit(unit)
    return unit, endless
