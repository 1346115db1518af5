"""Compiling the program once, with sanitizers and coverage, for both search and replay.

1. GCC compiles the program's text to an object file.
2. `readelf` lists the symbols that it needs. Each is provided by the system, wrapped by the runtime, or stubbed.
3. `objcopy` renames the wrapped and stubbed symbols.
4. GCC links the result with the runtime and the stubs.
"""

import os
import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from verijury.c.analysis import library
from verijury.c.analysis.lexer import apply
from verijury.c.analysis.program import Program
from verijury.c.compiler import Compiler
from verijury.c.dialects import BEFORE_C23
from verijury.c.native.core_source import core_source
from verijury.c.native.faults import CHECK_ALIGNMENT, sanitizer_flags
from verijury.c.native.source import PRELUDE, native_edits, supplied_definitions
from verijury.c.properties import DEFINED, DIVISION, MEMORY, OVERFLOW, SHIFTS, TERMINATION
from verijury.c.task import CTask
from verijury.core.actor import Context
from verijury.core.sharing import Memo
from verijury.core.verdict import Reason, Undecided
from verijury.tools.cache import entry_file, keep, recall, stamp

RUNTIME = Path(__file__).with_name("runtime")
#: With these, GCC is the authority on what a program means.
SEMANTICS = (
    "-O0",  # An optimiser may drop or reorder what a run is to show.
    "-fno-builtin",  # A call of the C library stays a call, so that the runtime or a sanitizer sees it.
    "-fno-strict-aliasing",  # The provers let any pointer lead to any object, and no property forbids that.
    "-ffp-contract=off",  # No fused multiply-add, as the provers round after each operation.
)
_INSTRUMENTATION = (
    "-fno-sanitize-recover=all",  # A run ends at its first fault.
    "-fsanitize-coverage=trace-pc,trace-cmp",  # A hook in each basic block and at each comparison; see hooks.c.
    "-fstack-clash-protection",  # A huge frame faults at the end of the stack, and does not reach into other memory.
    "-pg",  # A hook in each function, which fills its frame with the pattern of uninitialised memory.
    "-mfentry",  # That hook is called before the prologue.
    "-gdwarf-4",  # With version 5, addr2line may name the compiled file in place of the user's.
    "-g1",  # A failure's stack needs only lines and functions.
    "-fno-pie",  # An address in a run is then the same as in the file, where addr2line looks it up.
    "-pipe",  # No temporary file between the compiler and the assembler.
)
_RUNTIME_FLAGS = (
    "-O2",  # Its hooks run in every basic block of the program.
    "-U_FORTIFY_SOURCE",  # Ubuntu's GCC fortifies optimised code, and the sanitizer misses the fortified calls.
    "-fno-pie",  # As for the program.
    "-fno-omit-frame-pointer",  # Its frames are chained like the program's, which are not optimised.
    "-fno-builtin",  # Its calls of malloc and memset must reach the sanitizer as they are written.
)
_LINK_FLAGS = (
    "-fsanitize=address",  # The runtime allocates through AddressSanitizer, even in a build for races.
    "-no-pie",  # As for compiling.
    "-fno-use-linker-plugin",  # Nothing is optimised at link time, so the linker need not load that plug-in.
    "-Wl,-z,now",  # Symbols are looked up once at the start, and not again in each worker process.
)
LIBRARIES = (
    "-lm",  # The functions of math.h and fenv.h.
    "-pthread",  # The runtime's scheduler runs on real threads.
)
#: The length, in `long`s, of the array that stands in for a variable that nothing defines. Its real size is not known.
STUB_LENGTH = 512

#: Compiled core C shows violations of these properties that the program's own text may hide.
_SHOWN_BY_CORE_C = (MEMORY, OVERFLOW, DIVISION, SHIFTS, DEFINED)
#: The runtime's stand-in for each function that it wraps.
_WRAPPERS = {
    "malloc": "__vj_malloc",
    "calloc": "__vj_calloc",
    "realloc": "__vj_realloc",
    "free": "__vj_free",
    "exit": "__vj_exit",
    "_exit": "__vj_stop",
    "_Exit": "__vj_stop",
    "abort": "__vj_abort",
    "__assert_fail": "__vj_abort",
    "signal": "__vj_signal",
    "sigaction": "__vj_sigaction",
    "raise": "__vj_raise",
    **{name: f"__vj_{name}" for name in library.SCHEDULED},
}
#: The functions of the C library that a run calls as they are.
_REAL_FUNCTIONS = library.NATIVE | {"sigemptyset"}
#: The symbols that GCC itself refers to, or that our edits do.
_OF_THE_TOOLCHAIN = re.compile(
    r"""
      __(?:asan|ubsan|sanitizer|vj|stack_chk|tls_get)_?\w+ | ___tls_get_addr | __fentry__ | _GLOBAL_OFFSET_TABLE_
    | __tsan_(?:init|func_e\w+|(?:read|write)(?:\d+|_range))  # the hooks that races.c has
    | __[a-z]+(?:[sdtx][ifc]){1,2}\d?                         # arithmetic in libgcc, such as __divdi3
    """,
    re.VERBOSE,
)
#: A static object has its guard zone behind it, so something must come before the first of each kind.
_FIRST_STATICS = 'const char __vj_constant[1] = {1}, *__vj_literal = "-"; char __vj_zero[1];\n'


