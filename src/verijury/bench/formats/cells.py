"""The words and numbers that other people's tables have in their cells."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from verijury.bench.rows import ERROR, OUT_OF_MEMORY, TIMEOUT, Category, Row, Setup, judge
from verijury.core.verdict import Reason, Verdict

SIZE_LIMIT = 500_000_000
#: Stands for no property in an export, as table-generator judges only runs that have one.
UNNAMED = "unnamed"
SECONDS = {"": 1, "s": 1, "sec": 1, "seconds": 1, "ms": 1e-3, "min": 60, "h": 3600, "d": 86400}
BYTES = {
    "": 1, "b": 1, "bytes": 1,
    "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
    "kib": 2**10, "mib": 2**20, "gib": 2**30,
}  # fmt: skip
JOULES = {"": 1, "j": 1, "kj": 1e3}
#: By the fields of `Row`.
UNITS: Mapping[str, Mapping[str, float]] = {
    "cpu_time": SECONDS, "wall_time": SECONDS, "memory": BYTES, "energy": JOULES,
}  # fmt: skip
_ABSENT = {"", "-", "?", "na", "n/a", "#n/a", "nan", "none", "null", "inf", "+inf", "-inf", "infinity"}
_QUANTITY = re.compile(r"\+?(?P<number>(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)\s*(?P<unit>[a-z]*)", re.ASCII)
#: A spreadsheet writes the two verdicts as truth values, in its own language.
_TRUE = {"true", "safe", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"}
_FALSE = {"false", "unsafe", "falsch", "faux", "falso", "onwaar"}
#: A solver's answers are read as those to "can it fail?".
_TRUE |= {"unsat", "verified", "proved", "verification successful"}
_FALSE |= {"sat", "violated", "verification failed"}
_SOLVED = {"ok", "solved", "correct", "1", "1.0"}
_WRONG = {"wrong", "incorrect"}
_UNSOLVED = {"unknown", "unsolved", "done", "0", "0.0", "other"}
_REASONS = {
    **{reason.value: reason.value for reason in Reason},
    **dict.fromkeys(("to", "t/o", "time-out", "time out", "timed out"), TIMEOUT),
    **dict.fromkeys(("memout", "oom", "mo", "m/o"), OUT_OF_MEMORY),
    "not_applicable": Reason.UNSUPPORTED.value,
}
_FAILURES = ("error", "abort", "segmentation", "exception", "crash", "killed")
_CATEGORIES = {category.value: category for category in Category} | {"missing": Category.UNCHECKED}
_OPPOSITE = {Verdict.TRUE: Verdict.FALSE, Verdict.FALSE: Verdict.TRUE}


class BadCell(ValueError):
    """The reader adds the place."""


class Status(NamedTuple):
    #: None if the cell says only that the task was solved, or was answered wrongly.
    verdict: Verdict | None
    reason: str | None = None
    #: The property that an alarm names, as in `false(valid-free)`.
    subproperty: str | None = None
    #: False for words that are only taken for an error.
    is_known: bool = True

    @property
    def is_verdict(self) -> bool:
        return self.verdict in _OPPOSITE


def is_absent(text: str) -> bool:
    return text.strip().lower() in _ABSENT


def quantity(text: str, units: Mapping[str, float], unit: str = "") -> float | None:
    """A number with the unit that follows it, or else with `unit`."""
    if (text := text.strip().lower()) in _ABSENT:
        return None
    if parts := _QUANTITY.fullmatch(text):
        number, unit = float(parts["number"]), parts["unit"] or unit
        # A store takes a larger number for damage.
        if unit in units and number <= 1e18:
            return number * units[unit]
    raise BadCell(f"expected a number from 0 up, perhaps with one of {', '.join(filter(None, units))}: {text[:40]!r}")


@lru_cache(4096)
def status(text: str) -> Status:
    word = " ".join(text.lower().split())
    if word in _TRUE:
        return Status(Verdict.TRUE)
    if alarm := re.fullmatch(r"false ?\((.*)\)|false[-_]([a-z-]+)", word):
        return Status(Verdict.FALSE, subproperty=alarm[1] or alarm[2])
    if word in _FALSE:
        return Status(Verdict.FALSE)
    if word in _SOLVED or word in _WRONG:
        return Status(None)
    if word in ("conflict", "unknown (conflict)"):
        return Status(Verdict.CONFLICT)
    if word.startswith("timeout"):
        return Status(Verdict.UNKNOWN, TIMEOUT)
    if re.match(r"out of (\w+ )?memory", word):
        return Status(Verdict.UNKNOWN, OUT_OF_MEMORY)
    if explained := re.fullmatch(r"(?:unknown|error) ?\((.*)\)", word):
        return Status(Verdict.UNKNOWN, _REASONS.get(explained[1], ERROR if word.startswith("error") else None))
    if word in _UNSOLVED or word in _REASONS:
        return Status(Verdict.UNKNOWN, _REASONS.get(word))
    return Status(Verdict.UNKNOWN, ERROR, is_known=word.startswith(_FAILURES))


@lru_cache(4096)
def yes_or_no(text: str) -> bool | None:
    """None if the cell says neither."""
    if re.fullmatch(r"1([.,]0+)?|yes|y", text.lower()) or status(text).verdict is Verdict.TRUE:
        return True
    if re.fullmatch(r"0([.,]0+)?|no|n", text.lower()) or status(text).verdict is Verdict.FALSE:
        return False
    return None


def flag_as_status(text: str) -> str:
    """For a column that says whether a task was solved. There, `false` is no alarm."""
    return {True: "solved", False: "unknown", None: text}[yes_or_no(text)]


def unknown_statuses(cells: Iterable[str]) -> str | None:
    """A note on the statuses that are not understood, if there are any."""
    counts = Counter(cells).most_common()
    unknown = [f"{text[:40]!r} ({count:,})" for text, count in counts if not (is_absent(text) or status(text).is_known)]
    if not unknown:
        return None
    more = " and more" if len(unknown) > 8 else ""
    return f"these statuses are not understood, and count as errors: {', '.join(unknown[:8])}{more}"


def _label(text: str) -> Status | None:
    """An expected verdict."""
    if status(text).is_verdict:
        return status(text)
    if is_absent(text) or text.strip().lower() == "unknown":
        return None
    raise BadCell(f"the expected verdict must be true, false or empty, not {text[:40]!r}")


class _Judgement(NamedTuple):
    """The fields of `Row` that follow its setup."""

    verdict: Verdict | None
    category: Category
    expected: Verdict | None
    reason: str | None = None
    detail: str | None = None


def judged(task: str, property_name: str, setup: Setup, answer: str, expected: str = "", category: str = "") -> Row:
    """A row without its costs, from the texts of its cells. Raises `BadCell` for a bad expected verdict."""
    if property_name.endswith(".prp"):
        property_name = property_name.rpartition("/")[2].removesuffix(".prp")
    if property_name == UNNAMED:
        property_name = ""
    return Row(task, property_name, setup, *_judgement(answer.strip(), expected, category.strip().lower()))


@lru_cache(4096)
def _judgement(answer_text: str, expected_text: str, category_word: str) -> _Judgement:
    word, answer, label = answer_text.lower(), status(answer_text), _label(expected_text)
    verdict = answer.verdict
    expected = label.verdict if label else None
    stated = Category.WRONG if word in _WRONG else _CATEGORIES.get(category_word)
    if word == "done" and stated in (Category.CORRECT, Category.WRONG):
        verdict = None
    if verdict is None or answer.is_verdict:
        # BenchExec counts an alarm about another subproperty as no answer.
        is_other_alarm = verdict is Verdict.FALSE and label and label.subproperty not in (None, answer.subproperty)
        if category_word in ("unknown", "error", "unsolved") or (is_other_alarm and not stated):
            verdict = Verdict.UNKNOWN
        elif stated in (Category.CORRECT, Category.UNCONFIRMED, Category.WRONG):
            return _by_stated_category(verdict, expected, stated)
    if verdict is None:
        verdict = expected
    adds_something = verdict is Verdict.UNKNOWN and word not in (answer.reason or "unknown", "0", "")
    return _Judgement(
        verdict, judge(verdict, expected), expected, answer.reason, answer_text if adds_something else None
    )


def _by_stated_category(verdict: Verdict | None, expected: Verdict | None, category: Category) -> _Judgement:
    """A category that the source gives stands. With it, the verdict tells the expected verdict, and the reverse."""
    if verdict is None and expected:
        verdict = _OPPOSITE[expected] if category is Category.WRONG else expected
    if expected is None and verdict:
        expected = _OPPOSITE[verdict] if category is Category.WRONG else verdict
    return _Judgement(verdict, category, expected)
