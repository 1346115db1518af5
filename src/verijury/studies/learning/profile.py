"""Which constructs make verification slow."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from verijury.bench.rows import TIMEOUT, Row
from verijury.core.errors import UsageError
from verijury.core.events import Observer, ignore
from verijury.learn.models.arrays import Json
from verijury.learn.profile import folder as folders
from verijury.learn.profile.cover import SLOW, representatives
from verijury.learn.profile.units import FRACTION, Observation, learned_units
from verijury.studies.learning.programs import Programs
from verijury.studies.learning.source import File, Results, Source, check_number, is_installed

FORMAT = 1
#: By verifier.
_Runs = Mapping[str, Sequence[Observation]]


def profile(
    results: Results | None = None,
    *,
    use: str | Iterable[str] | None = None,
    tasks: File | None = None,
    cpu_limit: float | None = None,
    learn: bool = False,
    profile: File | None = None,
    fraction: float = FRACTION,
    slow: float = SLOW,
    observer: Observer = ignore,
) -> Json:
    """Everything that `verijury profile --json` prints. The arguments are its flags."""
    check_number("the fraction", fraction, 0.001, 1)
    check_number("the time of a slow task", slow, 0, 1e9)
    named_profile = _profile_in(results)
    folder = named_profile or Path(profile or folders.FOLDER)
    notes: list[str] = []
    if named_profile or not results:
        runs = _kept(folder, use)
    else:
        journals, notes = _observed(Source(results, use, tasks=tasks, cpu_limit=cpu_limit), observer)
        runs = {verifier: [run for _, run in journal] for verifier, journal in journals.items()}
        if learn or profile is not None:
            folders.add(folder, journals, fraction)
            runs = {verifier: kept for verifier, kept in folders.read(folder).items() if verifier in journals}
            notes.append(f"The profile in {folder} has these runs now, and is what is shown.")
    if not is_installed("numpy"):
        notes.append("The regression is left out, as it needs NumPy; run `pip install 'verijury[learn]'`.")
    examples = representatives([run for verifier in runs for run in runs[verifier]], slow)
    return {
        "format": FORMAT,
        "fraction": fraction,
        "verifiers": {verifier: _costs(runs[verifier], fraction) for verifier in runs},
        "representatives": [{**example._asdict(), "adds": list(example.adds)} for example in examples],
        "notes": notes,
    }


def _profile_in(results: Results | None) -> Path | None:
    """The folder, if the only source is a profile."""
    source = results[0] if isinstance(results, list | tuple) and len(results) == 1 else results
    if isinstance(source, str | os.PathLike) and folders.is_profile(Path(source)):
        return Path(source)
    return None


def _kept(folder: Path, use: str | Iterable[str] | None) -> _Runs:
    runs = folders.read(folder)
    if not runs:
        raise UsageError(f"{folder} has no profile yet; name a store, or run `verijury verify --learn` first")
    if use is None:
        return runs
    names = [name.strip() for name in use.split(",")] if isinstance(use, str) else list(use)
    if unknown := [name for name in names if name not in runs]:
        raise UsageError(f"the profile has no verifier {unknown[0]!r}; it has {', '.join(runs)}")
    return {name: runs[name] for name in names}


def _observed(source: Source, observer: Observer) -> tuple[dict[str, folders.Journal], list[str]]:
    """Runs that answered or timed out, in the order of the source. One that gave up says nothing of the cost."""
    table = source.table()
    rows = [row for row in table.rows if row.cpu_time is not None and (row.answered or row.reason == TIMEOUT)]
    if not rows:
        raise UsageError("a profile needs runs that answered or timed out, with their CPU time")
    programs = Programs(table, source.tasks, observer)
    constructs = programs.read(sorted({row.task for row in rows}), lambda description: description.constructs())
    journals: dict[str, folders.Journal] = defaultdict(list)
    for row in rows:
        if row.task in constructs:
            observation = Observation(row.task, row.cpu_time or 0.0, constructs[row.task])
            journals[row.setup.name].append((_journal_key(row), observation))
    notes = table.notes + programs.notes
    if timeouts := sum(not row.answered for row in rows):
        notes.append(f"{timeouts:,} runs timed out. Each counts with the time that it had, which is too little.")
    return journals, notes


def _journal_key(row: Row) -> str:
    """By this, a profile learns a run only once."""
    return hashlib.sha256(ascii((row.task, row.repetition, row.cpu_time, row.wall_time)).encode()).hexdigest()[:16]


def _costs(runs: Sequence[Observation], fraction: float) -> Json:
    units = learned_units(runs, fraction)
    regression = None
    if is_installed("numpy"):
        from verijury.learn.profile.regression import estimates

        regression = {construct: estimate._asdict() for construct, estimate in estimates(runs).items()}
    return {
        "runs": len(runs),
        "tasks": len({run.task for run in runs}),
        "unit_times": units.times,
        "deviations": units.deviations,
        "regression": regression,
    }
