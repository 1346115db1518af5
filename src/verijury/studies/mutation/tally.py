"""What the trials of a study add up to."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from verijury.core.outcome import weigh
from verijury.core.verdict import Verdict
from verijury.studies.mutation.results import (
    STATUSES,
    ColumnTally,
    Disagreement,
    Judgement,
    Mutant,
    SetAside,
    Status,
    Trial,
)

_ALARMS = {"false", "unconfirmed"}
#: The answers that can disagree. Any other is a reason for having none.
_CLAIMS = _ALARMS | {"true", "refuted", "conflict"}


def properties(trials: Mapping[str, Trial]) -> list[str]:
    return list(dict.fromkeys(name for trial in trials.values() for name in trial["properties"]))


def _answers(trials: Mapping[str, Trial], property_name: str) -> dict[str, str]:
    """By column."""
    return {column: trial["properties"].get(property_name, "unsupported") for column, trial in trials.items()}


def _verdict(answers: Collection[str]) -> Verdict:
    """That of a jury whose members have given these answers."""
    has_alarm = not _ALARMS.isdisjoint(answers)
    return weigh(has_proof="true" in answers, has_alarm=has_alarm, is_confirmed="false" in answers)


def failing(trials: Mapping[str, Trial]) -> list[str]:
    """The properties that are false."""
    return [name for name in properties(trials) if _verdict(_answers(trials, name).values()) is Verdict.FALSE]


def catches(trial: Trial, violated: Collection[str]) -> bool:
    return any(trial["properties"].get(name) in _ALARMS for name in violated)


def _proves(trial: Trial, names: Collection[str]) -> bool:
    return all(trial["properties"].get(name) == "true" for name in names)


def judged(trials: Mapping[str, Trial], studied: Sequence[str]) -> Judgement:
    """`studied` are the properties that the original does not violate."""
    violated = [name for name in failing(trials) if name in studied]
    status: Status = "undecided"
    if violated:
        status = "caught"
    elif all("true" in _answers(trials, name).values() for name in studied):
        status = "survived"
    return Judgement(
        status=status,
        violated=violated,
        caught_by=[column for column, trial in trials.items() if catches(trial, violated)],
        proved_by=[column for column, trial in trials.items() if _proves(trial, studied)],
        verifiers=dict(trials),
    )


def disagreements(mutant: str, trials: Mapping[str, Trial]) -> list[Disagreement]:
    """A proof against an alarm is a contradiction. An alarm that its replay refutes is a disagreement too."""
    disputes = []
    for name in properties(trials):
        answers = {column: answer for column, answer in _answers(trials, name).items() if answer in _CLAIMS}
        claims = set(answers.values())
        is_contradiction = "conflict" in claims or ("true" in claims and not _ALARMS.isdisjoint(claims))
        if is_contradiction or "refuted" in claims:
            disputes.append(Disagreement(mutant=mutant, property=name, answers=answers, contradiction=is_contradiction))
    return disputes


def by_verifier(
    mutants: Sequence[Mutant], original: Mapping[str, Trial], juries: Collection[str]
) -> dict[str, ColumnTally]:
    """`juries` are the columns that are no single verifier. A verifier catches alone even if a jury catches too."""
    tallies = {}
    for column, baseline in original.items():
        proved_of_original = [name for name, answer in baseline["properties"].items() if answer == "true"]
        trials = [mutant["verifiers"][column] for mutant in mutants]
        caught = [mutant for mutant in mutants if column in mutant["caught_by"]]
        proved = [mutant for mutant in mutants if column in mutant["proved_by"]]
        tallies[column] = ColumnTally(
            caught=len(caught),
            alone=sum(set(mutant["caught_by"]).difference(juries) == {column} for mutant in caught),
            proved=len(proved),
            undecided=len(mutants) - len(caught) - len(proved),
            fewer_proofs=sum(not _proves(trial, proved_of_original) for trial in trials),
            cpu_time=round(sum(trial["cpu_time"] for trial in trials), 1),
        )
    return tallies


def by_operator(mutants: Sequence[Mutant | SetAside]) -> dict[str, dict[str, int]]:
    """A mutant of two operators counts for both."""
    counts: dict[str, dict[str, int]] = {}
    for mutant in mutants:
        for operator in set(mutant["operators"]):
            counts.setdefault(operator, dict.fromkeys(STATUSES, 0))[mutant["status"]] += 1
    return dict(sorted(counts.items()))


def reliability(mutants: Sequence[Mutant], search: str) -> dict[str, int]:
    """For each number of seeds, from the highest, how many faults the search finds with just so many."""
    faults = Counter(mutant["found"][search] for mutant in mutants if search in mutant["found"])
    return {str(seeds): faults[seeds] for seeds in sorted(faults, reverse=True)}
