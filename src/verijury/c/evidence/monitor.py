"""The program with a monitor: it can fail only on runs that follow a route, and any verifier can look for those.

The monitor's state is the number of steps passed. A run that leaves the route ends. Where a step gives an input,
the program takes that value, and reads a *marker* input instead of its own, so that a run shows where each came from.

A *check* is the code of a step. Steps that ask the same at the same points share one, so a long witness of a loop
needs little code.
"""

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from verijury.c.analysis.lexer import Edit, Span, apply
from verijury.c.compiler import complaint
from verijury.c.evidence.expressions import InputType
from verijury.c.evidence.points import Points, is_anchored_in, start_of
from verijury.c.evidence.route import VALUE, Route, Step, When
from verijury.c.frontend.outline import Point
from verijury.c.task import CTask
from verijury.core.actor import Context
from verijury.core.evidence import Input
from verijury.core.verdict import Reason, Undecided

#: How many different checks are compiled.
CHECK_LIMIT = 5000
#: How often the program is compiled. Each time, the checks with errors are taken out.
_ATTEMPTS = 4
#: The tables have, for each state, the check that is due, and the input that it gives as an integer and as a real.
_PRELUDE = """extern void _Exit(int);
static int __vj_m_state, __vj_m_inside;
static const int __vj_m_due[] = {%(due)s};
static const unsigned long long __vj_m_wholes[] = {%(wholes)s};
static const double __vj_m_reals[] = {%(reals)s};
static int __vj_m_awaits(int check) { return __vj_m_due[__vj_m_state] == check; }
static int __vj_m_pass(int holds) { if (!holds) _Exit(0); __vj_m_state++; return 1; }
static unsigned long long __vj_m_whole(void) { return __vj_m_wholes[__vj_m_state++]; }
static double __vj_m_real(void) { return __vj_m_reals[__vj_m_state++]; }
"""
#: In GCC's messages. See `_blamed`.
_ERROR_IN_A_CHECK = re.compile(rb"^__vj_m_check:(\d+):\d+: error", re.MULTILINE)
#: Besides those of steps, there are wrappers around the route's callers and around the calls of the error function.
_CALLER = "caller"
_ARRIVAL = "arrival"
#: Of wrappers around the same span, the earlier is the outer.
_NESTING = (When.BEFORE, When.AFTER, _CALLER, When.BRANCH, When.ENTER, When.RETURN, _ARRIVAL, When.INPUT)
#: What C does to the value of a condition: it promotes that of a switch, and compares that of a branch with 0.
_CONVERSIONS = {"switch": "+", "branch": "!!"}


class _Twin(NamedTuple):
    """The number that an input site has in the original program, and whether this is the marker of that site."""

    site: int
    is_marker: bool = False


class Monitored(NamedTuple):
    task: CTask
    #: By the number of a site of `task`.
    twins: list[_Twin]
    #: The inputs that the route gives, in order.
    values: list[int | float]

    def original_inputs(self, inputs: Iterable[Input]) -> list[Input]:
        """The inputs on which the original program makes the same run."""
        values = iter(self.values)
        functions = {site.number: site.function for site in self.task.sites}
        original = []
        for read in inputs:
            twin = self.twins[read.site]
            bits = read.bits
            if twin.is_marker and (input_type := InputType.of(functions[read.site], self.task.compiler.data_model)):
                bits = input_type.bits(next(values, 0))
            original.append(Input(twin.site, bits))
        return original

    def are_given(self, inputs: Iterable[Input]) -> bool:
        """Whether the route gave all of a run's inputs."""
        return all(self.twins[read.site].is_marker for read in inputs)


def monitor(task: CTask, route: Route, points: Points, folder: Path, context: Context) -> Monitored:
    """Steps that do not compile are taken out of `route`."""
    if "_Exit" in task.program.functions or "_Exit" in task.program.variables:
        raise Undecided(Reason.UNSUPPORTED, "the program defines _Exit, which the validator needs")
    for _ in range(_ATTEMPTS):
        writer = _Writer(task, route, points)
        unusable = {number for number, _ in writer.numbered_steps if number > CHECK_LIMIT}
        if not unusable:
            text = writer.text()
            result = task.compiler.run(["-fsyntax-only", "m.i"], folder, context, {"m.i": text.encode("latin-1")})
            if not result.code:
                return _paired(task, task.variant(text, folder), route)
            unusable = set(map(int, _ERROR_IN_A_CHECK.findall(result.stderr)))
            if not any(number in unusable for number, _ in writer.numbered_steps):
                raise Undecided(Reason.UNSUPPORTED, f"the witness cannot be compiled in: {complaint(result)}")
        route.steps = []
        for number, step in writer.numbered_steps:
            if number in unusable:
                route.leave_out(step.origin)
            else:
                route.steps.append(step)
    raise Undecided(Reason.UNSUPPORTED, "too much of the witness does not compile")


