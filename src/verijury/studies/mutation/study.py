"""Seeding faults in a task, and seeing which verifier catches which."""

import hashlib
import itertools
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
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
from verijury.studies.mutation.trials import Trial, Trials

AUTO = "auto"
_LIMITS = {"count": 100_000, "seeds": 1_000, "jobs": 1_000}
_Columns = dict[str, list[Verifier[Any]]]
_Each = Callable[..., Iterator[Any]]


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
) -> dict[str, Any]:
    """What `verijury mutate --json` prints. The arguments are its flags, and fields of `Options`.

    Raises `InputError` or `UsageError`.
    """
    jobs = len(os.sched_getaffinity(0)) if jobs is None else jobs
    for name, value in (("count", count), ("seeds", seeds), ("jobs", jobs)):
        if not (isinstance(value, int) and 1 <= value <= _LIMITS[name]):
            raise UsageError(f"{name} must be a whole number from 1 to {_LIMITS[name]:,}, not {value!r}")
    if order not in (None, 1, 2):
        raise UsageError(f"a mutant has 1 or 2 changes, not {order!r}")
    limits = {
        "time": 2 * changes["cpu_time"] if changes.get("cpu_time") else 5,
        "memory": total_memory() * 3 // 4 // jobs,
    }
    options, path = Options(**{"cores": 1, **limits, **changes}), Path(task)
    language = language_of(path)
    # `time` is for each run of a verifier. Finding the places has as long as reading a mutant has.
    with session(replace(options, time=60, cpu_time=None), path, ignore) as context:
        try:
            with interruptible(context.budget):
                subject = language.mutable(path, options, assertions)
                drawing = drawn(_edits(subject, operators), (order,) if order else (1, 2), options.seed)
        except Undecided as why:
            raise InputError(f"its mutants could not be listed: {why.detail}", str(path)) from None
    columns = _columns(language, subject, options, observer)
    folder = None if output is None else Path(output)
    trials = Trials(language, subject, options, Journal(folder), _surroundings(language, path, options))
    study = _Study(subject, trials, columns, options.seed, observer)
    with ThreadPoolExecutor(jobs) as pool:
        try:
            found = study.run(drawing, count, seeds, pool.map, folder)
        except BaseException:
            trials.stop()
            pool.shutdown(cancel_futures=True)
            raise
    return {"format": 1, "task": os.fspath(task), "seed": options.seed, "seeds": seeds, **found}


def _edits(subject: Mutable, operators: str | Sequence[str] | None) -> list[Edit]:
    known = {name.upper(): name for name in OPERATORS}
    words = [word.strip() for names in listed(operators or OPERATORS) for word in names.split(",")]
    if stray := [word for word in words if word.upper() not in known]:
        raise UsageError(f"the operators are {', '.join(OPERATORS)}; {stray[0]!r} is not one")
    wanted = {known[word.upper()] for word in words}
    if not (edits := [edit for edit in subject.edits() if edit.operator in wanted]):
        raise InputError("there is no place where the operators apply", str(subject.file))
    return edits


def _columns(language: Language[Any], subject: Mutable, options: Options, observer: Observer) -> _Columns:
    """Each verifier alone, and `auto` where it is named. Without names, all that are installed."""
    use = options.use.split(",") if isinstance(options.use, str) else options.use
    has_auto = isinstance(use, list | tuple) and AUTO in use
    use = [one for one in use if one != AUTO] if isinstance(use, list | tuple) else use
    members = [] if has_auto and not use else chosen_members(language, replace(options, use=use))
    jury = language.default_jury() if has_auto else []
    provide(
        {need for question in subject.ask(subject.text) for need in question.needs}, members + jury, options, observer
    )
    columns: _Columns = {}
    for member in members:
        check_fit(language, [member], subject.file)
        if not (why := member.absence()):
            columns[member.name] = [member]
        elif use is None:
            observer(Notice(f"Going on without {member.name}: {why.detail}."))
        else:
            raise UsageError("; ".join(filter(None, (why.detail, why.advice))))
    return columns | ({AUTO: jury} if has_auto else {})


def _surroundings(language: Language[Any], path: Path, options: Options) -> str:
    """Changes with the task's other files, so that a journal answers only for the same task."""
    linked = (language.survey(Path(one), Options()).digest for one in listed(options.link))
    return " ".join([language.survey(path, options).digest, *linked])


