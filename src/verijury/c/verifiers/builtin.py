"""Running the tool of a built-in prover, and what CBMC, ESBMC and Eva have in common in their output."""

import re
from collections.abc import Mapping, Sequence

from verijury.c.task import CTask
from verijury.c.verifiers.core_prover import CoreProver
from verijury.c.verifiers.source import INPUT
from verijury.core.actor import Context
from verijury.core.evidence import Input
from verijury.core.verdict import Reason, Undecided
from verijury.process.pool import scratch_folder
from verijury.process.run import PROVER_STACK, Command, Exit, run
from verijury.tools.find import require
from verijury.tools.status import examine
from verijury.tools.tool import Tool

_OUT_OF_MEMORY = re.compile(r"std::bad_alloc|[Oo]ut[ _]of[ _]memory|Cannot allocate memory")
#: In characters. A tool that runs out of memory says so last, and earlier output may quote the program.
_END_OF_OUTPUT = 2000
#: What core C puts before the user's name for a function.
_NAME_PREFIX = re.compile(r"__vj_[fxh]_")
#: CBMC writes `  12: __vj_v3=-1 (11111111)`, and ESBMC `  __vj_v3 = -1 (11111111)`. A Boolean may come without bits.
_TRACED_INPUT = re.compile(
    rf"^\s+(?:\d+: )?{INPUT}(?P<site>\d+) ?= ?(?P<value>\S+)(?:.* \((?P<bits>[01 ]+)\))?", re.MULTILINE
)
#: The widest input that the native runtime can replay.
_INPUT_BITS = 128


class BuiltIn(CoreProver):
    """A subclass's `analyse` has three steps: it builds a command, has `execute` run it, and parses the output."""

    tool: Tool
    #: Further definitions in C, which are put before the program.
    additions = ""

    def execute(
        self,
        arguments: Sequence[str],
        files: Mapping[str, bytes],
        task: CTask,
        context: Context,
        environment: Mapping[str, str] | None = None,
    ) -> Exit:
        """Run the tool in a new folder that holds `files`. Raises `Undecided` if a limit stops it."""
        program = require(self.tool)
        variables = {**program.environment, **(environment or {})}
        with scratch_folder(task.scratch) as folder:
            command = Command([*program.argv, *arguments], folder, variables, files, stack=PROVER_STACK, member=True)
            return run(command, context)

    def failure(self, result: Exit, rejection: str | None) -> Undecided:
        """Why the tool gave no answer. `rejection` is its complaint about the program, if it made one."""
        if _OUT_OF_MEMORY.search(result.text[-_END_OF_OUTPUT:]):
            return Undecided(Reason.OUT_OF_MEMORY, "it ran out of memory")
        status = examine(self.tool, require(self.tool), afresh=True)
        if status.problem:
            return Undecided(Reason.CRASH, f"{self.tool.name} is broken: {status.problem}", status.advice)
        if rejection and result.code > 0:
            cause = _NAME_PREFIX.sub("", _on_one_line(rejection))
            return Undecided(Reason.UNSUPPORTED, f"it rejects the program: {cause[:160]}")
        detail = f"it ended without an answer ({result.status})"
        # A backtrace says less than the lines before it.
        before_backtrace, _, _ = result.text.partition("Backtrace:")
        if last_words := _on_one_line(before_backtrace)[-120:]:
            detail += f": {last_words}"
        return Undecided(Reason.CRASH, detail)


def first_message(output: str, *patterns: re.Pattern[str]) -> str | None:
    """The one group of the first pattern that is found in a tool's output."""
    for pattern in patterns:
        if match := pattern.search(output):
            return match[1]
    return None


def traced_inputs(trace: str) -> tuple[Input, ...]:
    """The inputs in a trace of CBMC or ESBMC. The bits are read, as decimals are rounded."""
    inputs = []
    for site, value, spaced_bits in _TRACED_INPUT.findall(trace):
        if binary_digits := spaced_bits.replace(" ", ""):
            bits = int(binary_digits, 2) % 2**_INPUT_BITS
        else:
            bits = 1 if value in ("1", "TRUE", "true") else 0
        inputs.append(Input(int(site), bits, value))
    return tuple(inputs)


def _on_one_line(text: str) -> str:
    return " ".join(text.split())
