"""How many elements a pointer stands for, going by the names around it and by how the code uses it.

A *convention* is a length that every C programmer would read from the declaration, as in `(buffer, length)`. A verdict
may rest on one. Anything less is a guess: the buffer then has any length, and the guess only starts the search for a
precondition.
"""

import re
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from verijury.c.frontend.declared import Part, Sort, Spelled
from verijury.c.harness.survey.records import FOLLOWED, Handling, Use
from verijury.c.harness.types import (
    NUMBERS,
    RECORDS,
    bare,
    declared,
    inner,
    is_byte,
    is_character,
    is_constant,
    is_integer,
    sort_of,
)
from verijury.c.harness.words import CONTEXTS, OF_BYTES, has_word, stem_of


class Shape(Enum):
    ONE = auto()
    #: As many elements as `expression` says.
    COUNTED = auto()
    STRING = auto()
    UNKNOWN = auto()
    #: It begins a range, or lies in or ends the range that the neighbour `expression` begins.
    START = auto()
    WITHIN = auto()
    END = auto()


class Length(NamedTuple):
    shape: Shape
    #: In C, on the names of its neighbours. For an unknown length it is the likely one, if there is any.
    expression: str = ""
    #: Whether a read beyond the buffer is the code's fault, and whether a write is.
    blames_reads: bool = True
    blames_writes: bool = True
    #: Whether the user has stated it.
    is_given: bool = False
    #: The C for each number in it, if it is more than one number.
    factors: tuple[str, ...] = ()
    #: Whether it is signed, and whether the code expects it to be negative at times.
    may_be_negative: bool = False
    is_sign_tested: bool = False


# These patterns are for names in lower case without underscores.
_SIZE = (
    r"(?:len(?:gth)?|size?|sz|count|cnt|num|n|nb|cap(?:acity)?|max|bytes|nbytes|nmemb|nelems?|nitems|l|alloc(?:ated)?)"
)
_ANY_BUFFER = (
    r"(?:buf|buff|buffer|data|in|input|out|output|src|dst|dest|array|arr|msg|str|text|byte|item|elem|max|total)"
)
_PLAIN_LENGTH = re.compile(rf"{_SIZE}\d?|{_SIZE}(?:in)?bytes|{_ANY_BUFFER}{_SIZE}|{_SIZE}(?:of)?{_ANY_BUFFER}s?|argc")
_LIKELY_LENGTH = re.compile(
    r"\w*(?:len|length|size|sz|count|cnt|capacity|width)\d?|(?:n|num|len|size|count|max|avail)\w+"
)
_CAPACITY = re.compile(r"cap|alloc|max|siz|sz")
_TEXT = re.compile(r"\w*(?:str|string|name|path|label|title|text|fmt|format|pattern|line|url|uri)\d?")
_END = re.compile(r"\w*(?:end|last|limit|lim|stop|max)p?|e|ep")
_START = re.compile(r"\w*(?:begin|beg|start|first)")
_CURSOR = re.compile(r"\w*(?:cur|current|cursor|pos|next)p?")


class Neighbours(NamedTuple):
    """The parameters of a function, or the members of a struct, with what the code does with each."""

    parts: Sequence[Part]
    handlings: Mapping[Part, Handling]
    are_parameters: bool

    def uses(self, part: Part) -> Use:
        return self.handlings[part].uses


def length_of(pointer: Part, element: Spelled, neighbours: Neighbours) -> Length:
    """`element` is the type that it points to, or the one to which it is always cast."""
    uses = neighbours.uses(pointer)
    numbers = [part for part in neighbours.parts if _is_a_count(part, neighbours)]
    if pointer.written_length:
        return _as_written(pointer.written_length, numbers)
    if in_a_range := _place_in_a_range(pointer, neighbours):
        return in_a_range
    if Use.BEHIND in uses and not any(_is_named_for(number, pointer) for number in numbers):
        return Length(Shape.UNKNOWN)
    if not uses & FOLLOWED and not neighbours.are_parameters:
        return Length(Shape.ONE, blames_reads=False, blames_writes=False)
    has_a_count = any(_PLAIN_LENGTH.fullmatch(_plain(number)) or _is_named_for(number, pointer) for number in numbers)
    is_cast = sort_of(element) is Sort.VOID and bool(neighbours.handlings[pointer].casts)
    if is_cast and (size := size_in_bytes(pointer, neighbours)):
        return _counted(size, pointer, neighbours, is_certain=_has_one_buffer(pointer, size, neighbours))
    is_indexed = Use.INDEXED in uses or pointer.is_written_as_array or (Use.SUBSCRIPTED in uses and has_a_count)
    is_a_buffer = is_indexed or (is_byte(element) and (is_constant(element) or Use.DEREFERENCED not in uses))
    named_for_it = [number for number in numbers if _is_named_for(number, pointer)]
    if named_for_it and (is_a_buffer or is_byte(element)):
        return _counted(_preferring_a_capacity(named_for_it), pointer, neighbours)
    if not is_a_buffer:
        return Length(Shape.STRING, blames_writes=False) if _is_text(pointer, element, uses) else Length(Shape.ONE)
    buffers = [part for part in neighbours.parts if part is not pointer and _may_be_a_buffer(part, neighbours)]
    unclaimed = [number for number in numbers if not any(_is_named_for(number, other) for other in buffers)]
    if neighbours.are_parameters:
        paired = _of_a_parameter(pointer, element, neighbours, unclaimed, buffers)
    else:
        paired = _of_a_member(pointer, element, neighbours, unclaimed, buffers)
    return paired or _by_itself(pointer, element, uses, unclaimed)


