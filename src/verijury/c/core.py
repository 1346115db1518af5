"""Getting a program's core C from the front end, which runs in a process of its own."""

import re
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any, cast

from verijury.c.analysis.inputs import find_sites
from verijury.c.analysis.lexer import apply
from verijury.c.analysis.program import Program
from verijury.c.frontend.protocol import Core, Finding, Options, Reader
from verijury.c.models.texts import for_core_c
from verijury.c.properties import CLEANUP, MEMORY, UNREACH
from verijury.c.task import HARNESS, MODELS, CTask
from verijury.core.actor import Context
from verijury.core.budget import Budget
from verijury.core.verdict import Reason, Undecided
from verijury.process.bytecode import compile_ahead
from verijury.process.service import Service

_PACK = re.compile(r"\s*#\s*pragma\s+pack\b")


def core_of(
    program: Program, task: CTask, context: Context, minds_order: bool = True, is_for_reading: bool = False
) -> Core:
    """`program` is the task's own, or one that was made from it. Raises `Undecided` if it has no core C."""

    def lowered() -> Core | Undecided:
        options = _options(program, task)._replace(minds_order=minds_order, is_for_reading=is_for_reading)
        request = {"text": live_text(program), "models": for_core_c(), "options": options}
        front_end = context.workspace.shared("front end", context.budget, lambda: _FrontEnd(context))
        # All provers need the task's own core C, so it is not lost with the turn of the first to ask.
        payer = context.whole if program is task.program and minds_order else context.budget
        return _core_in(front_end.ask(request, payer, context.budget), program)

    core = task.shared(("core", program, minds_order, is_for_reading), context.budget, lowered)
    if isinstance(core, Undecided):
        raise core
    return core


def readable_core(task: CTask, context: Context) -> str:
    """With the user's names, and a comment wherever the code of another of the user's lines begins."""
    core = core_of(task.program, task, context, is_for_reading=True)
    lines, last = [], None
    for line, origin in zip(core.text.splitlines(), core.origins, strict=True):
        place = task.program.location(origin)[:2] if origin >= 0 else None
        if place and place != last and place[0] != MODELS:
            # The name of a file is the user's text, which may hold a line break or end in a backslash.
            line += f"  // {ascii(place[0])[1:-1]}:{place[1]}"
            last = place
        lines.append(line)
    return "\n".join(lines) + "\n"


def _core_in(reply: dict[str, Any], program: Program) -> Core | Undecided:
    if "fault" in reply:
        return Undecided(Reason.CRASH, f"the front end failed: {' '.join(reply['fault'].split())[-300:]}")
    if "unsupported" in reply:
        return Undecided(Reason.UNSUPPORTED, f"no prover is given {program.describe(reply['unsupported'])}", "")
    core = Core(*reply["core"])
    return core._replace(
        readers=[Reader(*reader) for reader in core.readers],
        gaps=[Finding(*gap) for gap in core.gaps],
        findings={name: Finding(*finding) for name, finding in core.findings.items()},
    )


def _options(program: Program, task: CTask) -> Options:
    checks = task.checks
    return Options(
        task.compiler.data_model,
        program.error_function,
        tuple(site.offset for site in (task.sites if program is task.program else find_sites(program))),
        is_competition=checks.competition,
        anything_may_fail=checks.properties != (UNREACH,),
        wraps=task.compiler.wraps,
        checks_memory=MEMORY in checks.properties,
        follows_blocks=program.allocates
        and (CLEANUP in checks.properties or (MEMORY in checks.properties and checks.tracks)),
        harness=_span_of_the_harness(program),
        longest_buffer=_longest_buffer(task),
    )


def _span_of_the_harness(program: Program) -> tuple[int, int]:
    offsets, places = program.markers
    own = [number for number, (file, _) in enumerate(places) if file == HARNESS]
    return (offsets[own[0]], [*offsets, len(program.text)][own[-1] + 1]) if own else (0, 0)


def _longest_buffer(task: CTask) -> int:
    """0 if the buffers must stay whole blocks, as the program may free them."""
    may_free = any("free" in name or "realloc" in name for name in task.program.externals)
    return task.harness.loops + 1 if task.harness and task.harness.loops and not may_free else 0


def live_text(program: Program) -> str:
    """The text with blanks for what cannot matter, so that clang need not accept that. Every offset stays."""
    edits = [(start, end, kept.ljust(end - start)) for start, end, kept in program.without_dead_items()]
    if (error := program.functions.get(program.error_function)) and error.body:
        edits.append((error.body, error.end, "{}".ljust(error.end - error.body)))
    text = apply(program.text, edits)
    assert len(text) == len(program.text)
    return re.sub(r"(?m)^[ \t]*#.*", lambda line: line[0] if _PACK.match(line[0]) else " " * len(line[0]), text)


class _FrontEnd:
    """One process for all the programs of a run, as it takes longer to start than to read a small one."""

    def __init__(self, context: Context) -> None:
        self._scratch = context.workspace.scratch
        self._lock = threading.Lock()
        self._service: Service | None = None
        context.workspace.cleanup.callback(self._close)

    def ask(self, request: object, payer: Budget, asker: Budget) -> dict[str, Any]:
        """It gives up when `payer` is spent, or when the `asker`'s answer is no longer needed."""
        while not self._lock.acquire(timeout=0.02):
            asker.check()
        try:
            self._service = self._service or self._started()
            return cast(dict[str, Any], self._service.ask(request, payer, is_charged=True, asker=asker))
        except BaseException:
            self._close()
            raise
        finally:
            self._lock.release()

    def _started(self) -> Service:
        package = f"{__package__}.frontend"
        compile_ahead(package)
        return Service([sys.executable, "-P", "-m", package], Path(tempfile.mkdtemp(dir=self._scratch)))

    def _close(self) -> None:
        if service := self._service:
            self._service = None
            service.close()
