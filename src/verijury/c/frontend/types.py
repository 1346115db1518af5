"""The types of C, without typedefs, enumerations and qualifiers. Each number has a fixed width."""

from __future__ import annotations

from typing import TYPE_CHECKING

from verijury.c.frontend.node import Node

if TYPE_CHECKING:
    from verijury.c.frontend.tree import Variable


class Void(Node):
    name: str = "void"


class Integer(Node):
    """`_Bool` has one bit."""

    bits: int
    is_signed: bool

    @property
    def least(self) -> int:
        return -(1 << self.bits - 1) if self.is_signed else 0

    @property
    def most(self) -> int:
        return (1 << self.bits - self.is_signed) - 1

    def wrapped(self, value: int) -> int:
        """What a conversion to this type makes of the value."""
        if self.bits == 1:
            return int(value != 0)
        return (value - self.least) % (1 << self.bits) + self.least


class Float(Node):
    bits: int


class Pointer(Node):
    target: Type


class Array(Node):
    """The length of a variable-length array is a variable that never changes. An incomplete array has none."""

    element: Type
    length: int | Variable | None


class Signature(Node):
    """The type of a function. Without a prototype, `parameters` is None."""

    result: Type
    parameters: tuple[Type, ...] | None
    is_variadic: bool = False


class Opaque(Node):
    """A type with which no prover computes as GCC does, such as `long double`. Only its storage is kept."""

    name: str
    size: int
    alignment: int
    is_opaque: bool = True


class Field:
    """`offset` is in bits. Only a bit-field has a `width`. A member of anonymous struct type has no name."""

    __slots__ = ("name", "offset", "type", "width")

    def __init__(self, name: str, type: Type, offset: int, width: int | None = None) -> None:
        self.name, self.type, self.offset, self.width = name, type, offset, width


class Record:
    """A struct or union. An incomplete one has no `fields`."""

    __slots__ = ("alignment", "fields", "is_packed", "is_union", "size", "tag")

    def __init__(self, tag: str, is_union: bool = False, fields: list[Field] | None = None, size: int = 0) -> None:
        self.tag, self.is_union, self.fields, self.size = tag, is_union, fields, size
        #: Whether each member follows the one before it at once.
        self.is_packed = False
        #: In bytes, as the program declares it.
        self.alignment = 1


Type = Void | Integer | Float | Pointer | Array | Signature | Opaque | Record

VOID = Void()
BOOL = Integer(1, False)
BYTE = Integer(8, False)
INT = Integer(32, True)
UNSIGNED = Integer(32, False)
FLOAT, DOUBLE = Float(32), Float(64)
ANY_POINTER = Pointer(VOID)
BYTE_POINTER = Pointer(BYTE)


class Machine(Node):
    """What the passes need to know of a target. `triple` is clang's name for it."""

    triple: str
    pointer_bits: int
    #: No number is aligned to more bytes than this within a struct.
    largest_alignment: int
    is_char_signed: bool

    @property
    def size_type(self) -> Integer:
        return Integer(self.pointer_bits, False)

    @property
    def difference_type(self) -> Integer:
        return Integer(self.pointer_bits, True)

    def size_of(self, type: Type) -> int | None:
        """In bytes, if it is known before a run. GNU C gives `void` and functions one byte."""
        match type:
            case Integer(bits) | Float(bits):
                return (bits + 7) // 8
            case Pointer():
                return self.pointer_bits // 8
            case Array(element, length):
                size = self.size_of(element)
                return size * length if size is not None and isinstance(length, int) else None
            case Record():
                return None if type.fields is None else type.size
            case Opaque():
                return type.size
        return 1

    def alignment_of(self, type: Type) -> int:
        match type:
            case Array(element):
                return self.alignment_of(element)
            case Record() | Opaque():
                return type.alignment
        return min(self.size_of(type) or 1, self.largest_alignment)


MACHINES = {
    "LP64": Machine("x86_64-pc-linux-gnu", pointer_bits=64, largest_alignment=16, is_char_signed=True),
    "ILP32": Machine("i686-pc-linux-gnu", pointer_bits=32, largest_alignment=4, is_char_signed=True),
}


def promoted(type: Type) -> Type:
    """By the integer promotions."""
    return INT if isinstance(type, Integer) and type.bits < INT.bits else type


def decayed(type: Type) -> Type:
    """The type of a value, or of a parameter, that is written with this type."""
    if isinstance(type, Array):
        return Pointer(type.element)
    return Pointer(type) if isinstance(type, Signature) else type


def is_scalar(type: Type) -> bool:
    return isinstance(type, (Integer, Float, Pointer))


def has_variable_size(type: Type) -> bool:
    while isinstance(type, Array):
        if not (type.length is None or isinstance(type.length, int)):
            return True
        type = type.element
    return False


def holds_pointers(type: Type) -> bool:
    match type:
        case Array(element):
            return holds_pointers(element)
        case Record():
            return any(holds_pointers(field.type) for field in type.fields or ())
    return isinstance(type, Pointer)
