"""Choosing a GCC that works. Each must first take a small program all the way to a confirmed failure."""

import json
import os
import re
import threading
from collections.abc import Iterator
from pathlib import Path

from verijury.c.compiler import Compiler
from verijury.c.definition import Definition
from verijury.c.load import load
from verijury.c.options import COptions
from verijury.c.properties import FAILED_ASSERTION, MEMORY, ORDINARY, Checks
from verijury.c.tools import TOOLCHAINS
from verijury.core.actor import Context
from verijury.core.budget import Budget
from verijury.core.errors import InputError
from verijury.core.verdict import Reason, Undecided
from verijury.core.version import __version__
from verijury.process.pool import scratch_folder
from verijury.process.run import Command, run
from verijury.tools.cache import entry_file, keep, recall, stamp
from verijury.tools.find import copies, first_ready, missing
from verijury.tools.status import ToolStatus, examine, numbers

_PROBE = Path(__file__).with_name("native") / "probe.c"
#: Far more than a probe needs, so that a busy machine does not make a compiler seem broken.
_PROBE_SECONDS = 120
#: `__STDC_VERSION__` is 201710 in C17, and this in the drafts of C23.
_FIRST_STDC_VERSION_OF_C23 = 202000
#: The compilers that this process has probed or recalled, by their files in the cache and their keys there.
_PROBED: dict[tuple[Path, str], Compiler] = {}
_PROBING = threading.Lock()


def compiler_for(data_model: str) -> Compiler:
    """The first GCC that passes the probe, or else the first with its `fault`. Raises `Undecided` if there is none."""
    if os.uname().machine != "x86_64":
        raise Undecided(Reason.UNSUPPORTED, "C programs can be verified on x86-64 only")
    faulty = []
    for status, compiler in _candidates(data_model):
        if compiler is None:
            continue
        if not compiler.fault:
            return compiler
        faulty.append(compiler._replace(fault=missing(status)))
    if not faulty:
        raise missing(toolchain_status(data_model))
    return faulty[0]


def toolchain_status(data_model: str, afresh: bool = False) -> ToolStatus:
    """With `afresh`, each GCC is probed again."""
    statuses = (status for status, _ in _candidates(data_model, afresh=afresh))
    return first_ready(TOOLCHAINS[data_model], statuses)


def _candidates(data_model: str, *, afresh: bool = False) -> Iterator[tuple[ToolStatus, Compiler | None]]:
    """Each GCC on this machine, probed when it is reached. One that is too old or does not start has no `Compiler`."""
    tool = TOOLCHAINS[data_model]
    for program in copies(tool):
        status = examine(tool, program, afresh=afresh)
        if status.problem or not status.version:
            yield status, None
            continue
        unprobed = Compiler(program.argv[0], data_model, major_version=numbers(status.version)[0])
        compiler = _probed(unprobed, afresh=afresh)
        if compiler.fault:
            status = status.broken_by(compiler.fault.detail, tool)
        yield status, compiler


def _probed(compiler: Compiler, *, afresh: bool) -> Compiler:
    """From this process's memory, or else from the cache, or else by a new probe."""
    record = entry_file("toolchains", f"{compiler.gcc} {compiler.data_model}")
    # Another kernel may not run what the last one ran.
    key = f"{stamp(compiler.gcc)} {compiler.major_version} {os.uname().release} {__version__}"
    compiler = compiler._replace(record=record)
    with _PROBING:
        if not afresh and (record, key) in _PROBED:
            return _PROBED[record, key]
        cached = None if afresh else recall(record, key)
        if cached:
            defaults_to_c23, sanitizer_folder = json.loads(cached)
            compiler = compiler._replace(defaults_to_c23=defaults_to_c23, sanitizer_folder=Path(sanitizer_folder))
        else:
            compiler = _probe(compiler)
            if compiler.fault:
                # A fault is not kept in the cache, so that its repair is noticed.
                compiler.forget_probe()
            else:
                keep(record, key, json.dumps([compiler.defaults_to_c23, str(compiler.sanitizer_folder)]).encode())
        _PROBED[record, key] = compiler
        return compiler


def _probe(compiler: Compiler) -> Compiler:
    """The compiler with what it says of itself, and with its fault if it has one."""
    context = Context.of(Budget(wall=_PROBE_SECONDS))
    try:
        with scratch_folder() as folder:
            compiler = compiler._replace(defaults_to_c23=_defaults_to_c23(compiler, folder, context))
            compiler = compiler._replace(sanitizer_folder=_sanitizer_folder(compiler, folder, context))
            _find_the_failure(compiler, folder, context)
    except InputError as error:
        # What follows a semicolon is advice about the user's own files.
        cause, _, _ = error.cause.partition("; ")
        return compiler._replace(fault=Undecided(Reason.MISSING, f"it cannot compile a small program: {cause}"))
    except Undecided as fault:
        return compiler._replace(fault=fault)
    return compiler


def _defaults_to_c23(compiler: Compiler, folder: Path, context: Context) -> bool:
    """GCC is asked, as a distribution can change the default. So this one command has no `-std`."""
    argv = [compiler.gcc, "-dM", "-E"]  # Print the macros that are defined,
    argv += ["-x", "c", os.devnull]  # after an empty C file.
    macros = run(Command(argv, folder, compiler.environment), context)
    version = re.search(r"__STDC_VERSION__ (\d+)", macros.text)
    return version is not None and int(version[1]) >= _FIRST_STDC_VERSION_OF_C23


def _sanitizer_folder(compiler: Compiler, folder: Path, context: Context) -> Path:
    """GCC prints the bare name of a file that it cannot find."""
    result = compiler.run(["-print-file-name=libasan.so"], folder, context)
    library = Path(os.fsdecode(result.stdout).strip())
    if not library.is_absolute():
        raise Undecided(Reason.MISSING, "it has no libasan, the library of AddressSanitizer")
    return library.resolve().parent


def _find_the_failure(compiler: Compiler, folder: Path, context: Context) -> None:
    """Raises `Undecided` unless a search finds the failure in `native/probe.c`, and a replay describes it rightly."""
    # The native build is slow to import, and the result of a probe is nearly always in the cache.
    from verijury.c.native.build import build
    from verijury.c.native.execute import explore
    from verijury.c.native.replay import replay

    definition = Definition(_PROBE, compiler.data_model, FAILED_ASSERTION, Checks(ORDINARY, competition=False))
    # The probe is Verijury's own program, so a machine without a sandbox is no fault of the compiler.
    options = COptions(allow_unsandboxed=True)
    try:
        task = load(definition, _PROBE.read_bytes(), options, compiler, folder, context).about(MEMORY)
        # The verifier `search` would go on to compiled core C if the sanitizer saw nothing.
        report = explore(task, build(task, context), seed=0, context=context)
        if not report.has_failed:
            note = f"; {report.note}" if report.note else ""
            raise Undecided(Reason.INCONCLUSIVE, f"no failure in {report.runs:,} runs{note}")
        failure = replay(task, report.inputs, context)
    except Undecided as undecided:
        raise Undecided(undecided.reason, f"it fails on a small program: {undecided.detail}") from None
    has_right_fault = failure.fault is not None and "heap block" in failure.fault
    has_right_stack = [frame.function for frame in failure.stack] == ["probe", "main"]
    if not (has_right_fault and has_right_stack):
        raise Undecided(Reason.CRASH, "its sanitizer or addr2line misreports the failure of a small program")
