"""The vocabulary of a cut point: the integer terms, called atoms, that guesses there may be about."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from verijury.c.invariants.candidates import INDICES, dimensions_of
from verijury.c.invariants.cut_points import CutKind, CutPoint
from verijury.c.invariants.definedness import defined
from verijury.c.invariants.flow.graph import Step, reachable
from verijury.c.invariants.plan import Plan
from verijury.c.invariants.terms.constructors import FALSE, element, member, pointee
from verijury.c.invariants.terms.expression import (
    Access,
    Constant,
    Dereference,
    Expr,
    Index,
    Place,
    Read,
    Sum,
    Unreadable,
)
from verijury.c.invariants.terms.places import assignment_of, cells_in, indices_of, root_variable, variable_set_by
from verijury.c.invariants.terms.types import ADDED, Variable
from verijury.c.invariants.traversals import Traversal, find_traversals
from verijury.core.lazy import lazy

#: Each atom is a column of every sampled state, and an argument of every formula that the guesser sends to Z3.
_SCALAR_LIMIT, _CELL_LIMIT = 40, 24


class _Usage(NamedTuple):
    """How the whole program names its objects. Each list is in the order of first use."""

    variables: list[Variable]
    #: The integers within objects that it names without a varying index, such as `s.count` or `a[2]`.
    fixed_places: list[Expr]
    #: The pointers that it dereferences but never indexes, and which so seem to point to no array.
    plain_pointers: set[Variable | None]
    traversals: list[Traversal]


class Vocabulary:
    def __init__(self, plan: Plan, cut: CutPoint, usage: _Usage) -> None:
        self.plan = plan
        self.cut = cut
        self._nameable = {variable for variable in plan.unit.variables if plan.is_worth_naming(variable, cut)}
        self._nameable.update(variable for ghost in (*cut.ghosts.values(), *INDICES) for variable in ghost.variables)
        variables = [variable for variable in usage.variables if variable in self._nameable and self._matters(variable)]
        #: Those that have a cell which can be named here.
        self.traversals = [
            traversal
            for traversal in usage.traversals
            if any(self.can_name(traversal.generalised(cell)) for cell in traversal.cells)
        ]

        scalars = self._find_scalars(variables, usage)
        #: The scalars that the loop or the function changes.
        self.changing = [scalar for scalar in scalars if self._changes(scalar)][:_SCALAR_LIMIT]
        #: The integers that are named without an arbitrary index. The `changing` ones come first.
        self.scalars = list(dict.fromkeys([*self.changing, *scalars]))[:_SCALAR_LIMIT]

        #: For each cell, the condition that it is in bounds. A cell that is not has any value.
        self.guards: dict[Expr, Expr] = {}
        if usage.traversals and cut.is_in_a_body:
            self.guards = dict(islice(self._guarded_cells(variables, usage), _CELL_LIMIT))
        #: The integers in arrays that are named with arbitrary indices, such as `a[k]`.
        self.cells = list(self.guards)
        #: The arbitrary indices that the cells use.
        self.indices: list[Expr] = list(INDICES[: max(map(dimensions_of, self.cells), default=0)])
        #: The columns of a state. A guard has the value 0 or 1.
        self.atoms = [*self.scalars, *self.indices, *self.cells, *dict.fromkeys(self.guards.values())]
        self._atom_set = set(self.atoms)

    def can_name(self, term: Expr) -> bool:
        """Whether it is pure, and its variables can be named at the cut point."""
        return term.is_pure and self._nameable.issuperset(term.variables)

    def covers(self, term: Expr) -> bool:
        """Whether the values of the atoms decide its value."""
        if isinstance(term, Place):
            return term in self._atom_set
        is_an_operator = term.is_pure_node or isinstance(term, Sum)
        return is_an_operator and term.type.is_integer and all(map(self.covers, term.operands))

    def _find_scalars(self, variables: list[Variable], usage: _Usage) -> list[Expr]:
        cut = self.cut
        places = [*cut.ghosts.values(), *map(Read, variables)]
        places += [place for place in usage.fixed_places if root_variable(place) in variables]
        if cut.kind is CutKind.POSTCONDITION:
            places += map(Read, cut.function.parameters)
        return [place for place in dict.fromkeys(places) if place.type.is_integer and self._guard(place)]

    def _guarded_cells(self, variables: list[Variable], usage: _Usage) -> Iterator[tuple[Expr, Expr]]:
        """The cells of each array at plain arbitrary indices, and then the cells that loops name, as `a[n - 1 - k]`."""
        arrays = [Read(variable) for variable in variables if variable not in usage.plain_pointers]
        cells = [cell for array in arrays for cell in _cells_of(array, depth=0)]
        cells += [traversal.generalised(cell) for traversal in self.traversals for cell in traversal.cells]
        for cell in dict.fromkeys(cells):
            if root_variable(cell) in variables and self._has_steady_indices(cell) and (guard := self._guard(cell)):
                yield cell, guard

    def _guard(self, place: Expr) -> Expr | None:
        """When it may be read. None if that is never, or cannot be stated."""
        if not self.can_name(place):
            return None
        try:
            guard = defined(place, self.plan, self.cut)
        except Unreadable:
            return None
        return None if guard == FALSE else guard

    def _changes(self, scalar: Expr) -> bool:
        if scalar in self.cut.havoc.numbers or scalar == Read(self.cut.function.result):
            return True
        return isinstance(scalar, Access) and root_variable(scalar) in self._havocked_variables

    def _has_steady_indices(self, cell: Expr) -> bool:
        """Whether it has an arbitrary index, and its indices read only variables that the loop leaves alone."""
        parts = (part for index in indices_of(cell) for part in index.walk())
        may_move = any(isinstance(part, Access) or part in self.cut.havoc.numbers for part in parts)
        return dimensions_of(cell) > 0 and not may_move

    def _matters(self, variable: Variable) -> bool:
        """A local that the loop changes must be live. Any other may be dead, if it has a value to compare with."""
        cut = self.cut
        if variable.is_static:
            return variable in self._variables_in_reach
        if not cut.is_in_a_body or _is_live(variable, cut.point.step):
            return True
        has_a_value = variable in cut.function.parameters or variable in self._assigned_before
        return has_a_value and variable.type.is_integer and variable not in self._havocked_variables

    @lazy
    def _havocked_variables(self) -> set[Variable]:
        return self.cut.havoc.variables

    @lazy
    def _assigned_before(self) -> set[Variable]:
        """The variables that get a value in a step to which no run returns from the cut point."""
        later = set(reachable(self.cut.point.step))
        earlier = [step.expression for step in self.cut.function.steps if step.expression and step not in later]
        targets = [assignment.target for assignment in map(assignment_of, earlier) if assignment]
        return {target.variable for target in targets if isinstance(target, Read)}

    @lazy
    def _variables_in_reach(self) -> set[Variable]:
        """Those that the program reads or writes. For a contract, only its function and their callees count."""
        unit = self.plan.unit
        if self.cut.is_in_a_body:
            code = unit.expressions
        else:
            code = self.cut.function.expressions
            code += [expression for callee in unit.reached_from(code) for expression in callee.expressions]
        return {variable for expression in code for variable in expression.variables}


def vocabularies_of(plan: Plan, check: Callable[[], None] = lambda: None) -> dict[CutPoint, Vocabulary]:
    """Of the cut points at which candidates are guessed. `check` is called before each, and may raise to stop."""
    usage = _usage_of(plan)
    vocabularies = {}
    for cut in plan.cuts:
        if not cut.declined and cut.kind is not CutKind.STATEMENT:
            check()
            vocabularies[cut] = Vocabulary(plan, cut, usage)
    return vocabularies


def _usage_of(plan: Plan) -> _Usage:
    code = [expression for function in plan.functions for expression in function.as_written]
    places = dict.fromkeys(part for expression in code for part in expression.walk() if isinstance(part, Place))
    dereferenced = {root_variable(place) for place in places if isinstance(place, Dereference)}
    indexed = {root_variable(cell) for place in places if isinstance(place, Index) for cell in cells_in(place)}
    return _Usage(
        variables=[place.variable for place in places if isinstance(place, Read)],
        fixed_places=[place for place in places if _is_a_fixed_integer(place)],
        plain_pointers=dereferenced - indexed,
        traversals=find_traversals(plan),
    )


def _is_a_fixed_integer(place: Expr) -> bool:
    if not isinstance(place, Access) or not place.type.is_integer or root_variable(place) is None:
        return False
    return all(isinstance(index, Constant) for index in indices_of(place))


def _cells_of(place: Expr, depth: int) -> Iterator[Expr]:
    """The integers in arrays within the place. `depth` counts the arbitrary indices that the place has used up.

    It follows no pointer that lies in an array, and a pointer to a record only if that pointer is a variable.
    """
    type = place.type
    if type.is_integer and depth > 0:
        yield place
    elif type.record:
        for name, member_type in type.record.members.items():
            if not name.startswith(ADDED) and not (member_type.is_pointer and depth > 0):
                yield from _cells_of(member(place, name), depth)
    elif type.is_address and depth < len(INDICES) and type.constant_length != 1:
        if type.is_pointer and type.element.record:
            if not isinstance(place, Read):
                return
            yield from _cells_of(pointee(place), depth)
        if not type.element.is_pointer:
            yield from _cells_of(element(place, INDICES[depth]), depth + 1)


def _is_live(variable: Variable, start: Step) -> bool:
    """Whether some path from the step reads it before it is set."""
    place = Read(variable)
    pending = [start]
    seen = {start}
    while pending:
        step = pending.pop()
        if expression := step.expression:
            is_set = variable_set_by(expression) is variable
            # The last operand of an assignment or a declaration is its value.
            evaluated = expression.operands[-1:] if is_set else (expression,)
            if any(place in term.walk() for term in evaluated):
                return True
            if is_set:
                continue
        pending += [successor for successor in step.successors if successor not in seen]
        seen.update(step.successors)
    return False
