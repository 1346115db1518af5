"""The program as it is compiled natively: its own text, with inputs and the error routed to the runtime.

The same text serves twice. *Instrumented*, it is linked with `runtime/`. Otherwise it goes into a reproducer.
"""

from collections import Counter
from collections.abc import Iterator
from enum import IntEnum

from verijury.c.analysis import library
from verijury.c.analysis.calls import OPENING
from verijury.c.analysis.inputs import Site, assumed_type, read_through
from verijury.c.analysis.lexer import Edit, closing, token_before
from verijury.c.analysis.program import Program, is_inline_only
from verijury.c.task import CTask


class InputKind(IntEnum):
    """The same as `enum kind` in runtime.h."""

    UNSIGNED = 0
    SIGNED = 1
    BOOLEAN = 2
    REAL = 3
    OTHER = 4


#: The results of GCC's `__builtin_classify_type`.
_INTEGER_CLASS = 1
_REAL_CLASS = 8
#: An expression in C for the `InputKind` of the variable `v`. GCC works it out, as the type may be behind typedefs.
_KIND_OF_V = (
    f"__builtin_classify_type(v) == {_REAL_CLASS} ? {InputKind.REAL} : "
    f"__builtin_classify_type(v) != {_INTEGER_CLASS} ? {InputKind.OTHER} : "
    f"_Generic(v, _Bool: {InputKind.BOOLEAN}, char: {InputKind.SIGNED}, signed char: {InputKind.SIGNED}, "
    f"short: {InputKind.SIGNED}, int: {InputKind.SIGNED}, long: {InputKind.SIGNED}, long long: {InputKind.SIGNED}, "
    f"default: {InputKind.UNSIGNED})"
)
#: For the functions that read inputs, which are no part of the program.
UNINSTRUMENTED = "__attribute__((no_sanitize_address, no_instrument_function, no_sanitize_coverage))"
#: What the edited program calls in the runtime.
PRELUDE = """extern void __vj_input(void *, unsigned, unsigned, unsigned), __vj_error(void), __vj_stop(void);
extern unsigned __vj_call;
extern void *__vj_skewed(void *);
extern void __vj_mark(unsigned), __vj_leave_main(int *);
extern int __vj_enter(void) __asm__("__vj___VERIFIER_atomic_begin");
extern void __vj_leave(int *) __asm__("__vj___VERIFIER_atomic_end");
"""
#: After one of these tokens, a name and a parenthesis are a call and no declaration.
_BEFORE_A_CALL = frozenset({";", "{", "}", "(", ")", ":", "?", "else", "do", "return"})
#: Finding the line of a call takes a pass over the text, so a program with this many calls gets no numbers.
_TOO_MANY_CALLS = 1000


def native_edits(task: CTask, *, instrumented: bool) -> Iterator[Edit]:
    """No edit adds or removes a line after the first line marker."""
    program = task.program
    for name in task.undeclared:
        # Under -fno-builtin, a built-in function without a declaration would return an int.
        yield 0, 0, f"extern __typeof__(__builtin_{name}) {name};\n"
    yield from _input_readers(task, instrumented=instrumented)
    yield from program.without_dead_items()
    if instrumented:
        yield from _numbered_error_calls(program)
        yield from _reported_marks(program)
        yield from _leak_check_in_main(task)
    yield from _without_inline(program)
    if "alloca" in program.externals:
        # It exists only as a built-in function, which -fno-builtin hides under this name.
        yield from renaming(program, "alloca", "__builtin_alloca")
    yield from _edited_bodies(program)


def renaming(program: Program, name: str, new_name: str) -> list[Edit]:
    return [(at, at + len(name), new_name) for at in program.uses[name]]


def input_statement(site: int, *, instrumented: bool) -> str:
    """It reads the site's next input into the variable `v`. A reproducer has the exact bits, and so needs no kind."""
    kind = _KIND_OF_V if instrumented else "0"
    return f"__vj_input(&v, sizeof v, {kind}, {site});"


def promised_type(input_function: str) -> str | None:
    """An input stays within the type that its function's name promises, even if the function is declared wider."""
    return library.INPUT_TYPES.get(input_function.removeprefix(library.NONDET))


