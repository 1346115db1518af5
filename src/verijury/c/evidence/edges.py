"""The route of a GraphML witness. An edge names a line and no more, so only what is unambiguous there is checked."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.analysis.lexer import NAME, names_in
from verijury.c.evidence.expressions import LENGTH_LIMIT, RESULT, pure
from verijury.c.evidence.route import VALUE, Equation, Planner, Step, When, is_input_call
from verijury.c.evidence.witness import Waypoint
from verijury.c.frontend.outline import Point

#: CBMC's variable for the result of an input function.
_CBMC_RESULT = re.compile(r"return_value_+?(?P<function>__VERIFIER_nondet_\w+?)(?:\$\d+)?")
_SUBSCRIPT = re.compile(r"\[[^][]*\]")
#: In an assumption. Tools print addresses and real numbers in ways that a run would not match.
_BEYOND_INTEGERS = re.compile(r"[\[.]|->|(?:^|[^\w\s)&])\s*[*&](?!&)|\b(?:float|double)\b")


class _GivenInput(NamedTuple):
    """An assumption that gives the result of one of the `sites`."""

    equation: Equation
    sites: list[Point]


class EdgePlanner(Planner):
    #: Whether an earlier edge gave no input.
    _has_skipped_an_edge = False

    def add(self, edge: Waypoint) -> None:
        # An edge in another file is in a tool's model of the C library.
        is_in_a_model = edge.is_foreign and not self.places.includes(edge.file)
        if not edge.line or is_in_a_model:
            self._has_skipped_an_edge = True
            if not edge.line and edge.constraint:
                self.route.leave_out(edge)
            return
        assumptions = [assumption.strip() for assumption in edge.constraint.split(";") if assumption.strip()]
        on_the_state = self._add_inputs(edge, assumptions)
        branches = [point for point in self.points_on_line(edge) if point.kind in ("branch", "switch")]
        if len(branches) == 1:
            is_checked = self._add_branch(edge, branches[0], on_the_state)
        else:
            is_checked = self._add_store(edge, on_the_state) and edge.control is None
        if not is_checked:
            self.route.leave_out(edge)
        if self._gives_an_input_that_is_not_read(edge) or not self.places.spans(edge.file, edge.line):
            # The witness seems to be of another program.
            self.route.give_up_at(edge)
        # Each edge replaces the targets, so that the last edge says which calls count.
        self.route.targets = tuple(self.error_calls(edge)) or None

    def _gives_an_input_that_is_not_read(self, edge: Waypoint) -> bool:
        gives_an_input = edge.result_function.startswith(library.NONDET) and RESULT in edge.constraint
        has_a_step = bool(self.route.steps) and self.route.steps[-1].origin is edge
        return gives_an_input and not has_a_step

    def _add_inputs(self, edge: Waypoint, assumptions: list[str]) -> list[str]:
        """Add a step for each assumption that gives an input, and return the other assumptions."""
        equations = {text: equation for text in assumptions if (equation := Equation.of(text))}
        inputs = {}
        for text, equation in equations.items():
            if sites := self._sites_of(edge, equation, equations.values()):
                inputs[text] = _GivenInput(equation, sites)
        results = [equation.value for equation, _ in inputs.values() if _is_on_a_result(equation)]
        results += self._result_just_given(edge.line)
        for equation, sites in sorted(inputs.values(), key=lambda given: given.sites[0].anchor):
            # A tool may give a result, and then the variable that got it.
            if _is_on_a_result(equation) or equation.value not in results:
                self._add_input(edge, equation, sites)
        if not inputs:
            self._has_skipped_an_edge = True
        return [text for text in assumptions if text not in inputs]

    def _result_just_given(self, line: int) -> list[int | float]:
        """The value of the last step, if an edge of this line gave it as a result."""
        if not self.route.steps:
            return []
        last = self.route.steps[-1]
        is_a_result = last.origin.constraint.lstrip().startswith((RESULT, "return_value"))
        return [last.value] if last.when is When.INPUT and last.origin.line == line and is_a_result else []

    def _add_input(self, edge: Waypoint, equation: Equation, sites: list[Point]) -> None:
        self.give_input(edge, self.any_of(sites), equation.value)
        # After an edge that is not watched, a site may be reached before the witness means it to be.
        if self._has_skipped_an_edge and not all(site.once for site in sites):
            self.route.covers_witness = False
        if not _is_on_a_result(equation) and not self._keeps_the_input(edge, equation.left):
            self.route.covers_witness = False

    def _keeps_the_input(self, edge: Waypoint, target: str) -> bool:
        """Whether the target surely holds the input after the edge: the line has one statement, with just that call."""
        points = self.points_on_line(edge)
        statements = [point.contents for point in points if point.kind != "call" and not point.construct]
        if len(points) != 2 or len(statements) != 1:
            return False
        variable = re.findall(NAME, target)[0]
        return statements[0].stores == 1 and statements[0].names.count(variable) == 1

    def _sites_of(self, edge: Waypoint, equation: Equation, all_equations: Collection[Equation]) -> list[Point]:
        """The input sites on the edge's line whose result the equation may give."""
        calls = (point for point in self.points_on_line(edge) if point.kind == "call")
        sites = [call for call in calls if self.can_read(call, equation.value)]
        if _is_on_a_result(equation):
            cbmc_result = _CBMC_RESULT.fullmatch(equation.left)
            return self._calls_of(cbmc_result["function"] if cbmc_result else edge.result_function, sites)
        if assigning := [site for site in sites if site.sets == (equation.left,)]:
            return assigning
        # `a[2] == 7` is taken for `a[i] = ...` if the edge tells of no other element.
        array = _without_indices(equation.left)
        if sum(_without_indices(other.left) == array for other in all_equations) > 1:
            return []
        guessed = [site for site in sites if any(_is_any_element(target, array) for target in site.sets)]
        if guessed:
            self.route.covers_witness = False
        return guessed

    def _calls_of(self, function: str, sites: list[Point]) -> list[Point]:
        # CBMC names the caller as the function whose result it gives.
        if not function or any(self.program.item_at(site.anchor).defined_function == function for site in sites):
            return sites
        return [site for site in sites if site.function == function]

    def _add_branch(self, edge: Waypoint, branch: Point, assumptions: list[str]) -> bool:
        """Watch a simple condition, with the assumptions on its variables. Says whether all of the edge is checked."""
        condition = branch.contents
        if branch.kind != "branch" or condition.has_choices:
            return not assumptions and edge.control is None
        # The line of a `for` has its step too, and the line of a `do` may have its body.
        changes_the_state = (
            branch.construct in ("for", "do")
            or condition.stores > 0
            or any(point.sets for point in self.points_on_line(edge))
        )
        tests = []
        if condition.is_on_integers and not changes_the_state:
            tests = self._tests(assumptions, set(condition.names))
        conjuncts = list(tests)
        if edge.control is not None:
            conjuncts.insert(0, VALUE if edge.control else f"!{VALUE}")
        if conjuncts:
            test = " && ".join(conjuncts)
            self.route.steps.append(Step(When.BRANCH, (branch,), edge, test, is_patient=not edge.is_binding))
        return len(tests) == len(assumptions)

    def _add_store(self, edge: Waypoint, assumptions: list[str]) -> bool:
        """Watch what the line's only statement stores. Says whether all the assumptions are checked."""
        points = [point for point in self.points_on_line(edge) if not is_input_call(point)]
        if len(points) != 1 or not points[0].in_list or not points[0].contents.is_on_integers:
            return not assumptions
        statement = points[0]
        tests = self._tests(assumptions, set(statement.sets))
        if tests:
            self.route.steps.append(Step(When.AFTER, (statement,), edge, " && ".join(tests), is_patient=True))
        return len(tests) == len(assumptions)

    def _tests(self, assumptions: Sequence[str], variables: set[str]) -> list[str]:
        """The assumptions about nothing but these variables. CBMC's assignments are often wrong, and are not pure."""
        tests = []
        for assumption in assumptions:
            if len(assumption) > LENGTH_LIMIT:
                continue
            names = names_in(assumption, 0, len(assumption))
            is_watched = names and names <= variables and not _BEYOND_INTEGERS.search(assumption)
            if is_watched and (test := pure(assumption, self.program)):
                tests.append(f"({test})")
        return tests


def _without_indices(operand: str) -> str:
    return _SUBSCRIPT.sub("[]", operand)


def _is_any_element(target: str, array: str) -> bool:
    """Whether the target is an element of the array, with an index that is no number."""
    return _without_indices(target) == array and re.search(r"\[\D", target) is not None


def _is_on_a_result(equation: Equation) -> bool:
    return equation.left == RESULT or _CBMC_RESULT.fullmatch(equation.left) is not None
