"""Running a specification one input at a time."""

import os
import re
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from verijury.core.errors import UsageError
from verijury.core.evidence import Moment
from verijury.core.spelling import nearest
from verijury.scr.expression import Sort
from verijury.scr.machine import Judge, Machine
from verijury.scr.reading.reader import read_spec
from verijury.scr.spec import State, Value
from verijury.scr.traces import moment_after

#: So many ways to choose among overlapping rows are tried for one step. There can be exponentially many.
_CHOICE_LIMIT = 10_000
#: Python refuses to convert more than 4,300 digits.
_INTEGER = re.compile(r"[-+]?[0-9]{1,4000}")
_SETTING = re.compile(r"\s*(?P<name>\w+)\s*:?=\s*(?P<value>\S+)\s*")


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
        self._indices = {variable.name: index for index, variable in enumerate(self.spec.variables)}
        self._states: list[State] = [self.spec.initial]

    @property
    def start(self) -> Stepped:
        return Stepped(Moment("", self.spec.values(self.spec.initial)), self._judge.violated_initially(), notes=[])

    @property
    def state(self) -> dict[str, Value]:
        return self.spec.values(self._states[-1])

    @property
    def count(self) -> int:
        """The steps that led to `state`."""
        return len(self._states) - 1

    def back(self, steps: int = 1) -> None:
        """It goes no further back than the initial state."""
        del self._states[max(1, len(self._states) - steps) :]

    def step(self, settings: Mapping[str, Value]) -> Stepped:
        """One monitored variable must change. Values for other variables choose among overlapping rows.

        Raises `UsageError` if there is no such step.
        """
        spec = self.spec
        machine = self._machine
        state = self._states[-1]
        wanted = {}
        for name, value in settings.items():
            variable = self._variable(name)
            wanted[variable] = self._value(variable, str(value))
        successor, notes = self._move(state, self._changed_input(state, wanted), wanted)
        if broken := machine.broken_assumption(state + successor):
            raise UsageError(f"the assumption {broken.name} on line {broken.line} forbids this step")
        for variable, value in wanted.items():
            if successor[variable] != value:
                raise UsageError(f"this step gives {spec.setting(variable, successor[variable])}")
        outside = machine.out_of_range(successor)
        if outside is None:
            self._states.append(successor)
        else:
            notes.append(self._outside_its_type(outside, successor[outside]))
        return Stepped(moment_after(machine, state, successor), self._judge.violated_on(state, successor), notes)

    def _changed_input(self, state: State, wanted: Mapping[int, int]) -> int:
        inputs = (variable for variable in self._machine.inputs if variable in wanted)
        changed = [variable for variable in inputs if wanted[variable] != state[variable]]
        if len(changed) != 1:
            raise UsageError(f"a step gives one monitored variable another value, and this changes {len(changed)}")
        (monitored,) = changed
        if wanted[monitored] not in self.spec.variables[monitored].type.values:
            raise UsageError(self._outside_its_type(monitored, wanted[monitored]))
        return monitored

    def _outside_its_type(self, variable: int, value: int) -> str:
        return f"{self.spec.setting(variable, value)} is outside {self.spec.type_text(variable)}"

    def _move(self, state: State, monitored: int, wanted: Mapping[int, int]) -> tuple[State, list[str]]:
        """The values after the input, and a note on each overlap.

        The first enabled row is taken, unless a wanted value or an assumption needs another.
        """
        spec = self.spec
        fitting = self._first_fitting_move(state, monitored, wanted)
        # If no move fits, the one that comes nearest shows the user what is in the way.
        preferred = wanted if fitting is None else dict(enumerate(fitting))
        notes = []

        def choose(variable: int, offered: Sequence[int]) -> int:
            alternatives = " or ".join(spec.spelled(variable, value) for value in offered)
            notes.append(f"rows overlap, so {spec.variables[variable].name} may be {alternatives}")
            return preferred[variable] if preferred.get(variable) in offered else offered[0]

        successor = self._machine.move(state, monitored, wanted[monitored], choose)
        return successor, notes

    def _first_fitting_move(self, state: State, monitored: int, wanted: Mapping[int, int]) -> State | None:
        for successor in islice(self._machine.moves(state, monitored, wanted[monitored]), _CHOICE_LIMIT):
            is_as_wanted = all(successor[variable] == value for variable, value in wanted.items())
            if is_as_wanted and not self._machine.broken_assumption(state + successor):
                return successor
        return None

    def _variable(self, name: str) -> int:
        if name not in self._indices:
            raise UsageError(f"{name[:60]!r} is no variable{nearest(name, self._indices)}")
        return self._indices[name]

    def _value(self, variable: int, word: str) -> int:
        """The word must be of the variable's sort. Whether the value is in its type is checked later."""
        spec = self.spec
        declared = spec.variables[variable]
        match declared.type.sort:
            case Sort.INT if word in spec.constants:
                return spec.constants[word]
            case Sort.INT if _INTEGER.fullmatch(word):
                return int(word)
            case Sort.BOOL if word.lower() in ("true", "false"):
                return int(word.lower() == "true")
            case Sort.LITERAL if word in spec.literals:
                return spec.literals.index(word)
        cause = f"{declared.name} is {spec.type_text(variable)}, and {word[:60]!r} is no such value"
        if declared.type.sort is not Sort.INT:
            cause += nearest(word, (spec.spelled(variable, value) for value in declared.type.values))
        raise UsageError(cause)


def settings_of(line: str) -> dict[str, Value]:
    """From `NAME = VALUE, ...`. Raises `UsageError`."""
    parts = [part for part in re.split("[,;]", line) if part.strip()]
    matches = [match for match in map(_SETTING.fullmatch, parts) if match]
    if not parts or len(matches) < len(parts):
        raise UsageError(f"expected NAME = VALUE, but found {line.strip()[:60]!r}")
    settings: dict[str, Value] = {match["name"]: match["value"] for match in matches}
    if len(settings) < len(matches):
        raise UsageError("a step sets each variable once at most")
    return settings
