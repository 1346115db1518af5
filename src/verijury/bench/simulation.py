"""What-if questions, answered from a table without running anything."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from verijury.bench import baselines
from verijury.bench.limits import NO_LIMIT, guessed_in_reading, highest_limit
from verijury.bench.portfolios import Turn, parallel, sequential
from verijury.bench.relations import FORMAT
from verijury.bench.rows import TIMEOUT, Row
from verijury.bench.summary import Json, standings, tally
from verijury.bench.table import Column, Table
from verijury.core.errors import UsageError

#: Subsets are listed up to this size, unless another is asked for.
_LARGEST = 20
_SLICE = re.compile(r"(?P<name>.+):\s*(?P<number>\d{0,12}\.?\d+)\s*(?P<unit>%|s)?")


class _Budget(NamedTuple):
    """The CPU time for each task."""

    seconds: float
    #: False if the table shows no limit, and the budget only has to be large enough.
    is_limit: bool = True
    is_guessed: bool = False
    note: str | None = None


class _Portfolio(NamedTuple):
    figures: Json
    column: Column


def simulate(
    table: Table,
    *,
    sequences: Sequence[str] = (),
    parallels: Sequence[str] = (),
    cpu_time: float | None = None,
    time: float | None = None,
    subsets: int | None = None,
    against: str | None = None,
) -> Json:
    """Everything that `verijury simulate --json` prints. The arguments are its flags."""
    for name, value in (("CPU time", cpu_time), ("time", time), ("the size of subsets", subsets)):
        if value is not None and not 0 < value < math.inf:
            raise UsageError(f"{name} must be a number above 0, not {value!r}")
    real_runs = None
    if against is not None:
        if len(sequences) + len(parallels) != 1 or len(table.setups) < 2:
            raise UsageError("--against compares one portfolio with a real run, so give one --sequence or --parallel")
        real_runs = dict(zip(table.tasks, table.columns[table.name_of(against)], strict=True))
        table = table.only([name for name in table.setups if name != against])
    is_timed = _is_timed(table)
    if not is_timed and (sequences or parallels or cpu_time or time):
        raise UsageError("portfolios and limits cannot be simulated, as the table has answers without a CPU time")
    # Without times, only the ratios of costs matter.
    budget = _budget(table, cpu_time) if is_timed else _Budget(1.0, is_limit=False)

    notes = list(table.notes)
    if budget.note:
        notes.append(budget.note)
    if any(None in column for column in table.columns.values()):
        notes.append("A member without a run on a task is taken to use up its time there.")
    if not is_timed:
        notes.append("The table has no times, so portfolios and the two steps are left out.")
        table = Table([replace(row, cpu_time=None) for row in table.rows], table.sources)
    elif cpu_time:
        table = Table([_within(row, cpu_time) for row in table.rows], table.sources)

    questions = _Questions(table, budget.seconds, time or math.inf, is_timed=is_timed)
    schedules = [_turns(table, text, budget) for text in sequences]
    if not cpu_time and any(_sum_of_slices(turns) > budget.seconds for turns in schedules):
        notes.append(f"A sequence whose slices add up to more than {budget.seconds:g} s is given their sum.")
    portfolios = [questions.sequence(turns, may_exceed=not cpu_time) for turns in schedules]
    portfolios += [questions.parallel(table.names_in(text)) for text in parallels]
    answer = {
        "format": FORMAT,
        "tasks": len(table.tasks),
        "cpu_limit": budget.seconds if budget.is_limit else None,
        "guessed_cpu_limit": budget.seconds if budget.is_guessed else guessed_in_reading(table),
        "virtual_best": tally(table.virtual_best()),
        **questions.winners(),
        "q": questions.two_steps(),
        "subsets": questions.subsets(subsets or _LARGEST),
        "portfolios": [portfolio.figures for portfolio in portfolios],
        "notes": notes,
    }
    if real_runs is not None:
        real = [real_runs[task] for task in table.tasks]
        answer["against"] = {"verifier": against} | _difference(portfolios[0].column, real)
    return answer


def _is_timed(table: Table) -> bool:
    has_untimed_answer = any(row.answered and row.cpu_time is None for row in table.rows)
    return not has_untimed_answer and any(row.cpu_time is not None for row in table.rows)


def _budget(table: Table, cpu_time: float | None) -> _Budget:
    limit = highest_limit(table)
    if cpu_time:
        return _Budget(cpu_time, note=limit.exceeded_note if limit and cpu_time > limit.seconds else None)
    if limit:
        return _Budget(limit.seconds, is_guessed=True, note=limit.guess_note) if limit.basis else _Budget(limit.seconds)
    if any(row.reason == TIMEOUT for row in table.rows):
        raise UsageError(NO_LIMIT)
    # Every run ended by itself. With this much, each member does so again, even in an equal share.
    ample = max(row.cpu_time or 0 for row in table.rows) * len(table.setups) or 1.0
    note = f"The table shows no CPU limit, so all members together get {ample:g} s; --cpu-limit sets it."
    return _Budget(ample, is_limit=False, is_guessed=True, note=note)


def _within(row: Row, limit: float) -> Row:
    """The run as it would have ended under a lower limit."""
    if row.cpu_time is None or row.cpu_time <= limit:
        return row
    stopped = replace(row, cpu_time=limit)
    stopped.time_out(row.detail)
    if row.wall_time:
        stopped.wall_time = row.wall_time * limit / row.cpu_time
    return stopped


def _turns(table: Table, text: str, budget: _Budget) -> list[Turn]:
    turns = []
    for member in table.split(text):
        sliced = _SLICE.fullmatch(member)
        if member in table.setups or not sliced:
            turns.append(Turn(table.name_of(member)))
            continue
        seconds = float(sliced["number"])
        if sliced["unit"] == "%":
            if not budget.is_limit:
                raise UsageError(f"{member} is a share of the limit, but {NO_LIMIT}")
            seconds *= budget.seconds / 100
        turns.append(Turn(table.name_of(sliced["name"]), seconds))
    return turns


def _sum_of_slices(turns: Sequence[Turn]) -> float:
    return sum(turn.seconds or 0 for turn in turns)


class _Questions:
    def __init__(self, table: Table, budget: float, wall_limit: float, *, is_timed: bool) -> None:
        self._table = table
        self._budget = budget
        self._wall_limit = wall_limit
        self._is_timed = is_timed
        self._names = list(standings(table))

    def sequence(self, turns: Sequence[Turn], *, may_exceed: bool = False) -> _Portfolio:
        """If it `may_exceed` the budget, it gets at least the sum of its slices."""
        budget = max(self._budget, _sum_of_slices(turns)) if may_exceed else self._budget
        column = sequential(self._table, turns, min(budget, self._wall_limit))
        members = {"members": [turn.name for turn in turns], "slices": [turn.seconds for turn in turns]}
        return _Portfolio({"kind": "sequence", **members, **tally(column)}, column)

    def parallel(self, names: Sequence[str]) -> _Portfolio:
        column = parallel(self._table, names, self._budget, self._wall_limit)
        return _Portfolio({"kind": "parallel", "members": list(names), **tally(column)}, column)

    def winners(self) -> Json:
        table = self._table
        overall = baselines.winner(table, self._names, range(len(table.tasks)), self._budget)
        tasks_by_property = defaultdict(list)
        for task, cells in enumerate(zip(*table.columns.values(), strict=True)):
            property_name = next((cell.property_name for cell in cells if cell and cell.property_name), "")
            tasks_by_property[property_name].append(task)
        winners = {}
        column: Column = []
        for property_name, tasks in tasks_by_property.items():
            winners[property_name] = baselines.winner(table, self._names, tasks, self._budget)
            column += [table.columns[winners[property_name]][task] for task in tasks]
        return {
            "winner": {"verifier": overall, **tally(table.columns[overall])},
            "winner_per_property": {"verifiers": winners, **tally(column)},
        }

    def two_steps(self) -> Json | None:
        if not self._is_timed or len(self._names) < 2:
            return None
        turns = baselines.two_steps(self._table, self._names, min(self._budget, self._wall_limit))
        return self.sequence(turns).figures

    def subsets(self, largest: int) -> list[Json]:
        return [
            {
                "size": len(subset.names),
                "members": list(subset.names),
                "solved": subset.solved,
                "exact": subset.exact,
                "sequence": self.sequence(list(map(Turn, subset.names))).figures if self._is_timed else None,
                "parallel": self.parallel(subset.names).figures if self._is_timed else None,
            }
            for subset in baselines.best_subsets(self._table, self._names, self._budget, largest)
        ]


def _difference(simulated_column: Column, real_column: Column) -> Json:
    cells = zip(simulated_column, real_column, strict=True)
    pairs = [(simulated, real) for simulated, real in cells if simulated and real]
    if not pairs:
        raise UsageError("the portfolio's members and the real run have no task in common")
    solved = [(simulated, real) for simulated, real in pairs if simulated.solved and real.solved]
    return {
        "tasks": len(pairs),
        "simulated": tally([simulated for simulated, _ in pairs]),
        "real": tally([real for _, real in pairs]),
        "differences": [
            {"task": real.task, "simulated": simulated.status, "real": real.status}
            for simulated, real in pairs
            if simulated.outcome != real.outcome
        ],
        "commonly_solved": {
            "tasks": len(solved),
            "simulated_cpu_time": math.fsum(simulated.cpu_time or 0 for simulated, _ in solved),
            "real_cpu_time": math.fsum(real.cpu_time or 0 for _, real in solved),
        },
    }
