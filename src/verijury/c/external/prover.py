"""An external tool as a prover of C: it reads a copy of the program, and its answers face every guard."""

import re
from dataclasses import dataclass, field

from verijury.c.analysis.program import Program
from verijury.c.external.guards import Engine, first_untrusted
from verijury.c.external.layout import layout_probe
from verijury.c.external.source import clarifications, plain_source
from verijury.c.guards.calls import unmodelled
from verijury.c.properties import ASSERTIONS, FAILED_ASSERTION, UNREACH
from verijury.c.task import CTask
from verijury.c.verifiers.prover import Claim, Prover
from verijury.compose.goals import unreachable
from verijury.core.actor import Context
from verijury.core.data_models import DATA_MODELS
from verijury.core.evidence import Counterexample
from verijury.core.sharing import Memo
from verijury.core.verdict import Reason, Undecided
from verijury.files.read import without_bom
from verijury.jury.external import Adapter, Job, Outsider, Reply
from verijury.process.pool import scratch_folder

#: The error function that every tool knows.
_REACH_ERROR = "reach_error"
#: What a copy in another folder, or a tool's own preprocessor, could make something else of.
_DEPENDS_ON_ITS_PLACE = re.compile(
    rb"""
      ^[ \t]*\#[ \t]*include[ \t]*[^<\s]  # a header beside the file
    | ^[ \t]*\#[ \t]*(?:if|el)            # a condition, which may test a macro that the tool defines
    | __FILE__
    | \r(?!\n)                            # a carriage return alone, which GCC takes for the end of a line
    """,
    re.MULTILINE | re.VERBOSE,
)
_DIRECTIVE = re.compile(rb"^[ \t]*#", re.MULTILINE)
#: DOS editors end a file with it.
_CTRL_Z = b"\x1a"
_CHECKED_ALARMS = Memo[Claim, Counterexample]()


@dataclass
class ExternalWitnesses:
    """The witness that each external tool last wrote for a task."""

    by_verifier: dict[str, bytes] = field(default_factory=dict)


