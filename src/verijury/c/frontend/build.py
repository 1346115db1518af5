"""Making well-typed nodes."""

import struct
from collections.abc import Sequence

from verijury.c.frontend.tree import (
    NOWHERE,
    Address,
    Assignment,
    Binary,
    Body,
    Braces,
    Cast,
    Compound,
    Constant,
    Decay,
    Declare,
    Dereference,
    Expr,
    Function,
    FunctionAddress,
    Gap,
    Index,
    Invoke,
    Member,
    Name,
    String,
    Unary,
    Unit,
    Variable,
)
from verijury.c.frontend.types import (
    BOOL,
    BYTE,
    BYTE_POINTER,
    DOUBLE,
    FLOAT,
    INT,
    UNSIGNED,
    VOID,
    Array,
    Field,
    Float,
    Integer,
    Machine,
    Pointer,
    Signature,
    Type,
    has_variable_size,
    is_scalar,
    promoted,
)
from verijury.c.frontend.walk import variable_of

COMPARISONS = frozenset({"<", ">", "<=", ">=", "==", "!="})
LOGICAL = frozenset({"&&", "||"})
ZERO, ONE = Constant(INT, 0), Constant(INT, 1)


def name(variable: Variable) -> Name:
    return Name(variable.type, variable)


def temporary(type: Type) -> Variable:
    return Variable("", type)


def zero(type: Type) -> Expr:
    if is_scalar(type):
        return Constant(type, 0.0 if isinstance(type, Float) else 0)
    return Braces(type, (), ())


def text(words: str) -> Expr:
    units = (*words.encode(), 0)
    return decay(String(Array(BYTE, len(units)), units))


def converted(expression: Expr, type: Type) -> Expr:
    """The value as by assignment or a cast."""
    if expression.type == type:
        return expression
    if isinstance(expression.type, Array):
        return converted(decay(expression), type)
    match expression, type:
        case Constant(Integer() | Pointer(), int(value), size_of), Integer():
            is_kept = type.wrapped(value) == value and type != BOOL
            if isinstance(expression.type, Integer) or value == 0:
                return Constant(type, type.wrapped(value), size_of if is_kept else None)
        case (Constant(Pointer(), value), Pointer()) | (Constant(Integer(), 0 as value), Pointer()):
            return Constant(type, value)
        case Constant(Integer(), value), Float() if abs(value) < 1 << 53:
            return converted(Constant(DOUBLE, float(value)), type)
        case Constant(Float(), value), Float() if type != FLOAT or abs(value) < 1e38:
            return Constant(type, struct.unpack("f", struct.pack("f", value))[0] if type == FLOAT else value)
        case Cast(Pointer(), operand), Pointer() if isinstance(operand.type, Pointer):
            return converted(operand, type)
    return Cast(type, truth(expression) if type == BOOL else expression)


def decay(array: Expr) -> Expr:
    assert isinstance(array.type, Array)
    if isinstance(array, Dereference):
        return converted(array.pointer, Pointer(array.type.element))
    if variable := variable_of(array):
        variable.is_addressed = True
    return Decay(Pointer(array.type.element), array)


def address(place: Expr) -> Expr:
    if isinstance(place, Dereference):
        return place.pointer
    if variable := variable_of(place):
        variable.is_addressed = True
    return Address(Pointer(place.type), place)


def start_of(place: Expr) -> Expr:
    """A pointer to its first byte, of a type that core C has even for a variable-length array."""
    while has_variable_size(place.type) and isinstance(place.type, Array) and isinstance(place.type.element, Array):
        place = index(place, ZERO)
    return decay(place) if isinstance(place.type, Array) else address(place)


def length_of(array: Array) -> Expr:
    assert array.length is not None
    return Constant(Integer(64, False), array.length) if isinstance(array.length, int) else name(array.length)


def size_of(type: Type, machine: Machine) -> Expr:
    if isinstance(type, Array) and has_variable_size(type):
        return binary("*", converted(length_of(type), machine.size_type), size_of(type.element, machine))
    return Constant(machine.size_type, machine.size_of(type) or 0)


def dereference(pointer: Expr) -> Expr:
    assert isinstance(pointer.type, Pointer)
    return Dereference(pointer.type.target, pointer)


