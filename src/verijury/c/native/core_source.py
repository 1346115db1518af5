"""Core C as it is compiled natively. It shows the failures for which GCC has no sanitizer, or that GCC folds away."""

from verijury.c.analysis import library
from verijury.c.core import native_core
from verijury.c.frontend.protocol import END, GAP, READER, Core
from verijury.c.native.source import KIND, PRELUDE, UNINSTRUMENTED
from verijury.c.preprocess import marker
from verijury.c.task import MODELS, CTask
from verijury.core.actor import Context

_PRIMITIVES = f"""extern void __vj_undefined(const char *), __vj_invalid(const char *), __vj_stub(const char *);
extern void __vj_unset(const void *, unsigned long), __vj_all_set(void), __vj_resizing(const void *);
extern void __vj_set(const void *, unsigned long, int), __vj_read(const void *, unsigned long, int);
extern void __vj_copied(const void *, const void *, unsigned long);
extern void __vj_moved(const void *, const void *, unsigned long);
extern void __vj_resized(const void *, const void *, unsigned long);
static void {END}(void) {{ __vj_stop(); }}
"""
_CHOICE = f"{library.NONDET}choice"


def core_source(task: CTask, context: Context, instrumented: bool) -> str:
    """With the user's files and lines. Raises `Undecided` if the program has no core C."""
    core = native_core(task, context)
    ours = marker(MODELS).decode("latin-1")
    lines = [PRELUDE, _PRIMITIVES]
    for line, origin in zip(core.text.splitlines(), core.origins, strict=True):
        if origin >= 0:
            file, number, _ = task.program.location(origin)
            lines.append(marker(file).decode("latin-1").replace("1", str(number), 1))
        lines.append(f"{line}\n")
    lines += [ours, *_readers(core, instrumented)]
    # A run that gets to a gap is no longer the program's.
    gap = '__vj_stub("what core C cannot express");' if instrumented else "__vj_stop();"
    lines += [f"void {GAP}{number}(void) {{ {gap} }}\n" for number in range(len(core.gaps))]
    if f" {_CHOICE}(void);" in core.text:
        lines.append(f"int {_CHOICE}(void) {{ return 0; }}\n")
    return "".join(lines)


def _readers(core: Core, instrumented: bool) -> list[str]:
    readers = []
    for reader in core.readers:
        promised = library.INPUT_TYPES.get(reader.function.removeprefix(library.NONDET))
        variable = f"{promised} v" if promised else reader.declarator.replace("@", "v")
        head = reader.declarator.replace("@", f"{READER}{reader.site}(void)")
        reading = f"__vj_input(&v, sizeof v, {KIND if instrumented else 0}, {reader.site});"
        readers.append(f"{UNINSTRUMENTED if instrumented else ''} {head} {{ {variable}; {reading} return v; }}\n")
    return readers
