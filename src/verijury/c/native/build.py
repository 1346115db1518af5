"""Compiling the program once, with sanitizers and coverage, for both search and replay."""

import os
import re
import tempfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.analysis.lexer import apply
from verijury.c.compiler import Compiler, binutil, succeeded
from verijury.c.native.faults import sanitizers
from verijury.c.native.source import PRELUDE, native_edits, supplied_definitions
from verijury.c.properties import MEMORY, TERMINATION
from verijury.c.task import CTask
from verijury.core.actor import Context
from verijury.core.verdict import Reason, Undecided
from verijury.tools.cache import cache_folder
from verijury.tools.catalogue import missing

RUNTIME = Path(__file__).with_name("runtime")
SEMANTICS = ("-O0", "-fno-builtin", "-fno-strict-aliasing", "-ffp-contract=off")
_INSTRUMENTATION = (
    *("-fno-sanitize-recover=all", "-fsanitize-coverage=trace-pc,trace-cmp"),
    *("-fstack-clash-protection", "-pg", "-mfentry", "-gdwarf-4", "-g1", "-fno-pie", "-pipe"),
)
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


def build(task: CTask, context: Context) -> Binary:
    """Raises `Undecided` if the program cannot be built, and does not try again then."""

    def attempt() -> Binary | Undecided:
        try:
            return _build(task, context)
        except Undecided as why:
            if why.reason is not Reason.UNSUPPORTED:
                raise
            return why

    if not task.compiler.can_link:
        raise missing("multilib")
    result = task.shared("binary", context.budget, attempt)
    if isinstance(result, Undecided):
        raise result
    return result


def _build(task: CTask, context: Context) -> Binary:
    program, compiler = task.program, task.compiler
    folder = task.scratch / "native"
    folder.mkdir(exist_ok=True)
    text = "".join(
        [
            PRELUDE,
            _FIRST * (MEMORY in task.checks.properties),
            apply(program.text, native_edits(task, True)),
            "\n",
            *supplied_definitions(program),
        ]
    )
    arguments = [*SEMANTICS, *sanitizers(task), *_INSTRUMENTATION, "-c", "native.i", "-o", "native.o"]
    succeeded(compiler.run(arguments, folder, context, {"native.i": text.encode("latin-1")}))
    symbols = binutil(["readelf", "--syms", "--wide", "native.o"], folder, context)
    undefined = re.findall(r" GLOBAL +\w+ +UND (\S+)", symbols)
    provided = {name for name in undefined if _TOOLCHAIN.fullmatch(name) and name not in program.uses}
    provided |= library.NATIVE | {"sigemptyset"}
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
    binutil(["objcopy", "--redefine-syms=renames", *sections, "-G", "main", "native.o", "local.o"], folder, context)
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
    succeeded(compiler.run(arguments, folder, context, stubs))
    return Binary(folder / "program", functions, variables)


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
    """A runtime that consists of `parts`. It is kept in the user's cache, where that can be written."""
    gcc = os.stat(compiler.gcc)
    sources = zlib.crc32(b"".join(part.read_bytes() for part in parts))
    cached = cache_folder() / "runtime" / f"{compiler.data_model}-{sources:08x}-{gcc.st_size}-{gcc.st_mtime_ns}.o"
    if os.path.isfile(cached):
        return cached
    arguments = ["-O2", "-fno-pie", "-fno-omit-frame-pointer", "-fno-builtin", "-c", str(source)]
    succeeded(compiler.run([*arguments, "-o", "runtime.o"], folder, context))
    with suppress(OSError):
        cached.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=cached.parent, delete=False) as file:
            file.write((folder / "runtime.o").read_bytes())
        os.replace(file.name, cached)
    return folder / "runtime.o"