class Binary(NamedTuple):
    path: Path
    #: The symbols that nothing defines.
    stubbed_functions: tuple[str, ...]
    stubbed_variables: tuple[str, ...]
    #: Whether it was compiled from core C, and not from the program's own text.
    is_core: bool = False
    #: Whether it is run with each input buffer of bytes at an odd address.
    is_skewed: bool = False


class _Symbols(NamedTuple):
    """What the program's object file needs, and must not get from the system."""

    wrapped: tuple[str, ...]
    stubbed_functions: tuple[str, ...]
    stubbed_variables: tuple[str, ...]

    @property
    def stub_names(self) -> dict[str, str]:
        """A stub has a name of its own, so that it replaces nothing for the runtime or the C library."""
        stubbed = self.stubbed_functions + self.stubbed_variables
        return {symbol: f"__vj_s{number}" for number, symbol in enumerate(stubbed)}


#: By the name of the folder in which each is built.
_BINARIES = Memo[str, Binary | Undecided]()


def binaries(task: CTask, context: Context) -> Iterator[Binary]:
    """All that can show a failure of the task's property, the program's own first. Each is built when it is reached."""
    original = build(task, context)
    yield original
    if task.property_name == DEFINED and library.ANYWHERE in task.program.functions:
        yield original._replace(is_skewed=True)
    if task.property_name in _SHOWN_BY_CORE_C:
        try:
            yield build(task, context, is_core=True)
        except Undecided as undecided:
            if undecided.reason is not Reason.UNSUPPORTED:
                raise


def build(task: CTask, context: Context, *, is_core: bool = False) -> Binary:
    """Raises `Undecided` if the program cannot be built. That is remembered, unless a limit was the cause."""
    if task.compiler.fault:
        raise task.compiler.fault
    folder_name = _folder_name(task, is_core=is_core)

    def attempt() -> Binary | Undecided:
        try:
            return _build(task, task.scratch / folder_name, context, is_core=is_core)
        except Undecided as undecided:
            if undecided.reason is not Reason.UNSUPPORTED:
                raise
            return undecided

    result = task.once(_BINARIES, folder_name, context.budget, attempt)
    if isinstance(result, Undecided):
        raise result
    return result


def _folder_name(task: CTask, *, is_core: bool) -> str:
    """The core C of defined-behaviour is not that of the other properties."""
    if not is_core:
        return "native"
    return "native-checked-core" if task.property_name == DEFINED else "native-core"


def _build(task: CTask, folder: Path, context: Context, *, is_core: bool) -> Binary:
    folder.mkdir(exist_ok=True)
    compiler = task.compiler
    source = _source(task, context, is_core=is_core).encode("latin-1")
    compiler.succeeded(compiler.run(_compile_arguments(task, is_core=is_core), folder, context, {"native.i": source}))
    symbol_table = compiler.binutil(["readelf", "--syms", "--wide", "native.o"], folder, context)
    symbols = _needed_symbols(symbol_table, task.program)
    _rename_symbols(symbols, task, folder, context)
    _link(symbols, compiler, folder, context)
    return Binary(folder / "program", symbols.stubbed_functions, symbols.stubbed_variables, is_core=is_core)


def _source(task: CTask, context: Context, *, is_core: bool) -> str:
    if is_core:
        text = core_source(task, context, instrumented=True)
    else:
        edited = apply(task.program.text, native_edits(task, instrumented=True))
        text = "".join([PRELUDE, edited, "\n", *supplied_definitions(task.program)])
    return _FIRST_STATICS + text if MEMORY in task.checks.properties else text


def _compile_arguments(task: CTask, *, is_core: bool) -> list[str]:
    arguments = [*SEMANTICS, *sanitizer_flags(task), *_INSTRUMENTATION, "-c", "native.i", "-o", "native.o"]
    if DEFINED in task.checks.properties and not is_core:
        arguments.append(CHECK_ALIGNMENT)
        arguments.append("-fsanitize-recover=alignment")  # A run for another property goes on behind such an access.
    return arguments


