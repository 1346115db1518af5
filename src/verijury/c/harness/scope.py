"""Where the writer of a harness is: in which function, within which structs, and under which conditions."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from verijury.c.frontend.declared import Sort, Spelled
from verijury.c.harness.allocators import call_of_an_allocator
from verijury.c.harness.code import Function, Line
from verijury.c.harness.draft import Draft
from verijury.c.harness.places import Place
from verijury.c.harness.record import Choice
from verijury.c.harness.survey.records import FOLLOWED, Handling, Use
from verijury.c.harness.types import bare, inner, key_of
from verijury.c.symbolic.protocol import Role


class Slot(NamedTuple):
    """A pointer that is to be made."""

    place: Place
    type: Spelled
    name: str
    handling: Handling
    #: Its `member_key`, if it is a member.
    key: str = ""
    #: Whether it lies in an object that only the library makes.
    is_the_librarys: bool = False
    #: Whether a parameter beside it seems to say how many bytes are there.
    has_a_size: bool = False

    @property
    def uses(self) -> Use:
        return self.handling.uses


class Scope:
    """`group` is the name of the stub that is being written, or empty for arguments and state.

    It is None where no precondition can name what is made, as in the maker of a linked structure.
    """

    def __init__(self, draft: Draft, function: Function, group: str | None = "") -> None:
        self.draft = draft
        self.function = function
        self.group = group
        #: The structs whose members are being made, from the outside in.
        self.enclosing: list[tuple[Spelled, Place]] = []
        #: The pointers around the present place that may be null.
        self.guards: list[str] = []
        #: Whether the present place is in a loop, or in one of several alternatives.
        self.is_conditional = False
        self.is_in_a_static_variable = False

    def choose(self, line: Line, role: Role, place: Place, text: str = "", partner: str = "") -> None:
        """Let a precondition speak of the input at this line."""
        if self.group is not None and place.is_nameable:
            self.draft.choices.append(Choice(line, role, text or place.shown, self.group, partner))

    def state(self, convention: str) -> None:
        if self.group == "":
            self.draft.conventions[convention] = None

    def is_within(self, record: Spelled) -> bool:
        return any(outer is record for outer, _ in self.enclosing)

    def is_the_librarys(self, record: Spelled) -> bool:
        return key_of(record) in self.draft.survey.lifecycles

    def is_meant_to_be_null(self, slot: Slot) -> bool:
        return Use.NULL_TESTED in slot.uses

    def may_be_null(self, slot: Slot) -> bool:
        """The library may leave its own pointers null, unless it is known never to."""
        survey = self.draft.survey
        if self.is_meant_to_be_null(slot):
            return True
        if self.draft.scenario.is_tame or not slot.uses & (FOLLOWED & ~Use.HANDED | Use.CALLED):
            return False
        is_unsteady = slot.is_the_librarys and slot.key not in survey.steady_members
        is_unset = (
            self.is_in_a_static_variable
            and bool(self.enclosing or "[" in slot.place.shown)
            and not _is_an_allocator(slot)
        )
        return is_unsteady or is_unset or slot.key in survey.cleared_members or Use.VALIDATED in slot.uses

    @contextmanager
    def conditional(self, head: str) -> Iterator[Line]:
        was_conditional, self.is_conditional = self.is_conditional, True
        with self.function.block(head) as line:
            yield line
        self.is_conditional = was_conditional

    @contextmanager
    def in_a_static_variable(self, is_in_one: bool) -> Iterator[None]:
        was_in_one, self.is_in_a_static_variable = self.is_in_a_static_variable, is_in_one
        yield
        self.is_in_a_static_variable = was_in_one


def _is_an_allocator(slot: Slot) -> bool:
    target = bare(inner(slot.type))
    return target.sort is Sort.FUNCTION and call_of_an_allocator(slot.name, target) is not None
