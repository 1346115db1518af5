"""Verifying one task."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from verijury.app.auto import auto
from verijury.app.registry import chosen_verifiers, language_of
from verijury.app.result import Result
from verijury.compose import strategies
from verijury.compose.juror import Juror, undecided_run
from verijury.core.actor import Actor, Context, metered
from verijury.core.budget import Budget
from verijury.core.errors import InstallError
from verijury.core.events import Notice, Observer, ignore
from verijury.core.language import Question, Verifier
from verijury.core.options import Options, parse_size
from verijury.core.outcome import Outcome, Run
from verijury.core.verdict import Reason, Undecided
from verijury.process.pool import scratch_folder
from verijury.tools.catalogue import find, missing

#: What is installed when a jury has no prover.
_FIRST_PROVER = "cbmc"


def verify(
    task: str | os.PathLike[str], options: Options | None = None, *, observer: Observer = ignore, **changes: Any
) -> Result:
    """Put a task to the jury. Keyword arguments are fields of `Options`, and override those of `options`.

    Raises `InputError` or `UsageError` if nothing could be verified. A missing, broken or slow verifier is
    never an error: it is a run with the verdict `unknown`.
    """
    options = replace(options or Options(), **changes)
    path = Path(task)
    language = language_of(path)
    verifiers = chosen_verifiers(language, options)
    question = language.ask(path, options)
    if options.install:
        _provide(question, verifiers, observer)
    if options.logs is not None:
        from verijury.app.logs import LogKeeper

        observer = LogKeeper(Path(options.logs), path, observer)
    budget = Budget(options.time, options.cpu_time or math.inf, _memory_limit(options))
    with scratch_folder() as scratch, metered(budget):
        runs = _consult(question, verifiers, options, scratch, Context.of(budget, observer))
    return Result(
        runs,
        task=os.fspath(task),
        property_name=question.property,
        cpu_time=budget.cpu_time,
        wall_time=budget.wall_time,
        memory=budget.peak_memory,
    )


def _provide(question: Question[Any], verifiers: Sequence[Verifier[Any]], observer: Observer) -> None:
    """Install what a first run lacks. If that fails, the jury goes on without."""
    provers = [verifier.tool for verifier in verifiers if verifier.proves]
    wanted = {name: f"This task needs {name}" for name in question.needs if not find(name)}
    if _FIRST_PROVER in provers and not any(map(find, provers)):
        wanted[_FIRST_PROVER] = "No prover was found"
    for name, why in wanted.items():
        from verijury.app.tools import install_tool

        observer(Notice(f"{why}, so {name} will be installed (--no-install forbids this)."))
        try:
            install_tool(name, observer=observer)
        except InstallError as error:
            observer(Notice(f"Going on without it: {error}"))


def _memory_limit(options: Options) -> int:
    if options.memory is not None:
        return parse_size(options.memory)
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") * 3 // 4


def _consult(
    question: Question[Any], verifiers: Sequence[Verifier[Any]], options: Options, scratch: Path, context: Context
) -> tuple[Run, ...]:
    present = [verifier for verifier in verifiers if find(verifier.tool)]
    absent = tuple(undecided_run(v.name, missing(v.tool)) for v in verifiers if v not in present)
    try:
        with metered(context.budget):
            task = question.load(scratch, context)
    except Undecided as why:
        return tuple(undecided_run(verifier.name, why) for verifier in present) + absent
    if not present:
        return absent
    available = sorted(os.sched_getaffinity(0))
    cores = min(options.cores or len(available), len(available))
    if options.strategy == "race" and cores < min(len(present), len(available)):
        # More members than cores share that many processors. The pid spreads concurrent runs over them.
        context = context._replace(cpus=frozenset(available[(os.getpid() + i) % len(available)] for i in range(cores)))
    jury = _jury([Juror(verifier) for verifier in present], options, cores)
    outcome: Outcome = jury.act({"task": task, "outcome": Outcome()}, context)["outcome"]
    heard = {run.verifier for run in outcome.runs}
    unheard = [verifier.name for verifier in present if verifier.name not in heard and not outcome.settled]
    no_turn = Undecided(Reason.CANCELLED if context.budget.left else Reason.TIMEOUT, "it had no turn")
    return (*outcome.runs, *(undecided_run(name, no_turn) for name in unheard), *absent)


def _jury(members: Sequence[Actor], options: Options, cores: int) -> Actor:
    if options.strategy == "sequence":
        return strategies.sequence(strategies.equal_slices(members))
    if options.strategy == "race":
        return strategies.race(members)
    if options.strategy == "ensemble":
        return strategies.ensemble(members, cores)
    cpu_bound = options.cpu_time is not None and options.cpu_time <= options.time
    return auto({member.name: member for member in members}, cores, cpu_bound)
