"""What the actors that give a verdict share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from verijury.app.cases import loaded, runs_on
from verijury.app.jury import consult
from verijury.app.registry import c_language_for
from verijury.c.definition import define
from verijury.c.properties import UNREACH
from verijury.c.task import CTask
from verijury.compose.answer import Answer
from verijury.compose.artifacts import Program, Specification, Witness
from verijury.compose.goals import unreachable
from verijury.core.actor import Artifacts, Context
from verijury.core.errors import InputError
from verijury.core.language import Question, Verifier
from verijury.core.options import Options
from verijury.core.outcome import Outcome
from verijury.core.verdict import Reason, Undecided, Verdict


def question_of(program: Program, specification: Specification, context: Context) -> Question[Any]:
    """Raises `InputError` for a language or property that Verijury does not know."""
    scratch = context.workspace.scratch
    path = program.file(scratch)
    options = options_for(program, context.workspace.options)
    return c_language_for("compositions", path).ask(
        path, replace(options, property=specification.file(scratch)) if specification else options
    )


def stated(specification: Specification, program: Program, context: Context) -> Specification:
    """For a tool that needs a property file: an empty specification as the options or the task mean it."""
    options = options_for(program, context.workspace.options)
    if specification:
        return specification
    if options.property not in (None, UNREACH):
        return Specification(options.property)
    function = define(program.file(context.workspace.scratch), options).error_function
    return Specification(content=unreachable(function))


def options_for(program: Program, options: Options) -> Options:
    return replace(options, data_model=program.data_model or options.data_model)


def task_of(program: Program, specification: Specification, context: Context) -> CTask:
    """Raises `InputError` if the user's files are at fault, and `Undecided` if what an actor made is."""
    if not program and not program.path:
        raise Undecided(Reason.UNSUPPORTED, "it was given no program")
    try:
        task = loaded(question_of(program, specification, context), context)
    except InputError as error:
        if program.path:
            raise
        raise Undecided(Reason.UNSUPPORTED, f"the program that an actor made is not valid: {error.cause}") from None
    assert isinstance(task, CTask)
    return task


def judge(verifiers: Sequence[Verifier[Any]], task: CTask, context: Context) -> Answer:
    """A failure that any actor has confirmed on this task outweighs a proof."""
    outcome = consult(verifiers, task, context, traced=len(verifiers) > 1)
    earlier = runs_on(task, context)
    earlier += outcome.runs
    if outcome.verdict is Verdict.TRUE:
        outcome += Outcome(tuple(run for run in list(earlier) if run.confirmed))
    deciding = sorted(outcome.saying(outcome.verdict), key=lambda run: not run.confirmed)
    if len(outcome.runs) == 1 or outcome.verdict in (Verdict.TRUE, Verdict.FALSE):
        return Answer.of(deciding[0], task)
    reasons = {run.reason for run in outcome.runs}
    reason = Reason.TIMEOUT if Reason.TIMEOUT in reasons else Reason.INCONCLUSIVE
    detail = "; ".join(f"{run.verifier}: {run.detail or run.verdict.value}" for run in outcome.runs)
    return Answer(outcome.verdict, reason if outcome.verdict is Verdict.UNKNOWN else None, detail)


def cross_checked(outputs: Artifacts, context: Context) -> Artifacts:
    """A composition's outputs, with each verdict weighed against the runs that the composition passed over."""
    checked = dict(outputs)
    for port, answer in outputs.items():
        if isinstance(answer, Answer) and isinstance(answer.task, CTask) and answer.verdict is not Verdict.UNKNOWN:
            outcome = Outcome(tuple(runs_on(answer.task, context)))
            if outcome.verdict is Verdict.CONFLICT:
                checked[port] = Answer(Verdict.CONFLICT, detail=outcome.summary)
            elif outcome.confirmed and not answer.confirmed:
                failure = next(run for run in outcome.runs if run.confirmed)
                better = with_witness(Answer.of(failure, answer.task), answer.task)
                checked[port] = better["verdict"]
                if port == "verdict" and isinstance(outputs.get("witness"), Witness):
                    checked["witness"] = better["witness"]
    return checked


def with_witness(answer: Answer, task: CTask) -> Artifacts:
    """A confirmed failure and a proof by invariants have Verijury's own witness. Others have their tool's."""
    from verijury.c.evidence.invariant_set import write_invariants

    run = answer.run
    if run and run.counterexample and run.confirmed:
        from verijury.c.evidence.sequence import write_sequence

        return {"verdict": answer, "witness": Witness(content=write_sequence(task.subject, run.counterexample))}
    if run and run.proof and run.proof.invariants:
        return {"verdict": answer, "witness": Witness(content=write_invariants(task.subject, run.proof.invariants))}
    return {"verdict": answer, "witness": named_witness(task.witnesses.get(run.verifier, b"") if run else b"")}


def named_witness(content: bytes) -> Witness:
    return Witness(content=content, name="witness.graphml" if content.lstrip().startswith(b"<") else None)


def undecided(why: Undecided) -> Artifacts:
    return {"verdict": Answer.undecided(why), "witness": Witness()}
