"""Writing seccomp filters in classic BPF. A rule ends in an action, or falls through to the next rule."""

import struct

#: Instructions: an operation, the distances to jump if its test holds and if it does not, and an operand.
Code = list[tuple[int, int, int, int]]

#: The kernel's entry points. x32 shares that of x86-64, and sets bit 30 in the number of each call.
X86_64 = 0xC000003E
I386 = 0x40000003
X32_BIT = 1 << 30

_LOAD = 0x20  # BPF_LD | BPF_W | BPF_ABS
_AND = 0x54  # BPF_ALU | BPF_AND | BPF_K
_EQUAL = 0x15  # BPF_JMP | BPF_JEQ | BPF_K
_AT_LEAST = 0x35  # BPF_JMP | BPF_JGE | BPF_K
_ANY_BIT = 0x45  # BPF_JMP | BPF_JSET | BPF_K
_RETURN = 0x06  # BPF_RET | BPF_K

_SECCOMP_RET_ALLOW = 0x7FFF0000
_SECCOMP_RET_KILL_PROCESS = 0x80000000
_SECCOMP_RET_ERRNO = 0x00050000

# Offsets in `struct seccomp_data`.
_NUMBER_OFFSET = 0
_ARCHITECTURE_OFFSET = 4
_ARGUMENTS_OFFSET = 16

ALLOW: Code = [(_RETURN, 0, 0, _SECCOMP_RET_ALLOW)]
KILL: Code = [(_RETURN, 0, 0, _SECCOMP_RET_KILL_PROCESS)]
LOAD_NUMBER: Code = [(_LOAD, 0, 0, _NUMBER_OFFSET)]
LOAD_ARCHITECTURE: Code = [(_LOAD, 0, 0, _ARCHITECTURE_OFFSET)]

#: The flags of `clone` that make a namespace, and CLONE_PARENT.
NEW_NAMESPACE_OR_PARENT = 0x7E028000


def fail_with(error: int) -> Code:
    return [(_RETURN, 0, 0, _SECCOMP_RET_ERRNO | error)]


def load_argument(index: int, *, high: bool = False) -> Code:
    """One half of a 64-bit argument. On x86, the low half comes first."""
    offset = _ARGUMENTS_OFFSET + 8 * index
    return [(_LOAD, 0, 0, offset + 4 if high else offset)]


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
    *others, last = values
    # A test that holds jumps over the remaining tests, to `then`.
    tests = [(_EQUAL, len(others) - index, 0, value) for index, value in enumerate(others)]
    return tests + if_equal(last, then)


def assemble(code: Code) -> bytes:
    last_operation, _, _, _ = code[-1]
    assert last_operation == _RETURN, "a call that no rule matches must meet an action"
    return b"".join(struct.pack("<HBBI", *instruction) for instruction in code)
