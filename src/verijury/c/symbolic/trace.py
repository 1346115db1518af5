"""What an execution leaves for the solver: obligations, the loops that need invariants, and the inputs."""

from __future__ import annotations

import time
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from verijury.c.frontend.tree import NOWHERE
from verijury.c.symbolic.contents import Arbitrary
from verijury.c.symbolic.paths import Path
from verijury.c.symbolic.pointers import Region
from verijury.c.symbolic.protocol import GAP
from verijury.c.symbolic.state import State
from verijury.c.symbolic.terms import TRUE, Term
from verijury.core.verdict import GaveUp


class OutOfTime(GaveUp):
    pass


class BeyondReach(GaveUp):
    """No proof can get past `what`, which is at the offset `at`."""

    def __init__(self, at: int, what: str) -> None:
        super().__init__(what)
        self.at = at
        self.what = what


class Clock:
    """It counts the CPU time of this process."""

    def __init__(self, seconds: float) -> None:
        self._end = time.process_time() + seconds

    @property
    def left(self) -> float:
        return self._end - time.process_time()

    def check(self) -> None:
        if self.left <= 0:
            raise OutOfTime


class Obligation(NamedTuple):
    """`goal` must hold on `path`. `at` is the offset of the statement in the user's code."""

    property_name: str
    path: Path
    goal: Term
    at: int
    what: str
    #: For a check of bounds, the objects that may be accessed.
    regions: tuple[Region, ...] = ()


class Carried(NamedTuple):
    """A symbol that stands for something that a loop changes, with its values before the loop and after a round."""

    symbol: Term
    entry: Term
    following: Term
    #: For people, if it is the value of a variable.
    name: str = ""


class Cut(NamedTuple):
    """A loop that is executed once, from any state that meets its invariant."""

    at: int
    #: It stands for the invariant on the paths.
    holds: Term
    #: Whether the round is the first.
    is_first: Term
    carried: list[Carried]
    #: The path back to the head.
    back: Path
    #: The symbols that exist before the loop, and so do not change in it.
    older: int
    #: Those that its head has made.
    own: int
    #: Conditions under which some candidates alone are true, such as the object into which a pointer leads.
    cases: list[Term]
    #: The candidates that only the execution knows of.
    hints: list[Term]
    #: The symbols that count the bytes of a block.
    sizes: list[Term]


class Read(NamedTuple):
    """An input at a site. Without a site, the harness only shows this value to the search for a precondition."""

    site: int
    at: int
    path: Path
    value: Term


class Filled(NamedTuple):
    """`length` inputs of `size` bytes at a site, which are the content of an object."""

    site: int
    path: Path
    content: Arbitrary
    length: Term
    size: int


class Arm(NamedTuple):
    """A statement of the function under verification at which a branch begins."""

    at: int
    path: Path


class Call(NamedTuple):
    """A call of a function without a body, or of a stub."""

    name: str
    path: Path
    #: The symbols that a stub has made in it.
    symbols: int = 0


@dataclass
class Trace:
    obligations: list[Obligation] = field(default_factory=list)
    #: A loop comes after those within it.
    cuts: list[Cut] = field(default_factory=list)
    inputs: list[Read | Filled] = field(default_factory=list)
    arms: list[Arm] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    #: The comparisons on which the program branches, and those that are plainly true. Candidates are mined from them.
    conditions: list[Term] = field(default_factory=list)
    #: The lengths of a harness's buffers and strings.
    lengths: list[Term] = field(default_factory=list)
    #: The paths into the function under verification, and those out of it.
    entries: list[Path] = field(default_factory=list)
    exits: list[Path] = field(default_factory=list)
    assertions: list[Arm] = field(default_factory=list)
    #: The loops that count from one number to another, and so may end within a few rounds.
    counting_loops: list[int] = field(default_factory=list)
    #: The loops and calls at which runs were dropped.
    dropped: list[int] = field(default_factory=list)

    def mark(self) -> list[int]:
        return [len(records) for records in vars(self).values()]

    def roll_back(self, mark: list[int]) -> None:
        for records, length in zip(vars(self).values(), mark, strict=True):
            del records[length:]


class Checker:
    """It decides which checks become obligations.

    Outside the *focus*, a failure is not that of the function under verification, and so is taken not to happen.
    """

    def __init__(self, properties: frozenset[str], *, is_in_focus: bool) -> None:
        self.trace = Trace()
        self.is_in_focus = is_in_focus
        #: The offset of the last statement of the user's that was begun.
        self.at = NOWHERE
        self._properties = properties

    def checks(self, property_name: str) -> bool:
        return property_name == GAP or (self.is_in_focus and property_name in self._properties)

    def require(self, property_name: str, state: State, goal: Term, what: str, *regions: Region) -> None:
        if goal is not TRUE and self.checks(property_name):
            self.require_anywhere(property_name, state, goal, what, *regions)

    def require_anywhere(self, property_name: str, state: State, goal: Term, what: str, *regions: Region) -> None:
        if not state.path.is_impossible and state.path.decided(goal) is not TRUE:
            self.trace.obligations.append(Obligation(property_name, state.path, goal, self.at, what, regions))


class Position:
    """A node in the tree of calls and rounds. It is the same each time that a loop around it is executed anew."""

    def __init__(self) -> None:
        self._children: dict[tuple[int, int], Position] = {}
        self._visits: Counter[int] = Counter()
        #: The object that is made here.
        self.region: Region | None = None

    def enter(self, key: object) -> Position:
        """A key that comes twice gives two positions."""
        visit = (id(key), self._visits[id(key)])
        self._visits[id(key)] += 1
        child = self._children.get(visit)
        if child is None:
            child = self._children[visit] = Position()
        child.begin_anew()
        return child

    def begin_anew(self) -> None:
        self._visits.clear()
