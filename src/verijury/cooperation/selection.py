"""The parts of a selector as actors: an encoder, a classifier for each verifier, and the whole."""

import json
import os
from collections.abc import Mapping

from verijury.compose.artifacts import ActorDefinition, Classification, FeatureVector
from verijury.compose.roles import ROLES
from verijury.cooperation.judging import task_of
from verijury.core.actor import Actor, Artifacts, Context
from verijury.core.errors import InputError, UsageError
from verijury.core.verdict import Undecided
from verijury.files.read import as_text
from verijury.jury.selection import check_fit, model_file, values_for
from verijury.learn.models.base import Model
from verijury.learn.models.hardness import Hardness
from verijury.learn.models.stored import DAMAGE, blaming_damage, read_model
from verijury.process.meter import interruptible
from verijury.registry.verifiers import built_in_named

File = str | os.PathLike[str]
FORMAT = 1


class _Part(Actor):
    def __init__(self, role: str, name: str, model: File | None) -> None:
        self.name = name
        self.inputs = ROLES[role].inputs
        self.outputs = ROLES[role].outputs
        self._file = model_file(model)
        self._model: Model = read_model(self._file)

    def _values(self, artifacts: Artifacts, context: Context) -> Mapping[str, float]:
        """A task that cannot be loaded has no features. The verifier that is chosen will say why."""
        try:
            task = task_of(artifacts["program"], artifacts["spec"], context)
            with interruptible(context.budget):
                return values_for(self._model, task.description())
        except Undecided:
            return {}

    def _scores(self, values: Mapping[str, float]) -> dict[str, float]:
        """Each verifier's score, the best first."""
        if values:
            check_fit(self._model, values, self._file)
        with blaming_damage(self._file):
            return self._model.ranked(self._model.scores(self._model.row(values)), self._model.verifiers)


class _Encoder(_Part):
    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        content = json.dumps({"format": FORMAT, "features": self._values(artifacts, context)})
        return {"feature_vector": FeatureVector(content=content)}


class _Classifier(_Part):
    def __init__(self, model: File, verifier: str) -> None:
        super().__init__("Classifier", f"hardness({verifier})", model)
        if not isinstance(self._model, Hardness):
            raise UsageError(
                f"a classifier needs a hardness model, and {model} is of the selector {self._model.selector}"
            )
        if verifier not in self._model.verifiers:
            raise UsageError(f"{model} has no verifier {verifier!r}; it has {', '.join(self._model.verifiers)}")
        self._verifier = verifier

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        vector: FeatureVector = artifacts["feature_vector"]
        try:
            values = {name: float(value) for name, value in json.loads(as_text(vector.content))["features"].items()}
        except DAMAGE:
            raise InputError('expected JSON of the form {"features": {NAME: NUMBER}}', str(vector)) from None
        hardness = self._scores(values)[self._verifier]
        confidence = 0.0 if _is_absent(self._verifier) else 1 - hardness
        return {"classification": Classification(confidence, self._verifier)}


class _Selector(_Part):
    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        best_first = list(self._scores(self._values(artifacts, context)))
        for name in best_first:
            if not _is_absent(name):
                return {"actordef": ActorDefinition(name)}
        # None is installed, and the best will say so when it is run.
        return {"actordef": ActorDefinition(best_first[0])}


def _is_absent(name: str) -> bool:
    verifier = built_in_named(name)
    return verifier is not None and verifier.absence() is not None


def encoder(model: File = "hardness") -> Actor:
    """From `program` and `spec` to the `feature_vector` that the model takes: counted, or by its learned encoder."""
    return _Encoder("FeatureVectorEncoder", "encoder", model)


def classifier(verifier: str, model: File = "hardness") -> Actor:
    """From `feature_vector` to a `classification`: the verifier's name, and 1 less its hardness."""
    return _Classifier(model, verifier)


def selector(model: File = "default") -> Actor:
    """From `program` and `spec` to the `actordef` of the installed verifier that the model rates best."""
    return _Selector("AlgorithmSelector", "selector", model)
