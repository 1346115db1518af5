"""Corners of C that a particular prover gets wrong. Each adapter lists those that it cannot be trusted with."""

import re
from collections.abc import Callable, Iterator

from verijury.c.analysis import library
from verijury.c.analysis.declarations import Record
from verijury.c.analysis.effects import Effects
from verijury.c.analysis.lexer import arguments_at, closing, enclosing_call, split
from verijury.c.guards.constructs import Finding

Quirk = Callable[[Effects], Iterator[Finding]]

_LITERAL = re.compile(r"\"\s*\"|'0'")
_ODD_CHARACTER = re.compile(r"^(?:u8|[uU])|[\x80-\xff]|\\(?:[uUeE]|x0*[89a-fA-F][0-9a-fA-F]|[23][0-7]{2})")
_ODD_OCTAL = re.compile(r"\\(?:[0-7]{3}[0-9]|[0-7]{1,2}[89])")
_TYPE_OF = re.compile(r"(?<![\w$])(?<!\(void\) )(?:sizeof|(?:__)?typeof(?:__)?)\s*\(|\b__auto_type\b")
_BYTE_POINTER = re.compile(r"(?<!const )\b(?:char|_*u?_?int8_t|u8)\s*\*")
_COPY = re.compile(r"(?:\]|\*\s*\w+(?:\+\+|--)?|\))\s*=(?!=)[^;]*[*\[]")
_LIBRARY_COPY = re.compile(r"mem(?:cpy|move)\s*\(")
_ADDRESS_BITS = re.compile(
    r"\([\w\s]*(?:ptr_t|size_t|long|int|unsigned)\s*\)[\s(]*(&)?\s*(\w+)[\s)]*(?:[%/^]|>>|[&|](?![&|]))"
)
_UNIT_BITS = {"char": 8, "8_t": 8, "ool": 8, "short": 16, "16_t": 16, "long long": 64, "64_t": 64}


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
        if re.search(r"[?,<>!|&]|==|^[\s(]*[-+~]", operand) or operand.strip("() ") in program.functions:
            yield match.start(), "the size or type of an expression that is promoted or converted"
    yield from _matches(effects, r"\b_Generic\b", "_Generic")


def _bit_fields(effects: Effects, record: Record) -> Iterator[tuple[int, str, str, int | None]]:
    """Each member's offset, declaration and name, and its width if it is a bit-field. -1 is a computed one."""
    plain = effects.program.plain
    for start, end in split(plain, plain.index("{", record.start) + 1, record.end - 1, ";"):
        for a, b in split(plain, start, end, ","):
            field = re.search(r"([\w$]*)\s*:\s*([^:;{}\]]*)$", plain[a:b])
            width = None if not field else int(field[2]) if field[2].strip().isdigit() else -1
            yield a, plain[start:end], field[1] if field else "", width


def wide_bit_fields(effects: Effects) -> Iterator[Finding]:
    """GCC computes in the width of such a field."""
    for record in effects.program.records:
        for offset, declaration, name, width in _bit_fields(effects, record):
            may_be_wide = width == -1 and not re.search(
                r"\b(?:char|short)\b|^\s*(?:unsigned|int)\s+\w+\s*:", declaration
            )
            if (may_be_wide or 32 < (width or 0) < 64) and len(effects.program.uses.get(name, ())) > 1:
                yield offset, "a bit-field that may be wider than int"


def straddling_bit_fields(effects: Effects) -> Iterator[Finding]:
    """GCC moves a field that would cross its storage unit. Only a program that views the bytes can tell."""
    program = effects.program
    if (
        "union" in program.uses
        or program.externals & library.WRITING
        or any(_matches(effects, r"\*\s*\)\s*[&(\w]", ""))
    ):
        for record in (record for record in program.records if record.keyword == "struct"):
            starts = {0}
            for offset, declaration, _, width in _bit_fields(effects, record):
                unit = next((bits for word, bits in _UNIT_BITS.items() if word in declaration), 32)
                if width is None:
                    whole_words = re.match(r"\s*(?:unsigned\s+)?(?:int|long|float|double)\b|.*\*", declaration)
                    starts = set(range(0, 64, 32 if whole_words else 8))
                elif width < 0 or any(start % unit + width > unit for start in starts):
                    yield offset, "a bit-field that may cross a storage unit"
                    break
                else:
                    starts = {start + width if width else -(-start // unit) * unit for start in starts}


def bit_field_arithmetic(effects: Effects) -> Iterator[Finding]:
    program = effects.program
    fields = [field for record in program.records for field in _bit_fields(effects, record) if field[3] is not None]
    names = "|".join(re.escape(name) for _, _, name, _ in fields if name)
    if names:
        pattern = rf"(?:\.|->)\s*(?:{names})\s*(?:[/%]=|(?:\+\+|--)(?!\s*;))"
        yield from _matches(effects, pattern, "arithmetic on a bit-field")
    if any(_matches(effects, r"(?:=|\))\s*\{\s*(?:\.|[-\w(])", "")):
        yield from (
            (at, "a _Bool bit-field") for at, declaration, _, _ in fields if re.search(r"[Bb]ool\b", declaration)
        )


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
    """A copy by memcpy or through a byte pointer, in a program that keeps pointers where that can reach."""
    program = effects.program
    if effects.escaped & effects.pointers or not effects.plain_records or any(_matches(effects, r"\*\s*\*", "")):
        what = "a copy of bytes that may hold a pointer"
        for item in program.functions.values():
            start, end = program.span(item)
            by_hand = _BYTE_POINTER.search(program.plain, start, end) and _COPY.search(program.plain, start, end)
            if copy := by_hand or _LIBRARY_COPY.search(program.plain, start, end):
                yield copy.start(), what


def bits_of_addresses(effects: Effects) -> Iterator[Finding]:
    for match in effects.program.search(_ADDRESS_BITS):
        if match[1] or match[2] in effects.pointer_names:
            yield match.start(), "the bits of an address"


def case_ranges(effects: Effects) -> Iterator[Finding]:
    return _matches(effects, r"\bcase\b[^:;]*\.\.\.", "a range in a case label")


def arguments_of_main(effects: Effects) -> Iterator[Finding]:
    program = effects.program
    main = program.functions["main"]
    head = program.code[main.declarators[0].offset + len("main") : main.body]
    for name in set(re.findall(r"(\w+)\s*(?=[,)\[])", head)) - {"void"}:
        inside = (at for at in program.uses.get(name, ()) if (main.body or 0) < at < main.end)
        yield from ((at, "the arguments of main") for at in inside)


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
    for brace in effects.program.search(re.compile(r"\{(?=[^;{}]*[{,]?\s*(?:\.\s*[A-Za-z_]|\[))(?![^{}]*;)"), plain):
        parts = (plain[a:b] for a, b in split(plain, brace.end(), closing(plain, brace.start()) - 1, ","))
        seen: list[str] = []
        for part in parts:
            if "=" in part and (path := "".join(part.partition("=")[0].split()))[:1] in (".", "["):
                if any(other == path or other.startswith((f"{path}.", f"{path}[")) for other in seen):
                    yield brace.start(), "an initialiser that overrides another"
                seen.append(path)
