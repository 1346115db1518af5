"""A profile's folder. For each verifier it has a journal of runs, and the two sorted files that follow from it."""

import fcntl
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from verijury.core.description import Constructs
from verijury.core.errors import InputError, UsageError
from verijury.files.read import as_text, read_text
from verijury.files.write import write_file
from verijury.learn.profile.units import FRACTION, Observation, learned_units

FORMAT, SIZE_LIMIT = 1, 200_000_000
FOLDER = ".learn"
#: The thesis names a file after the pass that counted. Ours counts the program as the user wrote it.
_PASS = "before_rewrite"
_JOURNAL = "_runs.jsonl"
#: A run that a store has is known by a key, so that it is learned once.
Journal = list[tuple[str, Observation]]


def add(folder: Path, runs: Mapping[str, Journal], fraction: float = FRACTION) -> None:
    """`runs` are by verifier. A run without a key is always new."""
    with locked(folder):
        for verifier, new in runs.items():
            stem = quote(verifier, safe="+ []=", errors="backslashreplace").replace(".", "%2E")[:180]
            path = folder / f"{stem}{_JOURNAL}"
            earlier = _journal(path)[1] if os.path.exists(path) else []
            keys = {key for key, _ in earlier if key}
            journal = earlier + [(key, one) for key, one in new if key not in keys]
            lines = [{"kind": "verijury-runs", "format": FORMAT, "verifier": verifier}]
            lines += [
                {"key": key, "task": one.task, "seconds": one.seconds, **one.constructs._asdict()}
                for key, one in journal
            ]
            _write(path, "\n".join(map(json.dumps, lines)))
            units = learned_units([one for _, one in journal], fraction)
            for ending, values in (("", units.times), ("_diff", units.deviations)):
                content = {"kind": "verijury-units", "format": FORMAT, "fraction": fraction, "milliseconds": values}
                _write(folder / f"{stem}_{_PASS}{ending}.json", json.dumps(content, indent=1))


def read(folder: Path) -> dict[str, Sequence[Observation]]:
    journals = (_journal(path) for path in sorted(folder.glob(f"*{_JOURNAL}")))
    return {verifier: [one for _, one in journal] for verifier, journal in journals}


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


def _write(path: Path, text: str) -> None:
    write_file(path, (text + "\n").encode(), "part of a profile", lambda start: '"verijury-' in as_text(start))


def _journal(path: Path) -> tuple[str, Journal]:
    verifier, journal = None, []
    for at, line in enumerate(read_text(path, SIZE_LIMIT).split("\n"), 1):
        try:
            if not line.strip():
                continue
            entry = json.loads(line)
            if verifier is None and entry["format"] != FORMAT:
                cause = f"the profile has format {entry['format']!s:.20}, and this version reads {FORMAT}"
                raise InputError(f"{cause}; upgrade Verijury", str(path), at)
            if verifier is None:
                verifier = str(entry["verifier"])
                continue
            counts = [{name: int(count) for name, count in entry[part].items()} for part in Constructs._fields]
            seconds = float(entry["seconds"])
            if not 0 <= seconds < 1e12 or any(not 0 <= count < 1e12 for part in counts for count in part.values()):
                raise ValueError
            journal.append((str(entry["key"]), Observation(str(entry["task"]), seconds, Constructs(*counts))))
        except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
            raise InputError("expected a run of a profile; mend or remove this line", str(path), at) from None
    if verifier is None:
        raise InputError("expected the runs of a profile, but the file is empty; remove it", str(path))
    return verifier, journal
