"""Verijury's own validator, tester, witness-to-test and test validator."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from verijury.app.actors.judging import judge, task_of, undecided, with_witness
from verijury.app.actors.verifier import AUTO, WithJury, jury_of
from verijury.app.members import resolve
from verijury.c.evidence.checkers import SuiteChecker, WitnessChecker
from verijury.c.evidence.jury import helping_jury
from verijury.c.evidence.tests import write_suite
from verijury.c.evidence.witness import Violation, read_witness
from verijury.c.native.build import build
from verijury.c.native.execute import explore
from verijury.c.task import CTask
from verijury.compose.answer import Answer
from verijury.compose.artifacts import Specification, Witness
from verijury.compose.goals import called_function, specification_of
from verijury.compose.juror import Juror
from verijury.compose.suite import TestSuite
from verijury.core.actor import Actor, Artifacts, Context
from verijury.core.errors import InputError
from verijury.core.events import Notice
from verijury.core.language import Verifier
from verijury.core.verdict import Reason, Undecided, Verdict
from verijury.files.read import as_text
from verijury.process.meter import interruptible

if TYPE_CHECKING:
    from verijury.core.options import Member


def _violation(witness: Witness, context: Context) -> Violation:
    """A bad witness is the user's error only if it is the user's file."""
    try:
        return (
            read_witness(witness.content, str(witness.path or witness.name), context.budget)
            if witness or witness.path
            else Violation()
        )
    except InputError as error:
        if witness.path:
            raise
        return Violation(obstacle=str(error))


def _checker(witness: Witness, verifiers: Sequence[Verifier[Any]], context: Context) -> list[Verifier[Any]]:
    return [WitnessChecker(_violation(witness, context), helping_jury([Juror(verifier) for verifier in verifiers]))]


def _suite_of(answer: Answer, task: CTask) -> TestSuite:
    failure = answer.run.counterexample if answer.run and answer.confirmed else None
    return write_suite(task.subject, [failure.inputs] if failure else [])


def _no_suite(name: str, why: Undecided, context: Context) -> Artifacts:
    context.observer(Notice(f"{name} made no tests: {why.detail}"))
    return {"test_suite": TestSuite()}


class _Validator(WithJury):
    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        claimed, witness = artifacts["verdict"], artifacts["witness"]
        if claimed.verdict in (Verdict.UNKNOWN, Verdict.CONFLICT) and not witness:
            return {"verdict": claimed, "witness": witness}
        try:
            task = task_of(artifacts["program"], artifacts["spec"], context)
        except Undecided as why:
            return undecided(why)
        again = self.verifiers or jury_of(AUTO)
        return with_witness(
            judge(again if claimed == Verdict.TRUE else _checker(witness, self.verifiers, context), task, context), task
        )


class _WitnessToTest(WithJury):
    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        try:
            task = task_of(artifacts["program"], artifacts["spec"], context)
        except Undecided as why:
            return _no_suite(self.name, why, context)
        if not artifacts["witness"]:
            return {"test_suite": write_suite(task.subject, [])}
        return {
            "test_suite": _suite_of(judge(_checker(artifacts["witness"], self.verifiers, context), task, context), task)
        }


class _Tester(WithJury):
    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        goal = artifacts["test_spec"]
        text = as_text(goal.content)
        if goal and "COVER" not in text:
            raise InputError(
                "expected a test goal, such as COVER( init(main()), FQL(COVER EDGES(@DECISIONEDGE)) )", str(goal)
            )
        try:
            task = task_of(artifacts["program"], specification_of(goal), context)
            if not goal or called_function(goal):
                return {"test_suite": _suite_of(judge(self.verifiers or jury_of(AUTO), task, context), task)}
            with interruptible(context.budget):
                corpus = explore(task, build(task, context), task.options.seed, context, corpus=True).corpus
        except Undecided as why:
            return _no_suite(self.name, why, context)
        return {"test_suite": write_suite(task.subject, corpus or [()], text)}


class _SuiteValidator(WithJury):
    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        return {"verdict": verdict_of_suite(artifacts, context)}


def verdict_of_suite(artifacts: Artifacts, context: Context) -> Answer:
    """False if a test calls the error function. Tests never show that a program is right."""
    goal = artifacts["test_spec"]
    try:
        task = task_of(
            artifacts["program"], specification_of(goal) if called_function(goal) else Specification(), context
        )
    except Undecided as why:
        return Answer.undecided(why)
    if not artifacts["test_suite"]:
        return Answer(Verdict.UNKNOWN, Reason.INCONCLUSIVE, "there are no tests")
    return judge([SuiteChecker(artifacts["test_suite"])], task, context)


def _resolved(members: "Sequence[Member]") -> list[Verifier[Any]]:
    return [resolve(member) for member in members if member != AUTO]


def validator(*members: "Member") -> Actor:
    """Answers false if it confirms the violation witness. A verdict true is checked by verifying anew.

    `members` are the verifiers that look for what a witness leaves open, here and below.
    """
    return _Validator("ProgramValidator", "validator", _resolved(members))


def witness_to_test(*members: "Member") -> Actor:
    """Gives a suite with the one test that confirms a violation witness, or with none."""
    return _WitnessToTest("WitnessToTest", "witness-to-test", _resolved(members))


def tester(*members: "Member") -> Actor:
    """Gives a test that calls the error function if it finds one, or for another goal tests that cover branches."""
    return _Tester("ProgramTester", "tester", _resolved(members))


def suite_validator() -> Actor:
    """Runs a test suite, and answers false if a test fails."""
    return _SuiteValidator("TestValidator", "suite-validator", ())


tester.__test__ = False  # type: ignore[attr-defined]
