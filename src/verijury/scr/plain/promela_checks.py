"""Deciding the properties of a Promela model."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from verijury.core.actor import Context
from verijury.core.evidence import Counterexample, Proof
from verijury.core.verdict import Reason, Undecided
from verijury.jury.verifier import Finding
from verijury.process.pool import scratch_folder
from verijury.process.sandbox import require_sandbox
from verijury.scr.checkers.pan import (
    DEFAULT_DEPTH,
    FIND_ACCEPTANCE_CYCLES,
    FIND_NON_PROGRESS_CYCLES,
    IGNORE_ASSERTIONS,
    IGNORE_END_STATES,
    Pan,
    Search,
)
from verijury.scr.checkers.spin import generate, simulate_trail
from verijury.scr.plain.promela import ACCEPTANCE, ASSERTIONS, DEADLOCK, PROGRESS, PromelaTask
from verijury.scr.plain.promela_replay import Replay


class _Method(NamedTuple):
    """How `pan` is made to look for the violations of one property, and of no other."""

    defines: tuple[str, ...]
    flags: tuple[str, ...]
    #: How `pan` starts its message for a violation.
    errors: tuple[str, ...]


#: NOCLAIM compiles `pan` without the claims, SAFETY without the search for cycles, and NP with the search for cycles
#: without progress.
_BUILT_IN_METHODS = {
    ASSERTIONS: _Method(
        defines=("NOCLAIM", "SAFETY"), flags=(IGNORE_END_STATES,), errors=("assertion violated", "event_trace error")
    ),
    DEADLOCK: _Method(defines=("NOCLAIM", "SAFETY"), flags=(IGNORE_ASSERTIONS,), errors=("invalid end state",)),
    ACCEPTANCE: _Method(
        defines=("NOCLAIM",),
        flags=(FIND_ACCEPTANCE_CYCLES, IGNORE_ASSERTIONS, IGNORE_END_STATES),
        errors=("acceptance cycle", "accept stutter"),
    ),
    PROGRESS: _Method(
        defines=("NP", "NOCLAIM"),
        flags=(FIND_NON_PROGRESS_CYCLES, IGNORE_ASSERTIONS, IGNORE_END_STATES),
        errors=("non-progress cycle",),
    ),
}
#: A second round starts a search from the beginning, so it is made only with so many times the first round's time.
_WORTH_A_SECOND_ROUND = 1.5
_HIDDEN_CHOICE = "a d_step hides a choice: SPIN takes only its first branch, and with `atomic` in its place"


def _claim_method(claim: str) -> _Method:
    """Assertions stay on, as a claim may fail by one of its own. -N picks the claim."""
    return _Method(
        defines=(),
        flags=(FIND_ACCEPTANCE_CYCLES, IGNORE_END_STATES, "-N", claim),
        errors=("assertion violated", "acceptance cycle", "accept stutter", "end state in claim", "claim violated"),
    )


def check_all(task: PromelaTask, names: Sequence[str], context: Context) -> Iterator[tuple[str, Finding]]:
    """Each property has an equal share of the time. Those that run out of it share what the others leave."""
    if not context.workspace.options.allow_unsandboxed:
        # `pan` is native code that is made from the user's text. For SCR, Verijury writes that text itself.
        require_sandbox()
    with scratch_folder(context.workspace.scratch) as folder:
        checks = _Checks(task, folder)
        seconds_at_start = context.budget.left
        out_of_time = []
        for name, finding in checks.in_equal_shares(names, context):
            yield name, finding
            if isinstance(finding, Undecided) and finding.reason is Reason.TIMEOUT:
                out_of_time.append(name)
        if out_of_time:
            first_share = seconds_at_start / len(names)
            second_share = context.budget.left / len(out_of_time)
            if second_share >= _WORTH_A_SECOND_ROUND * first_share:
                yield from checks.in_equal_shares(out_of_time, context)


class _Checks:
    def __init__(self, task: PromelaTask, folder: Path) -> None:
        self._task = task
        self._folder = folder
        #: By the model and the defines, so that properties that differ only in their flags share a verifier.
        self._compiled: dict[tuple[str, tuple[str, ...]], Pan] = {}

    def in_equal_shares(self, names: Sequence[str], context: Context) -> Iterator[tuple[str, Finding]]:
        for index, name in enumerate(names):
            equal_share = context.budget.part(share=1 / (len(names) - index))
            try:
                yield name, self._decide(name, context.within(equal_share))
            except Undecided as undecided:
                yield name, undecided

    def _decide(self, name: str, context: Context) -> Proof | Counterexample:
        """Raises `Undecided`."""
        task = self._task
        if name in task.doubts:
            raise Undecided(Reason.GUARD, task.doubts[name])
        method = _claim_method(task.claims[name]) if name in task.claims else _BUILT_IN_METHODS[name]
        pan = self._verifier(self._model(name, atomic_for_d_step=False), method, context)
        search = _last_search(pan, method, context)
        if search.errors:
            return self._counterexample(name, method, search, pan.folder, context)
        assert search.is_complete
        if task.text.d_steps_with_choice:
            self._check_hidden_choices(name, method, context)
        if search.depth > DEFAULT_DEPTH:
            return Proof(f"a complete search of the states, past SPIN's default depth of {DEFAULT_DEPTH:,}")
        return Proof("a complete search of the states")

    def _check_hidden_choices(self, name: str, method: _Method, context: Context) -> None:
        """Raises `Undecided` unless the property also holds on the branches that a `d_step` never takes."""
        pan = self._verifier(self._model(name, atomic_for_d_step=True), method, context)
        search = _last_search(pan, method, context)
        if search.errors:
            detail = f"{_HIDDEN_CHOICE} there is an error ({search.errors[0][:80]})"
            raise Undecided(Reason.GUARD, detail, "write `atomic` for it")
        assert search.is_complete

    def _model(self, name: str, *, atomic_for_d_step: bool) -> str:
        task = self._task
        if name not in task.claims:
            return task.text.variant(atomic_for_d_step=atomic_for_d_step)
        if task.text.claims_call_inlines:
            # The inline lies outside the claim, so the variant would switch off an assertion in it.
            raise Undecided(Reason.UNSUPPORTED, "a never claim calls an inline", "write the inline out there")
        # A process's failing assertion or `accept` label would look like a violation of the claim.
        return task.text.variant(
            atomic_for_d_step=atomic_for_d_step, with_assertions=False, plain_labels=task.accept_labels
        )

    def _verifier(self, model: str, method: _Method, context: Context) -> Pan:
        key = (model, method.defines)
        if key not in self._compiled:
            folder = self._folder / str(len(self._compiled))
            # It is there already if an earlier verifier could not be built.
            folder.mkdir(exist_ok=True)
            generated = generate(model, folder, context)
            if not generated.is_accepted:
                complaint = " ".join(generated.printed.split())
                raise Undecided(Reason.UNSUPPORTED, f"SPIN rejects a variant of it: {complaint[-200:]}")
            self._compiled[key] = Pan(folder, method.defines, context)
        return self._compiled[key]

    def _counterexample(
        self, name: str, method: _Method, search: Search, folder: Path, context: Context
    ) -> Counterexample:
        """The trail is replayed by SPIN's simulator, which shares no code with the verifier. Raises `Undecided`."""
        error = " ".join(search.errors[0].split())[:200]
        # `pan` reports an index out of bounds as a failed assertion, which a claim could take for its own.
        is_stray_index = name != ASSERTIONS and "invalid array index" in error
        if not error.startswith(method.errors) or is_stray_index:
            raise Undecided(Reason.INCONCLUSIVE, f"the search ends at another error: {error}", "correct that first")
        try:
            replay = Replay(simulate_trail(folder, context.within(context.whole)))
        except Undecided as stop:
            raise Undecided(stop.reason, f"its alarm ({error}) could not be replayed: {stop.detail}") from None
        is_confirmed = replay.has_failed_assertion if error.startswith("assertion") else replay.has_followed_the_trail
        if not is_confirmed:
            raise Undecided(Reason.GUARD, f"SPIN's simulator does not follow the trail of its alarm ({error})")
        last_line = replay.failing_line() if name == ASSERTIONS else replay.last_line()
        place = self._task.place(*last_line) if last_line else None
        note = None
        if search.depth > DEFAULT_DEPTH:
            note = (
                f"SPIN's default depth limit of {DEFAULT_DEPTH:,} cuts the search short, and it then prints `errors: 0`"
            )
        stack = (place,) if place else ()
        return Counterexample(confirmed=True, fault=error, stack=stack, steps=replay.moments(), note=note)


def _last_search(pan: Pan, method: _Method, context: Context) -> Search:
    """A search that is complete, or has an error. Raises `Undecided`, which says how far the searches have got."""
    searches: list[Search] = []
    try:
        for search in pan.searches(method.flags, DEFAULT_DEPTH, context):
            searches.append(search)
    except Undecided as stop:
        if not searches:
            raise
        detail = f"{stop.detail}; a search that was cut short at a depth of {searches[-1].depth:,} found no error"
        raise Undecided(stop.reason, detail, stop.advice) from None
    return searches[-1]
