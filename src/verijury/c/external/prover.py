"""An external tool as a prover of C: it reads a copy of the program, and its answers face every guard."""

import re
from dataclasses import dataclass, field

from verijury.c.analysis.program import Program
from verijury.c.core import core_of
from verijury.c.external.guards import Engine, first_untrusted
from verijury.c.external.layout import layout_probe
from verijury.c.external.source import clarifications, plain_source
from verijury.c.guards.calls import Uses, unmodelled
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

#: What a copy in another folder, or a tool's own preprocessor, could make something else of.
_DEPENDS_ON_ITS_PLACE = re.compile(rb"^[ \t]*#[ \t]*(?:include[ \t]*[^<\s]|if|el)|__FILE__|\r(?!\n)", re.MULTILINE)
_DIRECTIVE = re.compile(rb"(?m)^[ \t]*#")
_ALARMS = Memo[Claim, Counterexample]()


@dataclass
class ExternalWitnesses:
    """The witness that each external tool last wrote for a task."""

    by_verifier: dict[str, bytes] = field(default_factory=dict)


class ExternalProver(Adapter[CTask], Prover):
    is_known = False
    properties = (UNREACH, ASSERTIONS)

    def analyse(self, program: Program, task: CTask, context: Context) -> Claim:
        # Ctrl-Z ends a file that DOS editors have saved.
        source = without_bom(task.subject.raw).rstrip(b"\x1a").replace(b"\r\n", b"\n")
        copy = self._copy(program, source, task, context)
        function = program.error_function
        if copy and function == FAILED_ASSERTION and task.property_name == ASSERTIONS:
            # Tools have their own idea of that function, and all know this one.
            copy, function = re.sub(rf"\b{function}\b", "reach_error", copy), "reach_error"
        is_preprocessed = task.subject.path.suffix.lower() == ".i" and not _DIRECTIVE.search(source)
        with scratch_folder(task.scratch) as folder:
            file = folder / ("program.i" if is_preprocessed else "program.c")
            job = Job(folder, file, folder / f"{UNREACH}.prp", task.compiler.data_model, function, UNREACH)
            job.program.write_bytes(copy.encode("latin-1") if copy else source)
            job.property.write_text(unreachable(function))
            reply = self.ask(job, context)
        if reply.holds:
            self._check_it_was_told(job)
        if program is task.program:
            # A witness of a copy counts other lines than the user's file has.
            task.state(ExternalWitnesses).by_verifier[self.name] = b"" if copy else reply.witness
        return _claim(reply, program, copy)

    def _copy(self, program: Program, source: bytes, task: CTask, context: Context) -> str | None:
        """The preprocessed program, unless the tool can be given the source as it was saved."""
        edits = clarifications(program, task, context)
        is_unchanged = program is task.program and program.text is task.subject.text and not edits
        is_whole = not task.options.describes_a_project() and not _DEPENDS_ON_ITS_PLACE.search(source)
        if is_unchanged and is_whole and task.property_name == UNREACH and self.outsider.fail is None:
            return None
        return plain_source(program, edits, self.outsider.fail, self.outsider.stop)

    def _check_it_was_told(self, job: Job) -> None:
        """A tool that is told nothing assumes LP64 and `reach_error`, and its proof is then of another question."""
        told = self.outsider.told
        data_models = self.outsider.data_models or (DATA_MODELS if "data_model" in told else ["LP64"])
        if job.data_model not in data_models:
            advice = "use {bits} or {data_model} in its description, or give it `data_models`"
            raise Undecided(Reason.GUARD, f"it was not told that the task is {job.data_model}", advice)
        knows_the_function = self.outsider.fail is not None or told & {"property", "error_function"}
        if job.error_function != "reach_error" and not knows_the_function:
            advice = "use {property} or {error_function} in its description"
            raise Undecided(Reason.GUARD, f"it was not told that the error function is {job.error_function}", advice)

    def check_program(self, answer: str, reached: set[str], task: CTask, context: Context) -> None:
        if finding := first_untrusted(self._engine(), task, context):
            raise Undecided(Reason.GUARD, f"{answer} does not cover {task.program.describe(finding)}")
        if task.compiler.wraps:
            raise Undecided(Reason.GUARD, f"{answer} does not cover -fwrapv, as it may assume that nothing overflows")
        if probe := layout_probe(task, context):
            try:
                agrees = self.analyse(probe, task, context).method is not None
            except Undecided as undecided:
                if undecided.reason in (Reason.TIMEOUT, Reason.CANCELLED, Reason.OUT_OF_MEMORY):
                    raise
                raise Undecided(Reason.GUARD, f"{answer} may rest on the layout of types: {undecided.detail}") from None
            if not agrees:
                raise Undecided(Reason.GUARD, f"{answer} rests on a layout of types that differs from GCC's")

    def _engine(self) -> Engine:
        origin = " ".join(self.outsider.origin)
        words = f"{self.name} {origin}".lower()
        is_esbmc = "esbmc" in words or "fusebmc" in words
        is_only_bounded = {"--incremental-bmc", "--unwind"} & set(self.outsider.origin) and "induction" not in origin
        return Engine("cbmc" in words, is_esbmc, uses_inductive_step=is_esbmc and not is_only_bounded)

    def uses(self, task: CTask, context: Context) -> Uses:
        """A `printf` that may write is a gap of core C. A tool may skip what `atexit` is given."""
        core = core_of(task.program, task, context)
        return Uses(frozenset(core.addressed_functions), frozenset(core.given_functions), frozenset({"atexit"}))

    def replay(self, claim: Claim, task: CTask, context: Context) -> Counterexample:
        from verijury.c.external.alarms import check_alarm

        return task.once(_ALARMS, claim, context.budget, lambda: check_alarm(claim, task, context))


class _Gone(Outsider):
    def __init__(self, name: str) -> None:
        self.name = name

    def ask(self, job: Job, context: Context) -> Reply:
        raise Undecided(Reason.UNSUPPORTED, "it cannot be asked about another program")


class UnbackedAnswer(ExternalProver):
    """A verdict that comes with no run of Verijury's own behind it. It is checked like that of an external tool."""

    def __init__(self, name: str, reply: Reply) -> None:
        super().__init__(_Gone(name))
        self._reply = reply

    def analyse(self, program: Program, task: CTask, context: Context) -> Claim:
        if program is not task.program:
            return super().analyse(program, task, context)
        task.state(ExternalWitnesses).by_verifier[self.name] = self._reply.witness
        return _claim(self._reply, program, None)


def _claim(reply: Reply, program: Program, copy: str | None) -> Claim:
    """The tool does not say which functions without a body it met, so it is taken to have met all."""
    method = "its own method" if reply.holds else None
    return Claim(method, unmodelled(program), witness=reply.witness, copy=copy)
