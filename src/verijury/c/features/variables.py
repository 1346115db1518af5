"""The variables that a program declares, by type and scope.

The patterns are for shapes, whose letters `shapes.py` explains.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from verijury.c.features.shapes import Code, Letters, integer

_SCALARS = ("bool", "char", "short", "int", "long", "float", "enum")
_ELEMENTS = ("char", "int", "float", "aggregate", "pointer")
#: For each form of type, the bases that have features of their own.
_COUNTED_BASES = {
    "scalar": _SCALARS,
    "aggregate": ("struct", "union"),
    "array": _ELEMENTS,
    "pointer": (*_ELEMENTS, "void", "function"),
}
_BASES = {"_Bool": "bool", "char": "char", "short": "short", "long": "long", "void": "void"}
_FLOATING = re.compile(r"(?i)float|double")
#: What arrays hold and pointers point to is told apart less finely.
_COARSE = {"bool": "int", "short": "int", "long": "int", "enum": "int", "struct": "aggregate", "union": "aggregate"}
_LETTERS = {"float": "f", "struct": "s", "union": "s"}
#: A specifier at the start of a statement or of the head of a `for`.
_START_OF_DECLARATION = re.compile(r"[TQU](?:(?<=[;{}:].)|(?<=R\(.))")
_ENUMERATION_CONSTANT = re.compile(r"[{,]n")
#: As in `*a[`, `(*f)(` or `f(`.
_DECLARATOR = re.compile(r"(?P<stars>[*Q]*)(?P<opened>\([(*Q]*)?(?P<name>[a-zFXYT])?(?P<closed>\)*)(?P<suffix>[\[(]?)")
_SEPARATOR = re.compile(r"[,;(\[{)\]}]")
_SEPARATOR_OR_INITIALISER = re.compile(r"[=,;(\[{)\]}]")
_Form = Literal["scalar", "aggregate", "pointer", "array", "function"]


class Type(NamedTuple):
    form: _Form
    #: Which scalar or aggregate it is, or what it holds or points to.
    base: str
    is_unsigned: bool = False

    def derived(self, form: _Form) -> "Type":
        """An array of this type, or a pointer to it."""
        if self.form == "array":
            base = self.base
        elif self.form in ("scalar", "aggregate"):
            base = _COARSE.get(self.base, self.base)
        else:
            base = self.form
        return Type(form, base, self.is_unsigned)

    @property
    def letter(self) -> str:
        """In a shape."""
        if self.form == "pointer":
            return "p"
        return "a" if self.form == "array" else _LETTERS.get(self.base, "v")


_INT = Type("scalar", "int")
_FUNCTION = Type("function", "function")
_FUNCTION_POINTER = Type("pointer", "function")


class Locals(NamedTuple):
    """What a function declares."""

    #: Those of its parameters and local variables.
    letters: dict[str, str]
    parameters: int
    #: The spans of the declarations in its body, without their initialisers.
    heads: list[tuple[int, int]]


class Variables:
    """Reads a program's items in order."""

    def __init__(self, letters: Letters) -> None:
        self.longest_array = 0
        self._letters = letters
        self._typedefs: dict[str, Type] = {}
        self._by_scope_and_type: Counter[tuple[str, Type]] = Counter()
        self._variable_length_arrays = 0
        self._multidimensional_arrays = 0
        self._globals: set[str] = set()
        #: The spans of the declarations since the start of the last body, without their initialisers.
        self._heads: list[tuple[int, int]] = []

    def read_global(self, code: Code) -> None:
        for name, type in self._declared(code, 0):
            if name not in self._globals:
                self._globals.add(name)
                self._by_scope_and_type["global", type] += 1
                self._letters[name] = type.letter

    def read_function(self, code: Code, name: str, body: int) -> Locals:
        """`body` is the position of its opening brace."""
        letters = {}
        for parameter, type in self._parameters(code, name, body):
            self._by_scope_and_type["parameter", type] += 1
            letters[parameter] = type.letter
        parameters = len(letters)
        self._heads = []
        # What looks like a declaration within the last head declares the members of a struct.
        end_of_last_head = 0
        for declaration in _START_OF_DECLARATION.finditer(code.shape, body):
            if declaration.start() >= end_of_last_head:
                for variable, type in self._declared(code, declaration.start()):
                    self._by_scope_and_type["local", type] += 1
                    letters[variable] = type.letter
                _, end_of_last_head = self._heads[-1]
        return Locals(letters, parameters, self._heads)

    def totals(self) -> dict[str, int]:
        """By the names of the features."""
        counts: Counter[str] = Counter()
        for (scope, type), count in self._by_scope_and_type.items():
            counts[f"{scope}.all"] += count
            counts[f"{scope}.{type.form}"] += count
            counts[f"{scope}.{type.form}.{type.base}"] += count
            if type.is_unsigned:
                counts[f"{scope}.unsigned"] += count
        totals = {name: counts[name] for name in _feature_names()}
        totals["arrays.variable_length"] = self._variable_length_arrays
        totals["arrays.multidimensional"] = self._multidimensional_arrays
        return totals

    def _parameters(self, code: Code, name: str, body: int) -> Iterator[tuple[str, Type]]:
        opening = code.shape.find("(", code.tokens.index(name) if name in code.tokens else 0, body)
        if opening < 0:
            return
        position = opening + 1
        closing = code.after(opening) - 1
        while position < closing:
            for parameter, type in self._declared(code, position, only_first=True):
                yield parameter, type._replace(form="pointer") if type.form == "array" else type
            position = _next_outside_brackets(code, position, _SEPARATOR) + 1

    def _specifiers(self, code: Code, position: int) -> tuple[Type, int]:
        """The type that the specifiers at the position give, and the position after them."""
        tokens, shape, _ = code
        type = _INT
        has_a_type = is_unsigned = False
        while position < len(shape) and shape[position] in "TQU":
            word = tokens[position]
            if word in self._typedefs and has_a_type:
                # The name of a typedef is being declared again.
                break
            if shape[position] == "U":
                type = Type("scalar" if word == "enum" else "aggregate", word)
                position = self._pass_tag_and_members(code, position)
            else:
                if word in self._typedefs:
                    type = self._typedefs[word]
                elif type.base != "float" and (word in _BASES or _FLOATING.search(word)):
                    type = Type("scalar", _BASES.get(word, "float"))
                position += 1
            if self._letters[word] != "Q":
                has_a_type = True
            if word == "unsigned":
                is_unsigned = True
        if is_unsigned:
            type = type._replace(is_unsigned=True)
        return type, position

    def _pass_tag_and_members(self, code: Code, keyword: int) -> int:
        """The position after a specifier that begins with `struct`, `union` or `enum`."""
        has_a_tag = not code.shape.startswith("{", keyword + 1)
        position = keyword + 2 if has_a_tag else keyword + 1
        if not code.shape.startswith("{", position):
            return position
        end = code.after(position)
        if code.tokens[keyword] == "enum":
            # From here on, its constants count as integers of one digit.
            for constant in _ENUMERATION_CONSTANT.finditer(code.shape, position - 1, end):
                self._letters[code.tokens[constant.end() - 1]] = "1"
        return end

    def _declared(self, code: Code, start: int, *, only_first: bool = False) -> Iterator[tuple[str, Type]]:
        """The variables of the declaration at `start`. A typedef is remembered instead."""
        tokens, shape, _ = code
        specified, position = self._specifiers(code, start)
        is_typedef = "typedef" in tokens[start:position]
        while declarator := _DECLARATOR.match(shape, position):
            type = self._type_of(code, declarator, specified)
            if declarator["name"]:
                name = tokens[declarator.start("name")]
                if is_typedef:
                    self._typedefs[name] = type
                    self._letters[name] = "T"
                elif type.form != "function":
                    yield name, type
            end = _next_outside_brackets(code, position, _SEPARATOR_OR_INITIALISER)
            self._heads.append((start, end))
            if shape.startswith("=", end):
                end = _next_outside_brackets(code, end, _SEPARATOR)
            if only_first or not shape.startswith(",", end):
                return
            start = position = end + 1

    def _type_of(self, code: Code, declarator: re.Match[str], specified: Type) -> Type:
        stars, opened, _, closed, suffix = declarator.groups("")
        type = specified
        if stars:
            # A third star changes nothing: the type is a pointer to a pointer.
            for _ in range(min(stars.count("*"), 2)):
                type = type.derived("pointer")
        if closed and "*" in opened:
            return _FUNCTION_POINTER if suffix == "(" else type.derived("pointer")
        if suffix == "[":
            self._count_array(code, declarator.start("suffix"))
            element = _FUNCTION_POINTER if "*" in opened else type
            return element.derived("array")
        return _FUNCTION if suffix else type

    def _count_array(self, code: Code, opening: int) -> None:
        end = code.after(opening)
        brackets = code.shape[opening:end]
        if "n" in brackets or "v" in brackets:
            self._variable_length_arrays += 1
        if code.shape.startswith("[", end):
            self._multidimensional_arrays += 1
        has_one_token = end == opening + 3
        if has_one_token:
            self.longest_array = max(self.longest_array, integer(code.tokens[opening + 1]) or 0)


def _feature_names() -> Iterator[str]:
    """Parameters are not counted by their bases, and an array among them is a pointer."""
    for scope in ("global", "local"):
        yield from (f"{scope}.all", f"{scope}.unsigned")
        for form, bases in _COUNTED_BASES.items():
            yield f"{scope}.{form}"
            yield from (f"{scope}.{form}.{base}" for base in bases)
    yield from (f"parameter.{name}" for name in ("all", "unsigned", "scalar", "aggregate", "pointer"))


def _next_outside_brackets(code: Code, position: int, wanted: re.Pattern[str]) -> int:
    """The position of the next match that is no opening bracket. `wanted` must match all brackets."""
    while (match := wanted.search(code.shape, position)) and match[0] in "([{":
        position = code.after(match.start())
    return match.start() if match else len(code.shape)
