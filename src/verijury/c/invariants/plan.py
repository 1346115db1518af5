"""Where a program is cut, and what each cut forgets. This part is trusted."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from verijury.c.invariants.cycles import Cycle, components, cycles_of
from verijury.c.invariants.lemmas import late_reads
from verijury.c.invariants.writes import Declined, Extent, Write, callees, find_writes, is_behind_a_pointer, root_of
from verijury.c.properties import MEMORY, UNREACH
from verijury.c.tree.aliasing import has_foreign_pointers, keeps_pointers_apart, points_beside_pointers
from verijury.c.tree.expression import Expr, Variable, element, number, read
from verijury.c.tree.flow import Function, Point, Step, reachable
from verijury.c.tree.types import VOID, Kind, Type
from verijury.c.tree.unit import Unit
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
    #: What its facts may name besides variables, such as `\result`.
    extra: dict[str, Expr] = field(default_factory=dict)

    @property
    def at(self) -> int:
        return self.point.at

    @property
    def start(self) -> int:
        """Of its loop or statement, or of its function's body."""
        return self.point.keyword

    @property
    def written(self) -> list[Variable]:
        """The variables that it forgets, in whole or in part, or that lead to what it forgets."""
        return list(dict.fromkeys(root_of(place).value for place in (*self.numbers, *self.objects)))


