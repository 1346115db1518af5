"""What can be done with an SCR specification besides verifying it."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from verijury.app.setting import setting
from verijury.core.errors import InputError, UsageError
from verijury.core.events import ignore
from verijury.core.options import Options
from verijury.core.spelling import nearest
from verijury.core.verdict import Undecided
from verijury.files.read import read_text
from verijury.process.meter import interruptible
from verijury.scr.asking import chosen
from verijury.scr.checking import NO_STEP, look_for_flaws, proved_invariants, with_reachability
from verijury.scr.flaws import OVERLAP_LIMIT, Flaw
from verijury.scr.reading.reader import read_spec
from verijury.scr.spec import COVERAGE, DISJOINTNESS, Spec

File = str | os.PathLike[str]
_RESULT_LIMIT = 200_000_000
#: Seconds in which induction may show that overlaps and gaps cannot be reached.
_FOR_REACHABILITY = 3


def check_spec(file: File, *, time: float = 60) -> dict[str, Any]:
    """The overlaps and gaps, as `verijury scr check --json` prints them. Any other error is an `InputError`."""
    with setting(Options(time=time), Path(file), ignore) as context:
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
    with setting(Options(time=time), Path(file), ignore) as context, interruptible(context.budget):
        return proved_invariants(read_spec(Path(file)), context)


def translate_spec(file: File, to: str, *, property: str | None = None) -> str:
    """The specification in `promela` or `smv`. Raises `InputError` or `UsageError`."""
    from verijury.scr.translate.promela import Promela
    from verijury.scr.translate.smv import Smv

    if to.lower() not in ("promela", "pml", "spin", "smv", "nusmv"):
        raise UsageError(f"a specification is translated to promela or smv, not {to!r}")
    spec = read_spec(Path(file))
    names = chosen(Options(property=property), spec.properties, (DISJOINTNESS, COVERAGE), Path(file))
    try:
        return (Smv if "smv" in to.lower() else Promela)(spec, names).text()
    except Undecided as why:
        raise InputError(why.detail, os.fspath(file)) from None


def counterexample_states(file: File, source: str, name: str | None, time: float) -> list[Mapping[str, Any]]:
    """Those of the output of `verify --json`. If `source` is no file, it names a property to verify now."""
    if source and (os.path.exists(source) or source.lower().endswith(".json")):
        found = _saved(Path(source))
    else:
        from verijury.app.verify import verify

        name = source or name
        found = verify(file, property=name, time=time).to_json()["counterexamples"]
    if not found:
        raise UsageError(f"there is no counterexample in {source or file}")
    if name is not None and name not in found:
        raise UsageError(f"there is no counterexample for {name!r}{nearest(name, found)}")
    try:
        return [dict(step["state"]) for step in found[name or next(iter(found))]["steps"]]
    except (KeyError, TypeError, ValueError):
        raise InputError("the counterexample has no steps", source) from None


def _saved(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(read_text(path, _RESULT_LIMIT))["counterexamples"])
    except json.JSONDecodeError as error:
        raise InputError(f"this is not JSON: {error.msg}", str(path), error.lineno, error.colno) from None
    except (KeyError, TypeError, ValueError, RecursionError):
        raise InputError("expected what `verijury verify --json` prints for one task", str(path)) from None