def size_in_bytes(pointer: Part, neighbours: Neighbours) -> Part | None:
    """The parameter that says how many bytes are there, as for a packet that the code casts to its header."""
    parts = neighbours.parts
    if not neighbours.are_parameters or has_word(pointer.name, CONTEXTS):
        return None
    following = parts[parts.index(pointer) + 1 :][:1]
    counts = [part for part in parts if _is_a_count(part, neighbours) and has_word(part.name, OF_BYTES)]
    return next((count for count in counts if count in following or _is_named_for(count, pointer)), None)


def _plain(part: Part) -> str:
    return "".join(stem_of(part.name)) or part.name.lower()


def _is_a_count(part: Part, neighbours: Neighbours) -> bool:
    """A number, or a parameter such as `size_t *length`, whose value the code reads."""
    if is_integer(part.type):
        return not is_character(part.type)
    if not neighbours.are_parameters or sort_of(part.type) is not Sort.POINTER or not is_integer(inner(part.type)):
        return False
    uses = neighbours.uses(part)
    return not is_byte(inner(part.type)) and Use.READ in uses and Use.INDEXED not in uses


def _value_of(count: Part) -> str:
    return count.name if is_integer(count.type) else f"*{count.name}"


def _counted(count: Part, pointer: Part, neighbours: Neighbours, *, is_certain: bool = True) -> Length:
    """In a struct with further numbers, such as a position, callers may well keep those within the length."""
    if not neighbours.are_parameters:
        is_certain &= Use.NEEDED in neighbours.uses(count)
        others = [part for part in neighbours.parts if part is not count and is_integer(part.type)]
        is_certain &= not any(Use.NEEDED in neighbours.uses(other) and not is_byte(other.type) for other in others)
    uses, element = neighbours.uses(pointer), inner(pointer.type)
    # An array of pointers may end with a null one. Untyped memory may be counted in what it is cast to.
    is_in_other_units = (
        sort_of(element) is Sort.VOID
        and bool(neighbours.handlings[pointer].casts)
        and not has_word(count.name, OF_BYTES)
    )
    is_certain &= is_integer(count.type) and Use.MULTIPLIED not in neighbours.uses(count)
    is_certain &= not is_in_other_units and count.name != "argc"
    # Beside a string, only a length in so many words says that it may lack a terminator.
    is_a_string = is_character(element) and Use.READ_AS_STRING in uses
    may_be_unterminated = not is_a_string or (
        is_constant(element) and _plain(count).endswith(("len", "length", "size"))
    )
    # A member that the code changes counts the elements in use, and there may be room for more.
    may_have_room = Use.CHANGED in neighbours.uses(count) and not _CAPACITY.search(_plain(count))
    expression = _value_of(count)
    if has_word(count.name, frozenset({"bytes", "nbytes"})) and (bare(element).size or 1) > 1:
        expression = f"{expression} / {bare(element).size}"
    return Length(Shape.COUNTED, expression, is_certain and may_be_unterminated, is_certain and not may_have_room)


def _as_written(length: int | str, numbers: Sequence[Part]) -> Length:
    """For a parameter such as `int a[4]` or `int a[n]`."""
    is_known = isinstance(length, int) or any(_value_of(number) == length for number in numbers)
    return Length(Shape.COUNTED, str(length)) if is_known else Length(Shape.UNKNOWN)


def _is_text(pointer: Part, element: Spelled, uses: Use) -> bool:
    if not is_integer(element) or not is_byte(element):
        return False
    is_named_so = _TEXT.fullmatch(_plain(pointer)) is not None
    if is_character(element):
        return Use.READ_AS_STRING in uses or (is_constant(element) and (is_named_so or Use.DEREFERENCED not in uses))
    # To test one of some bytes for 0 does not make them a string, unless the code walks up to that byte.
    return Use.READ_AS_STRING in uses and Use.WALKED in uses


