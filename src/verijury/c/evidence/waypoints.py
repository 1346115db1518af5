"""The route of a witness in format 2.x."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from verijury.c.evidence.expressions import RESULT, constant, pure
from verijury.c.evidence.points import is_anchored_in, start_of
from verijury.c.evidence.route import VALUE, Equation, Planner, Step, When, is_input_call
from verijury.c.evidence.witness import Waypoint, WaypointType
from verijury.c.frontend.outline import Point

_STATEMENTS = ("statement", "declaration")
_LOOPS = ("while", "for", "do")
_REAL_NUMBER = re.compile(r"\d\.|\.\d|\d[eE][-+]?\d")
_TESTS_OF_A_BRANCH = {"true": VALUE, "false": f"!{VALUE}"}


class _Meaning(NamedTuple):
    """The kinds of point that a type of waypoint can name, and when it is evaluated there."""

    kinds: tuple[str, ...]
    when: When


_MEANINGS = {
    WaypointType.ASSUMPTION: _Meaning(_STATEMENTS, When.BEFORE),
    WaypointType.BRANCHING: _Meaning(("branch", "switch"), When.BRANCH),
    WaypointType.FUNCTION_ENTER: _Meaning(("call",), When.ENTER),
    WaypointType.FUNCTION_RETURN: _Meaning(("call",), When.RETURN),
}


class WaypointPlanner(Planner):
    def add(self, waypoint: Waypoint) -> None:
        if waypoint.type is WaypointType.TARGET:
            self._add_target(waypoint)
            return
        kinds, when = _MEANINGS[waypoint.type]
        points = self._locate(waypoint, [point for point in self.points_on_line(waypoint) if point.kind in kinds])
        constraint = waypoint.constraint.replace("\\return", RESULT).strip().removesuffix(";")
        value = _only_result(constraint) if when is When.RETURN and waypoint.is_followed else None
        if not points:
            self.route.leave_out(waypoint)
        elif value is not None and all(self.can_read(call, value) and not self._is_avoided(call) for call in points):
            self.give_input(waypoint, points, value)
        else:
            self._add_test(waypoint, when, points, constraint)

    def _add_test(self, waypoint: Waypoint, when: When, points: tuple[Point, ...], constraint: str) -> None:
        test = self._test(waypoint, points[0], constraint)
        if not test:
            self.route.leave_out(waypoint)
            return
        # Tools round the real numbers that they write.
        if _REAL_NUMBER.search(constraint):
            self.route.covers_witness = False
        if when is When.BEFORE and self._may_mean_a_later_round(waypoint, points[0]):
            self.route.covers_witness = False
        self.route.steps.append(Step(when, points if when is When.RETURN else points[:1], waypoint, test))

    def _may_mean_a_later_round(self, waypoint: Waypoint, statement: Point) -> bool:
        """An assumption on a loop is checked before the loop. A tool may mean its head, which each round reaches."""
        if statement.construct not in _LOOPS or not waypoint.is_followed:
            return False
        for step in reversed(self.route.steps):
            if step.origin.is_followed:
                return any(is_anchored_in(point, statement.whole) for point in step.points)
        return False

    def _is_avoided(self, point: Point) -> bool:
        """Whether the current segment has a waypoint to avoid there."""
        for step in reversed(self.route.steps):
            if step.origin.is_followed:
                break
            if point in step.points:
                return True
        return False

    def _locate(self, waypoint: Waypoint, candidates: list[Point]) -> tuple[Point, ...]:
        """The candidate that the waypoint names. Tools are loose with columns, so failing that, the likely ones."""
        columns = [self._column(point, waypoint) for point in candidates]
        if waypoint.column and waypoint.column in columns:
            return (candidates[columns.index(waypoint.column)],)
        inputs = list(filter(is_input_call, candidates))
        prefers_inputs = waypoint.type is WaypointType.FUNCTION_RETURN and bool(inputs)
        # Without a column the format means the first candidate of the line. But a tool may mean the line's input.
        if waypoint.column is None and all(columns) and (not prefers_inputs or inputs == candidates[:1]):
            return tuple(candidates[:1])
        likely = inputs if prefers_inputs else candidates
        has_a_wrong_column = waypoint.column is not None and any(columns)
        if likely != candidates or has_a_wrong_column:
            self.route.covers_witness = False
        from_its_column = [point for point in likely if self._starts_from(point, waypoint.column or 0)]
        return self.any_of(from_its_column or likely)

    def _starts_from(self, point: Point, column: int) -> bool:
        return (self.places.position(start_of(point)).column or 0) >= column

    def _column(self, point: Point, waypoint: Waypoint) -> int | None:
        """The column by which the waypoint would name the point, if that is on its line."""
        position = self.places.position(start_of(point) if waypoint.type is WaypointType.TARGET else point.anchor)
        return position.column if position.line == waypoint.line else None

    def _test(self, waypoint: Waypoint, point: Point, constraint: str) -> str | None:
        """The constraint as C, or None if it cannot be checked."""
        if waypoint.type is WaypointType.FUNCTION_ENTER:
            return "1"
        if point.kind == "branch":
            return _TESTS_OF_A_BRANCH.get(constraint.lower())
        if point.kind == "switch":
            return self._test_of_a_switch(point, constraint)
        return pure(constraint, self.program, VALUE if point.kind == "call" else None)

    def _test_of_a_switch(self, switch: Point, label: str) -> str | None:
        if label == "default" and switch.cases is not None:
            differences = [f"{VALUE} != (__typeof__({VALUE}))({case})" for case in switch.cases]
            return " && ".join([*differences, "1"])
        if isinstance(constant(label), int):
            return pure(f"{RESULT} == ({label})", self.program, VALUE)
        return None

    def _add_target(self, target: Waypoint) -> None:
        """It should name the call of the error function. Tools also name its body, or a statement that leads to it."""
        calls = [point for point in self.points_on_line(target) if point.kind == "call" and not is_input_call(point)]
        at_its_column = [call for call in calls if target.column and self._column(call, target) == target.column]
        error_calls = self.error_calls(target)
        if at_its_column and at_its_column[0] in error_calls:
            self.route.targets = tuple(at_its_column)
        elif error_calls and not at_its_column:
            self.route.targets = tuple(error_calls)
            if calls != error_calls:
                # The witness may mean another call of the line, which fails further down.
                self.route.covers_witness = False
        elif not self._is_in_the_error_function(target):
            self._add_callers(target, at_its_column or calls)

    def _is_in_the_error_function(self, target: Waypoint) -> bool:
        error = self.program.functions.get(self.program.error_function)
        spans = self.places.spans(target.file, target.line)
        return error is not None and any(start < error.end and error.start < end for start, end in spans)

    def _add_callers(self, target: Waypoint, calls: Sequence[Point]) -> None:
        """The program must fail while the statement of one of the calls runs."""
        statements = [point for point in self.points_on_line(target) if point.kind in _STATEMENTS]
        callers = []
        for call in calls:
            around = [statement for statement in statements if is_anchored_in(call, statement.span)]
            # A call in the condition of an `if` or a loop has no statement of its own.
            if around and not around[-1].construct:
                callers.append(around[-1])
            else:
                self.route.covers_witness = False
        self.route.callers = tuple(dict.fromkeys(callers))
        if not callers:
            self.route.leave_out(target)


def _only_result(constraint: str) -> int | float | None:
    """The one value that a constraint on a result allows."""
    if "".join(constraint.split()) == f"{RESULT}!={RESULT}":
        return math.nan
    equation = Equation.of(constraint)
    if equation and equation.left == RESULT and not equation.is_assignment:
        return equation.value
    return None
