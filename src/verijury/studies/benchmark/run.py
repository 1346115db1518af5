"""Running verifiers on tasks into a store."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from time import time as now
from typing import Any

from verijury.app.members import resolve
from verijury.bench.campaign import Campaign, Planned, versions_of
from verijury.bench.jobs import Job, Request, Runner
from verijury.bench.local import InProcess, LocalPool, jobs_that_fit
from verijury.bench.machine import failed_run
from verijury.bench.reserve import writing
from verijury.bench.rows import ERROR
from verijury.bench.store import Key
from verijury.core.errors import UsageError
from verijury.core.events import Notice, Observer, ignore
from verijury.core.options import Scope, parse_size
from verijury.core.verdict import Reason
from verijury.registry.languages import DEFAULT, REGISTERED, Options, language_of
from verijury.registry.tools import provide
from verijury.studies.benchmark.contestants import Contestant, contestants
from verijury.studies.benchmark.juries import jury_for
from verijury.studies.benchmark.task_set import Listed, register, task_set
from verijury.tools.tool import Tool

_WORKER = "verijury.studies.benchmark.measure"
_JOB_LIMIT, _REPEAT_LIMIT = 1_000, 10_000
#: The options that make one setup another. Those of the languages have the scope `SETUP`.
_SETTINGS = ("time", "cpu_time", "memory", "cores", "isolation", "seed")
Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


@dataclass(frozen=True)
class Benchmarked:
    """Of `total` runs, `earlier` were in the store, `made` were added, and `skipped` could not be made."""

    store: str
    total: int
    earlier: int
    made: int
    skipped: int

    def to_json(self) -> dict[str, Any]:
        return {"format": 1, **asdict(self)}


def benchmark(
    tasks: Paths,
    store: str | os.PathLike[str],
    *,
    repeat: int = 1,
    jobs: int | None = None,
    scheduler: str | None = None,
    shard: str | None = None,
    label: str | None = None,
    retry: str | None = None,
    observer: Observer = ignore,
    **changes: Any,
) -> Benchmarked:
    """Make the runs that the store lacks. The arguments are the flags of `verijury bench`, and fields of `Options`.

    Raises `UsageError` or `InputError` before any run, and `StoreError` or `BenchError` if it has to stop.
    """
    for name, value, most in (("repeat", repeat, _REPEAT_LIMIT), ("jobs", jobs, _JOB_LIMIT)):
        if value is not None and not (isinstance(value, int) and 1 <= value <= most):
            raise UsageError(f"{name} must be a whole number from 1 to {most:,}, not {value!r}")
    if scheduler is not None and (jobs or changes.get("logs")):
        raise UsageError("--jobs and --logs are for this machine; on a cluster, each thread of a worker makes one run")
    reasons, known = [word.strip() for word in retry.split(",")] if retry else [], [ERROR, *(r.value for r in Reason)]
    if not set(reasons) <= set(known):
        raise UsageError(f"--retry takes reasons among {', '.join(known)}; not {retry!r}")
    given = {key: value for key, value in changes.items() if value is not None}
    if Options(**given).describes_a_project() or given.get("cache"):
        raise UsageError("a benchmark's tasks are whole programs of one file, and are never answered from the cache")
    if any(given.get(key) for key in ("explain", "learn", "profile")):
        raise UsageError("a benchmark explains and learns nothing; `verijury profile` reads its store")
    chosen = contestants(Options(**given))
    words = [os.fspath(word) for word in ([tasks] if isinstance(tasks, str | os.PathLike) else tasks)]
    found = task_set(words, Options(**given), shard)
    options = _completed(found.limits | given)
    if options.strategy != "auto" and not any(one.strategy for one in chosen):
        found.notes.append("Each verifier runs alone. --strategy is for juries, which are written A+B.")
    for note in found.notes:
        observer(Notice(note))
    needs = {need for task in found.tasks for need in task.survey.needs}
    languages = sorted({language_of(task.path).name for task in found.tasks if task.error is None}) or [DEFAULT.name]
    requests = [_request(one, options, needs) | {"languages": languages} for one in chosen]
    total = len(found.tasks) * len(chosen) * repeat
    with writing(Path(store)) as keeper:
        if scheduler is None:
            _provide_here(chosen, needs, languages, options, observer)
        with closing(_runner(chosen, languages, options, jobs, scheduler, observer)) as runner:
            columns = [Job(request, None, one.files) for request, one in zip(requests, chosen, strict=True)]
            versions = versions_of(runner, columns)
            with keeper.store.transaction():
                numbered = register(keeper.store, found.tasks)
                setups = [
                    keeper.store.setup_id(one.name, version, _settings(one, options, label))
                    for one, version in zip(chosen, versions, strict=True)
                ]
                keeper.store.forget({number for number, _ in numbered}, setups, reasons)
            present = keeper.store.keys()

            def plan() -> Iterator[Planned]:
                for repetition in range(1, repeat + 1):
                    for task, (number, name) in zip(found.tasks, numbered, strict=True):
                        for column, setup, version in zip(columns, setups, versions, strict=True):
                            if (key := Key(number, setup, repetition)) not in present:
                                job = (
                                    _job(column, task, version)
                                    if task.error is None
                                    else partial(_unread, task.error, version)
                                )
                                yield Planned(key, name, column.verifier["name"], task.survey.expected, job)

            numbers = {number for number, _ in numbered}
            earlier = sum(task in numbers and setup in setups and nth <= repeat for task, setup, nth in present)
            if earlier:
                observer(Notice(f"{earlier:,} of {total:,} runs are already in {os.fspath(store)}."))
            if earlier and isinstance(runner, InProcess):
                observer(Notice("A change to a verifier that is a Python object is not seen; a label sets it apart."))
            campaign = Campaign(runner, keeper, observer, total, earlier)
            campaign.run(plan())
    return Benchmarked(os.fspath(store), total, earlier, campaign.stored, campaign.skipped)


def _completed(given: dict[str, Any]) -> Options:
    """A run has one core, and enough wall time to use its CPU time."""
    options = Options(**given)
    wall = options.time if "time" in given else max(options.time, 2 * (options.cpu_time or 0))
    cpu, memory = options.cpu_time and float(options.cpu_time), options.memory and parse_size(options.memory)
    return replace(options, time=float(wall), cpu_time=cpu, cores=options.cores or 1, memory=memory)


def _settings(contestant: Contestant, options: Options, label: str | None) -> dict[str, object]:
    """Those at their default are left out, so that an option of a later version does not make a new setup."""
    plain = Options()
    chosen = {
        key: value for key in _SETTINGS if (value := getattr(options, key)) != getattr(plain, key) or key == "time"
    }
    chosen |= options.given(Scope.SETUP)
    return chosen | {key: value for key, value in (("strategy", contestant.strategy), ("label", label)) if value}


def _request(contestant: Contestant, options: Options, needs: set[Tool]) -> Request:
    fields = {key: getattr(options, key) for key in (*_SETTINGS, "install", "allow_unsandboxed")}
    fields |= options.given(Scope.SETUP)
    fields |= {"strategy": contestant.strategy or "auto", "logs": options.logs and os.fspath(options.logs)}
    name, members, digest = contestant.name, contestant.members, contestant.digest
    return {
        "name": name,
        "members": members,
        "digest": digest,
        "options": fields,
        "needs": sorted(need.name for need in needs),
        "model": contestant.model,
    }


def _job(column: Job, task: Listed, version: str) -> Job:
    wanted = task.options.property
    about = {
        "path": str(task.path),
        "property": wanted and os.fspath(wanted),
        "question": task.options.given(Scope.QUESTION),
    }
    terms = {"survey": [task.survey.property, task.survey.digest], "version": version}
    return Job(column.verifier, about | terms, column.files + task.survey.files)


def _unread(error: str, version: str) -> dict[str, Any]:
    return failed_run(ERROR, error, version, now())


def _provide_here(
    chosen: Sequence[Contestant], needs: set[Tool], languages: list[str], options: Options, observer: Observer
) -> None:
    """Workers would install what is missing too, but nobody would see it."""
    if options.isolation == "benchexec":
        from verijury.process.isolation_check import check_isolation

        check_isolation()
    for contestant in chosen:
        members = [resolve(member) for member in contestant.members or ()]
        provide(needs, jury_for(members, languages), options, observer)


def _runner(
    chosen: Sequence[Contestant],
    languages: list[str],
    options: Options,
    jobs: int | None,
    scheduler: str | None,
    observer: Observer,
) -> Runner:
    has_objects = any(not isinstance(member, str) for one in chosen for member in one.members or ())
    if has_objects and (scheduler is not None or (jobs or 1) > 1):
        raise UsageError("a verifier that is a Python object runs in this process; for more, name it as FILE.py:NAME")
    has_own_language = any(language.name in languages for language in REGISTERED)
    if has_own_language and (scheduler is not None or (jobs or 1) > 1):
        raise UsageError("a language from `register_language` runs in this process; for more, give it an entry point")
    if has_objects or has_own_language:
        from verijury.studies.benchmark.measure import Measurer

        return InProcess(Measurer().answer)
    if scheduler is not None:
        from verijury.bench.cluster import Cluster

        return Cluster(_WORKER, scheduler, observer)
    cores = min(options.cores or 1, len(os.sched_getaffinity(0)))
    return LocalPool(_WORKER, jobs or jobs_that_fit(cores, int(options.memory or 0)), cores)
