"""Reading a witness: which format it is in, and whether it is within the limits."""

import re

from verijury.c.evidence.graphml import read_graphml
from verijury.c.evidence.witness import OF_CORRECTNESS, Correctness, Violation, is_about_overflow
from verijury.core.budget import Budget
from verijury.core.errors import InputError
from verijury.core.verdict import Reason, Undecided
from verijury.files.read import as_text
from verijury.process.meter import interruptible

WAYPOINT_LIMIT = 200_000
INVARIANT_LIMIT = 2000
_ANOTHER_PROPERTY = re.compile(r"valid-\w+|overflow|data-race|\bF\s+end\b|label\s*\(")


def read_witness(content: bytes, file: str, budget: Budget | None = None) -> Violation:
    """A violation witness. Any other witness has an obstacle. Raises `InputError` if the content is no witness."""
    witness = read_any_witness(content, file, budget)
    if isinstance(witness, Correctness):
        return Violation(witness.metadata, obstacle=OF_CORRECTNESS)
    return witness


def read_any_witness(content: bytes, file: str, budget: Budget | None = None) -> Violation | Correctness:
    """Raises `InputError` if the content is no witness."""
    budget = budget or Budget()
    try:
        with interruptible(budget):
            witness = _parsed(content, file, budget)
    except Undecided as stop:
        limit = "within the memory limit" if stop.reason is Reason.OUT_OF_MEMORY else "in time"
        return Violation(obstacle=f"it could not be read {limit}")
    if isinstance(witness, Violation) and len(witness.waypoints) > WAYPOINT_LIMIT:
        raise InputError(f"the witness has more than the limit of {WAYPOINT_LIMIT:,} waypoints", file)
    if isinstance(witness, Correctness) and len(witness.invariants) > INVARIANT_LIMIT:
        raise InputError(f"the witness has more than the limit of {INVARIANT_LIMIT:,} invariants", file)
    if not witness.obstacle and _is_about_another_property(witness):
        specification = witness.metadata.specification.strip()
        return witness._replace(obstacle=f"it is about another property: {specification[:100]}")
    return witness


def _is_about_another_property(witness: Violation | Correctness) -> bool:
    """A specification that is missing or not understood is taken for unreach-call."""
    if witness.metadata.error_function or is_about_overflow(witness):
        return False
    return _ANOTHER_PROPERTY.search(witness.metadata.specification) is not None


def _parsed(content: bytes, file: str, budget: Budget) -> Violation | Correctness:
    text = as_text(content)
    # XML may be in big-endian UTF-16 without a BOM. Its parser gets the bytes, and follows the declared encoding.
    if text.lstrip().startswith(("<", "\0<")):
        return read_graphml(content, file)
    from verijury.c.evidence.entries import read_entries
    from verijury.c.evidence.invariant_set import read_invariants
    from verijury.c.evidence.sequence import read_sequence

    entries = read_entries(text, file, budget.check)
    sequences = [entry for entry in entries if entry["entry_type"] == "violation_sequence"]
    return read_sequence(sequences) if sequences else read_invariants(entries)
