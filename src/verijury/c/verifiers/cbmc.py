"""CBMC, restarted with growing bounds until it finds a failure or no loop needs more."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from verijury.c.analysis.program import Program
from verijury.c.compiler import complaint
from verijury.c.frontend.protocol import SIZED, Core
from verijury.c.properties import DEFINED, DIVISION, MEMORY, OVERFLOW, PROPERTIES, RACES, SHIFTS, TERMINATION
from verijury.c.task import CTask
from verijury.c.tools import CBMC
from verijury.c.verifiers.builtin import BuiltIn, first_message
from verijury.c.verifiers.cbmc_output import Answer, read_answer
from verijury.c.verifiers.definedness import definedness_primitives
from verijury.c.verifiers.endings import ending_primitives, is_about_calls, stray_pointer_primitives
from verijury.c.verifiers.prover import Claim, property_of
from verijury.c.verifiers.source import prover_source
from verijury.core.actor import Context
from verijury.core.errors import UsageError
from verijury.core.sharing import Memo
from verijury.core.verdict import Reason, Undecided
from verijury.process.run import Exit

#: Each is at least twice the last, so that few runs are wasted. Most lie just above a round number, as a loop of n
#: iterations needs a bound above n.
_BOUNDS = (2, 6, 12, 25, 60, 130, 400, 1100, 10_100, 101_000, 1_001_000)
#: CBMC splits a pointer into the number of its object and an offset. The first size that numbers all objects is used,
#: as each further bit halves the largest offset.
_OBJECT_BITS = {"ILP32": (8, 11, 14), "LP64": (12, 16, 20)}
#: By default, CBMC gives each element of an array of up to this length a variable of its own.
SPLIT_LENGTH = 64
_SOURCE_FILE = "program.i"
#: The one header that CBMC lacks when it preprocesses its models of the C library for ILP32.
_HEADERS = Path(__file__).with_name("cbmc_include")

_COMMON_FLAGS = (
    "--no-standard-checks",  # CBMC 6 checks much by default. A run is to check only the properties that are asked.
    "--no-malloc-may-fail",  # Where allocation may fail, `models/adapt.py` makes that an input, which can be replayed.
    "--unwinding-assertions",  # Without them, a bound that is too small would give a proof.
    "--trace",  # The inputs of a failing run are read from its trace.
    "--compact-trace",  # One line for each assignment, in the form that `traced_inputs` reads.
)
#: The other properties are assertions in the prelude, which CBMC always checks.
_FLAGS_OF = {
    MEMORY: (
        "--bounds-check",  # An index must lie within its array.
        "--pointer-check",  # A pointer that is followed must lead into a live object.
    ),
    OVERFLOW: (
        "--signed-overflow-check",  # Unsigned arithmetic and conversions do not count, so their checks stay off.
    ),
    DIVISION: (
        "--div-by-zero-check",  # It is about integers only, as the property is.
    ),
    SHIFTS: (
        "--undefined-shift-check",  # A distance that is negative or too large, or a negative left operand.
        "--signed-overflow-check",  # CBMC counts a shift into the sign bit as an overflow.
    ),
    TERMINATION: (
        "--no-self-loops-to-assumptions",  # CBMC would turn `while (1) {}` into `assume(0)`, a run that ends.
    ),
}

_REFUSAL = re.compile(r"(pointer handling for concurrency is unsound|array too large for flattening)")
_SYNTAX_ERROR = re.compile(
    r"(?:^file \S+ line \d+[^:\n]*: (?:error: )?|^program\.i:\d+:\d+: error: )(.+)", re.MULTILINE
)


@dataclass
class _Progress:
    """What CBMC's turns on one program leave for the next."""

    #: For each property and series of bounds, the bound that was tried last. A later turn starts there.
    last_bounds: dict[tuple[str, tuple[int, ...]], int] = field(default_factory=dict)
    #: The least bound at which a run timed out.
    slow_bound: float = math.inf
    #: How many bits of a pointer name its object. It grows when the program has too many objects.
    object_bits: int = 0


