"""Whether a run that follows a violation witness fails.

A witness is confirmed only by a faithful run of the unchanged program. It is refuted only if it leaves a run no
choice and that run does not fail, or by a guarded proof. A refuted witness says nothing of the program's other runs.
"""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from verijury.c.evidence.determinism import is_determined_by_its_inputs, may_give_an_address
from verijury.c.evidence.edges import EdgePlanner
from verijury.c.evidence.expressions import InputType
from verijury.c.evidence.monitor import Monitored, monitor
from verijury.c.evidence.places import Places
from verijury.c.evidence.points import Points, start_of
from verijury.c.evidence.route import Route
from verijury.c.evidence.waypoints import WaypointPlanner
from verijury.c.evidence.witness import Metadata, Violation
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
#: The same, after "the program fails, but".
_ON_NO_FOLLOWING_RUN = "on no run that was found to follow the witness"
#: The share of the time that the jury has for the program with a monitor. The rest is for the program as it is.
_MONITOR_SHARE = 0.75


class Finding(NamedTuple):
    result: Confirmation
    detail: str
    #: A confirmed failure of the program, even if the witness is refuted or unknown.
    failure: Counterexample | None = None
    notes: tuple[str, ...] = ()
    #: How a run on the witness's inputs ended, if not in failure.
    doubt: str | None = None
    #: The limit that ended the work before those inputs were tried.
    stopped: Reason | None = None


class _Decision(NamedTuple):
    result: Confirmation
    detail: str


def validate(
    task: CTask, witness: Violation, places: Places, jury: Jury, context: Context, *, any_failure: bool = False
) -> Finding:
    """With `any_failure`, the work ends as soon as the program is known to fail."""
    if witness.obstacle:
        return Finding(Confirmation.UNKNOWN, witness.obstacle)
    validation = _Validation(task, witness, places, jury, context)
    stopped = None
    try:
        with interruptible(context.budget):
            result, detail = validation.decide(any_failure=any_failure)
    except Undecided as undecided:
        if undecided.reason is Reason.CANCELLED:
            raise
        result = Confirmation.UNKNOWN
        detail = undecided.detail
        if not validation.has_tried_its_inputs:
            stopped = undecided.reason
    if validation.failure and result is Confirmation.REFUTED:
        detail += "; the program fails in another way"
    elif validation.failure and result is Confirmation.UNKNOWN:
        reservation = validation.why_not_followed or detail.replace(_NOT_FOUND, _ON_NO_FOLLOWING_RUN)
        detail = f"the program fails, but {reservation}"
    return Finding(result, detail, validation.failure, tuple(validation.notes()), validation.doubt, stopped)


