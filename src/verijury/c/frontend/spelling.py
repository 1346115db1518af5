"""Types and constants as C text."""

import math

from verijury.c.frontend.names import Namespace
from verijury.c.frontend.tree import Variable
from verijury.c.frontend.types import (
    BYTE,
    FLOAT,
    Array,
    Field,
    Float,
    Integer,
    Machine,
    Opaque,
    Pointer,
    Record,
    Signature,
    Type,
    Void,
)

_INTEGERS = {8: "char", 16: "short", 32: "int", 64: "long long", 128: "__int128"}


class Spelling:
    """It notes which structs have been named, and which of them must be complete."""

    def __init__(self, machine: Machine, variables: dict[Variable, str]) -> None:
        self._machine, self._variables = machine, variables
        self._tags = Namespace()
        self._records: dict[Record, str] = {}
        self._opaque: dict[Opaque, Record] = {}
        self._defined: set[Record] = set()
        self._definitions: list[str] = []
        self._spelled: dict[Type, str] = {}
        self.fields: dict[Field, str] = {}

    def name(self, type: Type) -> str:
        if type not in self._spelled:
            self._spelled[type] = self.declaration(type, "")
        return self._spelled[type]

    def declaration(self, type: Type, declarator: str) -> str:
        match type:
            case Pointer(target):
                return self.declaration(
                    target, f"(*{declarator})" if isinstance(target, (Array, Signature)) else f"*{declarator}"
                )
            case Array(element, length):
                self.complete(element)
                size = self._variables[length] if isinstance(length, Variable) else "" if length is None else length
                return self.declaration(element, f"{declarator}[{size}]")
            case Signature(result, parameters, is_variadic):
                listed = [self.name(parameter) for parameter in parameters or ()]
                listed += (
                    ["..."] if is_variadic and listed else ["void"] if parameters == () and not is_variadic else []
                )
                return self.declaration(result, f"{declarator}({', '.join(listed)})")
        return f"{self._base(type)} {declarator}".rstrip()

    def _base(self, type: Void | Integer | Float | Opaque | Record) -> str:
        match type:
            case Integer(1):
                return "_Bool"
            case Integer(bits, is_signed):
                # `size_t` must be the prover's own.
                name = "long" if bits == 64 == self._machine.pointer_bits else _INTEGERS[bits]
                return f"unsigned {name}" if not is_signed else "signed char" if bits == 8 else name
            case Float():
                return "float" if type == FLOAT else "double"
            case Opaque():
                return self._base(self._storage(type))
            case Record():
                if type not in self._records:
                    tag = self._tags.take(type.tag or "anonymous")
                    self._records[type] = f"{'union' if type.is_union else 'struct'} {tag}"
                return self._records[type]
        return "void"

    def _storage(self, type: Opaque) -> Record:
        if type not in self._opaque:
            self._opaque[type] = Record("opaque", fields=[Field("bytes", Array(BYTE, type.size), 0)], size=type.size)
        return self._opaque[type]

    def complete(self, type: Type) -> None:
        """Have the type defined. A struct that is only pointed to stays incomplete, which keeps the text short."""
        while isinstance(type, Array):
            type = type.element
        record = self._storage(type) if isinstance(type, Opaque) else type
        if not isinstance(record, Record) or record in self._defined or record.fields is None:
            return
        self._defined.add(record)
        names, lines = Namespace(), [f"{self._base(record)} {{"]
        for field in record.fields:
            self.complete(field.type)
            self.fields[field] = names.take(field.name or "anonymous")
            lines.append(f"  {self.declaration(field.type, self.fields[field])};")
        self._definitions += [*lines, "} __attribute__((packed));" if record.is_packed else "};"]

    def definitions(self) -> list[str]:
        return [*(f"{name};" for name in self._records.values()), *self._definitions]

    def integer(self, value: int, type: Integer) -> str:
        """For a type that is at least an `int`. A negative value starts with its sign."""
        if type.bits > 64:
            high, low = divmod(value % (1 << 128), 1 << 64)
            return f"(({self.name(type)}) ((unsigned __int128) {high}ull << 64 | {low}ull))"
        suffix = ("" if type.is_signed else "u") + (
            "" if type.bits == 32 else "l" if self._machine.pointer_bits == 64 else "ll"
        )
        if type.is_signed and value == type.least:
            return f"({value + 1}{suffix} - 1)"
        return f"{value}{suffix}"


def real(value: float, type: Float) -> str:
    """Decimal only if that is exact, as not every prover rounds a decimal constant correctly."""
    sign, suffix = "-" if math.copysign(1, value) < 0 else "", "f" if type == FLOAT else ""
    if math.isnan(value):
        return f'{sign}__builtin_nan{suffix}("")'
    if math.isinf(value):
        return f"{sign}__builtin_inf{suffix}()"
    if abs(value) < 1 << 24 and (value * 64).is_integer():
        return f"{value!r}{suffix}"
    fraction, _, exponent = value.hex().partition("p")
    return f"{fraction.rstrip('0')}p{exponent}{suffix}".replace(".p", "p")


def is_plain_text(units: list[int]) -> bool:
    return all(32 <= unit < 127 or unit == 10 for unit in units)


def quoted(units: list[int]) -> str:
    """Three octal digits take no further one with them. A question mark could start a trigraph."""
    escapes = {10: r"\n", 34: r"\"", 92: r"\\", 63: r"\077"}
    return '"' + "".join(escapes.get(u) or (chr(u) if 32 <= u < 127 else f"\\{u & 0xFF:03o}") for u in units) + '"'