class _Study:
    def __init__(self, subject: Mutable, trials: Trials, columns: _Columns, seed: int, observer: Observer) -> None:
        self._subject, self._trials, self._columns, self._seed = subject, trials, columns, seed
        self._observer = observer
        self._random = [name for name, jury in columns.items() if not any(one.proves for one in jury)]

    def run(
        self, drawing: Iterator[tuple[Edit, ...]], count: int, seeds: int, each: _Each, folder: Path | None
    ) -> dict[str, Any]:
        text, flaws = self._subject.text, self._trials.flaws(self._subject.text)
        runs = each(lambda jury: self._trials.run(text, jury, self._seed), self._columns.values())
        original = dict(zip(self._columns, runs, strict=True))
        broken = tally.failing(original)
        names = dict.fromkeys(name for trial in original.values() for name in trial["properties"])
        if not (sound := [name for name in names if name not in broken]):
            raise InputError(
                f"it violates {', '.join(broken)} as it stands, so a mutant shows nothing", str(self._subject.file)
            )
        kept, aside = self._screened(drawing, count, flaws, each)
        mutants = []
        for changed, found in zip(kept, each(lambda one: self._tried(one, sound, seeds), kept), strict=True):
            mutants.append(self._described(changed, kept[changed], folder) | found)
            self._observer(Progress("mutate", f"[{len(mutants)}/{len(kept)}] {mutants[-1]['id']}: {found['status']}"))
        everything = mutants + aside
        trials = [("original", original), *((one["id"], one["verifiers"]) for one in mutants)]
        reliability = {name: Counter(m["found"][name] for m in mutants if name in m["found"]) for name in self._random}
        return {
            "original": {"violated": broken, "verifiers": original, "status": tally.judged(original, sound)["status"]},
            "counts": {
                one: sum(m["status"] == one for m in everything)
                for one in ("caught", "survived", "undecided", "set-aside")
            },
            "verifiers": tally.by_verifier(mutants, original, [AUTO]),
            "operators": tally.by_operator(everything),
            "reliability": {name: {str(n): own[n] for n in sorted(own)[::-1]} for name, own in reliability.items()},
            "disagreements": [one for name, own in trials for one in tally.disagreements(name, own)],
            "mutants": mutants,
            "set_aside": aside,
        }

    def _screened(
        self, drawing: Iterator[tuple[Edit, ...]], count: int, known: list[str], each: _Each
    ) -> tuple[dict[str, tuple[Edit, ...]], list[tally.Mutant]]:
        """The first `count` distinct texts without a new flaw, and the mutants that were set aside on the way."""
        kept: dict[str, tuple[Edit, ...]] = {}
        aside: list[tally.Mutant] = []
        seen = {self._subject.text}
        while len(aside) < 20 * count + 100 and (drawn_now := list(itertools.islice(drawing, count - len(kept)))):
            batch = {text: edits for edits in drawn_now if (text := applied(self._subject.text, edits)) not in seen}
            seen |= batch.keys()
            for text, flaws in zip(batch, each(self._trials.flaws, batch), strict=True):
                if fresh := [flaw for flaw in flaws if flaw not in known]:
                    aside.append(self._described(text, batch[text], None) | {"status": "set-aside", "reason": fresh[0]})
                else:
                    kept[text] = batch[text]
            self._observer(Progress("mutate", f"{len(kept)} mutants, and {len(aside)} set aside"))
        return kept, aside

    def _tried(self, text: str, sound: list[str], seeds: int) -> tally.Mutant:
        """`found` says with how many seeds each random verifier finds a fault that is known to be there."""
        trials: dict[str, Trial] = {
            name: self._trials.run(text, jury, self._seed) for name, jury in self._columns.items()
        }
        mutant: tally.Mutant = {**tally.judged(trials, sound), "found": {}}
        for name in self._random if (broken := mutant["violated"]) else ():
            again = (self._trials.run(text, self._columns[name], self._seed + n, broken) for n in range(1, seeds))
            mutant["found"][name] = sum(tally.catches(trial, broken) for trial in (trials[name], *again))
        return mutant

    def _described(self, text: str, edits: Sequence[Edit], folder: Path | None) -> tally.Mutant:
        subject, content = self._subject, self._subject.encoded(text)
        name = hashlib.sha256(content).hexdigest()[:8]
        if folder:
            write_file(folder / f"{subject.file.stem}-{name}{subject.file.suffix}", content)
        before, after = (as_text(subject.encoded(one)).split("\n") for one in (subject.text, text))
        pairs = enumerate(zip(before, after, strict=True), 1)
        diff = [{"line": line, "before": old, "after": new} for line, (old, new) in pairs if old != new]
        return {"id": name, "operators": [edit.operator for edit in edits], "diff": diff}
