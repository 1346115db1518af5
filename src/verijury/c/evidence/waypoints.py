"""The route of a witness in format 2.x."""

import math
import re

from verijury.c.analysis import library
from verijury.c.evidence.expressions import RESULT, constant, pure
from verijury.c.evidence.route import VALUE, Equation, Planner, Step
from verijury.c.evidence.witness import Waypoint
from verijury.c.frontend.outline import Point

_STATEMENTS = ("statement", "declaration")
_LOOPS = ("while", "for", "do")
#: For each type of waypoint, the points that it can name, and when it is evaluated there.
_MEANINGS = {
    "assumption": (_STATEMENTS, "before"),
    "branching": (("branch", "switch"), "branch"),
    "function_enter": (("call",), "enter"),
    "function_return": (("call",), "return"),
}


class WaypointPlanner(Planner):
    def add(self, waypoint: Waypoint) -> None:
        if waypoint.kind == "target":
            self._target(waypoint)
            return
        kinds, when = _MEANINGS[waypoint.kind]
        points = self._locate(waypoint, [p for p in self.near(waypoint.file, waypoint.line) if p.kind in kinds])
        text = waypoint.constraint.replace("\\return", RESULT).strip().removesuffix(";")
        value = _result(text) if when == "return" and waypoint.follow else None
        if points and value is not None and all(self.can_read(p, value) and not self._is_avoided(p) for p in points):
            self.give(waypoint, points, value)
        elif points and (test := self._test(waypoint, points[0], text)):
            # Tools round the real numbers that they write.
            self.route.covers &= not re.search(r"\d\.|\.\d|\d[eE][-+]?\d", text)
            self.route.covers &= not (when == "before" and self._may_mean_a_later_round(waypoint, points[0]))
            self.route.steps.append(Step(when, points if when == "return" else points[:1], waypoint, test))
        else:
            self.route.leave_out(waypoint)

    def _may_mean_a_later_round(self, waypoint: Waypoint, statement: Point) -> bool:
        """An assumption on a loop is checked before the loop. A tool may mean its head, which each round reaches."""
        if statement.construct not in _LOOPS:
            return False
        start, end = statement.whole
        last = next((step for step in reversed(self.route.steps) if step.origin.follow), None)
        return bool(waypoint.follow and last and any(start <= point.anchor < end for point in last.points))

    def _is_avoided(self, point: Point) -> bool:
        for step in reversed(self.route.steps):
            if step.origin.follow or point in step.points:
                return not step.origin.follow
        return False

    def _locate(self, waypoint: Waypoint, candidates: list[Point]) -> tuple[Point, ...]:
        """The point that the waypoint names. Tools are loose with columns, so failing that, the likely ones."""
        columns = [self._column(point, waypoint) for point in candidates]
        if waypoint.column and waypoint.column in columns:
            return (candidates[columns.index(waypoint.column)],)
        inputs = [point for point in candidates if point.function.startswith(library.NONDET)]
        likely = inputs if waypoint.kind == "function_return" and inputs else candidates
        if waypoint.column is None and all(columns) and (likely is candidates or likely == candidates[:1]):
            return tuple(candidates[:1])
        self.route.covers &= likely == candidates and not (waypoint.column and any(columns))
        later = [p for p in likely if (self.places.position(p.whole[0]).column or 0) >= (waypoint.column or 0)]
        return self.loosely(later or likely)

    def _column(self, point: Point, waypoint: Waypoint) -> int | None:
        position = self.places.position(point.whole[0] if waypoint.kind == "target" else point.anchor)
        return position.column if position.line == waypoint.line else None

    def _test(self, waypoint: Waypoint, point: Point, text: str) -> str | None:
        if waypoint.kind == "function_enter":
            return "1"
        if point.kind == "branch":
            return {"true": VALUE, "false": f"!{VALUE}"}.get(text.lower())
        if point.kind == "switch" and text == "default":
            if point.cases is None:
                return None
            return " && ".join([*(f"{VALUE} != (__typeof__({VALUE}))({case})" for case in point.cases), "1"])
        if point.kind == "switch":
            return pure(f"{RESULT} == ({text})", self.program, VALUE) if isinstance(constant(text), int) else None
        return pure(text, self.program, VALUE if point.kind == "call" else None)

    def _target(self, waypoint: Waypoint) -> None:
        """It should name the call of the error function. Tools also name its body, or a statement that leads to it."""
        near, direct = self.near(waypoint.file, waypoint.line), self.error_calls(waypoint)
        error = self.program.functions.get(self.program.error_function)
        spans = self.places.spans(waypoint.file, waypoint.line)
        calls = [point for point in near if point.kind == "call" and not point.function.startswith(library.NONDET)]
        named = self._named(waypoint, calls)
        if direct and (not named or named[0] in direct):
            self.route.targets = tuple(named or direct)
            self.route.covers &= bool(named) or calls == direct
        elif not (error and any(start < error.end and error.start < end for start, end in spans)):
            around = [
                [p for p in near if p.kind in _STATEMENTS and p.span[0] <= c.anchor < p.span[1]] for c in named or calls
            ]
            simple = [found[-1] for found in around if found and not found[-1].construct]
            self.route.callers = tuple(dict.fromkeys(simple))
            self.route.covers &= len(simple) == len(around)
            if not simple:
                self.route.leave_out(waypoint)

    def _named(self, waypoint: Waypoint, calls: list[Point]) -> list[Point]:
        return [call for call in calls if waypoint.column and self._column(call, waypoint) == waypoint.column]


def _result(constraint: str) -> int | float | None:
    """The one value that a constraint on a result allows."""
    if "".join(constraint.split()) == f"{RESULT}!={RESULT}":
        return math.nan
    equation = Equation.of(constraint)
    return equation.value if equation and equation.left == RESULT and not equation.is_assignment else None
