"""The statements that make arbitrary values, each with a way to read its value back from a run's inputs."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

from verijury.c.analysis.library import ASSUME, BUFFER, BYTES, NONDET
from verijury.c.frontend.declared import Part, Sort, Spelled, Use
from verijury.c.harness.lengths import MANY, STRING, UNKNOWN, Length, length_of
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
from verijury.c.harness.values import Reader, Reading, as_list, as_string
from verijury.core.verdict import Reason, Undecided

#: A longer array of plain data is left uninitialised, which is as arbitrary and needs no loop.
FILL_LIMIT = 64
#: A chain of structs of one type has at most so many.
CHAIN_LIMIT = 3
_LINE_LIMIT = 3_000
_INPUTS = {1: "char", 2: "short", 4: "int", 8: "longlong"}
_INPUT_TYPES = {"longlong": "long long", "bool": "_Bool"}
_BYTE = Spelled(Sort.INTEGER, "unsigned char", size=1)
_UNSIGNED = Spelled(Sort.INTEGER, "unsigned", size=4)
_BOOL = Spelled(Sort.BOOL, "_Bool", size=1)


class Writer:
    """`given` has the lengths that the user has chosen, by the path of the pointer.

    `uses` says how the code uses a pointer, and whether that is a parameter. `named` has every name in the code.
    """

    def __init__(
        self,
        longest: int,
        given: Mapping[str, Length],
        uses: Callable[[Part, bool], Collection[Use]],
        named: Collection[str],
    ) -> None:
        self.lines: list[str] = []
        self.heads: dict[str, None] = {}
        #: Each pointer's length, by its path.
        self.lengths: dict[str, Length] = {}
        self.gaps: list[str] = []
        self.remarks: dict[str, None] = {}
        self.loops = 0
        self._longest, self._given, self._uses, self._named = longest, given, uses, named
        self._depth = self._names = 0
        self._within: list[Spelled] = []

    def say(self, line: str) -> int:
        self.lines.append("  " * (self._depth + 1) + line)
        if len(self.lines) > _LINE_LIMIT:
            raise Undecided(Reason.UNSUPPORTED, f"its arguments need a harness of over {_LINE_LIMIT:,} lines")
        return len(self.lines)

    @contextmanager
    def _block(self, head: str) -> Iterator[None]:
        self.say(f"{head} {{")
        self._depth += 1
        yield
        self._depth -= 1
        self.say("}")

    def group(self, parts: Sequence[Part], prefix: str, path: str) -> Callable[[Reading], list[tuple[str, str]]]:
        """Parameters or members. Numbers come first, as a length must be known before its buffer is made."""
        pointers = [part for part in parts if sort_of(part.type) is Sort.POINTER or _is_open_array(part.type)]
        lengths = {pointer: self._length(pointer, parts, path) for pointer in pointers}
        readers: dict[Part, Reader] = {}
        for part in sorted(parts, key=lambda part: part in pointers):
            place = prefix + part.name
            if part in pointers:
                length = lengths[part]
                count = prefix + length if isinstance(length, str) and length != STRING else length
                readers[part] = self.pointer(place, part.type, path + part.name, count)
            elif not part.name:
                readers[part] = self._record(prefix, bare(part.type), path)
            else:
                readers[part] = self.value(place, part.type, path + part.name, part.width)
                if part.name in lengths.values():
                    least = f"{place} >= 0 && " if bare(part.type).is_signed else ""
                    self.say(f"{ASSUME}({least}{place} <= {self._longest});")

        def read(reading: Reading) -> list[tuple[str, str]]:
            values = {part: reader(reading) for part, reader in readers.items()}
            return [(part.name, values[part]) for part in parts]

        return read

    def _length(self, pointer: Part, neighbours: Sequence[Part], path: str) -> Length:
        length = self._given.get(path + pointer.name, self._given.get(pointer.name))
        if length is None:
            is_parameter = not self._within
            length = length_of(pointer, neighbours, self._uses(pointer, is_parameter), is_parameter)
        is_a_name = isinstance(length, str) and length != STRING
        if is_a_name and not any(part.name == length and is_integer(part.type) for part in neighbours):
            raise Undecided(Reason.UNSUPPORTED, f"{path}{pointer.name} has no whole number {length} beside it")
        return self._longest if length == MANY else length

    def value(self, place: str, type_: Spelled, path: str, bits: int | None = None) -> Reader:
        found = bare(type_)
        if found.sort is Sort.ARRAY:
            return self._elements(place, inner(found), path, found.count or 0)
        if found.sort is Sort.POINTER:
            usual: Length = STRING if is_character(inner(found)) else 1
            return self.pointer(place, type_, path, self._given.get(path) or usual)
        if is_constant(type_) and declared(type_) in RECORDS:
            return self._gap(place, path, "a constant of a type without a name")
        target = self._writable(place, type_) if bits is None else place
        if found.sort in RECORDS:
            prefix = f"{target[1:]}->" if re.fullmatch(r"\*[\w.>\[\]-]+", target) else f"{_closed(target)}."
            return self._record(prefix, found, f"{path}.")
        if not (source := self._input(found)):
            return self._gap(place, path, f"of type {found.name}")
        line = self.say(f"{target} = {source};")
        names = {value % 2**32: name for name, value in reversed(found.constants.items())}
        if names:
            self.say(f"{ASSUME}({' || '.join(f'{place} == {name}' for name in reversed(names.values()))});")
            self.remarks["an enumeration holds one of its constants"] = None
        return lambda reading: reading.number(line, place, bits, names)

    def _writable(self, place: str, type_: Spelled) -> str:
        """The harness declares its own variables without `const`, but cannot so declare a member."""
        is_member = "." in place or "->" in place
        return f"*({declared(type_, '*')}) &{place}" if is_member and is_constant(type_) else place

    def _input(self, number: Spelled) -> str | None:
        """The call that gives any value of the type, if there is one."""
        if number.sort is Sort.ENUM and number.inner:
            number = bare(number.inner)
        if number.sort not in NUMBERS or number.size not in _INPUTS:
            return None
        if number.sort is Sort.INTEGER:
            word = _INPUTS[number.size]
            name = word if number.is_signed else f"u{word}"
            result = _INPUT_TYPES.get(word, word) if number.is_signed else f"unsigned {_INPUT_TYPES.get(word, word)}"
        else:
            name = "bool" if number.sort is Sort.BOOL else number.name
            result = _INPUT_TYPES.get(name, name)
        self.heads[f"{result} {NONDET}{name}(void);"] = None
        return f"{NONDET}{name}()"

    def _record(self, prefix: str, record: Spelled, path: str) -> Reader:
        members = record.parts
        if record.sort is Sort.UNION:
            if _has_pointers(record):
                return self._gap(prefix.rstrip(".->"), path.rstrip("."), "a union with a pointer")
            integers = [member for member in members if is_integer(member.type) and member.width is None]
            whole = [member for member in integers if bare(member.type).size == record.size]
            if not whole and members and members[0].name:
                return self._elements(f"((unsigned char *) &{prefix}{members[0].name})", _BYTE, path, record.size or 0)
            if not (members := whole[:1]):
                return self._gap(prefix, path.rstrip("."), "a union that begins with a member without a name")
        self._within.append(record)
        read = self.group(members, prefix, path)
        self._within.pop()
        return lambda reading: (
            "{" + ", ".join(f".{name} = {value}" if name else value[1:-1] for name, value in read(reading)) + "}"
        )

    def pointer(self, place: str, type_: Spelled, path: str, length: Length) -> Reader:
        """`length` is a number, `STRING`, or the place of a number."""
        if _is_open_array(type_):
            return self._gap(place, path, "an array without a size")
        if length == UNKNOWN:
            return self._gap(place, path, "a pointer to what cannot be told from the code")
        element, target = inner(type_), self._writable(place, type_)
        found = bare(element)
        if found.sort is Sort.FUNCTION:
            return self._callback(target, found, path)
        if _is_opaque(found) or _is_open_array(found):
            return self._gap(place, path, f"a pointer to {declared(element)}, whose content is not known")
        if found in self._within:
            self.remarks[f"a chain of {declared(element)} has at most {CHAIN_LIMIT}, and no cycle"] = None
            self.say(f"{target} = 0;")
            # A struct with many pointers gets one link less, as the harness grows with a power of their number.
            is_wide = sum(sort_of(member.type) is Sort.POINTER for member in found.parts) > 2
            if self._within.count(found) >= (CHAIN_LIMIT - 1 if is_wide else CHAIN_LIMIT):
                return lambda reading: "NULL"
            line = len(self.lines) + 1
            with self._block(f"if ({self._input(_BOOL)})"):
                further = self._allocated(place, target, element, path, 1)
            return lambda reading: further(reading) if reading.number(line) == "1" else "NULL"
        if found.sort is Sort.VOID:
            element, length = _BYTE, self._longest if length == 1 and path not in self._given else length
            place = f"((unsigned char *) {place})"
        elif is_constant(element) and ("." in place or "->" in place):
            place, element = f"(({declared(element, '*')}) {place})", bare(element) if found.name else element
        self.lengths[path] = (
            length
            if isinstance(length, int) or length == STRING
            else path.rpartition(".")[0] + "." * ("." in path) + re.split(r"\.|->", length)[-1]
        )
        return self._allocated(place, target, element, path, length)

    def _allocated(self, place: str, target: str, element: Spelled, path: str, length: Length) -> Reader:
        # A `void *` without a length beside it is more likely an object of the caller's than a buffer.
        is_bytes = length != 1 and is_integer(element) and bare(element).size == 1
        allocate = BYTES if is_bytes and (element is not _BYTE or isinstance(length, str)) else BUFFER
        self.heads[f"void *{allocate}(unsigned long size);"] = None
        size = f"sizeof({declared(element)})" if bare(element).name else f"sizeof(*{place})"
        if length == STRING:
            count = self._name("length")
            line = self.say(f"unsigned {count} = {self._input(_UNSIGNED)};")
            self.say(f"{ASSUME}({count} <= {self._longest});")
            self.say(f"{target} = {allocate}({count} + 1);")
            with self._loop(count) as index:
                letter = self.value(f"{_closed(place)}[{index}]", bare(element), f"{path}[]")
                self.say(f"{ASSUME}({_closed(place)}[{index}] != 0);")
            self.say(f"{_closed(place)}[{count}] = 0;")
            return lambda reading: as_string([letter(reading) for _ in range(reading.count(line))])
        self.say(f"{target} = {allocate}({size if length == 1 else f'{length} * {size}'});")
        if length != 1:
            return self._elements(place, element, path, length)
        single = self.value(f"*{place}", element, path if sort_of(element) in RECORDS else f"{path}[]")
        return lambda reading: f"&{value}" if (value := single(reading)).startswith("{") else f"{{{value}}}"

    def _elements(self, place: str, element: Spelled, path: str, length: Length) -> Reader:
        if isinstance(length, int) and length > FILL_LIMIT and _is_plain(element):
            self.say(f"/* {place} is left uninitialised, which stands for any content. */")
            return lambda reading: "{...}"
        with self._loop(length) as index:
            one = self.value(f"{_closed(place)}[{index}]", element, f"{path}[]")
        return lambda reading: as_list(
            [one(reading) for _ in range(length if isinstance(length, int) else reading.counts[length])]
        )

    @contextmanager
    def _loop(self, count: Length) -> Iterator[str]:
        self.loops = max(self.loops, count if isinstance(count, int) else self._longest)
        index = self._name("i")
        with self._block(f"for (int {index} = 0; {index} < {count}; {index}++)"):
            yield index

    def _name(self, stem: str) -> str:
        self._names += 1
        return f"{stem}_{self._names}"

    def _callback(self, target: str, function: Spelled, path: str) -> Reader:
        result = bare(inner(function))
        source = self._input(result)
        takes_a_size = [is_integer(parameter.type) for parameter in function.parts] == [True]
        if result.sort is Sort.POINTER and sort_of(inner(result)) is Sort.VOID and takes_a_size:
            self.heads["void *malloc(__SIZE_TYPE__);"], source = None, "malloc(p0)"
        if result.sort is not Sort.VOID and not source:
            return self._gap(target, path, "a function that returns more than a number")
        name = self._name("callback")
        self.heads[f"static {declared(function, name)} {{ {f'return {source}; ' if source else ''}}}"] = None
        self.say(f"{target} = {name};")
        effect = (
            "allocates as malloc does"
            if source == "malloc(p0)"
            else "changes nothing" + ", and returns any value" * bool(source)
        )
        self.remarks[f"{path} {effect}"] = None
        return lambda reading: name

    def _gap(self, place: str, path: str, what: str) -> Reader:
        if any(member not in self._named for member in re.findall(r"\.(\w+)", path)):
            return lambda reading: "?"
        self.say(f'#error "Give {path} a value: it is {what}"')
        self.gaps.append(f"{path} is {what}")
        return lambda reading: "?"


def _closed(place: str) -> str:
    return f"({place})" if place.startswith("*") else place


def _is_open_array(type_: Spelled) -> bool:
    return sort_of(type_) is Sort.ARRAY and not bare(type_).count


def _is_opaque(type_: Spelled) -> bool:
    """Only the C library may make a `FILE` or a `va_list`, although its headers show their members."""
    return type_.sort in (*RECORDS, Sort.ENUM) and (type_.size is None or type_.name in ("_IO_FILE", "__va_list_tag"))


def _has_pointers(type_: Spelled) -> bool:
    found = bare(type_)
    if found.sort is Sort.ARRAY:
        return _has_pointers(inner(found))
    return found.sort is Sort.POINTER or any(_has_pointers(member.type) for member in found.parts)


def _is_plain(type_: Spelled) -> bool:
    """Whether any bytes are a value that a harness may give it."""
    found = bare(type_)
    if found.sort is Sort.ARRAY:
        return _is_plain(inner(found))
    if found.sort in RECORDS:
        return all(_is_plain(member.type) for member in found.parts)
    return found.sort in (Sort.INTEGER, Sort.FLOAT, Sort.OTHER)
