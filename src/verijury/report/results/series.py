"""What the plots show, for the page and for files alike."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

from verijury.bench.rows import Category
from verijury.bench.summary import Json
from verijury.bench.table import Column

#: A curve is thinned to about so many points, which no screen or printer tells from all.
_POINTS = 600
#: Colours that most colour-blind readers can tell apart, then others.
COLOURS = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9",
    "#7b52ab", "#8c6d31", "#a3a800", "#e7298a", "#17a5a5", "#7f7f7f",
)  # fmt: skip
#: Of more verifiers than there are colours, so many are plotted.
_PLOTTED = 8
Curve = list[tuple[int, float]]


class Resource(NamedTuple):
    title: str
    short: str
    unit: str
    size: float = 1

    def scaled(self, value: float | None) -> float | None:
        return None if value is None else value / self.size


RESOURCES = {
    "cpu_time": Resource("CPU time", "CPU", "s"),
    "wall_time": Resource("Wall time", "Wall", "s"),
    "memory": Resource("Memory", "Memory", "MB", 1e6),
    "energy": Resource("Energy", "Energy", "J"),
}


class Axis(NamedTuple):
    """One of a parallel-coordinates plot, with a value for each verifier. Lower is better."""

    title: str
    values: list[float | None]


def plotted(names: list[str]) -> list[str]:
    return names if len(names) <= len(COLOURS) else names[:_PLOTTED]


def is_scored(summary: Json) -> bool:
    """Whether plots go by the score. They count solved tasks if most answers have no label or no verdict."""
    best = summary["virtual_best"]
    return bool(best["correct_proofs"] + best["correct_alarms"] > best["solved"] / 2)


def quantile_curves(column: Column, *, by_score: bool) -> dict[str, Curve]:
    """By resource. A point says that the runs which need at most y score x. Wrong answers count from the start."""
    if by_score:
        counting = [cell for cell in column if cell and cell.category is Category.CORRECT]
        gains = [cell.score for cell in counting]
        start = sum(cell.score for cell in column if cell and cell.category is Category.WRONG)
    else:
        counting = [cell for cell in column if cell and cell.solved]
        gains = [1] * len(counting)
        start = 0
    curves: dict[str, Curve] = {}
    for key, resource in RESOURCES.items():
        costs = list(map(attrgetter(key), counting))
        if not costs or None in costs:
            curves[key] = []
            continue
        cheapest_first = sorted(range(len(costs)), key=costs.__getitem__)
        sums = list(accumulate(map(gains.__getitem__, cheapest_first), initial=start))
        heights = list(map(costs.__getitem__, cheapest_first))
        # The point at the start is as high as the cheapest run.
        heights.insert(0, heights[0])
        curves[key] = [(sums[place], heights[place] / resource.size) for place in _thinned(heights)]
    return curves


def _thinned(heights: list[float]) -> Iterator[int]:
    """The places of the points that show: some at even steps, the last, and each that rises by 3%."""
    step = len(heights) // _POINTS + 1
    last = len(heights) - 1
    place = 0
    while place < last:
        yield place
        place = bisect_right(heights, 1.03 * heights[place], lo=place, hi=min(place + step, last))
    yield place


def coordinates(summary: Json, names: list[str]) -> list[Axis]:
    tallies = [summary["verifiers"][name] for name in names]
    axes = []
    if any(tally["wrong"] for tally in tallies):
        axes.append(Axis("Wrong answers", [tally["wrong"] for tally in tallies]))
    axes.append(Axis("Unsolved tasks", [summary["tasks"] - tally["solved"] for tally in tallies]))
    for key, resource in RESOURCES.items():
        if is_scored(summary):
            per = "point"
            costs = [tally["per_point"][key] for tally in tallies]
        else:
            per = "solved task"
            costs = [
                None if tally["total"][key] is None else tally["total"][key] / tally["solved"] for tally in tallies
            ]
        if any(cost is not None for cost in costs):
            axes.append(Axis(f"{resource.title} ({resource.unit} per {per})", list(map(resource.scaled, costs))))
    return axes
