"""How many elements a pointer stands for, going by the names around it and by how the code uses it."""

import re
from collections.abc import Collection, Sequence
from enum import Enum, auto

from verijury.c.frontend.declared import Part, Sort, Use
from verijury.c.harness.types import (
    NUMBERS,
    RECORDS,
    bare,
    declared,
    inner,
    is_character,
    is_constant,
    is_integer,
    layers,
    sort_of,
)


class Extent(Enum):
    """A length that is neither a number nor a name."""

    #: Up to a terminating 0.
    STRING = auto()
    #: As many elements as the longest buffer has.
    MANY = auto()
    UNKNOWN = auto()


#: A number of elements, the name of the neighbour that holds that number, or an extent.
Length = int | str | Extent

# These patterns are for names in lower case.
_SIZE = r"(?:len(?:gth)?|size?|sz|count|cnt|num|n|cap(?:acity)?|max|bytes|nbytes|nmemb|nelems?|nitems|l|alloc(?:ated)?)"
_CAPACITY = re.compile(r"cap|alloc|max|siz|sz")
_LENGTH = re.compile(
    rf"{_SIZE}|\w*_{_SIZE}|(?:n|num|len|length|size|count|max)_\w+|\w*(?:len|length|size|count|capacity)\d?|n\d|argc"
)
_TEXT = re.compile(r"(?:\w*_)?(?:str|string|name|path|label|title)\d?")
_END = re.compile(r"(?:\w*_)?(?:end|last|limit|stop)p?")
_OUTPUT = re.compile("out|dst|dest")
_NO_LENGTH = re.compile(
    r"(?:\w*_)?(?:[ijk]|idx|index|pos|position|off|offset|at|start|begin|end|head|tail|from|to|key|value)"
)


def length_of(pointer: Part, neighbours: Sequence[Part], uses: Collection[Use], *, is_parameter: bool) -> Length:
    """`neighbours` are the parameters of its function or the members of its struct, with the pointer among them."""
    numbers = [part for part in neighbours if is_integer(part.type) and not is_character(part.type)]
    if pointer.written_length is not None:
        return _as_written(pointer.written_length, numbers)
    if is_parameter and _is_the_end_of_a_range(pointer, neighbours):
        return Extent.UNKNOWN
    if named_for_it := [number for number in numbers if _is_named_for(number, pointer)]:
        return _preferring_a_capacity(named_for_it)
    target = inner(pointer.type)
    is_indexed = Use.INDEXED in uses or pointer.is_written_as_array
    is_only_dereferenced = is_parameter and set(uses) - {Use.FILLED, Use.READ_AS_STRING} == {Use.DEREFERENCED}
    if not is_indexed and (sort_of(target) in (*RECORDS, Sort.POINTER) or is_only_dereferenced):
        return 1
    by_itself = _by_itself(pointer, uses, is_indexed=is_indexed)
    other_pointers = [part for part in neighbours if part is not pointer and sort_of(part.type) is Sort.POINTER]
    unclaimed = [number for number in numbers if not any(_is_named_for(number, other) for other in other_pointers)]
    if is_parameter:
        return _of_a_parameter(pointer, neighbours, unclaimed, uses, by_itself)
    return _of_a_member(pointer, unclaimed, uses, by_itself)


def _as_written(length: int | str, numbers: Sequence[Part]) -> Length:
    """For a parameter such as `int a[4]` or `int a[n]`."""
    is_known = length > 0 if isinstance(length, int) else any(number.name == length for number in numbers)
    return length if is_known else Extent.UNKNOWN


def _by_itself(pointer: Part, uses: Collection[Use], *, is_indexed: bool) -> Length:
    """Its length if no neighbour holds one."""
    target = inner(pointer.type)
    element = bare(target)
    name = pointer.name.lower()
    if element.sort is Sort.VOID and Use.CAST in uses:
        return Extent.UNKNOWN
    if element.sort not in NUMBERS:
        return 1
    if not element.name.endswith("char"):
        return Extent.MANY if is_indexed else 1
    if Use.READ_AS_STRING in uses or _TEXT.fullmatch(name):
        return Extent.STRING
    if not is_constant(target) and (Use.FILLED in uses or _OUTPUT.search(name)):
        return Extent.MANY
    if is_character(target):
        return Extent.STRING
    return Extent.MANY if is_indexed or Use.PASSED in uses else 1


def _of_a_parameter(
    pointer: Part, parameters: Sequence[Part], numbers: Sequence[Part], uses: Collection[Use], by_itself: Length
) -> Length:
    """`numbers` are the parameters that may hold its length."""
    position = parameters.index(pointer)
    before, after = parameters[:position], parameters[position + 1 :]
    if by_itself is Extent.STRING and any(map(_may_be_a_buffer, [*before, *after])):
        # The length may be that of another buffer, as `size` is in `copy(char *dst, const char *src, size_t size)`.
        is_only_read_as_a_string = is_constant(inner(pointer.type)) and Use.READ_AS_STRING in uses
        if is_only_read_as_a_string:
            return Extent.STRING
    lengths = [number for number in numbers if _LENGTH.fullmatch(number.name.lower())]
    if later_lengths := [length for length in lengths if length in after]:
        return later_lengths[0].name
    if after and after[0] in numbers and _may_be_a_size(after[0]):
        return after[0].name
    # A length before a string is more likely that of a buffer before it.
    belongs_to_another = by_itself is Extent.STRING and any(map(_may_be_a_buffer, before))
    return lengths[-1].name if lengths and not belongs_to_another else by_itself


def _of_a_member(pointer: Part, numbers: Sequence[Part], uses: Collection[Use], by_itself: Length) -> Length:
    """`numbers` are the members that may hold its length."""
    if by_itself is Extent.STRING and (Use.READ_AS_STRING in uses or _TEXT.fullmatch(pointer.name.lower())):
        return Extent.STRING
    lengths = [number for number in numbers if _LENGTH.fullmatch(number.name.lower())]
    return _preferring_a_capacity(lengths) if lengths else by_itself


def _is_the_end_of_a_range(pointer: Part, neighbours: Sequence[Part]) -> bool:
    has_a_start = any(part is not pointer and declared(part.type) == declared(pointer.type) for part in neighbours)
    return has_a_start and sort_of(inner(pointer.type)) in NUMBERS and bool(_END.fullmatch(pointer.name.lower()))


def _preferring_a_capacity(lengths: Sequence[Part]) -> str:
    """Of a buffer that is partly used, the capacity says how much is allocated."""
    capacities = [length for length in lengths if _CAPACITY.search(length.name.lower())]
    return capacities[0].name if capacities else lengths[0].name


def _is_named_for(number: Part, pointer: Part) -> bool:
    """As `key_len` and `nkeys` are for `key` and `keys`."""
    if not pointer.name:
        return False
    stem = re.escape(re.sub(r"_?(?:ptr|buf|data)$|_", "", pointer.name.lower()) or pointer.name)
    word = number.name.lower().replace("_", "")
    return re.fullmatch(rf"{stem}(?:ptr|buf|data)?{_SIZE}|{_SIZE}(?:of)?{stem}", word) is not None


def _may_be_a_size(number: Part) -> bool:
    is_size_t = any(layer.name == "size_t" for layer in layers(number.type))
    return is_size_t and not _NO_LENGTH.fullmatch(number.name.lower())


def _may_be_a_buffer(part: Part) -> bool:
    return sort_of(part.type) is Sort.POINTER and sort_of(inner(part.type)) in (*NUMBERS, Sort.VOID)
