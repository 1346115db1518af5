"""A profile's folder. For each verifier it has a journal of runs, and the two sorted files that follow from it."""

import fcntl
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from verijury.core.description import Constructs
from verijury.core.errors import InputError, UsageError
from verijury.files.read import as_text, read_text
from verijury.files.write import write_file
from verijury.learn.profile.units import FRACTION, Observation, learned_units

FORMAT = 1
SIZE_LIMIT = 200_000_000
FOLDER = ".learn"
#: The thesis names a file after the pass that counted. Ours counts the program as the user wrote it.
_PASS = "before_rewrite"
_JOURNAL = "_runs.jsonl"
#: With the longest ending, a file's name stays within 255 bytes.
_LONGEST_STEM = 180
#: A time or a count from this size on is taken for damage.
_TOO_LARGE = 1e12
#: What a line of JSON raises if it has the wrong shape.
_DAMAGE = (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError)
#: Runs, each after its key. A run that a store has is known by a key, so that it is learned once. Others have "".
Journal = list[tuple[str, Observation]]


class _JournalFile(NamedTuple):
    verifier: str
    journal: Journal


def add(folder: Path, runs: Mapping[str, Journal], fraction: float = FRACTION) -> None:
    """`runs` are by verifier. A run without a key is always new."""
    with locked(folder):
        for verifier, new_runs in runs.items():
            stem = _stem(verifier)
            path = folder / f"{stem}{_JOURNAL}"
            journal = _read_journal(path).journal if os.path.exists(path) else []
            known_keys = {key for key, _ in journal if key}
            journal += [(key, run) for key, run in new_runs if key not in known_keys]
            _write_journal(path, verifier, journal)
            units = learned_units([run for _, run in journal], fraction)
            _write_units(folder / f"{stem}_{_PASS}.json", units.times, fraction)
            _write_units(folder / f"{stem}_{_PASS}_diff.json", units.deviations, fraction)


def read(folder: Path) -> dict[str, Sequence[Observation]]:
    """The runs of each verifier."""
    files = [_read_journal(path) for path in sorted(folder.glob(f"*{_JOURNAL}"))]
    return {file.verifier: [run for _, run in file.journal] for file in files}


def is_profile(folder: Path) -> bool:
    return any(folder.glob(f"*{_JOURNAL}"))


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Several verifications may learn at once."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot keep a profile in {folder}: {getattr(error, 'strerror', error)}") from None
    try:
        fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)


def _stem(verifier: str) -> str:
    """A verifier's name may be a path. Escaped, it can neither leave the folder nor make a hidden file."""
    return quote(verifier, safe="+ []=", errors="backslashreplace").replace(".", "%2E")[:_LONGEST_STEM]


def _write_journal(path: Path, verifier: str, journal: Journal) -> None:
    heading = {"kind": "verijury-runs", "format": FORMAT, "verifier": verifier}
    runs = [{"key": key, "task": run.task, "seconds": run.seconds, **run.constructs._asdict()} for key, run in journal]
    _write(path, "\n".join(map(json.dumps, [heading, *runs])))


def _write_units(path: Path, milliseconds: Mapping[str, float], fraction: float) -> None:
    content = {"kind": "verijury-units", "format": FORMAT, "fraction": fraction, "milliseconds": milliseconds}
    _write(path, json.dumps(content, indent=1))


def _write(path: Path, text: str) -> None:
    write_file(path, (text + "\n").encode(), "part of a profile", lambda start: '"verijury-' in as_text(start))


def _read_journal(path: Path) -> _JournalFile:
    """The first line names the verifier, and each further line is a run."""
    verifier = None
    journal = []
    for number, line in enumerate(read_text(path, SIZE_LIMIT).split("\n"), 1):
        if not line.strip():
            continue
        try:
            fields = json.loads(line)
            if verifier is None:
                _check_format(fields["format"], path, number)
                verifier = str(fields["verifier"])
            else:
                journal.append((str(fields["key"]), _observation(fields)))
        except _DAMAGE:
            raise InputError("expected a run of a profile; mend or remove this line", str(path), number) from None
    if verifier is None:
        raise InputError("expected the runs of a profile, but the file is empty; remove it", str(path))
    return _JournalFile(verifier, journal)


def _check_format(version: object, path: Path, line: int) -> None:
    if version != FORMAT:
        cause = f"the profile has format {version!s:.20}, and this version reads {FORMAT}"
        raise InputError(f"{cause}; upgrade Verijury", str(path), line)


def _observation(fields: Any) -> Observation:
    """Raises one of `_DAMAGE`."""
    nodes = {name: int(count) for name, count in fields["nodes"].items()}
    special = {name: int(count) for name, count in fields["special"].items()}
    seconds = float(fields["seconds"])
    if not all(0 <= value < _TOO_LARGE for value in (seconds, *nodes.values(), *special.values())):
        raise ValueError
    return Observation(str(fields["task"]), seconds, Constructs(nodes, special))
