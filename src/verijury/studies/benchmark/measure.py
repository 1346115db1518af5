"""One run of a benchmark. As a program, this is the worker process that makes one after another."""

import errno
import gc
import importlib
import json
import os
import pkgutil
import sys
import time
import traceback
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from verijury.app.members import resolve
from verijury.app.result import Result
from verijury.app.verify import verify
from verijury.bench.logs import Transcript
from verijury.bench.machine import failed_run, full_disk, host
from verijury.bench.messages import Fault, Measurement, Reply, Request, Skipped, TaskRequest, VerifierRequest, Version
from verijury.bench.rows import ERROR, TIMEOUT, late_answer
from verijury.bench.store import Record
from verijury.core.actor import Context
from verijury.core.budget import Budget
from verijury.core.errors import InputError, UsageError, VerijuryError
from verijury.core.events import ignore
from verijury.core.faults import is_strict
from verijury.core.outcome import Run
from verijury.core.verdict import Reason, Verdict
from verijury.jury.verifier import Verifier
from verijury.process.energy import EnergyMeter
from verijury.registry.languages import BUILT_IN, Options, language_of
from verijury.registry.tools import provide, tool_named
from verijury.studies.benchmark.contestants import descriptions_of
from verijury.studies.benchmark.juries import jury_for
from verijury.studies.versions import version_of

_DETAIL_LIMIT = 1_000
#: A log's heading has so many of a counterexample's first inputs, and of its last steps.
_SHOWN = 20


class _Contestant(NamedTuple):
    """A column of the benchmark that is ready to run on this machine."""

    options: Options
    version: str
    installed: list[Verifier[Any]]


class _Answer(NamedTuple):
    verdict: Verdict
    reason: str | None
    detail: str


class Measurer:
    """Paths in a request are those of the machine that it comes from. Its `root` is where their copies are."""

    def __init__(self) -> None:
        self._contestants: dict[str, _Contestant] = {}

    def answer(self, request: Request) -> Reply:
        verifier, task = request["verifier"], request["task"]
        if verifier["name"] not in self._contestants:
            try:
                self._contestants[verifier["name"]] = _prepared(verifier)
            except (VerijuryError, OSError) as error:
                return Fault(fault=f"{verifier['name']} cannot run on {host().name}: {error}")
        contestant = self._contestants[verifier["name"]]
        if task is None:
            return Version(version=contestant.version)
        if task["version"] != contestant.version:
            return Skipped(skipped=f"a worker on {host().name} has {contestant.version}, not {task['version']}")
        # The last run may have ended what a member keeps running.
        for member in contestant.installed:
            member.warm_up(Context.of(Budget(wall=60)))
        reply = _reply(verifier, task, contestant)
        if "record" in reply and "root" in verifier:
            return _with_paths_of_the_client(reply, verifier["root"])
        return reply


def _reply(verifier: VerifierRequest, task: TaskRequest, contestant: _Contestant) -> Reply:
    started = time.time()
    try:
        if verifier["digest"] and descriptions_of(_members(verifier)).digest != verifier["digest"]:
            return Skipped(skipped="its description has changed since the benchmark began")
        return _measured(verifier, task, contestant, started)
    except InputError as error:
        return failed_run(ERROR, str(error), contestant.version, started)
    except (VerijuryError, OSError) as error:
        return Fault(fault=f"on {host().name}: {full_disk() or error}")
    except Exception as error:
        if is_strict():
            return Fault(fault=traceback.format_exc())
        # One task that meets a bug must not end a benchmark of days.
        return failed_run(ERROR, f"internal fault: {error!r}", contestant.version, started, log=traceback.format_exc())


def _with_paths_of_the_client(measurement: Measurement, root: str) -> Measurement:
    record = Record(*measurement["record"])
    if record.detail:
        record = record._replace(detail=record.detail.replace(root, ""))
    return Measurement(record=record, log=measurement["log"].replace(root, ""))


def _copy_of(path: str, verifier: VerifierRequest) -> str:
    """A relative path needs no change, as the worker is in the copy of the working folder."""
    return verifier.get("root", "") + path if os.path.isabs(path) else path


def _members(verifier: VerifierRequest) -> list[Any]:
    return [_copy_of(member, verifier) if isinstance(member, str) else member for member in verifier["members"] or ()]


def _prepared(verifier: VerifierRequest) -> _Contestant:
    members = [resolve(member) for member in _members(verifier)]
    model = _copy_of(verifier["model"], verifier) if verifier["model"] else None
    options = Options(**verifier["options"], use=members or None, model=model)
    jury = jury_for(members, verifier["languages"])
    provide(filter(None, map(tool_named, verifier["needs"])), jury, options, ignore)
    for member in members:
        if absence := member.absence():
            raise UsageError("; ".join(filter(None, (absence.detail, absence.advice))))
    installed = [member for member in jury if not member.absence()]
    return _Contestant(replace(options, install=False), version_of(jury, verifier["digest"], options), installed)


def _is_unchanged(path: Path, options: Options, task: TaskRequest) -> bool:
    try:
        survey = language_of(path).survey(path, options)
    except InputError:
        return False
    return [survey.property, survey.digest] == task["survey"]


