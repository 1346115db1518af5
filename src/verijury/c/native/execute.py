"""Running the native binary in the sandbox, and reading its report.

The runtime takes its settings from the environment, and a *plan* from the file `inputs`. For a replay the plan has the
inputs, and for a search the program's constants. `runtime/runtime.c` describes both, and the report.
"""

import math
import re
import struct
from collections import defaultdict
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import NamedTuple

from verijury.c.analysis.inputs import constants
from verijury.c.analysis.program import Program
from verijury.c.native.build import Binary
from verijury.c.native.faults import DETECT_USE_AFTER_RETURN, HIDDEN_STATE, OF_THE_WHOLE_STATE, Fault, wanted_faults
from verijury.c.native.source import InputKind
from verijury.c.options import STACK_LIMIT, USUAL_STACK
from verijury.c.properties import MEMORY
from verijury.c.task import CTask
from verijury.core.actor import Context
from verijury.core.evidence import Input
from verijury.core.verdict import Reason, Undecided
from verijury.process.pool import scratch_folder
from verijury.process.run import Command, Exit, run
from verijury.process.sandbox import Confinement

_SANITIZER_OPTIONS = (
    "detect_leaks=0",  # heap.c looks for leaks itself.
    "symbolize=0",  # The program may start no other. addr2line names the frames of a confirmed failure later.
    "handle_segv=0",  # faults.c handles this signal,
    "handle_sigbus=0",  # and this one,
    "handle_sigfpe=0",  # and this one,
    "use_sigaltstack=0",  # on a stack that runtime.c sets up.
    "allocator_may_return_null=1",  # heap.c then reports a limit, and the sanitizer no error.
    "malloc_context_size=0",  # Nothing reads the stack that it would record for each block.
    "quarantine_size_mb=16",  # Freed memory is held back up to this size, which is what a searched run may allocate.
    "max_malloc_fill_size=0",  # heap.c fills a new block with its own pattern.
    "detect_stack_use_after_return=0",  # Frames stay on the stack, where they get that pattern too.
    "detect_odr_violation=0",  # That rule is about one name in several shared objects.
    "disable_coredump=0",  # To do so it would call setrlimit, which the sandbox refuses.
)
#: These attributes, and whatever the pattern finds, may make code run before or after `main`.
_RUNS_OUTSIDE_MAIN = frozenset({"constructor", "destructor", "section"})
_MAY_HIDE_A_CONSTRUCTOR = re.compile(r"\[\s*\[|\b(?:__)?asm(?:__)?\b")
#: Work is counted in executed basic blocks. This much takes some hundredths of a second.
_BRIEF_WORK = 3_000_000
_UNLIMITED_WORK = 2**63
#: A search that must end by itself gets this much work for each second, which leaves a wide margin.
_WORK_PER_SECOND = 15_000_000
#: It stands in for a budget without a limit, so that the work is a number.
_MOST_SECONDS = 1e6
#: `ANY_SITE` in runtime.h.
_ANY_SITE = 65535
#: The formats of `struct` for a `float` and a `double`, by their sizes.
_REAL_FORMATS = {4: "<f", 8: "<d"}


class Ending(StrEnum):
    """How a run ended. The same as `enum ending` in runtime.h."""

    #: Any end without a failure: a return from `main`, an `exit` or `abort`, or a false assumption.
    STOPPED = "stopped"
    #: It met a fault that was wanted.
    FAILED = "failed"
    #: It met other undefined behaviour.
    UNDEFINED = "undefined"
    CRASHED = "crashed"
    #: It called a stub. A replay goes on behind one, so only a run of a search ends so.
    STUBBED = "stubbed"
    #: It reached a limit of the runtime's or of the sandbox.
    LIMIT = "limit"


