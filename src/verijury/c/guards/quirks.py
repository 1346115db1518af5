"""Corners of C that a particular prover gets wrong. Each adapter lists those that it cannot be trusted with."""

import re
from collections.abc import Callable, Iterator
from itertools import accumulate

from verijury.c.analysis import library
from verijury.c.analysis.bodies import FAILS, RECURSES
from verijury.c.analysis.effects import Effects
from verijury.c.analysis.lexer import arguments_at, closing, enclosing_call, split
from verijury.c.guards.constructs import Finding

Quirk = Callable[[Effects], Iterator[Finding]]

_LITERAL = re.compile(r"\"\s*\"|'0'")
_ODD_CHARACTER = re.compile(r"^(?:u8|[uU])|[\x80-\xff]|\\(?:[uUeE]|x0*[89a-fA-F][0-9a-fA-F]|[23][0-7]{2})")
_ODD_OCTAL = re.compile(r"\\(?:[0-7]{3}[0-9]|[0-7]{1,2}[89])")
_TYPE_OF = re.compile(r"(?<![\w$])(?<!\(void\) )(?:sizeof|(?:__)?typeof(?:__)?)\s*\(|\b__auto_type\b")
_BYTE_POINTER = re.compile(r"\b(?:char|short)\b[\w\s]*\*")
_REINTERPRETATION = re.compile(
    r"\b(?:char|short)\b[\w\s]*\*\s*\)\s*[^\s\"]|\bvoid\b[\w\s]*\*\s*(?:\w|\)\s*[^\s0])|\bchar\s*\*\s*\w+\s*=\s*&"
)
_STORE = re.compile(r"(?:\]|\*\s*\w+(?:\+\+|--)?|\))\s*[|^+]?=(?!=)")
_LIBRARY_COPY = re.compile(r'mem(?:cpy|move)\s*\((?![^,;]*,\s*")')
_ADDRESS_BITS = re.compile(
    r"\([\w\s]*(?:ptr_t|size_t|long|int|unsigned)\s*\)[\s(]*(&)?\s*(\w+)[\s)]*(?:[%/^]|>>|[&|](?![&|]))"
)


def _matches(effects: Effects, pattern: str, what: str) -> Iterator[Finding]:
    return ((match.start(), what) for match in effects.program.search(re.compile(pattern)))


def unusual_literals(effects: Effects) -> Iterator[Finding]:
    """Text that is only printed may hold anything."""
    program = effects.program
    for match in program.search(_LITERAL):
        end = match.end()
        if match[0] == "'0'" and (whole := re.compile(r"'(?:[^'\\]|\\.)*'").match(program.text, match.start())):
            end = whole.end()
        prefix = re.search(r"(?<![\w$])(?:u8|[uU])$", program.text[max(0, match.start() - 3) : match.start()])
        text = (prefix[0] if prefix else "") + program.text[match.start() : end].replace("\\\\", "")
        is_plain_byte = match[0] == "'0'" and re.fullmatch(r"'\\(?:x\w\w|\d{3})'", text)
        if (_ODD_CHARACTER.search(text) and not is_plain_byte) or _ODD_OCTAL.search(text):
            callee = enclosing_call(program.code, match.start())
            if callee not in program.externals or not (callee in library.OUTPUT or callee in library.HALTING):
                yield match.start(), "a literal with a character or escape beyond ASCII's usual ones"


def types_of_expressions(effects: Effects) -> Iterator[Finding]:
    program = effects.program
    for match in program.search(_TYPE_OF):
        operand = program.code[match.end() : closing(program.code, match.end() - 1) - 1] if "(" in match[0] else "?"
        operand = re.sub(r"\[[^\]]*\]|\{[^}]*\}|->|(?<=[\w)])\s*\([^()]*\)", "", operand)
        if re.search(r"[?,<>!|&]|==|^[\s(]*[-+~](?!\d)", operand) or operand.strip("() ") in program.functions:
            yield match.start(), "the size or type of an expression that is promoted or converted"
    yield from _matches(effects, r"\b_Generic\b|\bsizeof\s*(?:[-+~!]|\*\s*&)", "the type of an expression")


def literals_that_read_their_target(effects: Effects) -> Iterator[Finding]:
    """As in `s = (struct pair){s.b, s.a}`."""
    for body in effects.bodies.values():
        for offset, store, value in body.literal_stores:
            if effects.interferes(store, effects.resolve(value)):
                yield offset, "a compound literal that reads what it is assigned to"


def values_of_stores(effects: Effects) -> Iterator[Finding]:
    """As in `q = (p->next->next = r)`, where the target is evaluated again for the value."""
    for body in effects.bodies.values():
        for offset, store, address in body.used_stores:
            if effects.interferes(store, effects.resolve(address)):
                yield offset, "the value of an assignment that may change its own target"


def changing_array_sizes(effects: Effects) -> Iterator[Finding]:
    program = effects.program
    for body in effects.bodies.values():
        if re.search(r"[\])]\s*\[\s*[A-Za-z_]", program.plain[body.item.start : body.item.body]):
            yield body.item.start, "a parameter of variable size"
        for offset, size in body.array_sizes:
            later = (effects.resolve(effect) for start, effect in body.statements if start > offset)
            if size.calls or any(effects.interferes(effect, size) for effect in later):
                yield offset, "an array whose size is given by a variable that changes later"


