"""Core C as a tree that leaves the front end's process, with a mark wherever an invariant of a loop holds."""

import pickle
from typing import NamedTuple

from verijury.c.frontend.tree import Gap, Label, Unit, Variable
from verijury.c.frontend.types import Field
from verijury.c.frontend.walk import declared_in

#: A call of this with a number and a condition is no code. It has clang read the condition at that place.
CLAIM = "__vj_claim"


class Head(Label):
    """The label of a loop's head. A run passes its mark each time that the condition is about to be tested."""

    __slots__ = ()


class Binding(NamedTuple):
    """From `at` to `end`, a name means what is declared at `at`. All `is_linked` ones of a name mean one variable."""

    at: int
    end: int
    is_linked: bool


class Marked(NamedTuple):
    unit: Unit
    #: The first place where a loop in one operand may hide a failure in another.
    endless: Gap | None
    #: The members that the program declares, as the passes add others.
    members: frozenset[Field]
    #: The bindings of each name of a variable, function, type or enumerator, in the order of the text.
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
    variables = list(unit.statics)
    for function in unit.definitions:
        variables += function.parameters
        variables += declared_in(function.code)
    return list(dict.fromkeys(variables))
