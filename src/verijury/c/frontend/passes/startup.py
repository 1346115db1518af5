"""What happens before `main` and after it, and the functions that fail or end a run.

Needs: a sequenced unit, to whose `gaps` no later pass adds.
Guarantees: a run of `main` passes those gaps and calls the constructors and the destructors. The error function and
the functions such as `exit` have bodies that call the primitives.
"""

from collections.abc import Sequence

from verijury.c.analysis import library
from verijury.c.frontend import build
from verijury.c.frontend.protocol import END, ERROR, PROGRAM, STOP, THE_END
from verijury.c.frontend.tree import NOWHERE, Body, Function, If, Return, Statement, Unit, Variable
from verijury.c.frontend.types import INT, VOID


def complete_program(unit: Unit, error_function: str, *, must_reach_the_end: bool) -> None:
    """With `must_reach_the_end`, a return from `main` goes through `END` like a call of `exit`."""
    assert unit.is_sequenced
    finishing: list[Statement] = []
    if _define_atexit(unit):
        finishing.append(build.invoke(NOWHERE, build.model(unit, "run_exit_handlers")))
    finishing += [build.invoke(NOWHERE, destructor) for destructor in unit.destructors]
    aborting = _call_of(END, unit)
    ending = _call_of(ERROR, unit) if error_function == THE_END else aborting
    # Each other function that halts is an abnormal end.
    normal_ends = {"exit": (*finishing, ending), "_exit": (ending,), "_Exit": (ending,)}
    for function in list(unit.functions.values()):
        if function.body is None:
            _define_convention(function, unit, error_function, halting=normal_ends.get(function.name, (aborting,)))
    main = unit.functions["main"]
    ends_with_return = bool(main.code) and isinstance(main.code[-1], Return)
    if main.type.result == INT and not ends_with_return:
        main.body = (*main.code, Return(NOWHERE, build.ZERO))
    starting: list[Statement] = [*unit.gaps]
    starting += [build.invoke(NOWHERE, constructor) for constructor in unit.constructors]
    if starting or finishing or must_reach_the_end or error_function == THE_END:
        _wrap_main(unit, before=starting, after=[*finishing, ending])


def _call_of(primitive: str, unit: Unit) -> Statement:
    return build.invoke(NOWHERE, build.declared(unit, primitive))


def _define_atexit(unit: Unit) -> bool:
    """Have it call its model. Says whether the program uses the C library's `atexit`."""
    atexit = unit.functions.get("atexit")
    if atexit is None or atexit.body is not None:
        return False
    parameters = atexit.type.parameters
    if parameters is None or len(parameters) != 1:
        return False
    handler = Variable("handler", parameters[0])
    registering = build.invoke(NOWHERE, build.model(unit, "at_exit"), build.name(handler))
    success = None if atexit.type.result == VOID else build.zero(atexit.type.result)
    build.define(atexit, [handler], (registering, Return(NOWHERE, success)))
    return True


def _define_convention(function: Function, unit: Unit, error_function: str, halting: Body) -> None:
    """Give the function a body if the task fixes its meaning. `halting` is the body if it ends the program."""
    parameters = [Variable("", type) for type in function.type.parameters or ()]
    stop = _call_of(STOP, unit)
    if function.name == error_function:
        body: Body = (_call_of(ERROR, unit),)
    elif function.name in library.HALTING:
        body = halting
    elif function.name == "__builtin_unreachable":
        body = (stop,)
    elif function.name == library.ASSUME and len(parameters) == 1:
        body = (If(NOWHERE, build.negation(build.name(parameters[0])), (stop,)),)
    else:
        return
    function.parameters = parameters
    function.body = body


def _wrap_main(unit: Unit, before: Sequence[Statement], after: Sequence[Statement]) -> None:
    """The program's `main` is renamed, and a new one calls it."""
    program = unit.functions.pop("main")
    program.name = PROGRAM
    unit.functions[PROGRAM] = program
    parameters = [Variable(parameter.name, parameter.type) for parameter in program.parameters]
    running = build.invoke(NOWHERE, program, *map(build.name, parameters))
    build.define(build.declared(unit, "main", INT), parameters, (*before, running, *after, Return(NOWHERE, build.ZERO)))