class Report(NamedTuple):
    """On a replay, or on a search and its last run."""

    ending: Ending
    #: The inputs that the run read.
    inputs: tuple[Input, ...]
    #: The addresses, in hexadecimal, of the calls from a replay's failure outwards.
    frames: tuple[str, ...]
    #: The fault or limit that ended the run. For a search without a failure, the first that cut any run short.
    note: str
    #: The first stubbed function that was called, if any.
    stub: str
    #: Whether a replay went the same way with both patterns in uninitialised memory.
    initialised: bool
    runs: int
    #: The offset of the call of the error function, if its line has several.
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
    def has_failed(self) -> bool:
        return self.ending is Ending.FAILED

    @property
    def met_undefined_behaviour(self) -> bool:
        """Other than what violates the property."""
        return self.ending in (Ending.UNDEFINED, Ending.CRASHED)

    @property
    def faithful(self) -> bool:
        """Whether the real program would have run in the same way. Only such a replay confirms or refutes."""
        return self.ending in (Ending.FAILED, Ending.STOPPED) and self.initialised and not self.stub

    # These go by the runtime's words in `note`.

    @property
    def is_leak(self) -> bool:
        return self.note.startswith("a block")

    @property
    def is_use_after_life(self) -> bool:
        return "life has ended" in self.note

    @property
    def is_through_a_bad_pointer(self) -> bool:
        return "an access through" in self.note

    @property
    def is_forbidden_call(self) -> bool:
        return self.note == "a system call that the sandbox forbids"


def run_inputs(task: CTask, binary: Binary, inputs: Iterable[Input], context: Context) -> Report:
    """Replay these inputs. Each site reads its own, in order."""
    plan = "".join(_planned(value.site, high=value.bits >> 64, low=value.bits) for value in inputs)
    report = _run(task, binary, plan, {}, context)
    if report.has_failed or task.property_name != MEMORY or binary.is_core:
        return report
    # To see a use after return, frames must lie outside the stack. There, uninitialised memory has no pattern, so this
    # second run can show only that one fault.
    options = ":".join([*_SANITIZER_OPTIONS, DETECT_USE_AFTER_RETURN])
    second = _run(task, binary, plan, {"ASAN_OPTIONS": options}, context)
    if second.has_failed and second.is_use_after_life:
        return second._replace(initialised=True)
    return report


def run_test(task: CTask, binary: Binary, values: Iterable[int | float], context: Context) -> Report:
    """Replay numbers that are read in order, by whichever site comes next.

    Each is planned both as a `double` and as a whole number, as only the site knows its type.
    """
    lines = []
    for value in values:
        (double_bits,) = struct.unpack("<Q", struct.pack("<d", value))
        whole = int(value) if math.isfinite(value) else 0
        lines.append(_planned(_ANY_SITE, high=double_bits, low=whole))
    return _run(task, binary, "".join(lines), {}, context)


def _planned(site: int, *, high: int, low: int) -> str:
    return f"{site} {high:x} {low % 2**64:x}\n"


def explore(
    task: CTask,
    binary: Binary,
    seed: int,
    context: Context,
    *,
    briefly: bool = False,
    corpus: bool = False,
    of_all: bool = False,
    crashes: Fault = Fault.NONE,
) -> Report:
    """Search until a run fails or the coverage stops growing.

    With `of_all`, a failure of any of the task's checks ends the search. So do the faults in `crashes`.
    With `corpus`, no failure ends it. It then ends within the budget, and reports the runs that covered something new.
    """
    if corpus:
        work = int(min(context.budget.left, _MOST_SECONDS) * _WORK_PER_SECOND)
    else:
        work = _BRIEF_WORK if briefly else _UNLIMITED_WORK
    faults = wanted_faults(task, of_all=of_all) | crashes
    settings = {"VERIJURY_SEED": str(seed % 2**64), "VERIJURY_WORK": str(work), "VERIJURY_FAULTS": str(faults.value)}
    if _needs_a_process_for_each_run(task.program):
        settings["VERIJURY_ISOLATED"] = "1"
    if corpus:
        settings["VERIJURY_CORPUS"] = "1"
    values = [value for value in constants(task.program) if math.isfinite(value)]
    plan = "".join(f"{int(value) % 2**64:x} {float(value)!r}\n" for value in values)
    return _run(task, binary, plan, settings, context)


def _needs_a_process_for_each_run(program: Program) -> bool:
    """One process can hold many runs only if calling `main` again, with the static variables put back, is a new run."""
    if HIDDEN_STATE & program.uses.keys():
        return True
    extensions = (extension for item in program.live for extension in program.extensions(item))
    if any(attribute.name in _RUNS_OUTSIDE_MAIN for extension in extensions for attribute in extension.attributes):
        return True
    return any(program.search(_MAY_HIDE_A_CONSTRUCTOR))


