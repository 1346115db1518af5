"""Where a prover's model of threads falls short."""

from collections.abc import Iterator

from verijury.c.analysis import library
from verijury.c.frontend import build
from verijury.c.frontend.effects import Effect
from verijury.c.frontend.protocol import Finding
from verijury.c.frontend.survey import Survey
from verijury.c.frontend.tree import Braces, Constant, Dereference, Goto, Index, Invoke, Mark, Member, Statement, While
from verijury.c.frontend.types import Field
from verijury.c.frontend.walk import expressions_of, external_called, parts, uncast


def results_of_threads(survey: Survey) -> Iterator[Finding]:
    """CBMC's `pthread_join` does not store the thread's result."""
    for call in survey.calls_of("pthread_join"):
        place_for_the_result = call.arguments[-1]
        if not isinstance(uncast(place_for_the_result), Constant):
            yield Finding(call.at, "the result of a thread")


def special_mutexes(survey: Survey) -> Iterator[Finding]:
    """Every prover takes a recursive or error-checking mutex for a plain one. `__kind` is glibc's member for that."""
    for at, braces in survey.all(Braces):
        for key, value in zip(braces.keys, braces.values, strict=True):
            if isinstance(key, Field) and key.name == "__kind" and build.value_of(value) != 0:
                yield Finding(at, "a special kind of mutex")


def unseen_accesses(survey: Survey) -> Iterator[Finding]:
    """ESBMC's check for data races sees only assignments to variables by their names."""
    for body in survey.bodies.values():
        passed_labels = set()
        for statement in body:
            match statement:
                case Invoke(at) if external_called(statement) in library.ALLOCATING:
                    yield Finding(at, f"the accesses of {external_called(statement)}")
                case Mark(_, label):
                    passed_labels.add(label)
                case Goto(at, label) if label in passed_labels:
                    yield Finding(at, "a loop that only waits")
                case While(at) if _only_waits(statement):
                    yield Finding(at, "a loop that only waits")
            yield from _unseen_in_expressions(statement)


def _unseen_in_expressions(statement: Statement) -> Iterator[Finding]:
    expressions = expressions_of(statement)
    if isinstance(statement, Invoke) and external_called(statement) in library.THREADS:
        # The first argument is the thread's or the mutex's own handle.
        expressions = statement.arguments[1:]
    for expression in expressions:
        if any(isinstance(part, (Index, Member, Dereference)) for part in parts(expression)):
            yield Finding(statement.at, "an access to an element, to a member or through a pointer")
        if isinstance(statement, Invoke) and any(read.is_to_a_static for read in Effect().note(expression).reads):
            yield Finding(statement.at, "a shared variable in the arguments of a call")


def _only_waits(loop: While) -> bool:
    """Whether it reads something, calls no function by its name, and assigns none of the program's variables."""
    effect = Effect().note_statements((loop,))
    assigns_a_variable = any(write.variable and write.variable.name for write in effect.writes)
    return bool(effect.reads) and not effect.callees and not assigns_a_variable
