"""What the operators pass from one actor to the next."""

import pytest

from verijury.compose.concurrent import Portfolio
from verijury.compose.operators import Function, Ite, Sequence
from verijury.core.actor import Context
from verijury.core.budget import Budget
from verijury.core.errors import CompositionError


def step(name, source, target, function, kind=int):
    return Function(name, {source: int}, {target: kind}, lambda artifacts: {target: function(artifacts[source])})


def test_a_step_sees_the_inputs_and_the_previous_outputs():
    add = Function("add", {"x": int, "y": int}, {"z": int}, lambda a: {"z": a["x"] + a["y"]})
    actor = Sequence(step("double", "x", "y", lambda x: 2 * x), add)
    assert (actor.inputs, actor.outputs) == ({"x": int}, {"z": int})
    assert actor.act({"x": 3}, Context.of(Budget())) == {"z": 9}


def test_a_mismatch_names_both_ends():
    with pytest.raises(CompositionError, match="show gives 'y' as str, but double needs int"):
        Sequence(step("show", "x", "y", str, str), step("double", "y", "z", abs))
    with pytest.raises(CompositionError, match=r"a gives .* and b gives"):
        Portfolio(step("a", "x", "y", abs), step("b", "x", "z", abs), success=bool)


@pytest.mark.parametrize(("value", "expected"), [(-2, 2), (5, 5)])
def test_ite_without_else_passes_inputs_on(value, expected):
    actor = Ite(lambda artifacts: artifacts["x"] < 0, step("negate", "x", "x", lambda x: -x))
    assert actor.act({"x": value}, Context.of(Budget())) == {"x": expected}


def test_a_fault_in_a_portfolio_member_is_raised():
    with pytest.raises(ZeroDivisionError):
        Portfolio(step("a", "x", "y", lambda x: 1 // x), success=bool).act({"x": 0}, Context.of(Budget()))
