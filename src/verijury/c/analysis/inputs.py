"""The places where a program reads an input, and its own constants.

Each call of a `__VERIFIER_nondet_*` function is a numbered *site*. Inputs are matched to calls by site, so a
counterexample still replays when the compiler evaluates arguments in another order than the verifier did.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from verijury.c.analysis.lexer import NUMBER, QUALIFIERS, TAGS, TYPE_WORDS, Edit, token_before, word_before
from verijury.c.analysis.library import ASSUME, NONDET
from verijury.c.analysis.program import Program

_CALL_OR_DECLARATOR = re.compile(rf"(?<![\w$])({NONDET}\w+)\s*\(\s*(?:void\s*)?\)")
#: What `mask` leaves of any character literal.
_MASKED_CHARACTER = "'0'"
_CONSTANT = re.compile(rf"(?<![\w$])(?:{NUMBER}|{_MASKED_CHARACTER})")
_PLAIN_CHARACTER = re.compile(r"'([^\\'])'")


class Site(NamedTuple):
    """`declaration` is what must precede the enclosing function for `function` to be known there."""

    number: int
    function: str
    offset: int
    declaration: str

    @property
    def reader(self) -> str:
        return f"__vj_in{self.number}"

    @property
    def type(self) -> str:
        return f"__typeof__({self.function}())"


def find_sites(program: Program) -> list[Site]:
    """In the order of the text, and numbered from 1."""
    sites: list[Site] = []
    declarations: dict[str, str] = {}
    for match in program.search(_CALL_OR_DECLARATOR, program.plain):
        name, offset = match[1], match.start()
        if name not in program.externals:
            continue
        body = program.item_at(offset).body
        if body is None or offset < body:
            # It is declared at file scope, so later sites need no declaration of their own.
            declarations[name] = ""
        elif (start := _declaration_start(program, offset)) is not None:
            # It is declared within a function, where the site's reader would not see it.
            declarations.setdefault(name, program.plain[start : match.end()] + ";")
        else:
            implicit_declaration = f"int {name}();"
            sites.append(Site(len(sites) + 1, name, offset, declarations.get(name, implicit_declaration)))
    return sites


def _declaration_start(program: Program, offset: int) -> int | None:
    """Where the type before `offset` begins, if there is one."""
    start = offset
    has_type = False
    while True:
        word, before = token_before(program.plain, start)
        is_type = word in TYPE_WORDS or word in program.types or word_before(program.plain, before) in TAGS
        if not (is_type or word == "*" or word in QUALIFIERS or word in TAGS):
            return start if has_type else None
        start = before
        has_type |= is_type


def read_through(program: Program, sites: list[Site], body: Callable[[Site], str]) -> Iterator[Edit]:
    """Edits that give each site a function of its own, with the given body."""
    for site in sites:
        start = program.item_at(site.offset).start
        yield start, start, f" {site.declaration} static {site.type} {site.reader}(void) {{ {body(site)} }} "
        yield site.offset, site.offset + len(site.function), site.reader


def assumed_type(program: Program) -> str:
    """The type to which the program's declaration converts the argument of `__VERIFIER_assume`."""
    first_use = program.uses[ASSUME][0]
    if program.item_at(first_use).body:
        return "int"
    declaration = program.code[first_use : program.code.find(")", first_use)]
    # As in `bool` and `_Bool`.
    if "ool" in declaration:
        return "_Bool"
    return "long " * declaration.count("long") + "int"


def constants(program: Program) -> list[float]:
    """The numbers and characters that the live code mentions, in order of first use."""
    values: list[float] = []
    for match in program.search(_CONSTANT):
        if match[0] == _MASKED_CHARACTER:
            if character := _PLAIN_CHARACTER.match(program.text, match.start()):
                values.append(ord(character[1]))
        elif (value := _number(match[0].lower())) is not None:
            values.append(value)
    return list(dict.fromkeys(values))


def _number(literal: str) -> float | None:
    try:
        if literal.startswith("0x") and "p" in literal:
            return float.fromhex(literal.rstrip("fl"))
        if not literal.startswith("0x") and ("." in literal or "e" in literal):
            return float(literal.rstrip("fl"))
        digits = literal.rstrip("ul")
        is_octal = digits.isdigit() and digits.startswith("0")
        return int(digits, 8 if is_octal else 0) % 2**64
    except (ValueError, OverflowError):
        return None
