"""The types of terms."""

from enum import Enum
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from verijury.c.invariants.terms.expression import Expr


class Kind(Enum):
    INTEGER = "integer"
    REAL = "real"
    VOID = "void"
    POINTER = "pointer"
    ARRAY = "array"
    RECORD = "record"
    UNKNOWN = "unknown"

    __hash__ = object.__hash__


#: These begin the name of a member that has none in the program, and of one that only core C has.
ANONYMOUS, ADDED = "#", "!"


class Record:
    """A struct or union of `size` bytes. Its `members` are in the order of core C."""

    def __init__(self, is_union: bool, size: int) -> None:
        self.is_union, self.size = is_union, size
        self.members: dict[str, Type] = {}


class Type(NamedTuple):
    """`of` is what it points to, holds or returns. An integer of 0 `bits` is one of mathematics."""

    kind: Kind
    bits: int = 0
    signed: bool = False
    of: "Type | None" = None
    length: "Expr | None" = None
    record: Record | None = None

    @property
    def is_integer(self) -> bool:
        return self.kind is Kind.INTEGER

    @property
    def is_number(self) -> bool:
        return self.kind is Kind.INTEGER or self.kind is Kind.REAL

    @property
    def is_address(self) -> bool:
        return self.kind is Kind.POINTER or self.kind is Kind.ARRAY

    @property
    def element(self) -> "Type":
        return self.of or UNKNOWN

    @property
    def count(self) -> int | None:  # type: ignore[override]
        """The length of an array, if it is a constant."""
        return int(self.length.value) if self.length and self.length.op == "number" else None

    @property
    def lowest(self) -> int:
        return -(1 << (self.bits - 1)) if self.signed else 0

    @property
    def highest(self) -> int:
        return (1 << (self.bits - self.signed)) - 1

    @property
    def holds_pointers(self) -> bool:
        """Whether an object of this type may."""
        if self.record:
            return not self.record.members or any(member.holds_pointers for member in self.record.members.values())
        return self.element.holds_pointers if self.kind is Kind.ARRAY else not (self.is_number or self == VOID)

    @property
    def promoted(self) -> "Type":
        return INT if self.is_integer and 0 < self.bits < 32 else self

    @property
    def spelling(self) -> str:
        """Of a number's type."""
        if self.kind is Kind.REAL:
            return "float" if self.bits == 32 else "double"
        name = {1: "_Bool", 8: "char", 16: "short", 32: "int"}.get(self.bits, "long long")
        if self == integer(8):
            # Whether plain `char` has a sign depends on the machine.
            return "signed char"
        return name if self.signed or self == BOOL else f"unsigned {name}".removesuffix(" int")

    def wrapped(self, value: int) -> int:
        """An integer, converted to this type."""
        if self == BOOL:
            return int(value != 0)
        return (value - self.lowest) % (1 << self.bits) + self.lowest if self.bits else value


def integer(bits: int, signed: bool = True) -> Type:
    return Type(Kind.INTEGER, bits, signed)


def pointer(to: Type) -> Type:
    return Type(Kind.POINTER, of=to)


UNKNOWN, VOID = Type(Kind.UNKNOWN), Type(Kind.VOID)
BOOL, INT = integer(1, False), integer(32)
LONG_LONG, UNSIGNED_LONG_LONG, EXACT = integer(64), integer(64, False), integer(0)
FLOAT, DOUBLE = Type(Kind.REAL, 32), Type(Kind.REAL, 64)
NUMBERS = (BOOL, FLOAT, DOUBLE, *(integer(bits, signed) for bits in (8, 16, 32, 64) for signed in (True, False)))


def common(first: Type, second: Type) -> Type:
    """The usual arithmetic conversions."""
    if not (first.is_number and second.is_number):
        return UNKNOWN
    if EXACT in (first, second):
        return EXACT
    return max(first.promoted, second.promoted, key=lambda one: (one.kind is Kind.REAL, one.bits, not one.signed))
