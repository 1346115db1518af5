"""A confirmed failure as one C file that needs nothing but a compiler."""

import re
import shutil
from collections.abc import Sequence
from enum import Enum, auto

from verijury.c.analysis import library
from verijury.c.analysis.lexer import apply
from verijury.c.analysis.program import Program
from verijury.c.native.build import LIBRARIES, RUNTIME, SEMANTICS, STUB_LENGTH, Binary
from verijury.c.native.core_source import core_source
from verijury.c.native.execute import Report
from verijury.c.native.faults import CHECK_ALIGNMENT, DETECT_USE_AFTER_RETURN, sanitizer_flags
from verijury.c.native.source import PRELUDE, definition_of, native_edits, renaming, supplied_definitions
from verijury.c.properties import ASSERTIONS, DEFINED, TERMINATION, UNREACH
from verijury.c.task import CTask
from verijury.core.actor import Context
from verijury.core.evidence import Input, Reproducer


class _ShownBy(Enum):
    """How a reproducer shows its failure."""

    #: It calls the error function, or it never ends.
    ITSELF = auto()
    BLOCK_COUNT = auto()
    SANITIZER = auto()


#: The functions whose calls go to the reproducer's own versions.
_REPLACED_FUNCTIONS: dict[_ShownBy, set[str]] = {
    _ShownBy.ITSELF: set(),
    _ShownBy.BLOCK_COUNT: {"malloc", "calloc", "realloc", "free"},
    _ShownBy.SANITIZER: {"malloc"},
}
#: The macros of a GNU dialect whose names a program may use. The preprocessor would replace them when it runs again.
_PREDEFINED = ("linux", "unix", "i386")
_LINE_MARKER = re.compile(r'^[ \t]*# (\d+ ".*").*\n', re.MULTILINE)

#: It takes the place of `runtime/`. It reaches the C library under rare names, which the program is unlikely to define.
#: The signal 6 is SIGABRT, and the program's own handler for it is taken away first.
_RUNTIME = """
/* What the program needs in order to run alone. */
extern int __vj_print(int, const char *, ...) __asm__("dprintf");
extern int __vj_default(int, void *) __asm__("ssignal"), __vj_signal_self(int) __asm__("gsignal");
void __vj_stop(void) { __builtin__exit(0); }
void __vj_limit(const char *what) { __vj_stop(); }
void __vj_error(void) {
  if (!*__vj_failure) __vj_stop();
  __vj_print(2, "%s\\n", __vj_failure);
  __vj_default(6, 0);
  __vj_signal_self(6);
  __builtin_trap();
}
void __vj_input(void *value, unsigned size, unsigned kind, unsigned site) {
  static unsigned next;
  if (__vj_cycle >= 0 && next + 1 == sizeof __vj_inputs / sizeof *__vj_inputs) next = __vj_cycle;
  if (next == sizeof __vj_inputs / sizeof *__vj_inputs) __vj_stop();
  while (size--) ((char *)value)[size] = ((const char *)__vj_inputs[next])[size];
  next++;
}
"""
#: As in heap.c, a block of no bytes is poisoned, as the sanitizer would let it have one.
_FOR_SANITIZERS = f"""
const char *__asan_default_options(void) {{ return "{DETECT_USE_AFTER_RETURN}:detect_leaks=0"; }}
extern void __asan_poison_memory_region(const volatile void *, __SIZE_TYPE__);
extern void *__vj_real_malloc(__SIZE_TYPE__) __asm__("malloc");
void *__vj_own_malloc(__SIZE_TYPE__) __asm__("__vj_malloc");
void *__vj_own_malloc(__SIZE_TYPE__ size) {{
  void *block = __vj_real_malloc(size);
  if (!size) __asan_poison_memory_region(block, 1);
  return block;
}}
"""
#: A harness's buffer of bytes, moved to an odd address.
_SKEWED = """
extern __SIZE_TYPE__ __sanitizer_get_allocated_size(const volatile void *);
void *__vj_skewed(void *block) { return (char *) __builtin_malloc(__sanitizer_get_allocated_size(block) + 1) + 1; }
"""
_NOT_SKEWED = "void *__vj_skewed(void *block) { return block; }\n"
#: What compiled core C needs beside shadow.c.
_FOR_CORE_C = """
void __vj_undefined(const char *what) { __vj_print(2, "%s\\n", what); __builtin_trap(); }
void __vj_invalid(const char *what) { __vj_undefined(what); }
__attribute__((constructor)) static void __vj_start(void) { static struct __vj_shadow all; __vj_shadow = &all; }
"""
#: It counts the blocks, and fails at the end if any is left.
_FOR_LEAKS = """
extern void *__vj_real_malloc(__SIZE_TYPE__) __asm__("malloc"), __vj_real_free(void *) __asm__("free");
extern void *__vj_real_calloc(__SIZE_TYPE__, __SIZE_TYPE__) __asm__("calloc");
extern void *__vj_real_realloc(void *, __SIZE_TYPE__) __asm__("realloc");
static int __vj_blocks;
#define __VJ_COUNT(type, name, parameters, change, arguments) \\
  type __vj_own_##name parameters __asm__("__vj_" #name); \\
  type __vj_own_##name parameters { __vj_blocks += change; return __vj_real_##name arguments; }
__VJ_COUNT(void *, malloc, (__SIZE_TYPE__ size), 1, (size))
__VJ_COUNT(void *, calloc, (__SIZE_TYPE__ count, __SIZE_TYPE__ size), 1, (count, size))
__VJ_COUNT(void *, realloc, (void *old, __SIZE_TYPE__ size), !old, (old, size))
__VJ_COUNT(void, free, (void *old), -!!old, (old))
__attribute__((destructor)) static void __vj_count_blocks(void) { if (__vj_blocks) __vj_error(); }
"""


