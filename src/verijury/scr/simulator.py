"""Running a specification one input at a time."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from verijury.core.errors import UsageError
from verijury.core.evidence import Moment
from verijury.core.spelling import nearest
from verijury.scr.machine import Judge, Machine
from verijury.scr.reading.reader import read_spec
from verijury.scr.spec import State
from verijury.scr.traces import like, moments

Value = bool | int | str


class Stepped(NamedTuple):
    """`violated` are properties. After a violation of `range`, the simulator stays in the state that it was in."""

    moment: Moment
    violated: list[str]
    notes: list[str]


class Simulator:
    """Raises `InputError` for a specification that cannot be read."""

    def __init__(self, file: str | os.PathLike[str]) -> None:
        self.spec = read_spec(Path(file))
        self._machine = Machine(self.spec)
        self._judge = Judge(self._machine, self.spec.properties)
        self._numbers = {variable.name: index for index, variable in enumerate(self.spec.variables)}
        self._states: list[State] = [self.spec.initial]

    @property
    def start(self) -> Stepped:
        return Stepped(Moment("", self.spec.values(self.spec.initial)), self._judge.initially(), [])

    @property
    def state(self) -> dict[str, Value]:
        return self.spec.values(self._states[-1])

    @property
    def count(self) -> int:
        """The steps that led to `state`."""
        return len(self._states) - 1

    def back(self, steps: int = 1) -> None:
        del self._states[max(1, len(self._states) - steps) :]

    def step(self, settings: Mapping[str, Value]) -> Stepped:
        """One monitored variable must change. Values for other variables choose among overlapping rows.

        Raises `UsageError` if there is no such step.
        """
        spec, machine, state = self.spec, self._machine, self._states[-1]
        wanted = dict(self._setting(name, value) for name, value in settings.items())
        changed = [index for index in machine.inputs if wanted.get(index, state[index]) != state[index]]
        if len(changed) != 1:
            raise UsageError(f"a step gives one monitored variable another value, and this changes {len(changed)}")
        if wanted[own := changed[0]] not in spec.variables[own].type.values:
            raise UsageError(f"{spec.setting(own, wanted[own])} is outside {spec.type_text(own)}")
        following, notes = self._following(state, own, wanted)
        if broken := machine.broken_assumption(state + following):
            raise UsageError(f"the assumption {broken.name} on line {broken.line} forbids this step")
        if (other := next((index for index, value in wanted.items() if following[index] != value), None)) is not None:
            raise UsageError(f"this step gives {spec.setting(other, following[other])}")
        if (outside := machine.out_of_range(following)) is None:
            self._states.append(following)
        else:
            notes.append(f"{spec.setting(outside, following[outside])} is outside {spec.type_text(outside)}")
        return Stepped(moments(machine, (state, following))[1], self._judge.on(state, following), notes)

    def _following(self, state: State, own: int, wanted: Mapping[int, int]) -> tuple[State, list[str]]:
        """The first row is taken, unless a wish or an assumption needs another."""
        spec, machine, notes = self.spec, self._machine, []
        fitting = (
            one
            for _, one in zip(range(10_000), machine.moves(state, own, wanted[own]), strict=False)
            if not machine.broken_assumption(state + one) and all(one[index] == wanted[index] for index in wanted)
        )
        model = dict(enumerate(next(fitting, ()))) or wanted

        def choose(variable: int, values: Sequence[int]) -> int:
            offered = " or ".join(spec.spelled(variable, value) for value in values)
            notes.append(f"rows overlap, so {spec.variables[variable].name} may be {offered}")
            return like(model.get(variable, values[0]), values)

        return machine.move(state, own, wanted[own], choose), notes

    def _setting(self, name: str, value: Value) -> tuple[int, int]:
        if (index := self._numbers.get(name)) is None:
            raise UsageError(f"{name[:60]!r} is no variable{nearest(name, self._numbers)}")
        spec, own, word = self.spec, self.spec.variables[index].type, str(value)
        if own.kind == "int" and (word in spec.constants or re.fullmatch(r"[-+]?[0-9]{1,4000}", word)):
            return index, spec.constants[word] if word in spec.constants else int(word)
        if own.kind == "bool" and word.lower() in ("true", "false"):
            return index, word.lower() == "true"
        if own.kind == "literal" and word in spec.literals:
            return index, spec.literals.index(word)
        near = nearest(word, (spec.spelled(index, one) for one in own.values)) if own.kind != "int" else ""
        raise UsageError(f"{name} is {spec.type_text(index)}, and {word[:60]!r} is no such value{near}")


def settings_of(line: str) -> dict[str, Value]:
    """From `NAME = VALUE, ...`. Raises `UsageError`."""
    pairs = [re.fullmatch(r"\s*(\w+)\s*:?=\s*(\S+)\s*", part) for part in re.split("[,;]", line) if part.strip()]
    if not pairs or not all(pairs):
        raise UsageError(f"expected NAME = VALUE, but found {line.strip()[:60]!r}")
    settings: dict[str, Value] = {pair[1]: pair[2] for pair in pairs if pair}
    if len(settings) < len(pairs):
        raise UsageError("a step sets each variable once at most")
    return settings
