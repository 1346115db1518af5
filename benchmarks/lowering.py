"""How long it takes to get core C from a loaded program, in a front end that is already running.

python benchmarks/lowering.py TASK...
"""

import sys
import time
from pathlib import Path

from verijury import Options
from verijury.c.analysis.program import Program
from verijury.c.core import core_of
from verijury.c.language import C
from verijury.core.events import ignore
from verijury.core.verdict import Undecided
from verijury.jury.session import session


def measured(path: Path) -> str:
    options = Options(time=300)
    with session(options, path, ignore) as context:
        task = C().ask_all(path, options)[0].load(context.workspace.scratch, context)
        # This starts the front end, which is not to be measured.
        core_of(Program("int main(void) { return 0; }"), task, context)
        start = time.perf_counter()
        try:
            core = core_of(task.program, task, context)
        except Undecided as cause:
            return cause.detail
        seconds = time.perf_counter() - start
        return f"{len(task.program.text) / 1000:,.0f} kB in {seconds:.2f} s, {len(core.gaps)} gaps"


if __name__ == "__main__":
    for name in sys.argv[1:]:
        print(f"{name}: {measured(Path(name))}", flush=True)
