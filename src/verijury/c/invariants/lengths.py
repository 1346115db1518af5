"""The expression that gave an array its variable length, so that a bound can be stated as the user wrote it.

Core C keeps the length of `int a[n + 1]` in a temporary. This part is trusted.
"""

from verijury.c.invariants.flow.graph import Step, reachable
from verijury.c.invariants.flow.unit import Unit
from verijury.c.invariants.terms.expression import Access, Assign, Call, Declare, Expr
from verijury.c.invariants.terms.places import variable_set_by
from verijury.c.invariants.terms.types import Variable


def declared_length(unit: Unit, length: Variable) -> Expr | None:
    """The term from which the temporary `length` is computed, if that term keeps its value from then on."""
    assert length.function is not None
    for step in unit.functions[length.function].steps:
        if isinstance(step.expression, (Assign, Declare)) and variable_set_by(step.expression) is length:
            value = step.expression.value
            if value is None or not value.is_pure or value.type.promoted != length.type:
                return None
            return None if _may_change(value, step, unit) else value
    return None


def _may_change(value: Expr, start: Step, unit: Unit) -> bool:
    """Whether code that runs from `start` on may change the value. Only writes to named variables are followed."""
    if any(isinstance(part, Access) for part in value.walk()):
        return True
    later = [step.expression for step in reachable(start) if step.expression]
    later += [expression for callee in unit.reached_from(later) for expression in callee.expressions]
    calls = (part for expression in later for part in expression.walk() if isinstance(part, Call))
    calls_through_a_pointer = any(not call.name for call in calls)
    changed = set(map(variable_set_by, later)) | unit.addressed_variables
    return calls_through_a_pointer or not changed.isdisjoint(value.variables)
