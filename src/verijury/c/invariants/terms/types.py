"""Types and variables. They share a file because each refers to the other: an array's length may be a variable."""

import sys
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from verijury.c.frontend.tree import NOWHERE

#: The name of a member starts with this if the program gives it no name.
ANONYMOUS = "#"
#: The name of a member starts with this if only core C has the member, as with padding.
ADDED = "!"
_INTEGER_NAMES = {8: "char", 16: "short", 32: "int"}


class Kind(Enum):
    INTEGER = "integer"
    REAL = "real"
    VOID = "void"
    POINTER = "pointer"
    ARRAY = "array"
    RECORD = "record"
    UNKNOWN = "unknown"

    # Enum's own hash is written in Python, and so is slower.
    __hash__ = object.__hash__


class Record:
    """A struct or union of `size` bytes. Its `members` are in the order of core C."""

    def __init__(self, size: int, *, is_union: bool) -> None:
        self.size = size
        self.is_union = is_union
        self.members: dict[str, Type] = {}


class Type(NamedTuple):
    kind: Kind
    #: Of a number. An integer of 0 bits is unbounded, as in mathematics.
    bits: int = 0
    signed: bool = False
    #: What a pointer points to, or what an array holds.
    of: "Type | None" = None
    #: Of an array, if it is known: a constant, or the variable in which core C keeps it.
    length: "int | Variable | None" = None
    record: Record | None = None

    @property
    def is_integer(self) -> bool:
        return self.kind is Kind.INTEGER

    @property
    def is_real(self) -> bool:
        return self.kind is Kind.REAL

    @property
    def is_number(self) -> bool:
        return self.kind is Kind.INTEGER or self.kind is Kind.REAL

    @property
    def is_pointer(self) -> bool:
        return self.kind is Kind.POINTER

    @property
    def is_array(self) -> bool:
        return self.kind is Kind.ARRAY

    @property
    def is_address(self) -> bool:
        """An array counts, as terms do not write out its decay to a pointer."""
        return self.kind is Kind.POINTER or self.kind is Kind.ARRAY

    @property
    def is_union(self) -> bool:
        return self.record is not None and self.record.is_union

    @property
    def element(self) -> "Type":
        return self.of or UNKNOWN

    @property
    def constant_length(self) -> int | None:
        return self.length if isinstance(self.length, int) else None

    @property
    def lowest(self) -> int:
        return -(1 << (self.bits - 1)) if self.signed else 0

    @property
    def highest(self) -> int:
        value_bits = self.bits - 1 if self.signed else self.bits
        return (1 << value_bits) - 1

    @property
    def may_hold_pointers(self) -> bool:
        """Whether an object of this type may. An incomplete or unknown type may hold anything."""
        if self.record:
            members = self.record.members.values()
            return not members or any(member.may_hold_pointers for member in members)
        if self.is_array:
            return self.element.may_hold_pointers
        return not (self.is_number or self == VOID)

    @property
    def promoted(self) -> "Type":
        """After C's integer promotions."""
        return INT if 0 < self.bits < 32 and self.is_integer else self

    @property
    def spelling(self) -> str:
        """The C name of a number's type."""
        if self.is_real:
            return "float" if self.bits == 32 else "double"
        if self == BOOL:
            return "_Bool"
        name = _INTEGER_NAMES.get(self.bits, "long long")
        if not self.signed:
            return "unsigned" if name == "int" else f"unsigned {name}"
        # Whether plain `char` has a sign depends on the machine.
        return "signed char" if name == "char" else name

    def wrapped(self, value: int) -> int:
        """An integer, converted to this type."""
        if not self.bits:
            return value
        if self == BOOL:
            return int(value != 0)
        lowest = self.lowest
        return (value - lowest) % (1 << self.bits) + lowest


class Scope(NamedTuple):
    """Where a local variable exists, as positions of statements in its function (see flow/graph.py)."""

    #: The first statement of its block, where its lifetime starts.
    block: int
    #: It can be named only after this position.
    declaration: int
    #: The first position after its block.
    end: int

    def has_declared(self, position: int) -> bool:
        return self.declaration < position < self.end


_WHOLE_FUNCTION = Scope(-sys.maxsize, -sys.maxsize, sys.maxsize)


@dataclass(eq=False)
class Variable:
    #: Empty for a temporary.
    name: str
    type: Type
    #: The offset of its declaration, unless it is Verijury's own.
    at: int = NOWHERE
    #: Its index among the variables of core C. None for one that only invariants have, such as `\result`.
    number: int | None = None
    is_static: bool = False
    #: The name of the function that it is local to.
    function: str | None = None
    scope: Scope = _WHOLE_FUNCTION

    def __repr__(self) -> str:
        return self.name


def signed(bits: int) -> Type:
    return Type(Kind.INTEGER, bits, signed=True)


def unsigned(bits: int) -> Type:
    return Type(Kind.INTEGER, bits, signed=False)


def pointer(target: Type) -> Type:
    return Type(Kind.POINTER, of=target)


UNKNOWN = Type(Kind.UNKNOWN)
VOID = Type(Kind.VOID)
BOOL = unsigned(1)
INT = signed(32)
LONG_LONG = signed(64)
UNSIGNED_LONG_LONG = unsigned(64)
#: The integers of mathematics. Only the guesser uses them.
UNBOUNDED = signed(0)
FLOAT = Type(Kind.REAL, 32)
DOUBLE = Type(Kind.REAL, 64)
#: The integer types in which arithmetic wraps.
MACHINE_INTEGERS = tuple(of_width(bits) for bits in (8, 16, 32, 64) for of_width in (signed, unsigned))
#: The types that an invariant may compute with.
NUMBERS = (BOOL, FLOAT, DOUBLE, *MACHINE_INTEGERS)


def common(first: Type, second: Type) -> Type:
    """The type that C's usual arithmetic conversions give two operands."""
    if not (first.is_number and second.is_number):
        return UNKNOWN
    if UNBOUNDED in (first, second):
        return UNBOUNDED
    return max(first.promoted, second.promoted, key=_rank)


def _rank(type: Type) -> tuple[bool, int, bool]:
    return type.kind is Kind.REAL, type.bits, not type.signed
