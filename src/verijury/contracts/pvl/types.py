"""The types of PVL."""

from enum import StrEnum
from typing import NamedTuple

from verijury.contracts.cursor import Mistake, Span


class Kind(StrEnum):
    INT = "int"
    BOOLEAN = "boolean"
    #: A fraction above 0 and up to 1.
    FRAC = "frac"
    #: A fraction from 0 to 1.
    ZFRAC = "zfrac"
    RATIONAL = "rational"
    RESOURCE = "resource"
    VOID = "void"
    CLASS = "class"
    ARRAY = "[]"
    SEQ = "seq"
    SET = "set"
    BAG = "bag"
    OPTION = "option"
    #: The type of `null`, until it is converted to a class or an array.
    NULL = "null"
    #: The type of `None`, until it is converted to an option.
    NO_VALUE = "None"


FRACTIONS = (Kind.FRAC, Kind.ZFRAC, Kind.RATIONAL)
COLLECTIONS = (Kind.SEQ, Kind.SET, Kind.BAG)


class Type(NamedTuple):
    kind: Kind
    #: The type of what an array, a collection or an option holds.
    item: "Type | None" = None
    class_name: str = ""

    def __str__(self) -> str:
        if self.is_array:
            return f"{self.item}[]"
        return f"{self.name}<{self.item}>" if self.item else self.name

    @property
    def name(self) -> str:
        return self.class_name or self.kind.value

    @property
    def inner(self) -> "Type":
        """The type of the items, which is `void` if there are none."""
        return self.item or VOID

    @property
    def is_fraction(self) -> bool:
        return self.kind in FRACTIONS

    @property
    def is_bounded_fraction(self) -> bool:
        return self.kind in (Kind.FRAC, Kind.ZFRAC)

    @property
    def is_array(self) -> bool:
        return self.kind is Kind.ARRAY

    @property
    def is_matrix(self) -> bool:
        return self.is_array and self.inner.is_array

    @property
    def is_collection(self) -> bool:
        return self.kind in COLLECTIONS

    @property
    def is_set_or_bag(self) -> bool:
        return self.kind in (Kind.SET, Kind.BAG)

    @property
    def has_values(self) -> bool:
        """Whether a variable or an item can be of this type."""
        return self.kind not in (Kind.VOID, Kind.RESOURCE)


INT = Type(Kind.INT)
BOOL = Type(Kind.BOOLEAN)
RATIONAL = Type(Kind.RATIONAL)
RESOURCE = Type(Kind.RESOURCE)
VOID = Type(Kind.VOID)
NULL = Type(Kind.NULL)
NO_VALUE = Type(Kind.NO_VALUE)


def class_type(name: str) -> Type:
    return Type(Kind.CLASS, class_name=name)


def array_of(item: Type) -> Type:
    return Type(Kind.ARRAY, item)


def check_has_values(type_: Type, span: Span) -> None:
    if not type_.has_values:
        raise Mistake(f"there are no values of type {type_}", span)
