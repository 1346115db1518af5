"""Running NuSMV or nuXmv on a script. Each command writes a file of its own, so a limit loses no earlier answer."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from verijury.core.actor import Context
from verijury.core.verdict import Reason, Undecided
from verijury.process.pool import scratch_folder
from verijury.process.run import Command, run
from verijury.scr.tools import NUSMV
from verijury.tools.find import require

MODEL = "model.smv"
#: NuSMV 2.6 reads a script in pieces of 64 KB, and runs the rest of a longer line as a command of its own.
LONGEST_COMMAND = 30_000


class Session(NamedTuple):
    """`outputs` has what each command wrote, which is empty if it did not run. `stop` says why some may not have."""

    outputs: list[str]
    printed: str
    stop: Undecided
    #: Whether the script ran to its end. If not, the last output may be cut short.
    is_complete: bool


class Checked(NamedTuple):
    """What NuSMV says of a property. `states` have every variable, and `loop` is the one that a cycle returns to."""

    holds: bool
    states: list[dict[str, str]]
    loop: int | None = None
    #: The number of the trace.
    number: int = 0


def session(model: str, start: str, commands: Sequence[str], context: Context) -> Session:
    """`start` builds the model. In a command, `{}` stands for the option that names its file."""
    program = require(NUSMV)
    lines = ["set on_failure_script_quits", start, *(c.replace("{}", f"-o out{i}", 1) for i, c in enumerate(commands))]
    files = {MODEL: model.encode(), "script": "\n".join([*lines, "quit", ""]).encode()}
    # -s keeps it from running the commands in a .nusmvrc. Without -pre it starts no preprocessor.
    argv = [*program.argv, "-s", "-dynamic", "-source", "script", MODEL]
    with scratch_folder(context.workspace.scratch) as folder:
        try:
            ended = run(Command(argv, folder, program.environment, files, member=True, merged=True), context)
            printed = re.sub(r"(?m)^(\*\*\* .*|Output to file.*|aborting 'source.*)\n", "", ended.text)
            stop = Undecided(Reason.CRASH, f"NuSMV gave no answer ({ended.status}): {' '.join(printed.split())[-200:]}")
            is_complete = ended.code == 0
        except Undecided as why:
            printed, stop, is_complete = "", why, False
        written = (folder / f"out{index}" for index in range(len(commands)))
        outputs = [file.read_text(errors="replace") if file.exists() else "" for file in written]
        return Session(outputs, printed, stop, is_complete)


def checked(output: str) -> Checked | None:
    """NuSMV exits with 0 whatever it finds, and prints only the values that change."""
    verdict = re.search(r"^-- (?:invariant|specification|LTL specification) .* is (true|false)$", output, re.MULTILINE)
    if not verdict:
        return None
    states: list[dict[str, str]] = []
    values: dict[str, str] = {}
    loop, number = None, 0
    for block in re.finditer(r"(-- Loop starts here\s+)?-> (State|Input): (\d+)\.\d+ <-\n((?:\s+\S+ = .*\n)*)", output):
        values = values | dict(re.findall(r"(\S+) = (.*)", block[4]))
        loop, number = len(states) if block[1] and loop is None else loop, int(block[3])
        states += [values] * (block[2] == "State")
    return Checked(verdict[1] == "true", states, loop, number)
