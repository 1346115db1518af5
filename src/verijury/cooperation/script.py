"""Running a CoVeriTeam program, by itself or as a verifier."""

import itertools
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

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

#: The variables in which a program that serves as a verifier finds the task.
_PROGRAM, _SPECIFICATION = ("program_path", "prog_path"), ("specification_path", "spec_path")
_USE_LIMIT = 5


class _Host:
    def __init__(
        self,
        resolve: Resolver,
        execute: Callable[[Actor, Artifacts], Artifacts],
        say: Callable[[str], object] | None = None,
    ) -> None:
        """A program that serves as a verifier has no way to `say` what it prints."""
        self._resolve, self._execute, self._say = resolve, execute, say
        self.printed: list[str] = []

    def create(self, role: Role, source: str | ActorDefinition, version: str | None, script: Path) -> Actor:
        return create_actor(role, source, version, script, self._resolve)

    def execute(self, actor: Actor, artifacts: Artifacts) -> Artifacts:
        return self._execute(actor, artifacts)

    def print(self, text: str) -> None:
        self.printed.append(text)
        if self._say:
            self._say(text)

    def how_to_set(self, variable: str) -> str:
        if self._say is None:
            return f"set it in the program, as a verifier is given only {', '.join(_variables('', '', ''))}"
        return f"give it with --input {variable}=VALUE"


def interpret(
    script: Path,
    inputs: Mapping[str, object],
    whole: Options,
    resolve: Resolver,
    observer: Observer,
    printer: Callable[[str], object],
) -> ScriptResult:
    """Run a `.cvt` file with `inputs` as its variables. The limits of `whole` are for all that it executes together."""
    cpu = wall = 0.0

    def within_what_is_left(actor: Actor, artifacts: Artifacts) -> Artifacts:
        nonlocal cpu, wall
        done = execute(actor, artifacts, whole.after(wall, cpu), observer=observer)
        cpu, wall = cpu + done.cpu_time, wall + done.wall_time
        return done.outputs

    variables = {
        "data_model": whole.data_model or "",
        _SPECIFICATION[0]: "",
        **{name: str(value) for name, value in inputs.items()},
    }
    host = _Host(resolve, within_what_is_left, printer)
    interpreter = Interpreter(script, variables, host)
    tree = parse(script)
    for name in sorted(inputs.keys() - set(tree.scan_values(bool))):
        observer(Notice(f"{script} does not use the input {name}"))
    interpreter.run(tree)
    answer, artifacts = _ending(interpreter)
    return ScriptResult(answer, artifacts, tuple(host.printed), cpu, wall)


def _ending(interpreter: Interpreter) -> tuple[Answer | None, Artifacts]:
    stated, executed = interpreter.stated, interpreter.executed or {}
    answer = answer_in(stated) or answer_in(executed)
    belongs = answer is None or any(artifact is answer for artifact in executed.values())
    return answer, stated if isinstance(stated, dict) else executed if belongs else {"verdict": answer}


class _Executes(Exception):
    """Ends the trial of a program at its first `execute`."""


class _Script(Actor):
    """A program that makes its own artifacts from paths, and executes."""

    def __init__(self, path: Path, tree: Node, first: Actor, resolve: Resolver) -> None:
        self.name, self.parts = path.stem, (first,)
        _, self.inputs, self.outputs = ROLES["ProgramVerifier"]
        self._path, self._tree, self._resolve = path, tree, resolve

    def act(self, artifacts: Artifacts, context: Context) -> Artifacts:
        turns = itertools.count()

        def execute_here(actor: Actor, given: Artifacts) -> Artifacts:
            # The first actor was prepared before the clock started.
            if next(turns):
                for language in languages_of(given):
                    prepare(actor, language, context.workspace.options, context.observer)
            return perform(actor, completed(actor, given), context)

        program, specification = (artifacts[port].file(context.workspace.scratch).absolute() for port in self.inputs)
        variables = _variables(str(program), str(specification), artifacts["program"].data_model or "")
        interpreter = Interpreter(self._path, variables, _Host(self._resolve, execute_here))
        interpreter.run(self._tree)
        answer, made = _ending(interpreter)
        if answer is None:
            raise InputError("it gives no verdict", str(self._path))
        return {
            "verdict": answer,
            "witness": made["witness"] if isinstance(made.get("witness"), Witness) else Witness(),
        }


def _variables(program: str, specification: str, data_model: str) -> dict[str, str]:
    return {
        **dict.fromkeys(_PROGRAM, program),
        **dict.fromkeys(_SPECIFICATION, specification),
        "data_model": data_model,
    }


class _Loading(threading.local):
    depth = 0


_loading = _Loading()


def script_verifier(path: Path, resolve: Resolver) -> Composed:
    """The program is tried up to its first `execute`, so that its mistakes show before anything runs."""
    first: list[Actor] = []

    def stop(actor: Actor, artifacts: Artifacts) -> Artifacts:
        completed(actor, artifacts)
        first.append(actor)
        raise _Executes

    if _loading.depth >= _USE_LIMIT:
        raise UsageError(f"programs use each other as actors deeper than the limit of {_USE_LIMIT}")
    tree, interpreter = parse(path), Interpreter(path, _variables("", "", ""), _Host(resolve, stop))
    _loading.depth += 1
    try:
        with suppress(_Executes):
            interpreter.run(tree)
    finally:
        _loading.depth -= 1
    actor = _Script(path, tree, first[0], resolve) if first else interpreter.actor
    if actor is None:
        raise InputError("to serve as a verifier, a program must execute, return or assign an actor", str(path))
    return Composed(actor, path.stem)
