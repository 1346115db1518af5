"""Compiling the program once, with sanitizers and coverage, for both search and replay."""

import os
import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.analysis.lexer import apply
from verijury.c.compiler import Compiler
from verijury.c.dialects import BEFORE_C23
from verijury.c.native.core_source import core_source
from verijury.c.native.faults import ALIGNMENT, sanitizers
from verijury.c.native.source import PRELUDE, native_edits, supplied_definitions
from verijury.c.properties import DEFINED, DIVISION, MEMORY, OVERFLOW, SHIFTS, TERMINATION
from verijury.c.task import CTask
from verijury.core.actor import Context
from verijury.core.sharing import Memo
from verijury.core.verdict import Reason, Undecided
from verijury.tools.cache import entry_file, keep, recall, stamp

RUNTIME = Path(__file__).with_name("runtime")
SEMANTICS = ("-O0", "-fno-builtin", "-fno-strict-aliasing", "-ffp-contract=off")
_INSTRUMENTATION = (
    *("-fno-sanitize-recover=all", "-fsanitize-coverage=trace-pc,trace-cmp"),
    *("-fstack-clash-protection", "-pg", "-mfentry", "-gdwarf-4", "-g1", "-fno-pie", "-pipe"),
)
_SHOWN_BY_CORE_C = (MEMORY, OVERFLOW, DIVISION, SHIFTS, DEFINED)
#: The runtime's stand-in for each of these is named `__vj_` and the value.
_WRAPPED = {
    **{name: name for name in ("malloc", "calloc", "realloc", "free", "exit", "signal", "sigaction", "raise")},
    **{name: name for name in library.SCHEDULED},
    "abort": "abort",
    "__assert_fail": "abort",
    "_exit": "stop",
    "_Exit": "stop",
}
#: A static object has its guard zone behind it, so something must come before the first of each kind.
_FIRST = 'const char __vj_constant[1] = {1}, *__vj_literal = "-"; char __vj_zero[1];\n'
_TOOLCHAIN = re.compile(
    r"__(?:asan|ubsan|sanitizer|vj|stack_chk|tls_get)_?\w+|___tls_get_addr|__fentry__|_GLOBAL_OFFSET_TABLE_"
    r"|__tsan_(?:init|func_e\w+|(?:read|write)(?:\d+|_range))|__[a-z]+(?:[sdtx][ifc]){1,2}\d?"
)


class Binary(NamedTuple):
    """`functions` and `variables` are the symbols that nothing defines, and that were stubbed."""

    path: Path
    functions: tuple[str, ...]
    variables: tuple[str, ...]
    #: Whether it was compiled from core C, and not from the program's own text.
    is_core: bool = False
    #: Whether it is run with each input buffer of bytes at an odd address.
    is_skewed: bool = False


#: By the name of the folder in which each is built.
_BINARIES = Memo[str, Binary | Undecided]()


def binaries(task: CTask, context: Context) -> Iterator[Binary]:
    """All that can show a failure of the task's property. Each is built only when it is asked for."""
    yield (own := build(task, context))
    if task.property_name == DEFINED and library.ANYWHERE in task.program.functions:
        yield own._replace(is_skewed=True)
    if task.property_name in _SHOWN_BY_CORE_C:
        try:
            yield build(task, context, is_core=True)
        except Undecided as why:
            if why.reason is not Reason.UNSUPPORTED:
                raise


def build(task: CTask, context: Context, is_core: bool = False) -> Binary:
    """Raises `Undecided` if the program cannot be built, and does not try again then."""

    def attempt() -> Binary | Undecided:
        try:
            return _build(task, context, is_core)
        except Undecided as why:
            if why.reason is not Reason.UNSUPPORTED:
                raise
            return why

    if task.compiler.fault:
        raise task.compiler.fault
    result = task.once(_BINARIES, _folder_name(task, is_core), context.budget, attempt)
    if isinstance(result, Undecided):
        raise result
    return result


def _folder_name(task: CTask, is_core: bool) -> str:
    """The core C of defined-behaviour is not that of the other properties."""
    if not is_core:
        return "native"
    return "native-checked-core" if task.property_name == DEFINED else "native-core"


