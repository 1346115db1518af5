"""What is known at one point of the program, for all the runs that get there."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from verijury.c.frontend.tree import Variable
from verijury.c.symbolic.contents import Content, either_content
from verijury.c.symbolic.paths import Path, Range, joined
from verijury.c.symbolic.pointers import Region, Scalar, either
from verijury.c.symbolic.substitution import Substitution
from verijury.c.symbolic.terms import FALSE, TRUE, Term, choice, negation

#: Each costs the solver a case wherever a string is read.
_MOST_ENDS = 6


class Block(NamedTuple):
    """The state of a region."""

    content: Content
    size: Term
    address: Term
    is_alive: Term = TRUE
    #: The offsets at which a string may end. They are hints, so any will do.
    ends: tuple[Term, ...] = ()
    #: In a family, the symbol that stands for the instance in `size` and `address`.
    own_instance: Term | None = None

    def of_instance(self, term: Term, instance: Term) -> Term:
        return Substitution({self.own_instance: instance})(term) if self.own_instance else term

    def with_ends(self, ends: Iterable[Term]) -> Block:
        """The first hint is kept, as it is the terminator of a string that was given, and then the latest ones."""
        first, *later = dict.fromkeys([*self.ends, *ends]) or [self.size - 1]
        return self._replace(ends=(first, *later[1 - _MOST_ENDS :]))


class State:
    """`values` has the local scalars of one call to which no pointer may lead. All else is in `blocks`.

    A static variable or a family that has its initial value is only in `initial`, which all states share. Any other
    region without a block is dead.
    """

    __slots__ = ("blocks", "initial", "path", "values")

    def __init__(
        self, path: Path, values: dict[Variable, Scalar], blocks: dict[Region, Block], initial: dict[Region, Block]
    ) -> None:
        self.path = path
        self.values = values
        self.blocks = blocks
        self.initial = initial

    def copy(self, path: Path | None = None) -> State:
        return State(path or self.path, dict(self.values), dict(self.blocks), self.initial)

    def block(self, region: Region) -> Block | None:
        return self.blocks.get(region) or self.initial.get(region)

    def assume(self, condition: Term) -> None:
        self.path = self.path.assuming(self.path.decided(condition))

    def split(self, condition: Term) -> tuple[State | None, State | None]:
        """The states in which the condition holds and does not hold. This one is used up."""
        condition = self.path.decided(condition)
        if condition is TRUE:
            return self, None
        if condition is FALSE:
            return None, self
        then = self.copy(self.path.turning(condition))
        self.path = self.path.turning(negation(condition))
        return then, self


def merged(states: Iterable[State | None]) -> State | None:
    """No run may be in two of them. They are used up."""
    # Later states have more in common with each other than with earlier ones, as after a series of early returns.
    result = None
    for state in reversed(list(states)):
        if state is not None:
            result = state if result is None else _merged(state, result)
    return result


def _merged(first: State, second: State) -> State:
    if first.path.is_impossible:
        return second
    if second.path.is_impossible:
        return first
    path, is_first = joined(first.path, second.path)
    values = {}
    ranges: dict[Term, Range] = {}
    for variable, value in first.values.items():
        other = second.values.get(variable)
        if other is None:
            # A jump has passed its declaration. A variable that is missing is read as any value.
            continue
        values[variable] = value if other is value else either(is_first, value, other)
        chosen = values[variable]
        if isinstance(chosen, Term) and isinstance(value, Term) and isinstance(other, Term) and other is not value:
            lows, highs = zip(first.path.range_of(value), second.path.range_of(other), strict=True)
            if (min(lows), max(highs)) != (chosen.low, chosen.high):
                ranges[chosen] = min(lows), max(highs)
    blocks = {}
    for region in {**first.blocks, **second.blocks}:
        blocks[region] = _merged_blocks(is_first, first.block(region), second.block(region))
    return State(path.knowing(ranges), values, blocks, first.initial)


def _merged_blocks(is_first: Term, first: Block | None, second: Block | None) -> Block:
    if first is None:
        assert second is not None
        return second._replace(is_alive=choice(is_first, FALSE, second.is_alive))
    if second is None:
        return first._replace(is_alive=choice(is_first, first.is_alive, FALSE))
    if first is second:
        return first
    block = first._replace(
        content=either_content(is_first, first.content, second.content),
        size=choice(is_first, first.size, second.size),
        is_alive=choice(is_first, first.is_alive, second.is_alive),
    )
    return block if first.ends == second.ends else block.with_ends(second.ends)
