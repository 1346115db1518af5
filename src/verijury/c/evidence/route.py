"""A witness tied to a program: what a run must do at which points, and what could not be tied."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from verijury.c.evidence.expressions import LENGTH_LIMIT, InputType, constant
from verijury.c.evidence.places import Places
from verijury.c.evidence.points import Points
from verijury.c.evidence.witness import Waypoint
from verijury.c.frontend.outline import Point
from verijury.c.task import CTask

#: In a step's test, the value of the condition or call that is watched.
VALUE = "__vj_m_value"


class Step(NamedTuple):
    """What is asked at whichever of `points` is reached.

    `when` is `input`, `before`, `after`, `branch`, `enter` or `return`. An input gets `value`; any other step has a
    C expression as its `test`. A run that fails the test leaves the witness, unless the step is `patient`.
    """

    when: str
    points: tuple[Point, ...]
    origin: Waypoint
    test: str = "1"
    value: int | float = 0
    patient: bool = False


@dataclass
class Route:
    steps: list[Step] = field(default_factory=list)
    #: The calls of the error function that count. None means all.
    targets: tuple[Point, ...] | None = None
    #: Statements of which one must be running when the program fails.
    callers: tuple[Point, ...] = ()
    #: Waypoints that are not checked.
    left_out: list[Waypoint] = field(default_factory=list)
    #: Why no run can be said to follow the witness.
    unconfirmable: str | None = None
    #: Whether every run that follows the witness also follows the steps, or for GraphML those that give inputs.
    covers: bool = True

    def leave_out(self, waypoint: Waypoint) -> None:
        self.left_out.append(waypoint)
        if waypoint.kind != "edge":
            self.misfit(waypoint)

    def misfit(self, waypoint: Waypoint) -> None:
        self.unconfirmable = self.unconfirmable or f"{waypoint} cannot be checked on this program"
        self.covers = False

    def inputs_only(self) -> "Route":
        return Route([step for step in self.steps if step.when == "input"], covers=self.covers)


class Equation(NamedTuple):
    """`left == value`, with `left` written without spaces. CBMC writes an assignment instead."""

    left: str
    value: int | float
    is_assignment: bool

    @staticmethod
    def of(text: str) -> "Equation | None":
        left, _, right = text.partition("=") if len(text) <= LENGTH_LIMIT else ("", "", "")
        value, left = constant(right.removeprefix("=")), "".join(left.split())
        is_plain = re.fullmatch(r"[\w$\\.\[\]*()]+", left.replace("->", "."))
        return Equation(left.removeprefix("("), value, right[0] != "=") if value is not None and is_plain else None


class Planner:
    """What the planners of both formats share."""

    def __init__(self, task: CTask, places: Places, points: Points) -> None:
        self.route = Route()
        self.task, self.program, self.places = task, task.program, places
        self._sites = {site.offset for site in task.sites}
        #: The points on a line of a file.
        self.near = cache(lambda file, line: self._on_line(points, file, line))

    def _on_line(self, points: Points, file: str | None, line: int) -> list[Point]:
        near = points.near(self.places.spans(file, line))
        return [p for p in near if any(self.places.is_at(at, file, line) for at in (p.anchor, p.whole[0]))]

    def loosely(self, candidates: list[Point]) -> tuple[Point, ...]:
        self.route.covers &= len(candidates) < 2
        return tuple(candidates)

    def can_read(self, point: Point, value: int | float) -> bool:
        kind = InputType.of(point.function, self.task.compiler.data_model)
        return point.span[0] in self._sites and kind is not None and kind.can_equal(value)

    def give(self, waypoint: Waypoint, sites: tuple[Point, ...], value: int | float) -> None:
        kinds = [InputType.of(site.function, self.task.compiler.data_model) for site in sites]
        self.route.covers &= all(kind and kind.is_only(value) for kind in kinds)
        self.route.steps.append(Step("input", sites, waypoint, value=value))

    def error_calls(self, waypoint: Waypoint) -> list[Point]:
        return [p for p in self.near(waypoint.file, waypoint.line) if p.function == self.program.error_function]