def _build(task: CTask, context: Context, is_core: bool) -> Binary:
    program, compiler = task.program, task.compiler
    folder = task.scratch / _folder_name(task, is_core)
    folder.mkdir(exist_ok=True)
    if is_core:
        text = core_source(task, context, instrumented=True)
    else:
        text = "".join([PRELUDE, apply(program.text, native_edits(task, True)), "\n", *supplied_definitions(program)])
    if MEMORY in task.checks.properties:
        text = _FIRST + text
    arguments = [*SEMANTICS, *sanitizers(task), *_INSTRUMENTATION, "-c", "native.i", "-o", "native.o"]
    if DEFINED in task.checks.properties and not is_core:
        arguments += [ALIGNMENT, "-fsanitize-recover=alignment"]
    compiler.succeeded(compiler.run(arguments, folder, context, {"native.i": text.encode("latin-1")}))
    symbols = compiler.binutil(["readelf", "--syms", "--wide", "native.o"], folder, context)
    undefined = re.findall(r" GLOBAL +\w+ +UND (\S+)", symbols)
    provided = {name for name in undefined if _TOOLCHAIN.fullmatch(name) and name not in program.uses}
    provided |= {name for name in undefined if library.standard_name(name) in library.NATIVE | {"sigemptyset"}}
    stubbed = [name for name in undefined if name not in _WRAPPED and name not in provided]
    variables = tuple(name for name in stubbed if name in program.uses and name not in program.externals)
    functions = tuple(name for name in stubbed if name not in variables)
    wrappers = {name: _WRAPPED[name] for name in undefined if name in _WRAPPED}
    # objcopy gives no two symbols one name, so each gets its own, which the linker then equates.
    renames = [f"{name} __vj_w_{name}" for name in wrappers]
    renames += [f"{name} __vj_s{index}" for index, name in enumerate(functions + variables)]
    sections = []
    if TERMINATION in task.checks.properties:
        renames.append("__sanitizer_cov_trace_pc __vj_watch")
        sections = [f"--rename-section=.{name}=vj_{name}" for name in ("data", "bss")]
    (folder / "renames").write_bytes(os.fsencode("".join(f"{line}\n" for line in ["# old new", *renames])))
    # All but main become local, so that the program's own memcpy, say, does not replace the runtime's.
    arguments = ["objcopy", "--redefine-syms=renames", *sections, "-G", "main", "native.o", "local.o"]
    compiler.binutil(arguments, folder, context)
    stubs = {"stubs.c": _stubs(functions, variables)} if stubbed else {}
    arguments = [
        "-fsanitize=address",
        "-no-pie",
        "-fno-use-linker-plugin",
        "-Wl,-z,now",
        str(compiled_once(RUNTIME / "runtime.c", sorted(RUNTIME.iterdir()), compiler, folder, context)),
        "local.o",
    ]
    arguments += [f"-Wl,--defsym=__vj_w_{name}=__vj_{wrapper}" for name, wrapper in wrappers.items()]
    arguments += [*stubs, *compiler.link_flags, "-lm", "-pthread", "-o", "program"]
    compiler.succeeded(compiler.run(arguments, folder, context, stubs))
    return Binary(folder / "program", functions, variables, is_core)


def _stubs(functions: Sequence[str], variables: Sequence[str]) -> bytes:
    """A stub returns 0 and makes the run unfaithful. A variable counts as uninitialised memory."""
    lines = ["void __vj_stub(const char *);"]
    for index, name in enumerate(functions):
        quoted = re.sub(r"[^\w$.]", "?", name, flags=re.ASCII)
        lines.append(f'long long __vj_s{index}(void) {{ __vj_stub("{quoted}"); return 0; }}')
    for index in range(len(functions), len(functions) + len(variables)):
        lines.append(f'__attribute__((section("vj_unknown"), no_sanitize_address)) long __vj_s{index}[512];')
    return "\n".join(lines).encode()


def compiled_once(source: Path, parts: Sequence[Path], compiler: Compiler, folder: Path, context: Context) -> Path:
    """The object file, in `folder`, of a runtime that consists of `parts`. A copy is kept in the user's cache."""
    entry = entry_file("runtime", f"{source} {compiler.gcc} {compiler.data_model}")
    sources = zlib.crc32(b"".join(part.read_bytes() for part in parts))
    key = f"{sources} {stamp(compiler.gcc)} {compiler.major_version}"
    compiled = folder / "runtime.o"
    if kept := recall(entry, key):
        compiled.write_bytes(kept)
        return compiled
    # Ubuntu's GCC fortifies optimised code by default, and the sanitizer does not intercept the fortified calls.
    arguments = ["-O2", "-U_FORTIFY_SOURCE", "-fno-pie", "-fno-omit-frame-pointer", "-fno-builtin", "-c", str(source)]
    compiler.succeeded(
        compiler._replace(std=BEFORE_C23, wraps=False).run([*arguments, "-o", compiled.name], folder, context)
    )
    keep(entry, key, compiled.read_bytes())
    return compiled
