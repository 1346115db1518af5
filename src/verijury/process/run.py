"""Run one command within a budget."""

import os
import signal
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from verijury.core.actor import Context
from verijury.core.events import Executed
from verijury.core.faults import internal_fault
from verijury.process.sandbox import Confinement, sandbox_of
from verijury.process.watch import Job, watch

OUTPUT_LIMIT = 64_000_000
#: In bytes. Provers recurse on long chains of statements.
PROVER_STACK = 512 << 20


class Command(NamedTuple):
    """A program by its absolute path, with arguments, to be run in `folder` after `files` are written there.

    It runs in the sandbox of its `confinement`, which by default lets it write in `folder` only.
    """

    argv: Sequence[str]
    folder: Path
    #: These are added to Verijury's own variables. The program under test gets these alone.
    environment: Mapping[str, str] = {}
    files: Mapping[str, bytes] = {}
    #: The limit on its stack, in bytes.
    stack: int | None = None
    confinement: Confinement = Confinement.TOOL
    #: The files and folders that it may read and run, besides `folder`, its own program and the system's software.
    #: With None, a tool may read every file, and the program under test no further one.
    readable: Sequence[Path] | None = None
    #: Whether it is a verifier's own work, to which the option `isolation` applies.
    member: bool = False
    #: Whether standard error goes to standard output, so that their order is kept.
    merged: bool = False


class Exit(NamedTuple):
    """How a process ended by itself. A negative `code` is the signal that killed it."""

    code: int
    stdout: bytes
    stderr: bytes

    @property
    def text(self) -> str:
        return (self.stdout + b"\n" + self.stderr).decode(errors="replace")

    @property
    def looks_killed(self) -> bool:
        """A shell reports a child that it could not start as 126 or 127, and one that a signal killed above that."""
        return self.code < 0 or self.code >= 126

    @property
    def ending(self) -> str:
        """The status, and the last that it printed."""
        last_words = " ".join(self.text.split())[-120:]
        return f"({self.status}): {last_words}" if last_words else f"({self.status})"

    @property
    def status(self) -> str:
        if self.code >= 0:
            return f"exit code {self.code}"
        return f"killed by signal {-self.code} ({signal.strsignal(-self.code)})"


def run(command: Command, context: Context, output_limit: int = OUTPUT_LIMIT) -> Exit:
    """Run to the end, charging the budget with every descendant. None of them is left on return.

    Raises `Undecided` if a limit stopped the command or it could not start. A limit is blamed only if
    Verijury ended the process for it, or the process ended past it.
    """
    context.budget.check()
    job = job_of(command, context)
    for name, content in command.files.items():
        (command.folder / name).write_bytes(content)
    _make_executable(command)
    if command.member and context.common and context.common.options.isolation == "benchexec":
        from verijury.process.isolation import watch_isolated

        ending = watch_isolated(job, context.budget, output_limit)
    else:
        ending = watch(job, context.budget, output_limit)
    if ending.fault:
        raise internal_fault(ending.fault, context)
    result = Exit(ending.code, ending.stdout, ending.stderr)
    status = ending.stop.detail if ending.stop else result.status
    context.observer(
        Executed(
            context.actor, tuple(command.argv), command.environment, command.files, status, result.stdout, result.stderr
        )
    )
    if ending.stop:
        raise ending.stop
    return result


def reading(file: Path, beside: Path, argv: Sequence[str]) -> list[str]:
    """The command that starts `argv` in the folder `beside`, with `file` as its standard input.

    That is how a preprocessor takes a copy for the file itself. With `-iquote`, every header would look there too.
    """
    script = 'file=$1; cd -- "$2" && shift 2 && exec "$@" <"$file"'
    return ["/bin/sh", "-c", script, "sh", str(file.absolute()), str(beside.absolute()), *argv]


def _make_executable(command: Command) -> None:
    """A confined linker cannot change the mode of its output, so a program that was built here gets it now."""
    program = Path(command.argv[0])
    is_built_here = command.confinement.is_program or program.parent == command.folder
    if is_built_here and program.is_file() and not os.access(program, os.X_OK):
        program.chmod(0o700)


def _environment(command: Command) -> Mapping[str, str]:
    if command.confinement.is_program:
        return command.environment
    folder = str(command.folder)
    return {
        **os.environ,
        # Adapters read a tool's messages, which must not be translated.
        "LC_ALL": "C",
        # A confined tool can write nowhere else.
        "TMPDIR": folder,
        "PWD": folder,
        # Some systems put ccache in the place of gcc, and it fails where it cannot write its cache.
        "CCACHE_DISABLE": "1",
        **command.environment,
    }


def job_of(command: Command, context: Context) -> Job:
    environment = _environment(command)
    sandbox = sandbox_of(command.confinement, Path(command.argv[0]), command.folder, command.readable)
    ruleset = sandbox.landlock
    return {
        "argv": [os.fsencode(argument) for argument in command.argv],
        "environment": {os.fsencode(key): os.fsencode(value) for key, value in environment.items()},
        "folder": os.fsencode(command.folder),
        "seconds": context.budget.wall_left,
        "stack": command.stack,
        "cpus": context.cpus,
        "fixed_addresses": command.confinement.is_program,
        "seccomp": sandbox.seccomp,
        "landlock": (ruleset.handled, ruleset.grants) if ruleset else None,
        "merged": command.merged,
        "grace": 0,
    }
