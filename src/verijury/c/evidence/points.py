"""The points of a program that a waypoint can name: statements, branches and calls."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import Any

from verijury.c.frontend.outline import Contents, Outline, Point, Span
from verijury.c.queries import Refused, live_text, query
from verijury.c.task import CTask
from verijury.core.actor import Context
from verijury.core.lazy import lazy


class Points:
    """The front end is asked for them when they are first needed."""

    def __init__(self, task: CTask, context: Context) -> None:
        self._task, self._context = task, context
        #: What the front end could not read, once it has been asked. The program then has no points.
        self.obstacle: str | None = None

    @lazy
    def outline(self) -> Outline:
        arguments = (live_text(self._task.program), self._task.compiler.data_model)
        try:
            found = Outline(*query("frontend.importer.points.outline", arguments, self._context))
        except Refused as refusal:
            self.obstacle = self._task.program.describe(refusal.finding)
            return Outline([], [], [])
        return found._replace(points=[_point(fields) for fields in found.points])

    @lazy
    def _by_offset(self) -> list[tuple[int, int]]:
        """The anchor and the start of each point, with its place among the points."""
        return sorted((at, n) for n, point in enumerate(self.outline.points) for at in (point.anchor, point.whole[0]))

    def near(self, spans: Iterable[Span]) -> list[Point]:
        """Those that are anchored in the spans or that start there, in the order of their anchors."""
        numbers: set[int] = set()
        for start, end in spans:
            first, last = bisect_left(self._by_offset, (start, 0)), bisect_left(self._by_offset, (end, 0))
            numbers.update(number for _, number in self._by_offset[first:last])
        return [self.outline.points[number] for number in sorted(numbers)]

    def calls_of(self, function: str) -> list[Point]:
        return [point for point in self.outline.points if point.function == function]


def _point(fields: Sequence[Any]) -> Point:
    """JSON has no tuples, and a point must be hashable."""
    point = Point._make(map(_as_tuples, fields))
    return point._replace(contents=Contents(*point.contents))


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value