#: By the verifier's name.
_PROGRESS = Memo[str, _Progress]()
#: By the verifier's name, the bound, and the properties that the run checks.
_ANSWERS = Memo[tuple[str, int, tuple[str, ...]], Answer]()


class Cbmc(BuiltIn):
    name = "cbmc"
    tool = CBMC
    parameters = ("bound",)
    properties = tuple(name for name in PROPERTIES if name != RACES)
    guards = ("bits-of-addresses", "pointers-as-floats", "results-of-threads")

    def __init__(self, bound: int | None = None) -> None:
        self._bounds: tuple[int, ...] = (bound,) if bound else _BOUNDS

    def configured(self, parameters: Mapping[str, object]) -> "Cbmc":
        """With `bound`, it tries that bound alone."""
        if parameters.keys() != {"bound"}:
            raise UsageError(f"the one parameter of {self.name} is 'bound'")
        bound = parameters["bound"]
        if not re.fullmatch(r"[1-9][0-9]{0,8}", str(bound)):
            raise UsageError(f"the bound must be a whole number from 1 to 999,999,999, not {bound!r}")
        return Cbmc(int(str(bound)))

    def analyse(self, program: Program, task: CTask, context: Context) -> Claim:
        property_name = property_of(program, task)
        progress = self._progress(task, context) if program is task.program else _Progress()
        series = (property_name, self._bounds)
        for bound in self._bounds_for(task):
            if bound < progress.last_bounds.get(series, 0):
                continue
            progress.last_bounds[series] = bound
            context.progress(f"unwinding {bound} times")
            try:
                answer = self._answer(program, bound, progress, task, context)
            except Undecided as undecided:
                if undecided.reason is not Reason.TIMEOUT:
                    raise
                progress.slow_bound = min(bound, progress.slow_bound)
                raise Undecided(Reason.TIMEOUT, f"{undecided.detail} while unwinding {bound} times") from None
            if claim := answer.claim(property_name, bound):
                return claim
        raise Undecided(Reason.INCONCLUSIVE, f"no failure within {self._bounds[-1]:,} iterations, but loops go on")

    def double_check(self, task: CTask, context: Context) -> None:
        """On ILP32, no variable may be too large for CBMC's offsets. The prelude checks objects made in a run."""
        if task.compiler.data_model != "ILP32":
            return
        limit = ilp32_size_limit(self._progress(task, context).object_bits)
        if self.core(task.program, task, context).largest_object >= limit:
            raise Undecided(Reason.GUARD, f"its proof does not cover a pointer into an array of {limit:,} bytes")

    def _progress(self, task: CTask, context: Context) -> _Progress:
        return task.once(_PROGRESS, self.name, context.budget, _Progress)

    def _bounds_for(self, task: CTask) -> tuple[int, ...]:
        """No bound below the length of a harness's loops can be complete, so the usual series starts above that."""
        if self._bounds != _BOUNDS or not task.harness or not task.harness.loops:
            return self._bounds
        enough = task.harness.loops + 2
        larger = [bound for bound in _BOUNDS if bound >= 2 * enough]
        return (enough, 2 * enough, *larger)

    def _answer(self, program: Program, bound: int, progress: _Progress, task: CTask, context: Context) -> Answer:
        """One run decides all of a task's properties, and their turns share its answer. There are two exceptions.

        Defined-behaviour has a run of its own, as its core C is another. From a bound at which a run has timed out,
        every property has its own, so that a hard one does not hold up the rest.
        """
        if program is not task.program:
            return self._run(program, (property_of(program, task),), bound, progress, task, context)
        properties: tuple[str, ...]
        if task.property_name == DEFINED or bound >= progress.slow_bound:
            properties = (task.property_name,)
        else:
            properties = tuple(name for name in task.checks.properties if name != DEFINED)
        run = partial(self._run, program, properties, bound, progress, task, context)
        return task.once(_ANSWERS, (self.name, bound, properties), context.budget, run)

    def _run(
        self,
        program: Program,
        properties: tuple[str, ...],
        bound: int,
        progress: _Progress,
        task: CTask,
        context: Context,
    ) -> Answer:
        """Run CBMC at one bound. If it has too few bits to number the program's objects, it is given more."""
        data_model = task.compiler.data_model
        core = self.core(program, task, context)
        # CBMC preprocesses its models of the C library with gcc, which must have the data model's headers.
        environment = {**task.compiler.environment, "C_INCLUDE_PATH": str(_HEADERS)}
        untried = [bits for bits in _OBJECT_BITS[data_model] if bits >= progress.object_bits]
        for object_bits in untried:
            progress.object_bits = object_bits
            arguments = _arguments(core, properties, bound, object_bits, data_model)
            source = prover_source(self._prelude(core, properties, object_bits, task), core)
            result = self.execute(arguments, {_SOURCE_FILE: source}, task, context, environment)
            if answer := self._parse(result, properties, task):
                return answer
        raise Undecided(Reason.UNSUPPORTED, "the program has more objects than it can address")

    def _prelude(self, core: Core, properties: tuple[str, ...], object_bits: int, task: CTask) -> str:
        is_ilp32 = task.compiler.data_model == "ILP32"
        pointer_bits = 32 if is_ilp32 else 64
        parts = [
            ending_primitives("__CPROVER_", task, properties),
            _size_check(ilp32_size_limit(object_bits)) if is_ilp32 else "",
            self.additions,
            definedness_primitives("__CPROVER_", core),
            stray_pointer_primitives("__CPROVER_", offset_bits=pointer_bits - object_bits),
        ]
        return "".join(parts)

    def _parse(self, result: Exit, properties: tuple[str, ...], task: CTask) -> Answer | None:
        """None if CBMC needs more bits for objects. Raises `Undecided` if it has no answer for any other cause."""
        errors = result.stderr.decode(errors="replace")
        if "GCC preprocessing failed" in errors:
            # CBMC goes on as if the library's functions had no body, so an answer would be worth nothing.
            cause = f"its models of the C library cannot be preprocessed: {complaint(result)}"
            raise task.compiler.fault or Undecided(Reason.CRASH, cause)
        if answer := read_answer(result, has_error_check=is_about_calls(properties)):
            return answer
        if "too many addressed objects" in errors:
            return None
        raise self.failure(result, first_message(errors, _REFUSAL, _SYNTAX_ERROR))


