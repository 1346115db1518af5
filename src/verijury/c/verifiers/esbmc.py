"""ESBMC, by incremental bounded model checking and by k-induction."""

import re
from enum import Enum

from verijury.c.analysis.calls import calls_of
from verijury.c.analysis.program import Program
from verijury.c.frontend.protocol import ERROR, SIZED, Core, Finding
from verijury.c.properties import ASSERTIONS, CLEANUP, DEFINED, DIVISION, MEMORY, OVERFLOW, RACES, SHIFTS, UNREACH
from verijury.c.task import CTask
from verijury.c.tools import ESBMC
from verijury.c.verifiers.builtin import BuiltIn, first_message, traced_inputs
from verijury.c.verifiers.definedness import definedness_primitives, keeps_state_in_primitives
from verijury.c.verifiers.endings import LEAK, ending_primitives, is_about_calls, stray_pointer_primitives
from verijury.c.verifiers.prover import Claim, property_of
from verijury.c.verifiers.source import prover_source
from verijury.core.actor import Context
from verijury.core.verdict import Reason, Undecided
from verijury.process.run import Exit


class _Method(Enum):
    #: For k = 1, 2, ...: look for a failure within k iterations, and then ask whether any loop needs more.
    BOUNDED = "--incremental-bmc"
    #: The same two steps, and the inductive step, which can prove a loop that has no bound.
    INDUCTION = "--k-induction"


_SOURCE_FILE = "program.c"
_COMMON_FLAGS = (
    "--force-malloc-success",  # Where allocation may fail, `models/adapt.py` makes that an input, to be replayed.
    "--force-realloc-success",  # The same for realloc. ESBMC has this flag from version 7.9.
    "--unlimited-k-steps",  # By default it gives up at k = 50. The budget is to be the only limit.
    "--quiet",  # No line for each unwinding of a loop.
    "-Wno-everything",  # Clang's warnings would be about core C, which the user did not write.
)
#: Only the assertions in the prelude are checked, and what a further flag adds.
_NO_STANDARD_CHECKS = "--no-standard-checks"
#: No flag switches a standard check back on. So to keep one, each of the others is switched off by name.
_NO_UNRELATED_CHECKS = (
    "--no-align-check",  # Alignment belongs to defined-behaviour, whose core C checks it.
    "--no-pointer-relation-check",  # No property forbids comparing pointers into different objects.
    "--no-unlimited-scanf-check",  # No proof passes a call of scanf anyway.
    "--no-vla-size-check",  # The size of an array counts against the stack, which core C checks.
)
_FLAGS_OF = {
    UNREACH: (_NO_STANDARD_CHECKS,),
    ASSERTIONS: (_NO_STANDARD_CHECKS,),
    DEFINED: (_NO_STANDARD_CHECKS,),
    MEMORY: (
        *_NO_UNRELATED_CHECKS,
        "--no-div-by-zero-check",  # That leaves the checks of bounds and pointers.
    ),
    CLEANUP: (_NO_STANDARD_CHECKS,),
    OVERFLOW: (
        _NO_STANDARD_CHECKS,
        "--overflow-check",  # Signed arithmetic only, as in the property.
    ),
    DIVISION: (
        *_NO_UNRELATED_CHECKS,
        "--no-bounds-check",  # It belongs to memory safety.
        "--no-pointer-check",  # So does this. That leaves the check of divisors.
    ),
    SHIFTS: (
        _NO_STANDARD_CHECKS,
        "--overflow-check",  # A shift into the sign bit is an overflow.
        "--ub-shift-check",  # A distance that is negative or too large, or a negative left operand.
    ),
    RACES: (
        _NO_STANDARD_CHECKS,
        "--data-races-check",  # Two unordered accesses to a variable, one of them a write.
    ),
}
#: An assumption that can always hold. It keeps an input in the trace, from which ESBMC's slicer would drop it.
#: The second operand is for a NaN, which equals nothing.
_KEEP_INPUT = "__ESBMC_assume(({variable} == {call}) | ({variable} != {variable}));"
#: ESBMC's offsets are as wide as a pointer, so no object is too large for them.
_ANY_SIZE = f"void {SIZED}(unsigned long long size) {{}}"

