"""Verifiers that answer false if a witness or a test suite leads to a failure. They never answer true."""

from verijury.c.evidence.places import Places
from verijury.c.evidence.tests import read_test
from verijury.c.evidence.validation import Jury, validate
from verijury.c.evidence.witness import Violation
from verijury.c.native.build import build
from verijury.c.native.execute import run_test
from verijury.c.native.replay import replay
from verijury.c.properties import UNREACH
from verijury.c.task import LANGUAGE, CTask
from verijury.compose.suite import TestSuite
from verijury.core.actor import Context
from verijury.core.errors import InputError
from verijury.core.evidence import Counterexample
from verijury.core.verdict import Confirmation, Reason, Undecided
from verijury.jury.verifier import Verifier


class WitnessChecker(Verifier[CTask]):
    name = "validator"
    language = LANGUAGE
    properties = (UNREACH,)
    proves = False

    def __init__(self, witness: Violation, jury: Jury) -> None:
        self._witness = witness
        self._jury = jury

    def verify(self, task: CTask, context: Context) -> Counterexample:
        finding = validate(task, self._witness, Places.in_source(task.program, task.subject), self._jury, context)
        if finding.result is Confirmation.CONFIRMED and finding.failure:
            return finding.failure
        if finding.result is Confirmation.REFUTED:
            raise Undecided(Reason.REFUTED, f"the witness is refuted: {finding.detail}")
        if stop := context.budget.stop():
            raise stop
        raise Undecided(Reason.INCONCLUSIVE, f"the witness is not confirmed: {finding.detail}")


class SuiteChecker(Verifier[CTask]):
    name = "tests"
    language = LANGUAGE
    properties = (UNREACH,)
    proves = False

    def __init__(self, suite: TestSuite) -> None:
        self._suite = suite

    def verify(self, task: CTask, context: Context) -> Counterexample:
        errors = []
        for name, content in self._suite.tests.items():
            try:
                values = read_test(content, name)
            except InputError as error:
                errors.append(str(error))
                continue
            report = run_test(task, build(task, context), values, context)
            if report.ending == "failed" and report.faithful:
                alarm = replay(task, report.inputs, context)
                if alarm.confirmed:
                    return alarm
        detail = f"none of {len(self._suite.tests):,} tests fails"
        if errors:
            detail += f"; one could not be read: {errors[0]}"
        raise Undecided(Reason.INCONCLUSIVE, detail)
