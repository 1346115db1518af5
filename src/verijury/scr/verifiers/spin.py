"""SPIN on the translation to Promela. One search serves for all properties."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from verijury.core.actor import Context
from verijury.core.verdict import Reason, Undecided
from verijury.scr.tools import SPIN
from verijury.scr.verifiers.base import ScrVerifier
from verijury.tools.gcc import GCC

if TYPE_CHECKING:
    from verijury.scr.answers import Answer
    from verijury.scr.checkers.pan import Pan
    from verijury.scr.spec import Spec, State
    from verijury.scr.task import ScrTask

_FIRST_DEPTH = 1_000_000


class Spin(ScrVerifier):
    name = "spin"
    tool = SPIN
    other_tools = (GCC,)

    def text(self, spec: "Spec", names: Sequence[str]) -> str:
        from verijury.scr.translate.promela import Promela

        return Promela(spec, names, once=True).text()

    def answers(
        self, task: "ScrTask", names: Sequence[str], proved: Sequence[str], context: Context
    ) -> "Iterator[tuple[str, Answer]]":
        from verijury.process.pool import scratch_folder
        from verijury.scr.answers import Proved
        from verijury.scr.checkers.pan import Pan, generate, preprocess

        spec, left = task.spec, list(names)
        with scratch_folder(context.workspace.scratch) as folder:
            expanded = preprocess(self.text(spec, names), [], folder, context)
            if expanded.code:
                raise Undecided(Reason.CRASH, f"GCC cannot preprocess the translation {expanded.ending}")
            is_taken, complaint = generate(expanded.stdout.decode(), folder, context, is_translation=True)
            if not is_taken:
                raise Undecided(
                    Reason.UNSUPPORTED, f"SPIN rejects the translation: {' '.join(complaint.split())[:200]}"
                )
            pan = Pan(folder, ("SAFETY", "NOFAIR"), context, 1024 + 8 * len(spec.variables))
            try:
                for search in pan.searches([f"-c{len(names)}", "-e", "-E"], _FIRST_DEPTH, context):
                    for number, error in enumerate(search.errors, 1):
                        if not (which := re.fullmatch(r"assertion violated .*scr_failed\[(\d+)\]\)", error)):
                            raise Undecided(Reason.CRASH, f"SPIN reports {error}")
                        if (name := names[int(which[1])]) in left:
                            yield name, _trace(spec, pan, folder, number, context)
                            left.remove(name)
                    if search.is_complete:
                        yield from ((name, Proved("a complete search of the states")) for name in left)
                    if not left:
                        return
            except Undecided as why:
                if why.reason in (Reason.TIMEOUT, Reason.OUT_OF_MEMORY):
                    yield from _left_behind(spec, left, pan, folder, context)
                raise


def _trace(spec: "Spec", pan: "Pan", folder: Path, number: int, context: Context) -> "list[State]":
    from verijury.process.run import run
    from verijury.scr.translate.promela import STATE_MARK

    steps = (folder / f"model.pml{number}.trail").read_bytes().count(b"\n")
    printed = run(pan.command(["-A", "-S", f"-m{steps + 100}", f"-r{number}"]), context.within(context.whole)).text
    lines = re.findall(rf"^{STATE_MARK}((?: -?\d+)*)$", printed, re.MULTILINE)
    return [spec.initial, *(tuple(map(int, line.split())) for line in lines)]


def _left_behind(
    spec: "Spec", names: list[str], pan: "Pan", folder: Path, context: Context
) -> "Iterator[tuple[str, Answer]]":
    """The trails of a search that a limit has stopped. The simulator says what each violates."""
    from verijury.scr.machine import Judge, Machine

    machine, number = Machine(spec), 1
    while names and (folder / f"model.pml{number}.trail").exists():
        trace, judge = _trace(spec, pan, folder, number, context), Judge(machine, names)
        for name in judge.on(*trace[-2:]) if len(trace) > 1 else judge.initially():
            names.remove(name)
            yield name, trace
        number += 1
