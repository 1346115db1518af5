"""Reading CBMC's output: a table with a row for each check, and then a trace for each check that failed."""

import re
from typing import NamedTuple

from verijury.c.frontend.protocol import END, ERROR
from verijury.c.properties import ASSERTIONS, CLEANUP, DEFINED, DIVISION, MEMORY, OVERFLOW, SHIFTS, UNREACH
from verijury.c.verifiers.builtin import traced_inputs
from verijury.c.verifiers.prover import Claim
from verijury.core.verdict import Reason, Undecided
from verijury.process.run import Exit

#: CBMC's names for the two assertions in `endings.py`.
_ERROR_CHECK = f"{ERROR}.assertion.1"
_LEAK_CHECK = f"{END}.assertion.1"
#: The checks that make up each property. A pattern is matched against a check's name, a space and its text.
#: Termination has none: it holds if no loop needs a larger bound.
_CHECKS_OF = {
    UNREACH: re.escape(_ERROR_CHECK),
    ASSERTIONS: re.escape(_ERROR_CHECK),
    DEFINED: re.escape(_ERROR_CHECK),
    MEMORY: rf"{re.escape(_LEAK_CHECK)}|\S+\.(?:pointer_dereference|array_bounds|precondition_instance|precondition)\.",
    CLEANUP: re.escape(_LEAK_CHECK),
    OVERFLOW: r"\S+\.overflow\.",
    DIVISION: r"\S+\.division-by-zero\.",
    SHIFTS: r"\S+\.undefined-shift\.|\S+\.overflow\.\d+ line \d+ arithmetic overflow on signed shl",
}
#: The checks of all properties, and those on comparing and moving pointers, which belong to none.
_KNOWN_CHECKS = re.compile("|".join([*_CHECKS_OF.values(), r"\S+\.pointer(?:_arithmetic)?\."]))
_UNWINDING_CHECK = re.compile(r"\.(unwind\.\d+|recursion)(\.\d+)?$")
#: In the name of the check that fails at a call of a function without a body. The function's name follows.
_NO_BODY = ".no-body."
#: The end of a text such as "arithmetic overflow on signed + in 2147483647 + 1".
_OVERFLOW_OF_CONSTANTS = re.compile(
    r" on signed (?:[-+*]|unary minus|division) in (?:[-+*/() ]|\d|(?<=[\dl])l|0x[0-9A-F]+)+$"
)
_ROW = re.compile(r"^\[(?P<name>\S+)\] (?P<text>.*): (?P<status>[A-Z_ ]+)$", re.MULTILINE)
_TRACE_HEADING = re.compile(r"^Trace for (\S+):$", re.MULTILINE)
_BODYLESS_IN_TRACE = re.compile(r"no body for callee (\S+)")
_EXIT_CODE_OF_FAILURE = 10


class FailedCheck(NamedTuple):
    """A row such as `[main.overflow.1] line 3 arithmetic overflow on signed + in x + 1: FAILURE`."""

    name: str
    text: str
    #: None if CBMC only could not decide the check.
    trace: str | None

    def matches(self, pattern: str | re.Pattern[str]) -> bool:
        return re.match(pattern, f"{self.name} {self.text}") is not None

    @property
    def plain_text(self) -> str:
        """Without the line and the prefixes of names, which are those of core C."""
        return re.sub(r"^line \d+ |__vj_[fxhm]_", "", self.text)[:120]


class Answer(NamedTuple):
    """What one run of CBMC says. It may be about several properties."""

    failed: tuple[FailedCheck, ...]

    def claim(self, property_name: str, bound: int) -> Claim | None:
        """None if the bound was too small. Raises `Undecided` if a check failed that no proof may pass over."""
        if violation := self._plainest_violation(property_name):
            return _alarm(violation, property_name)
        if any(_UNWINDING_CHECK.search(check.name) for check in self.failed):
            return None
        bodyless = set()
        for check in self.failed:
            if _NO_BODY in check.name:
                _, _, function = check.name.partition(_NO_BODY)
                bodyless.add(function)
            elif not _is_other_undefined_behaviour(check, property_name):
                detail = f"its proof leaves out runs on which this check of its own fails: {check.plain_text}"
                raise Undecided(Reason.GUARD, detail)
        return Claim(f"bounded model checking, complete at {bound} unwindings", frozenset(bodyless))

    def _plainest_violation(self, property_name: str) -> FailedCheck | None:
        """The one with the shortest trace. A leak comes last, as its alarm is the least certain."""
        if property_name not in _CHECKS_OF:
            return None
        traced = (check for check in self.failed if check.trace is not None)
        violations = [check for check in traced if check.matches(_CHECKS_OF[property_name])]
        return min(violations, key=lambda check: (check.name == _LEAK_CHECK, len(check.trace or "")), default=None)


def _alarm(check: FailedCheck, property_name: str) -> Claim:
    assert check.trace is not None
    is_leak = check.name == _LEAK_CHECK
    is_among_constants = property_name == OVERFLOW and _OVERFLOW_OF_CONSTANTS.search(check.text) is not None
    # CBMC takes `c++` on a char for an overflow, and our checks of defined-behaviour and of leaks fail on more than the
    # properties forbid: on a copy of an uninitialised number, and on a block that is still reachable.
    is_too_strict = is_leak or property_name in (OVERFLOW, SHIFTS, DEFINED)
    if is_leak:
        failed_check = "a block that is not freed"
    elif check.name == _ERROR_CHECK:
        failed_check = ""
    else:
        failed_check = check.plain_text
    return Claim(
        method=None,
        bodyless=frozenset(_BODYLESS_IN_TRACE.findall(check.trace)),
        inputs=traced_inputs(check.trace),
        needs_confirmation=is_too_strict and not is_among_constants,
        is_among_constants=is_among_constants,
        failed_check=failed_check,
    )


def _is_other_undefined_behaviour(check: FailedCheck, property_name: str) -> bool:
    """A proof may pass over such a failure, as it assumes that the program has no other undefined behaviour.

    A proof of unreach-call may not, as its run was not meant to check anything else.
    """
    return property_name != UNREACH and check.trace is not None and check.matches(_KNOWN_CHECKS)


def read_answer(result: Exit, *, has_error_check: bool) -> Answer | None:
    """None unless the output is whole: the table, the last line and the exit code must agree.

    With `has_error_check`, the table must also have the row of the error function.
    """
    output = result.stdout.decode(errors="replace")
    table, *names_and_traces = _TRACE_HEADING.split(output)
    traces = dict(zip(names_and_traces[::2], names_and_traces[1::2], strict=True))
    rows = {row["name"]: row for row in _ROW.finditer(table)}
    if has_error_check and _ERROR_CHECK not in rows:
        return None
    # CBMC says UNKNOWN of a check that holds, if it comes after one that fails.
    holding = ("SUCCESS", "UNKNOWN") if traces else ("SUCCESS",)
    failed = tuple(
        FailedCheck(name, row["text"], traces.get(name)) for name, row in rows.items() if row["status"] not in holding
    )
    if failed:
        is_whole = result.code == _EXIT_CODE_OF_FAILURE and output.rstrip().endswith("VERIFICATION FAILED")
    else:
        is_whole = result.code == 0 and output.rstrip().endswith("VERIFICATION SUCCESSFUL")
    return Answer(failed) if is_whole else None
