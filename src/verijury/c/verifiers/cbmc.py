"""CBMC, restarted with growing bounds until it finds a failure or no loop needs more."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from verijury.c.analysis.program import Program
from verijury.c.compiler import complaint
from verijury.c.frontend.protocol import SIZED
from verijury.c.properties import DEFINED, PROPERTIES, RACES
from verijury.c.task import CTask
from verijury.c.tools import CBMC
from verijury.c.verifiers.builtin import BuiltIn
from verijury.c.verifiers.cbmc_checks import Answer, check_flags, read_answer
from verijury.c.verifiers.definedness import for_model_checker
from verijury.c.verifiers.endings import endings, follows_blocks, is_about_calls, strays
from verijury.c.verifiers.prover import Claim, asked
from verijury.c.verifiers.source import prover_source
from verijury.core.actor import Context
from verijury.core.errors import UsageError
from verijury.core.sharing import Memo
from verijury.core.verdict import Reason, Undecided

BOUNDS = (2, 6, 12, 25, 60, 130, 400, 1100, 10_100, 101_000, 1_001_000)
_OBJECT_BITS = {"ILP32": (8, 11, 14), "LP64": (12, 16, 20)}
#: By default it gives each element of an array of up to this length a variable of its own.
SPLIT_LENGTH = 64
_HEADERS = Path(__file__).with_name("cbmc_include")
_LIMIT = "__vj_limit"
_SIZE_CHECK = f"""
void {SIZED}(unsigned long long size) {{
  __CPROVER_assert(size < {_LIMIT}, "an object is small enough for its pointers");
}}"""
_FLAGS = ("--no-standard-checks", "--no-malloc-may-fail", "--unwinding-assertions", "--trace", "--compact-trace")
_UNSOUND = re.compile(r"(pointer handling for concurrency is unsound|array too large for flattening)")
_REJECTION = re.compile(r"(?:^file \S+ line \d+[^:\n]*: (?:error: )?|^program\.i:\d+:\d+: error: )(.+)", re.MULTILINE)


@dataclass
class _Progress:
    """What CBMC's turns on one program leave for the next."""

    #: For each property and series of bounds, the bound that was tried last.
    unfinished: dict[tuple[str, tuple[int, ...]], int] = field(default_factory=dict)
    #: The least bound at which a run timed out.
    slow_bound: float = math.inf
    #: How many bits of a pointer name its object. It grows when the program has too many objects.
    object_bits: int = 0


#: By the verifier's name, as those that check invariants are subclasses.
_PROGRESS = Memo[str, _Progress]()
#: By that name, the bound, and the properties that the run checks.
_ANSWERS = Memo[tuple[str, int, tuple[str, ...]], Answer]()


