"""Answers to earlier calls, by all that they depend on: the preprocessed program, the options and the tools."""

import hashlib
import json
import os
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from verijury.app.members import built_in
from verijury.core.evidence import Argument, Counterexample, Input, Invariant, Location, Proof, Reproducer
from verijury.core.language import Verifier
from verijury.core.options import Options
from verijury.core.outcome import Run
from verijury.core.verdict import Reason, Verdict
from verijury.tools.cache import cache_folder, keep, recall, stamp
from verijury.tools.find import copies, find

FORMAT = 1
#: The others are in the program's text, or change no answer.
_OPTIONS = (
    "time",
    "cpu_time",
    "memory",
    "cores",
    "strategy",
    "model",
    "isolation",
    "seed",
    "assume_harmless",
    "allow_unsandboxed",
)
#: When a new answer finds more than so many in its folder, which is one of 256, the oldest there go.
_KEPT = 40


class Answer(NamedTuple):
    """`called` are the linked files of which a function may run, if the task was loaded."""

    runs: tuple[Run, ...]
    called: list[str] | None


class Cache:
    """An outside verifier may change in ways that cannot be seen, so a jury with one is never answered from here."""

    def __init__(self, prints: Sequence[bytes | None], verifiers: Sequence[Verifier[Any]], options: Options) -> None:
        self._file, self._key = None, ""
        if all(prints) and options.logs is None and all(one is built_in().get(one.name) for one in verifiers):
            terms = [_own_digest(), [one.name for one in verifiers], [getattr(options, name) for name in _OPTIONS]]
            stamps = list(map(stamp, _files_of(verifiers, options)))
            self._key = hashlib.sha256(repr([terms, stamps, prints]).encode()).hexdigest()
            self._file = cache_folder() / "results" / f"v{FORMAT}" / self._key[:2] / f"{self._key[2:]}.json"

    def recall(self) -> Answer | None:
        if self._file is None or (content := recall(self._file, self._key)) is None:
            return None
        entry = json.loads(content)
        return Answer(tuple(map(_run, entry["runs"])), entry["called"])

    def keep(self, answer: Answer) -> None:
        if self._file:
            entry = {"runs": [asdict(run) for run in answer.runs], "called": answer.called}
            keep(self._file, self._key, json.dumps(entry, default=_plain).encode())
            with suppress(OSError):
                for old in sorted(self._file.parent.glob("*.json"), key=os.path.getmtime)[:-_KEPT]:
                    old.unlink()


def _files_of(verifiers: Sequence[Verifier[Any]], options: Options) -> list[str | Path]:
    """Every GCC counts, as the probe decides which of them is used."""
    tools = sorted({tool for one in verifiers for tool in (one.tool, *one.other_tools) if tool})
    programs = [*copies("gcc"), *filter(None, map(find, tools))]
    files = [file for program in programs for file in (*program.argv, program.root) if file]
    return files if options.model is None else [*files, os.fspath(options.model)]


@cache
def _own_digest() -> int:
    """Of Verijury's own source, as a version that is not released has no number of its own."""
    digest = 0
    for folder, folders, names in os.walk(Path(__file__).parents[1]):
        folders[:] = sorted(name for name in folders if name not in ("__pycache__", "bench", "report", "cli"))
        for name in sorted(names):
            with open(f"{folder}/{name}", "rb", buffering=0) as file:
                digest = zlib.crc32(file.read(), digest)
    return digest


def _plain(value: Verdict | Reason | bytes) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else value.value


def _proof(method: str, assumptions: list[str], bounds: list[str], warnings: list[str], invariants: list[Any]) -> Proof:
    facts = (Invariant(Location(*place), *rest) for place, *rest in invariants)
    return Proof(method, tuple(assumptions), tuple(bounds), tuple(warnings), tuple(facts))


def _run(run: dict[str, Any]) -> Run:
    proof, found = run["proof"], run["counterexample"]
    if found:
        made = found["reproducer"]
        found |= {
            key: tuple(Input(*one)._replace(location=one[4] and Location(*one[4])) for one in found[key])
            for key in ("inputs", "script")
        }
        found["steps"] = found["failures"] = ()
        found["stack"] = tuple(Location(*frame) for frame in found["stack"])
        found["arguments"] = tuple(Argument(*pair) for pair in found["arguments"])
        found["reproducer"] = made and Reproducer(made[0].encode("latin-1"), tuple(made[1]), tuple(made[2]))
    run |= {"verdict": Verdict(run["verdict"]), "reason": run["reason"] and Reason(run["reason"])}
    run |= {"proof": proof and _proof(*proof), "counterexample": found and Counterexample(**found)}
    return Run(**run)
