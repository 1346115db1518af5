"""Making the actor that a CoVeriTeam program names."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from verijury.compose.artifacts import ActorDefinition
from verijury.compose.cvt.values import Given
from verijury.compose.roles import Role
from verijury.cooperation import evidence
from verijury.cooperation.packaged import PackagedActor
from verijury.cooperation.verifier import AUTO, VerifierActor
from verijury.core.actor import Actor
from verijury.core.errors import UsageError
from verijury.files.read import beside
from verijury.jury.competitor import Competitor
from verijury.jury.external import Adapter
from verijury.jury.verifier import Verifier
from verijury.registry.verifiers import Resolver

_FILES = (".yml", ".yaml", ".toml", ".cvt", ".py")
#: The roles that Verijury plays itself, with the help of the verifier that is named, or else of the default jury.
_OWN: Mapping[str, Callable[[Sequence[Verifier[Any]]], Actor]] = {
    "ProgramVerifier": lambda named: VerifierActor(named[0] if named else None),
    "ProgramValidator": evidence.Validator,
    "ProgramTester": evidence.Tester,
    "WitnessToTest": evidence.WitnessToTest,
    "TestValidator": lambda named: evidence.SuiteValidator(()),
}
#: The roles that a model plays.
_LEARNED = ("FeatureVectorEncoder", "Classifier", "AlgorithmSelector")


def create_actor(
    role: Role, source: str | ActorDefinition, version: str | None, script: Path, resolve: Resolver
) -> Actor:
    if role.name in _LEARNED and isinstance(source, str) and not source.lower().endswith(_FILES):
        return _learned(role, _located(source, script), version)
    name = _defined(source, script) if isinstance(source, ActorDefinition) else _located(source, script)
    verifier = None if name in (AUTO, "verijury") else resolve(name, version or None)
    if isinstance(verifier, Adapter) and isinstance(verifier.outsider, Competitor):
        return PackagedActor(role, verifier.outsider.packaged)
    if role.name not in _OWN:
        raise UsageError(f"{name} can be a {', '.join(_OWN)}, but for a {role.name} an actor file is needed")
    return _OWN[role.name]([verifier] if verifier else [])


def _learned(role: Role, model: str, name: str | None) -> Actor:
    from verijury.cooperation import selection

    if role.name != "Classifier":
        return (selection.selector if role.name == "AlgorithmSelector" else selection.encoder)(model)
    if not name:
        raise UsageError("a Classifier needs a model and a verifier, as in (Classifier, 'hardness', 'cbmc')")
    return selection.classifier(name, model)


def _located(source: str, script: Path) -> str:
    """A file in the program is looked for beside it first, and one from `--input` in the working folder first."""
    if not source.lower().endswith((*_FILES, ".json")) and ".py:" not in source:
        return source
    places = [str(beside(script, source)), source]
    places = places[::-1] if isinstance(source, Given) else places
    return next(
        (place for place in places if os.path.exists(place.partition(".py:")[0] + ".py" * (".py:" in place))), places[0]
    )


def _defined(definition: ActorDefinition, script: Path) -> str:
    if not definition.name:
        raise UsageError("no actor was selected")
    folders = (
        [definition.folder]
        if definition.folder
        else [script.parent, *(p / "actors" for p in script.absolute().parents[:3])]
    )
    files = (folder / f"{definition.name}{suffix}" for folder in folders for suffix in (".yml", ".toml"))
    return next((str(file) for file in files if os.path.isfile(file)), definition.name)
