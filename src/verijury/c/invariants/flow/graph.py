"""A function as a control-flow graph, whose nodes are called steps.

A *position* is the number of a statement among those of its function in core C, in the order of the text.
An *offset*, named `at`, is a place in the text of the user's program.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from verijury.c.invariants.terms.expression import Call, Expr
from verijury.c.invariants.terms.types import Variable

#: The position before a function's first statement.
START = -1


@dataclass(eq=False, repr=False)
class Step:
    """It evaluates `expression`, if it has one, and goes on."""

    expression: Expr | None = None
    #: For guessing only: `expression` with each temporary replaced by its value, as `a[i] = 0` for `a[i++] = 0`.
    as_written: Expr | None = None
    #: A branch has two. It takes the first if its expression is not 0.
    successors: "list[Step]" = field(default_factory=list)

    @property
    def is_branch(self) -> bool:
        return len(self.successors) > 1


class Point(NamedTuple):
    """A place where code can be put in, so that it runs just before `step`."""

    step: Step
    #: The code goes before the statement at this position, or after it if that is a label.
    position: int
    #: The offset of the user's loop, label or statement.
    at: int


class Claim(NamedTuple):
    """A condition that a witness states at a point."""

    point: Point
    condition: Expr


class Jump(NamedTuple):
    """The position of a goto or a switch, and that of a label or a case to which it may lead."""

    source: int
    target: int


@dataclass(eq=False, repr=False)
class Function:
    name: str
    parameters: list[Variable]
    #: A `return` assigns to it.
    result: Variable
    #: The offset of its name.
    at: int
    is_variadic: bool
    entry: Step = field(default_factory=Step)
    exit: Step = field(default_factory=Step)
    #: Before the condition of each loop, and after each label that a goto jumps back to. Outer ones come first.
    heads: list[Point] = field(default_factory=list)
    #: Before each statement that evaluates something, other than the condition or the increment of a loop.
    statements: list[Point] = field(default_factory=list)
    #: By their numbers.
    claims: dict[int, Claim] = field(default_factory=dict)
    jumps: list[Jump] = field(default_factory=list)
    #: Those that can be reached, in depth-first order.
    steps: list[Step] = field(default_factory=list)

    @property
    def expressions(self) -> list[Expr]:
        return [step.expression for step in self.steps if step.expression]

    @property
    def as_written(self) -> list[Expr]:
        return [step.as_written for step in self.steps if step.as_written]

    @property
    def calls(self) -> Iterator[Call]:
        return (part for expression in self.expressions for part in expression.walk() if isinstance(part, Call))


def reachable(start: Step) -> list[Step]:
    """In depth-first order."""
    visited: dict[Step, None] = {}
    pending = [start]
    while pending:
        step = pending.pop()
        if step not in visited:
            visited[step] = None
            pending += reversed(step.successors)
    return list(visited)
