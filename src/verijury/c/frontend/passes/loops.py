"""For `sequence`: each `for`, `while` and `do` loop as a `while` loop."""

from collections.abc import Sequence
from functools import partial

from verijury.c.frontend import build
from verijury.c.frontend.tree import (
    Block,
    Body,
    Break,
    Constant,
    Declare,
    Goto,
    If,
    Label,
    Loop,
    Mark,
    Statement,
    While,
)
from verijury.c.frontend.walk import with_bodies


def as_while(loop: Loop, testing: Sequence[Statement], stepping: Sequence[Statement]) -> Sequence[Statement]:
    """Its body and condition are sequenced. `testing` has the condition's side effects, and `stepping` the step."""
    at, condition, body = loop.at, loop.condition, loop.body
    after_the_body: list[Statement] = [Mark(at, loop.continued)] if loop.continued else []
    after_the_body += scoped(at, stepping)
    is_constant = isinstance(condition, Constant) and not testing
    is_zero = isinstance(condition, Constant) and not condition.value
    if is_constant and is_zero and not loop.tests_first:
        return _run_once(at, body, after_the_body)
    is_endless = is_constant and not is_zero
    if is_endless or (loop.tests_first and not testing):
        if after_the_body:
            body = (*scoped(at, body), *after_the_body)
        return [While(at, condition, body)]
    test = scoped(at, [*testing, build.break_unless(at, condition)])
    iteration = (*scoped(at, body), *after_the_body)
    return [While(at, build.ONE, (*test, *iteration) if loop.tests_first else (*iteration, *test))]


def _run_once(at: int, body: Body, after_the_body: Sequence[Statement]) -> Sequence[Statement]:
    """`do { ... } while (0)` is no loop in core C."""
    end = Label("done")
    without_breaks = _with_breaks_to(end, body)
    code = [Block(at, without_breaks), *after_the_body]
    if without_breaks != body:
        code.append(Mark(at, end))
    return code


def _with_breaks_to(label: Label, body: Body) -> Body:
    """A `break` within an inner loop or switch stays, as it leaves only that."""
    result: list[Statement] = []
    for statement in body:
        if isinstance(statement, Break):
            statement = Goto(statement.at, label)
        elif isinstance(statement, (If, Block)):
            statement = with_bodies(statement, partial(_with_breaks_to, label))
        result.append(statement)
    return tuple(result)


def scoped(at: int, body: Sequence[Statement]) -> Sequence[Statement]:
    """Statements that declare something get a block of their own, so that no `goto` jumps past a declaration."""
    return [Block(at, tuple(body))] if any(isinstance(statement, Declare) for statement in body) else body