def reused_argument_lists(effects: Effects) -> Iterator[Finding]:
    for item in effects.program.functions.values():
        calls = re.findall(r"__builtin_va_(start|copy|arg)", effects.program.code[item.start : item.end])
        if calls and (calls[0] != "start" or set(calls[1:]) - {"arg"}):
            yield item.body or 0, "a va_list that is restarted, copied or passed on"


def pointers_copied_as_bytes(effects: Effects) -> Iterator[Finding]:
    """By memcpy, a byte pointer or a union, in a program that keeps pointers where that can reach."""
    program, what = effects.program, "a copy of bytes that may hold a pointer"
    if effects.plain_records and not effects.escaped & effects.pointers and not any(_matches(effects, r"\*\s*\*", "")):
        return
    for record in (record for record in program.records if record.keyword == "union"):
        members = program.spell_out(program.plain[record.start : record.end])
        arrays = "|".join(
            map(re.escape, re.findall(r"(?<![\w$])([\w$]++)\s*+\[", members) + re.findall(r"\[\]\s*([\w$]+)", members))
        )
        accesses = _matches(effects, rf"(?:\.|->)\s*(?:{arrays})(?![\w$])", what)
        if arrays and re.search(r"\*|\bstruct\b", members) and any(accesses):
            yield record.start, what
    bodies = {item: program.spell_out(program.plain[slice(*program.span(item))]) for item in program.functions.values()}
    reinterprets = any(map(_REINTERPRETATION.search, bodies.values()))
    for item, body in bodies.items():
        if _LIBRARY_COPY.search(body) or (reinterprets and _BYTE_POINTER.search(body) and _STORE.search(body)):
            yield item.body or 0, what


def bits_of_addresses(effects: Effects) -> Iterator[Finding]:
    for match in effects.program.search(_ADDRESS_BITS):
        if match[1] or match[2] in effects.pointer_names:
            yield match.start(), "the bits of an address"


def endless_operands(effects: Effects) -> Iterator[Finding]:
    """As in `f(spin(), fail())`. A prover that finds the first never to return does not look at the second."""
    endless = 0
    for name, body in effects.bodies.items():
        jumps_back = any(body.labels.get(label, offset) < offset for offset, label in body.jumps)
        if body.loops or jumps_back or effects.of_function(name).writes & RECURSES:
            endless |= effects.bit(name)
    for offset, operands in (one for body in effects.bodies.values() for one in body.unordered):
        resolved = list(enumerate(map(effects.resolve, operands)))
        if any(i != j and a.calls & endless and b.writes & FAILS for i, a in resolved for j, b in resolved):
            yield offset, "an operand that may never return, beside one that may fail"


def case_ranges(effects: Effects) -> Iterator[Finding]:
    return _matches(effects, r"\bcase\b[^:;]*\.\.\.", "a range in a case label")


def arguments_of_main(effects: Effects) -> Iterator[Finding]:
    program = effects.program
    main = program.functions["main"]
    head = program.code[main.declarators[0].offset + len("main") : main.body]
    for name in set(re.findall(r"(?<!\w)(\w++)\s*+(?=[,)\[])", head)) - {"void"}:
        for at in program.uses.get(name, ()):
            ignored = re.search(r"\(\s*void\s*\)\s*[\w$]+;$", program.code[at - 12 : at + len(name) + 1])
            if (main.body or 0) < at < main.end and not ignored:
                yield at, "the arguments of main"


def results_of_threads(effects: Effects) -> Iterator[Finding]:
    program = effects.program
    for offset in program.uses.get("pthread_join", ()):
        if program.item_at(offset).body is not None:
            start, end = arguments_at(program.code, offset)[-1]
            if not re.fullmatch(r"(?:[\s()*]|void|0[uUlL]*)+", program.code[start:end]):
                yield offset, "the result of a thread"


def float_conversions(effects: Effects) -> Iterator[Finding]:
    """A 64-bit integer is rounded twice on its way to float, and an old-style parameter is not converted."""
    program = effects.program
    if "float" in program.uses:
        yield from _matches(effects, r"\blong\b|\b\w*\d{16}|\b0[xX]\w{14}", "float beside 64-bit integers")
        for item in program.functions.values():
            if re.search(r"\bfloat\b.*;", program.plain[item.start : item.body], re.DOTALL):
                yield item.start, "an old-style parameter of type float"


def overriding_designators(effects: Effects) -> Iterator[Finding]:
    """As in `{.a[2] = 5, .a = {1}}`."""
    plain = effects.program.plain
    for brace in effects.program.search(
        re.compile(r"\{(?=[^;{}]*(?:\{\s*+)?(?:\.\s*+[A-Za-z_]|\[))(?![^{}]*;)"), plain
    ):
        parts = (plain[a:b] for a, b in split(plain, brace.end(), closing(plain, brace.start()) - 1, ","))
        seen: set[str] = set()
        deeper = vague = False
        for part in parts:
            path, _, value = "".join(part.split()).partition("=")
            steps = re.findall(r"\.\w+|\[[^\]]*\]", path) if path[:1] in (".", "[") else []
            # Only decimal indices are known to differ, and a value without a designator may land anywhere.
            vague |= not steps or not re.fullmatch(r"(?:\.\w+|\[(?:0|[1-9]\d*)\])+", path)
            if steps and (path in seen or (value[:1] in ("{", '"') and deeper and vague)):
                yield brace.start(), "an initialiser that may override another"
            seen.update(accumulate(steps))
            deeper |= len(steps) != 1
