"""What the actors that give a verdict share: from artifacts to a task, and from a jury's runs to an answer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from verijury.compose.answer import Answer
from verijury.compose.artifacts import Program, Specification, Witness
from verijury.core.actor import Artifacts, Context
from verijury.core.errors import InputError
from verijury.core.options import BaseOptions
from verijury.core.task import Task
from verijury.core.verdict import Reason, Undecided, Verdict
from verijury.jury.consult import consult, outcome_on
from verijury.jury.question import Question, loaded
from verijury.jury.verifier import Verifier
from verijury.registry.languages import Options, language_named, language_of


def options_for(program: Program, given: BaseOptions) -> Options:
    options = Options.of(given)
    return replace(options, data_model=program.data_model) if program.data_model else options


def question_of(program: Program, specification: Specification, context: Context) -> Question[Any]:
    """Raises `InputError` for a language or property that Verijury does not know."""
    scratch = context.workspace.scratch
    path = program.file(scratch)
    options = options_for(program, context.workspace.options)
    if specification:
        options = replace(options, property=specification.file(scratch))
    return language_of(path).ask(path, options)


def task_of(program: Program, specification: Specification, context: Context) -> Task:
    """Raises `InputError` if the user's files are at fault, and `Undecided` if what an actor made is."""
    if not program and not program.path:
        raise Undecided(Reason.UNSUPPORTED, "it was given no program")
    try:
        return loaded(question_of(program, specification, context), context)
    except InputError as error:
        if program.path:
            raise
        raise Undecided(Reason.UNSUPPORTED, f"the program that an actor made is not valid: {error.cause}") from None


def judge(verifiers: Sequence[Verifier[Any]], task: Task, context: Context) -> Answer:
    """The answer of these verifiers, beside what other actors have found on the same task."""
    # A lone verifier is already a step of the trace, as the actor that asks.
    outcome = consult(language_named(task.language), verifiers, task, context, traced=len(verifiers) > 1)
    task.check_read()
    task.runs += outcome.runs
    outcome = outcome.with_failures_among(list(task.runs))
    if deciding := outcome.deciding:
        return Answer.of(deciding, task)
    if len(outcome.runs) == 1:
        return Answer.of(outcome.runs[0], task)
    detail = "; ".join(f"{run.verifier}: {run.detail or run.verdict.value}" for run in outcome.runs)
    if outcome.verdict is Verdict.CONFLICT:
        return Answer(Verdict.CONFLICT, detail=detail)
    has_timeout = any(run.reason is Reason.TIMEOUT for run in outcome.runs)
    return Answer(Verdict.UNKNOWN, Reason.TIMEOUT if has_timeout else Reason.INCONCLUSIVE, detail)


def cross_checked(outputs: Artifacts) -> Artifacts:
    """A composition's outputs, with each verdict weighed against the runs that the composition passed over."""
    checked = dict(outputs)
    for port, answer in outputs.items():
        if not isinstance(answer, Answer) or answer.task is None or answer.verdict is Verdict.UNKNOWN:
            continue
        outcome = outcome_on(answer.task, answer.task.runs)
        if outcome.verdict is Verdict.CONFLICT:
            checked[port] = Answer(Verdict.CONFLICT, detail=outcome.summary)
        elif outcome.confirmed and not answer.confirmed:
            # A confirmed failure outweighs the answer, and brings its own witness.
            assert outcome.deciding is not None
            failure = with_witness(Answer.of(outcome.deciding, answer.task))
            checked[port] = failure["verdict"]
            if port == "verdict" and isinstance(outputs.get("witness"), Witness):
                checked["witness"] = failure["witness"]
    return checked


def with_witness(answer: Answer) -> Artifacts:
    """The outputs of a verifier."""
    content = b""
    if answer.task and answer.run:
        content = language_named(answer.task.language).exchange().witness(answer.task, answer.run)
    return {"verdict": answer, "witness": named_witness(content)}


def named_witness(content: bytes) -> Witness:
    """Validators tell the two formats apart by the file's name."""
    return Witness(content=content, name="witness.graphml" if content.lstrip().startswith(b"<") else None)


def undecided(cause: Undecided) -> Artifacts:
    return {"verdict": Answer.undecided(cause), "witness": Witness()}
