"""The values that a program can name, and how they are printed."""

from collections.abc import Mapping
from typing import NamedTuple

from verijury.compose import artifacts
from verijury.compose.answer import Answer
from verijury.compose.conditions import Condition
from verijury.compose.roles import ROLES, Role
from verijury.compose.suite import TestSuite
from verijury.core.actor import Actor
from verijury.core.data_models import DATA_MODELS
from verijury.core.verdict import Reason, Verdict


class Given(str):
    """Text from `--input`. As a path it starts at the working folder, and not at the program's."""


class VerdictClass(NamedTuple):
    """A member of the set in `ELEMENTOF`. With `reasons`, it is one kind of `unknown`."""

    verdict: Verdict
    reasons: tuple[Reason, ...] = ()

    def holds_of(self, answer: Answer) -> bool:
        return answer.verdict is self.verdict and (not self.reasons or answer.reason in self.reasons)


class CProgram:
    """A name for `Program`. Only `INSTANCEOF` tells the two apart."""


class JavaProgram:
    """A name for `Program`. Only `INSTANCEOF` tells the two apart."""


def port_type(kind: type) -> type:
    """The class of the artifacts that a type of the language stands for."""
    return artifacts.Program if kind in (CProgram, JavaProgram) else kind


def is_instance(artifact: object, kind: type) -> bool:
    if kind in (CProgram, JavaProgram) and isinstance(artifact, artifacts.Program):
        return artifact.name.endswith(".java") == (kind is JavaProgram)
    return isinstance(artifact, kind)


VERDICT_CLASSES = {
    "TRUE": VerdictClass(Verdict.TRUE),
    "FALSE": VerdictClass(Verdict.FALSE),
    "UNKNOWN": VerdictClass(Verdict.UNKNOWN),
    "TIMEOUT": VerdictClass(Verdict.UNKNOWN, (Reason.TIMEOUT,)),
    "ERROR": VerdictClass(Verdict.UNKNOWN, (Reason.CRASH, Reason.MISSING, Reason.UNSUPPORTED, Reason.OUTPUT_LIMIT)),
}
ARTIFACT_TYPES: Mapping[str, type] = {
    "Artifact": object,
    "Program": artifacts.Program,
    "CProgram": CProgram,
    "JavaProgram": JavaProgram,
    "Specification": artifacts.Specification,
    "BehaviorSpecification": artifacts.Specification,
    "SafetySpecification": artifacts.Specification,
    "Witness": artifacts.Witness,
    "ReachabilityWitness": artifacts.Witness,
    "TestSpecification": artifacts.TestSpecification,
    "Verdict": Answer,
    "Predicates": artifacts.Predicates,
    "Condition": artifacts.ConditionAutomaton,
    "TestGoal": artifacts.TestGoals,
    "TestSuite": TestSuite,
    "AtomicActorDefinition": artifacts.ActorDefinition,
    "ActorDefinitionDirectory": artifacts.ActorDirectory,
    "FeatureVector": artifacts.FeatureVector,
    "ClassificationConfidence": artifacts.Classification,
}
CONSTANTS: Mapping[str, object] = {**VERDICT_CLASSES, **ARTIFACT_TYPES, **ROLES, **{name: name for name in DATA_MODELS}}
#: How a message asks for each class of value. A class comes before its base, as a `Role` is a tuple too.
KINDS: Mapping[type, str] = {
    Actor: "an actor",
    Condition: "a condition",
    Role: "a type of actor, such as ProgramVerifier",
    VerdictClass: "a verdict, such as TRUE",
    type: "a type of artifact, such as Program",
    str: "text",
    dict: "a map",
    list: "a set",
    tuple: "a pair",
    type(None): "nothing",
}


def kind_of(value: object) -> str:
    """How a message calls a value that was given, which needs no example."""
    for kind, words in KINDS.items():
        if isinstance(value, kind):
            return words.partition(", such as")[0]
    return f"an artifact of the type {type(value).__name__}"


def shown(value: object) -> str:
    """What `print` prints. A map has a line for each entry."""
    if isinstance(value, dict):
        return "\n".join(f"{name}: {_on_one_line(artifact)}" for name, artifact in value.items())
    return _on_one_line(value)


def _on_one_line(value: object) -> str:
    return kind_of(value) if isinstance(value, dict | list | tuple | type | Condition | None) else str(value)


def answer_in(value: object) -> Answer | None:
    """The verdict that a value is or holds. Of several, the one named `verdict`, or else the gravest."""
    match value:
        case (Answer() as answer) | {"verdict": Answer() as answer}:
            return answer
        case dict():
            answers = [artifact for artifact in value.values() if isinstance(artifact, Answer)]
            gravest = Verdict.of_all(answer.verdict for answer in answers)
            for answer in answers:
                if answer.verdict is gravest:
                    return answer
    return None
