"""A mutation study as text."""

import os
from collections.abc import Iterator, Sequence

from verijury.report.escaping import joined
from verijury.report.results.wording import grid
from verijury.studies.mutation.results import Mutant, Study

#: Of a longer line, a diff shows so many characters, from `_CONTEXT` before the change.
_WIDTH = 180
_CONTEXT = 60
_MARKS = "x caught, . proved, ? undecided"
_HEADINGS = {"survived": "Survivors, for which every property is proved", "undecided": "Neither caught nor proved"}


def describe_study(study: Study) -> str:
    caught = [mutant for mutant in study["mutants"] if mutant["status"] == "caught"]
    lines = list(_overview(study))
    lines += _tallies(study)
    if caught:
        lines += _matrix(caught, list(study["verifiers"]))
    lines += _disagreements(study)
    lines += _not_caught(study["mutants"])
    return joined(lines)


def _overview(study: Study) -> Iterator[str]:
    counts = study["counts"]
    fates = ", ".join(f"{counts[status]:,} {status}" for status in ("caught", "survived", "undecided"))
    yield f"{study['task']}: {len(study['mutants']):,} mutants, {fates}; {counts['set-aside']:,} more were set aside"
    if violated := study["original"]["violated"]:
        yield f"The original violates {', '.join(violated)}, which is left out."
    if study["original"]["status"] == "undecided":
        yield "The original is not proved, so a violation may not be the mutant's fault."


def _tallies(study: Study) -> Iterator[str]:
    verifiers = [[name, *tally.values()] for name, tally in study["verifiers"].items()]
    yield from _table(["Verifier", "Caught", "Alone", "Proved", "Undecided", "Fewer proofs", "CPU (s)"], verifiers)
    operators = [[name, *counts.values()] for name, counts in study["operators"].items()]
    yield from _table(["Operator", "Caught", "Survived", "Undecided", "Set aside"], operators)
    if study["seeds"] > 1:
        for name, faults in study["reliability"].items():
            rows = [[f"{seeds} of {study['seeds']}", count] for seeds, count in faults.items()]
            yield from _table([f"Seeds with which {name} finds it", "Faults"], rows)


def _table(header: Sequence[str], rows: Sequence[Sequence[object]], texts: Sequence[int] = (0,)) -> list[str]:
    return ["", *grid([list(map(str, row)) for row in (header, *rows)], texts)]


def _matrix(caught: Sequence[Mutant], columns: Sequence[str]) -> list[str]:
    header = ["Mutant", "Operators", "Lines", *columns, f"Violates ({_MARKS})"]
    rows = []
    for mutant in caught:
        lines = ",".join(str(change["line"]) for change in mutant["diff"])
        marks = [_mark(mutant, column) for column in columns]
        violated = ", ".join(mutant["violated"][:3])
        if len(mutant["violated"]) > 3:
            violated += f" and {len(mutant['violated']) - 3} more"
        rows.append([mutant["id"], "+".join(mutant["operators"]), lines, *marks, violated])
    return _table(header, rows, texts=(0, 1, 2, len(header) - 1))


def _mark(mutant: Mutant, column: str) -> str:
    if column in mutant["caught_by"]:
        return "x"
    return "." if column in mutant["proved_by"] else "?"


def _disagreements(study: Study) -> Iterator[str]:
    yield ""
    yield f"Disagreements: {len(study['disagreements']) or 'none'}"
    for disagreement in study["disagreements"]:
        answers = ", ".join(f"{column}: {answer}" for column, answer in disagreement["answers"].items())
        yield f"  {disagreement['mutant']}, {disagreement['property']}: {answers}"


def _not_caught(mutants: Sequence[Mutant]) -> Iterator[str]:
    for status, heading in _HEADINGS.items():
        listed = [mutant for mutant in mutants if mutant["status"] == status]
        if listed:
            yield ""
            yield f"{heading}:"
        for mutant in sorted(listed, key=lambda mutant: mutant["diff"][0]["line"]):
            yield from _diff(mutant)


def _diff(mutant: Mutant) -> Iterator[str]:
    yield f"  {mutant['id']} ({'+'.join(mutant['operators'])})"
    for change in mutant["diff"]:
        old = " ".join(change["before"].split())
        new = " ".join(change["after"].split())
        unchanged = len(os.path.commonprefix([old, new]))  # noqa: RUF071
        start = max(0, unchanged - _CONTEXT) if len(old) > _WIDTH else 0
        ellipsis = "..." if start else ""
        for sign, text in (("-", old), ("+", new)):
            yield f"  {sign} {change['line']:>4}  {ellipsis}{text[start : start + _WIDTH]}"
