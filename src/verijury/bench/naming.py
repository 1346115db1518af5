"""Which tasks and verifiers of several files are the same, and what each is called."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from verijury.bench.rows import Row, Setup, Sheet

#: The order in which traits are tried to tell setups apart. Any other has the rank 1.
_RANKS = {"label": -2, "version": -1, "cpu_time": 0, "source": 2}
#: An ending has at most so many parts, so that a name with thousands of them costs no quadratic time.
_DEEPEST = 50


def align_tasks(sheets: Sequence[Sheet]) -> list[str]:
    """Give a task one name in all sheets, with its property if it occurs with several. Returns notes."""
    notes = _match_paths(sheets) if len(sheets) > 1 else []
    _add_properties([row for sheet in sheets for row in sheet.rows])
    return notes


def _match_paths(sheets: Sequence[Sheet]) -> list[str]:
    notes = []
    known: set[str] = set()
    for sheet in sheets:
        names = {row.task for row in sheet.rows}
        if renamed := by_ending(names - known, known - names):
            for row in sheet.rows:
                row.task = renamed.get(row.task, row.task)
            example = f"{min(renamed)} as {renamed[min(renamed)]}"
            notes.append(f"{len(renamed):,} tasks of {sheet.path} are matched by the end of their path: {example}.")
        known |= names - renamed.keys()
    return notes


def _add_properties(rows: list[Row]) -> None:
    if len({row.property_name for row in rows} - {""}) < 2:
        return
    questions = {(row.task, row.property_name) for row in rows if row.property_name}
    properties_per_task = Counter(task for task, _ in questions)
    for row in rows:
        if row.property_name and properties_per_task[row.task] > 1:
            row.task = f"{row.task} [{row.property_name}]"


def by_ending(new: set[str], known: set[str]) -> dict[str, str]:
    """Pairs of which one path is the end of the other, where neither has a second such partner."""
    if not new or not known:
        return {}
    pairs = set(_ends_with(new, known))
    pairs |= {(new_name, known_name) for known_name, new_name in _ends_with(known, new)}
    partners = Counter(name for pair in pairs for name in pair)
    return {new_name: known_name for new_name, known_name in pairs if partners[new_name] == partners[known_name] == 1}


def _ends_with(longer: set[str], shorter: set[str]) -> Iterator[tuple[str, str]]:
    by_parts = defaultdict(list)
    for name in shorter:
        by_parts[path_parts(name)].append(name)
    for name in longer:
        parts = path_parts(name)[-_DEEPEST:]
        for start in range(len(parts)):
            for ending in by_parts.get(parts[start:], ()):
                yield name, ending


def path_parts(name: str) -> tuple[str, ...]:
    """The names of the folders and the file in a path of Unix or Windows."""
    return tuple(part for part in name.replace("\\", "/").split("/") if part not in ("", ".", ".."))


def name_setups(sheets: Sequence[Sheet]) -> None:
    """Setups of one verifier are told apart by what differs. A name that the source gives stands if it is unique."""
    by_verifier: dict[str, list[Setup]] = defaultdict(list)
    for setup in _joined_shards(sheets):
        by_verifier[setup.verifier].append(setup)
    taken: set[str] = set()
    for verifier, setups in by_verifier.items():
        for setup, mark in zip(setups, _marks(setups), strict=True):
            is_unique = [other.name for other in setups].count(setup.name) == 1
            if not is_unique or setup.name in ("", verifier):
                setup.name = f"{verifier} [{mark}]" if len(setups) > 1 else verifier
            setup.name = _unused(setup.name, taken)
            taken.add(setup.name)


def _unused(name: str, taken: set[str]) -> str:
    numbered, number = name, 1
    while numbered in taken:
        number += 1
        numbered = f"{name} #{number}"
    return numbered


def _joined_shards(sheets: Sequence[Sheet]) -> list[Setup]:
    """Equal setups with different tasks become one. Returns the setups that are left."""
    runs: dict[Setup, set[tuple[str, int]]] = defaultdict(set)
    for sheet in sheets:
        for row in sheet.rows:
            runs[row.setup].add((row.task, row.repetition))
    kept: dict[str, list[Setup]] = defaultdict(list)
    joined_to = {}
    for setup in runs:
        for earlier in kept[setup.verifier]:
            if _traits(earlier) == _traits(setup) and runs[earlier].isdisjoint(runs[setup]):
                joined_to[setup] = earlier
                runs[earlier] |= runs[setup]
                earlier.guessed_limit = earlier.guessed_limit or setup.guessed_limit
                break
        else:
            kept[setup.verifier].append(setup)
    if joined_to:
        for sheet in sheets:
            for row in sheet.rows:
                row.setup = joined_to.get(row.setup, row.setup)
    return [setup for setup in runs if setup not in joined_to]


def _traits(setup: Setup) -> dict[str, object]:
    return {"label": None, "version": setup.version, **setup.settings, "cpu_time": setup.cpu_limit}


def _marks(setups: list[Setup]) -> list[str]:
    """For each, the first traits that tell them apart."""
    shared_folder = os.path.commonprefix([setup.source for setup in setups]).rfind("/") + 1  # noqa: RUF071
    all_traits = [_traits(setup) | {"source": setup.source[shared_folder:]} for setup in setups]
    keys = dict.fromkeys(key for traits in all_traits for key in traits)
    marks: list[tuple[str, ...]] = [()] * len(setups)
    for key in sorted(keys, key=lambda key: _RANKS.get(key, 1)):
        longer = [(*mark, _trait_text(key, traits.get(key))) for mark, traits in zip(marks, all_traits, strict=True)]
        if len(set(longer)) > len(set(marks)):
            marks = longer
    return [" ".join(filter(None, mark)) or "plain" for mark in marks]


def _trait_text(key: str, value: object) -> str:
    if value is None or value == "":
        return ""
    text = f"{value:g}" if isinstance(value, float) else str(value)
    return text if key in ("label", "version", "source") else f"{key}={text}"
