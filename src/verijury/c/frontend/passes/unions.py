"""CBMC keeps a union in its first member of full width, and loses what a pointer leads to if that member is a float.

Needs: nothing, but it comes before `padding`, as it adds members.
Guarantees: a union of a pointer and a float of full width begins with an integer of that width.
"""

from verijury.c.frontend.tree import Unit
from verijury.c.frontend.types import Field, Float, Integer, holds_pointers


def keep_pointers_out_of_floats(unit: Unit) -> None:
    for record in unit.records:
        bits = 8 * record.size
        has_a_wide_float = any(field.type == Float(bits) for field in record.members)
        if record.is_union and has_a_wide_float and holds_pointers(record):
            record.fields = [Field("bits", Integer(bits, is_signed=False), 0), *record.members]
