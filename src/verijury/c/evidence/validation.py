"""Whether a run that follows a violation witness fails.

A witness is confirmed only by a faithful run of the unchanged program. It is refuted only if it leaves a run no
choice and that run does not fail, or by a guarded proof. A refuted witness says nothing of the program's other runs.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

from verijury.c.evidence.determinism import is_determined_by_its_inputs, may_give_an_address
from verijury.c.evidence.edges import EdgePlanner
from verijury.c.evidence.expressions import InputType
from verijury.c.evidence.monitor import monitor
from verijury.c.evidence.places import Places
from verijury.c.evidence.points import Points
from verijury.c.evidence.route import Route
from verijury.c.evidence.waypoints import WaypointPlanner
from verijury.c.evidence.witness import Violation
from verijury.c.frontend.outline import Point
from verijury.c.native.build import build
from verijury.c.native.execute import Report, run_inputs
from verijury.c.native.replay import CANNOT_RUN, confirmed_failure
from verijury.c.native.source import has_threads
from verijury.c.task import CTask
from verijury.core.actor import Context
from verijury.core.evidence import Counterexample, Input, Location
from verijury.core.outcome import Outcome
from verijury.core.verdict import Confirmation, Reason, Undecided, Verdict
from verijury.files.read import without_bom
from verijury.process.meter import interruptible
from verijury.process.pool import scratch_folder

#: Decides a task. It looks for the inputs that a witness leaves open.
Jury = Callable[[CTask, Context], Outcome]
_NOT_FOUND = "no failing run was found to follow the witness"
_Ruling = tuple[Confirmation, str]


class Finding(NamedTuple):
    """`failure` is a confirmed failure of the program, even if the witness is refuted or unknown.

    `doubt` is how a run on the witness's inputs ended, if not in failure. `stopped` is the limit that ended the work
    before those inputs were tried.
    """

    result: Confirmation
    detail: str
    failure: Counterexample | None = None
    notes: tuple[str, ...] = ()
    doubt: str | None = None
    stopped: Reason | None = None


def validate(
    task: CTask, witness: Violation, places: Places, jury: Jury, context: Context, any_failure: bool = False
) -> Finding:
    """With `any_failure`, the work ends as soon as the program is known to fail."""
    if witness.obstacle:
        return Finding(Confirmation.UNKNOWN, witness.obstacle)
    validation = _Validation(task, witness, places, jury, context)
    stopped = None
    try:
        with interruptible(context.budget):
            result, detail = validation.decide(any_failure)
    except Undecided as why:
        if why.reason is Reason.CANCELLED:
            raise
        result, detail = Confirmation.UNKNOWN, why.detail
        stopped = None if validation.has_run else why.reason
    if validation.failure and result is Confirmation.REFUTED:
        detail += "; the program fails in another way"
    elif validation.failure and result is Confirmation.UNKNOWN:
        why_not = validation.why_not_followed or detail.replace(
            _NOT_FOUND, "on no run that was found to follow the witness"
        )
        detail = f"the program fails, but {why_not}"
    return Finding(result, detail, validation.failure, tuple(validation.notes()), validation.doubt, stopped)


class _Validation:
    def __init__(self, task: CTask, witness: Violation, places: Places, jury: Jury, context: Context) -> None:
        self._task, self._witness, self._places, self._jury, self._context = task, witness, places, jury, context
        self._points = Points(task, context)
        self._numbers = {site.offset: site.number for site in task.sites}
        self._route = Route()
        self.failure: Counterexample | None = None
        self.why_not_followed: str | None = None
        self.doubt: str | None = None
        self.has_run = False
        #: Why a proof would not count: a run that is the check on it could not be made, or speaks against it.
        self._objection: str | None = None

    def decide(self, any_failure: bool) -> _Ruling:
        self._plan_route()
        answer = self._on_its_inputs()
        self.has_run = True
        if any_failure and self.failure:
            return answer or (Confirmation.UNKNOWN, "the run was not compared with the witness")
        is_graph = self._witness.is_graph
        if not answer and is_graph and self.doubt and self._route.covers:
            answer = self._with_monitor(self._route.inputs_only(), may_refute=True, may_confirm=False)
        if not answer and not self._route.unconfirmable:
            answer = self._with_monitor(self._route, may_refute=not is_graph, may_confirm=True)
        if not answer and not self.failure:
            outcome = self._jury(self._task, self._context)
            if outcome.verdict is Verdict.TRUE:
                return self._by_proof(outcome, "no run fails at all")
            self.failure = outcome.counterexample if outcome.confirmed else None
        return answer or (Confirmation.UNKNOWN, self._route.unconfirmable or _NOT_FOUND)

    def _plan_route(self) -> None:
        planner = (EdgePlanner if self._witness.is_graph else WaypointPlanner)(self._task, self._places, self._points)
        self._route = planner.route
        for waypoint in self._witness.waypoints:
            self._context.budget.check()
            planner.add(waypoint)
        if self._points.obstacle:
            self._route.unconfirmable = f"its places cannot be found in {self._points.obstacle}"
        threads = has_threads(self._task.program)
        self._route.covers &= self._witness.whole and not threads
        if threads and self._witness.names_threads:
            self._route.unconfirmable = "the order of threads that it gives cannot be checked"

    def _on_its_inputs(self) -> _Ruling | None:
        """Run the unchanged program on the values that the witness gives. That confirms one that gives no more."""
        route, plan = self._route, self._plan()
        report = self._run(self._task, plan)
        if report is None or report.stub or not report.initialised:
            return None
        read, given = ([one.site for one in inputs if one.site] for inputs in (report.inputs, plan))
        if report.ending != "failed":
            if (given or not read) and not has_threads(self._task.program):
                self.doubt = "does not fail" if report.ending == "stopped" else f"meets {report.note}"
            return None
        failure = self._confirmed(report.inputs)
        is_all = len(plan) == len(route.steps) and not route.callers
        if (
            failure
            and is_all
            and self._ends_at_target(failure)
            and self._in_any_order(read) == self._in_any_order(given)
        ):
            return self._accepted(failure)
        return None

    def _with_monitor(self, route: Route, may_refute: bool, may_confirm: bool) -> _Ruling | None:
        with scratch_folder(self._task.scratch) as folder:
            try:
                watched = monitor(self._task, route, self._points, folder, self._context)
            except Undecided as why:
                if why.reason is not Reason.UNSUPPORTED:
                    raise
                self._route.unconfirmable = why.detail
                return None
            may_refute = may_refute and route.covers and not may_give_an_address(route, self._points.outline)
            report = self._run(watched.task, [])
            inputs = report.inputs if report and report.faithful and report.ending == "failed" else None
            is_forced = report and report.faithful and inputs is None and watched.are_given(report.inputs)
            if is_forced and is_determined_by_its_inputs(watched.task, self._context):
                self.why_not_followed = "its inputs lead a run away from the rest of the witness"
                return (Confirmation.REFUTED, "the only run that could follow it does not fail") if may_refute else None
            if inputs is None:
                outcome = self._jury(watched.task, self._context.within(self._context.budget.part(share=0.75)))
                if outcome.verdict is Verdict.TRUE and may_refute:
                    return self._by_proof(outcome, "no run which follows it fails")
                if outcome.counterexample and not outcome.confirmed:
                    self._objection = "another verifier has an alarm that could not be replayed"
                inputs = outcome.counterexample.script if outcome.confirmed and outcome.counterexample else None
        if inputs is None or not (failure := self._confirmed(watched.original_inputs(inputs))) or not may_confirm:
            return None
        if self._task.program.error_function in self._points.outline.addressed_functions or self._points.obstacle:
            route.unconfirmable = "it cannot be told which call of the error function it ends in"
        return self._accepted(failure)

    def _by_proof(self, outcome: Outcome, claim: str) -> _Ruling:
        proof = f"{outcome.saying(Verdict.TRUE)[0].verifier} proves that {claim}"
        if not self._objection:
            return Confirmation.REFUTED, proof
        # An external tool's alarm that is merely unconfirmed would count as a failure, in spite of this proof.
        self.doubt = self.doubt or f"could not be checked, and {proof}"
        self.why_not_followed = "on no run that was found to follow the witness"
        return Confirmation.UNKNOWN, f"{proof}, but {self._objection}"

    def _accepted(self, failure: Counterexample) -> _Ruling | None:
        """Confirm a failing run that passed all steps, unless the steps are too little of the witness."""
        route = self._route
        if route.callers and not self._is_within(route.callers, failure.stack):
            route.unconfirmable = "not at the witness's target"
        elif route.left_out and failure.inputs and not route.steps:
            route.unconfirmable = route.unconfirmable or f"{route.left_out[0]} cannot be checked on this program"
        self.why_not_followed = route.unconfirmable
        return None if route.unconfirmable else (Confirmation.CONFIRMED, "a run that follows it fails")

    def _is_within(self, points: Sequence[Point], frames: Sequence[Location]) -> bool:
        """Whether one of the frames is on a line of one of the points."""
        ranges = [[self._task.program.location(at) for at in point.span] for point in points]
        return any(
            a.function == f.function and a.line <= f.line <= max(a.line, b.line) for a, b in ranges for f in frames
        )

    def _ends_at_target(self, failure: Counterexample) -> bool:
        targets = self._route.targets
        if targets and failure.failing_call:
            return any(call.span[0] == failure.failing_call for call in targets)
        return targets is None or self._is_within(targets, failure.stack[:1])

    def _plan(self) -> list[Input]:
        """The witness's values by site. Sites that share a value take turns."""
        turns: dict[object, int] = defaultdict(int)
        plan = []
        for step in (step for step in self._route.steps if step.when == "input"):
            site = step.points[turns[step.points] % len(step.points)]
            turns[step.points] += 1
            kind = InputType.of(site.function, self._task.compiler.data_model)
            plan.append(Input(self._numbers[site.span[0]], kind.bits(step.value) if kind else 0))
        return plan

    def _in_any_order(self, sites: Sequence[int]) -> list[list[int]]:
        """Reads, without their order within one expression, which C leaves open."""
        groups = {self._numbers[point.span[0]]: point.unordered for step in self._route.steps for point in step.points}
        return [sorted(group) for _, group in groupby(sites, groups.get)]

    def _run(self, task: CTask, plan: Sequence[Input]) -> Report | None:
        """None if the program cannot be run here."""
        try:
            return run_inputs(task, build(task, self._context), plan, self._context)
        except Undecided as why:
            if why.reason in CANNOT_RUN:
                self._objection = f"the program could not be run on its inputs: {why.detail}"
                return None
            raise

    def _confirmed(self, inputs: Sequence[Input]) -> Counterexample | None:
        """`inputs` are those of a run that was seen to fail."""
        failure = confirmed_failure(self._task, inputs, self._context)
        if not failure:
            self._objection = "a run was seen to fail, and could not be replayed"
        self.failure = failure or self.failure
        return failure

    def notes(self) -> list[str]:
        notes = []
        if left_out := list(dict.fromkeys(self._route.left_out)):
            more = f", and {len(left_out) - 1:,} more" if left_out[1:] else ""
            notes.append(f"not checked in full: {left_out[0]}{more}")
        return notes + hash_notes(self._task, self._witness)


def hash_notes(task: CTask, witness: Violation) -> list[str]:
    versions = (task.subject.raw, without_bom(task.subject.raw).replace(b"\r\n", b"\n"))
    ours = (hashlib.new(kind, version).hexdigest() for kind in ("sha256", "sha1") for version in versions)
    is_foreign = witness.hashes and {digest.lower() for digest in witness.hashes}.isdisjoint(ours)
    return ["its hash of the program is not this file's"] if is_foreign else []
