"""The questions that the front end's process answers by symbolic execution.

Each takes the program's text, the models, the fields of `Options` and of a `Job`, and the seconds that it may use.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any

from verijury.c.frontend.survey import given_functions
from verijury.c.frontend.tree import Unit
from verijury.c.frontend.walk import all_statements
from verijury.c.symbolic import terms
from verijury.c.symbolic.executor import Unrolling, execute
from verijury.c.symbolic.failures import failing_inputs
from verijury.c.symbolic.library import is_an_assertion
from verijury.c.symbolic.loading import loaded
from verijury.c.symbolic.memory import OF_UNKNOWN_ORIGIN
from verijury.c.symbolic.preconditions import PreconditionSearch
from verijury.c.symbolic.protocol import GAP, Analysis, Condition, Job, Parameter, Role, Suspect, Unproved
from verijury.c.symbolic.proving import Proving
from verijury.c.symbolic.trace import BeyondReach, Clock, Obligation, OutOfTime, Trace

#: A short loop is cheaper to unroll than to cut. A longer one of a few rounds may compute what no candidate can say.
_FOR_A_PROOF = (Unrolling(rounds=17, statements=400), Unrolling(rounds=65, statements=8000))
_FOR_A_FAILURE = tuple(Unrolling(rounds, drops_runs=True) for rounds in (2, 5, 12))

_SHARE_OF_EXECUTION = 0.3

Fields = Sequence[Any]


@contextmanager
def _proving(unit: Unit, job: Job, unrolling: Unrolling, clock: Clock) -> Iterator[Proving]:
    terms.forget_all()
    # The solver needs several times as long as the execution.
    trace = execute(unit, job, unrolling, Clock(_SHARE_OF_EXECUTION * clock.left))
    if job.only_blocks:
        own = range(*job.only_blocks)
        trace.obligations = [
            check for check in trace.obligations if any(region.made_at in own for region in check.regions)
        ]
    with closing(Proving(trace, clock)) as proving:
        proving.find_invariants()
        yield proving


def _unproved(obligation: Obligation, proving: Proving) -> Unproved:
    inputs = None
    if obligation.property_name != GAP:
        inputs = failing_inputs(obligation, proving.trace, proving.solver)
    return Unproved(obligation.property_name, obligation.at, obligation.what, inputs)


def prove(text: str, models: str, options: Fields, fields: Fields, seconds: float) -> Analysis:
    """Of several attempts, the one that leaves the fewest properties open."""
    clock = Clock(seconds)
    unit, job = loaded(text, models, options), Job(*fields)
    attempts: list[Analysis] = []
    is_short = job.longest is not None and job.longest <= _FOR_A_PROOF[-1].rounds
    for unrolling in [Unrolling(job.longest + 1, is_checked=True)] if job.longest and is_short else _FOR_A_PROOF:
        unproved: list[Unproved] = []
        try:
            with _proving(unit, job, unrolling, clock) as proving:
                open_obligations = list(proving.open_obligations())
                unproved += [_unproved(obligation, proving) for obligation in open_obligations]
                attempts.append(_analysis(unproved, proving, unit))
                if not unproved or any(map(proving.fails_at_once, open_obligations)):
                    break
                if proving.refine():
                    unproved = [_unproved(obligation, proving) for obligation in proving.open_obligations()]
                    attempts[-1] = _analysis(unproved, proving, unit)
                if not unproved or not proving.trace.counting_loops:
                    break
        except BeyondReach as obstacle:
            attempts.append(Analysis([Unproved(GAP, obstacle.at, obstacle.what)], is_complete=False))
            break
        except OutOfTime:
            attempts.append(Analysis(unproved, is_complete=False))
            break
    return min(attempts, key=lambda attempt: (not attempt.is_complete, len({name for name, *_ in attempt.unproved})))


def _analysis(unproved: list[Unproved], proving: Proving, unit: Unit) -> Analysis:
    trace = proving.trace
    assertions = dict.fromkeys(statement.at for statement in all_statements(unit) if is_an_assertion(statement))
    reachable = {at for at in assertions if proving.may_take([arm.path for arm in trace.assertions if arm.at == at])}
    return Analysis(
        unproved,
        is_complete=True,
        reached=proving.reached(),
        addressed_functions=[name for name, function in unit.functions.items() if function.is_addressed],
        given_functions=given_functions(unit),
        unreachable=proving.unreachable(),
        is_entered=proving.may_take(trace.entries),
        returns=proving.may_take(trace.exits),
        has_invariants=bool(trace.cuts),
        may_run_for_ever=bool(trace.cuts),
        unreachable_assertions=[at for at in assertions if at not in reachable],
        reaches_an_assertion=bool(reachable),
    )


def find_failures(text: str, models: str, options: Fields, fields: Fields, seconds: float) -> list[Unproved]:
    """By unrolling each loop a few times, so that the inputs are those of a whole run."""
    clock = Clock(seconds)
    unit, job = loaded(text, models, options), Job(*fields)
    found: list[Unproved] = []
    with suppress(OutOfTime):
        for unrolling in _FOR_A_FAILURE:
            with _proving(unit, job, unrolling, clock) as proving:
                for obligation in proving.open_obligations():
                    if (failure := _unproved(obligation, proving)).inputs is not None:
                        found.append(failure)
                if found or not proving.trace.dropped:
                    break
    return found


def find_precondition(
    text: str, models: str, options: Fields, fields: Fields, seconds: float, parameters: Sequence[Fields]
) -> tuple[list[Condition], Analysis] | None:
    """The conditions, and the proof under them."""
    clock = Clock(seconds)
    unit, job = loaded(text, models, options), Job(*fields)
    given = [Parameter(start, end, Role(role), *rest) for start, end, role, *rest in parameters]
    found = []
    with suppress(OutOfTime, BeyondReach):
        for unrolling in _FOR_A_PROOF:
            with _proving(unit, job, unrolling, clock) as proving:
                conditions = PreconditionSearch(proving, given).find()
                if conditions is not None:
                    found.append((conditions, _analysis([], proving, unit)))
                # A bound on a number may only make up for an invariant that was not found.
                is_doubtful = conditions is None or any(given[subject].role is Role.VALUE for subject, *_ in conditions)
                if not (is_doubtful and proving.trace.counting_loops):
                    break
    return min(found, key=lambda answer: len(answer[0]), default=None)


def suspects(text: str, models: str, options: Fields, fields: Fields, seconds: float) -> list[Suspect]:
    """None of them is put to the solver."""
    terms.forget_all()
    job = Job(*fields)
    try:
        trace = execute(loaded(text, models, options), job, _FOR_A_PROOF[0], Clock(seconds))
    except (OutOfTime, BeyondReach):
        return []
    influences = {name: _influenced_by(name, trace) for name in job.stubs}
    return [_suspect(obligation, influences) for obligation in trace.obligations]


def _influenced_by(stub: str, trace: Trace) -> int:
    """The symbols that the stub makes, and those of each loop that one of these gets into."""
    symbols = 0
    for call in trace.calls:
        if call.name == stub:
            symbols |= call.symbols
    is_growing = True
    while is_growing:
        before = symbols
        for cut in trace.cuts:
            given = [term.symbols for carried in cut.carried for term in (carried.entry, carried.following)]
            if any(symbols & own for own in (*given, *(step.turn.symbols for step in cut.back.steps_after(None)))):
                symbols |= cut.own
        is_growing = symbols != before
    return symbols


def _suspect(obligation: Obligation, influences: Mapping[str, int]) -> Suspect:
    symbols = obligation.goal.symbols
    for step in obligation.path.steps_after(None):
        symbols |= step.turn.symbols
    return Suspect(
        obligation.property_name,
        obligation.at,
        is_write=obligation.what.startswith("a write"),
        blocks=[region.made_at for region in obligation.regions if region.is_input],
        is_wild=obligation.what.endswith(OF_UNKNOWN_ORIGIN),
        stubs=[name for name, influenced in influences.items() if influenced & symbols],
    )
