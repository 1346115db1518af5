"""Preprocessing many files with one command, on all the cores of the run.

To start a supervised command takes half as long as GCC needs for a small file.
"""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from verijury.c.definition import SOURCE_LIMIT
from verijury.core.actor import Context
from verijury.process.pool import scratch_folder
from verijury.process.run import Command, run

#: At most this many outputs lie on the disk at a time.
BATCH_SIZE = 64
#: In blocks of 512 bytes. A file that includes itself without end must not fill the disk.
_LARGEST_OUTPUT = SOURCE_LIMIT // 512 + 1


class Job(NamedTuple):
    """GCC runs in the folder of `path`, and reads `content` as its standard input."""

    path: Path
    argv: tuple[str, ...]
    content: bytes


class Output(NamedTuple):
    """`rule` is for Make, and lists the files that were read."""

    text: bytes
    rule: bytes


class _Outputs(dict[Job, Output | None]):
    """The outputs of a run's jobs. A job has None if it failed, or if its output was taken."""


def run_ahead(jobs: Sequence[Job], environment: dict[str, str], context: Context) -> None:
    """Keeps the outputs for `take_output`. A job that fails has none, so its error is reported when it is run alone."""
    outputs = _outputs(context)
    waiting = [job for job in jobs if job not in outputs]
    for first in range(0, len(waiting), BATCH_SIZE):
        batch = waiting[first : first + BATCH_SIZE]
        with scratch_folder(context.workspace.scratch) as folder:
            files = {f"{number}.c": job.content for number, job in enumerate(batch)}
            files["batch.sh"] = os.fsencode(_script(batch, folder.absolute(), _cores(context)))
            run(Command(["/bin/sh", "batch.sh"], folder, environment, files), context)
            for number, job in enumerate(batch):
                outputs[job] = _read_output(folder, number)


def take_output(job: Job, context: Context) -> Output | None:
    """An output is given only once, as the texts of a project fill much memory."""
    if context.common is None:
        return None
    outputs = _outputs(context)
    output = outputs.get(job)
    if output:
        outputs[job] = None
    return output


def _outputs(context: Context) -> dict[Job, Output | None]:
    return context.workspace.state(_Outputs)


def _cores(context: Context) -> int:
    available = len(context.cpus or os.sched_getaffinity(0))
    return min(context.workspace.options.cores or available, available)


def _script(jobs: Sequence[Job], folder: Path, cores: int) -> str:
    """The jobs are dealt out to one background shell for each core."""
    commands = [_command(job, folder / str(number)) for number, job in enumerate(jobs)]
    lanes = ["".join(commands[lane::cores]) for lane in range(min(cores, len(commands)))]
    return f"ulimit -f {_LARGEST_OUTPUT}\n" + "".join(f"{{\n{lane}}} &\n" for lane in lanes) + "wait\n"


def _command(job: Job, stem: Path) -> str:
    """-MF names the file for the rule. The file `.done` is made only if GCC succeeds."""
    name = shlex.quote(str(stem))
    working_folder = shlex.quote(str(job.path.absolute().parent))
    gcc = f"{shlex.join(job.argv)} -MF {name}.d <{name}.c >{name}.i 2>{name}.errors"
    return f"cd -- {working_folder} && {gcc} && : >{name}.done\n"


def _read_output(folder: Path, number: int) -> Output | None:
    if not (folder / f"{number}.done").exists():
        return None
    return Output(text=(folder / f"{number}.i").read_bytes(), rule=(folder / f"{number}.d").read_bytes())
