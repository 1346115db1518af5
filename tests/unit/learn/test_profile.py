"""The arithmetic of cost profiles."""

import random

from verijury.core.description import Constructs
from verijury.learn.profile.cover import representatives
from verijury.learn.profile.regression import estimates
from verijury.learn.profile.units import Observation, learned_units


def seen(name, seconds, special=None, /, **nodes):
    return Observation(name, seconds, Constructs(nodes, special or {}))


def test_the_update_rule_of_the_thesis():
    first = seen("a", 2.6, {"type:int": 5}, forall=1, constant=2, name=4, operator=6)
    assert learned_units([first]).times == dict.fromkeys(["constant", "forall", "name", "operator", "type:int"], 200)
    units = learned_units([first, seen("b", 6, name=5, loop=5)], fraction=0.25)
    assert list(units.times.items())[:3] == [("loop", 600), ("name", 300), ("constant", 200)]
    assert next(iter(units.deviations.items())) == ("name", 100)


def test_the_regression_ignores_order_and_company_and_narrows_with_more_runs():
    chance = random.Random(0)
    runs = []
    for number in range(300):
        slow = chance.random() < 0.3
        friend = chance.random() < (0.9 if slow else 0.1)
        runs.append(
            seen(
                f"t{number}",
                (5 if slow else 1) * chance.lognormvariate(0, 0.3),
                slow=slow,
                friend=friend,
                name=chance.randrange(1, 50),
            )
        )
    found, few = estimates(runs), estimates(runs[:30])
    assert estimates(runs[::-1]) == found
    assert learned_units(runs[::-1]) != learned_units(runs)
    assert found["slow"].low < 5 < found["slow"].high
    assert found["friend"].low < 1 < found["friend"].high
    assert found["slow"].high / found["slow"].low < few["slow"].high / few["slow"].low


def test_representatives_go_by_the_rarest_construct_and_slow_tasks_first():
    runs = [
        seen("quick", 1, a=9, b=9, odd=1),
        seen("slow", 20, a=1, b=2),
        seen("slower", 30, a=1, b=5),
        seen("plain", 40, a=3),
    ]
    assert representatives(runs) == [("slower", "b", ("a", "b")), ("quick", "odd", ("odd",))]
    assert representatives(runs, slow=100) == [("quick", "odd", ("a", "b", "odd"))]
