"""What the trials of a study add up to."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from verijury.core.outcome import weigh
from verijury.core.verdict import Verdict
from verijury.studies.mutation.trials import Trial

Mutant = dict[str, Any]
_ALARMS = ("false", "unconfirmed")


def _said(trials: Mapping[str, Trial], name: str) -> dict[str, str]:
    return {column: trial["properties"].get(name, "unsupported") for column, trial in trials.items()}


def _verdict(words: Collection[str]) -> Verdict:
    """That of a jury whose members have said these words."""
    is_confirmed = "false" in words
    return weigh(has_proof="true" in words, has_alarm=is_confirmed or "unconfirmed" in words, is_confirmed=is_confirmed)


def failing(trials: Mapping[str, Trial]) -> list[str]:
    """The properties that are false."""
    names = dict.fromkeys(name for trial in trials.values() for name in trial["properties"])
    return [name for name in names if _verdict(_said(trials, name).values()) is Verdict.FALSE]


def catches(trial: Trial, broken: Collection[str]) -> bool:
    return any(trial["properties"].get(name) in _ALARMS for name in broken)


def judged(trials: Mapping[str, Trial], sound: Sequence[str]) -> Mutant:
    """`sound` are the properties that the original does not violate."""
    broken = [name for name in failing(trials) if name in sound]
    proved = {
        column: all(trial["properties"].get(name) == "true" for name in sound) for column, trial in trials.items()
    }
    is_proved = all("true" in _said(trials, name).values() for name in sound)
    return {
        "status": "caught" if broken else "survived" if is_proved else "undecided",
        "violated": broken,
        "caught_by": [column for column, trial in trials.items() if catches(trial, broken)],
        "proved_by": [column for column in trials if proved[column]],
        "verifiers": dict(trials),
    }


def disagreements(mutant: str, trials: Mapping[str, Trial]) -> list[dict[str, Any]]:
    """A proof against an alarm is a contradiction. An alarm that its replay refutes is a disagreement too."""
    found = []
    for name in dict.fromkeys(name for trial in trials.values() for name in trial["properties"]):
        said = {
            column: word
            for column, word in _said(trials, name).items()
            if word in (*_ALARMS, "true", "refuted", "conflict")
        }
        words = set(said.values())
        is_contradiction = "conflict" in words or ("true" in words and bool(words & set(_ALARMS)))
        if is_contradiction or "refuted" in words:
            found.append({"mutant": mutant, "property": name, "answers": said, "contradiction": is_contradiction})
    return found


def by_verifier(mutants: Sequence[Mutant], original: Mapping[str, Trial], juries: Collection[str]) -> dict[str, Any]:
    """`juries` are the columns that are no single verifier."""
    rows = {}
    for column, baseline in original.items():
        had = [name for name, word in baseline["properties"].items() if word == "true"]
        trials = [mutant["verifiers"][column] for mutant in mutants]
        caught, proved = ([m for m in mutants if column in m[key]] for key in ("caught_by", "proved_by"))
        alone = [m for m in caught if [one for one in m["caught_by"] if one not in juries] == [column]]
        rows[column] = {
            "caught": len(caught),
            "alone": len(alone),
            "proved": len(proved),
            "undecided": len(mutants) - len(caught) - len(proved),
            "fewer_proofs": sum(any(trial["properties"].get(name) != "true" for name in had) for trial in trials),
            "cpu_time": round(sum(trial["cpu_time"] for trial in trials), 1),
        }
    return rows


def by_operator(mutants: Sequence[Mutant]) -> dict[str, dict[str, int]]:
    """A mutant of two operators counts for both."""
    counts = Counter((operator, m["status"]) for m in mutants for operator in set(m["operators"]))
    statuses = ("caught", "survived", "undecided", "set-aside")
    return {one: {status: counts[one, status] for status in statuses} for one in sorted({one for one, _ in counts})}