def _paired(original: CTask, variant: CTask, route: Route) -> Monitored:
    """In the variant, the marker of a site stands just before that site."""
    marked = {start_of(call) for step in route.inputs for call in step.points}
    # The number 0 is for the choices of the scheduler.
    twins = [_Twin(0)]
    for site in original.sites:
        if site.offset in marked:
            twins.append(_Twin(site.number, is_marker=True))
        twins.append(_Twin(site.number))
    if len(twins) - 1 != len(variant.sites):
        raise Undecided(Reason.UNSUPPORTED, "the witness changes where the program reads inputs")
    return Monitored(variant, twins, [step.value for step in route.inputs])


class _Wrapper(NamedTuple):
    """Code before and after a span of the program. `role` is one of `_NESTING`."""

    span: Span
    role: str
    opening: str = ""
    closing: str = ""

    def outer_first(self) -> tuple[int, int, int]:
        start, end = self.span
        return start, -end, _NESTING.index(self.role)


class _Writer:
    def __init__(self, task: CTask, route: Route, points: Points) -> None:
        self._task = task
        self._program = task.program
        self._route = route
        self._points = points
        #: The functions and variables that the wrappers need.
        self._definitions: list[str] = []
        #: Each step with the number of its check.
        self.numbered_steps: list[tuple[int, Step]] = []
        #: The same for the steps to follow. The state is an index into this.
        self._followed: list[tuple[int, Step]] = []
        #: The checks at each point, by their numbers.
        self._checks: dict[tuple[When, Point], dict[int, Step]] = defaultdict(dict)
        #: For each check of a waypoint to avoid, the states in which it applies.
        self._avoided_in: dict[int, list[int]] = defaultdict(list)
        numbers: dict[Hashable, int] = {}
        for step in route.steps:
            check = (step.when, step.points, step.test, step.is_patient, step.origin.is_followed)
            number = numbers.setdefault(check, len(numbers) + 1)
            self.numbered_steps.append((number, step))
            for point in step.points:
                self._checks[step.when, point][number] = step
            if step.origin.is_followed:
                self._followed.append((number, step))
            else:
                self._avoided_in[number].append(len(self._followed))

    def text(self) -> str:
        wrappers: list[_Wrapper] = []
        for (when, point), checks in self._checks.items():
            wrappers += self._wrappers(when, point, checks)
        wrappers += map(_counting_as_inside, self._route.callers)
        wrappers += map(self._arrival, self._points.calls_of(self._program.error_function))
        program = apply(self._program.text, _insertions(wrappers))
        return "".join([self._prelude(), *self._definitions, program])

    def _prelude(self) -> str:
        tables = {
            "due": [str(number) for number, _ in self._followed],
            "wholes": [_whole_literal(step.value) for _, step in self._followed],
            "reals": [_real_literal(step.value) for _, step in self._followed],
        }
        # In the last state nothing is due.
        return _PRELUDE % {name: ", ".join([*table, "0"]) for name, table in tables.items()}

    def _wrappers(self, when: When, point: Point, checks: Mapping[int, Step]) -> list[_Wrapper]:
        if when is When.INPUT:
            return [self._giving_the_input(point, checks)]
        code = self._expression(checks)
        name = f"__vj_m_{when}{point.anchor}"
        if when is When.BEFORE:
            # The `if` keeps the check and the statement one statement, as they may be the body of another.
            opening = f"{code}; " if point.kind == "declaration" else f"if ({code}, 0) ; else "
            return [_Wrapper(point.span, when, opening=opening)]
        if when is When.AFTER:
            return [_Wrapper(point.span, when, closing=f" {code};")]
        if when is When.ENTER:
            return self._entering(point, checks, name, code)
        if point.kind == "branch" and all(step.test.lstrip("!") == VALUE for step in checks.values()):
            # These tests name no variable of the program, so a function can make them.
            self._definitions.append(f"static int {name}(int {VALUE}) {{ {code}; return {VALUE}; }}\n")
            return [_Wrapper(point.span, when, f"{name}(!!(", "))")]
        return [self._watching_the_value(when, point, checks, name, code)]

    def _giving_the_input(self, call: Point, checks: Mapping[int, Step]) -> _Wrapper:
        input_type = InputType.of(call.function, self._task.compiler.data_model)
        assert input_type is not None
        is_due = " || ".join(f"__vj_m_awaits({number})" for number in checks)
        marker = f"{call.function}()"
        from_table = "__vj_m_real()" if input_type.is_real else "__vj_m_whole()"
        value = f"(__typeof__({marker}))({input_type.spelling}){from_table}"
        return _Wrapper(call.span, When.INPUT, f"({is_due} ? ({marker}, {value}) : ", ")")

    def _watching_the_value(
        self, when: When, point: Point, checks: Mapping[int, Step], name: str, code: str
    ) -> _Wrapper:
        """A statement expression keeps the value of a condition or a call in the variable `name`, for the checks."""
        code = code.replace(VALUE, name)
        if (When.INPUT, point) in self._checks:
            # An input that the witness gives has passed its step by the time that its call returns.
            code = f"if ({name}_at == __vj_m_state) {code}"
        # The declaration does not compile for a function that returns nothing.
        declaration = _blamed(_first(checks), f"__auto_type {name} = {_CONVERSIONS.get(point.kind, '')}(")
        opening = f"({{ int {name}_at = __vj_m_state; {declaration}"
        return _Wrapper(point.span, when, opening, f"); {code}; {name}; }})")

    def _entering(self, call: Point, checks: Mapping[int, Step], name: str, code: str) -> list[_Wrapper]:
        """A function is entered after its arguments are evaluated, which matters if they hold a call or a branch."""
        if call.contents.calls > 1 or call.contents.has_choices:
            self._route.covers_witness = False
            callee = self._program.functions.get(call.function)
            if callee and callee.body and call.function != self._program.error_function:
                # The call only counts up. The checks are at the start of the callee's body.
                self._definitions.append(f"static int {name};\n")
                inside_the_braces = (callee.body + 1, callee.end - 1)
                return [
                    _Wrapper(call.span, When.ENTER, f"({name}++, ", ")"),
                    _Wrapper(inside_the_braces, When.BEFORE, opening=f" if ({name}) {{ {name}--; {code}; }} "),
                ]
        # Here the checks come before the arguments, which is too early if another step is within those.
        if any(point != call and is_anchored_in(point, call.span) for _, point in self._checks):
            self._route.give_up_at(checks[_first(checks)].origin)
        return [_Wrapper(call.span, When.ENTER, f"({code}, ", ")")]

    def _expression(self, checks: Mapping[int, Step]) -> str:
        """At most one step is passed each time that a point is reached. The waypoints to avoid are tested first."""
        terms = []
        for number in sorted(checks, key=lambda number: checks[number].origin.is_followed):
            step = checks[number]
            test = _blamed(number, f"({step.test})")
            if not step.origin.is_followed:
                applies = " || ".join(f"__vj_m_state == {state}" for state in self._avoided_in[number])
                terms.append(f"(({applies}) && {test} && __vj_m_pass(0))")
            elif step.is_patient:
                terms.append(f"(__vj_m_awaits({number}) && {test} && __vj_m_pass(1))")
            else:
                terms.append(f"(__vj_m_awaits({number}) && __vj_m_pass(!!{test}))")
        return f"(void)({' || '.join(terms)})"

    def _arrival(self, error_call: Point) -> _Wrapper:
        """A run ends before a call of the error function, unless it has followed the whole route to that call."""
        if self._route.targets is not None and error_call not in self._route.targets:
            is_off_the_route = "1"
        else:
            is_off_the_route = f"__vj_m_state != {len(self._followed)}"
            if self._route.callers:
                is_off_the_route += " || !__vj_m_inside"
        return _Wrapper(error_call.span, _ARRIVAL, f"({is_off_the_route} ? _Exit(0) : (void)0, ", ")")


