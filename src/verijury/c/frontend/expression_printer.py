"""The expressions of core C as text. A node that is not core C is a fault of a pass, and is refused."""

from collections.abc import Sequence

from verijury.c.frontend import build, spelling
from verijury.c.frontend.names import SymbolNames
from verijury.c.frontend.spelling import Spelling
from verijury.c.frontend.tree import (
    Address,
    Binary,
    Braces,
    Cast,
    Conditional,
    Constant,
    Decay,
    Dereference,
    Expr,
    FunctionAddress,
    Index,
    Invoke,
    Member,
    Name,
    Storage,
    String,
    Unary,
)
from verijury.c.frontend.types import INT, Array, Field, Float, Integer, Machine, Pointer, Record, Type, is_byte
from verijury.c.frontend.walk import called, operands, variable_of

# C's precedences. A higher one binds more tightly.
_CONDITIONAL = 1
_BINARY = {
    "||": 2, "&&": 3, "|": 4, "^": 5, "&": 6, "==": 7, "!=": 7, "<": 8, ">": 8, "<=": 8, ">=": 8, "<<": 9, ">>": 9,
    "+": 10, "-": 10, "*": 11, "/": 11, "%": 11,
}  # fmt: skip
_PREFIX = 12
POSTFIX = 13
#: A text, and the precedence of its outermost operator.
Printed = tuple[str, int]


