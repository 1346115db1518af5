"""A program as Viper itself has read it: with types, with its imports, and with its macros expanded.

No spelling can hide a construct from a guard that reads this. `backend/syntax.py` writes it as JSON in the JVM.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from verijury.contracts.listing import Place
from verijury.contracts.viper.calls import reachable, recursive_groups
from verijury.contracts.viper.words import names_of

#: The name and the type of each.
Variables = list[tuple[str, str]]


class Node(NamedTuple):
    """`kind` is the class in Viper's syntax tree. `name` is the variable, field, function, predicate or label.

    `type` and `text` are empty in methods.
    """

    kind: str
    name: str
    type: str
    text: str
    place: Place | None
    children: "list[Node]"

    def below(self) -> "Iterator[Node]":
        pending = [self]
        while pending:
            yield (node := pending.pop())
            pending += reversed(node.children)

    def all(self, *kinds: str) -> "list[Node]":
        return [node for node in self.below() if node.kind in kinds]


class Member(NamedTuple):
    """A declaration. `kind` is `Function`, `Predicate`, `Method`, `Field`, `Domain` or `Adt`.

    The clauses and the body are those of a function or a predicate, and `decreases` is not among them.
    `tree` is there for a recursive function, for a method with a wand, and for the predicates beside either.
    """

    kind: str
    name: str
    place: Place | None
    text: str
    parameters: Variables
    type: str
    requires: list[str]
    ensures: list[str]
    body: str | None
    tree: Node | None
    #: Those of a domain, or the constructors of an ADT.
    functions: "list[Member]"
    type_variables: list[str]


def tree_of(member: Member) -> Node:
    assert member.tree, f"the outline has no tree for {member.name}"
    return member.tree


class Wand(NamedTuple):
    """`variables` are the free ones. A part that is evaluated where the wand stands, as `old(x.f)`, is a variable."""

    left: str
    right: str
    variables: Variables
    place: Place | None
    is_packaged: bool


class Outline:
    def __init__(self, found: dict[str, Any], own_file: str) -> None:
        """Places in `own_file` get an empty file name."""
        self._own_file = own_file
        self.members = [self._member(member) for member in found["members"]]
        self.wands = [Wand(**wand | {"place": self._place(wand["place"])}) for wand in found["wands"]]
        #: Also in a trigger or in `quasihavocall`, either of which makes Silicon treat the wand as quantified.
        self.has_quantified_wand: bool = found["has_quantified_wand"]
        self.named = {member.name: member for member in self.members}

    def _place(self, found: list[Any] | None) -> Place | None:
        return Place.of(found, self._own_file)

    def _member(self, found: dict[str, Any]) -> Member:
        converted: dict[str, Any] = {
            "place": self._place(found["place"]),
            "tree": found["tree"] and self._node(found["tree"]),
            "functions": [self._member(function) for function in found["functions"]],
        }
        return Member(**found | converted)

    def _node(self, flat: list[list[Any]]) -> Node:
        """From nodes in postorder, each with the number of its children, as JSON cannot nest deeply."""
        stack: list[Node] = []
        for kind, name, type_, text, place, count in flat:
            first = len(stack) - count
            stack[first:] = [Node(kind, name, type_, text, self._place(place), stack[first:])]
        return stack[0]

    def of_kind(self, *kinds: str) -> list[Member]:
        return [member for member in self.members if member.kind in kinds]

    @cached_property
    def mentions(self) -> dict[str, set[str]]:
        """For each declaration, the other functions and predicates that it names."""
        callable_ = {member.name for member in self.of_kind("Function", "Predicate")}
        return {member.name: (names_of(member.text) & callable_) - {member.name} for member in self.members}

    @cached_property
    def recursive_groups(self) -> list[list[Member]]:
        graph = call_graph({function.name: function.text for function in self.of_kind("Function")})
        return [[self.named[name] for name in group] for group in recursive_groups(graph)]

    def needed_by(self, text: str) -> list[Member]:
        """The functions and predicates that a text names, directly or not."""
        names = reachable(self.mentions, names_of(text) & self.named.keys())
        return [member for member in self.of_kind("Function", "Predicate") if member.name in names]


def call_graph(texts: dict[str, str]) -> dict[str, set[str]]:
    """From the text of each function. No variable can have the name of a function."""
    return {name: names_of(text, without_first=name) & texts.keys() for name, text in texts.items()}
