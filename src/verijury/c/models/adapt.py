"""The program as it is checked for properties other than unreach-call.

Every kind of assertion calls the one error function, allocation may fail on an input, and library functions that
read or write through pointers have bodies. No edit adds or removes a line. `library.c` has the models that are called.
"""

import re
from collections.abc import Iterator

from verijury.c.analysis import library
from verijury.c.analysis.calls import Call, calls_of, printed_texts
from verijury.c.analysis.lexer import Edit, apply, token_before
from verijury.c.analysis.library import MODEL
from verijury.c.analysis.program import Program
from verijury.c.models.texts import DECLARATIONS, HEADS, LIBRARY, PROTOTYPES
from verijury.c.properties import ASSERTIONS, CLEANUP, DEFINED, MEMORY, UNREACH, Checks
from verijury.c.task import MODELS

_ALLOCATORS = ("malloc", "calloc", "realloc")
#: The models that stand for no function of the C library.
_HELPERS = {"fail", "halt", "cut", "within", "text", "keep", "class", "apart", "keep_inner", "anywhere"}
_HELPERS |= {"longest", *library.HARNESS_PRIMITIVES}
_HELPERS |= {f"try_{name}" for name in _ALLOCATORS}
#: The functions that are simply renamed to their models. The calls of allocators are edited one by one.
MODELLED = HEADS.keys() - _HELPERS - set(_ALLOCATORS)
_HARNESS_ALLOCATORS = (library.BUFFER, library.BYTES)
_ASSERTING = ("__verijury_assert", "assert", "__CPROVER_assert", "__ESBMC_assert", "__VERIFIER_assert")
_ASSUMING = (library.ASSUME, "__CPROVER_assume", "__ESBMC_assume")
#: A condition such as `0`, `false` or `!"message"`. An assertion of it is meant never to be reached.
_ALWAYS_FALSE = re.compile(r'[\s(]*(?:0|false|!\s*\(?\s*"[\s"]*")[\s)]*(?:&&.*)?', re.DOTALL)
#: An increment, an assignment or a call. It also finds `==`, which does no harm.
_SIDE_EFFECT = re.compile(r"\+\+|--|=|\w\s*\((?<!sizeof\()(?<!sizeof \()")
#: The start of a statement that assigns to a plain variable, and how many characters are searched for it.
_ASSIGNMENT_TO_A_NAME = re.compile(r"[;{}]\s*\w+\s*=\s*$")
_LOOK_BEHIND = 80
#: As `library.c` sets `errno` to ENOMEM.
_SETTING_ERRNO = f"{MODEL}errno = 12, "


def adapted(program: Program, checks: Checks) -> str:
    """The edited text, between the declarations of the models and their bodies."""
    marker = f'# 1 "{MODELS}"'
    edited = apply(program.text, _edits(program, checks))
    return "\n".join([marker, *_declarations(program), edited, marker, _bodies(program, checks)])


def _declarations(program: Program) -> list[str]:
    # The program's own declaration of a function may differ from ours, so only one of them may stand.
    lines = [declaration for name, declaration in DECLARATIONS.items() if name not in program.uses]
    lines.append(f"enum {{ {library.ASSERTED}, {library.ASSUMED} }};")
    lines += [f"_Bool {library.FAILING}{name}(void);" for name in _ALLOCATORS]
    lines += PROTOTYPES
    storage = "__thread " if "pthread_create" in program.externals else ""
    lines.append(f"{storage}int {MODEL}errno;")
    return lines


def _bodies(program: Program, checks: Checks) -> str:
    bodies = LIBRARY
    if checks.competition:
        # Under these rules no allocation fails.
        bodies = re.sub(rf"{library.FAILING}\w+\(\)", "0", bodies)
    if library.ERRNO not in program.externals:
        bodies = bodies.replace(_SETTING_ERRNO, "")
    return bodies


def _edits(program: Program, checks: Checks) -> Iterator[Edit]:
    """Of two insertions at one offset, the earlier here comes first in the text. So the order matters."""
    # For unreach-call, assertions and library functions keep the meaning that the competition gives them.
    is_unreach = checks.properties == (UNREACH,)
    new_names = {} if is_unreach else _new_names(program, checks)
    for name in library.HARNESS_PRIMITIVES:
        if f"verijury_{name}" in program.externals:
            new_names[f"verijury_{name}"] = MODEL + name
    yield from program.without_dead_items()
    yield from _assumptions(program)
    if not is_unreach:
        yield from _assertions(program)
    yield from _harness_allocations(program, checks)
    if not checks.competition:
        yield from _failing_allocations(program)
    yield from _without_replaced_functions(program, new_names)
    for name, new_name in new_names.items():
        for at in program.uses[name]:
            yield at, at + len(name), new_name
    if MEMORY in checks.properties or DEFINED in checks.properties:
        yield from _checked_output(program)


def _new_names(program: Program, checks: Checks) -> dict[str, str]:
    new_names = {}
    for name in program.externals:
        if library.base_name(name) in MODELLED:
            new_names[name] = MODEL + library.base_name(name)
        elif name.startswith("nondet_") and not checks.competition:
            new_names[name] = library.CBMC_INPUT + name
    for name in ("reach_error", "__VERIFIER_error"):
        if ASSERTIONS in checks.properties and name in program.uses:
            new_names[name] = f"{MODEL}fail"
        elif name in program.externals:
            new_names[name] = f"{MODEL}halt"
    return new_names


