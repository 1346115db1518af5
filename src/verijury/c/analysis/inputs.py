"""The places where a program reads an input, and its own constants.

Each call of a `__VERIFIER_nondet_*` function is a numbered *site*. Inputs are matched to calls by site, so a
counterexample still replays when the compiler evaluates arguments in another order than the verifier did.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from verijury.c.analysis.lexer import NUMBER, QUALIFIERS, TAGS, TYPE_WORDS, Edit, token_before
from verijury.c.analysis.library import ASSUME, NONDET
from verijury.c.analysis.program import Program

_CALL = re.compile(rf"(?<![\w$])({NONDET}\w+)\s*\(\s*(?:void\s*)?\)")
_CONSTANT = re.compile(rf"(?<![\w$])(?:{NUMBER}|'0')")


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
    sites: list[Site] = []
    declarations: dict[str, str] = {}
    for match in program.search(_CALL, program.plain):
        name, item = match[1], program.item_at(match.start())
        if name not in program.externals:
            continue
        if item.body is None or match.start() < item.body:
            declarations[name] = ""
        elif (start := _declaration_start(program, match.start())) is not None:
            declarations.setdefault(name, program.plain[start : match.end()] + ";")
        else:
            sites.append(Site(len(sites) + 1, name, match.start(), declarations.get(name, f"int {name}();")))
    return sites


def _declaration_start(program: Program, offset: int) -> int | None:
    """Where the type before `offset` begins, if there is one."""
    start, typed = offset, False
    while True:
        word, before = token_before(program.plain, start)
        is_type = word in TYPE_WORDS or word in program.types or token_before(program.plain, before)[0] in TAGS
        if not (is_type or word == "*" or word in QUALIFIERS or word in TAGS):
            return start if typed else None
        start, typed = before, typed or is_type


def read_through(program: Program, sites: list[Site], body: Callable[[Site], str]) -> Iterator[Edit]:
    """Edits that give each site a function of its own, with the given body."""
    for site in sites:
        start = program.item_at(site.offset).start
        yield start, start, f" {site.declaration} static {site.type} {site.reader}(void) {{ {body(site)} }} "
        yield site.offset, site.offset + len(site.function), site.reader


def assumed_type(program: Program) -> str:
    """The type to which the program's declaration converts the argument of `__VERIFIER_assume`."""
    first = program.uses[ASSUME][0]
    declared = program.code[first : program.code.find(")", first)] if not program.item_at(first).body else ""
    return "_Bool" if "ool" in declared else "long " * declared.count("long") + "int"


def constants(program: Program) -> list[float]:
    """The numbers and characters that the live code mentions, in order of first use."""
    found: dict[float, None] = {}
    for match in program.search(_CONSTANT):
        if match[0] == "'0'":
            character = re.match(r"'([^\\'])'", program.text[match.start() : match.start() + 3])
            found.update({ord(character[1]): None} if character else {})
        elif (value := _number(match[0].lower())) is not None:
            found[value] = None
    return list(found)


def _number(literal: str) -> float | None:
    try:
        if literal.startswith("0x") and "p" in literal:
            return float.fromhex(literal.rstrip("fl"))
        if not literal.startswith("0x") and ("." in literal or "e" in literal):
            return float(literal.rstrip("fl"))
        digits = literal.rstrip("ul")
        return int(digits, 8 if digits.isdigit() and digits[0] == "0" else 0) % 2**64
    except (ValueError, OverflowError):
        return None
