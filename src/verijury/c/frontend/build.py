"""Making well-typed nodes."""

import struct
from collections.abc import Sequence

from verijury.c.analysis import library
from verijury.c.frontend.tree import (
    NOWHERE,
    Address,
    Assignment,
    Binary,
    Body,
    Braces,
    Break,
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
    If,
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
    UINT64,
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
    target_of,
)
from verijury.c.frontend.walk import variable_of

COMPARISONS = frozenset({"<", ">", "<=", ">=", "==", "!="})
LOGICAL = frozenset({"&&", "||"})
SHIFTS = frozenset({"<<", ">>"})
ZERO = Constant(INT, 0)
ONE = Constant(INT, 1)
#: The bits of a double's significand.
DIGITS_OF_DOUBLE = 53
#: The largest `float` is about 3.4e38, so no smaller number overflows when it is rounded to one.
_SURELY_A_FLOAT = 1e38
_WIDEST = Integer(128, is_signed=True)


def name(variable: Variable) -> Name:
    return Name(variable.type, variable)


def temporary(type: Type) -> Variable:
    return Variable("", type)


def zero(type: Type) -> Expr:
    if is_scalar(type):
        return Constant(type, 0.0 if isinstance(type, Float) else 0)
    return Braces(type, (), ())


def text(words: str) -> Expr:
    """A pointer to a string literal."""
    units = (*words.encode(), 0)
    return decay(String(Array(BYTE, len(units)), units))


def converted(expression: Expr, type: Type) -> Expr:
    """The value as by assignment or a cast."""
    if expression.type == type:
        return expression
    if isinstance(expression.type, Array):
        return converted(decay(expression), type)
    if isinstance(expression, Constant) and (constant := _converted_constant(expression, type)):
        return constant
    match expression, type:
        case Cast(Pointer(), operand), Pointer() if isinstance(operand.type, Pointer):
            # Of several casts between pointers, only the last matters.
            return converted(operand, type)
    return Cast(type, truth(expression) if type == BOOL else expression)


def _converted_constant(constant: Constant, type: Type) -> Constant | None:
    """None if the conversion is left to a `Cast`."""
    value = constant.value
    match constant.type, type:
        case Integer() | Pointer(), Integer() if isinstance(value, int):
            if isinstance(constant.type, Pointer) and value != 0:
                return None
            is_still_the_size = type.wrapped(value) == value and type != BOOL
            return Constant(type, type.wrapped(value), constant.size_of if is_still_the_size else None)
        case Pointer(), Pointer():
            return Constant(type, value)
        case Integer(), Pointer() if value == 0:
            return Constant(type, value)
        case Integer(), Float() if abs(value) < 1 << DIGITS_OF_DOUBLE:
            # Such an integer is exact as a double, so it is rounded only once on its way to `float`.
            return _converted_constant(Constant(DOUBLE, float(value)), type)
        case Float(), Float() if type != FLOAT:
            return Constant(type, value)
        case Float(), Float() if abs(value) < _SURELY_A_FLOAT:
            (rounded,) = struct.unpack("f", struct.pack("f", value))
            return Constant(type, rounded)
    return None


def decay(array: Expr) -> Expr:
    """A pointer to the first element. This notes that a pointer may lead to the variable."""
    assert isinstance(array.type, Array)
    if isinstance(array, Dereference):
        return converted(array.pointer, Pointer(array.type.element))
    if variable := variable_of(array):
        variable.is_addressed = True
    return Decay(Pointer(array.type.element), array)


def address(place: Expr) -> Expr:
    """This notes that a pointer may lead to the variable."""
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
    if isinstance(array.length, int):
        return Constant(UINT64, array.length)
    assert isinstance(array.length, Variable)
    return name(array.length)


def size_of(type: Type, machine: Machine) -> Expr:
    if isinstance(type, Array) and has_variable_size(type):
        return binary("*", converted(length_of(type), machine.size_type), size_of(type.element, machine))
    return Constant(machine.size_type, machine.size_or_zero(type))


def dereference(pointer: Expr) -> Expr:
    return Dereference(target_of(pointer.type), pointer)


def index(base: Expr, subscript: Expr) -> Expr:
    """An array is indexed as it is, so that a prover knows its bounds."""
    if isinstance(base, Decay):
        base = base.array
    if isinstance(base.type, Array):
        return Index(base.type.element, base, subscript)
    return Index(target_of(base.type), base, subscript)


def member(record: Expr, field: Field) -> Expr:
    return Member(field.type, record, field)


