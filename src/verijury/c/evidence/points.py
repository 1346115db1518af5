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
    """The front end is asked for the points when they are first needed."""

    def __init__(self, task: CTask, context: Context) -> None:
        self._task = task
        self._context = context
        #: What the front end could not read, once it has been asked. The program then has no points.
        self.obstacle: str | None = None

    @lazy
    def outline(self) -> Outline:
        arguments = (live_text(self._task.program), self._task.compiler.data_model)
        try:
            outline = Outline(*query("frontend.importer.points.outline", arguments, self._context))
        except Refused as refusal:
            self.obstacle = self._task.program.describe(refusal.finding)
            return Outline(points=[], addressed_functions=[], pointer_names=[])
        return outline._replace(points=[_point(fields) for fields in outline.points])

    @lazy
    def _by_offset(self) -> list[tuple[int, int]]:
        """The anchor and the start of each point, each with the point's index."""
        points = enumerate(self.outline.points)
        return sorted((offset, index) for index, point in points for offset in (point.anchor, start_of(point)))

    def near(self, spans: Iterable[Span]) -> list[Point]:
        """The points that are anchored in the spans or that start there, in the order of their anchors."""
        indices: set[int] = set()
        for start, end in spans:
            first = bisect_left(self._by_offset, (start, 0))
            last = bisect_left(self._by_offset, (end, 0))
            indices.update(index for _, index in self._by_offset[first:last])
        return [self.outline.points[index] for index in sorted(indices)]

    def calls_of(self, function: str) -> list[Point]:
        return [point for point in self.outline.points if point.function == function]


def start_of(point: Point) -> int:
    """Where its whole construct starts. For a call that is the function's name, by which an input site goes too."""
    start, _ = point.whole
    return start


def is_anchored_in(point: Point, span: Span) -> bool:
    start, end = span
    return start <= point.anchor < end


def _point(fields: Sequence[Any]) -> Point:
    """JSON has no tuples, and a point must be hashable."""
    point = Point._make(map(_as_tuples, fields))
    return point._replace(contents=Contents(*point.contents))


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value
