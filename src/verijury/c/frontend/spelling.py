"""Types and constants as C text."""

import math
from collections.abc import Mapping, Sequence

from verijury.c.frontend.names import Namespace
from verijury.c.frontend.tree import Variable
from verijury.c.frontend.types import (
    BYTE,
    FLOAT,
    INT,
    SIGNED_BYTE,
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
    without_arrays,
)

_INTEGERS = {8: "char", 16: "short", 32: "int", 64: "long long", 128: "__int128"}
_PRINTABLE = range(ord(" "), ord("~") + 1)
#: A question mark could start a trigraph.
_ESCAPES = {ord("\n"): r"\n", ord('"'): r"\"", ord("\\"): r"\\", ord("?"): r"\077"}


class Spelling:
    """It notes which structs have been named, and which of them must be complete."""

    def __init__(self, machine: Machine, variables: Mapping[Variable, str]) -> None:
        """`variables` has the printed names, which the length of a variable-length array needs."""
        self._machine = machine
        self._variables = variables
        self._tags = Namespace()
        #: The name of each record that has been named, as in `struct node`.
        self._records: dict[Record, str] = {}
        #: The struct of bytes that stands for each opaque type.
        self._opaque: dict[Opaque, Record] = {}
        self._defined: set[Record] = set()
        self._definitions: list[str] = []
        self._names: dict[Type, str] = {}
        #: The printed name of each member of a record that is complete.
        self.fields: dict[Field, str] = {}

    def name(self, type: Type) -> str:
        """As in a cast."""
        if type not in self._names:
            self._names[type] = self.declaration(type, "")
        return self._names[type]

    def declaration(self, type: Type, declarator: str) -> str:
        match type:
            case Pointer(Array() | Signature() as target):
                return self.declaration(target, f"(*{declarator})")
            case Pointer(target):
                return self.declaration(target, f"*{declarator}")
            case Array(element):
                self.complete(element)
                return self.declaration(element, f"{declarator}[{self._length(type)}]")
            case Signature(result):
                return self.declaration(result, f"{declarator}({self._parameters(type)})")
        return f"{self._specifier(type)} {declarator}".rstrip()

    def _length(self, array: Array) -> str:
        if isinstance(array.length, Variable):
            return self._variables[array.length]
        return "" if array.length is None else str(array.length)

    def _parameters(self, signature: Signature) -> str:
        if signature.parameters is None:
            return ""
        if not signature.parameters:
            # Before C23, `(...)` is written without a prototype.
            return "" if signature.is_variadic else "void"
        listed = ", ".join([self.name(parameter) for parameter in signature.parameters])
        return f"{listed}, ..." if signature.is_variadic else listed

    def _specifier(self, type: Void | Integer | Float | Opaque | Record) -> str:
        match type:
            case Integer():
                return self._integer_type(type)
            case Float():
                return "float" if type == FLOAT else "double"
            case Opaque():
                return self._specifier(self._storage(type))
            case Record():
                if type not in self._records:
                    keyword = "union" if type.is_union else "struct"
                    self._records[type] = f"{keyword} {self._tags.take(type.tag or 'anonymous')}"
                return self._records[type]
        return "void"

    def _integer_type(self, type: Integer) -> str:
        if type.bits == 1:
            return "_Bool"
        if type == SIGNED_BYTE:
            return "signed char"
        # `size_t` must be the prover's own, which on LP64 is `unsigned long`.
        is_long = type.bits == 64 and self._machine.pointer_bits == 64
        name = "long" if is_long else _INTEGERS[type.bits]
        return name if type.is_signed else f"unsigned {name}"

    def _storage(self, type: Opaque) -> Record:
        if type not in self._opaque:
            self._opaque[type] = Record("opaque", fields=[Field("bytes", Array(BYTE, type.size), 0)], size=type.size)
        return self._opaque[type]

    def complete(self, type: Type) -> None:
        """Have the type defined. A struct that is only pointed to stays incomplete, which keeps the text short."""
        type = without_arrays(type)
        record = self._storage(type) if isinstance(type, Opaque) else type
        if not isinstance(record, Record) or record in self._defined or record.fields is None:
            return
        self._defined.add(record)
        field_names = Namespace()
        lines = [f"{self._specifier(record)} {{"]
        for field in record.fields:
            self.complete(field.type)
            self.fields[field] = field_names.take(field.name or "anonymous")
            lines.append(f"  {self.declaration(field.type, self.fields[field])};")
        lines.append("} __attribute__((packed));" if record.is_packed else "};")
        # The definitions of its members' types have been added by now, so they come first.
        self._definitions += lines

    def definitions(self) -> list[str]:
        """Each record that has been named is declared, and then each that must be complete is defined."""
        return [*(f"{name};" for name in self._records.values()), *self._definitions]

    def integer(self, value: int, type: Integer) -> str:
        """For a type that is at least an `int`. A negative value starts with its sign."""
        if type.bits > 64:
            # C has no constants of 128 bits.
            high, low = divmod(value % (1 << 128), 1 << 64)
            return f"(({self.name(type)}) ((unsigned __int128) {high}ull << 64 | {low}ull))"
        suffix = "" if type.is_signed else "u"
        if type.bits != INT.bits:
            suffix += "l" if self._machine.pointer_bits == 64 else "ll"
        if type.is_signed and value == type.least:
            # `-2147483648` would be the negation of a constant that is no `int`.
            return f"({value + 1}{suffix} - 1)"
        return f"{value}{suffix}"


def real(value: float, type: Float) -> str:
    """Decimal only if that is exact, as not every prover rounds a decimal constant correctly."""
    sign = "-" if math.copysign(1, value) < 0 else ""
    suffix = "f" if type == FLOAT else ""
    if math.isnan(value):
        return f'{sign}__builtin_nan{suffix}("")'
    if math.isinf(value):
        return f"{sign}__builtin_inf{suffix}()"
    # A multiple of 1/64 below 2**24 has at most 14 decimal digits, and `repr` gives all of so few.
    if abs(value) < 1 << 24 and (value * 64).is_integer():
        return f"{value!r}{suffix}"
    significand, _, exponent = value.hex().partition("p")
    return f"{significand.rstrip('0').removesuffix('.')}p{exponent}{suffix}"


def is_plain_text(units: Sequence[int]) -> bool:
    """Whether a string literal of these needs no octal escape."""
    return all((unit in _PRINTABLE and unit != ord("?")) or unit == ord("\n") for unit in units)


def quoted(units: Sequence[int]) -> str:
    return '"' + "".join(map(_escaped, units)) + '"'


def _escaped(unit: int) -> str:
    if unit in _ESCAPES:
        return _ESCAPES[unit]
    # An escape of three octal digits is complete, so it does not take a digit that follows.
    return chr(unit) if unit in _PRINTABLE else f"\\{unit & 0xFF:03o}"
