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
from dataclasses import replace
from pathlib import Path
from typing import Any

from verijury.app.members import resolve
from verijury.app.result import Result
from verijury.app.verify import verify
from verijury.bench.jobs import Reply, Request
from verijury.bench.logs import Transcript
from verijury.bench.machine import failed_run, full_disk, host
from verijury.bench.rows import ERROR, TIMEOUT, late_answer
from verijury.bench.store import Record
from verijury.core.actor import Context
from verijury.core.budget import Budget
from verijury.core.errors import InputError, UsageError, VerijuryError
from verijury.core.events import ignore
from verijury.core.faults import is_strict
from verijury.core.verdict import Reason, Verdict
from verijury.jury.verifier import Verifier
from verijury.process.energy import EnergyMeter
from verijury.registry.languages import BUILT_IN, Options, language_of
from verijury.registry.tools import provide, tool_named
from verijury.studies.benchmark.contestants import described
from verijury.studies.benchmark.juries import jury_for
from verijury.studies.versions import version_of

_DETAIL_LIMIT = 1_000


class Measurer:
    """Paths in a request are those of the machine that it comes from. Its `root` is where their copies are."""

    def __init__(self) -> None:
        self._ready: dict[str, tuple[Options, str, list[Verifier[Any]]]] = {}

    def answer(self, request: Request) -> Reply:
        verifier, task = request["verifier"], request.get("task")
        try:
            if verifier["name"] not in self._ready:
                self._ready[verifier["name"]] = _prepared(verifier)
        except (VerijuryError, OSError) as error:
            return {"fault": f"{verifier['name']} cannot run on {host()[0]}: {error}"}
        options, version, present = self._ready[verifier["name"]]
        if not task:
            return {"version": version}
        if task["version"] != version:
            return {"skipped": f"a worker on {host()[0]} has {version}, not {task['version']}"}
        # The last run may have ended what a member keeps running.
        for member in present:
            member.warm_up(Context.of(Budget(wall=60)))
        started = time.time()
        try:
            words = [_copy_of(one, verifier) for one in verifier["members"] or () if isinstance(one, str)]
            if verifier["digest"] and described(words)[1] != verifier["digest"]:
                return {"skipped": "its description has changed since the benchmark began"}
            reply = _measured(task, options, version, started)
        except InputError as error:
            reply = failed_run(ERROR, str(error), version, started)
        except (VerijuryError, OSError) as error:
            return {"fault": f"on {host()[0]}: {full_disk() or error}"}
        except Exception as error:
            if is_strict():
                return {"fault": traceback.format_exc()}
            # One task that meets a bug must not end a benchmark of days.
            reply = failed_run(ERROR, f"internal fault: {error!r}", version, started) | {"log": traceback.format_exc()}
        if "record" in reply and (root := task.get("root")):
            detail = (record := reply["record"]).detail
            reply = {
                "record": record._replace(detail=detail and detail.replace(root, "")),
                "log": reply["log"].replace(root, ""),
            }
        return reply


def _copy_of(path: str, request: Request) -> str:
    """A relative path needs no change, as the worker is in the copy of the working folder."""
    return f"{request.get('root', '')}{path}" if os.path.isabs(path) else path


def _prepared(verifier: Request) -> tuple[Options, str, list[Verifier[Any]]]:
    named = verifier["members"]
    members = named and [resolve(_copy_of(one, verifier) if isinstance(one, str) else one) for one in named]
    model = verifier.get("model")
    options = Options(**verifier["options"], use=members, model=model and _copy_of(model, verifier))
    jury = jury_for(members, verifier["languages"])
    provide(filter(None, map(tool_named, verifier["needs"])), jury, options, ignore)
    for member in members or ():
        if why := member.absence():
            raise UsageError("; ".join(filter(None, (why.detail, why.advice))))
    present = [one for one in jury if not one.absence()]
    return replace(options, install=False), version_of(jury, verifier["digest"], options), present


