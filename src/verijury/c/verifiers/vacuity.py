"""Whether a proof holds only because every run aborts, or no run gets past an assumption, or none to an assertion.

Each question is whether a run can reach some place. The native search answers most of them for free. For the rest, the
prover is given a probe in which that place is the error.

A *mark* is the name that `models/adapt.py` puts after an assumption or before an assertion. It goes by its offset.
"""

import re
from collections.abc import Callable
from enum import Enum, auto

from verijury.c.analysis import library
from verijury.c.analysis.lexer import apply
from verijury.c.analysis.library import HARNESS
from verijury.c.analysis.program import Program
from verijury.c.frontend.protocol import THE_END
from verijury.c.native.scrutiny import coverage_of_search, every_run_aborts
from verijury.c.native.source import marks_of
from verijury.c.properties import ASSERTIONS
from verijury.c.task import CTask
from verijury.core.actor import Context
from verijury.core.sharing import Memo
from verijury.core.verdict import Reason, Undecided

#: Given a probe, whether a prover shows that it never calls its error function.
Proves = Callable[[Program, Context], bool]


class _Reach(Enum):
    REACHABLE = auto()
    UNREACHABLE = auto()
    UNKNOWN = auto()


#: A probe gets at most so many seconds, and at most this share of the time that is left.
_PROBE_SECONDS = 3.0
_PROBE_SHARE = 0.3
#: Each probe is a run of the prover. So many are made for inner assumptions, and again for assertions.
_MOST_PROBES = 12
#: The error function of a probe for a mark.
_TARGET = "__vj_target"
#: The code before the mark of `assume(0)`, and how many characters are searched for it.
_ASSUMES_FALSE = re.compile(r"\(\s*(?:0|false)\s*\)\s*\? \(void\) $")
_LOOK_BEHIND = 60
_WARNINGS = {
    _Reach.UNREACHABLE: "is unreachable, so it holds vacuously",
    _Reach.UNKNOWN: "was not shown to be reachable, so it may hold vacuously",
}
#: By the prover that was asked.
_REACH_OF_THE_END = Memo[str, _Reach]()
#: By the mark and the prover that was asked.
_REACH_OF_MARKS = Memo[tuple[int, str], _Reach]()


def check_that_a_run_survives(task: CTask, proves: Proves, context: Context) -> None:
    """Raises `Undecided` unless some run is found that does not abort."""
    if not every_run_aborts(task, context):
        return

    def ask() -> _Reach:
        return _ask(proves, Program(task.program.text, THE_END), context)

    reach = task.once(_REACH_OF_THE_END, context.actor, context.budget, ask)
    if reach is _Reach.UNREACHABLE:
        cause = "no run gets to the end, and all that were tried abort"
        raise _record_vacuity(task, cause, "check the conditions before the call of abort")
    if reach is _Reach.UNKNOWN:
        raise Undecided(Reason.GUARD, "its proof may be vacuous: no run was found that does not abort")


def check_marks(task: CTask, proves: Proves, context: Context) -> tuple[str, ...]:
    """A warning for each assertion that no run may reach. Raises `Undecided` if the proof says nothing at all."""
    marks = _Marks(task, proves, context)
    # A run that gets to the end has met every assumption on its way.
    if not marks.coverage.has_finished:
        _check_assumptions(marks, task)
    if task.property_name != ASSERTIONS:
        return ()
    return _check_assertions(marks, task)


class _Marks:
    """A program's marks, and whether a run can reach each."""

    def __init__(self, task: CTask, proves: Proves, context: Context) -> None:
        self._task = task
        self._proves = proves
        self._context = context
        self._names = marks_of(task.program)
        self.of_assumptions = [mark for mark, name in self._names.items() if name == library.ASSUMED]
        self.of_assertions = [mark for mark, name in self._names.items() if name == library.ASSERTED]
        self.coverage = coverage_of_search(task, context)

    def uncovered(self, marks: list[int]) -> list[int]:
        """The marks among these that no native run has passed."""
        return [mark for mark in marks if mark not in self.coverage.marks]

    def reach(self, mark: int) -> _Reach:
        if mark in self.coverage.marks:
            return _Reach.REACHABLE

        def ask() -> _Reach:
            text = apply(self._task.program.text, [(mark, mark + len(self._names[mark]), f"{_TARGET}()")])
            return _ask(self._proves, Program(f"void {_TARGET}(void) {{}}\n{text}", _TARGET), self._context)

        return self._task.once(_REACH_OF_MARKS, (mark, self._context.actor), self._context.budget, ask)


