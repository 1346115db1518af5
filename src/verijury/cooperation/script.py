"""Running a CoVeriTeam program, by itself or as a verifier."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from verijury.compose.answer import Answer
from verijury.compose.artifacts import ActorDefinition, Witness
from verijury.compose.cvt.interpreter import Interpreter
from verijury.compose.cvt.syntax import Node, parse
from verijury.compose.cvt.values import answer_in
from verijury.compose.perform import perform
from verijury.compose.roles import ROLES, Role
from verijury.cooperation.composed import Composed
from verijury.cooperation.execute import completed, execute, languages_of
from verijury.cooperation.factory import create_actor
from verijury.cooperation.script_result import ScriptResult
from verijury.cooperation.verifier import prepare
from verijury.core.actor import Actor, Artifacts, Context
from verijury.core.errors import InputError, UsageError
from verijury.core.events import Notice, Observer
from verijury.registry.languages import Options
from verijury.registry.verifiers import Resolver

#: How deep programs may use each other as actors. A program that uses itself would go on for ever.
_USE_LIMIT = 5


class _Host(ABC):
    """What the interpreter needs of its surroundings."""

    def __init__(self, resolve: Resolver) -> None:
        self._resolve = resolve

    def create(self, role: Role, source: str | ActorDefinition, version: str | None, script: Path) -> Actor:
        return create_actor(role, source, version, script, self._resolve)

    @abstractmethod
    def execute(self, actor: Actor, artifacts: Artifacts) -> Artifacts: ...


class _Ending(NamedTuple):
    """A program's verdict, and the artifacts that came with it."""

    answer: Answer | None
    artifacts: Artifacts


def _ending(interpreter: Interpreter) -> _Ending:
    """What the program last printed or returned goes before what it last executed."""
    stated = interpreter.stated
    executed = interpreter.executed or {}
    answer = answer_in(stated) or answer_in(executed)
    if isinstance(stated, dict):
        return _Ending(answer, stated)
    if answer is None or any(artifact is answer for artifact in executed.values()):
        return _Ending(answer, executed)
    # The verdict is from an earlier `execute`, so the last witness does not belong to it.
    return _Ending(answer, {"verdict": answer})


# A program by itself


def interpret(
    script: Path,
    inputs: Mapping[str, object],
    whole: Options,
    resolve: Resolver,
    observer: Observer,
    printer: Callable[[str], object],
) -> ScriptResult:
    """Run a `.cvt` file with `inputs` as its variables. The limits of `whole` are for all that it executes together."""
    variables = {"data_model": whole.data_model or "", "specification_path": ""}
    variables |= {name: str(value) for name, value in inputs.items()}
    host = _CommandHost(resolve, whole, observer, printer)
    interpreter = Interpreter(script, variables, host)
    tree = parse(script)
    tokens = set(tree.scan_values(bool))
    for name in sorted(inputs.keys() - tokens):
        observer(Notice(f"{script} does not use the input {name}"))
    interpreter.run(tree)
    answer, artifacts = _ending(interpreter)
    return ScriptResult(answer, artifacts, tuple(host.printed), host.cpu_time, host.wall_time)


class _CommandHost(_Host):
    """Each `execute` is a run of its own, within what the earlier runs have left of the limits."""

    def __init__(self, resolve: Resolver, whole: Options, observer: Observer, printer: Callable[[str], object]) -> None:
        super().__init__(resolve)
        self.printed: list[str] = []
        self.cpu_time = 0.0
        self.wall_time = 0.0
        self._whole = whole
        self._observer = observer
        self._printer = printer

    def execute(self, actor: Actor, artifacts: Artifacts) -> Artifacts:
        options = self._whole.after(self.wall_time, self.cpu_time)
        execution = execute(actor, artifacts, options, observer=self._observer)
        self.cpu_time += execution.cpu_time
        self.wall_time += execution.wall_time
        return execution.outputs

    def print(self, text: str) -> None:
        self.printed.append(text)
        self._printer(text)

    def how_to_set(self, variable: str) -> str:
        return f"give it with --input {variable}=VALUE"


# A program as a verifier


def script_verifier(path: Path, resolve: Resolver) -> Composed:
    """The program is tried up to its first `execute`, so that its mistakes show before anything runs."""
    if _trials.depth >= _USE_LIMIT:
        raise UsageError(f"programs use each other as actors deeper than the limit of {_USE_LIMIT}")
    tree = parse(path)
    host = _TrialHost(resolve)
    interpreter = Interpreter(path, _task_variables(), host)
    _trials.depth += 1
    try:
        with suppress(_EndOfTrial):
            interpreter.run(tree)
    finally:
        _trials.depth -= 1
    actor = _Script(path, tree, host.first_actor, resolve) if host.first_actor else interpreter.actor
    if actor is None:
        raise InputError("to serve as a verifier, a program must execute, return or assign an actor", str(path))
    return Composed(actor, path.stem)


def _task_variables(program: str = "", specification: str = "", data_model: str = "") -> dict[str, str]:
    """The variables in which a program that serves as a verifier finds the task. Each path has two names."""
    return {
        "program_path": program,
        "prog_path": program,
        "specification_path": specification,
        "spec_path": specification,
        "data_model": data_model,
    }


class _Trials(threading.local):
    #: How many trials of this thread are under way, each inside the last.
    depth = 0


_trials = _Trials()


class _VerifierHost(_Host):
    def print(self, text: str) -> None:
        """A verifier has nowhere to print."""

    def how_to_set(self, variable: str) -> str:
        return f"set it in the program, as a verifier is given only {', '.join(_task_variables())}"


class _EndOfTrial(Exception):
    pass


class _TrialHost(_VerifierHost):
    """It ends the program at its first `execute`."""

    first_actor: Actor | None = None

    def execute(self, actor: Actor, artifacts: Artifacts) -> Artifacts:
        # This raises an error if the actor lacks an input.
        completed(actor, artifacts)
        self.first_actor = actor
        raise _EndOfTrial


class _TurnHost(_VerifierHost):
    """Each `execute` is a part of the verifier's turn."""

    def __init__(self, resolve: Resolver, context: Context) -> None:
        super().__init__(resolve)
        self._context = context
        self._has_executed = False

    def execute(self, actor: Actor, artifacts: Artifacts) -> Artifacts:
        context = self._context
        # The first actor was prepared before the clock started.
        if self._has_executed:
            for language in languages_of(artifacts):
                prepare(actor, language, context.workspace.options, context.observer)
        self._has_executed = True
        return perform(actor, completed(actor, artifacts), context)


class _Script(Actor):
    """A program that makes its own artifacts from paths, and executes."""

    def __init__(self, path: Path, tree: Node, first_actor: Actor, resolve: Resolver) -> None:
        self.name = path.stem
        self.inputs = ROLES["ProgramVerifier"].inputs
        self.outputs = ROLES["ProgramVerifier"].outputs
        self.parts = (first_actor,)
        self._path = path
        self._tree = tree
        self._resolve = resolve

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        scratch = context.workspace.scratch
        variables = _task_variables(
            program=str(artifacts["program"].file(scratch).absolute()),
            specification=str(artifacts["spec"].file(scratch).absolute()),
            data_model=artifacts["program"].data_model or "",
        )
        interpreter = Interpreter(self._path, variables, _TurnHost(self._resolve, context))
        interpreter.run(self._tree)
        answer, outputs = _ending(interpreter)
        if answer is None:
            raise InputError("it gives no verdict", str(self._path))
        witness = outputs.get("witness")
        return {"verdict": answer, "witness": witness if isinstance(witness, Witness) else Witness()}