def _measured(task: Request, options: Options, version: str, started: float) -> Reply:
    path = Path(_copy_of(task["path"], task))
    memory = int(options.memory or task["memory"])
    wanted = task["property"] and _copy_of(task["property"], task)
    options = replace(options, property=wanted, memory=memory, **task["question"])
    try:
        survey = language_of(path).survey(path, options)
        is_same = [survey.property, survey.digest] == task["survey"]
    except InputError:
        is_same = False
    if not is_same:
        elsewhere = ", or it names a file by an absolute path that this worker lacks" * ("root" in task)
        return {"skipped": f"its files have changed since the benchmark began{elsewhere}"}
    transcript, meter, cpu_time = Transcript(), EnergyMeter(), 0.0
    try:
        result = verify(path, options, observer=transcript)
        cpu_time = result.cpu_time
    finally:
        energy = meter.stop(cpu_time)
    if result.runs and all(run.reason is Reason.MISSING for run in result.runs):
        return {"skipped": f"on {host()[0]}, {result.runs[0].detail}; {result.runs[0].advice}"}
    if not result.confirmed and (complaint := full_disk()):
        return {"fault": complaint}
    verdict, reason, detail = _answer(result, options)
    log = transcript.text(_heading(result))
    if verdict is Verdict.UNKNOWN and os.strerror(errno.ENOSPC) in log:
        return {"skipped": f"a disk on {host()[0]} was full"}
    costs = (result.cpu_time, result.wall_time, result.memory, energy, memory)
    is_confirmed = result.confirmed and verdict is Verdict.FALSE
    record = Record(verdict.value, reason, detail[:_DETAIL_LIMIT], is_confirmed, *costs, version, *host(), started)
    return {"record": record, "log": log}


def _answer(result: Result, options: Options) -> tuple[Verdict, str | None, str]:
    """A jury that gives up has the most telling of its members' reasons."""
    if late := late_answer(result.verdict, result.cpu_time, options.cpu_time):
        return Verdict.UNKNOWN, TIMEOUT, late
    runs = [run for part in result.parts.values() if part.verdict is result.verdict for run in part.runs]
    telling = [run for run in runs if run.verdict is not Verdict.UNKNOWN] or runs
    said = {
        run.verifier: run.proof.method
        if run.proof
        else run.detail or ("confirmed" if run.confirmed else "not confirmed")
        for run in telling
    }
    is_alone = len(result.runs) == 1
    detail = "; ".join(text if is_alone else f"{name}: {text}" for name, text in said.items())
    if result.verdict is not Verdict.UNKNOWN:
        return result.verdict, None, detail
    reasons = [run.reason for run in runs if run.reason and run.reason is not Reason.MISSING]
    reason = min(reasons, key=list(Reason).index, default=Reason.INCONCLUSIVE)
    return Verdict.UNKNOWN, reason.value, detail


def _heading(result: Result) -> str:
    lines = [f"{result.task}: {result.verdict.value} ({result.property_name})"]
    for run in result.runs:
        about = f" on {run.property_name}" * (len(result.parts) > 1)
        lines.append(
            f"  {run.verifier}{about}: {run.verdict.value} after {run.cpu_time:.2f} s. {run.detail or ''}".rstrip()
        )
        lines += (
            [f"    by {run.proof.method}", *(f"    assuming: {one}" for one in run.proof.assumptions)]
            if run.proof
            else []
        )
    lines += result.faults
    if found := result.counterexample:
        lines += [f"  {found.note}"] if found.note else []
        lines += [f"  fails at {found.location}"] if found.location else []
        lines += [f"    {one.source} = {one.value}" for one in found.inputs[:20]]
        lines += [f"    {step.action}" for step in found.steps[-20:] if step.action]
    return "\n".join(lines)


def serve(folder: Path) -> None:
    """Everything is imported beforehand, so that a worker's first run costs no more than its others."""
    for name in {type(language).__module__.rpartition(".")[0] for language in BUILT_IN}:
        for module in pkgutil.walk_packages(sys.modules[name].__path__, f"{name}."):
            if not module.name.endswith("backend.worker"):
                importlib.import_module(module.name)
    importlib.import_module("verijury.jury.selection")
    gc.freeze()
    measurer = Measurer()
    with (folder / "requests").open("rb") as requests, (folder / "replies").open("wb") as replies:
        for line in requests:
            replies.write(json.dumps(measurer.answer(json.loads(line))).encode() + b"\n")
            replies.flush()


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
