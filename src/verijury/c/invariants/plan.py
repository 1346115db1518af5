"""Where a program is cut, and what is havocked at each cut point. This part is trusted."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import NamedTuple

from verijury.c.frontend.tree import NOWHERE
from verijury.c.invariants.cut_points import Contract, CutKind, CutPoint
from verijury.c.invariants.flow.cycles import Cycle, cycles_of, cyclic_components
from verijury.c.invariants.flow.graph import START, Function, Point
from verijury.c.invariants.flow.unit import Unit
from verijury.c.invariants.havoc import find_havoc_set
from verijury.c.invariants.lemmas import late_reads
from verijury.c.invariants.lengths import declared_length
from verijury.c.invariants.terms.expression import Expr, Number, Read
from verijury.c.invariants.terms.places import root_variable
from verijury.c.invariants.terms.types import VOID, Variable
from verijury.c.properties import MEMORY, UNREACH
from verijury.core.lazy import lazy

#: Each lemma is one more place at which to guess and to check, so a function gets only the first few.
_LEMMAS_PER_FUNCTION = 4


class PlacedClaim(NamedTuple):
    """A condition that a witness states, at its cut point."""

    cut: CutPoint
    condition: Expr


class Plan:
    """It has a cut point at each loop, at each recursion, and at each claim of a witness.

    The guesser makes the same plan in its own process, and the two name cut points by their numbers.
    """

    def __init__(self, unit: Unit, property_name: str = UNREACH) -> None:
        self.unit = unit
        self.functions = list(unit.functions.values())
        self.cuts: list[CutPoint] = []
        self.contracts: dict[Function, Contract] = {}
        #: By their numbers.
        self.claims: dict[int, PlacedClaim] = {}
        # For memory safety, a write that leaves its row or member may go unreported, so it is taken to go anywhere.
        self._writes_may_stray = property_name == MEMORY
        self._declared_lengths: dict[Variable, Expr | None] = {}

        for function in self.functions:
            self._add_loops(function)
        for function in self._recursive_functions():
            self._add_contract(function)
        for function in self.functions:
            self._add_claims(function)
        # Only an object that is havocked whole needs an invariant about all its indices.
        if any(cut.havoc.objects for cut in self.cuts if cut.kind is CutKind.LOOP):
            for function in self.functions:
                self._add_lemmas(function)

    @property
    def cycle_cuts(self) -> list[CutPoint]:
        """The cut points that do away with a loop or a recursion."""
        return [cut for cut in self.cuts if not cut.declined and cut.kind not in (CutKind.STATEMENT, CutKind.LEMMA)]

    @property
    def declined_cuts(self) -> list[CutPoint]:
        """Those whose loop or recursion stays, and so has to be unwound."""
        return [cut for cut in self.cuts if cut.declined]

    @lazy
    def constants(self) -> list[int]:
        """The magnitudes of the program's integer constants, in the order of their first use."""
        expressions = [*self.unit.statics, *self.unit.expressions]
        parts = (part for expression in expressions for part in expression.walk())
        return list(dict.fromkeys(abs(part.value) for part in parts if isinstance(part, Number)))

    def loops_of(self, function: Function) -> list[CutPoint]:
        return [cut for cut in self.cuts if cut.function is function and cut.kind is CutKind.LOOP]

    def is_visible(self, variable: Variable, cut: CutPoint) -> bool:
        """Whether the user's code has a name for it at the cut point."""
        if cut.is_in_a_body:
            return self.unit.is_visible(variable, cut.scope_at)
        # A contract has the offset of its function's name, where the parameters are not yet declared.
        if variable in cut.function.parameters:
            return variable.at != NOWHERE
        is_hidden = any(parameter.name == variable.name for parameter in cut.function.parameters)
        return not is_hidden and self.unit.is_visible(variable, cut.at)

    def is_worth_naming(self, variable: Variable, cut: CutPoint) -> bool:
        """Guesses are about what the user can name, and about the variables of Verijury's own models and checks."""
        is_ours = variable.at == NOWHERE and variable.name != "" and variable not in self.unit.constants
        return cut.has_in_scope(variable) and (is_ours or self.is_visible(variable, cut))

    def declared_length(self, length: Variable) -> Expr | None:
        """What the variable length of an array is computed from, if nothing can change that afterwards."""
        if length not in self._declared_lengths:
            self._declared_lengths[length] = declared_length(self.unit, length)
        return self._declared_lengths[length]

    def _add(self, kind: CutKind, function: Function, point: Point) -> CutPoint:
        cut = CutPoint(len(self.cuts), kind, function, point)
        declarations = [local.at for local in self.unit.variables if not local.is_static and cut.has_in_scope(local)]
        cut.scope_at = max([cut.at, *declarations])
        self.cuts.append(cut)
        return cut

    def _set_havoc(self, cut: CutPoint, code: list[Expr], is_transient: Callable[[Variable], bool]) -> None:
        cut.havoc, cut.declined = find_havoc_set(
            self.unit, cut, code, is_transient, writes_may_stray=self._writes_may_stray
        )

    def _add_loops(self, function: Function) -> None:
        for cycle in sorted(cycles_of(function), key=lambda cycle: function.heads.index(cycle.head)):
            loop = self._add(CutKind.LOOP, function, cycle.head)
            loop.steps = cycle.steps
            code = [step.expression for step in loop.loop_steps if step.expression]
            self._set_havoc(loop, code, partial(self._is_transient_in_loop, loop))

    def _is_transient_in_loop(self, loop: CutPoint, variable: Variable) -> bool:
        """Whether it cannot carry a value from one iteration to the next."""
        function = loop.function
        if variable.is_static:
            return False
        if variable.function != function.name or variable is function.result:
            return True
        scope = variable.scope
        head = loop.point.position
        if not scope.block <= head < scope.end:
            return True
        if scope.declaration <= head:
            return False
        # It lives at the head, but is declared later. Each iteration declares it anew, so its last value can be read
        # only after a jump over the declaration, or through a pointer.
        is_declaration_skipped = any(
            scope.has_declared(jump.target) and not scope.has_declared(jump.source) for jump in function.jumps
        )
        return not is_declaration_skipped and variable not in self.unit.addressed_variables

    def _recursive_functions(self) -> list[Function]:
        components = cyclic_components(self.functions, lambda function: self.unit.called_by(function.expressions))
        recursive = {function for component in components for function in component}
        return [function for function in self.functions if function in recursive]

    def _add_contract(self, function: Function) -> None:
        precondition = self._add(CutKind.PRECONDITION, function, Point(function.entry, START, function.at))
        postcondition = self._add(CutKind.POSTCONDITION, function, Point(function.exit, START, function.at))
        self.contracts[function] = Contract(precondition, postcondition)

        # A pointer cannot be havocked, so every recursive call must pass it on unchanged.
        passed_on = [parameter for parameter in function.parameters if not parameter.type.is_number]
        self._set_havoc(
            postcondition, function.expressions, lambda variable: not variable.is_static and variable not in passed_on
        )
        postcondition.declined = _obstacle_in_signature(function) or postcondition.declined
        precondition.declined = postcondition.declined
        # The check of the contract stands for every call, so it starts from arbitrary arguments too.
        arguments = tuple(Read(parameter) for parameter in function.parameters if parameter.type.is_number)
        precondition.havoc = postcondition.havoc._replace(numbers=postcondition.havoc.numbers + arguments)
        self._add_ghosts(postcondition)

    def _add_ghosts(self, postcondition: CutPoint) -> None:
        """`\\result`, and `\\old` for each integer that the function may write."""
        function = postcondition.function
        ghosts = postcondition.ghosts
        if function.result.type != VOID:
            ghosts[function.result.name] = Read(function.result)
        for place in postcondition.havoc.numbers:
            root = root_variable(place)
            if place.type.is_integer and root and self.is_worth_naming(root, postcondition):
                old = Variable(f"__vj_old{postcondition.number}_{len(ghosts)}", place.type, function=function.name)
                postcondition.old_values[old] = place
                ghosts[old.name] = Read(old)

    def _add_claims(self, function: Function) -> None:
        cuts_by_point = {loop.point: loop for loop in self.loops_of(function)}
        for number, (point, condition) in function.claims.items():
            if point not in cuts_by_point:
                cuts_by_point[point] = self._add(CutKind.STATEMENT, function, point)
            self.claims[number] = PlacedClaim(cuts_by_point[point], condition)

    def _add_lemmas(self, function: Function) -> None:
        loops = [Cycle(loop.point, loop.steps) for loop in self.loops_of(function)]
        for point in islice(late_reads(function, loops), _LEMMAS_PER_FUNCTION):
            self._add(CutKind.LEMMA, function, point)


def _obstacle_in_signature(function: Function) -> str | None:
    """Why a recursive function cannot have a contract, whatever its body does."""
    if function.name == "main" or function.is_variadic:
        return "is main, or takes any number of arguments"
    takes_scalars = all(parameter.type.is_number or parameter.type.is_pointer for parameter in function.parameters)
    result = function.result.type
    if not takes_scalars or not (result.is_number or result == VOID):
        return "takes or returns something other than numbers"
    return None
