"""The places in a program at which invariants are stated."""

from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from verijury.c.frontend.tree import NOWHERE
from verijury.c.invariants.flow.graph import Function, Point, Step
from verijury.c.invariants.terms.expression import Expr
from verijury.c.invariants.terms.places import root_variable
from verijury.c.invariants.terms.types import Variable


class CutKind(Enum):
    """Its value is the `kind` of an invariant in a proof."""

    #: The head of a loop.
    LOOP = "loop"
    #: The start of a recursive function.
    PRECONDITION = "precondition"
    #: The end of a recursive function.
    POSTCONDITION = "postcondition"
    #: A statement at which a witness makes a claim. Its candidates are only checked.
    STATEMENT = "statement"
    #: A statement that reads an array. Its candidates are checked, and then assumed at the indices that it reads.
    LEMMA = "lemma"


class HavocSet(NamedTuple):
    """What is given an arbitrary value at a cut point."""

    #: Places that each hold one number.
    numbers: tuple[Expr, ...] = ()
    #: Places that each stand for the whole object that they are part of.
    objects: tuple[Expr, ...] = ()

    @property
    def variables(self) -> set[Variable]:
        """Those that are havocked in whole or in part, or that point to what is havocked."""
        return {variable for variable in map(root_variable, self.numbers + self.objects) if variable}


@dataclass(eq=False, repr=False)
class CutPoint:
    #: Its index among the cut points of its plan.
    number: int
    kind: CutKind
    function: Function
    point: Point
    #: The steps of its loop.
    steps: frozenset[Step] = frozenset()
    havoc: HavocSet = field(default_factory=HavocSet)
    #: Why its loop or recursion is not cut, as the end of "a loop that ...". Then `havoc` is incomplete.
    declined: str | None = None
    #: The offset at which names mean what they do here. For a `for` loop it lies behind the declarations.
    scope_at: int = NOWHERE
    #: What a postcondition may name besides the program's variables, by name: `\result`, and the `old_values`.
    ghosts: dict[str, Expr] = field(default_factory=dict)
    #: For each ghost variable that stands for `\old(place)`, that place.
    old_values: dict[Variable, Expr] = field(default_factory=dict)

    @property
    def at(self) -> int:
        """The offset of its loop or statement, or of its function's name."""
        return self.point.at

    @property
    def is_in_a_body(self) -> bool:
        """Whether it stands before a statement, and not at the start or the end of a function."""
        return self.kind not in (CutKind.PRECONDITION, CutKind.POSTCONDITION)

    @property
    def loop_steps(self) -> list[Step]:
        """`steps`, in the order of the function's."""
        return [step for step in self.function.steps if step in self.steps]

    def has_in_scope(self, variable: Variable) -> bool:
        """Whether core C can name it here. The user's code may not, as another declaration may hide it."""
        if variable.is_static:
            return True
        is_local = variable.function == self.function.name and variable.number is not None
        return is_local and variable.scope.has_declared(self.point.position)


class Contract(NamedTuple):
    """The two cut points of a recursive function."""

    precondition: CutPoint
    postcondition: CutPoint
