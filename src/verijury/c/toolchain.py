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
_PROBE_SECONDS = 120
#: What this process has learnt. A fault is not kept in the cache, so that its repair is noticed.
_PROBED: dict[tuple[Path, str], Compiler] = {}
_PROBING = threading.Lock()


def compiler_for(data_model: str) -> Compiler:
    """The first GCC that passes the probe, or else the first with its `fault`. Raises `Undecided` if there is none."""
    if os.uname().machine != "x86_64":
        raise Undecided(Reason.UNSUPPORTED, "C programs can be verified on x86-64 only")
    faulty = []
    for status, compiler in _candidates(data_model):
        if compiler and not compiler.fault:
            return compiler
        if compiler:
            faulty.append(compiler._replace(fault=missing(status)))
    if not faulty:
        raise missing(toolchain_status(data_model))
    return faulty[0]


def toolchain_status(data_model: str, afresh: bool = False) -> ToolStatus:
    return first_ready(TOOLCHAINS[data_model], (status for status, _ in _candidates(data_model, afresh)))


def _candidates(data_model: str, afresh: bool = False) -> Iterator[tuple[ToolStatus, Compiler | None]]:
    tool = TOOLCHAINS[data_model]
    for program in copies(tool):
        status = examine(tool, program, afresh)
        if status.problem or not status.version:
            yield status, None
        else:
            compiler = _probed(Compiler(program.argv[0], data_model, numbers(status.version)[0]), afresh)
            yield (status.broken_by(compiler.fault.detail, tool) if compiler.fault else status), compiler


def _probed(compiler: Compiler, afresh: bool) -> Compiler:
    record = entry_file("toolchains", f"{compiler.gcc} {compiler.data_model}")
    # Another kernel may not run what the last one ran.
    key = f"{stamp(compiler.gcc)} {compiler.major_version} {os.uname().release} {__version__}"
    with _PROBING:
        if afresh or (record, key) not in _PROBED:
            compiler = compiler._replace(record=record)
            if not afresh and (kept := recall(record, key)):
                defaults_to_c23, folder = json.loads(kept)
                compiler = compiler._replace(defaults_to_c23=defaults_to_c23, sanitizer_folder=Path(folder))
            elif (compiler := _probe(compiler)).fault:
                compiler.doubt()
            else:
                keep(record, key, json.dumps([compiler.defaults_to_c23, str(compiler.sanitizer_folder)]).encode())
            _PROBED[record, key] = compiler
        return _PROBED[record, key]


def _probe(compiler: Compiler) -> Compiler:
    """The compiler with what it says of itself, and with its fault if it has one."""
    context = Context.of(Budget(wall=_PROBE_SECONDS))
    try:
        with scratch_folder() as folder:
            compiler = compiler._replace(defaults_to_c23=_defaults_to_c23(compiler, folder, context))
            compiler = compiler._replace(sanitizer_folder=_sanitizer_folder(compiler, folder, context))
            _find_the_failure(compiler, folder, context)
    except InputError as error:
        cause = error.cause.partition("; ")[0]
        return compiler._replace(fault=Undecided(Reason.MISSING, f"it cannot compile a small program: {cause}"))
    except Undecided as why:
        return compiler._replace(fault=why)
    return compiler


def _defaults_to_c23(compiler: Compiler, folder: Path, context: Context) -> bool:
    """It is asked, as a distribution can change the default. C17 is 201710, and the drafts of C23 are 202000."""
    macros = run(Command([compiler.gcc, "-dM", "-E", "-x", "c", os.devnull], folder, compiler.environment), context)
    version = re.search(r"__STDC_VERSION__ (\d+)", macros.text)
    return version is not None and int(version[1]) >= 202000


def _sanitizer_folder(compiler: Compiler, folder: Path, context: Context) -> Path:
    """GCC prints the bare name of a file that it cannot find."""
    library = Path(os.fsdecode(compiler.run(["-print-file-name=libasan.so"], folder, context).stdout).strip())
    if not library.is_absolute():
        raise Undecided(Reason.MISSING, "it has no libasan, the library of AddressSanitizer")
    return library.resolve().parent


def _find_the_failure(compiler: Compiler, folder: Path, context: Context) -> None:
    """The probe is Verijury's own program, so a machine without a sandbox is no fault of the compiler."""
    from verijury.c.native.build import build
    from verijury.c.native.execute import explore
    from verijury.c.native.replay import replay

    definition = Definition(_PROBE, compiler.data_model, FAILED_ASSERTION, Checks(ORDINARY, competition=False))
    options = COptions(allow_unsandboxed=True)
    try:
        task = load(definition, _PROBE.read_bytes(), options, compiler, folder, context)
        # Not by `search`, which would go on to compiled core C if the sanitizer saw nothing.
        report = explore(task := task.about(MEMORY), build(task, context), 0, context, False)
        if report.ending != "failed":
            raise Undecided(
                Reason.INCONCLUSIVE, f"no failure in {report.runs:,} runs" + (report.note and f"; {report.note}")
            )
        failure = replay(task, report.inputs, context)
    except Undecided as why:
        raise Undecided(why.reason, f"it fails on a small program: {why.detail}") from None
    if "heap block" not in (failure.fault or "") or [frame.function for frame in failure.stack] != ["probe", "main"]:
        raise Undecided(Reason.CRASH, "its sanitizer or addr2line misreports the failure of a small program")
