"""What can be done with an SCR specification besides verifying it."""

import os
from pathlib import Path
from typing import Any

from verijury.core.errors import InputError, UsageError
from verijury.core.events import ignore
from verijury.core.options import BaseOptions
from verijury.core.verdict import Undecided
from verijury.jury.session import session
from verijury.process.meter import interruptible
from verijury.scr.asking import chosen
from verijury.scr.checking import NO_STEP, look_for_flaws, proved_invariants, with_reachability
from verijury.scr.flaws import OVERLAP_LIMIT, Flaw
from verijury.scr.reading.reader import read_spec
from verijury.scr.spec import COVERAGE, DISJOINTNESS, Spec

File = str | os.PathLike[str]
#: Seconds in which induction may show that overlaps and gaps cannot be reached.
_FOR_REACHABILITY = 3


def check_spec(file: File, *, time: float = 60) -> dict[str, Any]:
    """The overlaps and gaps, as `verijury scr check --json` prints them. Any other error is an `InputError`."""
    with session(BaseOptions(time=time), Path(file), ignore) as context:
        try:
            with interruptible(context.budget):
                spec = read_spec(Path(file))
        except Undecided as why:
            raise InputError(f"it could not be read: {why.detail}", os.fspath(file)) from None
        flaws, can_start, stop = look_for_flaws(spec, context)
        flaws = with_reachability(spec, flaws, context.within(context.budget.part(_FOR_REACHABILITY)))
    tables = [(flaw.kind, flaw.table) for flaw in flaws]
    is_cut = any(tables.count(one) >= OVERLAP_LIMIT for one in set(tables))
    return {
        "format": 1,
        "file": os.fspath(file),
        "errors": [],
        "findings": sorted((_finding(spec, flaw) for flaw in flaws), key=lambda one: one["line"]),
        "warnings": [NO_STEP] * (not can_start)
        + [f"only {OVERLAP_LIMIT} findings of a kind are listed for one table"] * is_cut,
        "unfinished": stop and stop.detail,
    }


def _finding(spec: Spec, flaw: Flaw) -> dict[str, Any]:
    table, rows = flaw.parts(spec)
    before, after = spec.values(flaw.before), spec.values(flaw.after)
    changed = next(index for index in spec.monitored if flaw.before[index] != flaw.after[index])
    return {
        "kind": flaw.kind,
        "property": DISJOINTNESS if flaw.kind == "overlap" else COVERAGE,
        "variable": spec.variables[table.variable].name,
        "line": flaw.line(spec),
        "rows": [row.line for row in rows],
        "message": flaw.message(spec),
        "reads": [spec.variables[index].name for index in flaw.relevant(spec)],
        "before": None if table.kind == "conditions" else before,
        "input": None if table.kind == "conditions" else spec.setting(changed, flaw.after[changed]),
        "after": after,
        "unreachable": flaw.is_unreachable,
    }


def spec_invariants(file: File, *, time: float = 60) -> dict[str, list[str]]:
    """What is proved to hold always, under `true`, and in each mode, under `MODECLASS = MODE`.

    Raises `InputError`, or `Undecided` if the time runs out.
    """
    with session(BaseOptions(time=time), Path(file), ignore) as context, interruptible(context.budget):
        return proved_invariants(read_spec(Path(file)), context)


def translate_spec(file: File, to: str, *, property: str | None = None) -> str:
    """The specification in `promela` or `smv`. Raises `InputError` or `UsageError`."""
    from verijury.scr.translate.promela import Promela
    from verijury.scr.translate.smv import Smv

    if to.lower() not in ("promela", "pml", "spin", "smv", "nusmv"):
        raise UsageError(f"a specification is translated to promela or smv, not {to!r}")
    spec = read_spec(Path(file))
    names = chosen(BaseOptions(property=property), spec.properties, (DISJOINTNESS, COVERAGE), Path(file))
    try:
        return (Smv if "smv" in to.lower() else Promela)(spec, names).text()
    except Undecided as why:
        raise InputError(why.detail, os.fspath(file)) from None
