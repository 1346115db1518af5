"""Whether a proof holds only because no run gets past an assumption, or to an assertion."""

import re
from collections.abc import Callable, Iterator

from verijury.c.analysis import library
from verijury.c.analysis.lexer import apply
from verijury.c.analysis.program import Program
from verijury.c.native.scrutiny import THE_END
from verijury.c.native.source import marks_of
from verijury.c.properties import ASSERTIONS
from verijury.c.task import HARNESS, CTask
from verijury.core.actor import Context
from verijury.core.sharing import Memo
from verijury.core.verdict import Reason, Undecided

_TARGET = "__vj_target"
#: An assumption of this is meant to end the runs that get there.
_CUTS = re.compile(r"\(\s*(?:0|false)\s*\)\s*\? \(void\) $")
_SECONDS, _SHARE = 3.0, 0.3
#: The most marks that are put to a prover.
_QUESTIONS = 12
#: Given a program, whether a prover shows that it never calls its error function.
Proves = Callable[[Program, Context], bool]
#: By the mark and the prover that was asked. None if it could not tell.
_REACHABILITY = Memo[tuple[int, str], bool | None]()


def warnings_about(task: CTask, reached: frozenset[int], proves: Proves, context: Context) -> tuple[str, ...]:
    """`reached` are the marks that native runs have passed. Raises `Undecided` if the proof says nothing at all."""
    program, entries = task.program, {"main", task.harness and task.harness.function}
    marks = marks_of(program)

    def is_reachable(mark: int) -> bool | None:
        def ask() -> bool | None:
            text = apply(program.text, [(mark, mark + len(marks[mark]), f"{_TARGET}()")])
            try:
                brief = context.within(context.budget.part(_SECONDS, _SHARE))
                return not proves(Program(f"void {_TARGET}(void) {{}}\n{text}", _TARGET), brief)
            except Undecided as why:
                if why.reason is Reason.CANCELLED:
                    raise
                return None

        return mark in reached or task.once(_REACHABILITY, (mark, context.actor), context.budget, ask)

    outermost = list(_last_assumptions(program, entries))
    others = [at for at, word in marks.items() if word == library.ASSUMED and at not in reached]
    others = [at for at in others if not _CUTS.search(program.code, max(0, at - 60), at)][:_QUESTIONS]
    for mark in dict.fromkeys([*outermost, *others]) if THE_END not in reached else ():
        place = program.location(mark)
        which = "the assumptions" + (f" up to {place.file}:{place.line}" if place.file != HARNESS else "")
        if (is_met := is_reachable(mark)) is False:
            detail = f"any proof is vacuous: {which} are contradictory, or no run gets to them"
            advice = "weaken the assumptions" + ", or raise --max-length" * bool(task.harness)
            task.learnt.vacuity = Undecided(Reason.VACUOUS, detail, advice)
            raise task.learnt.vacuity
        if is_met is None and mark in outermost:
            raise Undecided(Reason.GUARD, f"its proof may be vacuous: no run was found that meets {which}")
    asserted = [mark for mark, word in marks.items() if word == library.ASSERTED]
    doubtful = [mark for mark in asserted if mark not in reached] if task.property_name == ASSERTIONS else []
    answers = {mark: is_reachable(mark) if n < _QUESTIONS else None for n, mark in enumerate(doubtful)}
    places = {mark: "{}:{}".format(*program.location(mark)) for mark in answers}
    is_own = any(program.location(mark).function in entries for mark in answers)
    if is_own and list(answers.values()) == [False] * len(asserted):
        detail = f"its proof is vacuous: no run can reach an assertion, such as that at {places[asserted[0]]}"
        raise Undecided(Reason.VACUOUS, detail, "check the conditions and assumptions before the assertion")
    said = {
        False: "is unreachable, so it holds vacuously",
        None: "was not shown to be reachable, so it may hold vacuously",
    }
    return tuple(f"the assertion at {places[mark]} {said[answer]}" for mark, answer in answers.items() if not answer)


def _last_assumptions(program: Program, entries: set[str | None]) -> Iterator[int]:
    """In each entry function, the last one that is a statement of its outermost block."""
    for name in sorted(filter(None, entries)):
        body = program.functions[name].body or 0
        own = [at for at in program.uses.get(library.ASSUMED, ()) if body < at < program.functions[name].end]
        for mark in reversed(own):
            before = program.code[body:mark]
            statement = before[max(map(before.rfind, ";{}")) + 1 :].lstrip()
            if before.count("{") - before.count("}") == 1 and statement.startswith("("):
                yield mark
                break
