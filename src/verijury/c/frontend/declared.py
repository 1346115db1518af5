"""Types as the user's code spells them.

A harness is C that stands beside that code, so it needs the typedefs, qualifiers and enumerations that the typed tree
leaves out.
"""

from enum import StrEnum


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
        #: The offset at which a struct or union is defined.
        self.at = -1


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
