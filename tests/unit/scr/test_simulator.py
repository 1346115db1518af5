"""The simulator follows the definition of SCR."""

import pytest
from support.specs import RandomSpec, saved

import verijury
from verijury.scr.machine import Machine
from verijury.scr.reading.reader import spec_of


@pytest.mark.parametrize(
    "claim",
    [
        "false => false => false",
        "true or false and false",
        "not 1 = 2",
        "2 - 3 - 4 = -5",
        "1 + 2 * -3 = -5",
        "(false => true <=> false) = false",
        "true or false when false",
    ],
)
def test_operators_bind_as_defined(tmp_path, claim):
    assert verijury.Simulator(saved(tmp_path, f"monitored m : bool = true\nassert A: {claim}")).start.violated == []


@pytest.mark.parametrize("seed", range(150))
def test_the_simulator_has_the_steps_of_the_definition(seed):
    made = RandomSpec(seed)
    spec = spec_of(made.text, "")
    machine = Machine(spec)
    for old in made.explore()[1]:
        state = tuple(spec.literals.index(value) if isinstance(value, str) else int(value) for value in old.values())
        moves = (
            new
            for own in spec.monitored
            for value in spec.variables[own].type.values
            if value != state[own]
            for new in machine.moves(state, own, value)
        )
        found = {repr(spec.values(new)) for new in moves if not machine.broken_assumption(state + new)}
        assert found == set(map(repr, made.steps(old)))
