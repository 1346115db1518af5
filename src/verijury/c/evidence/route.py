"""A witness tied to a program: what a run must do at which points, and what could not be tied."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.evidence.expressions import LENGTH_LIMIT, InputType, constant
from verijury.c.evidence.places import Places
from verijury.c.evidence.points import Points, start_of
from verijury.c.evidence.witness import Waypoint, WaypointType
from verijury.c.frontend.outline import Point
from verijury.c.task import CTask

#: In a step's test, the value of the condition or call that is watched.
VALUE = "__vj_m_value"
#: A variable, an element, a member or `\result`, with `.` in the place of `->`.
_PLAIN_OPERAND = re.compile(r"[\w$\\.\[\]*()]+")


class When(StrEnum):
    """When a step is taken at its point."""

    #: The call of an input function, which gets its result from the step.
    INPUT = "input"
    BEFORE = "before"
    AFTER = "after"
    #: Once the condition of a branch or a switch has its value.
    BRANCH = "branch"
    ENTER = "enter"
    RETURN = "return"


class Step(NamedTuple):
    """What is asked at whichever of `points` is reached."""

    when: When
    points: tuple[Point, ...]
    origin: Waypoint
    #: A C expression. An input has none.
    test: str = "1"
    #: What an input gets.
    value: int | float = 0
    #: If so, a run that fails the test may try again on a later visit. If not, that run leaves the witness.
    is_patient: bool = False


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
    #: Whether every run that follows the witness also follows the steps, or for GraphML the steps that give inputs.
    #: Only then can the steps refute the witness.
    covers_witness: bool = True

    @property
    def inputs(self) -> list[Step]:
        return [step for step in self.steps if step.when is When.INPUT]

    def leave_out(self, waypoint: Waypoint) -> None:
        """Format 2.x demands that a run passes every waypoint. An edge of GraphML may go unchecked, with a note."""
        self.left_out.append(waypoint)
        if waypoint.type is not WaypointType.EDGE:
            self.give_up_at(waypoint)

    def give_up_at(self, waypoint: Waypoint) -> None:
        """The steps can then neither confirm nor refute the witness."""
        if not self.unconfirmable:
            self.unconfirmable = f"{waypoint} cannot be checked on this program"
        self.covers_witness = False

    def inputs_only(self) -> "Route":
        return Route(self.inputs, covers_witness=self.covers_witness)


class Equation(NamedTuple):
    """`left == value`, with `left` written without spaces. CBMC writes an assignment instead."""

    left: str
    value: int | float
    is_assignment: bool

    @staticmethod
    def of(text: str) -> "Equation | None":
        if len(text) > LENGTH_LIMIT:
            return None
        left, _, right = text.partition("=")
        left = "".join(left.split())
        value = constant(right.removeprefix("="))
        if value is None or not _PLAIN_OPERAND.fullmatch(left.replace("->", ".")):
            return None
        return Equation(left.removeprefix("("), value, is_assignment=not right.startswith("="))


class Planner:
    """Makes a `route` of waypoints, one after another. This is what the planners of both formats share."""

    def __init__(self, task: CTask, places: Places, points: Points) -> None:
        self.route = Route()
        self.task = task
        self.program = task.program
        self.places = places
        self._points = points
        self._site_offsets = {site.offset for site in task.sites}
        # A long witness names the same few lines again and again.
        self._on_line = cache(self._find_on_line)

    def points_on_line(self, waypoint: Waypoint) -> list[Point]:
        return self._on_line(waypoint.file, waypoint.line)

    def _find_on_line(self, file: str | None, line: int) -> list[Point]:
        """A `#line` can give several lines of the source the same spans, so each point's own line is checked."""
        return [
            point
            for point in self._points.near(self.places.spans(file, line))
            if self.places.is_at(point.anchor, file, line) or self.places.is_at(start_of(point), file, line)
        ]

    def any_of(self, candidates: Sequence[Point]) -> tuple[Point, ...]:
        """The points of a step for which any of the candidates will do. The witness may mean only one of them."""
        if len(candidates) > 1:
            self.route.covers_witness = False
        return tuple(candidates)

    def can_read(self, point: Point, value: int | float) -> bool:
        """Whether the point is an input site whose result can equal the value."""
        input_type = InputType.of(point.function, self.task.compiler.data_model)
        return start_of(point) in self._site_offsets and input_type is not None and input_type.can_equal(value)

    def give_input(self, waypoint: Waypoint, sites: tuple[Point, ...], value: int | float) -> None:
        for site in sites:
            input_type = InputType.of(site.function, self.task.compiler.data_model)
            if input_type is None or not input_type.is_exact(value):
                self.route.covers_witness = False
        self.route.steps.append(Step(When.INPUT, sites, waypoint, value=value))

    def error_calls(self, waypoint: Waypoint) -> list[Point]:
        return [point for point in self.points_on_line(waypoint) if point.function == self.program.error_function]


def is_input_call(point: Point) -> bool:
    return point.function.startswith(library.NONDET)
