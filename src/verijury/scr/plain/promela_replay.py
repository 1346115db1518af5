"""Reading what SPIN's simulator prints as it follows a trail."""

import re
from typing import NamedTuple

from verijury.core.evidence import Moment

#: Each step has every value so far, and a trail can have millions of steps.
_KEPT_STEPS = 500
_STEP = re.compile(
    r"(?P<cycle>START OF CYCLE.*\n(?:.*\n)??)?"
    r"^ *\d+:\tproc +(?P<pid>\d+) \((?P<process>.*?):\d+\) (?P<file>\S+):(?P<line>\d+) \(state \d+\)"
    r"\t\[(?P<statement>.*)\]\n"
    r"(?P<assignments>(?:\t\t.*\n)*)",
    re.MULTILINE,
)
_FAILURE = re.compile(r"spin: (?P<file>\S+):(?P<line>\d+), Error: (?:assertion|indexing)")


class SourceLine(NamedTuple):
    #: As the line markers name it.
    file: str
    line: int


class Replay:
    def __init__(self, printed: str) -> None:
        self._printed = printed
        # After the trail, the simulator lists where each process stands, in nearly the form of steps.
        self._along_the_trail = printed.partition("spin: trail ends after")[0]
        self._steps = list(_STEP.finditer(self._along_the_trail))

    @property
    def has_failed_assertion(self) -> bool:
        """An index out of bounds counts as one, as it does for `pan`."""
        return "Error: assertion violated" in self._printed or "Error: indexing array" in self._printed

    @property
    def has_followed_the_trail(self) -> bool:
        return "trail ends after" in self._printed and "transition failed" not in self._printed

    def last_line(self) -> SourceLine | None:
        return _source_line(self._steps[-1]) if self._steps else None

    def failing_line(self) -> SourceLine | None:
        """Where an assertion or an index has failed, or else the last line."""
        failure = _FAILURE.search(self._along_the_trail)
        return _source_line(failure) if failure else self.last_line()

    def moments(self) -> tuple[Moment, ...]:
        """The last statements, each with the values that it and those before it have assigned."""
        omitted = len(self._steps) - _KEPT_STEPS
        moments = [Moment(f"after {omitted:,} steps" if omitted > 0 else "", {})]
        for step in self._steps[-_KEPT_STEPS:]:
            # SPIN calls the initial process `:init:`.
            action = f"{step['process'].strip(':')}({step['pid']}), line {step['line']}: {step['statement'][:80]}"
            if step["cycle"]:
                action = f"the cycle starts: {action}"
            assigned = {name: _value(word) for name, word in re.findall(r"\t\t(\S+) = (.*)", step["assignments"])}
            moments.append(Moment(action, {**moments[-1].values, **assigned}))
        return tuple(moments)


def _source_line(match: re.Match[str]) -> SourceLine:
    return SourceLine(match["file"], int(match["line"]))


def _value(word: str) -> int | str:
    return int(word) if re.fullmatch(r"-?\d+", word) else word