def run_untrusted(task: CTask, command: Command, context: Context) -> Exit:
    """Run a program that the task's compiler has built, in the sandbox for the program under test."""
    confinement = Confinement.TRUSTED_PROGRAM if task.options.allow_unsandboxed else Confinement.PROGRAM
    return run(command._replace(confinement=confinement, readable=task.compiler.library_folders), context)


def _run(task: CTask, binary: Binary, plan: str, settings: Mapping[str, str], context: Context) -> Report:
    """`settings` take the place of those of a plain replay."""
    environment = {**_replay_settings(task, binary), **settings}
    # Core C counts the program's own frames, and needs room for the larger ones that the sanitizers make.
    stack = STACK_LIMIT if binary.is_core else max(task.checks.stack, USUAL_STACK)
    # Only the searches of the verifier `search` are a member's own work. All other runs check an answer.
    is_member = context.actor == "search" and "VERIJURY_SEED" in settings
    with scratch_folder(task.scratch) as folder:
        files = {"inputs": plan.encode()}
        command = Command([str(binary.path)], folder, environment, files, stack=stack, member=is_member)
        result = run_untrusted(task, command, context)
    return _read_report(result)


def _replay_settings(task: CTask, binary: Binary) -> dict[str, str]:
    faults = wanted_faults(task)
    if binary.is_core:
        # Compiled core C keeps other pointers than the program, and makes other comparisons.
        faults &= ~OF_THE_WHOLE_STATE
    settings = {"ASAN_OPTIONS": ":".join(_SANITIZER_OPTIONS), "VERIJURY_FAULTS": str(faults.value)}
    if binary.is_skewed:
        settings["VERIJURY_SKEWED"] = "1"
    return settings


def _read_report(result: Exit) -> Report:
    """Each line has a key, and may have a value after a space. The ending comes last, so a report with one is whole."""
    values_of: dict[str, list[str]] = defaultdict(list)
    last: dict[str, str] = {}
    for line in result.stdout.decode(errors="replace").splitlines():
        key, _, value = line.partition(" ")
        values_of[key].append(value)
        last[key] = value
    if result.code or last.get("ending") not in list(Ending):
        errors = " ".join(result.stderr.decode(errors="replace").split())[:160]
        raise Undecided(Reason.CRASH, f"the native program did not run ({result.status}) {errors}".rstrip())
    return Report(
        ending=Ending(last["ending"]),
        inputs=tuple(map(_read_input, values_of["input"])),
        frames=tuple(values_of["frame"]),
        note=last.get("note", ""),
        stub=last.get("stub", ""),
        initialised=last.get("initialised") == "1",
        runs=int(last.get("runs", 1)),
        failing_call=int(last["call"]) if "call" in last else None,
        corpus=tuple(map(_read_test, values_of["test"])),
        marks=tuple(map(int, values_of["mark"])),
        cycle=int(last["cycle"]) if "cycle" in last else None,
        has_finished="finished" in last,
        only_aborts="aborted" in last,
        has_crashed="crash" in last,
    )


def _read_test(text: str) -> tuple[Input, ...]:
    """A comma stands before each input."""
    _, *inputs = text.split(",")
    return tuple(map(_read_input, inputs))


def _read_input(text: str) -> Input:
    site, size, kind, hexadecimal = text.split()
    bits = int(hexadecimal, 16)
    return Input(int(site), bits, _as_number(bits, int(size), int(kind)))


def _as_number(bits: int, size: int, kind: int) -> str:
    """For people. `size` is in bytes, and `kind` is an `InputKind`."""
    if kind == InputKind.REAL:
        if size not in _REAL_FORMATS:
            return f"bits {bits:#x}"
        (number,) = struct.unpack(_REAL_FORMATS[size], bits.to_bytes(size, "little"))
        return repr(number)
    width = 8 * size
    is_negative = kind == InputKind.SIGNED and bits >= 1 << (width - 1)
    return str(bits - (1 << width) if is_negative else bits)
