"""Where a prover leaves out some runs, or a part of a run."""

from collections.abc import Iterator

from verijury.c.frontend.jumps import skipped_declarations
from verijury.c.frontend.protocol import PROGRAM, Finding
from verijury.c.frontend.survey import Survey
from verijury.c.frontend.tree import Name


def skipped_objects(survey: Survey) -> Iterator[Finding]:
    """ESBMC never ends the life of a variable whose declaration was jumped past."""
    for function in survey.bodies:
        for variables in skipped_declarations(function.code).values():
            for at in sorted(variable.at for variable in variables if variable.is_addressed):
                yield Finding(at, "a pointer to a variable whose declaration may be jumped past")


def arguments_of_main(survey: Survey) -> Iterator[Finding]:
    """ESBMC gives `argc` and `argv` too few values."""
    functions = survey.unit.functions
    main = functions[PROGRAM] if PROGRAM in functions else functions["main"]
    for at, name in survey.all(Name):
        if name.variable in main.parameters:
            yield Finding(at, "the arguments of main")


def reallocation(survey: Survey) -> Iterator[Finding]:
    """ESBMC's model of `realloc` copies only the first 128 elements."""
    for call in survey.calls_of("realloc"):
        yield Finding(call.at, "realloc")


def endless_operands(survey: Survey) -> Iterator[Finding]:
    """A prover that finds the first operand of `f(spin(), fail())` never to return does not look at the second."""
    if survey.endless:
        yield Finding(survey.endless.at, survey.endless.what)
