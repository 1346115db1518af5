"""Scores, counts and resources of each verifier."""

import math
from array import array
from collections.abc import Sequence
from statistics import median
from typing import Any, NamedTuple

from verijury.bench.rows import ERROR, OUT_OF_MEMORY, RESOURCES, TIMEOUT, Category, Row
from verijury.bench.table import Column, Table
from verijury.core.verdict import Reason, Verdict

Json = dict[str, Any]


class _Group(NamedTuple):
    """Cells with the same outcome. `costs` has the `RESOURCES` of each in turn, with NaN for what is not measured."""

    example: Row
    costs: "array[float]"

    @property
    def size(self) -> int:
        return len(self.costs) // len(RESOURCES)


class _Grouped(NamedTuple):
    groups: list[_Group]
    flips: int
    #: Those of the CPU times of the solved tasks that were repeated.
    variances: list[float]


def _grouped(column: Column) -> _Grouped:
    """The cells are read in one pass, as those of a large table do not stay in the processor's cache."""
    groups: dict[tuple[int, int, str | None, bool], _Group] = {}
    flips = 0
    variances = []
    for cell in filter(None, column):
        # To hash a member of an enum takes a call in Python, and to hash its id does not.
        key = (id(cell.category), id(cell.verdict), cell.reason, cell.confirmed)
        group = groups.get(key)
        if group is None:
            group = groups[key] = _Group(cell, array("d"))
        costs = (cell.cpu_time, cell.wall_time, cell.memory, cell.energy)
        group.costs.extend([math.nan if cost is None else cost for cost in costs])
        if cell.spread:
            if cell.spread.flips:
                flips += 1
            if cell.solved and cell.spread.cpu_time is not None:
                variances.append(cell.spread.cpu_time**2)
    return _Grouped(list(groups.values()), flips, variances)


def tally(column: Column) -> Json:
    """Totals and medians are over the solved tasks, and costs per point over the correct ones."""
    groups, flips, variances = _grouped(column)
    correct = _having(groups, category=Category.CORRECT)
    wrong = _having(groups, category=Category.WRONG)
    unchecked = _having(groups, category=Category.UNCHECKED)
    unsolved = _having(groups, category=Category.UNSOLVED)
    solved = correct + unchecked
    score = sum(group.example.score * group.size for group in correct + wrong)
    total, middle, per_point = {}, {}, {}
    for resource in RESOURCES:
        of_solved = _measured(solved, resource)
        of_correct = _measured(correct, resource)
        total[resource] = math.fsum(of_solved) if of_solved else None
        middle[resource] = median(of_solved) if of_solved else None
        per_point[resource] = math.fsum(of_correct) / score if of_correct and score > 0 else None
    spent = _measured(groups, "cpu_time")
    return {
        "tasks": _count(groups),
        "score": score,
        "correct": _count(correct),
        "correct_proofs": _count(correct, verdict=Verdict.TRUE),
        "correct_alarms": _count(correct, verdict=Verdict.FALSE),
        "correct_unconfirmed": _count(groups, category=Category.UNCONFIRMED),
        "wrong": _count(wrong),
        "wrong_proofs": _count(wrong, verdict=Verdict.TRUE),
        "wrong_alarms": _count(wrong, verdict=Verdict.FALSE),
        "unchecked": _count(unchecked),
        "solved": _count(solved),
        "confirmed": _count(solved, confirmed=True),
        "unknown": _count(unsolved),
        "timeouts": _count(unsolved, reason=TIMEOUT),
        "out_of_memory": _count(unsolved, reason=OUT_OF_MEMORY),
        "errors": _count(unsolved, reason=ERROR) + _count(unsolved, reason=Reason.CRASH.value),
        "flips": flips,
        "total": total,
        "median": middle,
        "per_point": per_point,
        "cpu_time_deviation": math.sqrt(math.fsum(variances)) if variances else None,
        "cpu_time_spent": math.fsum(spent) if spent else None,
    }


def _having(groups: list[_Group], **values: object) -> list[_Group]:
    """The keywords are fields of `Row`."""
    return [group for group in groups if all(getattr(group.example, name) == values[name] for name in values)]


def _count(groups: list[_Group], **values: object) -> int:
    return sum(group.size for group in _having(groups, **values))


def _measured(groups: list[_Group], resource: str) -> Sequence[float]:
    """Nothing unless every cell has it, as a sum over some would pass for the sum over all."""
    values = array("d")
    for group in groups:
        values += group.costs[RESOURCES.index(resource) :: len(RESOURCES)]
    return () if math.isnan(sum(values)) else values


def standings(table: Table) -> dict[str, Json]:
    """Each verifier's tally with its setup, best first."""
    tallies = {
        name: tally(table.columns[name])
        | {"version": setup.version or None, "cpu_limit": setup.cpu_limit, "settings": dict(setup.settings)}
        for name, setup in table.setups.items()
    }
    return {name: tallies[name] for name in sorted(tallies, key=lambda name: _rank(tallies[name]))}


def _rank(tallied: Json) -> tuple[float, ...]:
    return -tallied["score"], -tallied["solved"], tallied["total"]["cpu_time"] or 0
