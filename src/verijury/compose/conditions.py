"""Conditions on artifacts. Any function of the artifacts will do, but a `Condition` is checked when it is used."""

from collections.abc import Callable

from verijury.compose.answer import Answer
from verijury.compose.ports import DEPTH_LIMIT, SIZE_LIMIT, End, all_inputs
from verijury.core.actor import Artifacts, Ports
from verijury.core.errors import CompositionError
from verijury.core.verdict import Verdict

Test = Callable[[Artifacts], bool]


class Condition:
    """A test, and the artifacts that it `needs`. Conditions combine with `~`, `&` and `|`."""

    def __init__(self, test: Test, needs: Ports | None = None) -> None:
        self._test = test
        self.needs: Ports = needs or {}
        #: How deep it nests and how many parts it has, counted as for a composition.
        self._depth = 0
        self._size = 1

    @staticmethod
    def of(test: Test) -> "Condition":
        if not callable(test):
            raise CompositionError(f"a condition is a function of the artifacts, but was given {type(test).__name__}")
        return test if isinstance(test, Condition) else Condition(test)

    def ends(self, owner: str = "the condition") -> dict[str, End]:
        return {port: End(kind, owner) for port, kind in self.needs.items()}

    def __call__(self, artifacts: Artifacts) -> bool:
        for port, kind in self.needs.items():
            if not isinstance(artifacts[port], kind):
                given = type(artifacts[port]).__name__
                raise CompositionError(f"the condition needs {port!r} as {kind.__name__}, but was given {given}")
        return bool(self._test(artifacts))

    def __bool__(self) -> bool:
        raise CompositionError("conditions combine with ~, & and |, not with not, and, or")

    def __invert__(self) -> "Condition":
        return _combined(lambda artifacts: not self(artifacts), self)

    def __and__(self, other: Test) -> "Condition":
        return _combined(lambda artifacts: self(artifacts) and other(artifacts), self, Condition.of(other))

    def __or__(self, other: Test) -> "Condition":
        return _combined(lambda artifacts: self(artifacts) or other(artifacts), self, Condition.of(other))


def _combined(test: Test, *parts: Condition) -> Condition:
    whole = Condition(test, all_inputs(part.ends() for part in parts))
    whole._depth = 1 + max(part._depth for part in parts)
    whole._size = 1 + sum(part._size for part in parts)
    if whole._depth > DEPTH_LIMIT or whole._size > SIZE_LIMIT:
        raise CompositionError(f"a condition is past the limits of {DEPTH_LIMIT} levels and {SIZE_LIMIT:,} parts")
    return whole


def verdict_in(*verdicts: Verdict, name: str = "verdict") -> Condition:
    """The artifact `name` is one of these verdicts."""
    if not all(isinstance(verdict, Verdict) for verdict in verdicts):
        raise CompositionError(f"verdict_in takes members of Verdict, such as Verdict.TRUE, not {verdicts!r}")
    return Condition(lambda artifacts: artifacts[name] in verdicts, {name: Answer})


DECIDED = verdict_in(Verdict.TRUE, Verdict.FALSE)
