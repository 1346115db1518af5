"""What the statements and operands of one function may read, write and call, over-approximated.

Variables are told apart by name and function, and everything behind a pointer is the one variable `MEMORY`.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from verijury.c.analysis.declarations import Declarator, Item
from verijury.c.analysis.lexer import QUALIFIERS, TYPE_WORDS
from verijury.c.analysis.program import Program

# Bits of an effect. A variable or function gets one of the bits after these.
MEMORY, FAILS, STOPS, ALLOCATES, OPAQUE, INDIRECT, RECURSES = (1 << bit for bit in range(7))
FLAGS = FAILS | STOPS | ALLOCATES | OPAQUE | INDIRECT | RECURSES


class Effect(NamedTuple):
    """Three sets of bits. The flags are among `writes`."""

    reads: int = 0
    writes: int = 0
    calls: int = 0


NONE = Effect()
ANYTHING = Effect(-1, -1, 0)


def union(effects: Iterable[Effect]) -> Effect:
    reads = writes = calls = 0
    for effect in effects:
        reads, writes, calls = reads | effect[0], writes | effect[1], calls | effect[2]
    return Effect(reads, writes, calls)


class Body:
    """One function. Effects here leave out those of its callees: see `Effects.resolve`."""

    def __init__(self, item: Item) -> None:
        self.item = item
        self.effect = NONE
        #: The offset of syntax that was not understood.
        self.unreadable: int | None = None
        self.locals: dict[str, int] = {}
        #: The bits of the variables that do not outlive a call.
        self.own = 0
        self.loops: list[tuple[int, int, Effect]] = []
        self.statements: list[tuple[int, Effect]] = []
        self.labels: dict[str, int] = {}
        self.jumps: list[tuple[int, str]] = []
        #: The offset of each `case`, with that of its `switch`.
        self.cases: list[tuple[int, int]] = []
        #: Where each of its own variables is declared, by its bit.
        self.declared: dict[int, int] = {}
        #: Operands that C evaluates in no fixed order, where one of them has a side effect.
        self.unordered: list[tuple[int, list[Effect]]] = []
        #: The sizes of arrays, other than literal ones.
        self.array_sizes: list[tuple[int, Effect]] = []
        self.sizeof_operands: list[tuple[int, Effect]] = []
        #: The store of an assignment, with the compound literal that it assigns.
        self.literal_stores: list[tuple[int, Effect, Effect]] = []
        #: The store of an assignment whose value is used, with the finding of its target.
        self.used_stores: list[tuple[int, Effect, Effect]] = []
        #: Constructs whose effects are not followed, by name.
        self.oddities: list[tuple[int, str]] = []


class Scope:
    """What all functions of a program share: a bit for each name, and whose address is taken."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._bits: dict[str, int] = {}
        #: The variables that a pointer may point to.
        self.escaped = MEMORY
        #: The functions that a pointer may point to.
        self.address_taken: set[str] = set()
        self._arithmetic = set(TYPE_WORDS | QUALIFIERS) - {"__t", "__auto_type", "__builtin_va_list"}
        for item in (item for item in program.live if item.typedef):
            self._arithmetic.update(d.name for d in item.declarators if self._is_arithmetic(d))
        #: Whether no struct or union has a member that may be a pointer.
        self.plain_records = all(
            self._is_arithmetic(member) or member.words[-2:-1] in (("struct",), ("union",))
            for record in program.records
            for member in record.members
        )
        #: The variables that may hold a pointer.
        self.pointers = 0
        self.pointer_names: set[str] = set()
        for declarator in (d for item in program.live if not item.typedef for d in item.declarators):
            self.declare(declarator, self.bit(declarator.name))
        self.member_dimensions: dict[str, int] = {}
        for member in (member for record in program.records for member in record.members):
            known = self.member_dimensions.get(member.name, member.dimensions)
            self.member_dimensions[member.name] = min(known, member.dimensions)
        for item in program.live:
            if item.body is None and (value := program.plain.find("=", item.start, item.end)) >= 0:
                for name in re.findall(r"[\w$]+", program.plain[value : item.end]):
                    self.take_address(name)

    def bit(self, name: str) -> int:
        return self._bits.setdefault(name, RECURSES << (len(self._bits) + 1))

    def _is_arithmetic(self, declarator: Declarator) -> bool:
        words = declarator.words
        return "*" not in words and ("enum" in words or self._arithmetic.issuperset(words))

    def declare(self, declarator: Declarator, bit: int) -> None:
        is_record = "*" not in declarator.words and bool({"struct", "union"}.intersection(declarator.words))
        if not (declarator.function or self._is_arithmetic(declarator) or (is_record and self.plain_records)):
            self.pointers |= bit
            self.pointer_names.add(declarator.name)

    def take_address(self, name: str) -> None:
        self.escaped |= self.bit(name)
        if name in self.program.functions or name in self.program.externals:
            self.address_taken.add(name)
