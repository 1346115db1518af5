"""How many elements a pointer stands for, going by the names around it and by how the code uses it."""

import re
from collections.abc import Collection, Sequence

from verijury.c.frontend.declared import Part, Sort, Spelled, Use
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

STRING, MANY, UNKNOWN = "string", -1, -2
#: A number of elements, the name of the neighbour that holds it, `STRING`, `MANY` for the longest length, or `UNKNOWN`.
Length = int | str
_SIZE = r"(?:len(?:gth)?|size?|sz|count|cnt|num|n|cap(?:acity)?|max|bytes|nbytes|nmemb|nelems?|nitems|l|alloc(?:ated)?)"
_CAPACITY = re.compile(r"cap|alloc|max|siz|sz")
_A_LENGTH = re.compile(
    rf"{_SIZE}|\w*_{_SIZE}|(?:n|num|len|length|size|count|max)_\w+|\w*(?:len|length|size|count|capacity)\d?|n\d|argc"
)
_A_TEXT = re.compile(r"(?:\w*_)?(?:str|string|name|path|label|title)\d?")
_AN_END = re.compile(r"(?:\w*_)?(?:end|last|limit|stop)p?")
_AN_OUTPUT = re.compile("out|dst|dest")
_A_PLACE = re.compile(
    r"(?:\w*_)?(?:[ijk]|idx|index|pos|position|off|offset|at|start|begin|end|head|tail|from|to|key|value)"
)


def length_of(pointer: Part, neighbours: Sequence[Part], uses: Collection[Use], is_parameter: bool) -> Length:
    """`neighbours` are the parameters of its function or the members of its struct."""
    target = inner(pointer.type)
    numbers = [part for part in neighbours if is_integer(part.type) and not is_character(part.type)]
    if (written := pointer.written_length) is not None:
        is_known = written > 0 if isinstance(written, int) else any(number.name == written for number in numbers)
        return written if is_known else UNKNOWN
    if is_parameter and _is_the_end_of_a_range(pointer, neighbours):
        return UNKNOWN
    if own := [number for number in numbers if _is_named_for(number.name, pointer.name)]:
        return _preferring_a_capacity(own)
    is_indexed = Use.INDEXED in uses or pointer.is_written_as_array
    is_only_dereferenced = is_parameter and set(uses) - {Use.FILLED, Use.READ_AS_STRING} == {Use.DEREFERENCED}
    if not is_indexed and (sort_of(target) in (*RECORDS, Sort.POINTER) or is_only_dereferenced):
        return 1
    single = _without_a_length(pointer.name, target, is_indexed, uses)
    others = [part for part in neighbours if part is not pointer and sort_of(part.type) is Sort.POINTER]
    free = [number for number in numbers if not any(_is_named_for(number.name, other.name) for other in others)]
    lengths = [number for number in free if _A_LENGTH.fullmatch(number.name.lower())]
    if is_parameter:
        place = neighbours.index(pointer)
        following = [length for length in lengths if neighbours.index(length) > place]
        unnamed = [number for number in free if number in neighbours[place + 1 : place + 2] and _is_a_size(number)]
        is_first = not any(neighbours.index(other) < place and _may_be_buffer(other) for other in others)
        lengths = following[:1] or unnamed or (lengths[-1:] if is_first or single != STRING else [])
    if not lengths:
        return single
    # The length may be that of another buffer, as `size` is in `copy(char *dst, const char *src, size_t size)`.
    if is_parameter:
        stays_a_string = any(map(_may_be_buffer, others)) and is_constant(target) and Use.READ_AS_STRING in uses
    else:
        stays_a_string = Use.READ_AS_STRING in uses or bool(_A_TEXT.fullmatch(pointer.name.lower()))
    return STRING if single == STRING and stays_a_string else _preferring_a_capacity(lengths)


def _without_a_length(name: str, target: Spelled, is_indexed: bool, uses: Collection[Use]) -> Length:
    element = bare(target)
    if element.sort is Sort.VOID and Use.CAST in uses:
        return UNKNOWN
    if element.sort not in NUMBERS:
        return 1
    if not element.name.endswith("char"):
        return MANY if is_indexed else 1
    if Use.READ_AS_STRING in uses or _A_TEXT.fullmatch(name.lower()):
        return STRING
    if not is_constant(target) and (Use.FILLED in uses or _AN_OUTPUT.search(name.lower())):
        return MANY
    if is_character(target):
        return STRING
    return MANY if is_indexed or Use.PASSED in uses else 1


def _is_the_end_of_a_range(pointer: Part, neighbours: Sequence[Part]) -> bool:
    has_a_start = any(part is not pointer and declared(part.type) == declared(pointer.type) for part in neighbours)
    return has_a_start and sort_of(inner(pointer.type)) in NUMBERS and bool(_AN_END.fullmatch(pointer.name.lower()))


def _preferring_a_capacity(lengths: Sequence[Part]) -> str:
    return max(lengths, key=lambda length: bool(_CAPACITY.search(length.name.lower()))).name


def _is_named_for(length: str, pointer: str) -> bool:
    word = length.lower().replace("_", "")
    stem = re.escape(re.sub(r"_?(?:ptr|buf|data)$|_", "", pointer.lower()) or pointer)
    return bool(pointer and re.fullmatch(rf"{stem}(?:ptr|buf|data)?{_SIZE}|{_SIZE}(?:of)?{stem}", word))


def _is_a_size(number: Part) -> bool:
    return any(layer.name == "size_t" for layer in layers(number.type)) and not _A_PLACE.fullmatch(number.name.lower())


def _may_be_buffer(pointer: Part) -> bool:
    return sort_of(inner(pointer.type)) in (*NUMBERS, Sort.VOID)
