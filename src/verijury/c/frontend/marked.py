"""Core C as a tree that leaves the front end's process, with a mark wherever an invariant of a loop holds."""

import pickle
from typing import NamedTuple

from verijury.c.frontend.tree import Declare, Gap, Label, Unit, Variable
from verijury.c.frontend.types import Field
from verijury.c.frontend.walk import statements

#: A call of this with a number and a condition is no code. It has clang read the condition at that place.
CLAIM = "__vj_claim"


class Head(Label):
    """Its mark is passed each time that a loop's condition is about to be tested."""

    __slots__ = ()


class Binding(NamedTuple):
    """From `at` to `end`, a name means what is declared at `at`. All `is_linked` ones of a name mean one variable."""

    at: int
    end: int
    is_linked: bool


class Marked(NamedTuple):
    unit: Unit
    #: As `sequence` gives it.
    endless: Gap | None
    #: The members that the program declares, as the passes add others.
    members: frozenset[Field]
    #: Those of each name of a variable, function, type or enumerator, in the order of the text.
    bindings: dict[str, list[Binding]]
    #: For the number of each claim that is more than a reading of variables, what else it has.
    impure_claims: dict[int, str]

    @staticmethod
    def loaded(packed: bytes) -> "Marked":
        """Each call gives a tree of its own."""
        marked = pickle.loads(packed)
        assert isinstance(marked, Marked)
        return marked


def variables_of(unit: Unit) -> list[Variable]:
    """In an order that is the same for every copy of the tree."""
    found = list(unit.statics)
    for function in unit.definitions:
        found += function.parameters
        found += [one.variable for one in statements(function.body or ()) if isinstance(one, Declare)]
    return list(dict.fromkeys(found))
