"""Which variables may hold a value of some kind. The analysis is flow-insensitive, and does not follow memory."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from verijury.c.frontend.survey import Survey
from verijury.c.frontend.tree import Declare, Expr, Function, FunctionAddress, Invoke, Name, Return, Store, Variable

#: The variables that may be given such a value, and the functions that may return one.
Tainted = set[Variable | Function]


class _Flow(NamedTuple):
    """A function stands for its result."""

    target: Variable | Function
    source: Expr | Function


def tainted_by(survey: Survey, may_be: Callable[[Expr, Tainted], bool], seeds: Iterable[Variable] = ()) -> Tainted:
    """`may_be` says whether an expression may have such a value, given what is known to be tainted so far."""
    flows = list(_flows(survey))
    tainted: Tainted = set(seeds)

    def is_tainted(source: Expr | Function) -> bool:
        return source in tainted if isinstance(source, Function) else may_be(source, tainted)

    while added := {target for target, source in flows if target not in tainted and is_tainted(source)}:
        tainted |= added
    return tainted


def _flows(survey: Survey) -> Iterator[_Flow]:
    for function, body in survey.bodies.items():
        for statement in body:
            match statement:
                case Store(_, Name(_, variable), value) | Declare(_, variable, value) if value:
                    yield _Flow(variable, value)
                case Return(_, value) if value:
                    yield _Flow(function, value)
                case Invoke(_, result, FunctionAddress(_, callee), arguments):
                    for parameter, argument in zip(callee.parameters, arguments, strict=False):
                        yield _Flow(parameter, argument)
                    if result:
                        yield _Flow(result, callee)
