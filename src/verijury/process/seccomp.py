"""Writing seccomp filters in classic BPF. A rule ends in an action, or falls through to the next rule."""

import struct

#: Instructions: an operation, the distances to jump if its test holds and if it does not, and an operand.
Code = list[tuple[int, int, int, int]]

#: The kernel's entry points. x32 shares that of x86-64, and sets bit 30 in the number of each call.
X86_64, I386 = 0xC000003E, 0x40000003
X32_BIT = 1 << 30

_LOAD, _AND, _EQUAL, _AT_LEAST, _ANY_BIT, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x45, 0x06

ALLOW: Code = [(_RETURN, 0, 0, 0x7FFF0000)]
KILL: Code = [(_RETURN, 0, 0, 0x80000000)]
LOAD_NUMBER: Code = [(_LOAD, 0, 0, 0)]
LOAD_ARCHITECTURE: Code = [(_LOAD, 0, 0, 4)]

#: The flags of `clone` that make a namespace, and CLONE_PARENT.
NEW_NAMESPACE_OR_PARENT = 0x7E028000


def fail_with(error: int) -> Code:
    return [(_RETURN, 0, 0, 0x00050000 | error)]


def load_argument(index: int, high: bool = False) -> Code:
    """One half of a 64-bit argument."""
    return [(_LOAD, 0, 0, 16 + 8 * index + 4 * high)]


def keep_bits(mask: int) -> Code:
    return [(_AND, 0, 0, mask)]


def if_equal(value: int, then: Code) -> Code:
    return [(_EQUAL, 0, len(then), value), *then]


def unless_equal(value: int, then: Code) -> Code:
    return [(_EQUAL, len(then), 0, value), *then]


def if_at_least(value: int, then: Code) -> Code:
    return [(_AT_LEAST, 0, len(then), value), *then]


def if_any_bit(mask: int, then: Code) -> Code:
    return [(_ANY_BIT, 0, len(then), mask), *then]


def if_among(values: list[int], then: Code) -> Code:
    tests = [(_EQUAL, len(values) - index - 1, 0, value) for index, value in enumerate(values[:-1])]
    return tests + if_equal(values[-1], then)


def assemble(code: Code) -> bytes:
    return b"".join(struct.pack("<HBBI", *instruction) for instruction in code)
