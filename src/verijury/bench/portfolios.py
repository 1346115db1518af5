"""What a portfolio would have done, going by its members' own runs."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from verijury.bench.rows import TIMEOUT, Category, Row, Setup
from verijury.bench.table import Column, Table
from verijury.core.verdict import Verdict

_SIMULATED = Setup("simulated")


class Turn(NamedTuple):
    """Without `seconds`, a member shares what is left with the others that have none."""

    name: str
    seconds: float | None = None


class _Result(NamedTuple):
    """How a portfolio ends on one task."""

    #: The member's run whose answer stands.
    answer: Row | None
    #: Whether a member ran out of time.
    was_stopped: bool
    cpu_time: float
    wall_time: float


def sequential(table: Table, turns: Sequence[Turn], budget: float) -> Column:
    """Each member runs until it ends or its slice does. The first answer stands, right or wrong."""
    # From each turn on: the seconds that slices take, and how many members share the rest.
    reserved = [sum(turn.seconds or 0 for turn in turns[index:]) for index in range(len(turns))]
    sharing = [sum(turn.seconds is None for turn in turns[index:]) for index in range(len(turns))]

    def result(cells: Sequence[Row | None]) -> _Result:
        cpu = wall = 0.0
        was_stopped = False
        for index, (turn, cell) in enumerate(zip(turns, cells, strict=True)):
            left = budget - cpu
            share = max(0.0, left - reserved[index]) / sharing[index] if turn.seconds is None else turn.seconds
            needed = duration(cell)
            spent = min(needed, share, left)
            cpu += spent
            wall += spent * _pace(cell)
            if spent < needed:
                was_stopped = True
            elif cell and cell.answered:
                return _Result(cell, was_stopped, cpu, wall)
        return _Result(None, was_stopped, cpu, wall)

    return [_cell(cells, result(cells)) for cells in zip(*(table.columns[turn.name] for turn in turns), strict=True)]


def parallel(table: Table, names: Sequence[str], budget: float, wall_limit: float = math.inf) -> Column:
    """Each member has a processor, and all draw on one CPU budget. The first answer stands, right or wrong."""

    def result(cells: Sequence[Row | None]) -> _Result:
        paces = list(map(_pace, cells))
        wall_ends = sorted((duration(cell) * paces[index], index) for index, cell in enumerate(cells))
        # The CPU time that the running members use in each second of wall time.
        rate = sum(1 / pace for pace in paces)
        cpu = wall = 0.0
        was_stopped = False
        for end, index in wall_ends:
            deadline = min(wall_limit, wall + (budget - cpu) / rate)
            was_stopped = end > deadline
            reached = min(end, deadline)
            cpu += (reached - wall) * rate
            wall = reached
            if was_stopped:
                break
            if (cell := cells[index]) and cell.answered:
                return _Result(cell, was_stopped, cpu, wall)
            rate -= 1 / paces[index]
        return _Result(None, was_stopped, cpu, wall)

    return [_cell(cells, result(cells)) for cells in zip(*(table.columns[name] for name in names), strict=True)]


def duration(cell: Row | None) -> float:
    """The CPU time after which a run ends by itself. One that timed out or was not measured never does."""
    return math.inf if cell is None or cell.cpu_time is None or cell.reason == TIMEOUT else cell.cpu_time


def _pace(cell: Row | None) -> float:
    """Wall time for each second of CPU time. The bounds keep it, and its inverse, from 0."""
    if cell and cell.wall_time and cell.cpu_time:
        return min(max(cell.wall_time / cell.cpu_time, 1e-3), 1e3)
    return 1.0


def _cell(cells: Sequence[Row | None], result: _Result) -> Row | None:
    """None if no member has a run on the task."""
    run = result.answer or next(filter(None, cells), None)
    if run is None:
        return None
    row = Row(run.task, run.property_name, _SIMULATED, Verdict.UNKNOWN, Category.UNSOLVED, run.expected)
    row.cpu_time = result.cpu_time
    row.wall_time = result.wall_time
    if result.answer:
        row.verdict = run.verdict
        row.category = run.category
        row.confirmed = run.confirmed
    elif result.was_stopped:
        row.reason = TIMEOUT
    return row
