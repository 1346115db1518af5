"""The program as it is checked for properties other than unreach-call.

Every kind of assertion calls the one error function, allocation may fail on an input, and library functions that
read or write through pointers have bodies. No edit adds or removes a line.
"""

import re
from collections.abc import Iterator

from verijury.c.analysis import library
from verijury.c.analysis.calls import Call, calls_of, printed_texts
from verijury.c.analysis.lexer import Edit, apply, token_before
from verijury.c.analysis.program import Program
from verijury.c.models.texts import DECLARATIONS, HEADS, LIBRARY
from verijury.c.properties import ASSERTIONS, CLEANUP, DEFINED, MEMORY, UNREACH, Checks
from verijury.c.task import MODELS

MODEL = library.MODEL
_ALLOCATORS = ("malloc", "calloc", "realloc")
_HELPERS = {
    *("fail", "halt", "cut", "within", "text", "keep", "class", "apart", "keep_inner", "anywhere"),
    *_ALLOCATORS,
    *(f"try_{name}" for name in _ALLOCATORS),
}
MODELLED = HEADS.keys() - _HELPERS
_ASSERTING = ("__verijury_assert", "assert", "__CPROVER_assert", "__ESBMC_assert", "__VERIFIER_assert")
_ASSUMING = (library.ASSUME, "__CPROVER_assume", "__ESBMC_assume")
#: An assertion of this is meant never to be reached.
_NEVER = re.compile(r'[\s(]*(?:0|false|!\s*\(?\s*"[\s"]*")[\s)]*(?:&&.*)?', re.DOTALL)
_EFFECT = re.compile(r"\+\+|--|=|\w\s*\((?<!sizeof\()(?<!sizeof \()")


def adapted(program: Program, checks: Checks) -> str:
    is_unreach = checks.properties == (UNREACH,)
    renamed = {} if is_unreach else _new_names(program, checks)
    rewritten = {name for name in (*_ASSUMING, *(() if is_unreach else _ASSERTING)) if name in program.externals}
    edits = [*program.without_dead_items(), *_conditions(program, rewritten), *_allocations(program, checks)]
    for item in program.live:
        name = item.declarators[0].name if len(item.declarators) == 1 else ""
        if renamed.get(name, "").startswith(MODEL) or name in (library.BUFFER, library.BYTES):
            edits.append((item.start, item.end, program.skeleton(item.start, item.end)))
    edits += [(at, at + len(name), new) for name, new in renamed.items() for at in program.uses[name]]
    if MEMORY in checks.properties or DEFINED in checks.properties:
        spans = (span for _, span in printed_texts(program) if span)
        edits += [edit for start, end in spans for edit in ((start, start, f"{MODEL}text("), (end, end, ")"))]
    undeclared = [text for name, text in DECLARATIONS.items() if name not in program.uses]
    failing = [f"_Bool {library.FAILING}{name}(void);" for name in _ALLOCATORS]
    heads = [f"enum {{ {library.ASSERTED}, {library.ASSUMED} }};", *failing, *(f"{head};" for head in HEADS.values())]
    bodies = re.sub(rf"{library.FAILING}\w+\(\)", "0", LIBRARY) if checks.competition else LIBRARY
    heads.append(f"{'__thread ' * ('pthread_create' in program.externals)}int {MODEL}errno;")
    bodies = bodies if library.ERRNO in program.externals else bodies.replace(f"{MODEL}errno = 12, ", "")
    marker = f'# 1 "{MODELS}"'
    return "\n".join([marker, *undeclared, *heads, apply(program.text, edits), marker, bodies])


def _new_names(program: Program, checks: Checks) -> dict[str, str]:
    names = {name: MODEL + library.base_name(name) for name in program.externals if library.base_name(name) in MODELLED}
    for name in ("reach_error", "__VERIFIER_error"):
        if ASSERTIONS in checks.properties and name in program.uses:
            names[name] = f"{MODEL}fail"
        elif name in program.externals:
            names[name] = f"{MODEL}halt"
    inputs = (name for name in program.externals if name.startswith("nondet_") and not checks.competition)
    return names | {name: library.CBMC_INPUT + name for name in inputs}


def _conditions(program: Program, names: set[str]) -> Iterator[Edit]:
    """A mark stands before each assertion and after each assumption, so that a run can show it to be reached."""
    for call in (call for name in names for call in calls_of(program, name)):
        start, end = call.arguments[0]
        is_marked = not _NEVER.fullmatch(program.code, start, end)
        rest = program.skeleton(end, call.end)
        if call.name in _ASSUMING:
            yield call.start, call.start + len(call.name), "("
            yield end, call.end, f"){rest} ? (void) {library.ASSUMED} : {MODEL}cut())"
        else:
            yield call.start, call.start + len(call.name), f"((void) {library.ASSERTED}, " if is_marked else "("
            yield end, call.end, f") ? (void) 0 : {MODEL}fail()){rest}"


def _allocations(program: Program, checks: Checks) -> Iterator[Edit]:
    """Where it can, a call stays as it is written, as a prover takes the type of the block from it."""
    is_kept = checks.tracks or CLEANUP in checks.properties
    # A buffer that the function may free has come from malloc, and so is aligned.
    may_free = any("free" in name or "realloc" in name for name in program.externals)
    for name in program.externals & {library.BUFFER, library.BYTES}:
        for call in calls_of(program, name):
            if name == library.BYTES and DEFINED in checks.properties and not may_free:
                yield from _around(call, f"{MODEL}anywhere(")
            # The caller keeps its arguments. A block within one can be lost, if the function manages memory.
            is_argument = re.search(r"[;{}]\s*\w+\s*=\s*$", program.code[call.start - 80 : call.start])
            if is_kept and (is_argument or not program.externals & {*library.ALLOCATING, "strdup", "strndup"}):
                yield from _around(call, f"{MODEL}keep{'' if is_argument else '_inner'}(")
            yield call.start, call.start + len(call.name), "malloc"
    for name in program.externals.intersection(() if checks.competition else _ALLOCATORS):
        calls = {call.start: call for call in calls_of(program, name)}
        for at in program.uses[name]:
            item, before = program.item_at(at), token_before(program.code, at)[0]
            if at in calls:
                call = calls[at]
                start = call.arguments[0][0]
                if (
                    name == "realloc"
                    or library.ERRNO in program.externals
                    or _EFFECT.search(program.code, start, call.end)
                ):
                    yield at, start, f"{MODEL}try_{name}({library.FAILING}{name}(), " + program.skeleton(at, start)
                else:
                    yield from _around(call, f"({library.FAILING}{name}() ? (void *) 0 : ")
            elif before not in (".", ">", "*") and all(declarator.offset != at for declarator in item.declarators):
                yield at, at + len(name), MODEL + name


def _around(call: Call, opening: str) -> Iterator[Edit]:
    yield call.start, call.start, opening
    yield call.end, call.end, ")"
