"""The functions of the language that make operators, utilities and artifacts."""

import os
import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from verijury.compose import goals, utilities
from verijury.compose.answer import Answer
from verijury.compose.artifacts import ActorDefinition, ActorDirectory, Classification, Document, Program
from verijury.compose.concurrent import Parallel, Portfolio
from verijury.compose.conditions import DECIDED, Condition
from verijury.compose.cvt.arguments import Arguments, BuiltIn, WrongArgument
from verijury.compose.cvt.values import port_type
from verijury.compose.fixed_point import FixedPoint
from verijury.compose.operators import Ite, Repeat, Sequence
from verijury.compose.suite import TestSuite
from verijury.core.actor import Actor, Artifacts, Context
from verijury.core.verdict import Reason, Verdict
from verijury.files.read import beside


def _ite(arguments: Arguments) -> Actor:
    arguments.expect(2, 3)
    condition = arguments.get(0, Condition)
    then = arguments.actor(1)
    otherwise = arguments.actor(2) if len(arguments.values) == 3 else None
    return Ite(condition, then, otherwise)


def _repeat(arguments: Arguments) -> Actor:
    """In the older dialect, it is given the name of an artifact in the place of a condition."""
    arguments.expect(2)
    if isinstance(arguments.values[0], str):
        return FixedPoint(arguments.values[0], arguments.actor(1))
    return Repeat(arguments.get(0, Condition), arguments.actor(1))


def _portfolio(arguments: Arguments) -> Actor:
    match arguments.values:
        case [*members, Condition() as success]:
            return Portfolio(*map(arguments.actor, range(len(members))), success=success)
    return Portfolio(*arguments.actors(), success=DECIDED)


def _combining(utility: Callable[[type, list[str], str], Actor], arguments: Arguments) -> Actor:
    arguments.expect(3)
    kind = port_type(arguments.get(0, type))
    return utility(kind, list(arguments.ports(1)), arguments.get(2, str))


def _setter(arguments: Arguments) -> Actor:
    arguments.expect(2)
    artifact = arguments.values[1]
    if isinstance(artifact, str):
        # The type of the output is the artifact's class, which for an input of the program would be `Given`.
        artifact = str(artifact)
    return utilities.Setter(arguments.get(0, str), artifact)


def _identity(arguments: Arguments) -> Actor:
    """Given an actor, it passes on the inputs of that actor."""
    arguments.expect(1)
    (value,) = arguments.values
    ports = value.inputs if isinstance(value, Actor) else arguments.ports(0)
    return utilities.Identity(**ports)


def _rename(arguments: Arguments) -> Actor:
    arguments.expect(1)
    new_names = {}
    types = {}
    for key, value in arguments.get(0, dict).items():
        old_name, kind = arguments.port(0, key)
        new_name, _ = arguments.port(0, value)
        new_names[old_name] = new_name
        types[old_name] = kind
    return utilities.Rename(new_names, types)


def _without_arguments(utility: Callable[[], Actor], arguments: Arguments) -> Actor:
    arguments.expect(0)
    return utility()


class _ClassificationToDefinition(Actor):
    """The label names an actor, whose file may be in the artifact `directory`. That is optional, and so no input."""

    def __init__(self) -> None:
        self.name = "ClassificationToActorDefinition"
        self.inputs = {"classification": Classification}
        self.outputs = {"actordef": ActorDefinition}

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        directory = artifacts.get("directory")
        folder = directory.path if isinstance(directory, ActorDirectory) else None
        return {"actordef": ActorDefinition(artifacts["classification"].label, folder)}


def create_artifact(arguments: Arguments) -> object:
    """From a type, a text that is mostly a path, and for a program a data model."""
    arguments.expect(1, 3)
    kind = port_type(arguments.get(0, type))
    text = arguments.optional(1, str) or ""
    data_model = arguments.optional(2, str)
    if kind is Answer:
        return _answer(text)
    if kind is ActorDefinition:
        return ActorDefinition(text)
    path = _located(text, arguments.script) if text else None
    if kind is ActorDirectory:
        return ActorDirectory(path or arguments.script.parent)
    if kind is Program:
        return Program(path, data_model.upper() if data_model else None)
    if kind is TestSuite or issubclass(kind, Document):
        return kind(path)
    raise WrongArgument(0, "an artifact of this type can only be made by an actor")


def _located(name: str, script: Path) -> Path:
    """A file is looked for in the working folder, and then beside the program."""
    beside_script = beside(script, name)
    if not os.path.exists(Path(name)) and os.path.exists(beside_script):
        return beside_script
    return Path(name)


def _answer(text: str) -> Answer:
    """From a result as BenchExec words it, such as `true`, `false(unreach-call)` or `TIMEOUT`."""
    result = text.strip().lower()
    if result == "true":
        return Answer(Verdict.TRUE)
    if re.match(r"false\b", result):
        return Answer(Verdict.FALSE)
    if result.startswith("timeout"):
        return Answer(Verdict.UNKNOWN, Reason.TIMEOUT, text)
    if result.startswith("error"):
        return Answer(Verdict.UNKNOWN, Reason.CRASH, text)
    return Answer(Verdict.UNKNOWN, Reason.INCONCLUSIVE, text or None)


FUNCTIONS: Mapping[str, BuiltIn] = {
    "SEQUENCE": lambda arguments: Sequence(*arguments.actors()),
    "PARALLEL": lambda arguments: Parallel(*arguments.actors()),
    "ITE": _ite,
    "REPEAT": _repeat,
    "PARALLEL_PORTFOLIO": _portfolio,
    "ParallelPortfolio": _portfolio,
    "PORTFOLIO": _portfolio,
    "Joiner": partial(_combining, utilities.Joiner),
    "Comparator": partial(_combining, utilities.Comparator),
    "Setter": _setter,
    "Copy": _identity,
    "Identity": _identity,
    "Rename": _rename,
    "TestSpecToSpec": partial(_without_arguments, goals.TestSpecToSpec),
    "SpecToTestSpec": partial(_without_arguments, goals.SpecToTestSpec),
    "ClassificationToActorDefinition": partial(_without_arguments, _ClassificationToDefinition),
}