def _by_itself(pointer: Part, element: Spelled, uses: Use, numbers: Sequence[Part]) -> Length:
    """Its length if no convention gives one. How much room a string has beyond its end, nobody knows."""
    likely = [number for number in numbers if _LIKELY_LENGTH.fullmatch(_plain(number))]
    likely.sort(key=lambda number: stem_of(number.name)[-1:] != stem_of(pointer.name)[-1:])
    if _is_text(pointer, element, uses) and (is_character(element) or not likely):
        return Length(Shape.STRING, blames_reads=is_character(element) and not likely, blames_writes=False)
    if is_character(element) and Use.READ in uses and (is_constant(element) or Use.WALKED in uses) and not likely:
        return Length(Shape.STRING, blames_reads=Use.WALKED in uses and not numbers, blames_writes=False)
    if Use.INDEXED not in uses and not pointer.is_written_as_array and sort_of(element) is not Sort.VOID:
        return Length(Shape.ONE) if Use.HANDED not in uses else Length(Shape.UNKNOWN)
    return Length(Shape.UNKNOWN, _value_of(likely[0]) if likely else "")


def _of_a_parameter(
    pointer: Part, element: Spelled, neighbours: Neighbours, numbers: Sequence[Part], buffers: Sequence[Part]
) -> Length | None:
    """`numbers` may hold its length, and `buffers` are the other parameters that may have one."""
    parameters, uses = neighbours.parts, neighbours.uses(pointer)
    position = parameters.index(pointer)
    if _is_text(pointer, element, uses) and is_constant(element) and Use.READ_AS_STRING in uses and buffers:
        # The length may be that of another buffer, as `size` is in `copy(char *dst, const char *src, size_t size)`.
        return None
    plain = [
        number
        for number in numbers
        if _PLAIN_LENGTH.fullmatch(_plain(number)) and not _is_no_length(number, uses, neighbours)
    ]
    following = parameters[position + 1] if position + 1 < len(parameters) else None
    if following and following in numbers and following not in plain and _plain(following).endswith(("len", "length")):
        plain.append(following)
    after = sorted((number for number in plain if parameters.index(number) > position), key=parameters.index)
    if len(after) > 1 and {"size", "sz"} & {_plain(after[0]), _plain(after[1])} and sort_of(element) is Sort.VOID:
        # As for `fread`.
        return Length(Shape.COUNTED, f"{_value_of(after[0])} * {_value_of(after[1])}", False, False)
    count = after[0] if after else plain[-1] if plain else None
    if count is None:
        return None
    low, high = sorted((position, parameters.index(count)))
    sharing = [other for other in buffers if not _has_its_own_count(other, count, neighbours)]
    if not after and (sharing or any(low < parameters.index(other) < high for other in buffers)):
        return None
    # A string with a limit, as for `strnlen`, may be shorter than that. Two buffers may count in different units.
    is_certain = not sharing and (count is following or len(plain) == 1)
    if Use.READ_AS_STRING in uses and is_character(element) and not is_certain:
        return None
    return _counted(count, pointer, neighbours, is_certain=is_certain)


def _is_no_length(number: Part, uses_of_the_buffer: Use, neighbours: Neighbours) -> bool:
    """A number that limits nothing is none if it is divided, as that of a bit is, or if it stands beside a string."""
    uses = neighbours.uses(number)
    if not is_integer(number.type) or Use.LIMITING in uses or Use.NEEDED not in uses:
        return False
    return Use.DIVIDED in uses or Use.READ_AS_STRING | Use.WALKED in uses_of_the_buffer


def _has_one_buffer(pointer: Part, count: Part, neighbours: Neighbours) -> bool:
    """Two buffers with one count may count in different units, as may one with two, such as that of `fread`."""
    others = [part for part in neighbours.parts if part is not pointer and _may_be_a_buffer(part, neighbours)]
    is_shared = any(not _has_its_own_count(other, count, neighbours) for other in others)
    return not is_shared and Use.MULTIPLIED not in neighbours.uses(count)


def _has_its_own_count(buffer: Part, other_than: Part, neighbours: Neighbours) -> bool:
    parts = neighbours.parts
    following = parts[parts.index(buffer) + 1 :][:1]
    numbers = [part for part in parts if part is not other_than and _is_a_count(part, neighbours)]
    is_text = is_constant(inner(buffer.type)) and Use.READ_AS_STRING in neighbours.uses(buffer)
    is_followed_by_one = any(number in following and _LIKELY_LENGTH.fullmatch(_plain(number)) for number in numbers)
    is_followed_by_one |= any(number in following and _PLAIN_LENGTH.fullmatch(_plain(number)) for number in numbers)
    return (
        is_text
        or is_followed_by_one
        or bool(buffer.written_length)
        or any(_is_named_for(number, buffer) for number in numbers)
    )


