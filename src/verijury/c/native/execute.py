"""Running the native binary in the sandbox, and reading its report."""

import math
import re
import struct
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.analysis.inputs import constants
from verijury.c.native.build import Binary
from verijury.c.native.faults import NOT_ON_CORE_C, USE_AFTER_RETURN, wanted_faults
from verijury.c.options import STACK_LIMIT, USUAL_STACK
from verijury.c.properties import MEMORY
from verijury.c.task import CTask
from verijury.core.actor import Context
from verijury.core.evidence import Input
from verijury.core.verdict import Reason, Undecided
from verijury.process.pool import scratch_folder
from verijury.process.run import Command, Exit, run
from verijury.process.sandbox import Confinement

_SANITIZER = (
    "detect_leaks=0:symbolize=0:handle_segv=0:handle_sigbus=0:handle_sigfpe=0:use_sigaltstack=0:"
    "allocator_may_return_null=1:malloc_context_size=0:quarantine_size_mb=16:max_malloc_fill_size=0:"
    "detect_stack_use_after_return=0:detect_odr_violation=0:disable_coredump=0"
)
# With any of these, state outlives `main` or precedes it, so one process cannot hold many runs.
_NEEDS_A_PROCESS = library.STATEFUL | library.SCHEDULED | {"__thread", "_Thread_local", "signal", "sigaction"}
_MAY_HIDE_A_CONSTRUCTOR = re.compile(r"\[\s*\[|\b(?:__)?asm(?:__)?\b")
#: Executed blocks: some hundredths of a second.
_BRIEF_WORK = 3_000_000
#: A search that must end by itself gets this much work for each second, which leaves a wide margin.
_WORK_A_SECOND = 15_000_000
#: `ANY_SITE` in replay.c.
_ANY_SITE = 65535
_RUNS_OUTSIDE_MAIN = frozenset({"constructor", "destructor", "section"})


class Report(NamedTuple):
    """`ending` is one of the `endings` in runtime.c. `stub` is the first stubbed function that was called."""

    ending: str
    inputs: tuple[Input, ...]
    frames: tuple[str, ...]
    note: str
    stub: str
    initialised: bool
    runs: int
    failing_call: int | None = None
    #: If asked for, the inputs of each run of a search that covered something new.
    corpus: tuple[tuple[Input, ...], ...] = ()
    #: The marks that any run passed, by their numbers.
    marks: tuple[int, ...] = ()
    #: For a run that never ends, the place of the input from which it repeats.
    cycle: int | None = None
    #: Whether any run returned from `main` or called `exit`.
    has_finished: bool = False
    #: Whether some run aborted, and none finished or went on until a limit.
    only_aborts: bool = False
    #: Whether a search ended at a crash, whose inputs these are.
    has_crashed: bool = False

    @property
    def faithful(self) -> bool:
        return self.ending in ("failed", "stopped") and self.initialised and not self.stub


def run_inputs(task: CTask, binary: Binary, inputs: Iterable[Input], context: Context) -> Report:
    plan = "".join(f"{one.site} {one.bits >> 64:x} {one.bits % 2**64:x}\n" for one in inputs)
    report = _run(task, binary, plan, {}, context)
    if task.property_name == MEMORY and report.ending != "failed" and not binary.is_core:
        # Frames then lie outside the stack, where uninitialised memory has no pattern, so only this fault counts.
        again = _run(task, binary, plan, {"ASAN_OPTIONS": f"{_SANITIZER}:{USE_AFTER_RETURN}"}, context)
        return (
            again._replace(initialised=True) if again.ending == "failed" and "life has ended" in again.note else report
        )
    return report


def run_test(task: CTask, binary: Binary, values: Iterable[int | float], context: Context) -> Report:
    """Run on numbers that are read in order, by whichever site comes next."""
    plan = ""
    for value in values:
        (real,) = struct.unpack("<Q", struct.pack("<d", value))
        plan += f"{_ANY_SITE} {real:x} {(int(value) if math.isfinite(value) else 0) % 2**64:x}\n"
    return _run(task, binary, plan, {}, context)


