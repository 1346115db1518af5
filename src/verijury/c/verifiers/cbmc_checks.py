"""CBMC's checks: which of them make up a property, and what its table of them says."""

import re
from typing import NamedTuple

from verijury.c.frontend.protocol import END, ERROR
from verijury.c.properties import ASSERTIONS, CLEANUP, DEFINED, DIVISION, MEMORY, OVERFLOW, SHIFTS, TERMINATION, UNREACH
from verijury.c.verifiers.builtin import traced_inputs
from verijury.c.verifiers.prover import Claim
from verijury.core.verdict import Reason, Undecided
from verijury.process.run import Exit

_FLAGS = {
    MEMORY: ("--bounds-check", "--pointer-check"),
    OVERFLOW: ("--signed-overflow-check",),
    DIVISION: ("--div-by-zero-check",),
    SHIFTS: ("--undefined-shift-check", "--signed-overflow-check"),
    TERMINATION: ("--no-self-loops-to-assumptions",),
}
_VIOLATION, _LEAK = f"{ERROR}.assertion.1", f"{END}.assertion.1"
#: Each is matched against a check's name and text.
_CHECKS = {
    **dict.fromkeys((UNREACH, ASSERTIONS, DEFINED), re.escape(_VIOLATION)),
    MEMORY: rf"{re.escape(_LEAK)}|\S+\.(?:pointer_dereference|array_bounds|precondition_instance|precondition)\.",
    CLEANUP: re.escape(_LEAK),
    OVERFLOW: r"\S+\.overflow\.",
    DIVISION: r"\S+\.division-by-zero\.",
    SHIFTS: r"\S+\.undefined-shift\.|\S+\.overflow\.\d+ line \d+ arithmetic overflow on signed shl",
    TERMINATION: r"(?!)",
}
#: These are undefined behaviour that is another property's business, or none's.
_ELSEWHERE = re.compile("|".join([*_CHECKS.values(), r"\S+\.pointer(?:_arithmetic)?\."]))
_ROW = re.compile(r"^\[(\S+)\] (.*): ([A-Z_ ]+)$", re.MULTILINE)
_OF_CONSTANTS = re.compile(r" on signed (?:[-+*]|unary minus|division) in (?:[-+*/() ]|\d|(?<=[\dl])l|0x[0-9A-F]+)+$")
_UNWINDING = re.compile(r"\.(unwind\.\d+|recursion)(\.\d+)?$")


def check_flags(names: tuple[str, ...]) -> list[str]:
    return list(dict.fromkeys(flag for name in names for flag in _FLAGS.get(name, ())))


class Answer(NamedTuple):
    """The texts of the checks that failed, and their traces, by their names."""

    failed: dict[str, str]
    traces: dict[str, str]

    def claim(self, name: str, bound: int) -> Claim | None:
        """None if the bound was too small."""
        own = [check for check, text in self.failed.items() if re.match(_CHECKS[name], f"{check} {text}")]
        if own := [check for check in own if check in self.traces]:
            first = min(own, key=lambda check: (check == _LEAK, len(self.traces[check])))
            bodyless = frozenset(re.findall(r"no body for callee (\S+)", self.traces[first]))
            is_folded = name == OVERFLOW and bool(_OF_CONSTANTS.search(self.failed[first]))
            # It takes `c++` on a char for an overflow, and a block that is still reachable for lost.
            is_tentative = first == _LEAK or (name in (OVERFLOW, SHIFTS, DEFINED) and not is_folded)
            about = (
                "a block that is not freed"
                if first == _LEAK
                else ""
                if first == _VIOLATION
                else _plain(self.failed[first])
            )
            inputs = traced_inputs(self.traces[first])
            return Claim(None, bodyless, inputs, is_tentative=is_tentative, is_folded=is_folded, about=about)
        if any(map(_UNWINDING.search, self.failed)):
            return None
        for check, text in self.failed.items():
            is_elsewhere = name != UNREACH and _ELSEWHERE.match(f"{check} {text}") and check in self.traces
            if ".no-body." not in check and not is_elsewhere:
                what = _plain(text)
                raise Undecided(Reason.GUARD, f"its proof leaves out runs on which this check of its own fails: {what}")
        bodyless = frozenset(check.partition(".no-body.")[2] for check in self.failed if ".no-body." in check)
        return Claim(f"bounded model checking, complete at {bound} unwindings", bodyless)


def _plain(text: str) -> str:
    return re.sub(r"^line \d+ |__vj_[fxhm]_", "", text)[:120]


def read_answer(result: Exit, has_error: bool) -> Answer | None:
    """None unless the output is whole. CBMC says UNKNOWN of a check that holds, if it comes after one that fails."""
    output = result.stdout.decode(errors="replace")
    table, *traces = re.split(r"^Trace for (\S+):$", output, flags=re.MULTILINE)
    rows = {name: (text, status) for name, text, status in _ROW.findall(table)}
    holding = ("SUCCESS", "UNKNOWN") if traces else ("SUCCESS",)
    failed = {name: text for name, (text, status) in rows.items() if status not in holding}
    last_line = "VERIFICATION FAILED" if failed else "VERIFICATION SUCCESSFUL"
    is_whole = result.code == (10 if failed else 0) and output.rstrip().endswith(last_line)
    if not is_whole or (has_error and _VIOLATION not in rows):
        return None
    return Answer(failed, dict(zip(traces[::2], traces[1::2], strict=True)))
