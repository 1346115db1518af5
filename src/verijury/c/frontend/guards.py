"""The table of the guards. Each is a query in `quirks/` for something that some prover gets wrong even in core C.

Each has a program in `tests/corpus/guards` that is proved wrongly without it, and a row in docs/internals/soundness.md.
"""

from collections.abc import Callable, Iterator

from verijury.c.frontend.protocol import Finding
from verijury.c.frontend.quirks.addresses import bits_of_addresses, resized_in_place, reused_addresses
from verijury.c.frontend.quirks.floats import double_rounding, negative_zeros
from verijury.c.frontend.quirks.induction import obstacles_to_induction
from verijury.c.frontend.quirks.punning import (
    partly_written_unions,
    pointers_copied_as_bytes,
    pointers_copied_as_floats,
    reinterpreted_structs,
    short_unions,
)
from verijury.c.frontend.quirks.runs import arguments_of_main, endless_operands, reallocation, skipped_objects
from verijury.c.frontend.quirks.threads import results_of_threads, special_mutexes, unseen_accesses
from verijury.c.frontend.survey import Survey

#: Each adapter names the guards that its prover needs.
GUARDS: dict[str, Callable[[Survey], Iterator[Finding]]] = {
    "bits-of-addresses": bits_of_addresses,
    "reused-addresses": reused_addresses,
    "resized-in-place": resized_in_place,
    "negative-zeros": negative_zeros,
    "special-mutexes": special_mutexes,
    "results-of-threads": results_of_threads,
    "pointers-as-bytes": pointers_copied_as_bytes,
    "pointers-as-floats": pointers_copied_as_floats,
    "skipped-objects": skipped_objects,
    "partly-written-unions": partly_written_unions,
    "short-unions": short_unions,
    "reinterpreted-structs": reinterpreted_structs,
    "arguments-of-main": arguments_of_main,
    "reallocation": reallocation,
    "unseen-accesses": unseen_accesses,
    "induction": obstacles_to_induction,
    "double-rounding": double_rounding,
    "endless-operands": endless_operands,
}


def findings(survey: Survey) -> dict[str, Finding]:
    """The first finding of each guard that has any."""
    first_findings = {}
    for name, guard in GUARDS.items():
        if finding := next(guard(survey), None):
            first_findings[name] = finding
    return first_findings
