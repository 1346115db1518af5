"""From an analysis that leaves nothing open to a proof with its guards, assumptions and warnings."""

from verijury.c.analysis import library
from verijury.c.guards import calls
from verijury.c.guards.pragmas import meaningful_pragmas
from verijury.c.guards.properties import find_gaps
from verijury.c.harness.weighing import ANY_LENGTH
from verijury.c.properties import ASSERTIONS
from verijury.c.symbolic.protocol import Analysis
from verijury.c.task import CTask
from verijury.c.verifiers.assumptions import assumptions_of, is_elementary
from verijury.core.evidence import Proof
from verijury.core.verdict import Reason, Undecided

#: The lines that a warning names.
_MOST_LINES = 12


def proof_of(analysis: Analysis, task: CTask) -> Proof:
    """For the task's property. Raises `Undecided` if it does not count."""
    program, harness = task.program, task.harness
    stubs = {stub.function for stub in harness.stubs} if harness else set()
    reached = set(analysis.reached) - stubs
    assumed_of_calls = calls.check_proof(reached, program, analysis, assume_harmless=task.options.assume_harmless)
    if gaps := [
        *find_gaps(task, reached, set(analysis.addressed_functions), library.STREAMS),
        *meaningful_pragmas(program),
    ]:
        raise Undecided(Reason.GUARD, f"its proof does not cover {program.describe(gaps[0])}")
    _check_is_not_vacuous(analysis, task)
    assumptions = assumptions_of(
        task, reached, library.ALLOCATING | library.STREAMS | library.FORMATTING, is_elementary=is_elementary(program)
    )
    method = "symbolic execution with inductive invariants" if analysis.has_invariants else "symbolic execution"
    warnings = [*_unreachable_lines(analysis, task), *_unreachable_assertions(analysis, task)]
    if harness and not analysis.returns:
        warnings.append(f"no call of {harness.function} returns")
    bounds = harness.bounds if harness else ()
    if harness and harness.has_variable_lengths and not task.options.max_length:
        bounds += (ANY_LENGTH,)
    return Proof(method, (*assumptions, *assumed_of_calls), bounds, tuple(warnings))


def _check_is_not_vacuous(analysis: Analysis, task: CTask) -> None:
    if not analysis.is_entered:
        is_by_callers = task.harness and task.harness.scenario.callers
        cause = "no caller gets to it" if is_by_callers else "the assumptions are contradictory, or no run gets to them"
        raise Undecided(Reason.VACUOUS, f"any proof is vacuous: {cause}", "weaken the assumptions")
    if not analysis.returns and not analysis.may_run_for_ever:
        cause = "any proof is vacuous: no run gets to the end, as each aborts or meets a false assumption"
        raise Undecided(Reason.VACUOUS, cause, "check the assumptions, and the conditions before the call of abort")
    unreachable = analysis.unreachable_assertions
    if task.property_name == ASSERTIONS and unreachable and not analysis.reaches_an_assertion:
        entries = {"main", task.harness.function} if task.harness else {"main"}
        if any(task.program.location(at).function in entries for at in unreachable):
            place = task.program.location(unreachable[0])
            detail = f"its proof is vacuous: no run can reach an assertion, such as that at {place.file}:{place.line}"
            raise Undecided(Reason.VACUOUS, detail, "check the conditions and assumptions before the assertion")


def _unreachable_lines(analysis: Analysis, task: CTask) -> list[str]:
    places = sorted({task.program.location(at)[:2] for at in analysis.unreachable})
    if not places:
        return []
    lines = ", ".join(str(line) for _, line in places[:_MOST_LINES])
    more = f" and {len(places) - _MOST_LINES} more" if len(places) > _MOST_LINES else ""
    return [f"under these assumptions no run gets to {places[0][0]}:{lines}{more}"]


def _unreachable_assertions(analysis: Analysis, task: CTask) -> list[str]:
    if task.property_name != ASSERTIONS:
        return []
    places = dict.fromkeys(task.program.location(at)[:2] for at in analysis.unreachable_assertions)
    return [f"the assertion at {file}:{line} is unreachable, so it holds vacuously" for file, line in places]
