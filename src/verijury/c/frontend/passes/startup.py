"""What happens before `main` and after it, and the functions that fail or end a run."""

from collections.abc import Callable

from verijury.c.analysis import library
from verijury.c.frontend import build
from verijury.c.frontend.protocol import END, ERROR, PROGRAM, STOP, THE_END
from verijury.c.frontend.tree import NOWHERE, Body, Function, If, Return, Statement, Unit, Variable
from verijury.c.frontend.types import INT, VOID


def complete_program(
    unit: Unit, model: Callable[[str], Function], error_function: str, must_reach_the_end: bool
) -> None:
    """With `must_reach_the_end`, a return from `main` goes through `END` like a call of `exit`."""
    finishing: list[Statement] = [build.invoke(NOWHERE, destructor) for destructor in unit.destructors]
    if (atexit := unit.functions.get("atexit")) and atexit.body is None and len(atexit.type.parameters or ()) == 1:
        handler = Variable("handler", (atexit.type.parameters or ())[0])
        done = Return(NOWHERE, None if atexit.type.result == VOID else build.zero(atexit.type.result))
        build.define(atexit, [handler], (build.invoke(NOWHERE, model("at_exit"), build.name(handler)), done))
        finishing.insert(0, build.invoke(NOWHERE, model("run_exit_handlers")))
    aborted = build.invoke(NOWHERE, build.declared(unit, END))
    end = build.invoke(NOWHERE, build.declared(unit, ERROR)) if error_function == THE_END else aborted
    endings = {"exit": (*finishing, end), "_exit": (end,), "_Exit": (end,)}
    for function in list(unit.functions.values()):
        if function.body is None:
            _define_convention(function, unit, error_function, endings.get(function.name, (aborted,)))
    main = unit.functions["main"]
    if main.type.result == INT and not (main.body and isinstance(main.body[-1], Return)):
        main.body = (*(main.body or ()), Return(NOWHERE, build.ZERO))
    starting: list[Statement] = [*unit.gaps, *(build.invoke(NOWHERE, constructor) for constructor in unit.constructors)]
    if starting or finishing or must_reach_the_end or error_function == THE_END:
        main.name = PROGRAM
        unit.functions[PROGRAM] = unit.functions.pop("main")
        parameters = [Variable(parameter.name, parameter.type) for parameter in main.parameters]
        run = build.invoke(NOWHERE, main, *map(build.name, parameters))
        build.define(
            build.declared(unit, "main", INT),
            parameters,
            (*starting, run, *finishing, end, Return(NOWHERE, build.ZERO)),
        )


def _define_convention(function: Function, unit: Unit, error_function: str, ending: Body) -> None:
    parameters = [Variable("", type) for type in function.type.parameters or ()]
    stop = build.invoke(NOWHERE, build.declared(unit, STOP))
    if function.name == error_function:
        body: Body = (build.invoke(NOWHERE, build.declared(unit, ERROR)),)
    elif function.name in library.HALTING:
        body = ending
    elif function.name == "__builtin_unreachable":
        body = (stop,)
    elif function.name == library.ASSUME and len(parameters) == 1:
        body = (If(NOWHERE, build.negation(build.name(parameters[0])), (stop,)),)
    else:
        return
    function.parameters, function.body = parameters, body
