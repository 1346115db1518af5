"""The C for the places that a harness writes."""

import re
from typing import NamedTuple

from verijury.c.frontend.declared import Spelled
from verijury.c.harness.types import declared, is_constant

_SIMPLE_DEREFERENCE = re.compile(r"\*(?P<pointer>[\w.>\[\]-]+)")
_CAST = re.compile(r"\(\([\w ]+\*+\) (?P<pointer>[^()]+)\)")
_NAME = re.compile(r"(?<![\w.])(?<!->)[A-Za-z_]\w*")


class Place(NamedTuple):
    """An object. `shown` is the C by which the user names it, and `written` is that without `const`."""

    shown: str
    written: str

    @property
    def path(self) -> str:
        """As `--length` takes it: `r.data` for `r->data`, and `names[]` for any element of `names`."""
        path = self.shown
        while _CAST.search(path):
            path = _CAST.sub(r"\g<pointer>", path)
        path = re.sub(r"\[\w+\]", "[]", path.replace("->", "."))
        return re.sub(r"\(\*([\w.]+)\)|^\*([\w.]+)$", r"\1\2[]", path)

    @property
    def last_name(self) -> str:
        """That of the variable or member, without any index."""
        return str(re.findall(r"[A-Za-z_$][\w$]*", re.sub(r"\[\w*\]", "", self.shown))[-1])

    @property
    def is_nameable(self) -> bool:
        """Whether it is the same object wherever a precondition names it."""
        return "[" not in self.shown

    def member(self, name: str) -> "Place":
        """The members of an anonymous struct or union count as members of the enclosing one."""
        return Place(*(_prefix_of_members(text) + name for text in self)) if name else self

    def element(self, index: str) -> "Place":
        return Place(*(f"{_as_operand(text)}[{index}]" for text in self))

    def target(self) -> "Place":
        return Place(*(f"*{text}" for text in self))

    def as_pointer_to(self, type: Spelled, *, for_the_user: bool) -> "Place":
        cast = f"(({declared(type, '*')}) {{}})"
        return Place(cast.format(self.shown) if for_the_user else self.shown, cast.format(self.written))

    def writable(self, type: Spelled) -> "Place":
        """The harness declares its own variables without `const`, but cannot so declare a member."""
        if not is_constant(type) or self.written.isidentifier() or self.written.startswith("*(("):
            return self
        return Place(self.shown, f"*({declared(type, '*')}) &{self.written}")


def variable(name: str) -> Place:
    return Place(name, name)


def among(expression: str, places: dict[str, Place]) -> str:
    """With each of these names as the C for its place."""
    return _NAME.sub(lambda name: _as_operand(places[name[0]].shown) if name[0] in places else name[0], expression)


def names_in(expression: str) -> set[str]:
    return set(re.findall(r"[A-Za-z_]\w*", expression))


def parenthesised(expression: str) -> str:
    is_one_operand = " " not in expression and not expression.startswith("*")
    return expression if is_one_operand else f"({expression})"


def _as_operand(place: str) -> str:
    """For `[]` and `.`, which bind more tightly than `*`."""
    return f"({place})" if place.startswith("*") else place


def _prefix_of_members(record: str) -> str:
    if record.startswith("*((") and record.endswith(")"):
        return f"{record[1:]}->"
    if dereference := _SIMPLE_DEREFERENCE.fullmatch(record):
        return f"{dereference['pointer']}->"
    return f"{_as_operand(record)}."
