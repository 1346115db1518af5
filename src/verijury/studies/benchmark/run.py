"""Running verifiers on tasks into a store."""

import os
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from time import time as now
from typing import Any, NamedTuple

from verijury.app.members import resolve
from verijury.bench.campaign import Campaign, Planned, versions_of
from verijury.bench.jobs import Job, Runner
from verijury.bench.local import InProcess, LocalPool, jobs_that_fit
from verijury.bench.machine import failed_run
from verijury.bench.messages import Reply, TaskRequest, VerifierRequest
from verijury.bench.reserve import Keeper, writing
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
from verijury.studies.benchmark.task_set import Listed, Registered, register, task_set
from verijury.tools.tool import Tool

_WORKER = "verijury.studies.benchmark.measure"
_JOB_LIMIT = 1_000
_REPEAT_LIMIT = 10_000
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


class _Column(NamedTuple):
    """A contestant with its version and its number in the store. `job` has no task."""

    job: Job
    version: str
    setup: int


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
    retried_reasons = _reasons(retry)
    given = {key: value for key, value in changes.items() if value is not None}
    given_options = Options(**given)
    _check_fit(given_options)
    chosen = contestants(given_options)
    words = [os.fspath(tasks)] if isinstance(tasks, str | os.PathLike) else [os.fspath(word) for word in tasks]
    listed, limits, notes = task_set(words, given_options, shard)
    options = _completed(limits | given)
    if options.strategy != "auto" and not any(contestant.strategy for contestant in chosen):
        notes.append("Each verifier runs alone. --strategy is for juries, which are written A+B.")
    for note in notes:
        observer(Notice(note))

    needs = {need for task in listed for need in task.survey.needs}
    languages = sorted({language_of(task.path).name for task in listed if task.error is None}) or [DEFAULT.name]
    version_jobs = [_version_job(contestant, options, needs, languages) for contestant in chosen]
    with writing(Path(store)) as keeper:
        if scheduler is None:
            _provide_here(chosen, needs, languages, options, observer)
        with closing(_runner(chosen, languages, options, jobs, scheduler, observer)) as runner:
            versions = versions_of(runner, version_jobs)
            with keeper.store.transaction():
                registered = register(keeper.store, listed)
                setups = [
                    keeper.store.setup_id(contestant.name, version, _settings(contestant, options, label))
                    for contestant, version in zip(chosen, versions, strict=True)
                ]
                keeper.store.remove_runs({task.number for task in registered}, setups, retried_reasons)
            columns = list(map(_Column, version_jobs, versions, setups))
            return _fill(os.fspath(store), keeper, runner, registered, columns, repeat, observer)


def _reasons(retry: str | None) -> list[str]:
    reasons = [word.strip() for word in retry.split(",")] if retry else []
    known = [ERROR, *(reason.value for reason in Reason)]
    if not set(reasons) <= set(known):
        raise UsageError(f"--retry takes reasons among {', '.join(known)}; not {retry!r}")
    return reasons


def _check_fit(options: Options) -> None:
    if options.describes_a_project() or options.cache:
        raise UsageError("a benchmark's tasks are whole programs of one file, and are never answered from the cache")
    if options.explain or options.learn or options.profile:
        raise UsageError("a benchmark explains and learns nothing; `verijury profile` reads its store")


def _fill(
    store: str,
    keeper: Keeper,
    runner: Runner,
    tasks: Sequence[Registered],
    columns: Sequence[_Column],
    repeat: int,
    observer: Observer,
) -> Benchmarked:
    """Make the runs that the store lacks."""
    present = keeper.store.keys()
    numbers = {task.number for task in tasks}
    setups = {column.setup for column in columns}
    total = len(tasks) * len(columns) * repeat
    earlier = sum(task in numbers and setup in setups and repetition <= repeat for task, setup, repetition in present)
    if earlier:
        observer(Notice(f"{earlier:,} of {total:,} runs are already in {store}."))
        if isinstance(runner, InProcess):
            observer(Notice("A change to a verifier that is a Python object is not seen; a label sets it apart."))
    campaign = Campaign(runner, keeper, observer, total, earlier)
    campaign.run(_plan(tasks, columns, repeat, present))
    return Benchmarked(store, total, earlier, campaign.stored, campaign.skipped)