class Cbmc(BuiltIn):
    name = "cbmc"
    tool = CBMC
    parameters = ("bound",)
    properties = tuple(name for name in PROPERTIES if name != RACES)
    guards = ("bits-of-addresses", "pointers-as-floats", "results-of-threads")

    def __init__(self, bound: int | None = None) -> None:
        self._bounds: tuple[int, ...] = (bound,) if bound else BOUNDS

    def configured(self, parameters: Mapping[str, object]) -> "Cbmc":
        """With `bound`, it tries that bound alone."""
        if parameters.keys() != {"bound"}:
            raise UsageError(f"the one parameter of {self.name} is 'bound'")
        if not re.fullmatch(r"[1-9][0-9]{0,8}", str(parameters["bound"])):
            raise UsageError(f"the bound must be a whole number from 1 to 999,999,999, not {parameters['bound']!r}")
        return Cbmc(int(str(parameters["bound"])))

    def analyse(self, program: Program, task: CTask, context: Context) -> Claim:
        """One run decides all of a task's checks. Once such a run has been too slow, each has its own.

        So has defined-behaviour, whose core C is another.
        """
        name, is_own = asked(program, task), program is task.program
        # A later turn starts at the bound that the last one did not finish.
        progress = self._progress(task, context) if is_own else _Progress()
        series = (name, self._bounds)
        for bound in self._bounds_for(task):
            if bound >= progress.unfinished.get(series, 0):
                progress.unfinished[series] = bound
                context.progress(f"unwinding {bound} times")
                is_together = is_own and name != DEFINED and bound < progress.slow_bound
                names = tuple(one for one in task.checks.properties if one != DEFINED) if is_together else (name,)
                run = partial(self._run, program, names, bound, progress, task, context)
                try:
                    answer = task.once(_ANSWERS, (self.name, bound, names), context.budget, run) if is_own else run()
                except Undecided as why:
                    if why.reason is Reason.TIMEOUT:
                        progress.slow_bound = min(bound, progress.slow_bound)
                        raise Undecided(why.reason, f"{why.detail} while unwinding {bound} times") from None
                    raise
                if claim := answer.claim(name, bound):
                    return claim
        raise Undecided(Reason.INCONCLUSIVE, f"no failure within {self._bounds[-1]:,} iterations, but loops go on")

    def _progress(self, task: CTask, context: Context) -> _Progress:
        return task.once(_PROGRESS, self.name, context.budget, _Progress)

    def _bounds_for(self, task: CTask) -> tuple[int, ...]:
        """No bound below the length of a harness's loops can be complete."""
        if self._bounds is not BOUNDS or not task.harness or not task.harness.loops:
            return self._bounds
        enough = task.harness.loops + 2
        return (enough, *(bound for bound in (2 * enough, *BOUNDS) if bound >= 2 * enough))

    def double_check(self, task: CTask, context: Context) -> None:
        if task.compiler.data_model == "ILP32":
            limit = largest_object(self._progress(task, context).object_bits)
            if self.core(task.program, task, context).largest_object >= limit:
                raise Undecided(Reason.GUARD, f"its proof does not cover a pointer into an array of {limit:,} bytes")

    def _run(
        self, program: Program, names: tuple[str, ...], bound: int, progress: _Progress, task: CTask, context: Context
    ) -> Answer:
        model = task.compiler.data_model
        ending = endings("__CPROVER_", is_about_calls(names), follows_blocks(task, names))
        prelude = ending + (_SIZE_CHECK if model == "ILP32" else "") + self.additions
        core = self.core(program, task, context)
        prelude += for_model_checker("__CPROVER_", core)
        # CBMC preprocesses its models of the C library with gcc, which must have the data model's headers.
        environment = {**task.compiler.environment, "C_INCLUDE_PATH": str(_HEADERS)}
        for bits in [bits for bits in _OBJECT_BITS[model] if bits >= progress.object_bits]:
            progress.object_bits = bits
            arguments = ["--32" if model == "ILP32" else "--64", *_FLAGS, *check_flags(names), "--verbosity", "4"]
            if core.longest_array_in_a_union > SPLIT_LENGTH:
                # It loses writes to an array in a union, unless it splits that array into its elements.
                arguments += ["--max-field-sensitivity-array-size", str(core.longest_array_in_a_union)]
            arguments += ["--object-bits", str(bits), "--unwind", str(bound), "program.i"]
            sized = prelude.replace(_LIMIT, str(largest_object(bits)))
            source = prover_source(sized + strays("__CPROVER_", (32 if model == "ILP32" else 64) - bits), core)
            result = self.execute(arguments, {"program.i": source}, task, context, environment)
            if b"GCC preprocessing failed" in result.stderr:
                # It would go on as if the functions had no body.
                cause = f"its models of the C library cannot be preprocessed: {complaint(result)}"
                raise task.compiler.fault or Undecided(Reason.CRASH, cause)
            if answer := read_answer(result, is_about_calls(names)):
                return answer
            if "too many addressed objects" not in (errors := result.stderr.decode(errors="replace")):
                raise self.failure(result, _UNSOUND.search(errors) or _REJECTION.search(errors))
        raise Undecided(Reason.UNSUPPORTED, "the program has more objects than it can address")


def largest_object(object_bits: int = _OBJECT_BITS["ILP32"][0]) -> int:
    """On ILP32, the rest of a pointer's 32 bits are a signed offset."""
    return 1 << (31 - object_bits)
