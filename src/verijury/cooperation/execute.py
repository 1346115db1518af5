"""Running an actor on artifacts."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from verijury.compose.answer import Answer
from verijury.compose.artifacts import Document, Program, Specification, TestSpecification
from verijury.compose.perform import perform
from verijury.compose.suite import TestSuite
from verijury.cooperation.judging import cross_checked, options_for
from verijury.cooperation.verifier import prepare
from verijury.core.actor import Actor, Artifacts
from verijury.core.errors import CompositionError, InputError
from verijury.core.events import Observer, ignore
from verijury.core.verdict import Verdict
from verijury.jury.language import Language
from verijury.jury.session import session
from verijury.process.processors import some_processors
from verijury.registry.languages import DEFAULT, Options, language_of
from verijury.registry.tools import provide


@dataclass(frozen=True, eq=False)
class Execution(Mapping[str, Any]):
    """An actor's outputs by name, and what they cost. Times are seconds, and memory is peak bytes."""

    outputs: Artifacts
    cpu_time: float
    wall_time: float
    memory: int

    def __getitem__(self, name: str) -> Any:
        return self.outputs[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.outputs)

    def __len__(self) -> int:
        return len(self.outputs)


def execute(
    actor: Actor, artifacts: Artifacts, options: Options | None = None, *, observer: Observer = ignore, **changes: Any
) -> Execution:
    """Run an actor within the limits of the options, which keyword arguments override.

    A path will do for an artifact that is a file, and a `Verdict` for an `Answer`. A specification may be left out.
    """
    options = replace(options or Options(), **changes)
    if not isinstance(actor, Actor):
        raise CompositionError(f"execute takes an actor, but was given {type(actor).__name__}")
    given = completed(actor, artifacts)
    programs = [artifact for artifact in given.values() if isinstance(artifact, Program) and artifact.path]
    for language in languages_of(given):
        prepare(actor, language, options, observer)
    for program in programs:
        # Whether the program is at fault is for the actor that reads it to say.
        with suppress(InputError):
            path = program.file(Path())
            provide(language_of(path).ask(path, options_for(program, options)).needs, (), options, observer)
    name_in_logs = Path(programs[0].name if programs else "actor")
    with session(options, name_in_logs, observer) as context:
        cpus = some_processors(options.cores) if options.cores else None
        outputs = perform(actor, given, context._replace(cpus=cpus))
        outputs = cross_checked(outputs)
    return Execution(outputs, context.budget.cpu_time, context.budget.wall_time, context.budget.peak_memory)


def languages_of(artifacts: Artifacts) -> list[Language[Any]]:
    """The languages of the programs. If none is known, an actor will make the program, which is taken to be C."""
    languages = []
    for artifact in artifacts.values():
        if isinstance(artifact, Program):
            with suppress(InputError):
                languages.append(language_of(Path(artifact.name)))
    return list(dict.fromkeys(languages)) or [DEFAULT]


def completed(actor: Actor, artifacts: Artifacts) -> Artifacts:
    """The artifacts as the actor takes them, with paths and verdicts wrapped, and specifications filled in."""
    given = dict(artifacts)
    for port, kind in actor.inputs.items():
        if port not in given:
            given[port] = _default(actor, port, kind, artifacts)
        elif isinstance(given[port], str | os.PathLike) and issubclass(kind, Document | TestSuite):
            given[port] = kind(given[port])
        elif isinstance(given[port], Verdict) and kind is Answer:
            given[port] = Answer(given[port])
    return given


def _default(actor: Actor, port: str, kind: type, artifacts: Artifacts) -> object:
    """Only a specification has a default, which is the empty specification. Raises `CompositionError`."""
    if kind not in (Specification, TestSpecification) or _makes(actor, port):
        names = ", ".join(map(repr, artifacts)) or "nothing"
        raise CompositionError(f"{actor.name} needs {port!r} as {kind.__name__}, but was given {names}")
    for name, artifact in artifacts.items():
        # It may be the user's property under a wrong name, and then the default would verify something else.
        if name not in actor.inputs and isinstance(artifact, str | os.PathLike | kind):
            raise CompositionError(f"{actor.name} takes {port!r}, but was given {name!r}")
    return kind()


def _makes(actor: Actor, port: str) -> bool:
    """Whether some part makes this artifact. A default for the other parts would then be a second property."""
    if actor.parts:
        return any(_makes(part, port) for part in dict.fromkeys(actor.parts))
    return port in actor.outputs and actor.passes.get(port) != port
