"""Constructs that provers skip or get wrong without a warning, wherever the live code has them."""

import re
from collections.abc import Iterator

from verijury.c.analysis import library
from verijury.c.analysis.bodies import FAILS, FLAGS, INDIRECT, MEMORY, OPAQUE, Effect
from verijury.c.analysis.calls import calls_of
from verijury.c.analysis.declarations import Item
from verijury.c.analysis.effects import Effects
from verijury.c.analysis.extensions import Attribute, Extension
from verijury.c.analysis.lexer import NAME, closing, names_in, split
from verijury.c.analysis.program import Program, is_inline_only
from verijury.c.guards.pragmas import meaningful_pragmas
from verijury.c.properties import FAILED_ASSERTION

#: An offset, and what stands there.
Finding = tuple[int, str]

LAYOUT_ATTRIBUTES = frozenset({"aligned", "packed", "mode", "transparent_union"})
#: These change at most warnings, speed or linkage. Any attribute that is not listed blocks a proof.
_INERT_ATTRIBUTES = LAYOUT_ATTRIBUTES | frozenset(
    [
        "access",
        "alloc_align",
        "alloc_size",
        "always_inline",
        "artificial",
        "assume_aligned",
        "cdecl",
        "cold",
        "const",
        "deprecated",
        "designated_init",
        "error",
        "externally_visible",
        "fallthrough",
        "flatten",
        "format",
        "format_arg",
        "hot",
        "leaf",
        "ldv_model",
        "ldv_model_inline",
        "malloc",
        "may_alias",
        "no_instrument_function",
        "no_sanitize",
        "no_sanitize_address",
        "noclone",
        "noinline",
        "noipa",
        "nonnull",
        "nonstring",
        "noreturn",
        "nothrow",
        "pure",
        "regparm",
        "returns_nonnull",
        "returns_twice",
        "sentinel",
        "unavailable",
        "unused",
        "used",
        "visibility",
        "warn_unused_result",
        "warning",
    ]
)
_RUN_BY_THE_LOADER = re.compile(r'"\s*\.(?:(?:preinit|init|fini)_array|ctors|dtors|init|fini)(?:\.\d+)?\s*[",]')
_SIDE_EFFECT = re.compile(r"\w\s*\(|\+\+|--|=")
_PATTERNS = [
    (re.compile(pattern), what)
    for pattern, what in {
        r"\[\s*\[": "an attribute in [[...]]",
        r"\blong\s+double\b|\bdouble\s+long\b|\b_Float(?:16|64x|128)\b|\b__float(?:80|128)\b|\b_Decimal\d+\b"
        r"|(?<![\w$.])(?<!\(double\))(?<!\(double\) )(?<![eE][-+])"
        r"(?:\d*\.\d+|\d+\.|\d+(?=[eE]))(?:[eE][+-]?\d+)?[lLqQwW]\b"
        r"|\b0[xX][\w.]*[pP][+-]?\d+[lLqQwW]\b": "a long double, whose precision provers model differently",
        r"\b(?:_Complex|__complex__)\b|(?<![\w$.])\.?\d[\d.]*(?:[eE][+-]?\d+)?[fF]?[ij]": "a complex number",
        r"\b_BitInt\b|(?<![\w$.])\d\w*(?:wb|WB)[uU]?\b": "a bit-precise integer",
        r"\benum(?:\s+[\w$]+)?\s*:[\w$\s]*\{": "an enumeration with a fixed type",
        r"\b(?:__)?typeof_unqual(?:__)?\b": "typeof_unqual",
        r"(?<![\w$])u8[\"']": "a UTF-8 literal, whose type depends on the dialect",
        r"\b_Atomic\b": "an _Atomic type",
        r"\bgoto\s*\*": "a computed goto",
        r"\b__label__\b": "a local label",
        r"\bPTHREAD_MUTEX_(?:RECURSIVE|ERRORCHECK)\w*(?=[^{};=]*\}\s*\}|[^{};=]*\{)": "a special kind of mutex",
        r"\b__builtin_nanf?\s*\(\s*\"\s+\"": "a NaN with a payload",
        r"\b__builtin_expect\s*\([^;]*,[^,;()]*(?:\+\+|--)[^,;()]*\)": "a side effect in the hint of __builtin_expect",
    }.items()
]


