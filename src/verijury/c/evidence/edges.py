"""The route of a GraphML witness. An edge names a line and no more, so only what is unambiguous there is checked."""

import re

from verijury.c.analysis import library
from verijury.c.analysis.lexer import NAME, names_in
from verijury.c.evidence.expressions import RESULT, pure
from verijury.c.evidence.route import VALUE, Equation, Planner, Step
from verijury.c.evidence.witness import Waypoint
from verijury.c.frontend.outline import Point

_CBMC_RESULT = re.compile(r"return_value_+?(__VERIFIER_nondet_\w+?)(?:\$\d+)?")
_SUBSCRIPT = re.compile(r"\[[^][]*\]")
#: In an assumption. Tools print addresses and real numbers in ways that a run would not match.
_BEYOND_INTEGERS = re.compile(r"[\[.]|->|(?:^|[^\w\s)&])\s*[*&](?!&)|\b(?:float|double)\b")


class EdgePlanner(Planner):
    #: Whether an edge has passed that no step gives an input for.
    _has_skipped = False

    def add(self, edge: Waypoint) -> None:
        # An edge in another file is in a tool's model of the C library.
        if not edge.line or (edge.foreign and not self.places.includes(edge.file)):
            self._has_skipped = True
            if not edge.line and edge.constraint:
                self.route.leave_out(edge)
            return
        near = self.near(edge.file, edge.line)
        rest = self._inputs(edge, near, [part.strip() for part in edge.constraint.split(";") if part.strip()])
        branches = [point for point in near if point.kind in ("branch", "switch")]
        unchecked = self._branch(edge, branches[0], near, rest) if len(branches) == 1 else self._store(edge, near, rest)
        if unchecked or (edge.control is not None and len(branches) != 1):
            self.route.leave_out(edge)
        reads_nothing = edge.function.startswith(library.NONDET) and not any(
            step.origin is edge for step in self.route.steps[-1:]
        )
        if (reads_nothing and RESULT in edge.constraint) or not self.places.spans(edge.file, edge.line):
            self.route.misfit(edge)
        self.route.targets = tuple(self.error_calls(edge)) or None

    def _inputs(self, edge: Waypoint, near: list[Point], parts: list[str]) -> list[str]:
        """Add a step for each assumption that gives an input, and return the others."""
        equations = {part: equation for part in parts if (equation := Equation.of(part))}
        found = {part: sites for part in equations if (sites := self._sites_of(edge, near, equations, part))}
        last = self.route.steps[-1] if self.route.steps else None
        results = [equations[part].value for part in found if _is_result(equations[part])]
        if last and last.when == "input" and last.origin.line == edge.line and _tells_a_result(last.origin):
            results.append(last.value)
        for part in sorted(found, key=lambda part: found[part][0].anchor):
            # A tool may give a result, and then the variable that got it.
            if _is_result(equations[part]) or equations[part].value not in results:
                self.give(edge, self.loosely(found[part]), equations[part].value)
                # After an edge that is not watched, a site may be reached before the witness means it to be.
                self.route.covers &= not self._has_skipped or all(site.once for site in found[part])
                self.route.covers &= _is_result(equations[part]) or self._is_set_once(edge, equations[part].left)
        self._has_skipped |= not found
        return [part for part in parts if part not in found]

    def _is_set_once(self, edge: Waypoint, target: str) -> bool:
        """Whether the variable surely still holds the input after the edge: the line does nothing else."""
        near = self.near(edge.file, edge.line)
        statements = [point.contents for point in near if point.kind != "call" and not point.construct]
        if len(near) != 2 or len(statements) != 1:
            return False
        return statements[0].stores == 1 and statements[0].names.count(re.findall(NAME, target)[0]) == 1

    def _sites_of(self, edge: Waypoint, near: list[Point], equations: dict[str, Equation], part: str) -> list[Point]:
        left, value, _ = equations[part]
        sites = [point for point in near if point.kind == "call" and self.can_read(point, value)]
        if _is_result(equations[part]):
            # CBMC names the caller as the function whose result it gives.
            function = named[1] if (named := _CBMC_RESULT.fullmatch(left)) else edge.function
            is_caller = any(self.program.location(site.anchor).function == function for site in sites)
            return [site for site in sites if site.function == function or not function or is_caller]
        if same := [site for site in sites if site.sets == (left,)]:
            return same
        # `a[2] == 7` is taken for `a[i] = ...` if the edge tells of no other element.
        shape = _SUBSCRIPT.sub("[]", left)
        is_alone = sum(_SUBSCRIPT.sub("[]", other.left) == shape for other in equations.values()) == 1
        alike = [site for site in sites if is_alone and any(_has_shape(target, shape) for target in site.sets)]
        self.route.covers &= not alike
        return alike

    def _branch(self, edge: Waypoint, branch: Point, near: list[Point], parts: list[str]) -> bool:
        """Watch a simple condition, with the assumptions on its variables. Says whether something is unchecked."""
        condition = branch.contents
        if branch.kind != "branch" or condition.has_choices:
            return bool(parts) or edge.control is not None
        # The line of a `for` has its step too, and that of a `do` may have its body.
        is_steady = branch.construct not in ("for", "do") and not any(point.sets for point in near)
        is_steady &= condition.is_on_integers and not condition.stores
        tests = self._tests(parts, set(condition.names) if is_steady else set())
        way = [] if edge.control is None else [VALUE if edge.control else f"!{VALUE}"]
        if way or tests:
            self.route.steps.append(Step("branch", (branch,), edge, " && ".join(way + tests), patient=not edge.binding))
        return len(tests) < len(parts)

    def _store(self, edge: Waypoint, near: list[Point], parts: list[str]) -> bool:
        """Watch what the line's only statement stores. Says whether something is unchecked."""
        others = [point for point in near if not point.function.startswith(library.NONDET)]
        is_simple = len(others) == 1 and others[0].in_list and bool(others[0].sets)
        is_simple = is_simple and others[0].contents.is_on_integers
        if tests := self._tests(parts, set(others[0].sets) if is_simple else set()):
            self.route.steps.append(Step("after", (others[0],), edge, " && ".join(tests), patient=True))
        return len(tests) < len(parts)

    def _tests(self, parts: list[str], variables: set[str]) -> list[str]:
        """The assumptions about nothing but those variables. CBMC's assignments are often wrong, and are not pure."""
        about = [part for part in parts if variables and set() < names_in(part[:3000], 0, 3000) <= variables]
        tests = (pure(part, self.program) for part in about if not _BEYOND_INTEGERS.search(part[:3000]))
        return [f"({test})" for test in tests if test]


def _has_shape(target: str, shape: str) -> bool:
    """Whether it is an element of that shape whose index is no number."""
    return _SUBSCRIPT.sub("[]", target) == shape and bool(re.search(r"\[\D", target))


def _is_result(equation: Equation) -> bool:
    return equation.left == RESULT or bool(_CBMC_RESULT.fullmatch(equation.left))


def _tells_a_result(edge: Waypoint) -> bool:
    return edge.constraint.lstrip().startswith((RESULT, "return_value"))