def _needed_symbols(symbol_table: str, program: Program) -> _Symbols:
    """From the output of `readelf`. A weak symbol needs no definition, and so is left alone."""
    wrapped, functions, variables = [], [], []
    for name in re.findall(r" GLOBAL +\w+ +UND (\S+)", symbol_table):
        is_of_the_toolchain = _OF_THE_TOOLCHAIN.fullmatch(name) and name not in program.uses
        if name in _WRAPPERS:
            wrapped.append(name)
        elif is_of_the_toolchain or library.standard_name(name) in _REAL_FUNCTIONS:
            continue
        elif name in program.uses and name not in program.externals:
            variables.append(name)
        else:
            functions.append(name)
    return _Symbols(tuple(wrapped), tuple(functions), tuple(variables))


def _rename_symbols(symbols: _Symbols, task: CTask, folder: Path, context: Context) -> None:
    """Make local.o of native.o."""
    # objcopy gives no two symbols one name, and some share a wrapper. So each gets its own, which the linker equates.
    new_names = {name: _alias_of(name) for name in symbols.wrapped} | symbols.stub_names
    arguments = ["objcopy", "--redefine-syms=renames"]
    if TERMINATION in task.checks.properties:
        # cycles.c takes over the hook of each basic block. It finds the program's static variables by their sections.
        new_names["__sanitizer_cov_trace_pc"] = "__vj_watch"
        arguments += ["--rename-section=.data=vj_data", "--rename-section=.bss=vj_bss"]
    # All but main become local, so that the program's own memcpy, say, does not replace the runtime's.
    arguments += ["-G", "main"]
    renames = "# old new\n" + "".join(f"{old} {new}\n" for old, new in new_names.items())
    (folder / "renames").write_bytes(os.fsencode(renames))
    task.compiler.binutil([*arguments, "native.o", "local.o"], folder, context)


def _alias_of(wrapped: str) -> str:
    return f"__vj_w_{wrapped}"


def _link(symbols: _Symbols, compiler: Compiler, folder: Path, context: Context) -> None:
    runtime = compiled_once(RUNTIME / "runtime.c", sorted(RUNTIME.iterdir()), compiler, folder, context)
    # The runtime comes first, so that its constructor runs before any of the program's.
    arguments = [*_LINK_FLAGS, str(runtime), "local.o"]
    arguments += [f"-Wl,--defsym={_alias_of(name)}={_WRAPPERS[name]}" for name in symbols.wrapped]
    files = {}
    if symbols.stub_names:
        files["stubs.c"] = _stubs(symbols)
        arguments.append("stubs.c")
    arguments += [*compiler.link_flags, *LIBRARIES, "-o", "program"]
    compiler.succeeded(compiler.run(arguments, folder, context, files))


def _stubs(symbols: _Symbols) -> bytes:
    """A function returns 0 and makes the run unfaithful. A variable counts as uninitialised memory; see replay.c."""
    stub_names = symbols.stub_names
    lines = ["void __vj_stub(const char *);"]
    for name in symbols.stubbed_functions:
        printable = re.sub(r"[^\w$.]", "?", name, flags=re.ASCII)
        lines.append(f'long long {stub_names[name]}(void) {{ __vj_stub("{printable}"); return 0; }}')
    attributes = '__attribute__((section("vj_unknown"), no_sanitize_address))'
    lines += [f"{attributes} long {stub_names[name]}[{STUB_LENGTH}];" for name in symbols.stubbed_variables]
    return "\n".join(lines).encode()


def compiled_once(source: Path, parts: Sequence[Path], compiler: Compiler, folder: Path, context: Context) -> Path:
    """The object file, in `folder`, of a runtime that consists of `parts`. A copy is kept in the user's cache."""
    entry = entry_file("runtime", f"{source} {compiler.gcc} {compiler.data_model}")
    checksum = zlib.crc32(b"".join(part.read_bytes() for part in parts))
    key = f"{checksum} {stamp(compiler.gcc)} {compiler.major_version}"
    compiled = folder / "runtime.o"
    if cached := recall(entry, key):
        compiled.write_bytes(cached)
        return compiled
    # One copy serves every task, so the user's dialect and -fwrapv stay out of it.
    neutral = compiler._replace(std=BEFORE_C23, wraps=False)
    compiler.succeeded(neutral.run([*_RUNTIME_FLAGS, "-c", str(source), "-o", compiled.name], folder, context))
    keep(entry, key, compiled.read_bytes())
    return compiled
