"""Core C as it is compiled natively. It shows the failures for which GCC has no sanitizer, or that GCC folds away."""

from collections.abc import Iterator

from verijury.c.analysis import library
from verijury.c.analysis.program import Program
from verijury.c.core import native_core
from verijury.c.frontend.protocol import END, GAP, READER, Core, Reader
from verijury.c.native.source import PRELUDE, UNINSTRUMENTED, input_statement, promised_type
from verijury.c.preprocess import marker
from verijury.c.task import MODELS, CTask
from verijury.core.actor import Context

#: `runtime/faults.c`, `hooks.c` and `shadow.c` define those that are only declared here.
_PRIMITIVES = f"""extern void __vj_undefined(const char *), __vj_invalid(const char *), __vj_stub(const char *);
extern void __vj_unset(const void *, unsigned long), __vj_all_set(void), __vj_resizing(const void *);
extern void __vj_set(const void *, unsigned long, int), __vj_read(const void *, unsigned long, int);
extern void __vj_copied(const void *, const void *, unsigned long);
extern void __vj_moved(const void *, const void *, unsigned long);
extern void __vj_resized(const void *, const void *, unsigned long);
static void {END}(void) {{ __vj_stop(); }}
"""
#: With it, a model chooses among the results that C allows. It is no input, so natively it always gives 0.
_CHOICE = f"{library.NONDET}choice"


def core_source(task: CTask, context: Context, *, instrumented: bool) -> str:
    """With the user's files and lines. Raises `Undecided` if the program has no core C."""
    core = native_core(task, context)
    parts = [PRELUDE, _PRIMITIVES, *_lines_with_markers(core, task.program), marker(MODELS).decode("latin-1")]
    parts += [_definition_of(reader, instrumented=instrumented) for reader in core.readers]
    # A run that gets to a gap is no longer the program's.
    at_a_gap = '__vj_stub("what core C cannot express");' if instrumented else "__vj_stop();"
    parts += [f"void {GAP}{number}(void) {{ {at_a_gap} }}\n" for number in range(len(core.gaps))]
    if f" {_CHOICE}(void);" in core.text:
        parts.append(f"int {_CHOICE}(void) {{ return 0; }}\n")
    return "".join(parts)


def _lines_with_markers(core: Core, program: Program) -> Iterator[str]:
    for line, origin in zip(core.text.splitlines(), core.origins, strict=True):
        if origin >= 0:
            place = program.location(origin)
            yield marker(place.file, place.line).decode("latin-1")
        yield f"{line}\n"


def _definition_of(reader: Reader, *, instrumented: bool) -> str:
    attributes = UNINSTRUMENTED if instrumented else ""
    head = reader.declarator.replace("@", f"{READER}{reader.site}(void)")
    value_type = promised_type(reader.function)
    declaration = f"{value_type} v" if value_type else reader.declarator.replace("@", "v")
    reading = input_statement(reader.site, instrumented=instrumented)
    return f"{attributes} {head} {{ {declaration}; {reading} return v; }}\n"
