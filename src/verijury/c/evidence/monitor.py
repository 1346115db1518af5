"""The program with a monitor: it can fail only on runs that follow a route, and any verifier can look for those.

The monitor's state is the number of steps passed. A run that leaves the route ends. Where a step gives an input,
the program takes that value, and reads a *marker* input instead of its own, so that a run shows where each came from.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from verijury.c.analysis.lexer import Edit, apply
from verijury.c.compiler import complaint
from verijury.c.evidence.expressions import InputType
from verijury.c.evidence.points import Points
from verijury.c.evidence.route import VALUE, Route, Step
from verijury.c.frontend.outline import Point
from verijury.c.task import CTask
from verijury.core.actor import Context
from verijury.core.evidence import Input
from verijury.core.verdict import Reason, Undecided

#: How many different checks are compiled. Steps that ask the same at the same point share one.
CHECK_LIMIT = 5000
_ATTEMPTS = 4
_PRELUDE = """extern void _Exit(int);
static int __vj_m_state, __vj_m_inside;
static const int __vj_m_due[] = {%s};
static const unsigned long long __vj_m_wholes[] = {%s};
static const double __vj_m_reals[] = {%s};
static int __vj_m_awaits(int check) { return __vj_m_due[__vj_m_state] == check; }
static int __vj_m_pass(int holds) { if (!holds) _Exit(0); __vj_m_state++; return 1; }
static unsigned long long __vj_m_whole(void) { return __vj_m_wholes[__vj_m_state++]; }
static double __vj_m_real(void) { return __vj_m_reals[__vj_m_state++]; }
"""
#: Of wrappers around the same span, the earlier is the outer.
_NESTING = ("before", "after", "inside", "branch", "enter", "return", "arrive", "input")


class Monitored(NamedTuple):
    """`sites` gives, for each site of `task`, the original's number and whether it is a marker."""

    task: CTask
    sites: dict[int, tuple[int, bool]]
    values: list[int | float]

    def original_inputs(self, inputs: Iterable[Input]) -> list[Input]:
        values, functions = iter(self.values), {site.number: site.function for site in self.task.sites}
        original = []
        for one in inputs:
            site, is_marker = self.sites[one.site]
            kind = InputType.of(functions[one.site], self.task.compiler.data_model) if is_marker else None
            original.append(Input(site, kind.bits(next(values, 0)) if kind else one.bits))
        return original

    def are_given(self, inputs: Iterable[Input]) -> bool:
        return all(self.sites[one.site][1] for one in inputs)


def monitor(task: CTask, route: Route, points: Points, folder: Path, context: Context) -> Monitored:
    """Steps that do not compile are taken out of `route`."""
    if "_Exit" in task.program.functions or "_Exit" in task.program.variables:
        raise Undecided(Reason.UNSUPPORTED, "the program defines _Exit, which the validator needs")
    for _ in range(_ATTEMPTS):
        writer = _Writer(task, route, points)
        unusable = {number for number in writer.numbers if number > CHECK_LIMIT}
        if not unusable:
            text = writer.text()
            result = task.compiler.run(["-fsyntax-only", "m.i"], folder, context, {"m.i": text.encode("latin-1")})
            if not result.code:
                return _paired(task, task.variant(text, folder), route)
            unusable = set(map(int, re.findall(rb"^__vj_m_check:(\d+):\d+: error", result.stderr, re.MULTILINE)))
            if not unusable.intersection(writer.numbers):
                raise Undecided(Reason.UNSUPPORTED, f"the witness cannot be compiled in: {complaint(result)}")
        for step in (step for step, number in zip(route.steps, writer.numbers, strict=True) if number in unusable):
            route.leave_out(step.origin)
        route.steps = [step for step, number in zip(route.steps, writer.numbers, strict=True) if number not in unusable]
    raise Undecided(Reason.UNSUPPORTED, "too much of the witness does not compile")


def _paired(task: CTask, variant: CTask, route: Route) -> Monitored:
    given = {point.span[0] for step in route.steps if step.when == "input" for point in step.points}
    sites = [(s.number, marker) for s in task.sites for marker in ((True, False) if s.offset in given else (False,))]
    if len(sites) != len(variant.sites):
        raise Undecided(Reason.UNSUPPORTED, "the witness changes where the program reads inputs")
    values = [step.value for step in route.steps if step.when == "input"]
    return Monitored(variant, dict(enumerate([(0, False), *sites])), values)


class _Wrapper(NamedTuple):
    start: int
    end: int
    when: str
    opening: str
    closing: str


