"""Adding the runs of one verification to a profile."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

from verijury.core.errors import VerijuryError
from verijury.core.events import Notice, Observer
from verijury.core.outcome import Run
from verijury.core.task import JointTask, Task
from verijury.core.verdict import Reason, Verdict
from verijury.learn.profile import folder as folders
from verijury.learn.profile.units import Observation


def learn_from(
    name: str, runs: Sequence[Run], tasks: Mapping[str, Task], folder: str | PathLike[str] | None, observer: Observer
) -> None:
    """A timeout counts only for a verifier that ran alone, as in a jury its turn may have been short.

    Several properties of one program are one run, with the sum of their times. A fault here loses no verdict.
    """
    is_alone = len({run.verifier for run in runs}) == 1
    known = set(tasks)
    for task in tasks.values():
        if isinstance(task, JointTask):
            known.update(task.asked)
    seconds: dict[str, float] = defaultdict(float)
    for run in runs:
        has_ended = run.verdict is not Verdict.UNKNOWN or (is_alone and run.reason is Reason.TIMEOUT)
        if has_ended and run.cpu_time and run.property_name in known:
            seconds[run.verifier] += run.cpu_time
    if not seconds:
        return
    constructs = next(iter(tasks.values())).description().constructs()
    try:
        folders.add(
            Path(folder or folders.FOLDER),
            {verifier: [("", Observation(name, time, constructs))] for verifier, time in seconds.items()},
        )
    except VerijuryError as error:
        observer(Notice(f"Nothing was learned: {error}"))