def _without_replaced_functions(program: Program, new_names: dict[str, str]) -> Iterator[Edit]:
    """A function that a model replaces loses its declarations, and any body, as they could contradict the model."""
    replaced = {name for name, new_name in new_names.items() if new_name.startswith(MODEL)}
    replaced.update(_HARNESS_ALLOCATORS)
    for item in program.live:
        if len(item.declarators) == 1 and item.declarators[0].name in replaced:
            yield item.start, item.end, program.skeleton(item.start, item.end)


def _assumptions(program: Program) -> Iterator[Edit]:
    """`assume(c)` becomes `((c) ? (void) MARK : cut())`. A run that passes the mark shows that `c` can hold."""
    for call in _calls_of_bodyless(program, _ASSUMING):
        _, condition_end = call.arguments[0]
        line_breaks = program.skeleton(condition_end, call.end)
        yield _in_place_of_the_name(call, "(")
        yield condition_end, call.end, f"){line_breaks} ? (void) {library.ASSUMED} : {MODEL}cut())"


def _assertions(program: Program) -> Iterator[Edit]:
    """`assert(c)` becomes `((void) MARK, (c) ? (void) 0 : fail())`. A run that passes the mark shows it reachable."""
    for call in _calls_of_bodyless(program, _ASSERTING):
        condition_start, condition_end = call.arguments[0]
        line_breaks = program.skeleton(condition_end, call.end)
        if _ALWAYS_FALSE.fullmatch(program.code, condition_start, condition_end):
            yield _in_place_of_the_name(call, "(")
        else:
            yield _in_place_of_the_name(call, f"((void) {library.ASSERTED}, ")
        yield condition_end, call.end, f") ? (void) 0 : {MODEL}fail()){line_breaks}"


def _harness_allocations(program: Program, checks: Checks) -> Iterator[Edit]:
    """A harness's allocations become calls of `malloc` that never fail, and whose blocks are no leaks."""
    minds_leaks = checks.tracks or CLEANUP in checks.properties
    # A buffer that the function may free has come from malloc, and so is aligned.
    may_free = any("free" in name or "realloc" in name for name in program.externals)
    manages_memory = bool(program.externals & {*library.ALLOCATING, "strdup", "strndup"})
    for call in _calls_of_bodyless(program, _HARNESS_ALLOCATORS):
        if call.name == library.BYTES and DEFINED in checks.properties and not may_free:
            yield from _around(call, f"{MODEL}anywhere(")
        if minds_leaks:
            # The caller keeps its arguments. A block within one can be lost, if the function manages memory.
            is_argument = _ASSIGNMENT_TO_A_NAME.search(program.code[call.start - _LOOK_BEHIND : call.start])
            if is_argument:
                yield from _around(call, f"{MODEL}keep(")
            elif not manages_memory:
                yield from _around(call, f"{MODEL}keep_inner(")
        yield _in_place_of_the_name(call, "malloc")


def _failing_allocations(program: Program) -> Iterator[Edit]:
    """Each of the program's own allocations reads an input, which says whether it fails."""
    for name in program.externals.intersection(_ALLOCATORS):
        calls = {call.start: call for call in calls_of(program, name)}
        for at in program.uses[name]:
            if at in calls:
                yield from _failing_call(program, calls[at])
            elif _is_taken_as_a_pointer(program, at):
                yield at, at + len(name), MODEL + name


def _failing_call(program: Program, call: Call) -> Iterator[Edit]:
    """Where it can, a call stays as it is written, as a prover takes the type of the block from it.

    It cannot if more than a null pointer is at stake: `realloc` may free, a failure sets `errno`, and the arguments of
    a call that fails are still evaluated.
    """
    fails = f"{library.FAILING}{call.name}()"
    arguments_start, _ = call.arguments[0]
    has_side_effect = _SIDE_EFFECT.search(program.code, arguments_start, call.end)
    if call.name == "realloc" or library.ERRNO in program.externals or has_side_effect:
        line_breaks = program.skeleton(call.start, arguments_start)
        yield call.start, arguments_start, f"{MODEL}try_{call.name}({fails}, {line_breaks}"
    else:
        yield from _around(call, f"({fails} ? (void *) 0 : ")


def _is_taken_as_a_pointer(program: Program, at: int) -> bool:
    """For a function's name that is not called there. It may also be that of a member, or be declared."""
    previous_token, _ = token_before(program.code, at)
    is_declared = any(declarator.offset == at for declarator in program.item_at(at).declarators)
    # As in `pool.malloc`, `pool->malloc` and `void *(*malloc)(size_t)`.
    return previous_token not in (".", ">", "*") and not is_declared


def _checked_output(program: Program) -> Iterator[Edit]:
    """The functions that print have no models, so a model first reads each text that they are given."""
    for _, span in printed_texts(program):
        if span:
            start, end = span
            yield start, start, f"{MODEL}text("
            yield end, end, ")"


def _calls_of_bodyless(program: Program, names: tuple[str, ...]) -> Iterator[Call]:
    """A function that the program defines keeps its own meaning, whatever its name."""
    for name in names:
        if name in program.externals:
            yield from calls_of(program, name)


def _in_place_of_the_name(call: Call, text: str) -> Edit:
    return call.start, call.start + len(call.name), text


def _around(call: Call, opening: str) -> Iterator[Edit]:
    yield call.start, call.start, opening
    yield call.end, call.end, ")"
