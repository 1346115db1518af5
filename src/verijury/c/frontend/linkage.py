"""What the front end tells the linker of one file: its top-level items, and what each name in them refers to.

A *name* is that of something at file scope. A tag has its keyword before it, as in `struct node`.
"""

from enum import StrEnum
from typing import Any, NamedTuple

from verijury.c.frontend.protocol import Finding


class Strength(StrEnum):
    """Of a definition with external linkage."""

    STRONG = "strong"
    #: A variable without an initial value, which -fcommon merges with the definitions in other files.
    TENTATIVE = "tentative"
    WEAK = "weak"
    #: A body that the compiler may use in the place of the external definition (C17 6.7.4p7), and one that it must use.
    INLINE = "inline"
    ALWAYS_INLINE = "always inline"


class Definition(NamedTuple):
    """`at` is the offset of its name. Only a variable has a `size`."""

    name: str
    at: int
    strength: Strength
    size: int | None
    #: The edit that takes its body or its initial value away, if it has one: a start, an end and the new text.
    removal: tuple[int, int, str] | None


class Mention(NamedTuple):
    """A word that declares a name or refers to it."""

    start: int
    end: int
    name: str


class Passing(NamedTuple):
    """How a function's result and arguments are passed, as a prototype says, or as a call without one takes it."""

    function: str
    at: int
    result: str
    arguments: list[str]
    is_variadic: bool = False


class Item(NamedTuple):
    """A declaration up to its semicolon, or the definition of a function."""

    start: int
    end: int
    declared: list[str]
    #: The typedef names, tags and enumeration constants to which it gives a meaning.
    types: list[str]
    definitions: list[Definition]
    mentions: list[Mention]
    #: The names that it may refer to in a way that a new name would break, as in the string of an `alias`.
    pinned: list[str]
    #: The words such as `__func__`, each with the name of its function.
    own_names: list[Mention]
    #: The tags that it defines within a function.
    local_tags: list[str]
    #: The sizes and offsets of its structs, which a pragma changes although the words stay.
    layout: list[int]
    prototypes: list[Passing]
    calls_without_prototypes: list[Passing]
    #: Whether it takes effect although nothing names it, as a constructor does.
    is_root: bool
    is_run_by_the_loader: bool
    #: An error outside a function's body, for which clang may have lost a declaration.
    fault: Finding | None


class Span(NamedTuple):
    """Where an item is. It `is_optional` if no file needs it that does not have one of the names which it declares."""

    start: int
    end: int
    declared: list[str]
    is_optional: bool


class Linkage(NamedTuple):
    """`items` are in order. They are the roots, the external definitions, and all that those need."""

    items: list[Item]
    #: The spans of all items, needed or not.
    spans: list[Span]
    #: The names in `items` that have external linkage.
    externals: list[str]
    #: The names in `items` of functions and variables that have internal linkage.
    statics: list[str]
    #: Whether clang found an error or an implicit declaration. Only GCC can then say what the file means by itself.
    is_doubtful: bool


def from_json(answer: list[Any]) -> Linkage:
    linkage = Linkage(*answer)
    items = [_item(Item(*fields)) for fields in linkage.items]
    return linkage._replace(items=items, spans=[Span(*span) for span in linkage.spans])


def _item(item: Item) -> Item:
    definitions = [Definition(*definition) for definition in item.definitions]
    return item._replace(
        definitions=[definition._replace(strength=Strength(definition.strength)) for definition in definitions],
        mentions=[Mention(*mention) for mention in item.mentions],
        own_names=[Mention(*mention) for mention in item.own_names],
        prototypes=[Passing(*passing) for passing in item.prototypes],
        calls_without_prototypes=[Passing(*passing) for passing in item.calls_without_prototypes],
        fault=Finding(*item.fault) if item.fault else None,
    )