def explore(
    task: CTask,
    binary: Binary,
    seed: int,
    context: Context,
    briefly: bool = False,
    corpus: bool = False,
    of_all: bool = False,
    crashes: int = 0,
) -> Report:
    """With `of_all`, a failure of any of the task's checks ends the search. So do the faults in `crashes`."""
    program = task.program
    values = [value for value in constants(program) if math.isfinite(value)]
    plan = "".join(f"{int(value) % 2**64:x} {float(value)!r}\n" for value in values)
    settings = {"VERIJURY_SEED": str(seed % 2**64), "VERIJURY_WORK": str(_BRIEF_WORK if briefly else 2**63)}
    settings["VERIJURY_FAULTS"] = str(wanted_faults(task, of_all) | crashes)
    attributes = {a.name for item in program.live for e in program.extensions(item) for a in e.attributes}
    if (
        _NEEDS_A_PROCESS & program.uses.keys()
        or attributes & _RUNS_OUTSIDE_MAIN
        or any(program.search(_MAY_HIDE_A_CONSTRUCTOR))
    ):
        settings["VERIJURY_ISOLATED"] = "1"
    if corpus:
        settings |= {"VERIJURY_CORPUS": "1", "VERIJURY_WORK": str(int(min(context.budget.left, 1e6) * _WORK_A_SECOND))}
    return _run(task, binary, plan, settings, context)


def run_untrusted(task: CTask, command: Command, context: Context) -> Exit:
    """Run a program that the task's compiler has built, in the sandbox for the program under test."""
    confinement = Confinement.TRUSTED_PROGRAM if task.options.allow_unsandboxed else Confinement.PROGRAM
    return run(command._replace(confinement=confinement, readable=task.compiler.library_folders), context)


def stack_for(task: CTask, binary: Binary) -> int:
    """Core C counts the program's own frames, and needs room for the larger ones that the sanitizers make."""
    return STACK_LIMIT if binary.is_core else max(task.checks.stack, USUAL_STACK)


def _run(task: CTask, binary: Binary, plan: str, settings: Mapping[str, str], context: Context) -> Report:
    with scratch_folder(task.scratch) as folder:
        wanted = wanted_faults(task) & ~(NOT_ON_CORE_C if binary.is_core else 0)
        environment = {"ASAN_OPTIONS": _SANITIZER, "VERIJURY_FAULTS": str(wanted), **settings}
        if binary.is_skewed:
            environment["VERIJURY_SKEWED"] = "1"
        command = Command(
            [str(binary.path)], folder, environment, {"inputs": plan.encode()}, stack=stack_for(task, binary)
        )
        command = command._replace(member=context.actor == "search" and "VERIJURY_SEED" in settings)
        result = run_untrusted(task, command, context)
    facts: dict[str, list[str]] = {}
    for line in result.stdout.decode(errors="replace").splitlines():
        key, _, value = line.partition(" ")
        facts.setdefault(key, []).append(value)
    if result.code or "ending" not in facts:
        said = " ".join(result.stderr.decode(errors="replace").split())[:160]
        raise Undecided(Reason.CRASH, f"the native program did not run ({result.status}) {said}".rstrip())
    last = {key: values[-1] for key, values in facts.items()}
    return Report(
        last["ending"],
        tuple(map(_input, facts.get("input", ()))),
        tuple(facts.get("frame", ())),
        last.get("note", ""),
        last.get("stub", ""),
        last.get("initialised") == "1",
        int(last.get("runs", 1)),
        int(last["call"]) if "call" in last else None,
        tuple(tuple(map(_input, test.split(",")[1:])) for test in facts.get("test", ())),
        tuple(map(int, facts.get("mark", ()))),
        int(last["cycle"]) if "cycle" in last else None,
        "finished" in facts,
        "aborted" in facts,
        "crash" in facts,
    )


def _input(line: str) -> Input:
    site, size, kind, digits = line.split()
    bits, width = int(digits, 16), 8 * int(size)
    if kind == "3" and size in ("4", "8"):
        value = repr(struct.unpack("<f" if size == "4" else "<d", bits.to_bytes(int(size), "little"))[0])
    elif kind == "3":
        value = f"bits {bits:#x}"
    else:
        value = str(bits - (1 << width) if kind == "1" and bits >> (width - 1) else bits)
    return Input(int(site), bits, value)
