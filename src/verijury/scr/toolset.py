"""What can be done with an SCR specification besides verifying it."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from verijury.core.actor import Context
from verijury.core.errors import InputError, UsageError
from verijury.core.events import Event, Faulted
from verijury.core.faults import InternalFault
from verijury.core.options import BaseOptions
from verijury.core.verdict import Undecided
from verijury.jury.session import session
from verijury.process.meter import interruptible
from verijury.scr.asking import chosen
from verijury.scr.checking import NO_STEP, look_for_flaws, with_reachability
from verijury.scr.flaws import FLAW_LIMIT, Flaw, FlawKind
from verijury.scr.invariants import proved_invariants
from verijury.scr.reading.reader import read_spec
from verijury.scr.spec import COVERAGE, DISJOINTNESS, OPTIONAL_PROPERTIES, Spec
from verijury.scr.translate.promela import Promela
from verijury.scr.translate.smv import Smv

File = str | os.PathLike[str]
#: Seconds in which induction may show that overlaps and gaps cannot be reached.
_FOR_REACHABILITY = 3
_TRANSLATORS: dict[str, type[Promela | Smv]] = {
    "promela": Promela,
    "pml": Promela,
    "spin": Promela,
    "smv": Smv,
    "nusmv": Smv,
}


def check_spec(file: File, *, time: float = 60) -> dict[str, Any]:
    """The overlaps and gaps, as `verijury scr check --json` prints them. Any other error is an `InputError`."""
    with _session(file, time) as context:
        try:
            with interruptible(context.budget):
                spec = read_spec(Path(file))
        except Undecided as limit:
            raise InputError(f"it could not be read: {limit.detail}", os.fspath(file)) from None
        flaws, can_start, stop = look_for_flaws(spec, context)
        flaws = with_reachability(spec, flaws, context.within(context.budget.part(_FOR_REACHABILITY)))
    warnings = []
    if not can_start:
        warnings.append(NO_STEP)
    counts = Counter((flaw.kind, flaw.table) for flaw in flaws)
    if any(count >= FLAW_LIMIT for count in counts.values()):
        warnings.append(f"only {FLAW_LIMIT} findings of a kind are listed for one table")
    return {
        "format": 1,
        "file": os.fspath(file),
        "errors": [],
        "findings": [_finding(spec, flaw) for flaw in sorted(flaws, key=lambda flaw: flaw.line(spec))],
        "warnings": warnings,
        "unfinished": stop.detail if stop else None,
    }


def _finding(spec: Spec, flaw: Flaw) -> dict[str, Any]:
    """The example for a conditions table is one state, so it has no `before` and no `input`."""
    table = spec.tables[flaw.table]
    (monitored,) = (variable for variable in spec.monitored if flaw.before[variable] != flaw.after[variable])
    return {
        "kind": flaw.kind.value,
        "property": DISJOINTNESS if flaw.kind is FlawKind.OVERLAP else COVERAGE,
        "variable": spec.variables[table.variable].name,
        "line": flaw.line(spec),
        "rows": [row.line for row in flaw.rows(spec)],
        "message": flaw.message(spec),
        "reads": [spec.variables[variable].name for variable in flaw.relevant_variables(spec)],
        "before": None if table.is_conditions else spec.values(flaw.before),
        "input": None if table.is_conditions else spec.setting(monitored, flaw.after[monitored]),
        "after": spec.values(flaw.after),
        "unreachable": flaw.is_unreachable,
    }


def spec_invariants(file: File, *, time: float = 60) -> dict[str, list[str]]:
    """What is proved to hold always, under `true`, and in each mode, under `MODECLASS = MODE`.

    Raises `InputError`, or `Undecided` if the time runs out.
    """
    with _session(file, time) as context, interruptible(context.budget):
        return proved_invariants(read_spec(Path(file)), context)


def translate_spec(file: File, to: str, *, property: str | None = None) -> str:
    """The specification in `promela` or `smv`. Raises `InputError` or `UsageError`."""
    translator = _TRANSLATORS.get(to.lower())
    if translator is None:
        raise UsageError(f"a specification is translated to promela or smv, not {to!r}")
    spec = read_spec(Path(file))
    names = chosen(BaseOptions(property=property), spec.properties, OPTIONAL_PROPERTIES, Path(file))
    try:
        return translator(spec, names).text()
    except Undecided as refusal:
        raise InputError(refusal.detail, os.fspath(file)) from None


@contextmanager
def _session(file: File, time: float) -> Iterator[Context]:
    """An internal fault ends it at once. No other member's verdict is at stake, and no result would show the fault."""

    def raise_faults(event: Event) -> None:
        if isinstance(event, Faulted):
            raise InternalFault(event.traceback)

    with session(BaseOptions(time=time), Path(file), raise_faults) as context:
        yield context
