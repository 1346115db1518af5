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

from verijury.core.actor import Context
from verijury.core.evidence import Argument, Counterexample, Input, Invariant, Location, Proof, Reproducer
from verijury.core.options import BaseOptions, Scope
from verijury.core.outcome import Run
from verijury.core.verdict import Reason, Undecided, Verdict
from verijury.jury.language import Language
from verijury.jury.question import Question, loaded
from verijury.jury.verifier import Verifier
from verijury.process.meter import interruptible
from verijury.tools.cache import cache_folder, keep, recall, stamp
from verijury.tools.find import copies, find

FORMAT = 1
#: These are in the key, with the language's own of the scope `SETUP`. The others are in the fingerprint, or change no
#: answer.
_OPTIONS = ("time", "cpu_time", "memory", "cores", "strategy", "model", "isolation", "seed", "allow_unsandboxed")
#: When a new answer finds more than so many in its folder, which is one of 256, the oldest there go.
_KEPT = 40
#: The packages that take no part in an answer.
_UNINVOLVED = ("__pycache__", "bench", "cli", "report", "studies")


class Entry(NamedTuple):
    """`called` are the linked files of which a function may run, if the task was loaded."""

    runs: tuple[Run, ...]
    called: list[str] | None


class Cache:
    """The place of one answer. It has none if the answer may not be kept, and then recalls and keeps nothing."""

    def __init__(
        self,
        language: Language[Any],
        questions: Sequence[Question[Any]],
        verifiers: Sequence[Verifier[Any]],
        context: Context,
    ) -> None:
        options = context.workspace.options
        self._file: Path | None = None
        self._key = ""
        # Logs, plans and profiles come only from real runs.
        wants_runs = options.logs is not None or options.explain or options.learn or options.profile is not None
        # An external verifier may change in ways that cannot be seen.
        is_built_in = all(verifier.is_own and verifier in language.verifiers for verifier in verifiers)
        if not options.cache or wants_runs or not is_built_in:
            return
        fingerprints = [_fingerprint(question, context) for question in questions]
        if all(fingerprints):
            setup = [getattr(options, name) for name in _OPTIONS]
            own = language.options.of(options)
            setup += [getattr(own, name) for name in language.options.flags(Scope.SETUP)]
            stamps = [stamp(file) for file in _files_of(questions, verifiers, options)]
            terms = [_own_digest(), [verifier.name for verifier in verifiers], setup, stamps, fingerprints]
            self._key = hashlib.sha256(repr(terms).encode()).hexdigest()
            self._file = cache_folder() / "results" / f"v{FORMAT}" / self._key[:2] / f"{self._key[2:]}.json"

    def recall(self) -> Entry | None:
        if self._file is None or (content := recall(self._file, self._key)) is None:
            return None
        kept = json.loads(content)
        return Entry(tuple(map(_run, kept["runs"])), kept["called"])

    def keep(self, entry: Entry) -> None:
        if self._file is None:
            return
        kept = {"runs": [asdict(run) for run in entry.runs], "called": entry.called}
        keep(self._file, self._key, json.dumps(kept, default=_plain).encode())
        with suppress(OSError):
            for old in sorted(self._file.parent.glob("*.json"), key=os.path.getmtime)[:-_KEPT]:
                old.unlink()


def _fingerprint(question: Question[Any], context: Context) -> bytes | None:
    try:
        with interruptible(context.budget):
            return question.fingerprint(context) if question.fingerprint else loaded(question, context).fingerprint()
    except Undecided:
        return None


def _files_of(
    questions: Sequence[Question[Any]], verifiers: Sequence[Verifier[Any]], options: BaseOptions
) -> list[str | Path]:
    """Every copy of a tool that the task needs counts, as a probe may decide which of them is used."""
    needs = dict.fromkeys(need for question in questions for need in question.needs)
    programs = [program for need in needs for program in copies(need)]
    tools = dict.fromkeys(
        tool for member in verifiers for tool in (member.tool, *member.required_tools, *member.other_tools)
    )
    programs += [program for tool in tools if tool and (program := find(tool))]
    files = [file for program in programs for file in (*program.argv, program.root) if file]
    if options.model is not None:
        files.append(os.fspath(options.model))
    return files


@cache
def _own_digest() -> int:
    """Of Verijury's own source, as a version that is not released has no number of its own."""
    digest = 0
    for folder, folders, names in os.walk(Path(__file__).parents[1]):
        folders[:] = sorted(name for name in folders if name not in _UNINVOLVED)
        for name in sorted(names):
            with open(f"{folder}/{name}", "rb", buffering=0) as file:
                digest = zlib.crc32(file.read(), digest)
    return digest


def _plain(value: Verdict | Reason | bytes) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else value.value


def _run(kept: dict[str, Any]) -> Run:
    """In JSON, each named tuple of the run has become a list."""
    restored: dict[str, Any] = {
        "verdict": Verdict(kept["verdict"]),
        "reason": Reason(kept["reason"]) if kept["reason"] else None,
        "proof": _proof(*kept["proof"]) if kept["proof"] else None,
        "counterexample": _counterexample(kept["counterexample"]) if kept["counterexample"] else None,
    }
    return Run(**kept | restored)


def _proof(method: str, assumptions: list[str], bounds: list[str], warnings: list[str], invariants: list[Any]) -> Proof:
    restored = (Invariant(Location(*place), *rest) for place, *rest in invariants)
    return Proof(method, tuple(assumptions), tuple(bounds), tuple(warnings), tuple(restored))


def _counterexample(kept: dict[str, Any]) -> Counterexample:
    # Only models have steps and only contracts have failures, and neither kind of task has a fingerprint.
    assert not kept["steps"]
    assert not kept["failures"]
    restored: dict[str, Any] = {
        "inputs": tuple(_input(*fields) for fields in kept["inputs"]),
        "script": tuple(_input(*fields) for fields in kept["script"]),
        "stack": tuple(Location(*frame) for frame in kept["stack"]),
        "arguments": tuple(Argument(*pair) for pair in kept["arguments"]),
        "reproducer": _reproducer(*kept["reproducer"]) if kept["reproducer"] else None,
        "steps": (),
        "failures": (),
    }
    return Counterexample(**kept | restored)


def _input(site: int, bits: int, value: str, source: str, place: list[Any] | None) -> Input:
    return Input(site, bits, value, source, Location(*place) if place else None)


def _reproducer(source: str, compiler: list[str], libraries: list[str]) -> Reproducer:
    return Reproducer(source.encode("latin-1"), tuple(compiler), tuple(libraries))