_VERDICT = re.compile(r"^VERIFICATION (\w+)$", re.MULTILINE)
_FORWARD_CONDITION = "forward condition"
_SOLUTION = re.compile(
    rf"^Solution found by the (?P<step>{_FORWARD_CONDITION}|inductive step).*\(k = (?P<k>\d+)\)", re.MULTILINE
)
_BODYLESS = re.compile(r"no body for function\s+(?:c:\S*@)?'?([^\s']+)")
_WARNING = re.compile(r"^WARNING: (.*)", re.MULTILINE)
#: Any other warning may say that ESBMC has skipped or guessed something, so it drops a proof.
_KNOWN_WARNINGS = ("no body for function ", "no definition for external symbol ", "k-induction does not support")
_REJECTION = re.compile(r"(?:\berror|^ERROR): (.+)", re.MULTILINE)
#: Of the properties that are not about calls: how a violation begins that may stand without being confirmed.
_EXACT_VIOLATIONS = {
    MEMORY: ("dereference failure", "array bounds violated", "Operand of free"),
    DIVISION: ("division by zero",),
}


class Esbmc(BuiltIn):
    name = "esbmc"
    tool = ESBMC
    properties = tuple(_FLAGS_OF)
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
        return self._run(program, _Method.BOUNDED, task, context)

    def double_check(self, task: CTask, context: Context) -> None:
        program = task.program
        # ESBMC lets a block from alloca outlive its function. In `main`, that makes no difference.
        if task.property_name == MEMORY and _calls_alloca_outside_main(program):
            raise Undecided(Reason.GUARD, "its proof does not cover what alloca gives", "")
        if task.property_name == RACES:
            if access := self.core(program, task, context).findings.get("unseen-accesses"):
                raise Undecided(Reason.GUARD, f"its proof does not cover {program.describe(access)}")
        # ESBMC runs each statement of a thread in one step, which is sound only without data races.
        elif "pthread_create" in program.externals and not self._rules_out_races(task, context):
            raise Undecided(Reason.GUARD, "its proof does not cover data races, and it cannot rule one out")

    def _rules_out_races(self, task: CTask, context: Context) -> bool:
        try:
            return self._run(task.program, _Method.BOUNDED, task, context, with_races=True).is_proof
        except Undecided as undecided:
            if undecided.reason is not Reason.INCONCLUSIVE:
                raise
            return False

    def _run(
        self, program: Program, method: _Method, task: CTask, context: Context, *, with_races: bool = False
    ) -> Claim:
        """`with_races` has it check for data races beside the property."""
        property_name = property_of(program, task)
        core = self.core(program, task, context)
        arguments = _arguments(property_name, method, task.compiler.data_model, with_races=with_races)
        source = prover_source(self._prelude(core, property_name, task), core, _KEEP_INPUT)
        result = self.execute(arguments, {_SOURCE_FILE: source}, task, context)
        return self._parse(result, property_name, method)

    def _prelude(self, core: Core, property_name: str, task: CTask) -> str:
        pointer_bits = 32 if task.compiler.data_model == "ILP32" else 64
        parts = [
            ending_primitives("__ESBMC_", task, (property_name,)),
            f"\n{_ANY_SIZE}\n",
            self.additions,
            stray_pointer_primitives("__ESBMC_", offset_bits=pointer_bits),
            definedness_primitives("__ESBMC_", core),
        ]
        return "".join(parts)

    def _parse(self, result: Exit, property_name: str, method: _Method) -> Claim:
        """ESBMC exits with 0 on UNKNOWN too, so the exit code and the one printed verdict must agree."""
        output = result.text
        verdicts = _VERDICT.findall(output)
        if result.code == 0 and verdicts == ["SUCCESSFUL"] and (proof := _read_proof(output, method)):
            return proof
        if result.code == 1 and verdicts == ["FAILED"] and "Violated property:" in output:
            return _read_alarm(output, property_name)
        if verdicts == ["UNKNOWN"]:
            raise Undecided(Reason.INCONCLUSIVE, "it gave up")
        raise self.failure(result, first_message(output, _REJECTION))


