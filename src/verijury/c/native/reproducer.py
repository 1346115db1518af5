"""A confirmed failure as one C file that needs nothing but a compiler."""

import re
import shutil
from collections.abc import Sequence

from verijury.c.analysis import library
from verijury.c.analysis.lexer import apply
from verijury.c.native.build import RUNTIME, SEMANTICS, Binary
from verijury.c.native.core_source import core_source
from verijury.c.native.execute import Report
from verijury.c.native.faults import ALIGNMENT, USE_AFTER_RETURN, sanitizers
from verijury.c.native.source import PRELUDE, define, native_edits, supplied_definitions
from verijury.c.properties import ASSERTIONS, DEFINED, TERMINATION, UNREACH
from verijury.c.task import CTask
from verijury.core.actor import Context
from verijury.core.evidence import Input, Reproducer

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
_SANITIZED = f"""
const char *__asan_default_options(void) {{ return "{USE_AFTER_RETURN}:detect_leaks=0"; }}
extern void __asan_poison_memory_region(const volatile void *, __SIZE_TYPE__);
extern void *__vj_real_malloc(__SIZE_TYPE__) __asm__("malloc");
void *__vj_own_malloc(__SIZE_TYPE__) __asm__("__vj_malloc");
void *__vj_own_malloc(__SIZE_TYPE__ size) {{
  void *block = __vj_real_malloc(size);
  if (!size) __asan_poison_memory_region(block, 1);
  return block;
}}
"""
_SKEWED = """
extern __SIZE_TYPE__ __sanitizer_get_allocated_size(const volatile void *);
void *__vj_skewed(void *block) { return (char *) __builtin_malloc(__sanitizer_get_allocated_size(block) + 1) + 1; }
"""
_NOT_SKEWED = "void *__vj_skewed(void *block) { return block; }\n"
_OF_CORE_C = """
void __vj_undefined(const char *what) { __vj_print(2, "%s\\n", what); __builtin_trap(); }
void __vj_invalid(const char *what) { __vj_undefined(what); }
__attribute__((constructor)) static void __vj_start(void) { static struct __vj_shadow all; __vj_shadow = &all; }
"""
_LEAKING = """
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
    """A fault other than a call or a leak is shown by the sanitizers, under the user's names for files and lines."""
    program, compiler, name = task.program, task.compiler, task.property_name
    is_leak = report.note.startswith("a block")
    is_sanitized = name not in (UNREACH, ASSERTIONS, TERMINATION) and not is_leak
    failure = {UNREACH: f"{program.error_function}() was called", ASSERTIONS: "an assertion has failed"}.get(name, "")
    wrapped = program.externals & (
        {"malloc", "calloc", "realloc", "free"} if is_leak else {"malloc"} if is_sanitized else set()
    )
    scheduled = program.externals & library.SCHEDULED
    if binary.is_core:
        text = "".join(f"#define {name} __vj_{name}\n" for name in sorted(scheduled))
        text += core_source(task, context, instrumented=False)
        supplied = [(RUNTIME / "shadow.c").read_text(), _OF_CORE_C]
    else:
        edits = list(native_edits(task, instrumented=False))
        edits += [(at, at + len(name), f"__vj_{name}") for name in scheduled | wrapped for at in program.uses[name]]
        text, supplied = apply(program.text, edits), [*supplied_definitions(program)]
        if library.ANYWHERE in program.functions:
            supplied.append(_SKEWED if binary.is_skewed else _NOT_SKEWED)
    marker = r"#line \1\n" if name != UNREACH else ""
    text = re.sub(r'(?m)^[ \t]*# (\d+ ".*").*\n', marker, text + "\n")
    # The words of a GNU dialect that the preprocessor would replace if it ran again.
    undefined = "".join(f"#undef {word}\n" for word in ("linux", "unix", "i386") if word in program.uses)
    parts = [
        "/* The inputs, in the order in which the program reads them, as low and high bits. */\n",
        "static const unsigned long long __vj_inputs[][2] = {\n",
        *(f"  {{{one.bits % 2**64:#x}, {one.bits >> 64:#x}}}, /* {_comment(one)} */\n" for one in inputs),
        "  {0, 0}\n};\n",
        f'static const char __vj_failure[] = "{"a block was not freed" if is_leak else failure}";\n',
        f"static const int __vj_cycle = {-1 if report.cycle is None else report.cycle};\n",
        PRELUDE,
        undefined,
        f"\n/* The program, {'as core C' if binary.is_core else 'preprocessed'}. */\n",
        text if 'R"' in text or marker else re.sub(r"\n\s*\n", "\n\n", text),
        '#line 1 "reproducer"' if marker else "",
        _RUNTIME,
        _LEAKING if is_leak else _SANITIZED if is_sanitized else "",
        *supplied,
        *(define(name, "void", "void", "__vj_stop();") for name in binary.functions if name != "dprintf"),
        *(f'long __vj_v{i}[512] __asm__("{name}");\n' for i, name in enumerate(binary.variables)),
        (RUNTIME / "threads.c").read_text() if scheduled else "",
    ]
    gcc = "gcc" if compiler.gcc == shutil.which("gcc") else compiler.gcc
    flags = (gcc, *compiler.language_flags, "-w", "-g", *SEMANTICS, *compiler.link_flags)
    if is_sanitized:
        alignment = [ALIGNMENT] if name == DEFINED and not binary.is_core else []
        flags += (*sanitizers(task), *alignment, "-fno-sanitize-recover=all")
    return Reproducer("".join(parts).encode("latin-1", "replace"), flags, ("-lm", "-pthread"))


def _comment(one: Input) -> str:
    line = f", line {one.location.line}" if one.location else ""
    return f"{one.source} = {one.value}{line}"
