"""Which constructs make verification slow."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from verijury.bench.rows import TIMEOUT
from verijury.core.errors import UsageError
from verijury.core.events import Observer, ignore
from verijury.learn.models.arrays import Json
from verijury.learn.profile import folder as folders
from verijury.learn.profile.cover import SLOW, representatives
from verijury.learn.profile.units import FRACTION, Observation, learned_units
from verijury.studies.learning.describe import Programs
from verijury.studies.learning.source import File, Results, Source, check_number, is_installed

FORMAT = 1


def profile(
    results: Results | None = None,
    *,
    use: str | Iterable[str] | None = None,
    tasks: File | None = None,
    learn: bool = False,
    profile: File | None = None,
    fraction: float = FRACTION,
    slow: float = SLOW,
    observer: Observer = ignore,
) -> Json:
    """Everything that `verijury profile --json` prints. The arguments are its flags."""
    check_number("the fraction", fraction, 0.001, 1)
    check_number("the time of a slow task", slow, 0, 1e9)
    given = list(results) if isinstance(results, list | tuple) else [results] * (results is not None)
    if len(given) == 1 and isinstance(given[0], str | os.PathLike) and folders.is_profile(Path(given[0])):
        profile, given = given[0], []
    folder, notes = Path(profile or folders.FOLDER), list[str]()
    runs: Mapping[str, Sequence[Observation]] = {}
    if given and results is not None:
        journals, notes = _observed(Source(results, use, tasks=tasks), observer)
        runs = {verifier: [one for _, one in journal] for verifier, journal in journals.items()}
        if learn or profile is not None:
            folders.add(folder, journals, fraction)
            runs = {verifier: own for verifier, own in folders.read(folder).items() if verifier in runs}
            notes.append(f"The profile in {folder} has these runs now, and is what is shown.")
    else:
        runs = _kept(folder, use)
    if not is_installed("numpy"):
        notes.append("The regression is left out, as it needs NumPy; run `pip install 'verijury[learn]'`.")
    verifiers = {verifier: _costs(own, fraction) for verifier, own in runs.items()}
    examples = representatives([one for own in runs.values() for one in own], slow)
    chosen = [{**one._asdict(), "adds": list(one.adds)} for one in examples]
    return {"format": FORMAT, "fraction": fraction, "verifiers": verifiers, "representatives": chosen, "notes": notes}


def _kept(folder: Path, use: str | Iterable[str] | None) -> Mapping[str, Sequence[Observation]]:
    if not (runs := folders.read(folder)):
        raise UsageError(f"{folder} has no profile yet; name a store, or run `verijury verify --learn` first")
    names = list(runs) if use is None else [name.strip() for name in use.split(",")] if isinstance(use, str) else use
    try:
        return {name: runs[name] for name in names}
    except KeyError as error:
        raise UsageError(f"the profile has no verifier {error}; it has {', '.join(runs)}") from None


def _observed(source: Source, observer: Observer) -> tuple[dict[str, folders.Journal], list[str]]:
    """Runs that answered or timed out, in the order of the source. One that gave up says nothing of the cost."""
    table = source.table()
    rows = [row for row in table.rows if row.cpu_time is not None and (row.answered or row.reason == TIMEOUT)]
    if not rows:
        raise UsageError("a profile needs runs that answered or timed out, with their CPU time")
    programs = Programs(table, source.tasks, observer)
    constructs = programs.read(sorted({row.task for row in rows}), lambda description: description.constructs())
    journals: dict[str, folders.Journal] = defaultdict(list)
    for row in (row for row in rows if row.task in constructs):
        key = hashlib.sha256(ascii((row.task, row.repetition, row.cpu_time, row.wall_time)).encode()).hexdigest()[:16]
        journals[row.setup.name].append((key, Observation(row.task, row.cpu_time or 0.0, constructs[row.task])))
    late = sum(not row.answered for row in rows)
    notes = [f"{late:,} runs timed out. Each counts with the time that it had, which is too little."] * bool(late)
    return journals, [*table.notes, *programs.notes, *notes]


def _costs(runs: Sequence[Observation], fraction: float) -> Json:
    units, regression = learned_units(runs, fraction), None
    if is_installed("numpy"):
        from verijury.learn.profile.regression import estimates

        regression = {name: one._asdict() for name, one in estimates(runs).items()}
    counts = {"runs": len(runs), "tasks": len({one.task for one in runs})}
    return counts | {"unit_times": units.times, "deviations": units.deviations, "regression": regression}
