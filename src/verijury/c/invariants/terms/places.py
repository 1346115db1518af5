"""Questions about the objects that terms name and write."""

from collections.abc import Iterator
from typing import NamedTuple

from verijury.c.invariants.terms.expression import Access, Assign, Declare, Dereference, Expr, Index, Member, Read
from verijury.c.invariants.terms.types import Variable


class Assignment(NamedTuple):
    target: Expr
    value: Expr


def root_of(place: Expr) -> Expr:
    """The term from which it is reached, as `p` for `p->next[i].count`."""
    while isinstance(place, Access):
        place = place.base
    return place


def root_variable(place: Expr) -> Variable | None:
    """None if its root is no variable, as in `*(p + 1)`."""
    root = root_of(place)
    return root.variable if isinstance(root, Read) else None


def is_behind_a_pointer(place: Expr) -> bool:
    return any(
        isinstance(part, Dereference) or (isinstance(part, Index) and not part.base.type.is_array)
        for part in place.walk()
    )


def may_be_flexible(array: Expr) -> bool:
    """Whether it is a member with no length, or with the length 0 or 1, which programs index beyond by custom."""
    return isinstance(array, Member) and (array.type.constant_length or 0) <= 1


def indices_of(place: Expr) -> tuple[Expr, ...]:
    """From left to right, as `(i, j)` for `a[i].row[j]`."""
    if isinstance(place, Index):
        return (*indices_of(place.base), place.index)
    return indices_of(place.base) if isinstance(place, Access) else ()


def cells_in(term: Expr) -> Iterator[Expr]:
    """Its subterms that name an integer within an array."""
    for part in term.walk():
        if isinstance(part, (Index, Member)) and part.type.is_integer and indices_of(part) and part.is_pure:
            yield part


def variable_set_by(step: Expr) -> Variable | None:
    """The variable that the expression of a step declares, or assigns to by its name."""
    if isinstance(step, Declare):
        return step.variable
    if isinstance(step, Assign) and isinstance(step.target, Read):
        return step.target.variable
    return None


def assignment_of(step: Expr) -> Assignment | None:
    """What the expression of a step stores, and where. The initial value of an array does not count."""
    if isinstance(step, Assign):
        return Assignment(step.target, step.value)
    if isinstance(step, Declare) and step.value and not step.variable.type.is_array:
        return Assignment(Read(step.variable), step.value)
    return None
