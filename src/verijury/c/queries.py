"""Asking the front end, which keeps the typed tree in a process of its own and answers in JSON."""

import re
import sys
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

from verijury.c.analysis.lexer import apply
from verijury.c.analysis.program import Program
from verijury.c.frontend.protocol import Finding
from verijury.core.actor import Context
from verijury.core.budget import Budget
from verijury.core.faults import internal_fault
from verijury.core.sharing import Memo
from verijury.core.verdict import GaveUp
from verijury.process.bytecode import compile_ahead
from verijury.process.service import Service

_PACK = re.compile(r"\s*#\s*pragma\s+pack\b")


class Refused(GaveUp):
    """The front end cannot read the text. `finding` says where, and what stands there."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.what)
        self.finding = finding


def query(function: str, arguments: Sequence[object], context: Context, payer: Budget | None = None) -> Any:
    """What `function`, such as `frontend.lowering.lower`, returns in the front end's process. Tuples arrive as lists.

    Raises `Refused`, or `Undecided` if the front end fails or if `payer`, by default the context's budget, is spent.
    """
    front_end = context.workspace.once(_FRONT_ENDS, None, context.budget, lambda: _FrontEnd(context))
    reply = front_end.ask({"function": function, "arguments": arguments}, payer or context.budget, context.budget)
    if "fault" in reply:
        raise internal_fault(reply["fault"], context)
    if "unsupported" in reply:
        raise Refused(Finding(*reply["unsupported"]))
    return reply["answer"]


def live_text(program: Program) -> str:
    """The text with blanks for what cannot matter, so that clang need not accept that. Every offset stays."""
    edits = [(start, end, kept.ljust(end - start)) for start, end, kept in program.without_dead_items()]
    if (error := program.functions.get(program.error_function)) and error.body:
        edits.append((error.body, error.end, "{}".ljust(error.end - error.body)))
    text = apply(program.text, edits)
    assert len(text) == len(program.text)
    return without_directives(text)


def without_directives(text: str) -> str:
    """With blanks for all but `#pragma pack`."""

    def blanked(line: re.Match[str]) -> str:
        return line[0] if _PACK.match(line[0]) else "\n".ljust(len(line[0]))

    # A search for a line break is many times faster than one for the start of a line.
    return re.sub(r"\n[ \t]*#.*", blanked, "\n" + text)[1:]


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


_FRONT_ENDS = Memo[None, _FrontEnd]()