def find_constructs(program: Program, effects: Effects) -> Iterator[Finding]:
    for item in program.live:
        for extension in program.extensions(item):
            if extension.start < program.span(item)[1]:
                yield from _extension(program, effects, item, extension)
        yield from _parameter_sizes(program, item)
    for pattern, what in _PATTERNS:
        yield from ((m.start(), what) for m in program.search(pattern) if not _classifies(program.item_at(m.start())))
    yield from meaningful_pragmas(program)
    for name in sorted(program.externals):
        if library.is_builtin(name) and library.base_name(name) not in library.MODELLED:
            yield program.uses[name][0], f"the built-in function {name}"
        for call in calls_of(program, name) if name.startswith(library.NONDET) else ():
            if program.code[slice(*call.arguments[0])].strip() not in ("", "void"):
                yield call.start, f"{name} with an argument, through which it may write"
    yield from _replaced_allocator(program)
    for body in effects.bodies.values():
        if body.unreadable is not None:
            yield body.unreadable, "syntax that the guards cannot read"
        yield from body.oddities
        variable = effects.variable_arrays(body)
        if variable:
            types = (e for e in program.extensions(body.item) if e.kind == "typeof")
            doubtful = (e.start for e in types if _SIDE_EFFECT.search(program.code, e.opening + 1, e.end))
            yield from ((offset, "a side effect in typeof") for offset in doubtful)
        for offset, size in body.array_sizes + (body.sizeof_operands if variable else []):
            effect = effects.resolve(size)
            if effects.changes_state(effect) or effect.writes & (FAILS | OPAQUE):
                yield offset, "a side effect in the size of an array"
        for offset, operands in body.unordered:
            resolved = list(enumerate(map(effects.resolve, operands)))
            writers = [(index, effect) for index, effect in resolved if effect.writes]
            clashes = ((i, j) for i, a in writers for j, b in resolved if i != j and effects.interferes(a, b))
            if any(not _is_undefined_if_it_matters(effects, operands[i], operands[j]) for i, j in clashes):
                yield offset, "operands whose order of evaluation matters, and which C leaves open"


def _is_undefined_if_it_matters(effects: Effects, first: Effect, second: Effect) -> bool:
    """As in `r->data[r->head++] = *p`. Without a call, to change what another operand uses is undefined behaviour."""
    if effects.program.error_function != FAILED_ASSERTION or first.writes & (second.reads | second.writes) & ~(
        FLAGS | MEMORY
    ):
        return False
    called = [effects.resolve(Effect(0, one.writes & FLAGS, one.calls)) for one in (first, second)]
    return not (effects.interferes(called[0], effects.resolve(second)) or effects.interferes(first, called[1]))


def _classifies(item: Item) -> bool:
    """Whether it only declares functions such as `__isnanl`, which <math.h> mentions for every type."""
    names = {declarator.name for declarator in item.declarators if declarator.function}
    return item.body is None and len(names) == len(item.declarators) > 0 and names <= library.EXACT


def _extension(program: Program, effects: Effects, item: Item, extension: Extension) -> Iterator[Finding]:
    if extension.kind == "asm" and not _is_inert_asm(program, item, extension):
        yield extension.start, "assembly code or an assembler name"
    operand = program.code[extension.opening : extension.end]
    if extension.kind in ("typeof", "offsetof") and re.search(r"\[[^\]]*(?:\w\s*\(|\+\+|--|=)", operand):
        yield extension.start, "a side effect in the size of an array"
    for attribute in extension.attributes:
        if not _is_inert_attribute(program, effects, item, attribute):
            yield attribute.start, f"the attribute {attribute.name}"


def _is_inert_attribute(program: Program, effects: Effects, item: Item, attribute: Attribute) -> bool:
    declared = [declarator.name for declarator in item.declarators]
    in_head = item.body is None or attribute.start < item.body
    if attribute.name == "section":
        return not _RUN_BY_THE_LOADER.search(re.sub(r'"\s*"', "", program.text[attribute.start : attribute.end]))
    if attribute.name == "mode":
        return item.body is None
    if attribute.name == "gnu_inline":
        return not is_inline_only(program, item)
    if attribute.name == "weak":
        return in_head and all(name in program.functions for name in declared)
    if attribute.name == "cleanup":
        declared = re.findall(NAME, program.code[attribute.start : attribute.end])[1:]
    elif attribute.name not in ("constructor", "destructor") or not in_head:
        return attribute.name in _INERT_ATTRIBUTES
    # To skip a function is sound if it cannot fail and changes nothing that anyone could still read.
    last = attribute.name == "destructor"
    found = [effects.of_function(name) for name in declared]
    return bool(found) and not any(
        effect.writes & (FAILS | OPAQUE | INDIRECT) or (effects.changes_state(effect) and not last) for effect in found
    )


def _is_inert_asm(program: Program, item: Item, extension: Extension) -> bool:
    """An empty statement without operands, or the C library's other name for a function of its own."""
    parts = [program.text[a:b] for a, b in split(program.code, extension.opening + 1, extension.end - 1, ":")]
    template = "".join(parts[0].replace('"', "").split())
    if not template:
        return not "".join(parts[1:3] + parts[4:]).strip()
    names = [declarator.name for declarator in item.declarators]
    is_prototype = item.body is None and len(names) == 1 and names[0] in program.externals
    return is_prototype and template in (f"__isoc99_{names[0]}", f"__isoc23_{names[0]}", f"{names[0]}64")


def _parameter_sizes(program: Program, item: Item) -> Iterator[Finding]:
    for bracket in re.finditer(r"\[", program.plain[item.start : item.body] if item.body else ""):
        start = item.start + bracket.start()
        end = closing(program.plain, start)
        called = names_in(program.plain, start, end) & (program.functions.keys() | program.externals)
        if called or re.search(r"\+\+|--|=|[\w)]\s*\((?<!sizeof\()", program.plain[start:end]):
            yield start, "a side effect in the size of an array"


def _replaced_allocator(program: Program) -> Iterator[Finding]:
    """The C library calls a `malloc` of the program's own."""
    if program.externals & (library.HARMLESS | library.THREADS):
        for item in program.items:
            if item.body and any(declarator.name in library.ALLOCATING for declarator in item.declarators):
                yield item.body, "an allocator that replaces the C library's"
