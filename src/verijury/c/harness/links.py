"""The pointers that link structs of one type, as in a list or a tree.

A recursive *maker* builds a short chain for each. Symbolic execution takes its result for any structure of that type.
"""

from collections.abc import Callable
from contextlib import nullcontext

from verijury.c.analysis.library import MAKER
from verijury.c.frontend.declared import Spelled
from verijury.c.harness.buffers import Buffers
from verijury.c.harness.code import Line
from verijury.c.harness.lengths import Length, Shape
from verijury.c.harness.places import Place, variable
from verijury.c.harness.reading import Reader, Reading
from verijury.c.harness.scope import Scope, Slot
from verijury.c.harness.survey.records import FOLLOWED
from verijury.c.harness.types import bare, declared, pointed_record
from verijury.c.symbolic.protocol import Role

#: In a native run, and for the provers that unwind loops, a chain has at most so many links.
_LONGEST_CHAIN = 2
#: Writes the members of a struct at a place in a scope.
RecordMaker = Callable[[Scope, Place, Spelled], Reader]


class Links:
    def __init__(self, scope: Scope, make_record: RecordMaker) -> None:
        self._scope = scope
        self._draft = scope.draft
        self._make_record = make_record
        self._is_in_a_maker = scope.group is None
        #: A link may lead to any argument, so the links are written after all of those.
        self._postponed: list[Callable[[], None]] = []

    def finish(self) -> None:
        for write in self._postponed:
            write()
        self._postponed.clear()

    def is_a_link(self, slot: Slot, record: Spelled, length: Length) -> bool:
        """Two members that point to structs of a linked type, as a head and a tail do, may point to the same."""
        has_a_maker = record in self._draft.makers
        if self._scope.is_within(record) or (self._is_in_a_maker and has_a_maker):
            return True
        is_linked = has_a_maker or any(pointed_record(part.type) is record for part in record.parts)
        return is_linked and bool(slot.key) and length.shape is Shape.ONE

    def link(self, slot: Slot, element: Spelled) -> Reader:
        scope, draft = self._scope, self._draft
        owners = [place for outer, place in scope.enclosing[:-1] if outer is bare(element)]
        if owners and not slot.uses & FOLLOWED:
            return self._pointer_back(slot.place, element, owners[-1])
        draft.doubts_about_memory.append("the harness makes up a linked structure")
        scope.state(f"each link to a {declared(element)} is null or valid, and may lead to any other")
        maker, readers = self._maker(element)
        may_be_null = self._is_in_a_maker or scope.may_be_null(slot)
        value = f"{maker}(depth - 1)" if self._is_in_a_maker else f"{maker}({_LONGEST_CHAIN - 1})"
        if may_be_null:
            value = f"{'depth <= 0 || ' if self._is_in_a_maker else ''}{draft.any_truth()} ? 0 : {value}"
        lines = self._written(slot.place, value, may_be_null=may_be_null)

        def read(reading: Reading) -> str:
            outer_depth = reading.depth
            depth = outer_depth if self._is_in_a_maker else _LONGEST_CHAIN
            if depth <= 0 or (may_be_null and reading.is_true(lines[0])):
                return "NULL"
            reading.depth = depth - 1
            target = readers[0](reading)
            reading.depth = outer_depth
            return f"&{target}"

        return read

    def _pointer_back(self, place: Place, element: Spelled, owner: Place) -> Reader:
        """One that the code only compares may be to the struct around it, as a check that a handle is its own."""
        other = Buffers(self._scope).allocation(element, place)
        line = self._scope.function.add(
            f"{place.written} = {self._draft.any_truth()} ? (void *) &{owner.written} : {other};"
        )
        return lambda reading: f"&{owner.shown}" if reading.is_true(line) else "&{...}"

    def _written(self, place: Place, value: str, *, may_be_null: bool) -> list[Line]:
        """A list that has the assignment's line once that is written."""
        scope = self._scope
        can_wait = not (scope.is_conditional or self._is_in_a_maker)
        guard = " && ".join(scope.guards) if can_wait else ""
        lines = []

        def write() -> None:
            with scope.function.block(f"if ({guard})") if guard else nullcontext():
                lines.append(scope.function.add(f"{place.written} = {value};"))
            if may_be_null:
                scope.choose(lines[0], Role.NULL, place)

        if can_wait:
            self._postponed.append(write)
        else:
            write()
        return lines

    def _maker(self, element: Spelled) -> tuple[str, list[Reader]]:
        """Its name, and a list that has its reader once it is written."""
        draft, record = self._draft, bare(element)
        if record not in draft.makers:
            name = f"{MAKER}{record.name or declared(element)}"
            head = f"static {declared(element, f'*{name}(int depth)')}"
            readers: list[Reader] = []
            draft.makers[record] = name, readers
            draft.code.declare(f"{head};")
            with draft.code.function(head) as function:
                function.names |= {"depth", "object"}
                scope, made = Scope(draft, function, group=None), variable("object")
                function.add(f"{declared(element, '*object')} = {Buffers(scope).allocation(element, made)};")
                readers.append(self._make_record(scope, made.target(), record))
                function.add("return object;")
        return draft.makers[record]
