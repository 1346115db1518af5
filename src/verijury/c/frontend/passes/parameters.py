"""Two things that provers get wrong about parameters."""

from verijury.c.frontend import build
from verijury.c.frontend.tree import Declare, FunctionAddress, Invoke, Unit, Variable
from verijury.c.frontend.types import ANY_POINTER
from verijury.c.frontend.walk import called, external_called, statements, uncast


def copy_addressed_parameters(unit: Unit) -> None:
    """CBMC lets a parameter live on after the return, so one to which a pointer may lead becomes a local variable."""
    for function in unit.definitions:
        for place, parameter in enumerate(function.parameters):
            if parameter.is_addressed:
                passed = function.parameters[place] = Variable(f"given_{parameter.name}", parameter.type)
                function.body = (Declare(function.at, parameter, build.name(passed)), *(function.body or ()))


def give_threads_a_parameter(unit: Unit) -> None:
    """A prover starts a thread only at a function with a parameter, which `void *run()` lacks."""
    if "pthread_create" not in unit.functions:
        return
    calls = [one for function in unit.definitions for one in statements(function.body or ()) if isinstance(one, Invoke)]
    called_by_name = set(map(called, calls))
    for call in calls:
        start = uncast(call.arguments[2]) if external_called(call) == "pthread_create" and call.arguments[2:] else None
        function = start.function if isinstance(start, FunctionAddress) else None
        if function and function.body is not None and not function.parameters and function not in called_by_name:
            build.define(function, [Variable("argument", ANY_POINTER)], function.body)
