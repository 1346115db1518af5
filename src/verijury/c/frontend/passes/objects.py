"""String literals, and compound literals outside functions, become static variables.

Needs: `name_strings` comes after each pass that reads a literal, as `library` does, or that adds one.
Guarantees: a static initial value has only the nodes of core C. A `String` is left only as an argument of a function
without a body.
"""

from collections.abc import Sequence
from functools import partial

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
    Statement,
    Storage,
    String,
    Unit,
    Update,
    Variable,
)
from verijury.c.frontend.types import Array, is_byte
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

    def as_constant(variable: Variable, expression: Expr) -> Expr:
        match expression:
            case Literal(type, value, is_const):
                literal = Variable("literal", type, Storage.STATIC, variable.at)
                literal.value = value
                literal.is_addressed = True
                literal.is_const = is_const
                unit.statics.append(literal)
                return build.name(literal)
            case Compound(type, (Gap() as gap, *_)):
                unit.gaps.append(gap)
                return build.zero(type)
            case Compound() | Call() | Assignment() | Update():
                unit.gaps.append(Gap(variable.at, f"the initial value of {variable.name}"))
                return build.zero(expression.type)
        return with_operands(expression, partial(as_constant, variable))

    # The list grows meanwhile, so the value of each new literal has its turn too.
    for variable in unit.statics:
        if variable.value:
            variable.value = as_constant(variable, variable.value)


def name_strings(unit: Unit) -> None:
    """Like GCC, it makes one object of equal strings."""
    assert unit.is_sequenced
    pool: dict[String, Variable] = {}

    def variable_for(string: String) -> Variable:
        if string not in pool:
            pool[string] = _object_for(string)
        return pool[string]

    def named(expression: Expr) -> Expr:
        match expression:
            case String():
                return build.name(variable_for(expression))
            case Address(_, place) | Decay(_, place):
                root = root_of(place)
                if isinstance(root, String):
                    variable_for(root).is_addressed = True
        return with_operands(expression, named)

    def named_unless_plain(argument: Expr) -> Expr:
        match uncast(argument):
            case Decay(_, String(Array(element))) if is_byte(element):
                return argument
        return named(argument)

    def with_names(statement: Statement) -> Sequence[Statement]:
        # No prover looks at what it gives a function without a body, and each object costs it time.
        return (with_own_expressions(statement, named_unless_plain if external_called(statement) else named),)

    rewrite_statements(unit, with_names)
    for variable in unit.statics:
        if variable.value:
            variable.value = named(variable.value)
    unit.statics += pool.values()


def _object_for(string: String) -> Variable:
    variable = Variable("string", string.type, Storage.STATIC)
    values = tuple(Constant(string.type.element, unit) for unit in string.units)
    variable.value = Braces(string.type, tuple(range(len(values))), values)
    variable.is_const = True
    return variable
