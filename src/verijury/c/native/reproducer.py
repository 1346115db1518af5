"""A confirmed failure as one C file that needs nothing but a compiler."""

import re
from collections.abc import Sequence

from verijury.c.analysis import library
from verijury.c.analysis.lexer import apply
from verijury.c.compiler import DIALECT
from verijury.c.native.build import RUNTIME, SEMANTICS, Binary
from verijury.c.native.source import PRELUDE, define, native_edits, supplied_definitions
from verijury.c.task import CTask
from verijury.core.evidence import Input, Reproducer

_RUNTIME = """
/* What the program needs in order to run alone. */
extern int __vj_print(int, const char *, ...) __asm__("dprintf");
extern int __vj_default(int, void *) __asm__("ssignal"), __vj_signal_self(int) __asm__("gsignal");
void __vj_stop(void) { __builtin__exit(0); }
void __vj_limit(const char *what) { __vj_stop(); }
void __vj_error(void) {
  __vj_print(2, "%s() was called\\n", __vj_error_name);
  __vj_default(6, 0);
  __vj_signal_self(6);
  __builtin_trap();
}
void __vj_input(void *value, unsigned size, unsigned kind, unsigned site) {
  static unsigned next;
  if (next == sizeof __vj_inputs / sizeof *__vj_inputs) __vj_stop();
  while (size--) ((char *)value)[size] = ((const char *)__vj_inputs[next])[size];
  next++;
}
"""


def reproducer(task: CTask, binary: Binary, inputs: Sequence[Input]) -> Reproducer:
    program, compiler = task.program, task.compiler
    edits = list(native_edits(task, instrumented=False))
    scheduled = program.externals & library.SCHEDULED
    edits += [(at, at + len(name), f"__vj_{name}") for name in scheduled for at in program.uses[name]]
    text = re.sub(r'(?m)^[ \t]*# \d+ ".*\n', "", apply(program.text, edits) + "\n")
    # The words of a GNU dialect that the preprocessor would replace if it ran again.
    undefined = "".join(f"#undef {word}\n" for word in ("linux", "unix", "i386") if word in program.uses)
    parts = [
        "/* The inputs, in the order in which the program reads them, as low and high bits. */\n",
        "static const unsigned long long __vj_inputs[][2] = {\n",
        *(f"  {{{one.bits % 2**64:#x}, {one.bits >> 64:#x}}}, /* {_comment(one)} */\n" for one in inputs),
        "  {0, 0}\n};\n",
        f'static const char __vj_error_name[] = "{program.error_function}";\n',
        PRELUDE,
        undefined,
        "\n/* The program, preprocessed. */\n",
        text if 'R"' in text else re.sub(r"\n\s*\n", "\n\n", text),
        _RUNTIME,
        *supplied_definitions(program),
        *(define(name, "void", "void", "__vj_stop();") for name in binary.functions if name != "dprintf"),
        *(f'long __vj_v{i}[512] __asm__("{name}");\n' for i, name in enumerate(binary.variables)),
        (RUNTIME / "threads.c").read_text() if scheduled else "",
    ]
    flags = ("gcc", *compiler.target, *DIALECT, "-w", "-g", *SEMANTICS, *compiler.link_flags)
    return Reproducer("".join(parts).encode("latin-1", "replace"), flags, ("-lm", "-pthread"))


def _comment(one: Input) -> str:
    line = f", line {one.location.line}" if one.location else ""
    return f"{one.source} = {one.value}{line}"
