"""Verdicts, and the reasons for having none."""

from collections.abc import Iterable
from enum import Enum


class Verdict(Enum):
    """The answer to "does the property hold?"."""

    TRUE = "true"
    FALSE = "false"
    UNKNOWN = "unknown"
    CONFLICT = "conflict"

    @property
    def exit_code(self) -> int:
        return {"true": 0, "false": 1, "unknown": 3, "conflict": 4}[self.value]

    @staticmethod
    def of_all(verdicts: Iterable["Verdict"]) -> "Verdict":
        """The verdict of several properties or tasks together."""
        order = [Verdict.FALSE, Verdict.CONFLICT, Verdict.UNKNOWN, Verdict.TRUE]
        return min(verdicts, key=order.index, default=Verdict.UNKNOWN)


class Confirmation(Enum):
    """The answer to "does a run that follows this witness fail?"."""

    CONFIRMED = "confirmed"
    REFUTED = "refuted"
    UNKNOWN = "unknown"

    @property
    def exit_code(self) -> int:
        return {"confirmed": 1, "refuted": 0, "unknown": 3}[self.value]


class Reason(Enum):
    """Why a verifier has no verdict."""

    TIMEOUT = "timeout"
    OUT_OF_MEMORY = "out-of-memory"
    OUTPUT_LIMIT = "output-limit"
    CRASH = "crash"
    UNSUPPORTED = "unsupported"
    MISSING = "missing"
    INCONCLUSIVE = "inconclusive"
    GUARD = "guard"
    VACUOUS = "vacuous"
    REFUTED = "refuted"
    CANCELLED = "cancelled"
    #: It is proved up to a length that Verijury chose.
    BOUNDED = "bounded"
    #: It is proved under a condition that the user has not stated.
    PRECONDITION = "precondition"


class GaveUp(Exception):
    """The base of every exception that says "this is beyond the method", and not "Verijury has a bug".

    The step that can try something else catches the subclass that it knows. Any that gets as far as the jury becomes
    an `unknown` run. Every other exception is an internal fault; see `faults.py`.
    """


class Undecided(GaveUp):
    """Ends a verifier's work without a verdict, and says why in words for the user."""

    def __init__(self, reason: Reason, detail: str, advice: str | None = None) -> None:
        super().__init__(detail)
        self.reason = reason
        self.detail = detail
        self.advice = advice
