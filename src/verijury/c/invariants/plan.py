"""Where a program is cut, and what each cut forgets. This part is trusted."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from verijury.c.frontend.tree import NOWHERE
from verijury.c.invariants.flow.cycles import Cycle, components, cycles_of
from verijury.c.invariants.flow.graph import START, Function, Point, Step, reachable
from verijury.c.invariants.flow.unit import Unit
from verijury.c.invariants.lemmas import late_reads
from verijury.c.invariants.terms.expression import PLACES, Expr, Variable, element, number, read
from verijury.c.invariants.terms.types import VOID, Kind, Type
from verijury.c.invariants.writes import Declined, Extent, Write, callees, find_writes, is_behind_a_pointer, root_of
from verijury.c.properties import MEMORY, UNREACH
from verijury.core.lazy import lazy

LOOP, BEFORE, AFTER = "loop", "precondition", "postcondition"
#: At a statement, facts are only checked. A lemma is then assumed too, at other indices than the arbitrary ones.
STATEMENT, LEMMA = "statement", "lemma"
#: An array of at most so many numbers is forgotten one by one.
_SMALL = 16
_LEMMAS = 4


@dataclass(eq=False, repr=False)
class Cut:
    """A place with facts: the head of a loop, the start or end of a recursive function, or a mere statement.

    It forgets the `numbers`, and each whole object that one of the `objects` is part of. A loop that was
    `declined` stays a loop.
    """

    number: int
    kind: str
    function: Function
    point: Point
    steps: frozenset[Step] = frozenset()
    numbers: list[Expr] = field(default_factory=list)
    objects: list[Expr] = field(default_factory=list)
    declined: str | None = None
    #: The offset at which names mean what they do at the cut. For a `for` loop it lies behind the declarations.
    scope_at: int = NOWHERE
    #: What its facts may name besides variables, such as `\result`.
    extra: dict[str, Expr] = field(default_factory=dict)

    @property
    def at(self) -> int:
        """The offset of its loop or statement, or of its function's name."""
        return self.point.at

    def has(self, variable: Variable) -> bool:
        """Whether core C can name it here."""
        if variable.is_static:
            return True
        scope, is_own = variable.scope, variable.function == self.function.name and variable.number is not None
        return is_own and scope.declaration < self.point.position < scope.end

    @property
    def written(self) -> list[Variable]:
        """The variables that it forgets, in whole or in part, or that lead to what it forgets."""
        return list(dict.fromkeys(root_of(place).value for place in (*self.numbers, *self.objects)))


