"""Seeding faults in a task, and seeing which verifier catches which."""

import hashlib
import itertools
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from verijury.app.members import check_fit, chosen_members
from verijury.core.errors import InputError, UsageError
from verijury.core.events import Notice, Observer, Progress, ignore
from verijury.core.mutation import OPERATORS, Edit, applied, drawn
from verijury.core.options import listed
from verijury.core.verdict import Undecided
from verijury.files.read import as_text
from verijury.files.write import write_file
from verijury.jury.language import Language
from verijury.jury.mutable import Mutable
from verijury.jury.session import session
from verijury.jury.verifier import Verifier
from verijury.process.memory import total_memory
from verijury.process.meter import interruptible
from verijury.registry.languages import Options, language_of
from verijury.registry.tools import provide
from verijury.studies.mutation import tally
from verijury.studies.mutation.journal import Journal
from verijury.studies.mutation.results import STATUSES, Change, Draft, Mutant, Original, SetAside, Study, Trial
from verijury.studies.mutation.trials import READING_SECONDS, Trials

AUTO = "auto"
_LIMITS = {"count": 100_000, "seeds": 1_000, "jobs": 1_000}
#: The jury of each column, by its name.
_Columns = dict[str, list[Verifier[Any]]]
#: The edits of each mutant, in the order in which they are tried.
_Drawing = Iterator[tuple[Edit, ...]]


def mutate(
    task: str | os.PathLike[str],
    *,
    count: int = 50,
    order: int | None = None,
    operators: str | Sequence[str] | None = None,
    assertions: bool = False,
    seeds: int = 1,
    output: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    observer: Observer = ignore,
    **changes: Any,
) -> Study:
    """What `verijury mutate --json` prints. The arguments are its flags, and fields of `Options`.

    Raises `InputError` or `UsageError`.
    """
    jobs = len(os.sched_getaffinity(0)) if jobs is None else jobs
    for name, value in (("count", count), ("seeds", seeds), ("jobs", jobs)):
        if not (isinstance(value, int) and 1 <= value <= _LIMITS[name]):
            raise UsageError(f"{name} must be a whole number from 1 to {_LIMITS[name]:,}, not {value!r}")
    if order not in (None, 1, 2):
        raise UsageError(f"a mutant has 1 or 2 changes, not {order!r}")
    limits: dict[str, Any] = {
        "cores": 1,
        "time": 2 * changes["cpu_time"] if changes.get("cpu_time") else 5,
        "memory": total_memory() * 3 // 4 // jobs,
    }
    options = Options(**(limits | changes))
    path = Path(task)
    language = language_of(path)
    with session(replace(options, time=READING_SECONDS, cpu_time=None), path, ignore) as context:
        try:
            with interruptible(context.budget):
                subject = language.mutable(path, options, assertions)
                drawing = drawn(_edits(subject, operators), (order,) if order else (1, 2), options.seed)
        except Undecided as undecided:
            raise InputError(f"its mutants could not be listed: {undecided.detail}", str(path)) from None
    columns = _columns(language, subject, options, observer)
    folder = None if output is None else Path(output)
    trials = Trials(language, subject, options, Journal(folder), _digest_of_files(language, path, options))
    with ThreadPoolExecutor(jobs) as pool:
        experiment = _Experiment(subject, trials, columns, options.seed, seeds, pool, observer)
        try:
            return experiment.run(os.fspath(task), drawing, count, folder)
        except BaseException:
            trials.stop()
            pool.shutdown(cancel_futures=True)
            raise


def _edits(subject: Mutable, operators: str | Sequence[str] | None) -> list[Edit]:
    known = {name.upper(): name for name in OPERATORS}
    words = [word.strip() for names in listed(operators or OPERATORS) for word in names.split(",")]
    if unknown := [word for word in words if word.upper() not in known]:
        raise UsageError(f"the operators are {', '.join(OPERATORS)}; {unknown[0]!r} is not one")
    wanted = {known[word.upper()] for word in words}
    edits = [edit for edit in subject.edits() if edit.operator in wanted]
    if not edits:
        raise InputError("there is no place where the operators apply", str(subject.file))
    return edits


def _columns(language: Language[Any], subject: Mutable, options: Options, observer: Observer) -> _Columns:
    """Each verifier alone, and `auto` where it is named. Without names, all that are installed."""
    use = options.use.split(",") if isinstance(options.use, str) else options.use
    has_auto = False
    if isinstance(use, list | tuple):
        has_auto = AUTO in use
        use = [member for member in use if member != AUTO]
    members = [] if has_auto and not use else chosen_members(language, replace(options, use=use))
    jury = language.default_jury() if has_auto else []
    needs = {need for question in subject.ask(subject.text) for need in question.needs}
    provide(needs, members + jury, options, observer)
    columns: _Columns = {}
    for member in members:
        check_fit(language, [member], subject.file)
        absence = member.absence()
        if not absence:
            columns[member.name] = [member]
        elif use is None:
            observer(Notice(f"Going on without {member.name}: {absence.detail}."))
        else:
            raise UsageError("; ".join(filter(None, (absence.detail, absence.advice))))
    if has_auto:
        columns[AUTO] = jury
    return columns


