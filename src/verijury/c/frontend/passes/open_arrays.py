"""An array member that is meant to run past its struct is reached by its offset, and not by its name.

That is a flexible member, one of length 0, or a last one of length 1. A prover would keep an index within the member.

Needs: a sequenced unit. The checks that tell members apart come before it.
Guarantees: no record has an array without elements.
"""

from verijury.c.frontend import build
from verijury.c.frontend.tree import NOWHERE, Address, Braces, Decay, Expr, Gap, Index, Member, Name, Unit, Variable
from verijury.c.frontend.types import Array, Field, Pointer, Record, is_empty_array
from verijury.c.frontend.walk import rewrite_expressions, variable_of, with_operands


def lower_open_arrays(unit: Unit) -> None:
    assert unit.is_sequenced
    empty = {field for record in unit.records for field in record.members if is_empty_array(field.type)}
    short = {record.members[-1] for record in unit.records if _ends_with_one_element(record)}
    if not empty and not short:
        return
    for record in unit.records:
        if record.fields:
            record.fields = [field for field in record.fields if field not in empty]
    lengthened = set()
    for variable in unit.statics:
        if _make_room(variable, empty, unit):
            lengthened.add(variable)

    def start_of(array: Expr) -> Expr | None:
        """A pointer to the first element, if the array is open."""
        if not isinstance(array, Member):
            return None
        # A declared variable has no room behind a last member of length 1.
        if array.field not in empty and (array.field not in short or variable_of(array)):
            return None
        assert isinstance(array.type, Array)
        return build.bytes_after(build.address(array.record), array.field.offset // 8, Pointer(array.type.element))

    def lowered(expression: Expr) -> Expr:
        expression = with_operands(expression, lowered)
        match expression:
            case Index(_, base, subscript) if start := start_of(base):
                return build.index(start, subscript)
            case Decay(type, array) | Address(type, array) if start := start_of(array):
                return build.converted(start, type)
            case Name(declared_type, variable) if variable in lengthened:
                return build.dereference(build.converted(build.address(build.name(variable)), Pointer(declared_type)))
            case Braces(_, keys) if not empty.isdisjoint(keys):
                return _without_empty_members(expression, empty, unit)
        return expression

    rewrite_expressions(unit, lowered)


def _ends_with_one_element(record: Record) -> bool:
    if record.is_union or not record.fields:
        return False
    last = record.fields[-1].type
    return isinstance(last, Array) and last.length == 1


def _without_empty_members(braces: Braces, empty: set[Field], unit: Unit) -> Braces:
    given = dict(zip(braces.keys, braces.values, strict=True))
    dropped = [value for key, value in given.items() if key in empty]
    if any(isinstance(value, Braces) and value.keys for value in dropped):
        unit.gaps.append(Gap(NOWHERE, "an initial value for a flexible member within another object"))
    kept = {key: value for key, value in given.items() if key not in empty}
    return Braces(braces.type, tuple(kept), tuple(kept.values()))


def _make_room(variable: Variable, empty: set[Field], unit: Unit) -> bool:
    """A static variable with values for its flexible member gets a type in which that member has their length.

    Says whether the variable is such a one.
    """
    record, value = variable.type, variable.value
    if not isinstance(record, Record) or record.is_union or not (isinstance(value, Braces) and value.keys):
        return False
    *other_keys, flexible = value.keys
    *other_values, elements = value.values
    if not (isinstance(flexible, Field) and flexible in empty and isinstance(elements, Braces) and elements.keys):
        return False
    last_index = elements.keys[-1]
    assert isinstance(flexible.type, Array)
    assert isinstance(last_index, int)
    sized = Field(flexible.name, Array(flexible.type.element, last_index + 1), flexible.offset)
    # GCC adds the elements to the size of the struct, even if they start within its padding.
    longer = Record(
        record.tag, fields=[*record.members, sized], size=record.size + unit.machine.size_or_zero(sized.type)
    )
    unit.records.append(longer)
    variable.type = longer
    variable.value = Braces(longer, (*other_keys, sized), (*other_values, elements._replace(type=sized.type)))
    return True