def _plan(
    tasks: Sequence[Registered], columns: Sequence[_Column], repeat: int, present: Set[tuple[int, int, int]]
) -> Iterator[Planned]:
    """Every task has its first run before any has its second."""
    for repetition in range(1, repeat + 1):
        for task, number, name in tasks:
            for column in columns:
                key = Key(number, column.setup, repetition)
                if key not in present:
                    job = _job(column, task) if task.error is None else partial(_unread, task.error, column.version)
                    yield Planned(key, name, column.job.verifier["name"], task.survey.expected, job)


def _completed(given: dict[str, Any]) -> Options:
    """A run has one core, and enough wall time to use its CPU time.

    Each limit gets one spelling, so that 60 and 60.0, or 1GB and 1000MB, are one setup.
    """
    options = Options(**given)
    wall = options.time if "time" in given else max(options.time, 2 * (options.cpu_time or 0))
    return replace(
        options,
        time=float(wall),
        cpu_time=float(options.cpu_time) if options.cpu_time else None,
        cores=options.cores or 1,
        memory=parse_size(options.memory) if options.memory else None,
    )


def _settings(contestant: Contestant, options: Options, label: str | None) -> dict[str, object]:
    """Those at their default are left out, so that an option of a later version does not make a new setup."""
    defaults = Options()
    settings = {key: getattr(options, key) for key in _SETTINGS if getattr(options, key) != getattr(defaults, key)}
    settings["time"] = options.time
    settings |= options.given(Scope.SETUP)
    if contestant.strategy:
        settings["strategy"] = contestant.strategy
    if label:
        settings["label"] = label
    return settings


def _version_job(contestant: Contestant, options: Options, needs: set[Tool], languages: list[str]) -> Job:
    fields = {key: getattr(options, key) for key in (*_SETTINGS, "install", "allow_unsandboxed")}
    fields |= options.given(Scope.SETUP)
    fields["strategy"] = contestant.strategy or "auto"
    fields["logs"] = os.fspath(options.logs) if options.logs else None
    verifier = VerifierRequest(
        name=contestant.name,
        members=contestant.members,
        digest=contestant.descriptions.digest,
        options=fields,
        needs=sorted(need.name for need in needs),
        model=contestant.model,
        languages=languages,
    )
    return Job(verifier, None, contestant.descriptions.files)


def _job(column: _Column, task: Listed) -> Job:
    request = TaskRequest(
        path=str(task.path),
        property=None if task.options.property is None else os.fspath(task.options.property),
        question=task.options.given(Scope.QUESTION),
        survey=[task.survey.property, task.survey.digest],
        version=column.version,
    )
    return Job(column.job.verifier, request, column.job.files + task.survey.files)


def _unread(error: str, version: str) -> Reply:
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
    needs_workers = scheduler is not None or (jobs or 1) > 1
    has_objects = any(not isinstance(member, str) for contestant in chosen for member in contestant.members or ())
    if has_objects and needs_workers:
        raise UsageError("a verifier that is a Python object runs in this process; for more, name it as FILE.py:NAME")
    has_own_language = any(language.name in languages for language in REGISTERED)
    if has_own_language and needs_workers:
        raise UsageError("a language from `register_language` runs in this process; for more, give it an entry point")
    if has_objects or has_own_language:
        from verijury.studies.benchmark.measure import Measurer

        return InProcess(Measurer().answer)
    if scheduler is not None:
        from verijury.bench.cluster import Cluster

        return Cluster(_WORKER, scheduler, observer)
    cores = min(options.cores or 1, len(os.sched_getaffinity(0)))
    return LocalPool(_WORKER, jobs or jobs_that_fit(cores, int(options.memory or 0)), cores)