def _of_a_member(
    pointer: Part, element: Spelled, neighbours: Neighbours, numbers: Sequence[Part], buffers: Sequence[Part]
) -> Length | None:
    if is_character(element) and _TEXT.fullmatch(_plain(pointer)) and Use.READ_AS_STRING in neighbours.uses(pointer):
        return None
    plain = [number for number in numbers if _PLAIN_LENGTH.fullmatch(_plain(number))]
    return _counted(_preferring_a_capacity(plain), pointer, neighbours, is_certain=not buffers) if plain else None


def _place_in_a_range(pointer: Part, neighbours: Neighbours) -> Length | None:
    """Pointers of one type form a range if the last is named as an end, or if the code orders them."""
    element = _element_of_a_cursor(pointer, neighbours)
    alike = [part for part in neighbours.parts if element and _element_of_a_cursor(part, neighbours) == element]
    ends = [part for part in alike if _END.fullmatch(_plain(part)) and not _is_indirect(part, neighbours)]
    for end in ends or alike[1:][-1:]:
        compared = [part for part in alike if part is not end and _are_compared(part, end, neighbours)]
        is_buffer = sort_of(inner(end.type)) not in RECORDS or any(
            Use.INDEXED in neighbours.uses(part) for part in compared
        )
        if not is_buffer or not compared:
            continue
        # A start that is only ever compared with the cursor belongs to the range too.
        members = [part for part in alike if part not in ends and part is not end]
        members = [
            part
            for part in members
            if any(part is other or _are_compared(part, other, neighbours) for other in compared)
        ]
        if not members:
            continue
        start = min(members, key=lambda part: (bool(_CURSOR.fullmatch(_plain(part))), _is_indirect(part, neighbours)))
        place = f"*{start.name}" if _is_indirect(start, neighbours) else start.name
        # In C a `last` pointer is as often at the last element as behind it.
        is_certain = bool(ends) and "last" not in _plain(end)
        if pointer is start:
            return Length(Shape.START, "", blames_reads=is_certain, blames_writes=is_certain)
        if pointer is end or pointer in members:
            return Length(Shape.END if pointer is end else Shape.WITHIN, place)
    return None


def _are_compared(first: Part, second: Part, neighbours: Neighbours) -> bool:
    handlings = neighbours.handlings
    if _START.fullmatch(_plain(first)) and _END.fullmatch(_plain(second)) and sort_of(inner(first.type)) in NUMBERS:
        return True
    return second.name in handlings[first].compared_with or first.name in handlings[second].compared_with


def _is_indirect(part: Part, neighbours: Neighbours) -> bool:
    """As `const char **cursor`, which the function advances."""
    is_to_a_pointer = sort_of(inner(part.type)) is Sort.POINTER
    return neighbours.are_parameters and is_to_a_pointer and Use.INDEXED not in neighbours.uses(part)


def _element_of_a_cursor(part: Part, neighbours: Neighbours) -> str | None:
    if sort_of(part.type) is not Sort.POINTER or not (neighbours.are_parameters or Use.NEEDED in neighbours.uses(part)):
        return None
    element = inner(inner(part.type)) if _is_indirect(part, neighbours) else inner(part.type)
    return None if sort_of(element) is Sort.FUNCTION else declared(bare(element)) or declared(element)


def _preferring_a_capacity(lengths: Sequence[Part]) -> Part:
    """Of a buffer that is partly used, the capacity says how much is allocated."""
    return next((length for length in lengths if _CAPACITY.search(_plain(length))), lengths[0])


def _is_named_for(number: Part, pointer: Part) -> bool:
    """As `key_len` and `nkeys` are for `key` and `keys`."""
    if not pointer.name:
        return False
    stem = re.escape(re.sub(r"(?<=.)(?:buf|buffer|data)$", "", _plain(pointer)).removesuffix("s") or _plain(pointer))
    return (
        re.fullmatch(rf"{stem}s?(?:buf|buffer|data)?(?:max)?{_SIZE}|{_SIZE}(?:of)?{stem}s?", _plain(number)) is not None
    )


def _may_be_a_buffer(part: Part, neighbours: Neighbours) -> bool:
    if sort_of(part.type) is not Sort.POINTER:
        return False
    uses = neighbours.uses(part)
    is_passed_on = is_byte(inner(part.type)) and sort_of(inner(part.type)) is not Sort.VOID and Use.HANDED in uses
    return Use.INDEXED in uses or is_passed_on
