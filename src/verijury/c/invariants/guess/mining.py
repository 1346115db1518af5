"""What the program's own text suggests: its conditions, assertions, assignments and constants."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from verijury.c.frontend.protocol import ERROR
from verijury.c.invariants.flow.graph import Function, Step
from verijury.c.invariants.guess.linear import form_of
from verijury.c.invariants.plan import Plan
from verijury.c.invariants.sweeps import assignments_in
from verijury.c.invariants.terms.expression import COMPARISONS, FALSE, LOGICAL, Expr, binary, cast, negation, operands
from verijury.c.invariants.writes import callees

#: So many empty steps may lie between a branch and the call that fails.
_NEAR = 8


class Clues:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._steps = [step for function in plan.functions for step in function.steps if step.as_written]
        self._parts = [part for step in self._steps if step.as_written for part in step.as_written.walk()]

    @cached_property
    def assertions(self) -> list[Expr]:
        """Conditions that keep a run from failing, and their conjuncts."""
        found = []
        for part in self._parts:
            if part.op == "call" and part.value in self._failing:
                found += [one for one in part.args if one.is_truth]
        for step in (step for step in self._steps if step.as_written and step.successors[1:]):
            arms = (_first_expressions(one) for one in step.successors)
            found += [one for one, arm in self._arms(step.as_written or FALSE, tuple(arms)) if self._fails(arm)]
        return list(dict.fromkeys(one for whole in found for one in operands("&&", _positive(whole)) if one.is_pure))

    @cached_property
    def comparisons(self) -> list[Expr]:
        """Each in one of its two senses."""
        tested = [step.as_written for step in self._steps if step.as_written and step.successors[1:]]
        tested += [one for part in self._parts if part.op in LOGICAL for one in part.args]
        found = [binary("!=", one, FALSE) for one in tested if not one.is_truth and one.type.is_integer]
        found = [part for part in (*self._parts, *found) if part.op in COMPARISONS and part.is_pure and part.variables]
        return list(dict.fromkeys(negation(one) if one.op in ("!=", ">", ">=") else one for one in found))

    @cached_property
    def assignments(self) -> list[tuple[Expr, Expr]]:
        pairs = (pair for step in self._steps if step.as_written for pair in assignments_in(step.as_written))
        return list(
            dict.fromkeys((to, value) for to, value in pairs if _is_named(to) and value.is_pure and to.type.is_integer)
        )

    @cached_property
    def equations(self) -> list[Expr]:
        """What the assignments that are not linear make true, and the strides of variable length."""
        found = []
        for to, value in (pair for pair in self.assignments if pair[1].type.is_integer):
            if to not in set(value.walk()) and form_of(value) is None:
                found.append(binary("==", to, cast(to.type, value)))
            elif value.op in ("+", "-") and value.args[0] == to and value.args[1].op == "variable":
                found.append(binary("==", binary("%", to, value.args[1]), FALSE))
        return found

    @cached_property
    def limits(self) -> list[int]:
        """The magnitudes of its constants, in order."""
        return sorted({0, *self._plan.constants})

    @cached_property
    def thresholds(self) -> list[int]:
        return sorted({sign * (limit + by) for limit in self.limits for by in (-1, 0, 1) for sign in (1, -1)})

    @cached_property
    def flags(self) -> set[Expr]:
        """The variables that are given two or more constants, and nothing else."""
        given = Counter(to for to, _ in self.assignments if to.op == "variable")
        computed = {to for to, value in self.assignments if value.op != "number"}
        return {to for to, count in given.items() if count > 1} - computed

    @cached_property
    def strides(self) -> list[int]:
        """The constants by which variables grow or shrink."""
        forms = ((to, form_of(value) or {}) for to, value in self.assignments)
        return sorted({abs(form[None]) for to, form in forms if form.keys() == {to, None}} - {0, 1})[:3]

    @cached_property
    def is_nonlinear(self) -> bool:
        products = (part for part in self._parts if part.op == "*" and part.type.is_integer)
        return any(all(one.op != "number" for one in part.args) for part in products)

    @cached_property
    def _failing(self) -> set[str]:
        def can_fail(function: Function) -> bool:
            involved = (function, *callees(self._plan.unit, function.expressions))
            return any(call.value == ERROR for one in involved for call in one.calls)

        return {ERROR, *(function.name for function in self._plan.functions if can_fail(function))}

    def _arms(self, condition: Expr, arms: tuple[Expr, ...]) -> Iterator[tuple[Expr, Expr]]:
        """Each arm, with the condition that avoids it."""
        return zip((negation(condition), condition), arms, strict=True)

    def _fails(self, arm: Expr) -> bool:
        return arm.op == "call" and arm.value in self._failing and all(not one.variables for one in arm.args)


def _is_named(place: Expr) -> bool:
    return place.is_pure and (place.op != "variable" or place.value.name != "")


def _first_expressions(step: Step) -> Expr:
    for _ in range(_NEAR):
        if step.as_written or not step.successors:
            break
        step = step.successors[0]
    return step.as_written or FALSE


def _positive(condition: Expr) -> Expr:
    """With negations moved inwards."""
    inner = condition.args[0] if condition.op == "!" else None
    if inner is None:
        return condition if condition.is_truth or not condition.type.is_integer else binary("!=", condition, FALSE)
    if inner.op in ("&&", "||"):
        return binary("||" if inner.op == "&&" else "&&", *(_positive(negation(one)) for one in inner.args))
    if inner.op == "!":
        return _positive(inner.args[0])
    return negation(_positive(inner)) if inner.type.is_integer else condition
