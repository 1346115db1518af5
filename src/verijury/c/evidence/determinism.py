"""Whether one native run stands for every run on the same inputs, and a witness means the same on every machine."""

import re

from verijury.c.analysis import library
from verijury.c.analysis.lexer import KEYWORDS, names_in
from verijury.c.evidence.route import VALUE, Route
from verijury.c.guards.constructs import find_constructs
from verijury.c.guards.quirks import bits_of_addresses
from verijury.c.task import CTask
from verijury.core.budget import Budget

_DETERMINED = (library.MODELLED | library.OUTPUT) - library.THREADS - library.SIGN_ONLY - library.TRUTH_ONLY
_NONZERO = re.compile(r"(?<![\w$])(?:0*+[1-9]|0[xX]0*+[1-9a-fA-F])")
#: A name whose own value is used, and not what it points to.
_NOT_FOLLOWED = re.compile(r"(?<![\w$*])([\w$]++)(?!\s*+(?:\[|->))")
_POINTER_CAST_OR_ADDRESS = re.compile(r"\*\s*\)|[(=]\s*&")


def is_determined_by_its_inputs(task: CTask, budget: Budget) -> bool:
    """Not if it depends on an order of evaluation, an address, the arguments of `main` or the environment."""
    program, effects = task.program, task.effects(budget)
    conventions = library.conventions(program.error_function)
    called = (name for name in program.externals - conventions if not name.startswith(library.NONDET))
    main = program.functions["main"]
    parameters = names_in(program.code, main.declarators[0].offset, main.body or 0) - KEYWORDS - {"main"}
    return not (
        any(library.base_name(name) not in _DETERMINED for name in called)
        or parameters & names_in(program.code, main.body or 0, main.end)
        or task.resized_pointer
        or "volatile" in program.uses
        or any(True for _ in bits_of_addresses(effects))
        or any(True for _ in find_constructs(program, effects))
    )


def may_give_an_address(route: Route, task: CTask, budget: Budget) -> bool:
    """Whether a step has a pointer beside a number, as in `p == 4096`. That may hold where the witness was made."""
    for step in route.steps:
        if _NONZERO.search(step.test):
            names = set(_NOT_FOLLOWED.findall(step.test))
            if _POINTER_CAST_OR_ADDRESS.search(step.test) or names & task.effects(budget).pointer_names:
                return True
            if VALUE in names and any(point.function in library.ALLOCATING for point in step.points):
                return True
    return False
