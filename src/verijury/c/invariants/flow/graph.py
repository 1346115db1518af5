"""A function as a graph of steps.

A *position* is the number of a statement among those of its function in core C, in the order of the text.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from verijury.c.invariants.terms.expression import Expr, Variable

#: The position before a function's first statement.
START = -1


@dataclass(eq=False, repr=False)
class Step:
    """It evaluates `expression`, and goes on. With two successors, the first is for a value other than 0."""

    expression: Expr | None = None
    #: For guessing only: with what each temporary stands for in its place, as `a[i] = 0` for `a[i++] = 0`.
    as_written: Expr | None = None
    successors: "list[Step]" = field(default_factory=list)


class Point(NamedTuple):
    """A place where code can be put in, so that it runs just before `step`.

    The code goes before the statement at `position`, or after it if that is a label. `at` is the offset of the user's
    loop, label or statement.
    """

    step: Step
    position: int
    at: int


class Claim(NamedTuple):
    """A condition that a witness states at a point."""

    point: Point
    condition: Expr


@dataclass(eq=False, repr=False)
class Function:
    """A `return` assigns to `result`. `at` is the offset of its name."""

    name: str
    parameters: list[Variable]
    result: Variable
    at: int
    is_variadic: bool
    entry: Step = field(default_factory=Step)
    exit: Step = field(default_factory=Step)
    #: Before the condition of each loop, and after each label that a goto jumps back to. Outer ones come first.
    heads: list[Point] = field(default_factory=list)
    #: Before each statement that evaluates something, other than the condition or the step of a loop.
    statements: list[Point] = field(default_factory=list)
    #: By their numbers.
    claims: dict[int, Claim] = field(default_factory=dict)
    #: The positions of each goto or switch, and of where it may lead.
    jumps: list[tuple[int, int]] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)

    @property
    def expressions(self) -> list[Expr]:
        return [step.expression for step in self.steps if step.expression]

    @property
    def as_written(self) -> list[Expr]:
        return [step.as_written for step in self.steps if step.as_written]

    @property
    def calls(self) -> Iterator[Expr]:
        return (one for expression in self.expressions for one in expression.walk() if one.op == "call")


def reachable(start: Step) -> list[Step]:
    """In depth-first order."""
    found: dict[Step, None] = {}
    pending = [start]
    while pending:
        if (step := pending.pop()) not in found:
            found[step] = None
            pending += reversed(step.successors)
    return list(found)
