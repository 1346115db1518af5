"""Which tasks and verifiers of several files are the same, and what each is called."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from verijury.bench.rows import Setup, Sheet


def align_tasks(sheets: Sequence[Sheet]) -> list[str]:
    """Give a task one name in all sheets, with its property if it occurs with several. Returns notes."""
    notes = []
    known: set[str] = set()
    for sheet in sheets if len(sheets) > 1 else ():
        names = {row.task for row in sheet.rows}
        if renamed := by_ending(names - known, known - names):
            for row in sheet.rows:
                row.task = renamed.get(row.task, row.task)
            example = "{} as {}".format(*min(renamed.items()))
            notes.append(f"{len(renamed):,} tasks of {sheet.path} are matched by the end of their path: {example}.")
        known |= names - renamed.keys()
    rows = [row for sheet in sheets for row in sheet.rows]
    if len({row.property_name for row in rows} - {""}) > 1:
        counts = Counter(task for task, named in {(row.task, row.property_name) for row in rows} if named)
        for row in rows:
            if row.property_name and counts[row.task] > 1:
                row.task = f"{row.task} [{row.property_name}]"
    return notes


def by_ending(new: set[str], known: set[str]) -> dict[str, str]:
    """Pairs of which one path is the end of the other, where neither has a second such partner."""
    if not new or not known:
        return {}
    pairs = {*_ends_with(new, known), *((mine, theirs) for theirs, mine in _ends_with(known, new))}
    counts = Counter(name for pair in pairs for name in pair)
    return {mine: theirs for mine, theirs in pairs if counts[mine] == counts[theirs] == 1}


def _ends_with(longer: set[str], shorter: set[str]) -> Iterator[tuple[str, str]]:
    whole = defaultdict(list)
    for name in shorter:
        whole[_parts(name)].append(name)
    for name in longer:
        parts = _parts(name)
        for start in range(max(0, len(parts) - 50), len(parts)):
            yield from ((name, other) for other in whole.get(parts[start:], ()))


def _parts(name: str) -> tuple[str, ...]:
    return tuple(part for part in name.replace("\\", "/").split("/") if part not in ("", ".", ".."))


def name_setups(sheets: Sequence[Sheet]) -> None:
    """Equal setups with different tasks, such as shards, become one. Namesakes are told apart by what differs."""
    tasks: dict[Setup, set[tuple[str, int]]] = defaultdict(set)
    for sheet in sheets:
        for row in sheet.rows:
            tasks[row.setup].add((row.task, row.repetition))
    namesakes: dict[str, list[Setup]] = defaultdict(list)
    joined = {}
    for setup, own in tasks.items():
        earlier = namesakes[setup.verifier]
        twin = next((o for o in earlier if _traits(o) == _traits(setup) and tasks[o].isdisjoint(own)), None)
        if twin:
            joined[setup] = twin
            tasks[twin] |= own
        else:
            earlier.append(setup)
    for sheet in sheets if joined else ():
        for row in sheet.rows:
            row.setup = joined.get(row.setup, row.setup)
    taken: set[str] = set()
    for verifier, setups in namesakes.items():
        for setup, mark in zip(setups, _marks(setups), strict=True):
            is_named = setup.name and [other.name for other in setups].count(setup.name) == 1 and setup.name != verifier
            setup.name = name = setup.name if is_named else f"{verifier} [{mark}]" if len(setups) > 1 else verifier
            count = 1
            while setup.name in taken:
                count += 1
                setup.name = f"{name} #{count}"
            taken.add(setup.name)


def _traits(setup: Setup) -> dict[str, object]:
    return {"label": None, "version": setup.version, **setup.settings, "cpu_time": setup.cpu_limit}


def _marks(setups: list[Setup]) -> list[str]:
    """For each, the first traits that tell them apart."""
    shared = os.path.commonprefix([setup.source for setup in setups]).rfind("/") + 1  # noqa: RUF071
    traits = [_traits(setup) | {"source": setup.source[shared:]} for setup in setups]
    keys = sorted({key: 0 for own in traits for key in own}, key=lambda key: _ORDER.get(key, 1))
    marks: list[tuple[str, ...]] = [()] * len(setups)
    for key in keys:
        said = [_said(key, own.get(key)) for own in traits]
        longer = [(*mark, word) for mark, word in zip(marks, said, strict=True)]
        if len(set(longer)) > len(set(marks)):
            marks = longer
    return [" ".join(filter(None, mark)) or "plain" for mark in marks]


_ORDER = {"label": -2, "version": -1, "cpu_time": 0, "source": 2}


def _said(key: str, value: object) -> str:
    if value is None or value == "":
        return ""
    text = f"{value:g}" if isinstance(value, float) else str(value)
    return text if key in ("label", "version", "source") else f"{key}={text}"
