"""An array member that is meant to run past its struct is reached by its offset, and not by its name.

That is a flexible member, one of length 0, or a last one of length 1. A prover would keep an index within the member.
"""

from verijury.c.frontend import build
from verijury.c.frontend.tree import Address, Braces, Decay, Expr, Gap, Index, Member, Name, Unit, Variable
from verijury.c.frontend.types import Array, Field, Pointer, Record
from verijury.c.frontend.walk import rewrite_expressions, variable_of, with_operands


def lower_open_arrays(unit: Unit) -> None:
    empty: set[Field] = set()
    short: set[Field] = set()
    for record in unit.records:
        arrays = [(field, field.type.length) for field in record.fields or () if isinstance(field.type, Array)]
        empty.update(field for field, length in arrays if not length)
        if record.fields and not record.is_union:
            short.update(field for field, length in arrays if length == 1 and field is record.fields[-1])
    if not empty and not short:
        return
    for record in unit.records:
        record.fields = record.fields and [field for field in record.fields if field not in empty]
    longer = {variable: variable.type for variable in list(unit.statics) if _make_room(variable, empty, unit)}

    def start_of(array: Expr) -> Expr | None:
        if isinstance(array, Member) and (array.field in empty or (array.field in short and not variable_of(array))):
            assert isinstance(array.type, Array)
            return build.bytes_after(build.address(array.record), array.field.offset // 8, Pointer(array.type.element))
        return None

    def lowered(expression: Expr) -> Expr:
        expression = with_operands(expression, lowered)
        match expression:
            case Index(_, base, subscript) if start := start_of(base):
                return build.index(start, subscript)
            case Decay(type, array) | Address(type, array) if start := start_of(array):
                return build.converted(start, type)
            case Name(type, variable) if variable in longer:
                return build.dereference(build.converted(build.address(build.name(variable)), Pointer(type)))
            case Braces(type, keys, values) if not empty.isdisjoint(keys):
                if any(key in empty and isinstance(v, Braces) and v.keys for key, v in zip(keys, values, strict=True)):
                    unit.gaps.append(Gap(-1, "an initial value for a flexible member within another object"))
                kept = [place for place, key in enumerate(keys) if key not in empty]
                return Braces(type, tuple(keys[place] for place in kept), tuple(values[place] for place in kept))
        return expression

    rewrite_expressions(unit, lowered)


def _make_room(variable: Variable, empty: set[Field], unit: Unit) -> bool:
    """A static variable with values for its flexible member gets a type in which that member has their length."""
    record, value = variable.type, variable.value
    if not (isinstance(record, Record) and isinstance(value, Braces) and value.keys and value.keys[-1] in empty):
        return False
    flexible, elements = value.keys[-1], value.values[-1]
    if not (isinstance(flexible, Field) and isinstance(elements, Braces) and elements.keys) or record.is_union:
        return False
    assert isinstance(flexible.type, Array)
    last = elements.keys[-1]
    assert isinstance(last, int)
    sized = Field(flexible.name, Array(flexible.type.element, last + 1), flexible.offset)
    # GCC adds the elements to the size of the struct, even if they start within its padding.
    size = record.size + (unit.machine.size_of(sized.type) or 0)
    variable.type = Record(record.tag, fields=[*(record.fields or ()), sized], size=size)
    unit.records.append(variable.type)
    variable.value = Braces(
        variable.type, (*value.keys[:-1], sized), (*value.values[:-1], elements._replace(type=sized.type))
    )
    return True