def _arguments(core: Core, properties: tuple[str, ...], bound: int, object_bits: int, data_model: str) -> list[str]:
    arguments = ["--32" if data_model == "ILP32" else "--64"]  # The width of `long` and of pointers.
    arguments += _COMMON_FLAGS
    for name in properties:
        arguments += [flag for flag in _FLAGS_OF.get(name, ()) if flag not in arguments]
    arguments += ["--verbosity", "4"]  # The table and the traces, without a line for each step of its work.
    if core.longest_array_in_a_union > SPLIT_LENGTH:
        # CBMC loses writes to an array in a union, unless it splits that array into its elements.
        arguments += ["--max-field-sensitivity-array-size", str(core.longest_array_in_a_union)]
    arguments += ["--object-bits", str(object_bits)]  # The prelude must know how many bits are left for offsets.
    arguments += ["--unwind", str(bound)]  # For every loop and every recursion.
    arguments.append(_SOURCE_FILE)  # CBMC does not preprocess a file with this suffix.
    return arguments


def _size_check(limit: int) -> str:
    """If this assertion fails, `Answer.claim` gives no proof."""
    return f"""
void {SIZED}(unsigned long long size) {{
  __CPROVER_assert(size < {limit}, "an object is small enough for its pointers");
}}"""


def ilp32_size_limit(object_bits: int = min(_OBJECT_BITS["ILP32"])) -> int:
    """An object must have fewer bytes than this, as the rest of a pointer's 32 bits are a signed offset."""
    offset_bits = 32 - object_bits
    return 1 << (offset_bits - 1)
