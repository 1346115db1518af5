"""ESBMC, by incremental bounded model checking and by k-induction."""

import re

from verijury.c.analysis.calls import calls_of
from verijury.c.analysis.program import Program
from verijury.c.frontend.protocol import ERROR, SIZED, Finding
from verijury.c.properties import ASSERTIONS, CLEANUP, DEFINED, DIVISION, MEMORY, OVERFLOW, RACES, SHIFTS, UNREACH
from verijury.c.task import CTask
from verijury.c.tools import ESBMC
from verijury.c.verifiers.builtin import BuiltIn, traced_inputs
from verijury.c.verifiers.definedness import for_model_checker, keeps_state_in_primitives
from verijury.c.verifiers.endings import LEAK, endings, follows_blocks, is_about_calls, strays
from verijury.c.verifiers.prover import Claim, asked
from verijury.c.verifiers.source import prover_source
from verijury.core.actor import Context
from verijury.core.verdict import Reason, Undecided
from verijury.process.run import Exit

#: An assumption that always can hold keeps an input in the trace, which the slicer would drop.
_PIN = "__ESBMC_assume(({v} == {read}) | ({v} != {v}));"
_ANY_SIZE = f"void {SIZED}(unsigned long long size) {{}}"
_FLAGS = (
    *("--force-malloc-success", "--force-realloc-success", "--unlimited-k-steps"),
    *("--quiet", "-Wno-everything"),
)
_NONE = "--no-standard-checks"
_OTHERS = ("--no-align-check", "--no-pointer-relation-check", "--no-unlimited-scanf-check", "--no-vla-size-check")
#: For each property: its flags, and what ESBMC says of a violation that may stand without being confirmed.
_CHECKS = {
    **dict.fromkeys((UNREACH, ASSERTIONS, DEFINED), ((_NONE,), f"{ERROR}$")),
    MEMORY: ((*_OTHERS, "--no-div-by-zero-check"), "dereference failure|array bounds violated|Operand of free"),
    CLEANUP: ((_NONE,), "(?!)"),
    OVERFLOW: ((_NONE, "--overflow-check"), "(?!)"),
    DIVISION: ((*_OTHERS, "--no-bounds-check", "--no-pointer-check"), "division by zero"),
    SHIFTS: ((_NONE, "--overflow-check", "--ub-shift-check"), "(?!)"),
    RACES: ((_NONE, "--data-races-check"), "(?!)"),
}
_PROVED = re.compile(r"^Solution found by the (forward condition|inductive step).*\(k = (\d+)\)", re.MULTILINE)
_WARNING = re.compile(r"^WARNING: (.*)", re.MULTILINE)
_KNOWN_WARNINGS = ("no body for function ", "no definition for external symbol ", "k-induction does not support")
_REJECTION = re.compile(r"(?:\berror|^ERROR): (.+)", re.MULTILINE)