class _Writer:
    def __init__(self, task: CTask, route: Route, points: Points) -> None:
        self._task, self._program, self._route, self._points = task, task.program, route, points
        self._followed = [step for step in route.steps if step.origin.follow]
        self._definitions: list[str] = []
        known: dict[tuple[object, ...], int] = {}
        #: The number of each step's check.
        self.numbers = [
            known.setdefault((s.when, s.points, s.test, s.patient, s.origin.follow), len(known) + 1)
            for s in route.steps
        ]
        self._checks: dict[tuple[str, Point], dict[int, Step]] = defaultdict(dict)
        #: The states in which each check is to be avoided.
        self._states: dict[int, list[int]] = defaultdict(list)
        state = 0
        for step, number in zip(route.steps, self.numbers, strict=True):
            for point in step.points:
                self._checks[step.when, point][number] = step
            self._states[number].append(state)
            state += step.origin.follow

    def text(self) -> str:
        wrappers = [w for (when, point), steps in self._checks.items() for w in self._wrap(when, point, steps)]
        wrappers += self._arrivals()
        wrappers.sort(key=lambda w: (w.start, -w.end, _NESTING.index(w.when)))
        edits: list[Edit] = [(w.end, w.end, w.closing) for w in reversed(wrappers)]
        edits += [(w.start, w.start, w.opening) for w in wrappers]
        due = [str(n) for step, n in zip(self._route.steps, self.numbers, strict=True) if step.origin.follow]
        wholes = [f"{step.value % 2**64 if isinstance(step.value, int) else 0}ull" for step in self._followed]
        tables = (due, wholes, [_real(step.value) for step in self._followed])
        prelude = _PRELUDE % tuple(", ".join([*table, "0"]) for table in tables)
        return "".join([prelude, *self._definitions, apply(self._program.text, edits)])

    def _wrap(self, when: str, point: Point, steps: dict[int, Step]) -> Iterator[_Wrapper]:
        checks, name = self._expression(steps), f"__vj_m_{when}{point.anchor}"
        opening, closing = "", ""
        if when == "input":
            kind = InputType.of(point.function, self._task.compiler.data_model)
            assert kind
            due = " || ".join(f"__vj_m_awaits({number})" for number in steps)
            value = f"(__typeof__({point.function}()))({kind.spelling})__vj_m_{'real' if kind.is_real else 'whole'}()"
            opening, closing = f"({due} ? ({point.function}(), {value}) : ", ")"
        elif when == "before":
            opening = f"{checks}; " if point.kind == "declaration" else f"if ({checks}, 0) ; else "
        elif when == "after":
            closing = f" {checks};"
        elif point.kind == "branch" and all(step.test.lstrip("!") == VALUE for step in steps.values()):
            self._definitions.append(f"static int {name}(int {VALUE}) {{ {checks}; return {VALUE}; }}\n")
            opening, closing = f"{name}(!!(", "))"
        elif when == "enter":
            yield from self._entering(point, name, checks)
            return
        else:
            # An input that the witness gives has passed its step by the time that its call returns.
            is_input = ("input", point) in self._checks
            checks = (f"if ({name}_at == __vj_m_state) " * is_input + checks).replace(VALUE, name)
            plus = {"switch": "+", "branch": "!!"}.get(point.kind, "")
            opening = f"({{ int {name}_at = __vj_m_state; {_blamed(next(iter(steps)), f'__auto_type {name} = {plus}(')}"
            closing = f"); {checks}; {name}; }})"
        yield _Wrapper(*point.span, when, opening, closing)

    def _entering(self, call: Point, name: str, checks: str) -> Iterator[_Wrapper]:
        """A function is entered after its arguments are evaluated, which matters if they hold a call or a branch."""
        callee = self._program.functions.get(call.function)
        is_nested = call.contents.calls > 1 or call.contents.has_choices
        self._route.covers &= not is_nested
        if is_nested and callee and callee.body and call.function != self._program.error_function:
            self._definitions.append(f"static int {name};\n")
            yield _Wrapper(*call.span, "enter", f"({name}++, ", ")")
            yield _Wrapper(callee.body + 1, callee.end - 1, "before", f" if ({name}) {{ {name}--; {checks}; }} ", "")
        else:
            if any(point != call and call.span[0] <= point.anchor < call.span[1] for _, point in self._checks):
                self._route.misfit(next(iter(self._checks["enter", call].values())).origin)
            yield _Wrapper(*call.span, "enter", f"({checks}, ", ")")

    def _expression(self, steps: dict[int, Step]) -> str:
        """At most one step is passed each time that a point is reached."""
        terms = []
        for number, step in sorted(steps.items(), key=lambda item: item[1].origin.follow):
            test = _blamed(number, f"({step.test})")
            if not step.origin.follow:
                states = " || ".join(f"__vj_m_state == {state}" for state in self._states[number])
                terms.append(f"(({states}) && {test} && __vj_m_pass(0))")
            elif step.patient:
                terms.append(f"(__vj_m_awaits({number}) && {test} && __vj_m_pass(1))")
            else:
                terms.append(f"(__vj_m_awaits({number}) && __vj_m_pass(!!{test}))")
        return f"(void)({' || '.join(terms)})"

    def _arrivals(self) -> Iterator[_Wrapper]:
        program, route = self._program, self._route
        for statement in route.callers:
            braces = ("", "") if statement.kind == "declaration" else ("{ ", " }")
            yield _Wrapper(*statement.span, "inside", f"{braces[0]}__vj_m_inside++; ", f" __vj_m_inside--;{braces[1]}")
        for call in self._points.calls_of(program.error_function):
            counts = route.targets is None or call in route.targets
            outside = " || !__vj_m_inside" if route.callers else ""
            leaves = f"__vj_m_state != {len(self._followed)}{outside}" if counts else "1"
            yield _Wrapper(*call.span, "arrive", f"({leaves} ? _Exit(0) : (void)0, ", ")")


def _blamed(number: int, code: str) -> str:
    """Code in which the compiler reports an error under the number of a check."""
    return f'\n# {number} "__vj_m_check"\n{code}\n# 1 "__vj_m_program"\n'


def _real(value: int | float) -> str:
    if math.isnan(value):
        return "(0.0 / 0.0)"
    return f"({math.copysign(1, value)} / 0.0)" if math.isinf(value) else float(value).hex()
