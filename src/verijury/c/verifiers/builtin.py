"""Running the tool of a built-in prover, and reading how it ended."""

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
_TRACED_INPUT = re.compile(rf"^\s+(?:\d+: )?{INPUT}(\d+) ?= ?(\S+)(?:.* \(([01 ]+)\))?", re.MULTILINE)


class BuiltIn(CoreProver):
    tool: Tool
    #: Definitions that its copy of the program starts with.
    additions = ""

    def execute(
        self,
        arguments: Sequence[str],
        files: Mapping[str, bytes],
        task: CTask,
        context: Context,
        environment: Mapping[str, str] | None = None,
    ) -> Exit:
        program = require(self.tool)
        with scratch_folder(task.scratch) as folder:
            variables = {**program.environment, **(environment or {})}
            return run(
                Command([*program.argv, *arguments], folder, variables, files, PROVER_STACK, member=True), context
            )

    def failure(self, result: Exit, rejection: re.Match[str] | None) -> Undecided:
        """Why the tool gave no answer. `rejection` has its complaint about the program, if any, as group 1."""
        if _OUT_OF_MEMORY.search(result.text[-2000:]):
            return Undecided(Reason.OUT_OF_MEMORY, "it ran out of memory")
        status = examine(self.tool, require(self.tool), afresh=True)
        if status.problem:
            return Undecided(Reason.CRASH, f"{self.tool.name} is broken: {status.problem}", status.advice)
        if rejection and result.code > 0:
            cause = re.sub(r"__vj_[fxh]_", "", " ".join(rejection[1].split()))
            return Undecided(Reason.UNSUPPORTED, f"it rejects the program: {cause[:160]}")
        # A backtrace says less than the lines before it.
        last = " ".join(result.text.partition("Backtrace:")[0].split())[-120:]
        return Undecided(Reason.CRASH, f"it ended without an answer ({result.status})" + (last and f": {last}"))


def traced_inputs(trace: str) -> tuple[Input, ...]:
    """The inputs in a trace of CBMC or ESBMC. The bits are read, as decimals are rounded."""
    inputs = []
    for site, value, bits in _TRACED_INPUT.findall(trace):
        number = int(bits.replace(" ", ""), 2) if bits.strip() else int(value in ("1", "TRUE", "true"))
        inputs.append(Input(int(site), number % 2**128, value))
    return tuple(inputs)