def promoted_type(value: Expr) -> Type:
    """A bit-field that is no wider than `int` is promoted by its width, whatever type it is declared with."""
    if isinstance(value, Member) and isinstance(value.type, Integer):
        width = value.field.width
        if width == INT.bits and not value.type.is_signed:
            return UNSIGNED
        if width is not None and width <= INT.bits:
            return INT
    return promoted(value.type)


def assignment(target: Expr, value: Expr) -> Expr:
    return Assignment(target.type, target, converted(value, target.type))


def binary(operator: str, left: Expr, right: Expr | int) -> Expr:
    """In the type of `left`, which must be a promoted one. A plain number on the right is given the type it needs."""
    if isinstance(right, int):
        is_count = operator in SHIFTS or (isinstance(left.type, Pointer) and operator in ("+", "-"))
        right = Constant(INT, right) if is_count else converted(Constant(_WIDEST, right), left.type)
    gives_a_truth_value = operator in COMPARISONS or operator in LOGICAL
    return Binary(INT if gives_a_truth_value else left.type, operator, left, right)


def is_truth(expression: Expr) -> bool:
    """Whether it is an `int` that is 0 or 1."""
    match expression:
        case Binary(_, operator):
            return operator in COMPARISONS or operator in LOGICAL
        case Unary(_, "!") | Constant(Integer(bits=32, is_signed=True), 0 | 1):
            return True
    return False


def truth(expression: Expr) -> Expr:
    """An `int` that is 1 if the expression is not zero, and else 0."""
    if is_truth(expression):
        return expression
    if isinstance(expression.type, Integer) and expression.type.bits < INT.bits:
        expression = converted(expression, INT)
    return Binary(INT, "!=", expression, zero(expression.type))


def negation(condition: Expr) -> Expr:
    """Only for use as a condition, as the negation of `!x` is `x`, which need not be 0 or 1."""
    match condition:
        case Unary(_, "!", operand):
            return operand
    return Unary(INT, "!", condition)


def break_unless(at: int, condition: Expr) -> If:
    return If(at, negation(condition), (Break(at),))


def bytes_after(pointer: Expr, count: Expr | int, type: Type) -> Expr:
    """A pointer of `type` to what lies `count` bytes on."""
    if count == 0:
        return converted(pointer, type)
    return converted(binary("+", converted(pointer, BYTE_POINTER), count), type)


def function_address(function: Function) -> FunctionAddress:
    return FunctionAddress(Pointer(function.type), function)


def invoke(at: int, function: Function, *arguments: Expr, result: Variable | None = None) -> Invoke:
    """The arguments are converted to the types of the parameters. Any further ones are passed as they are."""
    types = function.type.parameters or ()
    fitted = (converted(argument, type) for argument, type in zip(arguments, types, strict=False))
    return Invoke(at, result, function_address(function), (*fitted, *arguments[len(types) :]))


def declared(unit: Unit, function: str, result: Type = VOID, *parameters: Type) -> Function:
    """The unit's function of that name. If it has none, it gets one without a body."""
    if function not in unit.functions:
        unit.functions[function] = Function(function, Signature(result, parameters))
    return unit.functions[function]


def model(unit: Unit, function: str) -> Function:
    """One of Verijury's models in C. `import_models` must have added it to the unit."""
    return unit.functions[library.MODEL + function]


def define(function: Function, parameters: Sequence[Variable], body: Body) -> Function:
    """The function's type becomes the prototype that has just these parameters."""
    function.parameters = list(parameters)
    function.body = body
    function.type = Signature(function.type.result, tuple(parameter.type for parameter in parameters))
    return function


def gap(type: Type, what: str, at: int = NOWHERE) -> Expr:
    """An expression in the place of one that core C cannot express. Its value is arbitrary."""
    if type == VOID:
        return Compound(type, (Gap(at, what),), None)
    arbitrary = temporary(type)
    return Compound(type, (Gap(at, what), Declare(at, arbitrary)), name(arbitrary))


def value_of(expression: Expr) -> int | None:
    """The value of an integer expression that is made of constants by casts, `+`, `-` and `*`, unless it overflows."""
    match expression:
        case Constant(Integer(), int(value)):
            return value
        case Cast(Integer() as type, operand):
            inner = value_of(operand)
            return None if inner is None else type.wrapped(inner)
        case Binary(Integer() as type, "+" | "-" | "*" as operator, first, second):
            if (left := value_of(first)) is None or (right := value_of(second)) is None:
                return None
            result = {"+": left + right, "-": left - right, "*": left * right}[operator]
            return result if type.wrapped(result) == result else None
    return None