def _digest_of_files(language: Language[Any], path: Path, options: Options) -> str:
    """Changes with the task's other files, so that a journal answers only for the same task."""
    linked = [language.survey(Path(file), Options()).digest for file in listed(options.link)]
    return " ".join([language.survey(path, options).digest, *linked])


class _Experiment:
    """A column that cannot prove is a random search. It gets `seeds` tries at each fault, from `seed` on."""

    def __init__(
        self,
        subject: Mutable,
        trials: Trials,
        columns: _Columns,
        seed: int,
        seeds: int,
        pool: Executor,
        observer: Observer,
    ) -> None:
        self._subject = subject
        self._trials = trials
        self._columns = columns
        self._seed = seed
        self._seeds = seeds
        self._pool = pool
        self._observer = observer
        self._searches = [name for name, jury in columns.items() if not any(member.proves for member in jury)]

    def run(self, task: str, drawing: _Drawing, count: int, folder: Path | None) -> Study:
        known_flaws = self._trials.flaws(self._subject.text)
        original = self._original()
        violated = tally.failing(original)
        studied = [name for name in tally.properties(original) if name not in violated]
        if not studied:
            cause = f"it violates {', '.join(violated)} as it stands, so a mutant shows nothing"
            raise InputError(cause, str(self._subject.file))
        kept, set_aside = self._screened(drawing, count, known_flaws)
        mutants: list[Mutant] = []
        results = self._pool.map(lambda text: self._tried(text, kept[text], studied), kept)
        for text, mutant in zip(kept, results, strict=True):
            if folder:
                file = self._subject.file
                write_file(folder / f"{file.stem}-{mutant['id']}{file.suffix}", self._subject.encoded(text))
            mutants.append(mutant)
            self._observer(Progress("mutate", f"[{len(mutants)}/{len(kept)}] {mutant['id']}: {mutant['status']}"))
        everything: list[Mutant | SetAside] = [*mutants, *set_aside]
        statuses = Counter[str](mutant["status"] for mutant in everything)
        disagreements = tally.disagreements("original", original)
        for mutant in mutants:
            disagreements += tally.disagreements(mutant["id"], mutant["verifiers"])
        return Study(
            format=1,
            task=task,
            seed=self._seed,
            seeds=self._seeds,
            original=Original(violated=violated, verifiers=original, status=tally.judged(original, studied)["status"]),
            counts={status: statuses[status] for status in STATUSES},
            verifiers=tally.by_verifier(mutants, original, juries=[AUTO]),
            operators=tally.by_operator(everything),
            reliability={name: tally.reliability(mutants, name) for name in self._searches},
            disagreements=disagreements,
            mutants=mutants,
            set_aside=set_aside,
        )

    def _original(self) -> dict[str, Trial]:
        def tried(jury: list[Verifier[Any]]) -> Trial:
            return self._trials.run(self._subject.text, jury, self._seed)

        return dict(zip(self._columns, self._pool.map(tried, self._columns.values()), strict=True))

    def _screened(
        self, drawing: _Drawing, count: int, known_flaws: list[str]
    ) -> tuple[dict[str, tuple[Edit, ...]], list[SetAside]]:
        """The first `count` distinct texts without a new flaw, and the mutants that were set aside on the way."""
        kept: dict[str, tuple[Edit, ...]] = {}
        set_aside: list[SetAside] = []
        seen = {self._subject.text}
        # The search ends even if nearly every mutant has a flaw.
        most_set_aside = 20 * count + 100
        while len(set_aside) < most_set_aside:
            batch = {
                applied(self._subject.text, edits): edits for edits in itertools.islice(drawing, count - len(kept))
            }
            if not batch:
                break
            texts = [text for text in batch if text not in seen]
            seen.update(texts)
            for text, flaws in zip(texts, self._pool.map(self._trials.flaws, texts), strict=True):
                if new_flaws := [flaw for flaw in flaws if flaw not in known_flaws]:
                    set_aside.append({**self._draft(text, batch[text]), "status": "set-aside", "reason": new_flaws[0]})
                else:
                    kept[text] = batch[text]
            self._observer(Progress("mutate", f"{len(kept)} mutants, and {len(set_aside)} set aside"))
        return kept, set_aside

    def _tried(self, text: str, edits: Sequence[Edit], studied: list[str]) -> Mutant:
        trials = {name: self._trials.run(text, jury, self._seed) for name, jury in self._columns.items()}
        judgement = tally.judged(trials, studied)
        finds = {}
        if violated := judgement["violated"]:
            for name in self._searches:
                other_seeds = range(self._seed + 1, self._seed + self._seeds)
                retrials = [self._trials.run(text, self._columns[name], seed, violated) for seed in other_seeds]
                finds[name] = sum(tally.catches(trial, violated) for trial in [trials[name], *retrials])
        return {**self._draft(text, edits), **judgement, "found": finds}

    def _draft(self, text: str, edits: Sequence[Edit]) -> Draft:
        content = self._subject.encoded(text)
        old_lines = as_text(self._subject.encoded(self._subject.text)).split("\n")
        new_lines = as_text(content).split("\n")
        lines = enumerate(zip(old_lines, new_lines, strict=True), 1)
        return Draft(
            id=hashlib.sha256(content).hexdigest()[:8],
            operators=[edit.operator for edit in edits],
            diff=[Change(line=number, before=old, after=new) for number, (old, new) in lines if old != new],
        )
