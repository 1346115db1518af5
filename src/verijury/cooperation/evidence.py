"""Verijury's own validator, tester, witness-to-test and test validator."""

from collections.abc import Sequence
from typing import Any

from verijury.c.evidence.checkers import SuiteChecker, WitnessChecker
from verijury.c.evidence.jury import helping_jury
from verijury.c.evidence.reading import read_witness
from verijury.c.evidence.tests import write_suite
from verijury.c.evidence.witness import Violation
from verijury.c.native.build import build
from verijury.c.native.execute import explore
from verijury.c.task import CTask
from verijury.compose.answer import Answer
from verijury.compose.artifacts import Program, Specification, Witness
from verijury.compose.goals import called_function, specification_of
from verijury.compose.suite import TestSuite
from verijury.cooperation.judging import judge, task_of, undecided, with_witness
from verijury.cooperation.verifier import WithJury
from verijury.core.actor import Artifacts, Context
from verijury.core.errors import InputError
from verijury.core.events import Notice
from verijury.core.verdict import Reason, Undecided, Verdict
from verijury.files.read import as_text
from verijury.jury.juror import Juror
from verijury.jury.verifier import Verifier
from verijury.process.meter import interruptible
from verijury.registry.languages import language_named


def c_task_of(program: Program, specification: Specification, context: Context) -> CTask:
    """As `task_of`, for an actor whose artifacts exist only for C."""
    task = task_of(program, specification, context)
    if not isinstance(task, CTask):
        raise InputError("witnesses and tests are for C programs only", str(program))
    return task


def _violation(witness: Witness, context: Context) -> Violation:
    """A bad witness is the user's error only if it is the user's file."""
    if not witness and not witness.path:
        return Violation()
    try:
        return read_witness(witness.content, str(witness.path or witness.name), context.budget)
    except InputError as error:
        if witness.path:
            raise
        return Violation(obstacle=str(error))


def _validated(witness: Witness, task: CTask, helpers: Sequence[Verifier[Any]], context: Context) -> Answer:
    """Whether a run that follows the witness fails."""
    checker = WitnessChecker(_violation(witness, context), helping_jury([Juror(helper) for helper in helpers]))
    return judge([checker], task, context)


def _suite_of(answer: Answer, task: CTask) -> TestSuite:
    """One test for a confirmed failure, and else none."""
    failure = answer.run.counterexample if answer.run and answer.confirmed else None
    return write_suite(task.subject, [failure.inputs] if failure else [])


def _no_suite(name: str, cause: Undecided, context: Context) -> Artifacts:
    context.observer(Notice(f"{name} made no tests: {cause.detail}"))
    return {"test_suite": TestSuite()}


class Validator(WithJury):
    def __init__(self, helpers: Sequence[Verifier[Any]]) -> None:
        super().__init__("ProgramValidator", "validator", helpers)

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        claimed = artifacts["verdict"]
        witness = artifacts["witness"]
        if claimed.verdict in (Verdict.UNKNOWN, Verdict.CONFLICT) and not witness:
            return {"verdict": claimed, "witness": witness}
        try:
            task = c_task_of(artifacts["program"], artifacts["spec"], context)
        except Undecided as cause:
            return undecided(cause)
        if claimed == Verdict.TRUE:
            # A claim of a proof is checked by verifying the program again.
            return with_witness(judge(self.jury(language_named(task.language)), task, context))
        return with_witness(_validated(witness, task, self.verifiers, context))


class WitnessToTest(WithJury):
    def __init__(self, helpers: Sequence[Verifier[Any]]) -> None:
        super().__init__("WitnessToTest", "witness-to-test", helpers)

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        try:
            task = c_task_of(artifacts["program"], artifacts["spec"], context)
        except Undecided as cause:
            return _no_suite(self.name, cause, context)
        if not artifacts["witness"]:
            return {"test_suite": write_suite(task.subject, [])}
        answer = _validated(artifacts["witness"], task, self.verifiers, context)
        return {"test_suite": _suite_of(answer, task)}


class Tester(WithJury):
    def __init__(self, helpers: Sequence[Verifier[Any]]) -> None:
        super().__init__("ProgramTester", "tester", helpers)

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        goal = artifacts["test_spec"]
        text = as_text(goal.content)
        if goal and "COVER" not in text:
            raise InputError(
                "expected a test goal, such as COVER( init(main()), FQL(COVER EDGES(@DECISIONEDGE)) )", str(goal)
            )
        try:
            task = c_task_of(artifacts["program"], specification_of(goal), context)
            if not goal or called_function(goal):
                # To cover a call is to find a run that fails there.
                answer = judge(self.jury(language_named(task.language)), task, context)
                return {"test_suite": _suite_of(answer, task)}
            with interruptible(context.budget):
                corpus = explore(task, build(task, context), task.options.seed, context, corpus=True).corpus
        except Undecided as cause:
            return _no_suite(self.name, cause, context)
        test_without_inputs = ()
        return {"test_suite": write_suite(task.subject, corpus or [test_without_inputs], text)}


class SuiteValidator(WithJury):
    def __init__(self, helpers: Sequence[Verifier[Any]]) -> None:
        super().__init__("TestValidator", "suite-validator", helpers)

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        return {"verdict": verdict_of_suite(artifacts, context)}


def verdict_of_suite(artifacts: Artifacts, context: Context) -> Answer:
    """False if a test calls the error function. Tests never show that a program is right."""
    goal = artifacts["test_spec"]
    try:
        specification = specification_of(goal) if called_function(goal) else Specification()
        task = c_task_of(artifacts["program"], specification, context)
    except Undecided as cause:
        return Answer.undecided(cause)
    if not artifacts["test_suite"]:
        return Answer(Verdict.UNKNOWN, Reason.INCONCLUSIVE, "there are no tests")
    return judge([SuiteChecker(artifacts["test_suite"])], task, context)