def _measured(verifier: VerifierRequest, task: TaskRequest, contestant: _Contestant, started: float) -> Reply:
    path = Path(_copy_of(task["path"], verifier))
    memory_limit = int(contestant.options.memory or task["memory"])
    wanted = None if task["property"] is None else _copy_of(task["property"], verifier)
    options = replace(contestant.options, property=wanted, memory=memory_limit, **task["question"])
    if not _is_unchanged(path, options, task):
        cause = "its files have changed since the benchmark began"
        if "root" in verifier:
            cause += ", or it names a file by an absolute path that this worker lacks"
        return Skipped(skipped=cause)
    transcript = Transcript()
    meter = EnergyMeter()
    cpu_time = 0.0
    try:
        result = verify(path, options, observer=transcript)
        cpu_time = result.cpu_time
    finally:
        energy = meter.stop(cpu_time)
    if result.runs and all(run.reason is Reason.MISSING for run in result.runs):
        return Skipped(skipped=f"on {host().name}, {result.runs[0].detail}; {result.runs[0].advice}")
    if not result.confirmed and (complaint := full_disk()):
        return Fault(fault=complaint)
    answer = _answer(result, options)
    log = transcript.text("\n".join(_heading(result)))
    if answer.verdict is Verdict.UNKNOWN and os.strerror(errno.ENOSPC) in log:
        return Skipped(skipped=f"a disk on {host().name} was full")
    record = Record(
        verdict=answer.verdict.value,
        reason=answer.reason,
        detail=answer.detail[:_DETAIL_LIMIT],
        confirmed=result.confirmed and answer.verdict is Verdict.FALSE,
        cpu_time=result.cpu_time,
        wall_time=result.wall_time,
        memory=result.memory,
        energy=energy,
        memory_limit=memory_limit,
        version=contestant.version,
        host=host().name,
        machine=host().machine,
        started=started,
    )
    return Measurement(record=record, log=log)


def _answer(result: Result, options: Options) -> _Answer:
    """Of the reasons of a jury's members, the jury has the one that comes first in `Reason`."""
    if late := late_answer(result.verdict, result.cpu_time, options.cpu_time):
        return _Answer(Verdict.UNKNOWN, TIMEOUT, late)
    runs = [run for part in result.parts.values() if part.verdict is result.verdict for run in part.runs]
    decided = [run for run in runs if run.verdict is not Verdict.UNKNOWN]
    details = {run.verifier: _detail(run) for run in decided or runs}
    is_alone = len(result.runs) == 1
    detail = "; ".join(text if is_alone else f"{name}: {text}" for name, text in details.items())
    if result.verdict is not Verdict.UNKNOWN:
        return _Answer(result.verdict, None, detail)
    reasons = [run.reason for run in runs if run.reason and run.reason is not Reason.MISSING]
    reason = min(reasons, key=list(Reason).index, default=Reason.INCONCLUSIVE)
    return _Answer(Verdict.UNKNOWN, reason.value, detail)


def _detail(run: Run) -> str:
    if run.proof:
        return run.proof.method
    if run.detail:
        return run.detail
    return "confirmed" if run.confirmed else "not confirmed"


def _heading(result: Result) -> Iterator[str]:
    """The lines that a log has before its commands."""
    yield f"{result.task}: {result.verdict.value} ({result.property_name})"
    for run in result.runs:
        subject = f"{run.verifier} on {run.property_name}" if len(result.parts) > 1 else run.verifier
        yield f"  {subject}: {run.verdict.value} after {run.cpu_time:.2f} s. {run.detail or ''}".rstrip()
        if run.proof:
            yield f"    by {run.proof.method}"
            yield from (f"    assuming: {assumption}" for assumption in run.proof.assumptions)
    yield from result.faults
    if counterexample := result.counterexample:
        if counterexample.note:
            yield f"  {counterexample.note}"
        if counterexample.location:
            yield f"  fails at {counterexample.location}"
        yield from (f"    {read.source} = {read.value}" for read in counterexample.inputs[:_SHOWN])
        yield from (f"    {step.action}" for step in counterexample.steps[-_SHOWN:] if step.action)


def serve(folder: Path) -> None:
    """Everything is imported beforehand, so that a worker's first run costs no more than its others."""
    for name in {type(language).__module__.rpartition(".")[0] for language in BUILT_IN}:
        for module in pkgutil.walk_packages(sys.modules[name].__path__, f"{name}."):
            # That module is the program of another process.
            if not module.name.endswith("backend.worker"):
                importlib.import_module(module.name)
    importlib.import_module("verijury.jury.selection")
    gc.freeze()
    measurer = Measurer()
    with (folder / "requests").open("rb") as requests, (folder / "replies").open("wb") as replies:
        for line in requests:
            try:
                reply = measurer.answer(json.loads(line))
            except Exception:
                # It arose in getting a verifier ready, so every run would meet it. A death would lose the traceback.
                reply = Fault(fault=f"internal fault: {traceback.format_exc()}")
            replies.write(json.dumps(reply).encode() + b"\n")
            replies.flush()


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