class EsbmcKind(Esbmc):
    """Where the inductive step cannot be trusted it is left out, so that the other two steps go on."""

    name = "esbmc-kind"

    def analyse(self, program: Program, task: CTask, context: Context) -> Claim:
        obstacle = _obstacle_to_induction(self.core(program, task, context))
        if obstacle is None:
            return self._run(program, _Method.INDUCTION, task, context)
        try:
            return self._run(program, _Method.BOUNDED, task, context)
        except Undecided as undecided:
            if undecided.reason is not Reason.TIMEOUT:
                raise
            cause = f"its inductive step was left out, as it is not trusted with {program.describe(obstacle)}"
            raise Undecided(Reason.TIMEOUT, f"{undecided.detail}; {cause}") from None


def _arguments(property_name: str, method: _Method, data_model: str, *, with_races: bool) -> list[str]:
    arguments = ["--32" if data_model == "ILP32" else "--64"]  # The width of `long` and of pointers.
    arguments += _COMMON_FLAGS
    arguments += _FLAGS_OF[property_name]
    if with_races:
        arguments.append("--data-races-check")  # See `double_check`.
    return [*arguments, method.value, _SOURCE_FILE]


def _read_proof(output: str, method: _Method) -> Claim | None:
    """None unless ESBMC names the step that gave the proof, and that is a step which it was asked to take."""
    solution = _SOLUTION.search(output)
    if solution is None:
        return None
    if solution["step"] == _FORWARD_CONDITION:
        description = "bounded model checking, complete"
    elif method is _Method.INDUCTION:
        description = "k-induction"
    else:
        return None
    for warning in _WARNING.findall(output):
        if not warning.startswith(_KNOWN_WARNINGS):
            raise Undecided(Reason.GUARD, f"its proof came with a warning: {warning[:160]}")
    return Claim(f"{description} at k = {solution['k']}", frozenset(_BODYLESS.findall(output)))


def _read_alarm(output: str, property_name: str) -> Claim:
    """The output ends with a trace, the line "Violated property:", a line with the place, and a line with the check."""
    _, _, counterexample = output.rpartition("[Counterexample]")
    trace, _, violation = counterexample.partition("Violated property:")
    lines = iter(violation.strip().splitlines())
    place = next(lines, "")
    check = next(lines, "").strip()
    if is_about_calls((property_name,)):
        if check != ERROR or not place.endswith(ERROR):
            raise Undecided(Reason.INCONCLUSIVE, f"it stopped at a check of its own: {check[:120]}")
        # The checks of defined-behaviour also fail on a mere copy of an uninitialised number.
        is_exact = property_name != DEFINED
    else:
        # The check of leaks also fails on a block that is still reachable.
        is_exact = check.startswith(_EXACT_VIOLATIONS.get(property_name, ())) and LEAK not in check
    bodyless = frozenset(_BODYLESS.findall(output))
    return Claim(method=None, bodyless=bodyless, inputs=traced_inputs(trace), needs_confirmation=not is_exact)


def _obstacle_to_induction(core: Core) -> Finding | None:
    """The guard `induction` sees only the program. The prelude's primitives keep pointers too."""
    if finding := core.findings.get("induction"):
        return finding
    if keeps_state_in_primitives(core):
        return Finding(at=-1, what="the pointers that follow uninitialised or misaligned memory")
    return None


def _calls_alloca_outside_main(program: Program) -> bool:
    for name in program.externals & {"alloca", "__builtin_alloca"}:
        if any(program.location(call.start).function != "main" for call in calls_of(program, name)):
            return True
    return False
