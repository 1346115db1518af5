"""Running the programs that an installation needs."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from verijury.core.actor import Context
from verijury.core.errors import InstallError
from verijury.core.verdict import Undecided
from verijury.process.run import Command, run
from verijury.process.sandbox import Confinement


def step(argv: Sequence[str], folder: Path, context: Context) -> str:
    """The standard output of a command that must succeed. It is not confined, as it may have to download."""
    program = shutil.which(argv[0])
    if program is None:
        raise InstallError(f"it needs {argv[0]}, which this machine does not have")
    try:
        result = run(Command([program, *argv[1:]], folder, confinement=Confinement.NONE), context)
    except Undecided as stop:
        raise InstallError(f"{Path(program).name}: {stop.detail}") from None
    if result.code:
        last_lines = " ".join(result.stderr.decode(errors="replace").strip().splitlines()[-3:])
        raise InstallError(f"{Path(program).name} failed with {result.status}: {last_lines}")
    return result.stdout.decode(errors="replace")