def _ask(proves: Proves, probe: Program, context: Context) -> _Reach:
    """Whether a run of the probe can call its error function."""
    brief = context.within(context.budget.part(_PROBE_SECONDS, _PROBE_SHARE))
    try:
        return _Reach.UNREACHABLE if proves(probe, brief) else _Reach.REACHABLE
    except Undecided as undecided:
        if undecided.reason is Reason.CANCELLED:
            raise
        return _Reach.UNKNOWN


def _check_assumptions(marks: _Marks, task: CTask) -> None:
    """No assumption may be shown to stop every run. The outermost ones must even be shown to let a run pass."""
    program = task.program
    outermost = []
    for function in sorted(_entry_functions(task)):
        if (mark := _last_outermost_assumption(program, function)) is not None:
            outermost.append(mark)
    doubtful = [mark for mark in marks.uncovered(marks.of_assumptions) if not _is_meant_to_stop(program, mark)]
    inner = [mark for mark in doubtful[:_MOST_PROBES] if mark not in outermost]
    for mark in outermost + inner:
        place = program.location(mark)
        assumptions = "the assumptions" if place.file == HARNESS else f"the assumptions up to {place.file}:{place.line}"
        reach = marks.reach(mark)
        if reach is _Reach.UNREACHABLE:
            advice = "weaken the assumptions, or raise --max-length" if task.harness else "weaken the assumptions"
            raise _record_vacuity(task, f"{assumptions} are contradictory, or no run gets to them", advice)
        if reach is _Reach.UNKNOWN and mark in outermost:
            raise Undecided(Reason.GUARD, f"its proof may be vacuous: no run was found that meets {assumptions}")


def _check_assertions(marks: _Marks, task: CTask) -> tuple[str, ...]:
    """One assertion that is unreachable is worth a warning. The proof is vacuous only if all of them are.

    Even then it stands unless one of them is in an entry function, as a helper's assertion may well be dead code.
    """
    program = task.program
    uncovered = marks.uncovered(marks.of_assertions)
    reaches = {mark: marks.reach(mark) for mark in uncovered[:_MOST_PROBES]}
    reaches |= dict.fromkeys(uncovered[_MOST_PROBES:], _Reach.UNKNOWN)

    are_all_unreachable = all(reaches.get(mark) is _Reach.UNREACHABLE for mark in marks.of_assertions)
    is_any_in_an_entry = any(program.location(mark).function in _entry_functions(task) for mark in uncovered)
    if are_all_unreachable and is_any_in_an_entry:
        example = _file_and_line(program, marks.of_assertions[0])
        detail = f"its proof is vacuous: no run can reach an assertion, such as that at {example}"
        raise Undecided(Reason.VACUOUS, detail, "check the conditions and assumptions before the assertion")
    return tuple(
        f"the assertion at {_file_and_line(program, mark)} {_WARNINGS[reach]}"
        for mark, reach in reaches.items()
        if reach is not _Reach.REACHABLE
    )


def _record_vacuity(task: CTask, cause: str, advice: str) -> Undecided:
    """From here on every verifier gives this reason, on every property of the program."""
    task.learnt.vacuity = Undecided(Reason.VACUOUS, f"any proof is vacuous: {cause}", advice)
    return task.learnt.vacuity


def _entry_functions(task: CTask) -> set[str]:
    return {"main", task.harness.function} if task.harness else {"main"}


def _last_outermost_assumption(program: Program, function: str) -> int | None:
    """The mark of the function's last assumption that is neither in an inner block nor under an `if` or a loop."""
    definition = program.functions[function]
    body = definition.body or 0
    marks = [mark for mark in program.uses.get(library.ASSUMED, ()) if body < mark < definition.end]
    for mark in reversed(marks):
        before = program.code[body:mark]
        depth = before.count("{") - before.count("}")
        statement_start = max(before.rfind(delimiter) for delimiter in ";{}") + 1
        # An assumption was rewritten to begin with a parenthesis. One under `if (...)` begins with the keyword.
        if depth == 1 and before[statement_start:].lstrip().startswith("("):
            return mark
    return None


def _is_meant_to_stop(program: Program, mark: int) -> bool:
    return _ASSUMES_FALSE.search(program.code, max(0, mark - _LOOK_BEHIND), mark) is not None


def _file_and_line(program: Program, mark: int) -> str:
    place = program.location(mark)
    return f"{place.file}:{place.line}"