def _counting_as_inside(caller: Point) -> _Wrapper:
    if caller.kind == "declaration":
        # Braces would end the scope of its variables.
        return _Wrapper(caller.span, _CALLER, "__vj_m_inside++; ", " __vj_m_inside--;")
    return _Wrapper(caller.span, _CALLER, "{ __vj_m_inside++; ", " __vj_m_inside--; }")


def _insertions(wrappers: Iterable[_Wrapper]) -> Iterator[Edit]:
    """At one offset, wrappers close from the inside out, and then others open from the outside in."""
    outer_first = sorted(wrappers, key=_Wrapper.outer_first)
    for wrapper in reversed(outer_first):
        _, end = wrapper.span
        yield end, end, wrapper.closing
    for wrapper in outer_first:
        start, _ = wrapper.span
        yield start, start, wrapper.opening


def _first(checks: Mapping[int, Step]) -> int:
    """The number of the check that the route has first at a point."""
    return next(iter(checks))


def _blamed(number: int, code: str) -> str:
    """Code in which the compiler reports an error under the number of a check."""
    return f'\n# {number} "__vj_m_check"\n{code}\n# 1 "__vj_m_program"\n'


def _whole_literal(value: int | float) -> str:
    return f"{value % 2**64}ull" if isinstance(value, int) else "0ull"


def _real_literal(value: int | float) -> str:
    if math.isnan(value):
        return "(0.0 / 0.0)"
    return f"({math.copysign(1, value)} / 0.0)" if math.isinf(value) else float(value).hex()