class Plan:
    """It has a cut at each loop and recursion, and at each claim of a witness.

    For memory safety, a write that leaves its row or member may go unreported, so it is taken to go anywhere.
    """

    def __init__(self, unit: Unit, property_name: str = UNREACH) -> None:
        self.unit, self._may_stray = unit, property_name == MEMORY
        self.cuts: list[Cut] = []
        #: The two cuts of each recursive function.
        self.contracts: dict[Function, tuple[Cut, Cut]] = {}
        #: The variables that stand for the value that a place had when a recursive function was called.
        self.olds: dict[Variable, Expr] = {}
        self._lasting_values: dict[Variable, Expr | None] = {}
        self.functions = list(unit.functions.values())
        for function in self.functions:
            for cycle in sorted(cycles_of(function), key=lambda cycle: function.heads.index(cycle.head)):
                self._add_loop(function, cycle)
        recursive = {one for group in components(self.functions, self._called_by) for one in group}
        for function in (function for function in self.functions if function in recursive):
            self._add_contract(function)
        #: The cut and the condition of each claim, by its number.
        self.claims: dict[int, tuple[Cut, Expr]] = {}
        for function in self.functions:
            there = {cut.point: cut for cut in self.cuts if cut.function is function and cut.kind == LOOP}
            for claim, (point, condition) in function.claims.items():
                if point not in there:
                    there[point] = self._add(STATEMENT, function, point)
                self.claims[claim] = there[point], condition

        loops = [cut for cut in self.cuts if cut.kind == LOOP]
        for function in self.functions if any(cut.objects for cut in loops) else ():
            own = [Cycle(cut.point, cut.steps) for cut in loops if cut.function is function]
            for point in list(late_reads(function, own))[:_LEMMAS]:
                self._add(LEMMA, function, point)

    @property
    def made(self) -> list[Cut]:
        """The cuts that do away with a loop or a recursion."""
        return [cut for cut in self.cuts if not cut.declined and cut.kind not in (STATEMENT, LEMMA)]

    @lazy
    def constants(self) -> list[int]:
        """The magnitudes of the program's integer constants, in the order of their first use."""
        roots = [*self.unit.statics, *(one for function in self.functions for one in function.expressions)]
        numbers = (part for root in roots for part in root.walk() if part.op == "number" and part.type.is_integer)
        return list(dict.fromkeys(abs(part.value) for part in numbers))

    def is_visible(self, variable: Variable, cut: Cut) -> bool:
        """Whether the user's code has a name for it at the cut."""
        if cut.point.position != START:
            return self.unit.is_visible(variable, cut.scope_at)
        if variable in cut.function.parameters:
            return variable.at != NOWHERE
        is_hidden = any(parameter.name == variable.name for parameter in cut.function.parameters)
        return not is_hidden and self.unit.is_visible(variable, cut.at)

    def is_worth_naming(self, variable: Variable, cut: Cut) -> bool:
        """Guesses are about what the user can name, and about the variables of Verijury's own models and checks."""
        is_ours = variable.at == NOWHERE and variable.name != "" and variable not in self.unit.constants
        return cut.has(variable) and (is_ours or self.is_visible(variable, cut))

    def olds_of(self, after: Cut) -> dict[Variable, Expr]:
        return {old: place for old, place in self.olds.items() if old.name in after.extra}

    def lasting_value(self, length: Variable) -> Expr | None:
        """What the length of an array is computed from, if nothing can change that afterwards."""
        if length not in self._lasting_values:
            self._lasting_values[length] = self._lasting_value(length)
        return self._lasting_values[length]

    def _lasting_value(self, length: Variable) -> Expr | None:
        steps = self.unit.functions[str(length.function)].steps
        step = next((one for one in steps if one.expression and _variable_set(one.expression) is length), None)
        if not (step and step.expression and step.expression.args):
            return None
        value = step.expression.args[-1]
        reads_memory = any(part.op in PLACES and part.args for part in value.walk())
        if not value.is_pure or reads_memory or value.type.promoted != length.type:
            return None
        later = [one.expression for one in reachable(step) if one.expression]
        later += [one for callee in callees(self.unit, later) for one in callee.expressions]
        is_blind = any(part.op == "call" and not part.value for one in later for part in one.walk())
        changed = {_variable_set(one) for one in later} | self._pointed_to
        return value if not is_blind and changed.isdisjoint(value.variables) else None

    def _called_by(self, function: Function) -> list[Function]:
        return [self.unit.functions[call.value] for call in function.calls if call.value in self.unit.functions]

    def _add(self, kind: str, function: Function, point: Point) -> Cut:
        cut = Cut(len(self.cuts), kind, function, point)
        cut.scope_at = max([cut.at, *(one.at for one in self.unit.variables if not one.is_static and cut.has(one))])
        self.cuts.append(cut)
        return cut

    def _add_loop(self, function: Function, cycle: Cycle) -> None:
        cut = self._add(LOOP, function, cycle.head)
        cut.steps = cycle.steps

        def is_transient(variable: Variable) -> bool:
            if variable.is_static or variable.function != function.name or variable is function.result:
                return not variable.is_static
            block, declaration, end = variable.scope
            if not block <= cut.point.position < end:
                return True
            # It lives at the head, but is declared later. Each pass declares it anew, unless a jump skips that.
            skips = (declaration < to < end and not declaration < start < end for start, to in function.jumps)
            return declaration > cut.point.position and not any(skips) and variable not in self._pointed_to

        self._forget(
            cut, [step.expression for step in function.steps if step in cut.steps and step.expression], is_transient
        )

    def _add_contract(self, function: Function) -> None:
        before = self._add(BEFORE, function, Point(function.entry, START, function.at))
        after = self._add(AFTER, function, Point(function.exit, START, function.at))
        self.contracts[function] = before, after
        fixed = [parameter for parameter in function.parameters if not parameter.type.is_number]
        self._forget(after, function.expressions, lambda variable: not variable.is_static and variable not in fixed)
        result = function.result.type
        if any(parameter.type.kind is not Kind.POINTER for parameter in fixed) or not (
            result.is_number or result == VOID
        ):
            after.declined = "takes or returns something other than numbers"
        if function.name == "main" or function.is_variadic:
            after.declined = "is main, or takes any number of arguments"
        before.declined, before.objects = after.declined, after.objects
        before.numbers = [*after.numbers, *(read(one) for one in function.parameters if one not in fixed)]
        if result != VOID:
            after.extra[function.result.name] = read(function.result)
        for place in after.numbers:
            if place.type.is_integer and self.is_worth_naming(root_of(place).value, after):
                old = Variable(f"__vj_old{after.number}_{len(after.extra)}", place.type, function=function.name)
                self.olds[old] = place
                after.extra[old.name] = read(old)

    def _forget(self, cut: Cut, expressions: list[Expr], is_transient: Callable[[Variable], bool]) -> None:
        try:
            for write in find_writes(self.unit, expressions, is_transient):
                self._include(cut, write)
            if not self.unit.aliasing.keeps_pointers_apart:
                raise Declined("is in a program that may make a pointer from a number or from bytes")
        except Declined as why:
            cut.declined = str(why)
        except RecursionError:
            cut.declined = "is nested too deeply"
        cut.objects = list(dict.fromkeys(cut.objects))
        cut.numbers = [place for place in dict.fromkeys(cut.numbers) if root_of(place) not in cut.objects]

    def _include(self, cut: Cut, write: Write) -> None:
        place, root = write.place, root_of(write.place)
        variable: Variable = root.value
        is_indirect = is_behind_a_pointer(place)
        if not cut.has(variable):
            raise Declined(f"writes to {variable.name or 'a temporary'}, which cannot be named at its start")
        if is_indirect and self.unit.aliasing.points_beside_pointers:
            raise Declined("writes through a pointer that may point into an object with pointers")
        strays = self._may_stray and write.extent is Extent.WITHIN and place is not root
        if write.extent is not Extent.OBJECT and not strays and (cells := _cells(place)) and not _shares_bytes(place):
            cut.numbers += cells
            return
        while place.op == "member" or (place.op == "index" and place.args[0].type.kind is Kind.ARRAY):
            place = place.args[0]
        if place.type.holds_pointers:
            raise Declined(f"changes a pointer, or an object that holds one ({variable.name})")
        if is_indirect and self.unit.aliasing.has_foreign_pointers:
            raise Declined("writes through a pointer that may come from outside the program")
        cut.objects.append(place)

    @lazy
    def _pointed_to(self) -> set[Variable]:
        parts = [one for function in self.functions for root in function.expressions for one in root.walk()]
        places = [one.args[0] for one in parts if one.op == "&v"] + [
            one for one in parts if one.type.kind is Kind.ARRAY
        ]
        return {root.value for place in places if (root := root_of(place)).op == "variable"}


def _variable_set(step: Expr) -> Variable | None:
    """The one that a step declares, or assigns to by its name."""
    target = read(step.value) if step.op == "declare" else step.args[0] if step.op == "=" else None
    return target.variables[0] if target and target.op == "variable" else None


def _cells(place: Expr) -> list[Expr]:
    """The numbers that it consists of, if they are few."""
    if place.type.is_number:
        return [place]
    if _size(place.type) > _SMALL:
        return []
    return [cell for index in range(place.type.count or 0) for cell in _cells(element(place, number(index)))]


def _size(type: Type) -> float:
    return 1 if type.is_number else (type.count or math.inf) * _size(type.element) if type.of else math.inf


def _shares_bytes(place: Expr) -> bool:
    return any(one.type.record and one.type.record.is_union for one in place.walk())
