"""The program as it is compiled natively: its own text, with inputs and the error routed to the runtime."""

from collections.abc import Iterator

from verijury.c.analysis import library
from verijury.c.analysis.calls import OPENING
from verijury.c.analysis.inputs import Site, assumed_type, read_through
from verijury.c.analysis.lexer import Edit, closing, token_before
from verijury.c.analysis.program import Program, is_inline_only
from verijury.c.task import CTask

UNINSTRUMENTED = "__attribute__((no_sanitize_address, no_instrument_function, no_sanitize_coverage))"
# The values are those of `enum kind` in runtime.h.
KIND = (
    "__builtin_classify_type(v) == 8 ? 3 : __builtin_classify_type(v) != 1 ? 4 : _Generic(v, _Bool: 2, "
    "char: 1, signed char: 1, short: 1, int: 1, long: 1, long long: 1, default: 0)"
)
_BEFORE_A_CALL = frozenset({*";{}():?", "else", "do", "return"})
PRELUDE = """extern void __vj_input(void *, unsigned, unsigned, unsigned), __vj_error(void), __vj_stop(void);
extern unsigned __vj_call;
extern void *__vj_skewed(void *);
extern void __vj_mark(unsigned), __vj_leave_main(int *);
extern int __vj_enter(void) __asm__("__vj___VERIFIER_atomic_begin");
extern void __vj_leave(int *) __asm__("__vj___VERIFIER_atomic_end");
"""


def native_edits(task: CTask, instrumented: bool) -> Iterator[Edit]:
    """No edit adds or removes a line after the first marker."""
    program = task.program
    # With -fno-builtin they would return an int.
    yield from ((0, 0, f"extern __typeof__(__builtin_{name}) {name};\n") for name in task.undeclared)

    def reader(site: Site) -> str:
        # A value stays within what the function's name promises, even if it is declared wider.
        kind = library.INPUT_TYPES.get(site.function.removeprefix(library.NONDET), site.type)
        return f"{kind} v; __vj_input(&v, sizeof v, {KIND if instrumented else 0}, {site.number}); return v;"

    for start, end, text in read_through(program, task.sites, reader):
        text = text.replace("\n", " ")
        yield start, end, text.replace(" static ", f" static {UNINSTRUMENTED} ") if instrumented else text
    yield from program.without_dead_items()
    yield from _numbered_calls(program) if instrumented else ()
    for number, (mark, word) in enumerate(marks_of(program).items() if instrumented else ()):
        yield mark, mark + len(word), f"__vj_mark({number})"
    if instrumented and task.checks.tracks and task.checks.competition and (body := program.functions["main"].body):
        yield body + 1, body + 1, "__attribute__((cleanup(__vj_leave_main))) int __vj_in_main;"
    # An inline function needs no other definition then.
    for word in ("inline", "__inline", "__inline__"):
        yield from (
            (at, at + len(word), "")
            for at in program.uses.get(word, ())
            if not is_inline_only(program, program.item_at(at))
        )
    if "alloca" in program.externals:
        yield from ((at, at + len("alloca"), "__builtin_alloca") for at in program.uses["alloca"])
    for name, item in program.functions.items():
        if name == program.error_function and item.body:
            yield item.body, item.end, "{ __vj_error(); }" + program.skeleton(item.body, item.end)
        elif name == library.ANYWHERE and item.body:
            yield item.body, item.end, "{ return __vj_skewed(block); }"
        elif name.startswith(library.ATOMIC) and item.body and has_threads(program):
            section = "__attribute__((cleanup(__vj_leave))) int __vj_section = __vj_enter();"
            yield item.body + 1, item.body + 1, section


def _numbered_calls(program: Program) -> Iterator[Edit]:
    """Debugging information tells the line of a call, but not which of several on that line it is."""
    name, plain = program.error_function, program.plain
    offsets = [at for at in program.uses.get(name, ()) if (item := program.item_at(at)).body and at > item.body]
    lines = [program.location(at) for at in offsets] if 1 < len(offsets) < 1000 else []
    for at, line in zip(offsets, lines, strict=False):
        opening = OPENING.match(plain, at + len(name))
        if opening and lines.count(line) > 1 and token_before(plain, at)[0] in _BEFORE_A_CALL:
            end = closing(plain, opening.end() - 1)
            yield at, at, f"(__vj_call = {at}, "
            yield end, end, ")"


def marks_of(program: Program) -> dict[int, str]:
    """The marks at assertions and assumptions, by their offsets in order."""
    marks = ((at, word) for word in (library.ASSERTED, library.ASSUMED) for at in program.uses.get(word, ()))
    return {at: word for at, word in sorted(marks) if program.item_at(at).body is not None}


def has_threads(program: Program) -> bool:
    return "pthread_create" in program.externals


def supplied_definitions(program: Program) -> Iterator[str]:
    """Definitions of the functions of the task's convention that the program only declares."""
    if program.error_function in program.externals:
        yield define(program.error_function, "void", "void", "__vj_error();")
    if library.ASSUME in program.externals:
        yield define(library.ASSUME, "void", f"{assumed_type(program)} holds", "if (!holds) __vj_stop();")


def define(symbol: str, result: str, parameters: str, body: str) -> str:
    """A definition under an assembler name, which no declaration of the program's can contradict."""
    head = f"{result} __vj_as_{symbol.encode().hex()}({parameters})"
    return f'{head} __asm__("{symbol}"); {head} {{ {body} }}\n'
