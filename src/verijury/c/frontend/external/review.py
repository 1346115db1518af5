"""The first thing in a program that an external tool is not trusted with."""

from collections.abc import Iterator

from verijury.c.analysis import library
from verijury.c.frontend.build import value_of
from verijury.c.frontend.effects import Effects
from verijury.c.frontend.external.constructs import untrusted_constructs
from verijury.c.frontend.guards import GUARDS
from verijury.c.frontend.importer.notation import first_untrusted
from verijury.c.frontend.protocol import Finding
from verijury.c.frontend.survey import Survey
from verijury.c.frontend.tree import Declare
from verijury.c.frontend.unlowered import gaps, imported, surveyed
from verijury.c.frontend.walk import external_called


def review(
    text: str, models: str, data_model: str, error_function: str, exempt: list[str], size_limit: int | None
) -> Finding | None:
    """The tool faces each of `GUARDS` but those that are `exempt`. Its pointers span `size_limit` bytes, if given."""
    if finding := first_untrusted(text, data_model):
        return finding
    unit = imported(text, models, data_model, error_function)
    if finding := next(untrusted_constructs(unit, Effects(unit, error_function)), None):
        return finding
    return next(_faults_of_provers(surveyed(unit, error_function), exempt, size_limit), None)


def _faults_of_provers(survey: Survey, exempt: list[str], size_limit: int | None) -> Iterator[Finding]:
    yield from gaps(survey)
    for name, guard in GUARDS.items():
        if name not in exempt:
            yield from guard(survey)
    if size_limit:
        yield from _large_objects(survey, size_limit)


def _large_objects(survey: Survey, limit: int) -> Iterator[Finding]:
    """An array that is only indexed may have any size, as no pointer leads into it."""
    what = f"a pointer into an object that may have {limit:,} bytes"
    for variable in (*survey.unit.statics, *(declare.variable for _, declare in survey.all(Declare))):
        size = survey.unit.machine.size_of(variable.type)
        if variable.is_addressed and (size is None or size >= limit):
            yield Finding(variable.at, what)
    allocators = [name for name in survey.externals if library.base_name(name) in library.ALLOCATING - {"free"}]
    for call in survey.calls_of(*allocators):
        is_resized = library.base_name(external_called(call)) == "realloc"
        size = 1
        for argument in call.arguments[1:] if is_resized else call.arguments:
            factor = value_of(argument)
            size *= limit if factor is None else factor
        if size >= limit:
            yield Finding(call.at, what)