def reproducer(task: CTask, binary: Binary, inputs: Sequence[Input], report: Report, context: Context) -> Reproducer:
    """`report` is on the replay of `binary` that confirmed the failure, and `inputs` are what that run read."""
    shown_by = _how_to_show(task, report)
    # For unreach-call, the message says all. Any other failure is reported under the user's files and lines.
    keeps_places = task.property_name != UNREACH
    parts = [
        _table_of_inputs(inputs),
        f'static const char __vj_failure[] = "{_message(task, shown_by)}";\n',
        f"static const int __vj_cycle = {-1 if report.cycle is None else report.cycle};\n",
        PRELUDE,
        *(f"#undef {name}\n" for name in _PREDEFINED if name in task.program.uses),
    ]
    if binary.is_core:
        parts.append("\n/* The program, as core C. */\n")
        text = _core_text(task, context)
    else:
        parts.append("\n/* The program, preprocessed. */\n")
        text = _original_text(task, shown_by)
    parts.append(_with_line_directives(text) if keeps_places else _without_line_markers(text))
    parts += _support(task.program, binary, shown_by)
    source = "".join(parts).encode("latin-1", "replace")
    return Reproducer(source, _compiler_command(task, binary, shown_by), LIBRARIES)


def _how_to_show(task: CTask, report: Report) -> _ShownBy:
    if report.is_leak:
        return _ShownBy.BLOCK_COUNT
    if task.property_name in (UNREACH, ASSERTIONS, TERMINATION):
        return _ShownBy.ITSELF
    return _ShownBy.SANITIZER


def _message(task: CTask, shown_by: _ShownBy) -> str:
    """What `__vj_error` prints. Without a message it only ends the run, as a failed assertion then is no failure."""
    if shown_by is _ShownBy.BLOCK_COUNT:
        return "a block was not freed"
    if task.property_name == UNREACH:
        return f"{task.program.error_function}() was called"
    if task.property_name == ASSERTIONS:
        return "an assertion has failed"
    return ""


def _table_of_inputs(inputs: Sequence[Input]) -> str:
    lines = [
        "/* The inputs, in the order in which the program reads them, as low and high bits. */",
        "static const unsigned long long __vj_inputs[][2] = {",
    ]
    for value in inputs:
        high, low = divmod(value.bits, 2**64)
        place = f", line {value.location.line}" if value.location else ""
        lines.append(f"  {{{low:#x}, {high:#x}}}, /* {value.source} = {value.value}{place} */")
    # One more row, as C has no empty array.
    lines += ["  {0, 0}", "};", ""]
    return "\n".join(lines)


def _core_text(task: CTask, context: Context) -> str:
    scheduled = sorted(task.program.externals & library.SCHEDULED)
    macros = "".join(f"#define {name} __vj_{name}\n" for name in scheduled)
    return macros + core_source(task, context, instrumented=False)


def _original_text(task: CTask, shown_by: _ShownBy) -> str:
    program = task.program
    edits = list(native_edits(task, instrumented=False))
    for name in program.externals & (library.SCHEDULED | _REPLACED_FUNCTIONS[shown_by]):
        edits += renaming(program, name, f"__vj_{name}")
    return apply(program.text, edits)


def _with_line_directives(text: str) -> str:
    """`#line` is the standard form of a line marker."""
    return _LINE_MARKER.sub(r"#line \1\n", text + "\n") + '#line 1 "reproducer"'


def _without_line_markers(text: str) -> str:
    """Runs of blank lines go too, unless the text may have a raw string, to which they could belong."""
    text = _LINE_MARKER.sub("", text + "\n")
    return text if 'R"' in text else re.sub(r"\n\s*\n", "\n\n", text)


def _support(program: Program, binary: Binary, shown_by: _ShownBy) -> list[str]:
    """The definitions that follow the program."""
    parts = [_RUNTIME]
    if shown_by is _ShownBy.BLOCK_COUNT:
        parts.append(_FOR_LEAKS)
    elif shown_by is _ShownBy.SANITIZER:
        parts.append(_FOR_SANITIZERS)
    if binary.is_core:
        parts += [(RUNTIME / "shadow.c").read_text(), _FOR_CORE_C]
    else:
        parts += supplied_definitions(program)
        if library.ANYWHERE in program.functions:
            parts.append(_SKEWED if binary.is_skewed else _NOT_SKEWED)
    # The failing run called no stub, so these are only for the linker. `_RUNTIME` prints with the real dprintf.
    for name in binary.stubbed_functions:
        if name != "dprintf":
            parts.append(definition_of(name, parameters="void", body="__vj_stop();"))
    for number, name in enumerate(binary.stubbed_variables):
        parts.append(f'long __vj_v{number}[{STUB_LENGTH}] __asm__("{name}");\n')
    if program.externals & library.SCHEDULED:
        parts.append((RUNTIME / "threads.c").read_text())
    return parts


def _compiler_command(task: CTask, binary: Binary, shown_by: _ShownBy) -> tuple[str, ...]:
    compiler = task.compiler
    gcc = "gcc" if compiler.gcc == shutil.which("gcc") else compiler.gcc
    command = [gcc, *compiler.language_flags]
    command.append("-w")  # Warnings about preprocessed text would bury the failure.
    command.append("-g")  # For the sanitizers' reports, and for the user's debugger.
    command += [*SEMANTICS, *compiler.link_flags]
    if shown_by is _ShownBy.SANITIZER:
        command += sanitizer_flags(task)
        if task.property_name == DEFINED and not binary.is_core:
            command.append(CHECK_ALIGNMENT)
        command.append("-fno-sanitize-recover=all")  # The first fault ends the run, with an exit code that shows it.
    return tuple(command)
