"""Deciding the properties of a Promela model."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from verijury.core.actor import Context
from verijury.core.evidence import Counterexample, Location, Moment, Proof
from verijury.core.verdict import Reason, Undecided
from verijury.jury.verifier import Finding
from verijury.process.pool import scratch_folder
from verijury.process.sandbox import require_sandbox
from verijury.scr.checkers.pan import DEFAULT_DEPTH, Pan, Search, generate, spin
from verijury.scr.plain.promela import ACCEPTANCE, ASSERTIONS, DEADLOCK, PROGRESS, PromelaTask

_KEPT_STEPS = 500
#: How `pan` starts the message for a violation of each property, and of a claim.
_ERRORS = {
    ASSERTIONS: ("assertion violated", "event_trace error"),
    DEADLOCK: ("invalid end state",),
    ACCEPTANCE: ("acceptance cycle", "accept stutter"),
    PROGRESS: ("non-progress cycle",),
}
_OF_A_CLAIM = ("assertion violated", "acceptance cycle", "accept stutter", "end state in claim", "claim violated")
_STEP = re.compile(
    r"(START OF CYCLE.*\n(?:.*\n)??)?"
    r"^ *\d+:\tproc +(\d+) \((.*?):\d+\) (\S+):(\d+) \(state \d+\)\t\[(.*)\]\n((?:\t\t.*\n)*)",
    re.MULTILINE,
)
_HIDDEN_CHOICE = "a d_step hides a choice: SPIN takes only its first branch, and with `atomic` in its place"


class Checks:
    """Verifiers that differ only in their flags are compiled once."""

    def __init__(self, task: PromelaTask, folder: Path) -> None:
        self._task, self._folder = task, folder
        self._built: dict[tuple[str, ...], tuple[Pan, Path]] = {}

    def decide(self, name: str, context: Context) -> Finding:
        text = self._task.text
        if doubt := self._task.doubts.get(name):
            raise Undecided(Reason.GUARD, doubt)
        search, folder = self._search(name, False, context)
        if search.errors:
            return self._counterexample(name, search, folder, context)
        if text.choosing_d_steps and (errors := self._search(name, True, context)[0].errors):
            return Undecided(
                Reason.GUARD, f"{_HIDDEN_CHOICE} there is an error ({errors[0][:80]})", "write `atomic` for it"
            )
        deeper = f", past SPIN's default depth of {DEFAULT_DEPTH:,}" * (search.depth > DEFAULT_DEPTH)
        return Proof(f"a complete search of the states{deeper}")

    def _search(self, name: str, choosing: bool, context: Context) -> tuple[Search, Path]:
        task = self._task
        defines: list[str] = []
        if name in task.claims:
            if task.text.claims_call_inlines:
                raise Undecided(Reason.UNSUPPORTED, "a never claim calls an inline", "write the inline out there")
            model = task.text.variant(choosing=choosing, asserting=False, unlabelled=task.accepting)
            flags = ["-a", "-E", "-N", task.claims[name]]
        else:
            model = task.text.variant(choosing=choosing)
            defines += {ACCEPTANCE: ["NOCLAIM"], PROGRESS: ["NP", "NOCLAIM"]}.get(name, ["NOCLAIM", "SAFETY"])
            flags = {ASSERTIONS: "-E", DEADLOCK: "-A", ACCEPTANCE: "-a -A -E", PROGRESS: "-l -A -E"}[name].split()
        if (key := (model, *defines)) not in self._built:
            (folder := self._folder / str(len(self._built))).mkdir(exist_ok=True)
            is_taken, complaint = generate(model, folder, context)
            if not is_taken:
                raise Undecided(
                    Reason.UNSUPPORTED, f"SPIN rejects a variant of it: {' '.join(complaint.split())[-200:]}"
                )
            self._built[key] = Pan(folder, defines, context), folder
        (pan, folder), depth = self._built[key], 0
        try:
            for search in pan.searches(flags, DEFAULT_DEPTH, context):
                depth = search.depth
        except Undecided as why:
            cut = f"; a search that was cut short at a depth of {depth:,} found no error" * bool(depth)
            raise Undecided(why.reason, why.detail + cut, why.advice) from None
        return search, folder

    def _counterexample(self, name: str, search: Search, folder: Path, context: Context) -> Counterexample:
        """The trail is replayed by SPIN's simulator, which shares no code with the verifier."""
        error = " ".join(search.errors[0].split())[:200]
        is_own = error.startswith(_ERRORS.get(name, _OF_A_CLAIM))
        if not is_own or (name != ASSERTIONS and "invalid array index" in error):
            raise Undecided(Reason.INCONCLUSIVE, f"the search ends at another error: {error}", "correct that first")
        try:
            printed = spin(["-t", "-p", "-g", "-l", "-b"], folder, context.within(context.whole)).text
        except Undecided as why:
            raise Undecided(why.reason, f"its alarm ({error}) could not be replayed: {why.detail}") from None
        steps, place = _steps(self._task, printed, name == ASSERTIONS)
        has_failed = "Error: assertion violated" in printed or "Error: indexing array" in printed
        is_followed = "transition failed" not in printed and "trail ends after" in printed
        if not (has_failed if error.startswith("assertion") else is_followed):
            raise Undecided(Reason.GUARD, f"SPIN's simulator does not follow the trail of its alarm ({error})")
        note = f"SPIN's default depth limit of {DEFAULT_DEPTH:,} cuts the search short, and it then prints `errors: 0`"
        return Counterexample(
            confirmed=True,
            fault=error,
            stack=(place,) if place else (),
            steps=steps,
            note=note if search.depth > DEFAULT_DEPTH else None,
        )