def _input_readers(task: CTask, *, instrumented: bool) -> Iterator[Edit]:
    def body(site: Site) -> str:
        value_type = promised_type(site.function) or site.type
        return f"{value_type} v; {input_statement(site.number, instrumented=instrumented)} return v;"

    for start, end, text in read_through(task.program, task.sites, body):
        text = text.replace("\n", " ")
        if instrumented:
            text = text.replace(" static ", f" static {UNINSTRUMENTED} ")
        yield start, end, text


def _numbered_error_calls(program: Program) -> Iterator[Edit]:
    """Debugging information tells the line of a call, but not which of several on that line it is.

    So each such call of the error function first stores its offset in `__vj_call`.
    """
    name = program.error_function
    offsets = [at for at in program.uses.get(name, ()) if _is_in_a_body(program, at)]
    if not 1 < len(offsets) < _TOO_MANY_CALLS:
        return
    lines = {at: program.location(at) for at in offsets}
    uses_on_line = Counter(lines.values())
    for at, line in lines.items():
        if uses_on_line[line] == 1:
            continue
        opening = OPENING.match(program.plain, at + len(name))
        previous_token, _ = token_before(program.plain, at)
        if opening and previous_token in _BEFORE_A_CALL:
            end = closing(program.plain, opening.end() - 1)
            yield at, at, f"(__vj_call = {at}, "
            yield end, end, ")"


def _is_in_a_body(program: Program, offset: int) -> bool:
    body = program.item_at(offset).body
    return body is not None and offset > body


def _reported_marks(program: Program) -> Iterator[Edit]:
    """The runtime knows a mark by its place in `marks_of`."""
    for number, (at, name) in enumerate(marks_of(program).items()):
        yield at, at + len(name), f"__vj_mark({number})"


def _leak_check_in_main(task: CTask) -> Iterator[Edit]:
    """Under the competition's rules, lost blocks are looked for while the variables of `main` are still alive."""
    if task.checks.tracks and task.checks.competition and (body := task.program.functions["main"].body):
        yield body + 1, body + 1, "__attribute__((cleanup(__vj_leave_main))) int __vj_in_main;"


def _without_inline(program: Program) -> Iterator[Edit]:
    """At -O0, GCC calls an inline function's external definition, which the program may not have."""
    for keyword in ("inline", "__inline", "__inline__"):
        for at in program.uses.get(keyword, ()):
            if not is_inline_only(program, program.item_at(at)):
                yield at, at + len(keyword), ""


def _edited_bodies(program: Program) -> Iterator[Edit]:
    """For the functions that mean something to the runtime."""
    for name, item in program.functions.items():
        if not item.body:
            continue
        if name == program.error_function:
            yield item.body, item.end, "{ __vj_error(); }" + program.skeleton(item.body, item.end)
        elif name == library.ANYWHERE:
            yield item.body, item.end, "{ return __vj_skewed(block); }"
        elif name == library.LONGEST:
            yield item.body, item.end, f"{{ return {library.LONGEST_IN_A_RUN}; }}"
        elif name.startswith(library.ATOMIC) and has_threads(program):
            # The attribute ends the atomic section on every way out of the function.
            section = "__attribute__((cleanup(__vj_leave))) int __vj_section = __vj_enter();"
            yield item.body + 1, item.body + 1, section


def marks_of(program: Program) -> dict[int, str]:
    """The names that mark assertions and assumptions, by their offsets in order. Their declaration is no mark."""
    names = {at: name for name in (library.ASSERTED, library.ASSUMED) for at in program.uses.get(name, ())}
    return {at: names[at] for at in sorted(names) if program.item_at(at).body is not None}


def has_threads(program: Program) -> bool:
    return "pthread_create" in program.externals


def supplied_definitions(program: Program) -> Iterator[str]:
    """Definitions of the functions of the task's conventions that the program only declares."""
    if program.error_function in program.externals:
        yield definition_of(program.error_function, parameters="void", body="__vj_error();")
    if library.ASSUME in program.externals:
        parameters = f"{assumed_type(program)} holds"
        yield definition_of(library.ASSUME, parameters=parameters, body="if (!holds) __vj_stop();")


def definition_of(symbol: str, *, parameters: str, body: str) -> str:
    """A function without a result. Only its assembler name is `symbol`, so no declaration can contradict it."""
    head = f"void __vj_as_{symbol.encode().hex()}({parameters})"
    return f'{head} __asm__("{symbol}"); {head} {{ {body} }}\n'