class ExternalProver(Adapter[CTask], Prover):
    is_built_in = False
    properties = (UNREACH, ASSERTIONS)

    def analyse(self, program: Program, task: CTask, context: Context) -> Claim:
        saved = without_bom(task.subject.raw).rstrip(_CTRL_Z).replace(b"\r\n", b"\n")
        copy = self._copy(program, saved, task, context)
        error_function = program.error_function
        if copy and error_function == FAILED_ASSERTION and task.property_name == ASSERTIONS:
            # Tools have their own idea of `__assert_fail`.
            copy = re.sub(rf"\b{FAILED_ASSERTION}\b", _REACH_ERROR, copy)
            error_function = _REACH_ERROR
        is_preprocessed = task.subject.path.suffix.lower() == ".i" and not _DIRECTIVE.search(saved)
        with scratch_folder(task.scratch) as folder:
            # The name is neutral, so that no tool can go by the name of a known task.
            file = folder / ("program.i" if is_preprocessed else "program.c")
            job = Job(folder, file, folder / f"{UNREACH}.prp", task.compiler.data_model, error_function, UNREACH)
            job.program.write_bytes(copy.encode("latin-1") if copy else saved)
            job.property.write_text(unreachable(error_function))
            reply = self.ask(job, context)
        if reply.holds:
            self._check_it_was_told(job)
        if program is task.program:
            # A witness of a copy counts other lines than the user's file has, so it is not handed on.
            task.state(ExternalWitnesses).by_verifier[self.name] = b"" if copy else reply.witness
        return _claim(reply, program, copy)

    def _copy(self, program: Program, saved: bytes, task: CTask, context: Context) -> str | None:
        """The preprocessed program, or None if the tool can be given the file as it was `saved`."""
        edits = clarifications(program, task, context)
        is_unchanged = program is task.program and program.text is task.subject.text and not edits
        is_self_contained = not task.options.describes_a_project() and not _DEPENDS_ON_ITS_PLACE.search(saved)
        knows_the_conventions = self.outsider.fail is None
        if is_unchanged and is_self_contained and knows_the_conventions and task.property_name == UNREACH:
            return None
        return plain_source(program, edits, self.outsider.fail, self.outsider.stop)

    def _check_it_was_told(self, job: Job) -> None:
        """A tool that is told nothing assumes LP64 and `reach_error`, and its proof is then of another question."""
        tool = self.outsider
        if tool.data_models:
            data_models = list(tool.data_models)
        elif "data_model" in tool.told:
            data_models = list(DATA_MODELS)
        else:
            data_models = ["LP64"]
        if job.data_model not in data_models:
            advice = "use {bits} or {data_model} in its description, or give it `data_models`"
            raise Undecided(Reason.GUARD, f"it was not told that the task is {job.data_model}", advice)
        knows_the_function = tool.fail is not None or "property" in tool.told or "error_function" in tool.told
        if job.error_function != _REACH_ERROR and not knows_the_function:
            advice = "use {property} or {error_function} in its description"
            raise Undecided(Reason.GUARD, f"it was not told that the error function is {job.error_function}", advice)

    def check_program(self, answer: str, reached: set[str], task: CTask, context: Context) -> None:
        if finding := first_untrusted(self._engine(), task, context):
            raise Undecided(Reason.GUARD, f"{answer} does not cover {task.program.describe(finding)}")
        if task.compiler.wraps:
            raise Undecided(Reason.GUARD, f"{answer} does not cover -fwrapv, as it may assume that nothing overflows")
        self._check_layout(answer, task, context)

    def _check_layout(self, answer: str, task: CTask, context: Context) -> None:
        probe = layout_probe(task, context)
        if probe is None:
            return
        try:
            claim = self.analyse(probe, task, context)
        except Undecided as undecided:
            if undecided.reason in (Reason.TIMEOUT, Reason.CANCELLED, Reason.OUT_OF_MEMORY):
                raise
            raise Undecided(Reason.GUARD, f"{answer} may rest on the layout of types: {undecided.detail}") from None
        if not claim.is_proof:
            raise Undecided(Reason.GUARD, f"{answer} rests on a layout of types that differs from GCC's")

    def _engine(self) -> Engine:
        """As far as the tool's name and command show it. ESBMC counts as inductive unless it plainly is not."""
        words = self.outsider.origin
        description = " ".join([self.name, *words]).lower()
        # FuSeBMC is built on ESBMC.
        is_esbmc = "esbmc" in description or "fusebmc" in description
        asks_for_bounded = "--incremental-bmc" in words or "--unwind" in words
        asks_for_induction = any("induction" in word for word in words)
        uses_inductive_step = is_esbmc and (asks_for_induction or not asks_for_bounded)
        return Engine(is_cbmc="cbmc" in description, is_esbmc=is_esbmc, uses_inductive_step=uses_inductive_step)

    def replay(self, claim: Claim, task: CTask, context: Context) -> Counterexample:
        # Validation needs the readers of witnesses and the native build, which a proof may do without.
        from verijury.c.external.alarms import check_alarm

        return task.once(_CHECKED_ALARMS, claim, context.budget, lambda: check_alarm(claim, task, context))


class _UnavailableTool(Outsider):
    """It stands for the tool behind an `UnbackedAnswer`."""

    def __init__(self, name: str) -> None:
        self.name = name

    def ask(self, job: Job, context: Context) -> Reply:
        raise Undecided(Reason.UNSUPPORTED, "it cannot be asked about another program")


class UnbackedAnswer(ExternalProver):
    """A verdict that comes with no run of Verijury's own behind it. It is checked like that of an external tool."""

    def __init__(self, name: str, reply: Reply) -> None:
        super().__init__(_UnavailableTool(name))
        self._reply = reply

    def analyse(self, program: Program, task: CTask, context: Context) -> Claim:
        if program is not task.program:
            return super().analyse(program, task, context)
        task.state(ExternalWitnesses).by_verifier[self.name] = self._reply.witness
        return _claim(self._reply, program, copy=None)


def _claim(reply: Reply, program: Program, copy: str | None) -> Claim:
    """The tool does not say which functions without a body it reached, so it is taken to have reached all."""
    method = "its own method" if reply.holds else None
    return Claim(method, unmodelled(program), witness=reply.witness, copy=copy)