class _Validation:
    def __init__(self, task: CTask, witness: Violation, places: Places, jury: Jury, context: Context) -> None:
        self._task = task
        self._witness = witness
        self._places = places
        self._jury = jury
        self._context = context
        self._points = Points(task, context)
        self._site_numbers = {site.offset: site.number for site in task.sites}
        self._route = Route()
        #: The last confirmed failure of the program, be it on a run that follows the witness or not.
        self.failure: Counterexample | None = None
        #: Why that failure does not confirm the witness.
        self.why_not_followed: str | None = None
        self.doubt: str | None = None
        self.has_tried_its_inputs = False
        #: Why a proof would not count: the run that should check it could not be made, or speaks against it.
        self._objection: str | None = None

    def decide(self, *, any_failure: bool) -> _Decision:
        self._plan_route()
        decision = self._on_its_inputs()
        self.has_tried_its_inputs = True
        if decision:
            return decision
        if any_failure and self.failure:
            return _Decision(Confirmation.UNKNOWN, "the run was not compared with the witness")
        if decision := self._with_monitors():
            return decision
        if not self.failure:
            outcome = self._jury(self._task, self._context)
            if outcome.verdict is Verdict.TRUE:
                return self._by_proof(outcome, "no run fails at all")
            if outcome.confirmed:
                self.failure = outcome.counterexample
        return _Decision(Confirmation.UNKNOWN, self._route.unconfirmable or _NOT_FOUND)

    def _plan_route(self) -> None:
        planner_type = EdgePlanner if self._witness.is_graph else WaypointPlanner
        planner = planner_type(self._task, self._places, self._points)
        self._route = planner.route
        for waypoint in self._witness.waypoints:
            self._context.budget.check()
            planner.add(waypoint)
        if self._points.obstacle:
            self._route.unconfirmable = f"its places cannot be found in {self._points.obstacle}"
        is_concurrent = has_threads(self._task.program)
        if is_concurrent or not self._witness.is_exhaustive:
            self._route.covers_witness = False
        if is_concurrent and self._witness.names_threads:
            self._route.unconfirmable = "the order of threads that it gives cannot be checked"

    def _on_its_inputs(self) -> _Decision | None:
        """Run the unchanged program on the values that the witness gives. That confirms one that gives no more."""
        given = self._given_inputs()
        report = self._run(self._task, given)
        if report is None or report.stub or not report.initialised:
            return None
        given_sites = [read.site for read in given]
        read_sites = [read.site for read in report.inputs if read.site]
        if report.ending != "failed":
            # The run says nothing of a witness that gives none of its inputs, or that needs another order of threads.
            if (given_sites or not read_sites) and not has_threads(self._task.program):
                self.doubt = "does not fail" if report.ending == "stopped" else f"meets {report.note}"
            return None
        failure = self._confirmed(report.inputs)
        gives_only_inputs = len(given) == len(self._route.steps) and not self._route.callers
        if not failure or not gives_only_inputs or not self._ends_at_target(failure):
            return None
        if self._in_any_order(read_sites) != self._in_any_order(given_sites):
            return None
        return self._accepted(failure)

    def _with_monitors(self) -> _Decision | None:
        """An edge of GraphML may mean more than its step, so such a witness is refuted by its inputs only."""
        is_graph = self._witness.is_graph
        may_have_wrong_inputs = is_graph and self.doubt and self._route.covers_witness
        if may_have_wrong_inputs and (
            refutation := self._with_monitor(self._route.inputs_only(), may_refute=True, may_confirm=False)
        ):
            return refutation
        if self._route.unconfirmable:
            return None
        return self._with_monitor(self._route, may_refute=not is_graph, may_confirm=True)

    def _with_monitor(self, route: Route, *, may_refute: bool, may_confirm: bool) -> _Decision | None:
        """Look for a failing run that follows the route: first natively, and then with the jury."""
        with scratch_folder(self._task.scratch) as folder:
            monitored = self._monitored(route, folder)
            if monitored is None:
                return None
            may_refute = may_refute and route.covers_witness and not may_give_an_address(route, self._points.outline)
            report = self._run(monitored.task, [])
            if report and report.faithful and report.ending == "failed":
                failing_inputs = report.inputs
            elif report and self._is_the_only_run(report, monitored):
                self.why_not_followed = "its inputs lead a run away from the rest of the witness"
                if may_refute:
                    return _Decision(Confirmation.REFUTED, "the only run that could follow it does not fail")
                return None
            else:
                budget = self._context.budget.part(share=_MONITOR_SHARE)
                outcome = self._jury(monitored.task, self._context.within(budget))
                if outcome.verdict is Verdict.TRUE and may_refute:
                    return self._by_proof(outcome, "no run which follows it fails")
                if outcome.counterexample is None:
                    return None
                if not outcome.confirmed:
                    self._objection = "another verifier has an alarm that could not be replayed"
                    return None
                failing_inputs = outcome.counterexample.script
        failure = self._confirmed(monitored.original_inputs(failing_inputs))
        if not failure or not may_confirm:
            return None
        # The monitor does not see a call through a pointer.
        if self._task.program.error_function in self._points.outline.addressed_functions or self._points.obstacle:
            route.unconfirmable = "it cannot be told which call of the error function it ends in"
        return self._accepted(failure)

    def _monitored(self, route: Route, folder: Path) -> Monitored | None:
        """None if the route cannot be compiled into the program."""
        try:
            return monitor(self._task, route, self._points, folder, self._context)
        except Undecided as undecided:
            if undecided.reason is not Reason.UNSUPPORTED:
                raise
            self._route.unconfirmable = undecided.detail
            return None

    def _is_the_only_run(self, report: Report, monitored: Monitored) -> bool:
        """Whether the witness gave all the inputs of the run, and nothing else can steer the program."""
        return (
            report.faithful
            and monitored.are_given(report.inputs)
            and is_determined_by_its_inputs(monitored.task, self._context)
        )

    def _by_proof(self, outcome: Outcome, claim: str) -> _Decision:
        proof = f"{outcome.saying(Verdict.TRUE)[0].verifier} proves that {claim}"
        if not self._objection:
            return _Decision(Confirmation.REFUTED, proof)
        # Without a doubt, an external tool's unconfirmed alarm would count as a failure, in spite of this proof.
        if not self.doubt:
            self.doubt = f"could not be checked, and {proof}"
        self.why_not_followed = _ON_NO_FOLLOWING_RUN
        return _Decision(Confirmation.UNKNOWN, f"{proof}, but {self._objection}")

    def _accepted(self, failure: Counterexample) -> _Decision | None:
        """Confirm a failing run that passed all steps, unless the steps are too little of the witness."""
        route = self._route
        if route.callers and not self._is_within(route.callers, failure.stack):
            route.unconfirmable = "not at the witness's target"
        elif route.left_out and failure.inputs and not route.steps and not route.unconfirmable:
            # The run had choices, and nothing that the witness says of them was checked.
            route.unconfirmable = f"{route.left_out[0]} cannot be checked on this program"
        self.why_not_followed = route.unconfirmable
        return None if route.unconfirmable else _Decision(Confirmation.CONFIRMED, "a run that follows it fails")

    def _is_within(self, points: Sequence[Point], frames: Sequence[Location]) -> bool:
        """Whether one of the frames is on a line of one of the points."""
        for point in points:
            first, last = map(self._task.program.location, point.span)
            # The end of a span may have a lower line than its start, after a line marker.
            lines = range(first.line, max(first.line, last.line) + 1)
            if any(frame.function == first.function and frame.line in lines for frame in frames):
                return True
        return False

    def _ends_at_target(self, failure: Counterexample) -> bool:
        targets = self._route.targets
        if targets is None:
            return True
        if failure.failing_call:
            return any(start_of(call) == failure.failing_call for call in targets)
        return self._is_within(targets, failure.stack[:1])

    def _given_inputs(self) -> list[Input]:
        """The witness's values by site. If a step may be at any of several sites, those take turns."""
        turns: Counter[tuple[Point, ...]] = Counter()
        inputs = []
        for step in self._route.inputs:
            call = step.points[turns[step.points] % len(step.points)]
            turns[step.points] += 1
            input_type = InputType.of(call.function, self._task.compiler.data_model)
            assert input_type is not None
            inputs.append(Input(self._site_numbers[start_of(call)], input_type.bits(step.value)))
        return inputs

    def _in_any_order(self, sites: Sequence[int]) -> list[list[int]]:
        """The sites of a run's reads, without their order within one expression, which C leaves open."""
        calls = (call for step in self._route.inputs for call in step.points)
        expression_of = {self._site_numbers[start_of(call)]: call.unordered for call in calls}
        return [sorted(group) for _, group in groupby(sites, expression_of.get)]

    def _run(self, task: CTask, inputs: Sequence[Input]) -> Report | None:
        """None if the program cannot be run here."""
        try:
            return run_inputs(task, build(task, self._context), inputs, self._context)
        except Undecided as undecided:
            if undecided.reason not in CANNOT_RUN:
                raise
            self._objection = f"the program could not be run on its inputs: {undecided.detail}"
            return None

    def _confirmed(self, inputs: Sequence[Input]) -> Counterexample | None:
        """`inputs` are those of a run that was seen to fail."""
        failure = confirmed_failure(self._task, inputs, self._context)
        if failure:
            self.failure = failure
        else:
            self._objection = "a run was seen to fail, and could not be replayed"
        return failure

    def notes(self) -> list[str]:
        notes = []
        if left_out := list(dict.fromkeys(self._route.left_out)):
            more = f", and {len(left_out) - 1:,} more" if len(left_out) > 1 else ""
            notes.append(f"not checked in full: {left_out[0]}{more}")
        return notes + hash_notes(self._task, self._witness.metadata)


def hash_notes(task: CTask, metadata: Metadata) -> list[str]:
    """A note if the witness seems to be of another file. That of a copy with other line endings is not."""
    if not metadata.hashes:
        return []
    raw = task.subject.raw
    versions = (raw, without_bom(raw).replace(b"\r\n", b"\n"))
    ours = {hashlib.new(algorithm, version).hexdigest() for algorithm in ("sha256", "sha1") for version in versions}
    if ours.isdisjoint(digest.lower() for digest in metadata.hashes):
        return ["its hash of the program is not this file's"]
    return []