def check_all(task: PromelaTask, names: Sequence[str], context: Context) -> Iterator[tuple[str, Finding]]:
    """Each has an equal share of the time. Those that run out of it share what the others leave."""
    if not context.workspace.options.allow_unsandboxed:
        # `pan` is native code that is made from the user's text. For SCR, Verijury writes that text itself.
        require_sandbox()
    with scratch_folder(context.workspace.scratch) as folder:
        checks, waiting = Checks(task, folder), list(names)
        for _ in range(2):
            late, start = [], context.budget.left
            for index, name in enumerate(waiting):
                try:
                    yield (
                        name,
                        checks.decide(name, context.within(context.budget.part(share=1 / (len(waiting) - index)))),
                    )
                except Undecided as why:
                    late += [name] * (why.reason is Reason.TIMEOUT)
                    yield name, why
            if not late or context.budget.left < len(late) * 1.5 * start / len(waiting):
                break
            waiting = late


def _steps(task: PromelaTask, printed: str, ends_at_error: bool) -> tuple[tuple[Moment, ...], Location | None]:
    """The last statements of a replay, each with the values that it assigns, and the place of the very last."""
    text = printed.partition("spin: trail ends after")[0]
    found = list(_STEP.finditer(text))
    steps = [Moment(f"after {len(found) - _KEPT_STEPS:,} steps" * (len(found) > _KEPT_STEPS), {})]
    for step in found[-_KEPT_STEPS:]:
        values = {
            name: int(word) if re.fullmatch(r"-?\d+", word) else word
            for name, word in re.findall(r"\t\t(\S+) = (.*)", step[7])
        }
        cycle = "the cycle starts: " * bool(step[1])
        steps.append(
            Moment(
                f"{cycle}{step[3].strip(':')}({step[2]}), line {step[5]}: {step[6][:80]}",
                {**steps[-1].values, **values},
            )
        )
    error = re.search(r"spin: (\S+):(\d+), Error: (?:assertion|indexing)", text) if ends_at_error else None
    return tuple(steps), task.place(*error.groups()) if error else task.place(*found[-1].group(4, 5)) if found else None
