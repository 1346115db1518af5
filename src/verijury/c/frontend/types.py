"""The types of C, without typedefs, enumerations and qualifiers. Each number has a fixed width."""

from __future__ import annotations

from verijury.c.frontend.node import Node


class Void(Node):
    name: str = "void"


class Integer(Node):
    """`_Bool` has one bit."""

    bits: int
    is_signed: bool

    @property
    def least(self) -> int:
        return -(1 << (self.bits - 1)) if self.is_signed else 0

    @property
    def most(self) -> int:
        value_bits = self.bits - 1 if self.is_signed else self.bits
        return (1 << value_bits) - 1

    @property
    def unsigned(self) -> Integer:
        """The unsigned type of the same width."""
        return Integer(self.bits, is_signed=False)

    def wrapped(self, value: int) -> int:
        """What a conversion to this type makes of the value."""
        if self.bits == 1:
            return int(value != 0)
        return (value - self.least) % (1 << self.bits) + self.least


class Float(Node):
    bits: int


class Pointer(Node):
    target: Type


class LengthVariable:
    """The base of `tree.Variable`. A type needs only the identity of the variable that holds an array's length."""

    __slots__ = ()


class Array(Node):
    """The length of a variable-length array is a variable that never changes. An incomplete array has no length."""

    element: Type
    length: int | LengthVariable | None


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


class Field:
    """`offset` and `width` are in bits. Only a bit-field has a width. A member of anonymous struct type has no name."""

    __slots__ = ("name", "offset", "type", "width")

    def __init__(self, name: str, type: Type, offset: int, width: int | None = None) -> None:
        self.name = name
        self.type = type
        self.offset = offset
        self.width = width

    @property
    def is_bit_field(self) -> bool:
        return self.width is not None


class Record:
    """A struct or union. Its `fields` are None while it is incomplete, and its `size` is in bytes."""

    __slots__ = ("alignment", "fields", "is_packed", "is_union", "size", "tag")

    def __init__(self, tag: str, is_union: bool = False, fields: list[Field] | None = None, size: int = 0) -> None:
        self.tag = tag
        self.is_union = is_union
        self.fields = fields
        self.size = size
        #: Whether there is no padding between its members.
        self.is_packed = False
        #: In bytes, as the program declares it.
        self.alignment = 1

    @property
    def members(self) -> list[Field]:
        """Its fields, for code that treats an incomplete record as an empty one."""
        return [] if self.fields is None else self.fields


Type = Void | Integer | Float | Pointer | Array | Signature | Opaque | Record

VOID = Void()
BOOL = Integer(1, is_signed=False)
BYTE = Integer(8, is_signed=False)
SIGNED_BYTE = Integer(8, is_signed=True)
INT = Integer(32, is_signed=True)
UNSIGNED = Integer(32, is_signed=False)
#: It holds any size or length on each of the `MACHINES`.
UINT64 = Integer(64, is_signed=False)
FLOAT = Float(32)
DOUBLE = Float(64)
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
        return Integer(self.pointer_bits, is_signed=False)

    @property
    def difference_type(self) -> Integer:
        return Integer(self.pointer_bits, is_signed=True)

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

    def size_or_zero(self, type: Type) -> int:
        """In bytes. An incomplete type and a variable-length array count as 0."""
        size = self.size_of(type)
        return 0 if size is None else size

    def alignment_of(self, type: Type) -> int:
        match type:
            case Array(element):
                return self.alignment_of(element)
            case Record() | Opaque():
                return type.alignment
        return min(self.size_or_zero(type), self.largest_alignment)


MACHINES = {
    "LP64": Machine("x86_64-pc-linux-gnu", pointer_bits=64, largest_alignment=16, is_char_signed=True),
    "ILP32": Machine("i686-pc-linux-gnu", pointer_bits=32, largest_alignment=4, is_char_signed=True),
}


def promoted(type: Type) -> Type:
    """The type after the integer promotions."""
    return INT if isinstance(type, Integer) and type.bits < INT.bits else type


def decayed(type: Type) -> Type:
    """The type of a value, or of a parameter, that is written with this type."""
    if isinstance(type, Array):
        return Pointer(type.element)
    return Pointer(type) if isinstance(type, Signature) else type


def without_arrays(type: Type) -> Type:
    """The innermost element of an array, and any other type itself."""
    while isinstance(type, Array):
        type = type.element
    return type


def target_of(pointer: Type) -> Type:
    assert isinstance(pointer, Pointer)
    return pointer.target


def signature_of(function_pointer: Type) -> Signature:
    signature = target_of(function_pointer)
    assert isinstance(signature, Signature)
    return signature


def is_scalar(type: Type) -> bool:
    return isinstance(type, (Integer, Float, Pointer))


def is_byte(type: Type) -> bool:
    return isinstance(type, Integer) and type.bits == 8


def is_union(type: Type) -> bool:
    return isinstance(type, Record) and type.is_union


def is_empty_array(type: Type) -> bool:
    """Whether it has the length 0, or no length, as a flexible member has."""
    return isinstance(type, Array) and not type.length


def is_function_pointer(type: Type) -> bool:
    return isinstance(type, Pointer) and isinstance(type.target, Signature)


def is_pointer_to_variable_array(type: Type) -> bool:
    return isinstance(type, Pointer) and has_variable_size(type.target)


def steps_in_bytes(type: Type) -> bool:
    """Whether it is a pointer to void or to a function, on which GNU C's arithmetic counts in bytes."""
    return isinstance(type, Pointer) and isinstance(type.target, (Void, Signature))


def has_variable_size(type: Type) -> bool:
    while isinstance(type, Array):
        if isinstance(type.length, LengthVariable):
            return True
        type = type.element
    return False


def holds_pointers(type: Type) -> bool:
    match type:
        case Array(element):
            return holds_pointers(element)
        case Record():
            return any(holds_pointers(field.type) for field in type.members)
    return isinstance(type, Pointer)


def rounded_up(size: int, alignment: int) -> int:
    return (size + alignment - 1) // alignment * alignment