class Plan:
    """`asked` are the offsets of statements and loops at which facts are to be checked, cut or not.

    For memory safety, a write that leaves its row or member may go unreported, so it is taken to go anywhere.
    """

    def __init__(self, unit: Unit, property_name: str = UNREACH, asked: tuple[tuple[str, int], ...] = ()) -> None:
        self.unit, self.asked, self._may_stray = unit, asked, property_name == MEMORY
        self.cuts: list[Cut] = []
        #: The two cuts of each recursive function.
        self.contracts: dict[Function, tuple[Cut, Cut]] = {}
        #: The variables that stand for the value that a place had when a recursive function was called.
        self.olds: dict[Variable, Expr] = {}
        self.functions = list(unit.functions.values())
        for function in self.functions:
            for cycle in sorted(cycles_of(function), key=lambda cycle: cycle.head.keyword):
                self._add_loop(function, cycle)
        recursive = {one for group in components(self.functions, self._called_by) for one in group}
        for function in (function for function in self.functions if function in recursive):
            self._add_contract(function)
        for kind, offset in asked:
            function = next(one for one in unit.functions.values() if one.start <= offset < one.end)
            points = function.heads if kind == LOOP else function.statements.values()
            if not self.cut_at(kind, offset):
                self._add(STATEMENT, function, next(point for point in points if point.keyword == offset))

        loops = [cut for cut in self.cuts if cut.kind == LOOP]
        for function in self.functions if any(cut.objects for cut in loops) else ():
            own = [Cycle(cut.point, cut.steps) for cut in loops if cut.function is function]
            for point in list(late_reads(function, own))[:_LEMMAS]:
                self._add(LEMMA, function, point)

    def cut_at(self, kind: str, offset: int) -> Cut | None:
        """That of the loop or statement that starts at an offset."""
        there = (cut for cut in self.cuts if cut.point.keyword == offset and cut.kind in (LOOP, STATEMENT))
        return next((cut for cut in there if (cut.point in cut.function.heads) == (kind == LOOP)), None)

    @property
    def made(self) -> list[Cut]:
        """The cuts that do away with a loop or a recursion."""
        return [cut for cut in self.cuts if not cut.declined and cut.kind not in (STATEMENT, LEMMA)]

    def stays_after(self, array: Variable, variables: list[Variable]) -> bool:
        """Whether nothing can change the variables once a function's array has been declared."""
        if (function := self.unit.functions.get(array.function or "")) is None:
            return False
        declaring = (
            s for s in function.steps if s.expression and s.expression.op == "declare" and s.expression.value is array
        )
        later = [step.expression for step in reachable(next(declaring, function.entry)) if step.expression]
        later += [one for callee in callees(self.unit, later) for one in callee.expressions]
        parts = [part for one in later for part in one.walk()]
        changed = {
            part.args[0].value if part.op == "=" else part.value for part in parts if part.op in ("=", "declare")
        }
        is_blind = any(part.op == "call" and not part.value for part in parts)
        return not is_blind and (changed | self._pointed_to).isdisjoint(variables)

    def _called_by(self, function: Function) -> list[Function]:
        return [self.unit.functions[call.value] for call in function.calls if call.value in self.unit.functions]

    def _add(self, kind: str, function: Function, point: Point) -> Cut:
        self.cuts.append(Cut(len(self.cuts), kind, function, point))
        return self.cuts[-1]

    def _add_loop(self, function: Function, cycle: Cycle) -> None:
        cut = self._add(LOOP, function, cycle.head)
        cut.steps = cycle.steps

        def is_transient(variable: Variable) -> bool:
            if variable.is_static or variable.function != function.name:
                return not variable.is_static
            if not variable.block <= cut.at < variable.end:
                return True
            # It lives at the head, but is declared later. Each pass declares it anew, unless a jump skips that.
            skips = (
                variable.at < to < variable.end and not variable.at < at < variable.end for at, to in function.jumps
            )
            return variable.at > cut.at and not any(skips) and variable not in self._pointed_to

        self._forget(
            cut, [step.expression for step in function.steps if step in cut.steps and step.expression], is_transient
        )

    def _add_contract(self, function: Function) -> None:
        start = function.body + 1
        before = self._add(BEFORE, function, Point(function.entry, function.body, start, "{}"))
        after = self._add(AFTER, function, Point(function.exit, function.body, start, "{}"))
        self.contracts[function] = before, after
        fixed = [parameter for parameter in function.parameters if not parameter.type.is_number]
        self._forget(after, function.expressions, lambda variable: not variable.is_static and variable not in fixed)
        result = function.result.type
        if any(parameter.type.kind is not Kind.POINTER for parameter in fixed) or not (
            result.is_number or result == VOID
        ):
            after.declined = "takes or returns something other than numbers"
        if function.name == "main" or "..." in self.unit.program.plain[function.start : function.body]:
            after.declined = "is main, or takes any number of arguments"
        before.declined, before.objects = after.declined, after.objects
        before.numbers = [*after.numbers, *(read(one) for one in function.parameters if one not in fixed)]
        if result != VOID:
            after.extra[function.result.name] = read(function.result)
        for place in after.numbers:
            if place.type.is_integer and self.unit.scopes.is_visible(root_of(place).value, start):
                old = Variable(f"__vj_old{after.number}_{len(after.extra)}", place.type, function=function.name)
                self.olds[old] = place
                after.extra[old.name] = read(old)

    def _forget(self, cut: Cut, expressions: list[Expr], is_transient: Callable[[Variable], bool]) -> None:
        try:
            for write in find_writes(self.unit, expressions, is_transient):
                self._include(cut, write)
            if not self._keeps_pointers_apart:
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
        if not variable.is_static and not self.unit.scopes.is_visible(variable, cut.at):
            raise Declined(f"writes to {variable.name}, which cannot be named at its start")
        if is_indirect and self._points_beside_pointers:
            raise Declined("writes through a pointer that may point into an object with pointers")
        strays = self._may_stray and write.extent is Extent.WITHIN and place is not root
        if write.extent is not Extent.OBJECT and not strays and (cells := _cells(place)) and not _shares_bytes(place):
            cut.numbers += cells
            return
        while place.op == "member" or (place.op == "index" and place.args[0].type.kind is Kind.ARRAY):
            place = place.args[0]
        if place.type.holds_pointers:
            raise Declined(f"changes a pointer, or an object that holds one ({variable.name})")
        if is_indirect and self._has_foreign_pointers:
            raise Declined("writes through a pointer that may come from outside the program")
        cut.objects.append(place)

    @lazy
    def _keeps_pointers_apart(self) -> bool:
        return keeps_pointers_apart(self.unit)

    @lazy
    def _points_beside_pointers(self) -> bool:
        return points_beside_pointers(self.unit)

    @lazy
    def _has_foreign_pointers(self) -> bool:
        return has_foreign_pointers(self.unit)

    @lazy
    def _pointed_to(self) -> set[Variable]:
        parts = [one for function in self.functions for root in function.expressions for one in root.walk()]
        places = [one.args[0] for one in parts if one.op == "&v"] + [
            one for one in parts if one.type.kind is Kind.ARRAY
        ]
        return {root.value for place in places if (root := root_of(place)).op == "variable"}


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
    return any(one.type.record and one.type.record.overlaps for one in place.walk())
