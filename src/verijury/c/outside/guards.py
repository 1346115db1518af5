"""The constructs that an outside tool is not trusted with. It reads the user's text, and may be built on any prover."""

from collections.abc import Iterator

from verijury.c.analysis import library
from verijury.c.analysis.effects import Effects
from verijury.c.guards import bitfields, quirks
from verijury.c.guards.constructs import Finding, find_constructs
from verijury.c.properties import UNREACH
from verijury.c.task import CTask

_QUIRKS = (
    bitfields.wide_fields,
    bitfields.straddling_fields,
    bitfields.field_arithmetic,
    quirks.unusual_literals,
    quirks.types_of_expressions,
    quirks.literals_that_read_their_target,
    quirks.results_of_threads,
    quirks.bits_of_addresses,
    quirks.values_of_stores,
    quirks.changing_array_sizes,
    quirks.reused_argument_lists,
    quirks.arguments_of_main,
    quirks.pointers_copied_as_bytes,
    quirks.case_ranges,
    quirks.float_conversions,
    quirks.overriding_designators,
    quirks.endless_operands,
)
_UNCALLED = frozenset({"constructor", "destructor", "cleanup"})


def misread_constructs(task: CTask, effects: Effects) -> Iterator[Finding]:
    yield from find_constructs(task.program, effects)
    for quirk in _QUIRKS:
        yield from quirk(effects)
    if task.property_name != UNREACH:
        yield from _skipped_code(effects)


def _skipped_code(effects: Effects) -> Iterator[Finding]:
    program = effects.program
    for item in program.live:
        attributes = (attribute for extension in program.extensions(item) for attribute in extension.attributes)
        yield from ((one.start, f"the attribute {one.name}") for one in attributes if one.name in _UNCALLED)
    if "atexit" in program.externals:
        yield program.uses["atexit"][-1], "the call of atexit"
    halting = sum(map(effects.bit, program.externals & library.conventions("") - {program.error_function}))
    for offset, operands in (one for body in effects.bodies.values() for one in body.unordered):
        resolved = [effect for effect in map(effects.resolve, operands) if any(effect)]
        if len(resolved) > 1 and any(effect.calls & halting for effect in resolved):
            yield offset, "an operand that may end the run before another is evaluated"
