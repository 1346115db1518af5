"""`verijury scr simulate`."""

import argparse
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from verijury.app.counterexamples import counterexample_states
from verijury.core.errors import InputError, UsageError
from verijury.core.evidence import Moment
from verijury.files.read import as_text, read_text
from verijury.report.escaping import json_line, printable
from verijury.report.steps import settings
from verijury.report.toolset import describe_step
from verijury.scr.asking import SIZE_LIMIT
from verijury.scr.simulator import Simulator, Stepped, settings_of

_HELP = """NAME = VALUE   change a monitored variable; add `, NAME = VALUE` to choose among overlapping rows
next           the counterexample's next step, as does an empty line
back, reset    undo one step, or all
state, inputs  show every value, or the monitored variables with their types
quit"""


class _Console:
    def __init__(self, simulator: Simulator, states: list[Mapping[str, Any]], is_silent: bool) -> None:
        self._simulator, self._states, self._is_silent = simulator, states, is_silent
        self.steps: list[Stepped] = [simulator.start]
        self._say(describe_step(0, None, simulator.start))

    def _say(self, text: str) -> None:
        if not self._is_silent:
            print(printable(text), flush=True)

    def obey(self, line: str) -> None:
        """Raises `UsageError`."""
        simulator, word = self._simulator, line.lower()
        if word in ("back", "reset"):
            simulator.back(1 if word == "back" else simulator.count)
            self.steps = [step for step in self.steps if "range" not in step.violated][: simulator.count + 1]
        if word in ("back", "reset", "state"):
            self._say(f"{simulator.count}: {', '.join(settings(simulator.state))}")
        elif word == "inputs":
            spec = simulator.spec
            self._say("\n".join(f"{spec.variables[index].name} : {spec.type_text(index)}" for index in spec.monitored))
        elif word in ("help", "?"):
            self._say(_HELP)
        elif word == "next":
            if simulator.count + 1 >= len(self._states) or simulator.state != self._states[simulator.count]:
                raise UsageError("no step of a counterexample follows this state")
            self._take(self._states[simulator.count + 1])
        else:
            self._take(settings_of(line))

    def _take(self, wanted: Mapping[str, Any]) -> None:
        number, earlier = self._simulator.count + 1, Moment("", self._simulator.state)
        self.steps.append(self._simulator.step(wanted))
        self._say(describe_step(number, earlier, self.steps[-1]))


def simulate(arguments: argparse.Namespace) -> int:
    """It exits with 1 if a step violates a property. A bad line ends a script, but not a dialogue."""
    simulator, states = Simulator(arguments.file), []
    if arguments.counterexample is not None or arguments.property:
        states = counterexample_states(
            arguments.file, arguments.counterexample or "", arguments.property, arguments.time
        )
    console = _Console(simulator, states, arguments.json)
    is_dialogue = arguments.script is None and sys.stdin.isatty() and not arguments.json
    source = arguments.script or (arguments.counterexample or arguments.file if states else "<stdin>")
    if is_dialogue:
        lines = _dialogue(bool(states))
    elif arguments.script in (None, "-"):
        lines = iter(["next"] * (len(states) - 1)) if states else (as_text(line) for line in sys.stdin.buffer)
    else:
        lines = iter(read_text(Path(arguments.script), SIZE_LIMIT).split("\n"))
    for number, whole in enumerate(lines, 1):
        if (line := whole.partition("#")[0].strip()).lower() in ("quit", "exit"):
            break
        try:
            if line:
                console.obey(line)
        except UsageError as error:
            if not is_dialogue:
                is_replay = bool(states) and not arguments.script
                cause = f"step {number}: " * is_replay + str(error)
                raise InputError(cause, source, None if is_replay else number) from None
            print(printable(f"{error}. `help` lists the commands."))
    if arguments.json:
        steps = [
            {"action": one.moment.action, "state": one.moment.values, "violated": one.violated, "notes": one.notes}
            for one in console.steps
        ]
        print(json_line({"format": 1, "steps": steps}))
    return int(any(step.violated for step in console.steps))


def _dialogue(has_counterexample: bool) -> Iterator[str]:
    with suppress(ImportError):
        import readline  # noqa: F401  (it gives `input` a history)
    print("Enter makes the next step of the counterexample. " * has_counterexample + "`help` lists the commands.")
    with suppress(EOFError):
        while True:
            yield input("> ").strip() or "next" * has_counterexample
