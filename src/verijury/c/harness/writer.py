"""The statements that make arbitrary values, each with a way to read its value back from a run's inputs.

A *place* is the C expression for an object, such as `r->data[i_1]`. Its *path* is how the user and the messages name
it, such as `r.data[]`. The *prefix* of a member is what stands before its name in its place.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Literal, Protocol

from verijury.c.analysis.library import ASSUME, BUFFER, BYTES, NONDET
from verijury.c.frontend.declared import Part, Sort, Spelled, Use
from verijury.c.harness.lengths import Extent, Length, length_of
from verijury.c.harness.types import (
    NUMBERS,
    RECORDS,
    bare,
    declared,
    inner,
    is_character,
    is_constant,
    is_integer,
    sort_of,
)
from verijury.c.harness.values import UNKNOWN_VALUE, Reader, Reading, always, as_list, as_string
from verijury.core.evidence import Argument
from verijury.core.verdict import Reason, Undecided

#: A longer array of plain data is left uninitialised, which is as arbitrary and needs no loop.
FILL_LIMIT = 64
#: A chain of structs of one type has at most this many.
CHAIN_LIMIT = 3
_LINE_LIMIT = 3_000
#: By their sizes in bytes.
_INTEGERS = {1: "char", 2: "short", 4: "int", 8: "long long"}
_BYTE = Spelled(Sort.INTEGER, "unsigned char", size=1)
_UNSIGNED = Spelled(Sort.INTEGER, "unsigned", size=4)
_BOOL = Spelled(Sort.BOOL, "_Bool", size=1)
_SIMPLE_DEREFERENCE = re.compile(r"\*(?P<pointer>[\w.>\[\]-]+)")
#: A number of elements, the place or path that holds that number, or a string.
Count = int | str | Literal[Extent.STRING]


class UsesOf(Protocol):
    """Says how the code uses a pointer."""

    def __call__(self, pointer: Part, *, is_parameter: bool) -> Collection[Use]: ...


class Writer:
    """`given` has the lengths that the user has chosen, by path. `named` has every name in the code."""

    def __init__(self, longest: int, given: Mapping[str, Length], uses_of: UsesOf, named: Collection[str]) -> None:
        #: The body of `main`.
        self.lines: list[str] = []
        #: The declarations that the body needs, as an ordered set.
        self.declarations: dict[str, None] = {}
        #: Each pointer's length, by its path.
        self.lengths: dict[str, Count] = {}
        #: The values that could not be made.
        self.gaps: list[str] = []
        #: Further bounds for the user, as an ordered set.
        self.remarks: dict[str, None] = {}
        #: The number of rounds of the longest loop.
        self.longest_loop = 0
        self._longest = longest
        self._given = given
        self._uses_of = uses_of
        self._named = named
        self._depth = 1
        self._names_made = 0
        #: The structs and unions whose members are being made, from the outside in.
        self._enclosing: list[Spelled] = []

    def add_line(self, line: str) -> int:
        """Gives its number, counting from 1."""
        self.lines.append("  " * self._depth + line)
        if len(self.lines) > _LINE_LIMIT:
            raise Undecided(Reason.UNSUPPORTED, f"its arguments need a harness of over {_LINE_LIMIT:,} lines")
        return len(self.lines)

    @contextmanager
    def _block(self, head: str) -> Iterator[int]:
        """Gives the line of its head."""
        line = self.add_line(f"{head} {{")
        self._depth += 1
        yield line
        self._depth -= 1
        self.add_line("}")

    @contextmanager
    def _loop(self, count: int | str) -> Iterator[str]:
        """Gives the name of its index."""
        self.longest_loop = max(self.longest_loop, count if isinstance(count, int) else self._longest)
        index = self._new_name("i")
        with self._block(f"for (int {index} = 0; {index} < {count}; {index}++)"):
            yield index

    def _new_name(self, stem: str) -> str:
        self._names_made += 1
        return f"{stem}_{self._names_made}"

    def group(self, parts: Sequence[Part], prefix: str = "", path: str = "") -> Callable[[Reading], list[Argument]]:
        """Parameters or members. Pointers come last, as a length must be known before its buffer is made."""
        pointers = [part for part in parts if sort_of(part.type) is Sort.POINTER or _is_open_array(part.type)]
        lengths = {pointer: self._length(pointer, parts, path) for pointer in pointers}
        readers: dict[Part, Reader] = {}
        for part in parts:
            if part in pointers:
                continue
            if not part.name:
                # The members of an anonymous struct or union count as members of the enclosing one.
                readers[part] = self._record(prefix, bare(part.type), path)
                continue
            readers[part] = self._value(prefix + part.name, part.type, path + part.name, part.width)
            if part.name in lengths.values():
                self._assume_is_a_length(prefix + part.name, part.type)
        for pointer, length in lengths.items():
            if isinstance(length, str):
                length = prefix + length
            readers[pointer] = self._pointer(prefix + pointer.name, pointer.type, path + pointer.name, length)

        def read(reading: Reading) -> list[Argument]:
            # In the order in which they were made, so that a length is read before its buffer.
            values = {part: reader(reading) for part, reader in readers.items()}
            return [Argument(part.name, values[part]) for part in parts]

        return read

    def _length(self, pointer: Part, neighbours: Sequence[Part], path: str) -> Length:
        length = self._given.get(path + pointer.name, self._given.get(pointer.name))
        if length is None:
            is_parameter = not self._enclosing
            uses = self._uses_of(pointer, is_parameter=is_parameter)
            length = length_of(pointer, neighbours, uses, is_parameter=is_parameter)
        if isinstance(length, str) and not any(part.name == length and is_integer(part.type) for part in neighbours):
            raise Undecided(Reason.UNSUPPORTED, f"{path}{pointer.name} has no whole number {length} beside it")
        return length

    def _assume_is_a_length(self, place: str, type: Spelled) -> None:
        not_negative = f"{place} >= 0 && " if bare(type).is_signed else ""
        self.add_line(f"{ASSUME}({not_negative}{place} <= {self._longest});")

    def _value(self, place: str, type: Spelled, path: str, width: int | None = None) -> Reader:
        """Only a bit-field has a `width`. A pointer that gets here has no neighbours, as in an array."""
        bare_type = bare(type)
        if bare_type.sort is Sort.ARRAY:
            return self._elements(place, inner(type), path, bare_type.count or 0)
        if bare_type.sort is Sort.POINTER:
            usual = Extent.STRING if is_character(inner(type)) else 1
            return self._pointer(place, type, path, self._given.get(path) or usual)
        if is_constant(type) and declared(type) in ("struct", "union"):
            return self._gap(path, "a constant of a type without a name")
        # A bit-field has no address.
        target = _writable(place, type) if width is None else place
        if bare_type.sort in RECORDS:
            return self._record(_prefix_of_members(target), bare_type, f"{path}.")
        call = self._input_call(bare_type)
        if call is None:
            return self._gap(path, f"of type {bare_type.name}")
        line = self.add_line(f"{target} = {call};")
        constants = self._assume_is_a_constant(place, bare_type) if bare_type.constants else {}
        return lambda reading: reading.number(line, place, width, constants)

    def _assume_is_a_constant(self, place: str, enumeration: Spelled) -> dict[int, str]:
        """Gives the constants by their values in 32 bits. Of several with one value, the first stands for all."""
        constants = {value % 2**32: name for name, value in reversed(enumeration.constants.items())}
        choices = " || ".join(f"{place} == {name}" for name in reversed(constants.values()))
        self.add_line(f"{ASSUME}({choices});")
        self.remarks["an enumeration holds one of its constants"] = None
        return constants

    def _input_call(self, number: Spelled) -> str | None:
        """The call that gives any value of the type, if there is one."""
        if number.sort is Sort.ENUM and number.inner:
            number = bare(number.inner)
        if number.sort not in NUMBERS or number.size not in _INTEGERS:
            return None
        if number.sort is Sort.INTEGER:
            result = _INTEGERS[number.size] if number.is_signed else f"unsigned {_INTEGERS[number.size]}"
            suffix = result.replace("unsigned ", "u").replace(" ", "")
        elif number.sort is Sort.BOOL:
            result, suffix = "_Bool", "bool"
        else:
            result = suffix = number.name
        self.declarations[f"{result} {NONDET}{suffix}(void);"] = None
        return f"{NONDET}{suffix}()"

    def _record(self, prefix: str, record: Spelled, path: str) -> Reader:
        if record.sort is Sort.UNION:
            return self._union(prefix, record, path)
        return self._members(prefix, record, record.parts, path)

    def _union(self, prefix: str, union: Spelled, path: str) -> Reader:
        """It gets any bytes: through an integer that fills it, or else one by one."""
        if _has_pointers(union):
            return self._gap(path.rstrip("."), "a union with a pointer")
        for member in union.parts:
            if is_integer(member.type) and member.width is None and bare(member.type).size == union.size:
                return self._members(prefix, union, [member], path)
        if union.parts and union.parts[0].name:
            return self._elements(f"((unsigned char *) &{prefix}{union.parts[0].name})", _BYTE, path, union.size or 0)
        return self._gap(path.rstrip("."), "a union that begins with a member without a name")

    def _members(self, prefix: str, record: Spelled, members: Sequence[Part], path: str) -> Reader:
        self._enclosing.append(record)
        read = self.group(members, prefix, path)
        self._enclosing.pop()
        return lambda reading: as_list([_designated(member) for member in read(reading)])

    def _pointer(self, place: str, type: Spelled, path: str, length: Length) -> Reader:
        """A `length` that is a name is the place of a number."""
        if _is_open_array(type):
            return self._gap(path, "an array without a size")
        if length is Extent.UNKNOWN:
            return self._gap(path, "a pointer to what cannot be told from the code")
        count: Count = self._longest if length is Extent.MANY else length
        target = _writable(place, type)
        element = inner(type)
        bare_element = bare(element)
        if bare_element.sort is Sort.FUNCTION:
            return self._callback(target, bare_element, path)
        if _is_opaque(bare_element) or _is_open_array(bare_element):
            return self._gap(path, f"a pointer to {declared(element)}, whose content is not known")
        if bare_element in self._enclosing:
            return self._link_of_a_chain(place, target, element, path)
        if bare_element.sort is Sort.VOID:
            place = f"((unsigned char *) {place})"
            element = _BYTE
            if count == 1 and path not in self._given:
                count = self._longest
        elif is_constant(element) and _is_a_member(place):
            # The elements are written through a pointer without `const`.
            place = f"(({declared(element, '*')}) {place})"
            if bare_element.name:
                element = bare_element
        self.lengths[path] = _path_of_neighbour(count, path) if isinstance(count, str) else count
        return self._allocated(place, target, element, path, count)

    def _link_of_a_chain(self, place: str, target: str, element: Spelled, path: str) -> Reader:
        """A pointer to a struct that it is in is null, or leads to a further one."""
        self.remarks[f"a chain of {declared(element)} has at most {CHAIN_LIMIT}, and no cycle"] = None
        self.add_line(f"{target} = 0;")
        record = bare(element)
        # A struct with many pointers gets one link less, as the harness grows with a power of their number.
        has_many_pointers = sum(sort_of(member.type) is Sort.POINTER for member in record.parts) > 2
        limit = CHAIN_LIMIT - 1 if has_many_pointers else CHAIN_LIMIT
        if self._enclosing.count(record) >= limit:
            return always("NULL")
        with self._block(f"if ({self._input_call(_BOOL)})") as line:
            read_further = self._allocated(place, target, element, path, count=1)
        return lambda reading: read_further(reading) if reading.is_true(line) else "NULL"

    def _allocated(self, place: str, target: str, element: Spelled, path: str, count: Count) -> Reader:
        """The pointer is assigned as `target`, and its elements are reached through `place`."""
        allocate = _allocator(element, count)
        self.declarations[f"void *{allocate}(unsigned long size);"] = None
        if count is Extent.STRING:
            return self._string(place, target, bare(element), path, allocate)
        size = f"sizeof({declared(element)})" if bare(element).name else f"sizeof(*{place})"
        if count != 1:
            self.add_line(f"{target} = {allocate}({count} * {size});")
            return self._elements(place, element, path, count)
        self.add_line(f"{target} = {allocate}({size});")
        read = self._value(f"*{place}", element, path if sort_of(element) in RECORDS else f"{path}[]")
        return lambda reading: _pointer_to(read(reading))

    def _string(self, place: str, target: str, character: Spelled, path: str, allocate: str) -> Reader:
        length = self._new_name("length")
        line = self.add_line(f"unsigned {length} = {self._input_call(_UNSIGNED)};")
        self.add_line(f"{ASSUME}({length} <= {self._longest});")
        self.add_line(f"{target} = {allocate}({length} + 1);")
        string = _as_operand(place)
        with self._loop(length) as index:
            read = self._value(f"{string}[{index}]", character, f"{path}[]")
            self.add_line(f"{ASSUME}({string}[{index}] != 0);")
        self.add_line(f"{string}[{length}] = 0;")
        return lambda reading: as_string([read(reading) for _ in range(reading.count(line))])

    def _elements(self, place: str, element: Spelled, path: str, count: int | str) -> Reader:
        if isinstance(count, int) and count > FILL_LIMIT and _is_plain(element):
            self.add_line(f"/* {place} is left uninitialised, which stands for any content. */")
            return always("{...}")
        with self._loop(count) as index:
            read_element = self._value(f"{_as_operand(place)}[{index}]", element, f"{path}[]")

        def read(reading: Reading) -> str:
            rounds = count if isinstance(count, int) else reading.counts[count]
            return as_list([read_element(reading) for _ in range(rounds)])

        return read

    def _callback(self, target: str, function: Spelled, path: str) -> Reader:
        result = bare(inner(function))
        if _is_like_malloc(function):
            self.declarations["void *malloc(__SIZE_TYPE__);"] = None
            body = "{ return malloc(p0); }"
            effect = "allocates as malloc does"
        elif result.sort is Sort.VOID:
            body = "{ }"
            effect = "changes nothing"
        elif call := self._input_call(result):
            body = f"{{ return {call}; }}"
            effect = "changes nothing, and returns any value"
        else:
            return self._gap(path, "a function that returns more than a number")
        name = self._new_name("callback")
        self.declarations[f"static {declared(function, name)} {body}"] = None
        self.add_line(f"{target} = {name};")
        self.remarks[f"{path} {effect}"] = None
        return always(name)

    def _gap(self, path: str, what: str) -> Reader:
        """A value that cannot be made. It is not missed if it is within a member that the code never names."""
        if all(member in self._named for member in re.findall(r"\.(\w+)", path)):
            self.add_line(f'#error "Give {path} a value: it is {what}"')
            self.gaps.append(f"{path} is {what}")
        return always(UNKNOWN_VALUE)


def _is_a_member(place: str) -> bool:
    return "." in place or "->" in place


def _writable(place: str, type: Spelled) -> str:
    """The harness declares its own variables without `const`, but cannot so declare a member."""
    return f"*({declared(type, '*')}) &{place}" if _is_a_member(place) and is_constant(type) else place


def _as_operand(place: str) -> str:
    """For `[]` and `.`, which bind more tightly than `*`."""
    return f"({place})" if place.startswith("*") else place


def _prefix_of_members(record: str) -> str:
    if dereference := _SIMPLE_DEREFERENCE.fullmatch(record):
        return f"{dereference['pointer']}->"
    return f"{_as_operand(record)}."


def _path_of_neighbour(place: str, path: str) -> str:
    """The path of the number at `place`, which is beside the pointer at `path`."""
    record, dot, _ = path.rpartition(".")
    name = re.split(r"\.|->", place)[-1]
    return record + dot + name


def _designated(member: Argument) -> str:
    """The members of an anonymous struct or union lose their braces."""
    return f".{member.name} = {member.value}" if member.name else member.value[1:-1]


def _pointer_to(value: str) -> str:
    return f"&{value}" if value.startswith("{") else as_list([value])


def _allocator(element: Spelled, count: Count) -> str:
    """Only a buffer of bytes may have any alignment."""
    is_a_buffer_of_bytes = count != 1 and is_integer(element) and bare(element).size == 1
    # A `void *` without a length beside it is more likely an object of the caller's than a buffer.
    is_an_object = element is _BYTE and isinstance(count, int)
    return BYTES if is_a_buffer_of_bytes and not is_an_object else BUFFER


def _is_like_malloc(function: Spelled) -> bool:
    result = inner(function)
    returns_void_pointer = sort_of(result) is Sort.POINTER and sort_of(inner(result)) is Sort.VOID
    return returns_void_pointer and len(function.parts) == 1 and is_integer(function.parts[0].type)


def _is_open_array(type: Spelled) -> bool:
    return sort_of(type) is Sort.ARRAY and not bare(type).count


def _is_opaque(type: Spelled) -> bool:
    """Only the C library may make a `FILE` or a `va_list`, although its headers show their members."""
    return type.sort in (*RECORDS, Sort.ENUM) and (type.size is None or type.name in ("_IO_FILE", "__va_list_tag"))


def _has_pointers(type: Spelled) -> bool:
    if sort_of(type) is Sort.ARRAY:
        return _has_pointers(inner(type))
    return sort_of(type) is Sort.POINTER or any(_has_pointers(member.type) for member in bare(type).parts)


def _is_plain(type: Spelled) -> bool:
    """Whether any bytes are a value that a harness may give it."""
    if sort_of(type) is Sort.ARRAY:
        return _is_plain(inner(type))
    if sort_of(type) in RECORDS:
        return all(_is_plain(member.type) for member in bare(type).parts)
    return sort_of(type) in (Sort.INTEGER, Sort.FLOAT, Sort.OTHER)
