"""Running an actor on artifacts."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from verijury.app.actors.judging import cross_checked, options_for
from verijury.app.jury import some_processors
from verijury.app.provide import provide
from verijury.app.registry import c_language_for
from verijury.app.setting import setting
from verijury.compose.answer import Answer
from verijury.compose.artifacts import Document, Program, Specification, TestSpecification
from verijury.compose.perform import perform
from verijury.compose.suite import TestSuite
from verijury.core.actor import Actor, Artifacts
from verijury.core.budget import Budget
from verijury.core.errors import CompositionError, InputError
from verijury.core.events import Observer, ignore
from verijury.core.options import Options
from verijury.core.verdict import Verdict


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
    actor.prepare(options, observer)
    programs = [one for one in given.values() if isinstance(one, Program) and one.path]
    for program in programs:
        # Whether the program is at fault is for the actor that reads it to say.
        with suppress(InputError):
            path = program.file(Path())
            provide(
                c_language_for("compositions", path).ask(path, options_for(program, options)).needs,
                (),
                options,
                observer,
            )
    with setting(options, Path(programs[0].name if programs else "actor"), observer) as context:
        cpus = some_processors(options.cores) if options.cores else None
        outputs = perform(actor, given, context._replace(cpus=cpus))
        outputs = cross_checked(outputs, context.within(Budget()))
    return Execution(outputs, context.budget.cpu_time, context.budget.wall_time, context.budget.peak_memory)


def completed(actor: Actor, artifacts: Artifacts) -> Artifacts:
    given = dict(artifacts)
    for port, kind in actor.inputs.items():
        value = given.get(port)
        if port not in given and kind in (Specification, TestSpecification) and not _makes(actor, port):
            unused = (name for name in artifacts if name not in actor.inputs)
            if stray := next((n for n in unused if isinstance(artifacts[n], str | os.PathLike | kind)), None):
                raise CompositionError(f"{actor.name} takes {port!r}, but was given {stray!r}")
            given[port] = kind()
        elif isinstance(value, str | os.PathLike) and issubclass(kind, Document | TestSuite):
            given[port] = kind(value)
        elif isinstance(value, Verdict) and kind is Answer:
            given[port] = Answer(value)
        elif port not in given:
            names = ", ".join(map(repr, artifacts)) or "nothing"
            raise CompositionError(f"{actor.name} needs {port!r} as {kind.__name__}, but was given {names}")
    return given


def _makes(actor: Actor, port: str) -> bool:
    """Whether some part makes this artifact. A default for the other parts would then be a second property."""
    if actor.parts:
        return any(_makes(part, port) for part in dict.fromkeys(actor.parts))
    return port in actor.outputs and actor.passes.get(port) != port
