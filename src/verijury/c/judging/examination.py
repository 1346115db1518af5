"""The examination of a function, which answers for all its properties at once.

1. Prove it on the general harness. That covers every caller.
2. Failing that, look for a failure that a caller can cause, or prove it for its callers and its sequences of calls.
3. Failing that, find a precondition under which it is proved.
4. Failing that, prove it up to a length.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from verijury.c.harness.doubts import needed_multiple
from verijury.c.harness.flags import demands_for
from verijury.c.harness.record import Harness
from verijury.c.harness.scenario import GENERAL, REALISTIC, Scenario
from verijury.c.harness.target import DEFAULT_LENGTH
from verijury.c.harness.weighing import under_a_precondition, within_a_bound
from verijury.c.judging.proofs import proof_of
from verijury.c.native.replay import confirmed_failure
from verijury.c.native.scrutiny import contradiction
from verijury.c.symbolic import asking
from verijury.c.symbolic.protocol import GAP, Analysis, Role, Unproved
from verijury.c.task import CTask
from verijury.core.actor import Context
from verijury.core.evidence import Counterexample, Demand, Hint, Hinted, Input, Overruled, Proof
from verijury.core.sharing import Memo
from verijury.core.verdict import Reason, Undecided

Finding = Proof | Counterexample | Overruled | Undecided

#: The examination takes at most this share of the run's time. The rest is for the other verifiers.
_SHARE = 0.9
#: No step takes more seconds than this. What is not proved by then hardly ever is.
_MOST_SECONDS = 20.0
#: So many of the solver's failures are replayed.
_MOST_REPLAYS = 6
_LEVELS_OF_CALLERS = 3
#: In words. To read more code than this takes longer than the proof of a small function does.
_LARGEST_CALLERS = 1500
#: A longer sequence of calls is worth a look for a shorter one.
_FEW_CALLS = 12
#: An invariant may hold only as long as a counter of type `int` does not overflow.
_BOUNDS = (4096,)
_FINDINGS = Memo[None, Mapping[str, Finding]]()


def examined(task: CTask, context: Context) -> Finding:
    """The whole run pays, as the answer serves every property."""
    if not asking.is_supported(task):
        raise Undecided(Reason.UNSUPPORTED, "a proof for every length covers neither threads nor this property")
    whole = context.within(context.whole)
    findings = task.once(_FINDINGS, None, whole.budget, lambda: _Examination(task, whole).findings())
    return findings[task.property_name]


class _Examination:
    def __init__(self, task: CTask, context: Context) -> None:
        self._task = task
        self._harness = task.harness
        self._properties = task.checks.properties
        self._whole = context
        self._context = context.within(context.budget.part(share=_SHARE))
        #: The failures that a caller can cause, by their properties, and the first of the others.
        self._failures: dict[str, Counterexample] = {}
        self._hint: Counterexample | None = None

    def findings(self) -> Mapping[str, Finding]:
        try:
            return self._examine()
        except Undecided as undecided:
            if undecided.reason is Reason.CANCELLED:
                raise
            return self._for_all(self._with_the_hint(undecided))

    def _seconds(self, share: float) -> float:
        self._context.budget.check()
        return min(share * self._context.budget.left, _MOST_SECONDS)

    @contextmanager
    def _attempt(self, share: float) -> Iterator[Context]:
        """A step that may fail, or run out of its share of the time that is left, without ending the examination."""
        try:
            yield self._context.within(self._context.budget.part(_MOST_SECONDS, share))
        except Undecided as undecided:
            if undecided.reason is Reason.CANCELLED:
                raise

    def _for_all(self, finding: Finding) -> dict[str, Finding]:
        return {name: self._failures.get(name, finding) for name in self._properties}

    def _examine(self) -> Mapping[str, Finding]:
        task, harness = self._task, self._harness
        self._context.progress("proving it for every length")
        general = asking.prove(task, self._context, self._seconds(0.6))
        if general.is_proof and (harness is None or harness.is_exhaustive):
            self._check_the_call_sites()
            return self._beside_the_failures(general) if self._failures else self._proved(general, task)
        if harness is None or not harness.doubts:
            self._look_for_failures(task, general.unproved, share=0.5)
        if self._failures:
            return self._beside_the_failures(general)
        if harness and general.is_complete and (found := self._proof_in_another_scenario(harness)):
            return found
        precondition = self._precondition(general) if harness and general.is_complete else None
        if harness and (harness.doubts or self._hint):
            if precondition:
                task.learnt.first_calls = [demand for demand in precondition[0] if demand.option == "call_first"]
            self._look_for_real_failures(task.learnt.first_calls)
        if self._failures:
            return self._beside_the_failures(general)
        if precondition and not self._hint:
            with self._attempt(share=0.7) as context:
                self._replay(task, general.unproved, context)
        if precondition and self._hint:
            return self._conditional(*precondition, general)
        if bounded := self._bounded(general):
            return bounded
        if (
            precondition
            and harness
            and (harness.doubts or any(demand.option != "assume" for demand in precondition[0]))
        ):
            return self._conditional(*precondition, general)
        raise self._why_not_proved(general)

    # Proofs

    def _proofs(self, analysis: Analysis, task: CTask) -> dict[str, Proof | Undecided]:
        proofs: dict[str, Proof | Undecided] = {}
        for name in self._properties:
            try:
                proofs[name] = proof_of(analysis, task.about(name))
            except Undecided as undecided:
                proofs[name] = undecided
        return proofs

    def _proved(self, analysis: Analysis, task: CTask) -> Mapping[str, Finding]:
        if demands := list(self._stubs_to_accept(analysis, task)):
            return self._conditional(demands, analysis, task, None)
        findings: dict[str, Finding] = dict(self._proofs(analysis, task))
        if not analysis.is_entered and task is self._task:
            task.learnt.vacuity = next(finding for finding in findings.values() if isinstance(finding, Undecided))
        self._context.progress("checking its proof")
        for name, proof in findings.items():
            if isinstance(proof, Proof):
                findings[name] = self._tried_against_runs(proof, task.about(name))
        return findings

    def _tried_against_runs(self, proof: Proof, task: CTask) -> Finding:
        """Where the harness calls other functions too, a run may fail in those, which says nothing of this proof."""
        is_alone = task.harness is None or task.harness.scenario == GENERAL
        try:
            failure = contradiction(task, self._whole)
        except Undecided as undecided:
            return undecided if is_alone or undecided.reason is not Reason.GUARD else proof
        if failure is None or (
            task.harness and task.harness.function not in {frame.function for frame in failure.stack}
        ):
            return proof
        # The proof has taken a caller's own buffer to be long enough for one element, and the run has not.
        if task.harness and task.harness.single_pointers and failure.doubts:
            return proof
        return Overruled(proof, "search", failure)

    def _stubs_to_accept(self, analysis: Analysis, task: CTask) -> Iterator[Demand]:
        stubs = task.harness.stubs if task.harness else ()
        for stub in stubs:
            if stub.restraint and stub.function in analysis.reached:
                yield Demand("stub", stub.name, f"{stub.name} {stub.restraint}")

    def _proof_in_another_scenario(self, harness: Harness) -> Mapping[str, Finding] | None:
        """For a static function, the callers' callers are tried in turn until the public functions are reached."""
        levels = range(1, _LEVELS_OF_CALLERS + 1) if harness.has_callers else [0]
        with self._attempt(share=0.6) as context:
            for level in levels:
                scenarios = [Scenario(level)] if level else []
                scenarios += [Scenario(level, by_calls=True)] if harness.has_state else []
                tasks = []
                for scenario in scenarios:
                    self._context.progress("proving it for its callers" if level else "proving it for every state")
                    tasks.append(task := self._task.in_scenario(scenario, context))
                    if task.harness and task.harness.is_exhaustive:
                        analysis = asking.prove(task, context, 0.8 * context.budget.left)
                        if analysis.is_proof and analysis.is_entered:
                            return self._proved(analysis, task)
                if not any(task.harness and task.harness.has_further_callers for task in tasks):
                    break
        return None

    def _bounded(self, general: Analysis) -> Mapping[str, Finding] | None:
        task, harness = self._task, self._harness
        if not general.is_complete or not task.is_bounded or (harness and not harness.is_exhaustive):
            return None
        for bound in (*_BOUNDS, harness.longest if harness else DEFAULT_LENGTH):
            analysis = asking.prove(task, self._context, self._seconds(0.3 if bound in _BOUNDS else 0.5), longest=bound)
            if analysis.is_proof and not any(self._stubs_to_accept(analysis, task)):
                return {
                    name: within_a_bound(proof, bound) if isinstance(proof, Proof) else proof
                    for name, proof in self._proofs(analysis, task).items()
                }
            if not analysis.is_complete:
                break
        return None

    # Failures

    def _note(self, failure: Counterexample | None, task: CTask) -> None:
        if failure and not failure.doubts:
            known = self._failures.get(task.property_name)
            if known is None or len(failure.calls) < len(known.calls):
                self._failures[task.property_name] = failure
        elif failure and task.harness and task.harness.function in {frame.function for frame in failure.stack}:
            self._hint = self._hint or failure

    def _replay(self, task: CTask, unproved: Sequence[Unproved], context: Context) -> None:
        """The first of each property comes before the others."""
        with_inputs = [
            check for check in unproved if check.inputs is not None and check.property_name in self._properties
        ]
        firsts = list({check.property_name: check for check in reversed(with_inputs)}.values())[::-1]
        for check in [*firsts, *(check for check in with_inputs if check not in firsts)][:_MOST_REPLAYS]:
            known = self._failures.get(check.property_name)
            if known is None or len(known.calls) > _FEW_CALLS:
                about = task.about(check.property_name)
                inputs = [Input(site, bits) for site, bits in check.inputs or ()]
                self._note(confirmed_failure(about, inputs, context), about)

    def _look_for_failures(self, task: CTask, unproved: Sequence[Unproved], share: float) -> None:
        """By the solver's inputs, by a brief native search, and by unrolling the loops."""
        self._context.progress("looking for a failure")
        names = [
            name
            for name in self._properties
            if not unproved or any(check.property_name in (name, GAP) for check in unproved)
        ]
        with self._attempt(share) as context:
            self._replay(task, unproved, context)
            if not self._failures:
                for name in names:
                    self._search(task.about(name), context)
            is_long = any(len(failure.calls) > _FEW_CALLS for failure in self._failures.values())
            if is_long or not (self._failures or (self._hint and task is self._task)):
                self._replay(task, asking.find_failures(task, context, min(0.5 * context.budget.left, 2.0)), context)

    def _search(self, task: CTask, context: Context) -> None:
        try:
            self._note(contradiction(task, context), task)
        except Undecided as undecided:
            # A run has crashed in a way that is no failure of this property.
            if undecided.reason is not Reason.GUARD:
                raise

    def _check_the_call_sites(self) -> None:
        """A static function that is safe by the conventions still fails if one of its callers breaks them."""
        if self._harness and 0 < self._harness.size_of_its_callers <= _LARGEST_CALLERS:
            with self._attempt(share=0.3) as context:
                task = self._task.in_scenario(REALISTIC, context)
                if task.harness and not task.harness.doubts:
                    self._replay(task, asking.find_failures(task, context, min(context.budget.left / 2, 1.0)), context)

    def _look_for_real_failures(self, first_calls: Sequence[Demand]) -> None:
        with self._attempt(share=0.6) as context:
            task = self._task.in_scenario(REALISTIC, context, first_calls)
            if task.harness and not task.harness.doubts and task.program.text != self._task.program.text:
                self._look_for_failures(task, [], share=0.6)

    def _beside_the_failures(self, general: Analysis) -> Mapping[str, Finding]:
        """A run ends at its first failure. So the other properties hold if nothing else is open."""
        open_names = {check.property_name for check in general.unproved}
        is_rest_proved = general.is_complete and open_names <= self._failures.keys()
        if (
            not is_rest_proved
            or any(self._stubs_to_accept(general, self._task))
            or (self._harness and not self._harness.is_exhaustive)
        ):
            return self._for_all(Undecided(Reason.INCONCLUSIVE, "it found no invariants that are strong enough"))
        return {
            **self._proofs(general._replace(returns=True, unreachable=(), unreachable_assertions=()), self._task),
            **self._failures,
        }

    # Preconditions

    def _precondition(self, general: Analysis) -> tuple[list[Demand], Analysis, CTask] | None:
        """With the proof under it, and the task of that proof."""
        task, harness = self._task, self._harness
        assert harness
        self._context.progress("looking for a precondition")
        for demands in self._stated_otherwise():
            with self._attempt(share=0.4) as context:
                scenario = Scenario(by_calls=any(demand.option == "call_first" for demand in demands))
                stated = task.in_scenario(scenario, context, demands)
                analysis = asking.prove(stated, context, 0.8 * context.budget.left)
                is_whole = (
                    analysis.returns and set(analysis.unreachable) <= set(general.unreachable)
                    if not scenario.by_calls
                    else analysis.returns
                )
                if analysis.is_proof and stated.harness and stated.harness.is_exhaustive and is_whole:
                    return demands, analysis, stated
        if not harness.is_exhaustive or not harness.choices or general.is_proof:
            return None
        with self._attempt(share=0.5) as context:
            if found := asking.find_precondition(task, context, 0.9 * context.budget.left):
                conditions, analysis = found
                demands = list(demands_for(conditions, harness.choices))
                if not any(
                    harness.choices[own.subject].role is Role.LENGTH and own.other is not None for own in conditions
                ):
                    return demands, analysis, task
                # A stated length may be 0, which one that is not known never is. So it may need a further condition.
                stated = task.in_scenario(GENERAL, context, demands)
                if stated.harness and (found := asking.find_precondition(stated, context, 0.9 * context.budget.left)):
                    return [*demands, *demands_for(found[0], stated.harness.choices)], found[1], stated
        return None

    def _stated_otherwise(self) -> Iterator[list[Demand]]:
        """The preconditions that need a harness of their own: longer buffers, and calls that come first."""
        task, harness = self._task, self._harness
        assert harness
        if self._hint and any("plainly needs" in doubt for doubt in self._hint.doubts):
            lengths = {buffer.path: needed_multiple(buffer, task, self._context) for buffer in harness.buffers}
            yield [Demand("length", f"{path}={length}") for path, length in lengths.items() if length]
        if not task.options.call_first:
            yield from ([Demand("call_first", name)] for name in harness.initialisers[:3])
            if len(harness.initialisers) > 1:
                yield [Demand("call_first", name) for name in harness.initialisers]

    def _conditional(
        self, demands: list[Demand], analysis: Analysis, task: CTask, general: Analysis | None
    ) -> Mapping[str, Finding]:
        stated = {demand.value.partition(":")[0]: demand for demand in demands if demand.option == "stub"}
        for accepted in self._stubs_to_accept(analysis, task):
            if accepted.value in stated:
                demands[demands.index(stated[accepted.value])] = stated[accepted.value]._replace(
                    meaning=accepted.meaning
                )
            else:
                demands.append(accepted)
        failure = self._hint or (self._as_a_hint(general.unproved[0]) if general and general.unproved else None)
        # Without a run that shows the need for it, another prover may well do without it.
        is_needed = self._hint is not None or any(demand.meaning for demand in demands)
        findings: dict[str, Finding] = {}
        for name, proof in self._proofs(analysis, task).items():
            findings[name] = (
                under_a_precondition(proof, demands, failure, is_final=is_needed) if isinstance(proof, Proof) else proof
            )
        return findings

    def _as_a_hint(self, check: Unproved) -> Counterexample:
        stack = (self._task.program.location(check.at),) if check.at >= 0 else ()
        doubts = self._harness.doubts if self._harness else ()
        return Counterexample(
            stack=stack, note="no run has shown it", fault=f"{check.what} is not proved safe", doubts=doubts
        )

    # Neither

    def _why_not_proved(self, general: Analysis) -> Undecided:
        if not general.is_complete and not general.unproved:
            return Undecided(Reason.TIMEOUT, "out of time for a proof for every length")
        if general.is_proof:
            return Undecided(
                Reason.INCONCLUSIVE,
                "it is safe on the harness's arguments, but not proved so on all that the library gives it",
            )
        check = next((check for check in general.unproved if check.property_name == GAP), general.unproved[0])
        what = self._task.program.describe((check.at, check.what))
        if check.property_name == GAP:
            return Undecided(Reason.INCONCLUSIVE, f"a proof for every length does not cover {what}")
        return Undecided(Reason.INCONCLUSIVE, f"it found no invariants that are strong enough for {what}")

    def _with_the_hint(self, undecided: Undecided) -> Undecided:
        if self._hint is None:
            return undecided
        return Hinted(undecided.reason, undecided.detail, undecided.advice, Hint(self._hint))
