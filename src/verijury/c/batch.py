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

#: So many outputs lie on the disk at a time.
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
    """Those of a run. A job has None if it failed, or if its output was taken."""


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
                text, rule, done = (folder / f"{number}.{suffix}" for suffix in ("i", "d", "done"))
                outputs[job] = Output(text.read_bytes(), rule.read_bytes()) if done.exists() else None


def take_output(job: Job, context: Context) -> Output | None:
    """It is given once, as the texts of a project fill much memory."""
    outputs = _outputs(context) if context.common else {}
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
    commands = []
    for number, job in enumerate(jobs):
        stem, beside = shlex.quote(str(folder / str(number))), shlex.quote(str(job.path.absolute().parent))
        gcc = f"{shlex.join(job.argv)} -MF {stem}.d <{stem}.c >{stem}.i 2>{stem}.errors"
        commands.append(f"cd -- {beside} && {gcc} && : >{stem}.done\n")
    lanes = ["".join(commands[lane::cores]) for lane in range(min(cores, len(commands)))]
    return f"ulimit -f {_LARGEST_OUTPUT}\n" + "".join(f"{{\n{lane}}} &\n" for lane in lanes) + "wait\n"
