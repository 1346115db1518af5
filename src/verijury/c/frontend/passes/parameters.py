"""Two things that provers get wrong about parameters.

Needs: a sequenced unit. No later pass may take the address of a parameter.
Guarantees: no pointer leads to a parameter.
"""

from verijury.c.frontend import build
from verijury.c.frontend.tree import Declare, Function, FunctionAddress, Invoke, Unit, Variable
from verijury.c.frontend.types import ANY_POINTER
from verijury.c.frontend.walk import all_statements, called, external_called, uncast


def copy_addressed_parameters(unit: Unit) -> None:
    """CBMC lets a parameter live on after the return, so one to which a pointer may lead becomes a local variable."""
    for function in unit.definitions:
        for position, parameter in enumerate(function.parameters):
            if parameter.is_addressed:
                passed = Variable(f"given_{parameter.name}", parameter.type)
                function.parameters[position] = passed
                function.body = (Declare(function.at, parameter, build.name(passed)), *function.code)


def give_threads_a_parameter(unit: Unit) -> None:
    """A prover starts a thread only at a function with a parameter, which `void *run()` lacks."""
    assert unit.is_sequenced
    if "pthread_create" not in unit.functions:
        return
    calls = [statement for statement in all_statements(unit) if isinstance(statement, Invoke)]
    # A call by its name would lack the new argument.
    called_by_name = set(map(called, calls))
    for call in calls:
        start = _start_routine(call)
        if start and start.body is not None and not start.parameters and start not in called_by_name:
            build.define(start, [Variable("argument", ANY_POINTER)], start.body)


def _start_routine(call: Invoke) -> Function | None:
    """The function that a call of `pthread_create` names as its third argument."""
    if external_called(call) != "pthread_create" or len(call.arguments) < 3:
        return None
    start = uncast(call.arguments[2])
    return start.function if isinstance(start, FunctionAddress) else None
