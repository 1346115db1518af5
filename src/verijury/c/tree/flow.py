"""A function as a graph of steps."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from verijury.c.tree.expression import Expr, Variable


@dataclass(eq=False, repr=False)
class Step:
    """It evaluates `expression`, and goes on. With two successors, the first is for a value other than 0."""

    expression: Expr | None = None
    successors: "list[Step]" = field(default_factory=list)


class Point(NamedTuple):
    """A place where code can be put in, so that it runs just before `step`.

    `keyword` is where its loop, label or statement starts. The code goes to `at`, in place of the {} in `frame`.
    """

    step: Step
    keyword: int
    at: int
    frame: str


@dataclass(eq=False, repr=False)
class Function:
    """A `return` assigns to `result`. Its item starts at `start`, and its opening brace is at `body`."""

    name: str
    parameters: list[Variable]
    result: Variable
    start: int
    body: int
    end: int
    entry: Step = field(default_factory=Step)
    exit: Step = field(default_factory=Step)
    #: Before the condition of each loop, and after each label that a goto jumps back to. Each cycle has one.
    heads: list[Point] = field(default_factory=list)
    statements: dict[int, Point] = field(default_factory=dict)
    #: The offsets of each goto or switch, and of where it may lead.
    jumps: list[tuple[int, int]] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)

    @property
    def expressions(self) -> list[Expr]:
        return [step.expression for step in self.steps if step.expression]

    @property
    def calls(self) -> Iterator[Expr]:
        return (one for expression in self.expressions for one in expression.walk() if one.op == "call")


def reachable(start: Step, within: set[Step] | None = None) -> list[Step]:
    """In depth-first order."""
    found: dict[Step, None] = {}
    pending = [start]
    while pending:
        if (step := pending.pop()) not in found and (within is None or step in within):
            found[step] = None
            pending += reversed(step.successors)
    return list(found)
