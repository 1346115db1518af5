"""The variables that a program declares, by type and scope."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from verijury.c.features.shapes import Code, Letters, integer

SCOPES = ("global", "local", "parameter")
SCALARS = ("bool", "char", "short", "int", "long", "float", "enum")
ELEMENTS = ("char", "int", "float", "aggregate", "pointer")
TARGETS = (*ELEMENTS, "void", "function")
_BASES = {"_Bool": "bool", "char": "char", "short": "short", "long": "long", "void": "void"}
_FLOATING = re.compile(r"(?i)float|double")
_BROAD = {"bool": "int", "short": "int", "long": "int", "enum": "int", "struct": "aggregate", "union": "aggregate"}
_START = re.compile(r"[TQU](?:(?<=[;{}:].)|(?<=R\(.))")
_CONSTANT = re.compile(r"[{,]n")
_DECLARATOR = re.compile(r"([*Q]*)(\([(*Q]*)?([a-zFXYT])?(\)*)([\[(]?)")
_SEPARATOR, _END_OF_HEAD = re.compile(r"[,;(\[{)\]}]"), re.compile(r"[=,;(\[{)\]}]")


class Type(NamedTuple):
    """`form` is scalar, aggregate, pointer, array or function. `base` is what that is of."""

    form: str
    base: str
    unsigned: bool = False

    def within(self, form: str) -> "Type":
        inner = _BROAD.get(self.base, self.base) if self.form in ("scalar", "aggregate") else self.form
        return Type(form, self.base if self.form == "array" else inner, self.unsigned)

    @property
    def letter(self) -> str:
        return self.form[0] if self.form in ("pointer", "array") else _LETTERS.get(self.base, "v")


_LETTERS = {"float": "f", "struct": "s", "union": "s"}
_INT = Type("scalar", "int")


class Variables:
    """Reads a program's items in order. `counts` has what they declare, under the names of features."""

    def __init__(self, letters: Letters) -> None:
        self.counts: Counter[str] = Counter()
        self.longest_array = 0
        self._letters = letters
        self._types: dict[str, Type] = {}
        self._found: Counter[tuple[str, Type]] = Counter()
        self._globals: set[str] = set()
        #: In the last function that was read, the spans of its declarations without their initialisers.
        self.heads: list[tuple[int, int]] = []

    def read_global(self, code: Code) -> None:
        for name, kind in self._declared(code, 0):
            if name not in self._globals:
                self._globals.add(name)
                self._found["global", kind] += 1
                self._letters[name] = kind.letter

    def read_function(self, code: Code, name: str, body: int) -> tuple[dict[str, str], int]:
        """The letters of its variables, and the number of its parameters."""
        opening = code.shape.find("(", code.tokens.index(name) if name in code.tokens else 0, body)
        own, position = {}, opening + 1
        while opening >= 0 and position < code.after(opening) - 1:
            for parameter, kind in self._declared(code, position, only_one=True):
                kind = kind._replace(form="pointer") if kind.form == "array" else kind
                self._found["parameter", kind] += 1
                own[parameter] = kind.letter
            position = _next_separator(code, position) + 1
        parameters, members, self.heads = len(own), 0, []
        for start in _START.finditer(code.shape, body):
            if start.start() >= members:
                for variable, kind in self._declared(code, start.start()):
                    self._found["local", kind] += 1
                    own[variable] = kind.letter
                members = self.heads[-1][1] if self.heads else 0
        return own, parameters

    def totals(self) -> Counter[str]:
        counts = Counter(self.counts)
        for (scope, kind), count in self._found.items():
            counts.update({f"{scope}.all": count, f"{scope}.{kind.form}": count})
            counts[f"{scope}.{kind.form}.{kind.base}"] += count
            counts[f"{scope}.unsigned"] += count * kind.unsigned
        return counts

    def _specifiers(self, code: Code, position: int) -> tuple[Type, int]:
        tokens, shape, _ = code
        kind, is_stated, is_unsigned = _INT, False, False
        while position < len(shape) and shape[position] in "TQU":
            word = tokens[position]
            if word in self._types and is_stated:
                break
            if shape[position] == "U":
                kind = Type("scalar" if word == "enum" else "aggregate", word)
                position += shape[position + 1 : position + 2] != "{"
                if shape.startswith("{", position + 1):
                    constants = _CONSTANT.finditer(shape, position, code.after(position + 1)) if word == "enum" else ()
                    self._letters.update((tokens[found.end() - 1], "1") for found in constants)
                    position = code.after(position + 1) - 1
            elif word in self._types:
                kind = self._types[word]
            elif kind.base != "float" and (word in _BASES or _FLOATING.search(word)):
                kind = Type("scalar", _BASES.get(word, "float"))
            is_stated, is_unsigned = is_stated or self._letters[word] != "Q", is_unsigned or word == "unsigned"
            position += 1
        return kind._replace(unsigned=True) if is_unsigned else kind, position

    def _declared(self, code: Code, start: int, only_one: bool = False) -> Iterator[tuple[str, Type]]:
        """The variables of the declaration at `start`. A typedef is remembered instead."""
        tokens, shape, _ = code
        specified, position = self._specifiers(code, start)
        is_typedef = "typedef" in tokens[start:position]
        while found := _DECLARATOR.match(shape, position):
            stars, inner, name, closed, suffix = found.groups("")
            kind = specified
            for _ in range(min(stars.count("*"), 2)) if stars else ():
                kind = kind.within("pointer")
            if closed and "*" in inner:
                kind = Type("pointer", "function") if suffix == "(" else kind.within("pointer")
            elif suffix == "[":
                kind = (Type("pointer", "function") if "*" in inner else kind).within("array")
                self._measure(code, found.end() - 1)
            elif suffix:
                kind = Type("function", "function")
            if name and is_typedef:
                self._types[tokens[found.start(3)]], self._letters[tokens[found.start(3)]] = kind, "T"
            elif name and kind.form != "function":
                yield tokens[found.start(3)], kind
            self.heads.append((start, end := _next_separator(code, position, _END_OF_HEAD)))
            start = position = (_next_separator(code, end) if shape.startswith("=", end) else end) + 1
            if only_one or shape[position - 1 : position] != ",":
                return

    def _measure(self, code: Code, opening: int) -> None:
        end = code.after(opening)
        self.counts["arrays.variable_length"] += "n" in code.shape[opening:end] or "v" in code.shape[opening:end]
        self.counts["arrays.multidimensional"] += code.shape.startswith("[", end)
        if end == opening + 3:
            self.longest_array = max(self.longest_array, integer(code.tokens[opening + 1]) or 0)


def _next_separator(code: Code, position: int, separator: re.Pattern[str] = _SEPARATOR) -> int:
    """The next comma, semicolon or closing bracket that is outside all brackets."""
    while (found := separator.search(code.shape, position)) and found[0] in "([{":
        position = code.after(found.start())
    return found.start() if found else len(code.shape)
