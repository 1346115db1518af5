"""The first thing in a program that an external tool is not trusted with."""

import math
from collections.abc import Iterator

from verijury.c.analysis import library
from verijury.c.frontend import build
from verijury.c.frontend.effects import Effects
from verijury.c.frontend.external.constructs import untrusted_constructs
from verijury.c.frontend.guards import GUARDS
from verijury.c.frontend.importer.notation import first_untrusted
from verijury.c.frontend.protocol import Finding
from verijury.c.frontend.survey import Survey
from verijury.c.frontend.unlowered import gaps, imported, surveyed
from verijury.c.frontend.walk import is_call_of


def review(
    text: str, models: str, data_model: str, error_function: str, exempt: list[str], size_limit: int | None
) -> Finding | None:
    """The tool faces each of `GUARDS` that is not `exempt`. Its pointers span `size_limit` bytes, if that is given."""
    if finding := first_untrusted(text, data_model):
        return finding
    unit = imported(text, models, data_model, error_function)
    if finding := next(untrusted_constructs(unit, Effects(unit, error_function)), None):
        return finding
    survey = surveyed(unit, error_function)
    return next(_faults_of_provers(survey, exempt, size_limit), None)


def _large_objects(survey: Survey, limit: int) -> Iterator[Finding]:
    """An array that is only indexed may have any size, as no pointer leads into it."""
    what = f"a pointer into an object that may have {limit:,} bytes"
    for variable in survey.variables():
        size = survey.unit.machine.size_of(variable.type)
        if variable.is_addressed and (size is None or size >= limit):
            yield Finding(variable.at, what)
    allocators = [name for name in survey.externals if library.base_name(name) in library.ALLOCATING - {"free"}]
    for call in survey.calls_of(*allocators):
        factors = call.arguments[1:] if is_call_of(call, "realloc") else call.arguments
        # A factor that is no constant may be as large as the limit.
        if math.prod(limit if value is None else value for value in map(build.value_of, factors)) >= limit:
            yield Finding(call.at, what)


def _faults_of_provers(survey: Survey, exempt: list[str], size_limit: int | None) -> Iterator[Finding]:
    yield from gaps(survey)
    for name, guard in GUARDS.items():
        if name not in exempt:
            yield from guard(survey)
    if size_limit:
        yield from _large_objects(survey, size_limit)
