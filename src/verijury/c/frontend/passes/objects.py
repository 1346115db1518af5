"""String literals, and compound literals outside functions, become static variables."""

from typing import cast

from verijury.c.frontend import build
from verijury.c.frontend.tree import (
    Address,
    Assignment,
    Braces,
    Call,
    Compound,
    Constant,
    Decay,
    Expr,
    Gap,
    Literal,
    Name,
    Statement,
    Storage,
    String,
    Unit,
    Update,
    Variable,
)
from verijury.c.frontend.types import Integer
from verijury.c.frontend.walk import (
    external_called,
    rewrite_statements,
    root_of,
    uncast,
    with_operands,
    with_own_expressions,
)


def name_static_literals(unit: Unit) -> None:
    """A static initial value that is no constant for core C allows no proof."""

    def constant(expression: Expr, variable: Variable) -> Expr:
        match expression:
            case Literal(type, value, is_const):
                unit.statics.append(literal := Variable("literal", type, Storage.STATIC, variable.at))
                literal.value, literal.is_addressed, literal.is_const = value, True, is_const
                return build.name(literal)
            case Compound(type, (Gap() as gap, *_)):
                unit.gaps.append(gap)
                return build.zero(type)
            case Compound() | Call() | Assignment() | Update():
                unit.gaps.append(Gap(variable.at, f"the initial value of {variable.name}"))
                return build.zero(expression.type)
        return with_operands(expression, lambda operand: constant(operand, variable))

    for variable in unit.statics:
        variable.value = variable.value and constant(variable.value, variable)


def name_strings(unit: Unit) -> None:
    """Like GCC, it makes one object of equal strings."""
    pool: dict[String, Variable] = {}

    def named(expression: Expr) -> Expr:
        if isinstance(expression, String):
            if expression not in pool:
                pool[expression] = _object_for(expression)
            return build.name(pool[expression])
        if isinstance(expression, (Address, Decay)) and isinstance(literal := root_of(expression[1]), String):
            cast(Name, named(literal)).variable.is_addressed = True
        return with_operands(expression, named)

    def named_unless_whole(argument: Expr) -> Expr:
        literal = uncast(argument)
        is_bytes = isinstance(literal, Decay) and isinstance(literal.array, String) and _is_of_bytes(literal.array)
        return argument if is_bytes else named(argument)

    def statement_with_names(statement: Statement) -> tuple[Statement]:
        # No prover looks at what it gives a function without a body, and each object costs it time.
        return (with_own_expressions(statement, named_unless_whole if external_called(statement) else named),)

    rewrite_statements(unit, statement_with_names)
    for variable in unit.statics:
        variable.value = variable.value and named(variable.value)
    unit.statics += pool.values()


def _is_of_bytes(string: String) -> bool:
    return isinstance(string.type.element, Integer) and string.type.element.bits == 8


def _object_for(string: String) -> Variable:
    variable = Variable("string", string.type, Storage.STATIC)
    values = tuple(Constant(string.type.element, unit) for unit in string.units)
    variable.value, variable.is_const = Braces(string.type, tuple(range(len(values))), values), True
    return variable
