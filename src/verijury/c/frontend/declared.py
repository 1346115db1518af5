"""What the front end tells a harness: types as the user's code spells them, and how that code uses its pointers.

A harness is C that stands beside that code, so it needs the typedefs, qualifiers and enumerations that the typed tree
leaves out. Types refer to each other in cycles, so they cross from the front end's process as a table.
"""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple


class Sort(StrEnum):
    VOID = "void"
    BOOL = "bool"
    INTEGER = "integer"
    FLOAT = "float"
    #: Such as a complex or vector type.
    OTHER = "other"
    ENUM = "enum"
    STRUCT = "struct"
    UNION = "union"
    POINTER = "pointer"
    ARRAY = "array"
    FUNCTION = "function"
    TYPEDEF = "typedef"
    #: Its name is `const` or `volatile`.
    QUALIFIER = "qualifier"


class Spelled:
    """A type. `name` is its keywords, its tag or its typedef name, and `size` is in bytes, or None if it has none."""

    __match_args__ = ("sort", "name")

    def __init__(self, sort: Sort, name: str = "", size: int | None = None, inner: "Spelled | None" = None) -> None:
        self.sort = sort
        self.name = name
        self.size = size
        #: The type that it points to, holds, returns, names or qualifies. That of an enumeration is its integer type.
        self.inner = inner
        self.is_signed = False
        #: The length of an array, if that is a constant.
        self.count: int | None = None
        #: The members of a struct or union, or the parameters of a function.
        self.parts: list[Part] = []
        self.is_variadic = False
        #: The constants of an enumeration, in order.
        self.constants: dict[str, int] = {}


class Part:
    """A parameter or a member. A member of anonymous struct type has no name, and only a bit-field has a `width`."""

    def __init__(self, name: str, type: Spelled, width: int | None = None) -> None:
        self.name = name
        self.type = type
        self.width = width
        #: Whether it is a parameter that is written as an array. Its `type` is then the pointer that it stands for.
        self.is_written_as_array = False
        #: What stands between those brackets: a number, the name of a variable, `COMPUTED`, or None for nothing.
        self.written_length: int | str | None = None


#: A `written_length` that is neither a constant nor a variable.
COMPUTED = "*"


class Use(StrEnum):
    """What code does with a pointer."""

    DEREFERENCED = "dereferenced"
    #: Anything else, as to store, pass or compare it. Most of the uses below are this too.
    COPIED = "copied"
    #: It is indexed, stepped or added to.
    INDEXED = "indexed"
    PASSED = "passed"
    #: It is converted to a pointer to anything but bytes.
    CAST = "cast"
    FILLED = "filled"
    READ_AS_STRING = "read as a string"


class Usage(NamedTuple):
    """What a function and all that it can reach do."""

    #: The uses of its pointer parameters, and of the members that are pointers, by their names.
    parameters: dict[str, list[Use]]
    members: dict[str, list[Use]]
    array_lengths: list[int]
    #: The constants up to which `for` loops count.
    loop_counts: list[int]
    #: The static variables that are not constant.
    statics: list[str]


def as_table(root: Spelled) -> list[dict[str, Any]]:
    """For JSON. The root is the first row, and each type that a row refers to is the number of a row."""
    types = [root]
    numbers = {root: 0}

    def number(type: Spelled) -> int:
        if type not in numbers:
            numbers[type] = len(types)
            types.append(type)
        return numbers[type]

    table = []
    # The list grows until every type that is reached has its row.
    for type in types:
        row = dict(vars(type))
        row["inner"] = None if type.inner is None else number(type.inner)
        row["parts"] = [vars(part) | {"type": number(part.type)} for part in type.parts]
        table.append(row)
    return table


def from_table(table: Sequence[Mapping[str, Any]]) -> Spelled:
    types = [Spelled(Sort(row["sort"])) for row in table]

    def part_of(fields: Mapping[str, Any]) -> Part:
        part = Part(fields["name"], types[fields["type"]])
        vars(part).update(fields, type=part.type)
        return part

    for type, row in zip(types, table, strict=True):
        inner = None if row["inner"] is None else types[row["inner"]]
        vars(type).update(row, sort=type.sort, inner=inner, parts=[part_of(fields) for fields in row["parts"]])
    return types[0]
