"""Whether one native run stands for every run on the same inputs, and a witness means the same on every machine."""

import re

from verijury.c.analysis import library
from verijury.c.evidence.route import VALUE, Route, Step
from verijury.c.frontend.outline import Outline
from verijury.c.guards.pragmas import meaningful_pragmas
from verijury.c.models.texts import for_core_c
from verijury.c.queries import Refused, live_text, query
from verijury.c.task import CTask
from verijury.core.actor import Context

# These patterns are for the text of a witness.
_NONZERO = re.compile(r"(?<![\w$])(?:0*+[1-9]|0[xX]0*+[1-9a-fA-F])")
#: A name whose own value is used, and not what it points to.
_NOT_DEREFERENCED = re.compile(r"(?<![\w$*])([\w$]++)(?!\s*+(?:\[|->))")
_POINTER_CAST_OR_ADDRESS = re.compile(r"\*\s*\)|[(=]\s*&")


def is_determined_by_its_inputs(task: CTask, context: Context) -> bool:
    program = task.program
    # The typed tree has neither qualifiers nor pragmas.
    if "volatile" in program.uses or any(meaningful_pragmas(program)):
        return False
    arguments = (live_text(program), for_core_c(), task.compiler.data_model, program.error_function)
    try:
        return bool(query("frontend.determinism.is_determined", arguments, context))
    except Refused:
        return False


def may_give_an_address(route: Route, outline: Outline) -> bool:
    """Whether a step has a pointer beside a number, as in `p == 4096`. That may hold where the witness was made."""
    return any(_NONZERO.search(step.test) and _may_use_a_pointer(step, outline) for step in route.steps)


def _may_use_a_pointer(step: Step, outline: Outline) -> bool:
    names = set(_NOT_DEREFERENCED.findall(step.test))
    if _POINTER_CAST_OR_ADDRESS.search(step.test) or not names.isdisjoint(outline.pointer_names):
        return True
    return VALUE in names and any(point.function in library.ALLOCATING for point in step.points)
