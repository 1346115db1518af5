"""Verifying many tasks at once."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from queue import SimpleQueue

from verijury.app.programs import Assignment
from verijury.app.result import Result
from verijury.core.errors import InputError
from verijury.process.memory import usable_memory
from verijury.process.processors import available_cores


def in_parallel(
    assignments: Sequence[Assignment], jobs: int, verify: Callable[[Assignment], Result]
) -> Iterator[Result | InputError]:
    """The answers in order. The jobs share the cores and the memory, unless the options say how much each has."""
    cores = max(1, available_cores() // jobs)
    memory = usable_memory() // jobs
    boxes: list[SimpleQueue[Result | BaseException]] = [SimpleQueue() for _ in assignments]
    waiting = list(zip(assignments, boxes, strict=True))[::-1]

    def work() -> None:
        while True:
            try:
                assignment, box = waiting.pop()
            except IndexError:
                return
            options = assignment.options
            try:
                options = replace(options, cores=options.cores or cores, memory=options.memory or memory)
                box.put(verify(assignment._replace(options=options)))
            except BaseException as error:
                box.put(error)

    # The threads of a pool would be awaited at exit, so Ctrl-C would take as long as the slowest task.
    for _ in range(jobs):
        threading.Thread(target=work, daemon=True).start()
    try:
        for box in boxes:
            answer = box.get()
            if not isinstance(answer, Result | InputError):
                raise answer
            yield answer
    finally:
        waiting.clear()
