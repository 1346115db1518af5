"""The actors and programs of a composition, for users who give their verifiers by name."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from verijury.app.members import resolve
from verijury.cooperation.evidence import SuiteValidator, Tester, Validator, WitnessToTest
from verijury.cooperation.script import interpret
from verijury.cooperation.script_result import ScriptResult
from verijury.cooperation.verifier import AUTO, VerifierActor
from verijury.core.actor import Actor
from verijury.core.events import Observer, ignore
from verijury.jury.verifier import Verifier
from verijury.registry.languages import Member, Options


def verifier(member: Member = AUTO, *, varying: Iterable[str] = (), **parameters: object) -> Actor:
    """Whatever `--use` takes, or `auto` for the whole jury, as an actor.

    `parameters` are set now. Each of `varying` is a parameter that becomes an input of the actor.
    """
    names = [varying] if isinstance(varying, str) else varying
    return VerifierActor(None if member == AUTO else resolve(member), names, parameters)


def validator(*members: Member) -> Actor:
    """Answers false if it confirms the violation witness. A verdict true is checked by verifying anew.

    `members` are the verifiers that look for what a witness leaves open, here and below.
    """
    return Validator(_resolved(members))


def witness_to_test(*members: Member) -> Actor:
    """Gives a suite with the one test that confirms a violation witness, or with none."""
    return WitnessToTest(_resolved(members))


def tester(*members: Member) -> Actor:
    """Gives a test that calls the error function if it finds one, or for another goal tests that cover branches."""
    return Tester(_resolved(members))


# Its name begins with "test", so pytest would collect it from a user's module that imports it.
tester.__test__ = False  # type: ignore[attr-defined]


def suite_validator() -> Actor:
    """Runs a test suite, and answers false if a test fails."""
    return SuiteValidator(())


def run_script(
    script: str | os.PathLike[str],
    inputs: Mapping[str, object] | None = None,
    options: Options | None = None,
    *,
    observer: Observer = ignore,
    printer: Callable[[str], object] = print,
    **changes: Any,
) -> ScriptResult:
    """Run a `.cvt` file with `inputs` as its variables. The limits are for all that it executes together."""
    return interpret(Path(script), inputs or {}, replace(options or Options(), **changes), resolve, observer, printer)


def _resolved(members: Sequence[Member]) -> list[Verifier[Any]]:
    return [resolve(member) for member in members if member != AUTO]
