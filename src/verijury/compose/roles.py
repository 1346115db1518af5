"""The types of actor that CoVeriTeam knows, by their inputs and outputs."""

from collections.abc import Mapping
from typing import NamedTuple

from verijury.compose import artifacts
from verijury.compose.answer import Answer
from verijury.compose.suite import TestSuite
from verijury.core.actor import Ports

#: An artifact's name tells its type.
_TYPES: Ports = {
    "program": artifacts.Program,
    "spec": artifacts.Specification,
    "verdict": Answer,
    "witness": artifacts.Witness,
    "predicates": artifacts.Predicates,
    "condition": artifacts.ConditionAutomaton,
    "test_spec": artifacts.TestSpecification,
    "test_suite": TestSuite,
    "covered_goals": artifacts.TestGoals,
    "extracted_goals": artifacts.TestGoals,
    "feature_vector": artifacts.FeatureVector,
    "classification": artifacts.Classification,
    "actordef": artifacts.ActorDefinition,
    "verifier_config_to_use": object,
}


class Role(NamedTuple):
    name: str
    inputs: Ports
    outputs: Ports


def _role(name: str, signature: str) -> Role:
    inputs, outputs = signature.split("->")
    return Role(name, _ports(inputs), _ports(outputs))


def _ports(names: str) -> Ports:
    return {name: _TYPES[name] for name in names.split()}


ROLES: Mapping[str, Role] = {
    name: _role(name, signature)
    for name, signature in {
        "ProgramVerifier": "program spec -> verdict witness",
        "CoVeriTeamBasedProgramVerifier": "program spec verifier_config_to_use -> verdict witness",
        "PredicateBasedProgramVerifier": "program spec predicates -> verdict witness predicates",
        "ProgramValidator": "program spec witness verdict -> verdict witness",
        "PredicateBasedProgramValidator": "program spec witness verdict predicates -> verdict witness predicates",
        "ProgramTester": "program test_spec -> test_suite",
        "TestValidator": "program test_suite test_spec -> verdict",
        "WitnessToTest": "program spec witness -> test_suite",
        "WitnessInstrumentor": "program spec witness -> program",
        "TestCriterionInstrumentor": "program test_spec -> program",
        "TestGoalPruner": "program test_spec covered_goals -> program",
        "TestGoalAnnotator": "program test_spec covered_goals -> program",
        "TestGoalExtractor": "program test_spec test_suite -> extracted_goals",
        "CMCReducer": "program condition -> program",
        "ConditionExtractor": "program covered_goals -> condition",
        "AlgorithmSelector": "program spec -> actordef",
        "FeatureVectorEncoder": "program spec -> feature_vector",
        "Classifier": "feature_vector -> classification",
    }.items()
}
