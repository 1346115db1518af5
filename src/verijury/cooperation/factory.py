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
#: A folder `actors` is looked for in the program's folder and above it, so many levels in all.
_ACTORS_LEVELS = 3


def create_actor(
    role: Role, source: str | ActorDefinition, version: str | None, script: Path, resolve: Resolver
) -> Actor:
    """For a Classifier that a model plays, `version` is the name of its verifier."""
    if role.name in _LEARNED and isinstance(source, str) and not source.lower().endswith(_FILES):
        return _learned(role, _located(source, script), version)
    name = _defined(source, script) if isinstance(source, ActorDefinition) else _located(source, script)
    verifier = None if name in (AUTO, "verijury") else resolve(name, version or None)
    if isinstance(verifier, Adapter) and isinstance(verifier.outsider, Competitor):
        return PackagedActor(role, verifier.outsider.packaged)
    if role.name not in _OWN:
        raise UsageError(f"{name} can be a {', '.join(_OWN)}, but for a {role.name} an actor file is needed")
    return _OWN[role.name]([verifier] if verifier else [])


def _learned(role: Role, model: str, verifier: str | None) -> Actor:
    # Only a program with such an actor pays for importing the models.
    from verijury.cooperation import selection

    if role.name == "AlgorithmSelector":
        return selection.selector(model)
    if role.name == "FeatureVectorEncoder":
        return selection.encoder(model)
    if not verifier:
        raise UsageError("a Classifier needs a model and a verifier, as in (Classifier, 'hardness', 'cbmc')")
    return selection.classifier(verifier, model)


def _located(source: str, script: Path) -> str:
    """A file in the program is looked for beside it first, and a file from `--input` in the working folder first."""
    names_a_file = source.lower().endswith((*_FILES, ".json")) or ".py:" in source
    if not names_a_file:
        return source
    places = [str(beside(script, source)), source]
    if isinstance(source, Given):
        places.reverse()
    for place in places:
        if os.path.exists(_file_in(place)):
            return place
    return places[0]


def _file_in(source: str) -> str:
    """`file.py:name` names an object in a file."""
    stem, separator, _ = source.partition(".py:")
    return f"{stem}.py" if separator else source


def _defined(definition: ActorDefinition, script: Path) -> str:
    """The file of the actor that a selector has named. Without such a file, the name is that of a verifier."""
    if not definition.name:
        raise UsageError("no actor was selected")
    if definition.folder:
        folders = [definition.folder]
    else:
        folders = [script.parent, *(parent / "actors" for parent in script.absolute().parents[:_ACTORS_LEVELS])]
    for folder in folders:
        for suffix in (".yml", ".toml"):
            file = folder / f"{definition.name}{suffix}"
            if os.path.isfile(file):
                return str(file)
    return definition.name