class Esbmc(BuiltIn):
    name = "esbmc"
    tool = ESBMC
    properties = tuple(_CHECKS)
    guards = (
        "pointers-as-bytes",
        "partly-written-unions",
        "reinterpreted-structs",
        "arguments-of-main",
        "reallocation",
        "negative-zeros",
    )
    guards_of_memory = ("skipped-objects",)

    def analyse(self, program: Program, task: CTask, context: Context) -> Claim:
        return self._check(program, task, context, induction=False)

    def double_check(self, task: CTask, context: Context) -> None:
        """It runs each statement of a thread in one step, which is sound only without data races."""
        for name in task.program.externals & {"alloca", "__builtin_alloca"}:
            if task.property_name == MEMORY and not _is_only_in_main(task, name):
                raise Undecided(Reason.GUARD, "its proof does not cover what alloca gives", "")
        if task.property_name == RACES:
            if finding := self.core(task.program, task, context).findings.get("unseen-accesses"):
                raise Undecided(Reason.GUARD, f"its proof does not cover {task.program.describe(finding)}")
        elif "pthread_create" in task.program.externals:
            try:
                if self._check(task.program, task, context, False, "--data-races-check").method:
                    return
            except Undecided as why:
                if why.reason is not Reason.INCONCLUSIVE:
                    raise
            raise Undecided(Reason.GUARD, "its proof does not cover data races, and it cannot rule one out")

    def _check(self, program: Program, task: CTask, context: Context, induction: bool, *flags: str) -> Claim:
        width = "--32" if task.compiler.data_model == "ILP32" else "--64"
        name = asked(program, task)
        follows = follows_blocks(task, (name,))
        arguments = [
            width,
            *_FLAGS,
            *_CHECKS[name][0],
            *flags,
            "--k-induction" if induction else "--incremental-bmc",
            "program.c",
        ]
        prelude = "\n".join([endings("__ESBMC_", is_about_calls((name,)), follows), _ANY_SIZE, self.additions])
        prelude += strays("__ESBMC_", int(width.lstrip("-")))
        core = self.core(program, task, context)
        source = prover_source(prelude + for_model_checker("__ESBMC_", core), core, _PIN)
        result = self.execute(arguments, {"program.c": source}, task, context)
        return self._read(result, induction, name)

    def _read(self, result: Exit, induction: bool, name: str) -> Claim:
        """ESBMC exits 0 on UNKNOWN too, so the verdict is read from what it prints."""
        text = result.text
        verdicts = re.findall(r"^VERIFICATION (\w+)$", text, re.MULTILINE)
        bodyless = frozenset(re.findall(r"no body for function\s+(?:c:\S*@)?'?([^\s']+)", text))
        proved = _PROVED.search(text)
        if result.code == 0 and verdicts == ["SUCCESSFUL"] and proved and (induction or "forward" in proved[1]):
            if odd := [line for line in _WARNING.findall(text) if not line.startswith(_KNOWN_WARNINGS)]:
                raise Undecided(Reason.GUARD, f"its proof came with a warning: {odd[0][:160]}")
            how = "k-induction" if proved[1] == "inductive step" else "bounded model checking, complete"
            return Claim(f"{how} at k = {proved[2]}", bodyless)
        if result.code == 1 and verdicts == ["FAILED"] and "Violated property:" in text:
            trace, _, violated = text.rpartition("[Counterexample]")[2].partition("Violated property:")
            place, what, *_ = [*violated.strip().splitlines(), "", ""]
            if not is_about_calls((name,)):
                is_own = re.match(_CHECKS[name][1], what.strip()) and LEAK not in what
                return Claim(None, bodyless, traced_inputs(trace), is_tentative=not is_own)
            if what.strip() != ERROR or not place.endswith(ERROR):
                raise Undecided(Reason.INCONCLUSIVE, f"it stopped at a check of its own: {what.strip()[:120]}")
            return Claim(None, bodyless, traced_inputs(trace), is_tentative=name == DEFINED)
        if verdicts == ["UNKNOWN"]:
            raise Undecided(Reason.INCONCLUSIVE, "it gave up")
        raise self.failure(result, _REJECTION.search(text))


def _is_only_in_main(task: CTask, function: str) -> bool:
    return all(task.program.location(call.start).function == "main" for call in calls_of(task.program, function))


class EsbmcKind(Esbmc):
    """Where the inductive step cannot be trusted it is left out, so that the other two steps go on."""

    name = "esbmc-kind"

    def analyse(self, program: Program, task: CTask, context: Context) -> Claim:
        core = self.core(program, task, context)
        obstacle = core.findings.get("induction")
        if keeps_state_in_primitives(core):
            obstacle = obstacle or Finding(-1, "the pointers that follow uninitialised or misaligned memory")
        try:
            return self._check(program, task, context, induction=obstacle is None)
        except Undecided as why:
            if obstacle is None or why.reason is not Reason.TIMEOUT:
                raise
            cause = f"its inductive step was left out, as it is not trusted with {program.describe(obstacle)}"
            raise Undecided(why.reason, f"{why.detail}; {cause}") from None