def index(base: Expr, subscript: Expr) -> Expr:
    """An array is indexed as it is, so that a prover knows its bounds."""
    if isinstance(base, Decay):
        base = base.array
    if isinstance(base.type, Array):
        return Index(base.type.element, base, subscript)
    assert isinstance(base.type, Pointer)
    return Index(base.type.target, base, subscript)


def member(record: Expr, field: Field) -> Expr:
    return Member(field.type, record, field)


def promoted_type(value: Expr) -> Type:
    """A bit-field is promoted by its width."""
    if isinstance(value, Member) and isinstance(value.type, Integer) and (value.field.width or 64) <= INT.bits:
        return UNSIGNED if value.field.width == INT.bits and not value.type.is_signed else INT
    return promoted(value.type)


def assignment(target: Expr, value: Expr) -> Expr:
    return Assignment(target.type, target, converted(value, target.type))


def binary(operator: str, left: Expr, right: Expr | int) -> Expr:
    """In the type of `left`, which must be a promoted one."""
    if isinstance(right, int):
        is_count = operator in ("<<", ">>") or (isinstance(left.type, Pointer) and operator in ("+", "-"))
        right = Constant(INT, right) if is_count else converted(Constant(Integer(128, True), right), left.type)
    return Binary(INT if operator in COMPARISONS or operator in LOGICAL else left.type, operator, left, right)


def is_truth(expression: Expr) -> bool:
    """Whether it is an `int` that is 0 or 1."""
    match expression:
        case Binary(_, operator):
            return operator in COMPARISONS or operator in LOGICAL
        case Unary(_, "!") | Constant(Integer(32, True), 0 | 1):
            return True
    return False


def truth(expression: Expr) -> Expr:
    if is_truth(expression):
        return expression
    if isinstance(expression.type, Integer) and expression.type.bits < INT.bits:
        expression = converted(expression, INT)
    return Binary(INT, "!=", expression, zero(expression.type))


def negation(condition: Expr) -> Expr:
    """For use as a condition."""
    match condition:
        case Unary(_, "!", operand):
            return operand
    return Unary(INT, "!", condition)


def bytes_after(pointer: Expr, count: Expr | int, type: Type) -> Expr:
    """A pointer of `type` to what lies `count` bytes on."""
    if count == 0:
        return converted(pointer, type)
    return converted(binary("+", converted(pointer, BYTE_POINTER), count), type)


def function_address(function: Function) -> FunctionAddress:
    return FunctionAddress(Pointer(function.type), function)


def invoke(at: int, function: Function, *arguments: Expr, result: Variable | None = None) -> Invoke:
    types = function.type.parameters or ()
    fitted = (converted(argument, type) for argument, type in zip(arguments, types, strict=False))
    return Invoke(at, result, function_address(function), (*fitted, *arguments[len(types) :]))


def declared(unit: Unit, function: str, result: Type = VOID, *parameters: Type) -> Function:
    """The unit's function of that name. If it has none, it gets one without a body."""
    if function not in unit.functions:
        unit.functions[function] = Function(function, Signature(result, parameters))
    return unit.functions[function]


def define(function: Function, parameters: Sequence[Variable], body: Body) -> Function:
    function.parameters, function.body = list(parameters), body
    function.type = Signature(function.type.result, tuple(parameter.type for parameter in parameters))
    return function


def gap(type: Type, what: str, at: int = NOWHERE) -> Expr:
    """An expression in the place of one that core C cannot express. Its value is arbitrary."""
    if type == VOID:
        return Compound(type, (Gap(at, what),), None)
    arbitrary = temporary(type)
    return Compound(type, (Gap(at, what), Declare(at, arbitrary)), name(arbitrary))


def value_of(expression: Expr) -> int | None:
    """That of an integer expression which is made of constants by casts, `+`, `-` and `*`, and does not overflow."""
    match expression:
        case Constant(Integer(), int(value)):
            return value
        case Cast(Integer() as type, operand) if (inner := value_of(operand)) is not None:
            return type.wrapped(inner)
        case Binary(Integer() as type, "+" | "-" | "*" as operator, first, second):
            if (left := value_of(first)) is not None and (right := value_of(second)) is not None:
                result = {"+": left + right, "-": left - right, "*": left * right}[operator]
                return result if type.wrapped(result) == result else None
    return None
