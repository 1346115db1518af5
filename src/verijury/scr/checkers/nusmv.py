"""Running NuSMV or nuXmv on a script. Each command writes a file of its own, so a limit loses no earlier answer."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from verijury.core.actor import Context
from verijury.core.verdict import Reason, Undecided
from verijury.process.pool import scratch_folder
from verijury.process.run import Command, run
from verijury.scr.tools import NUSMV
from verijury.tools.find import require
from verijury.tools.tool import Program

MODEL = "model.smv"
#: NuSMV 2.6 reads a script in pieces of 64 KB, and runs the rest of a longer line as a command of its own.
LONGEST_COMMAND = 30_000
#: In a command, it stands for the option that names the command's file.
OUTPUT = "{}"
#: The command that reads the model and builds its BDDs.
BUILD_MODEL = "go"

#: The banner, and what NuSMV says of the script itself.
_NOISE = re.compile(r"(?m)^(\*\*\* .*|Output to file.*|aborting 'source.*)\n")
_VERDICT = re.compile(r"(?m)^-- (?:invariant|specification|LTL specification) .* is (?P<truth>true|false)$")
_BLOCK_OF_A_TRACE = re.compile(
    r"(?P<loop>-- Loop starts here\s+)?"
    r"-> (?P<kind>State|Input): (?P<trace>\d+)\.\d+ <-\n"
    r"(?P<assignments>(?:\s+\S+ = .*\n)*)"
)


class Session(NamedTuple):
    #: What each command wrote, which is empty if it did not run.
    outputs: list[str]
    #: What went to none of those files.
    printed: str
    #: The reason to give for any answer that is missing.
    stop: Undecided
    #: Whether the script ran to its end. If not, the last output may be cut short.
    is_complete: bool


class Checked(NamedTuple):
    """What NuSMV says of a property."""

    holds: bool
    #: The trace of a violation. Each state has every variable.
    states: list[dict[str, str]]
    #: The index of the state that a cycle returns to.
    loop_start: int | None
    #: NuSMV numbers the traces of a session from 1. It is 0 if there is no trace.
    trace_number: int


def session(model: str, start: str, commands: Sequence[str], context: Context) -> Session:
    """Run the command `start`, which loads the model, and then the `commands`. Each of those has `OUTPUT` in it."""
    program = require(NUSMV)
    with scratch_folder(context.workspace.scratch) as folder:
        try:
            ended = run(_command(program, model, _script(start, commands), folder), context)
        except Undecided as limit:
            return Session(_outputs(folder, len(commands)), printed="", stop=limit, is_complete=False)
        printed = _NOISE.sub("", ended.text)
        stop = Undecided(Reason.CRASH, f"NuSMV gave no answer ({ended.status}): {' '.join(printed.split())[-200:]}")
        return Session(_outputs(folder, len(commands)), printed, stop, is_complete=ended.code == 0)


def _script(start: str, commands: Sequence[str]) -> str:
    lines = [
        "set on_failure_script_quits",  # or a command that fails would leave NuSMV waiting at its prompt
        start,
        *(command.replace(OUTPUT, f"-o out{index}", 1) for index, command in enumerate(commands)),
        "quit",
    ]
    return "\n".join(lines) + "\n"


def _command(program: Program, model: str, script: str, folder: Path) -> Command:
    """Without the flag -pre, NuSMV starts no preprocessor."""
    flags = [
        "-s",  # do not run the commands in a .nusmvrc
        "-dynamic",  # reorder the variables as the BDDs grow, since their size depends on the order
        "-source",  # run this script, and not every check of the model
        "script",
    ]
    files = {MODEL: model.encode(), "script": script.encode()}
    return Command([*program.argv, *flags, MODEL], folder, program.environment, files, member=True, merged=True)


def _outputs(folder: Path, count: int) -> list[str]:
    files = [folder / f"out{index}" for index in range(count)]
    return [file.read_text(errors="replace") if file.exists() else "" for file in files]


def parse_check(output: str) -> Checked | None:
    """None if the output has no verdict. The exit code says nothing, as it is 0 whatever NuSMV finds."""
    verdict = _VERDICT.search(output)
    if not verdict:
        return None
    states: list[dict[str, str]] = []
    values: dict[str, str] = {}
    loop_start = None
    trace_number = 0
    for block in _BLOCK_OF_A_TRACE.finditer(output):
        trace_number = int(block["trace"])
        # A block has only the values that change. Inputs have a block of their own, before the state that they lead to.
        values = values | assignments_in(block["assignments"])
        if block["loop"] and loop_start is None:
            loop_start = len(states)
        if block["kind"] == "State":
            states.append(values)
    return Checked(verdict["truth"] == "true", states, loop_start, trace_number)


def assignments_in(text: str) -> dict[str, str]:
    return dict(re.findall(r"(\S+) = (.*)", text))
