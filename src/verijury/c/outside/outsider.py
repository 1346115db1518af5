"""What all outside verifiers share."""

import re
from abc import abstractmethod
from pathlib import Path
from typing import NamedTuple

from verijury.c.analysis.program import Program
from verijury.c.core import core_of
from verijury.c.guards.calls import Uses, unmodelled
from verijury.c.outside.guards import Engine, first_untrusted
from verijury.c.outside.layout import layout_probe
from verijury.c.outside.source import clarifications, plain_source
from verijury.c.properties import ASSERTIONS, FAILED_ASSERTION, UNREACH
from verijury.c.task import CTask
from verijury.c.verifiers.prover import Claim, Prover
from verijury.compose.goals import unreachable
from verijury.core.actor import Context
from verijury.core.evidence import Counterexample
from verijury.core.verdict import Reason, Undecided
from verijury.files.read import without_bom
from verijury.process.pool import scratch_folder

WITNESS_LIMIT = 32_000_000
#: What a copy in another folder, or a tool's own preprocessor, could make something else of.
_DEPENDS_ON_ITS_PLACE = re.compile(rb"^[ \t]*#[ \t]*(?:include[ \t]*[^<\s]|if|el)|__FILE__|\r(?!\n)", re.MULTILINE)


class Job(NamedTuple):
    """What an outside tool is to verify. The files have neutral names, so that no tool can go by a task's name."""

    folder: Path
    program: Path
    property: Path
    data_model: str
    error_function: str


class Reply(NamedTuple):
    """A tool's word on whether the property holds, and the witness that it wrote."""

    holds: bool
    witness: bytes = b""


class Outsider(Prover):
    is_known = False
    properties = (UNREACH, ASSERTIONS)
    #: For a tool that knows nothing of SV-COMP's conventions: its statements that fail, and that end a run.
    fail: str | None = None
    stop: str | None = None
    #: Its command or module, which may show the prover that it is built on.
    origin = ""
    may_use_induction = True

    @abstractmethod
    def ask(self, job: Job, context: Context) -> Reply:
        """Run the tool. Raises `Undecided` if it has no verdict."""

    def analyse(self, program: Program, task: CTask, context: Context) -> Claim:
        source = without_bom(task.subject.raw).rstrip(b"\x1a").replace(b"\r\n", b"\n")
        edits = clarifications(program, task, context)
        is_as_saved = self.fail is None and program is task.program and program.text is task.subject.text
        is_as_saved = is_as_saved and not _DEPENDS_ON_ITS_PLACE.search(source) and not edits
        is_as_saved = is_as_saved and task.property_name == UNREACH and not task.options.describes_a_project()
        copy = None if is_as_saved else plain_source(program, edits, self.fail, self.stop)
        function = program.error_function
        if copy and function == FAILED_ASSERTION and task.property_name == ASSERTIONS:
            # Tools have their own idea of that function, and all know this one.
            copy, function = re.sub(rf"\b{function}\b", "reach_error", copy), "reach_error"
        suffix = ".i" if task.subject.path.suffix.lower() == ".i" and not re.search(rb"(?m)^[ \t]*#", source) else ".c"
        with scratch_folder(task.scratch) as folder:
            model = task.compiler.data_model
            job = Job(folder, folder / f"program{suffix}", folder / "unreach-call.prp", model, function)
            job.program.write_bytes(copy.encode("latin-1") if copy else source)
            job.property.write_text(unreachable(function))
            reply = self.ask(job, context)
        if not (isinstance(reply, Reply) and isinstance(reply.holds, bool) and isinstance(reply.witness, bytes)):
            raise Undecided(Reason.CRASH, f"its adapter must give a Reply of a bool and bytes, not {reply!r}"[:200])
        if program is task.program:
            task.witnesses[self.name] = b"" if copy else reply.witness
        return Claim("its own method" if reply.holds else None, unmodelled(program), (), reply.witness, copy)

    def check_program(self, answer: str, reached: set[str], task: CTask, context: Context) -> None:
        if finding := first_untrusted(self._engine(), task, context):
            raise Undecided(Reason.GUARD, f"{answer} does not cover {task.program.describe(finding)}")
        if task.compiler.wraps:
            raise Undecided(Reason.GUARD, f"{answer} does not cover -fwrapv, as it may assume that nothing overflows")
        if probe := layout_probe(task, context):
            try:
                agrees = self.analyse(probe, task, context).method is not None
            except Undecided as why:
                if why.reason in (Reason.TIMEOUT, Reason.CANCELLED, Reason.OUT_OF_MEMORY):
                    raise
                raise Undecided(Reason.GUARD, f"{answer} may rest on the layout of types: {why.detail}") from None
            if not agrees:
                raise Undecided(Reason.GUARD, f"{answer} rests on a layout of types that differs from GCC's")

    def _engine(self) -> Engine:
        words = f"{self.name} {self.origin}".lower()
        is_esbmc = "esbmc" in words or "fusebmc" in words
        return Engine("cbmc" in words, is_esbmc, is_esbmc and self.may_use_induction)

    def uses(self, task: CTask, context: Context) -> Uses:
        """A `printf` that may write is a gap of core C. A tool may skip what `atexit` is given."""
        core = core_of(task.program, task, context)
        return Uses(frozenset(core.addressed_functions), frozenset(core.given_functions), frozenset({"atexit"}))

    def replay(self, claim: Claim, task: CTask, context: Context) -> Counterexample:
        from verijury.c.outside.alarms import check_alarm

        return task.shared(("alarm", claim), context.budget, lambda: check_alarm(claim, task, context))
