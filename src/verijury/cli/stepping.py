"""`verijury scr simulate`."""

import argparse
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from verijury.app.counterexamples import counterexample_states
from verijury.core.errors import InputError, UsageError
from verijury.core.evidence import Moment
from verijury.files.read import as_text, read_text
from verijury.report.escaping import json_line, printable
from verijury.report.steps import settings
from verijury.report.toolset import describe_step
from verijury.scr.asking import SIZE_LIMIT
from verijury.scr.simulator import Simulator, Stepped, settings_of
from verijury.scr.spec import RANGE, Value

_HELP = """NAME = VALUE   change a monitored variable; add `, NAME = VALUE` to choose among overlapping rows
next           the counterexample's next step, as does an empty line
back, reset    undo one step, or all
state, inputs  show every value, or the monitored variables with their types
quit"""
_POINTER_TO_HELP = "`help` lists the commands."


class _Console:
    """Obeys commands. `counterexample` has the states that `next` follows, and may be empty."""

    def __init__(self, simulator: Simulator, counterexample: Sequence[Mapping[str, Value]], *, is_silent: bool) -> None:
        self._simulator = simulator
        self._counterexample = counterexample
        self._is_silent = is_silent
        #: Those that were not undone.
        self.steps: list[Stepped] = [simulator.start]
        self._say(describe_step(0, None, simulator.start))

    def _say(self, text: str) -> None:
        if not self._is_silent:
            print(printable(text), flush=True)

    def obey(self, command: str) -> None:
        """Raises `UsageError`."""
        match command.lower():
            case "back":
                self._undo(1)
            case "reset":
                self._undo(self._simulator.count)
            case "state":
                self._show_state()
            case "inputs":
                self._show_inputs()
            case "help" | "?":
                self._say(_HELP)
            case "next":
                self._follow_counterexample()
            case _:
                self._take(settings_of(command))

    def _undo(self, count: int) -> None:
        self._simulator.back(count)
        # A step that violates `range` leads to no state, so the simulator has not counted it.
        counted = [step for step in self.steps if RANGE not in step.violated]
        self.steps = counted[: self._simulator.count + 1]
        self._show_state()

    def _show_state(self) -> None:
        self._say(f"{self._simulator.count}: {', '.join(settings(self._simulator.state))}")

    def _show_inputs(self) -> None:
        spec = self._simulator.spec
        self._say("\n".join(f"{spec.variables[index].name} : {spec.type_text(index)}" for index in spec.monitored))

    def _follow_counterexample(self) -> None:
        position = self._simulator.count
        if position + 1 >= len(self._counterexample) or self._counterexample[position] != self._simulator.state:
            raise UsageError("no step of a counterexample follows this state")
        self._take(self._counterexample[position + 1])

    def _take(self, wanted: Mapping[str, Value]) -> None:
        number = self._simulator.count + 1
        earlier = Moment("", self._simulator.state)
        step = self._simulator.step(wanted)
        self.steps.append(step)
        self._say(describe_step(number, earlier, step))


def simulate(arguments: argparse.Namespace) -> int:
    """It exits with 1 if a step violates a property."""
    simulator = Simulator(arguments.file)
    counterexample = []
    if arguments.counterexample is not None or arguments.property:
        source = arguments.counterexample or ""
        counterexample = counterexample_states(arguments.file, source, arguments.property, arguments.time)
    console = _Console(simulator, counterexample, is_silent=arguments.json)
    if arguments.script is None and sys.stdin.isatty() and not arguments.json:
        _hold_dialogue(console, has_counterexample=bool(counterexample))
    elif arguments.script not in (None, "-"):
        _run_script(console, read_text(Path(arguments.script), SIZE_LIMIT).split("\n"), arguments.script)
    elif counterexample:
        _replay(console, len(counterexample) - 1, arguments.counterexample or arguments.file)
    else:
        _run_script(console, map(as_text, sys.stdin.buffer), arguments.script or "<stdin>")
    if arguments.json:
        print(json_line({"format": 1, "steps": [_as_json(step) for step in console.steps]}))
    return 1 if any(step.violated for step in console.steps) else 0


def _as_json(step: Stepped) -> dict[str, object]:
    return {"action": step.moment.action, "state": step.moment.values, "violated": step.violated, "notes": step.notes}


def _commands(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Each command before `quit`, with the number of its line."""
    for number, line in enumerate(lines, 1):
        command = line.partition("#")[0].strip()
        if command.lower() in ("quit", "exit"):
            return
        if command:
            yield number, command


def _run_script(console: _Console, lines: Iterable[str], file: str) -> None:
    """A bad line ends it."""
    for number, command in _commands(lines):
        try:
            console.obey(command)
        except UsageError as error:
            raise InputError(str(error), file, number) from None


def _replay(console: _Console, steps: int, file: str) -> None:
    for number in range(1, steps + 1):
        try:
            console.obey("next")
        except UsageError as error:
            raise InputError(f"step {number}: {error}", file) from None


def _hold_dialogue(console: _Console, *, has_counterexample: bool) -> None:
    """A bad line does not end it."""
    with suppress(ImportError):
        import readline  # noqa: F401  (it gives `input` a history)
    if has_counterexample:
        print("Enter makes the next step of the counterexample.", _POINTER_TO_HELP)
    else:
        print(_POINTER_TO_HELP)
    for _, command in _commands(_typed_lines(for_empty_line="next" if has_counterexample else "")):
        try:
            console.obey(command)
        except UsageError as error:
            print(printable(f"{error}. {_POINTER_TO_HELP}"))


def _typed_lines(for_empty_line: str) -> Iterator[str]:
    with suppress(EOFError):
        while True:
            yield input("> ").strip() or for_empty_line
