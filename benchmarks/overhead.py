"""What Verijury adds to a bare CBMC run on a trivial task, and what further actors add.

    python benchmarks/overhead.py

Times are medians of interleaved runs. Memory is the peak sum of the resident sets of all processes.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from verijury import Options, Proof
from verijury.c.language import C
from verijury.c.task import CTask
from verijury.c.tools import CBMC
from verijury.core.actor import Actor, Context
from verijury.core.budget import Budget
from verijury.core.events import ignore
from verijury.core.outcome import Outcome
from verijury.core.verdict import Reason, Undecided
from verijury.jury import strategies
from verijury.jury.juror import Juror
from verijury.jury.question import loaded
from verijury.jury.session import session
from verijury.jury.verifier import Verifier
from verijury.process.pool import scratch_folder
from verijury.process.run import Command, run
from verijury.tools.find import require

REPEATS = 31
FURTHER = 4
STEPS = 100
SEQUENCE = """v = ActorFactory.create(ProgramVerifier, "idle.%s");
print(execute(SEQUENCE(%s), {'program': ArtifactFactory.create(CProgram, path)}));
"""
TOOL_INFO = """from benchexec.tools.template import BaseTool2
class Tool(BaseTool2):
    def name(self): return "idle"
    def executable(self, locator): return locator.find_executable("true")
"""
PROGRAM = """extern int __VERIFIER_nondet_int(void);
void reach_error(void) { %s }
int main(void) { int x = __VERIFIER_nondet_int(); if (x > 5 && x < %d) reach_error(); return 0; }
"""


def medians(actions: Mapping[str, Callable[[], object]]) -> dict[str, float]:
    """Milliseconds."""
    times: dict[str, list[float]] = {name: [] for name in actions}
    for _ in range(REPEATS):
        for name, action in actions.items():
            start = time.perf_counter()
            action()
            times[name].append(1000 * (time.perf_counter() - start))
    return {name: statistics.median(values) for name, values in times.items()}


def command_medians(commands: Mapping[str, Sequence[str]]) -> dict[str, float]:
    return medians({name: partial(subprocess.run, argv, stdout=subprocess.DEVNULL) for name, argv in commands.items()})


def peak_memory(command: Sequence[str]) -> float:
    """Megabytes, over the processes that began after this call."""
    peaks = []
    for _ in range(7):
        before = set(os.listdir("/proc"))
        peak = 0
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        while process.poll() is None:
            peak = max(peak, sum(map(resident, set(os.listdir("/proc")) - before)))
        peaks.append(peak)
    return statistics.median(peaks) / 1e6


def resident(pid: str) -> int:
    try:
        _size, pages, *_ = Path("/proc", pid, "statm").read_text().split()
    except OSError:
        return 0
    return int(pages) * os.sysconf("SC_PAGE_SIZE")


class Idle(Verifier[CTask]):
    """Starts a process that does nothing, and gives up."""

    name = "idle"
    language = "C"

    def verify(self, task: CTask, context: Context) -> Proof:
        with scratch_folder(task.scratch) as folder:
            run(Command(["/bin/true"], folder), context)
        raise Undecided(Reason.INCONCLUSIVE, "idle")


def further_actors(source: Path) -> None:
    with session(Options(), source, ignore) as context:
        task = loaded(C().ask(source, Options()), context)

        def consult(jury: Actor) -> object:
            return jury.act({"task": task, "outcome": Outcome()}, Context.of(Budget()))

        makers: dict[str, Callable[[Sequence[Actor]], Actor]] = {
            "sequence": lambda members: strategies.sequence(strategies.equal_slices(members)),
            "race": strategies.race,
        }
        for name, make in makers.items():
            alone = make([Juror(Idle())])
            several = make([Juror(Idle())] * (1 + FURTHER))
            took = medians({"alone": partial(consult, alone), "several": partial(consult, several)})
            print(f"each further actor in a {name}: {(took['several'] - took['alone']) / FURTHER:.1f} ms")


def long_sequences(source: Path) -> None:
    """The whole command, from its start, against a shell that runs the same trivial commands."""
    folder = source.parent
    true = shutil.which("true")
    (folder / "idle.toml").write_text('command = ["true"]\n[false]\noutput = "never"\n')
    (folder / "idle.yml").write_text("toolinfo_module: idle.py\narchive: {location: idle}\n")
    (folder / "idle").mkdir()
    shutil.copy(str(true), folder / "idle")
    (folder / "idle.py").write_text(TOOL_INFO)
    commands = {"bare": ["sh", "-c", f"{true};" * STEPS]}
    for kind in ("toml", "yml"):
        script = folder / f"{kind}.cvt"
        script.write_text(SEQUENCE % (kind, ", ".join(["v"] * STEPS)))
        commands[kind] = [sys.executable, "-m", "verijury", "run", str(script), "--input", f"path={source}", "--quiet"]
    for name, milliseconds in command_medians(commands).items():
        print(f"a sequence of {STEPS} trivial actors, {name}: {milliseconds:.0f} ms")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for verdict, bound in (("true", 3), ("false", 9)):
            ours = Path(folder, f"{verdict}.c")
            bare = Path(folder, "bare.c")
            ours.write_text(PROGRAM % ("", bound))
            bare.write_text(PROGRAM % ('__CPROVER_assert(0, "error");', bound))
            verify = [sys.executable, "-m", "verijury", "verify", str(ours), "--quiet", "--no-cache"]
            flags = ["--no-standard-checks", "--unwinding-assertions", "--unwind", "2", "--trace"]
            commands = {
                "bare cbmc": [*require(CBMC).argv, *flags, str(bare)],
                "--use cbmc": [*verify, "--use", "cbmc"],
                "auto": verify,
            }
            took = command_medians(commands)
            for name, command in commands.items():
                print(f"{verdict} task, {name}: {took[name]:.0f} ms, {peak_memory(command):.0f} MB")
        further_actors(ours)
        long_sequences(ours)


if __name__ == "__main__":
    main()
