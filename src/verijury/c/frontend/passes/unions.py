"""CBMC keeps a union in its first member of full width, and forgets what a pointer leads to if that is a float."""

from verijury.c.frontend.tree import Unit
from verijury.c.frontend.types import Field, Float, Integer, holds_pointers


def keep_pointers_out_of_floats(unit: Unit) -> None:
    for record in unit.records:
        has_a_wide_float = any(field.type == Float(8 * record.size) for field in record.fields or ())
        if record.is_union and has_a_wide_float and holds_pointers(record):
            record.fields = [Field("bits", Integer(8 * record.size, False), 0), *(record.fields or ())]