class ExpressionPrinter:
    """As it prints, it notes the symbols that the text uses and the types that must be complete."""

    def __init__(self, machine: Machine, names: SymbolNames, types: Spelling) -> None:
        self._machine = machine
        self._names = names
        self._types = types
        #: Whether a constant that came from `sizeof` is printed as such.
        self._shows_sizeof = False
        #: Whether the initial value of a static variable is being printed.
        self._is_static = False

    def text(self, expression: Expr, least: int = _CONDITIONAL) -> str:
        """In parentheses if it binds less tightly than `least`."""
        text, precedence = self._printed(expression)
        return text if precedence >= least else f"({text})"

    def call(self, call: Invoke) -> str:
        # CBMC and ESBMC give a block the type of the `sizeof` in its size.
        self._shows_sizeof = call.result is not None and isinstance(call.result.type, Pointer)
        arguments = ", ".join([self.text(argument) for argument in call.arguments])
        self._shows_sizeof = False
        if function := called(call):
            self._names.use(function)
            return f"{self._names.functions[function]}({arguments})"
        return f"(*{self.text(call.callee, _PREFIX)})({arguments})"

    def static_value(self, value: Expr) -> str:
        self._is_static = True
        text = self.assigned_value(value)
        self._is_static = False
        return text

    def assigned_value(self, value: Expr) -> str:
        """A value that initialises, is stored or is returned. C converts it there, so a constant needs no cast."""
        match value:
            case Constant(Integer(bits), number) if bits < INT.bits:
                return str(number)
            case Braces(Array() as array):
                return self._elements(array, value)
            case Braces(Record() as record):
                return self._members(record, value)
            case Braces():
                # An opaque type is stored as a struct of an array of bytes.
                return "{ { 0 } }"
        return self.text(value)

    def _members(self, record: Record, braces: Braces) -> str:
        self._types.complete(record)
        given = dict(zip(braces.keys, braces.values, strict=True))
        fields = record.members
        if record.is_union:
            fields = fields[:1]
            member = braces.keys[0] if braces.keys else None
            # Only a member other than the first needs a designator.
            if isinstance(member, Field) and member not in fields:
                return f"{{ .{self._types.fields[member]} = {self.assigned_value(given[member])} }}"
        return self._in_braces([given[field] if field in given else build.zero(field.type) for field in fields])

    def _elements(self, array: Array, braces: Braces) -> str:
        """The elements after the last that is given are zero by C's rule. Only an array of length 0 gets no value."""
        given = dict(zip(braces.keys, braces.values, strict=True))
        last = max((key for key in given if isinstance(key, int)), default=0)
        count = 0 if array.length == 0 else last + 1
        values = [given[index] if index in given else build.zero(array.element) for index in range(count)]
        if is_byte(array.element) and (literal := _as_string_literal(values)):
            return literal
        return self._in_braces(values)

    def _in_braces(self, values: Sequence[Expr]) -> str:
        return f"{{ {', '.join([self.assigned_value(value) for value in values])} }}"

    def _printed(self, expression: Expr) -> Printed:
        match expression:
            case Name(_, variable):
                if variable.storage is not Storage.AUTOMATIC:
                    self._names.use(variable)
                return self._names.variables[variable], POSTFIX
            case Constant():
                return self._constant(expression)
            case Binary(_, operator, left, right):
                if isinstance(left.type, Pointer) and operator in ("+", "-"):
                    self._types.complete(left.type.target)
                precedence = _BINARY[operator]
                return f"{self.text(left, precedence)} {operator} {self.text(right, precedence + 1)}", precedence
            case Cast(type, operand):
                return f"({self._types.name(type)}) {self.text(operand, _PREFIX)}", _PREFIX
            case Member(_, whole, field):
                self._types.complete(whole.type)
                if isinstance(whole, Dereference):
                    return f"{self.text(whole.pointer, POSTFIX)}->{self._types.fields[field]}", POSTFIX
                return f"{self.text(whole, POSTFIX)}.{self._types.fields[field]}", POSTFIX
            case Index(type, base, subscript):
                self._types.complete(type)
                return f"{self.text(base, POSTFIX)}[{self.text(subscript)}]", POSTFIX
            case Dereference(type, pointer):
                self._types.complete(type)
                return f"*{self.text(pointer, _PREFIX)}", _PREFIX
            case Decay(type, String(_, units)):
                return self._cast(type, spelling.quoted(units[:-1]))
            case Decay(type, array):
                text, precedence = self._printed(array)
                return self._cast(type, text) if _is_in_a_constant(array) else (text, precedence)
            case Address(type, place):
                text, _ = self._printed(place)
                return self._cast(type, f"&{text}") if _is_in_a_constant(place) else (f"&{text}", _PREFIX)
            case Unary(_, operator, operand):
                # A prefix operator in the operand gets parentheses, or `-(-x)` would be `--x`.
                return f"{operator}{self.text(operand, POSTFIX)}", _PREFIX
            case Conditional():
                condition, then, otherwise = (self.text(operand, _CONDITIONAL + 1) for operand in operands(expression))
                return f"{condition} ? {then} : {otherwise}", _CONDITIONAL
            case FunctionAddress(type, function):
                self._names.use(function)
                text = f"&{self._names.functions[function]}"
                return (text, _PREFIX) if type.target == function.type else self._cast(type, text)
        raise AssertionError(f"{expression.__class__.__name__} is no expression of core C")

    def _cast(self, type: Type, text: str) -> Printed:
        return f"({self._types.name(type)}) {text}", _PREFIX

    def _constant(self, constant: Constant) -> Printed:
        type, value, size_of = constant
        if size_of and self._shows_sizeof:
            self._types.complete(size_of)
            size = f"sizeof({self._types.name(size_of)})"
            return (size, _PREFIX) if type == self._machine.size_type else self._cast(type, size)
        if isinstance(type, Float):
            text = spelling.real(value, type)
        elif isinstance(type, Integer) and type.bits >= INT.bits:
            text = self._types.integer(int(value), type)
        elif value > INT.most:
            # C has no constants of a pointer type or of a short one, so the rest are casts.
            return self._cast(type, self._types.integer(int(value), self._machine.size_type))
        else:
            return self._cast(type, str(value))
        return text, _PREFIX if text.startswith("-") else POSTFIX


def _is_in_a_constant(place: Expr) -> bool:
    """No pointer of core C leads to `const`, so the address of such a place needs a cast."""
    variable = variable_of(place)
    return variable is not None and variable.is_const


def _as_string_literal(bytes: Sequence[Expr]) -> str | None:
    """None unless the values are plain text with a terminator."""
    units = [int(byte.value) for byte in bytes if isinstance(byte, Constant)]
    if len(units) < len(bytes) or len(units) < 2:
        return None
    *text, terminator = units
    return spelling.quoted(text) if terminator == 0 and spelling.is_plain_text(text) else None
