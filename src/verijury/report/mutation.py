"""A mutation study as text."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from verijury.report.escaping import joined

_CONTEXT = 60
_MARKS = "x caught, . proved, ? undecided"


def describe_study(study: Mapping[str, Any]) -> str:
    counts, mutants = study["counts"], study["mutants"]
    said = ", ".join(f"{counts[status]:,} {status}" for status in ("caught", "survived", "undecided"))
    lines = [f"{study['task']}: {len(mutants):,} mutants, {said}; {counts['set-aside']:,} more were set aside"]
    if broken := study["original"]["violated"]:
        lines.append(f"The original violates {', '.join(broken)}, which is left out.")
    if study["original"]["status"] == "undecided":
        lines.append("The original is not proved, so a violation may not be the mutant's fault.")
    rows = [[name, *own.values()] for name, own in study["verifiers"].items()]
    lines += _table(["Verifier", "Caught", "Alone", "Proved", "Undecided", "Fewer proofs", "CPU (s)"], rows)
    rows = [[name, *own.values()] for name, own in study["operators"].items()]
    lines += _table(["Operator", "Caught", "Survived", "Undecided", "Set aside"], rows)
    for name, own in study["reliability"].items() if study["seeds"] > 1 else ():
        lines += _table(
            [f"Seeds with which {name} finds it", "Faults"], [[f"{n} of {study['seeds']}", own[n]] for n in own]
        )
    lines += _matrix([one for one in mutants if one["status"] == "caught"], list(study["verifiers"]))
    lines += ["", f"Disagreements: {len(study['disagreements']) or 'none'}"]
    for one in study["disagreements"]:
        answers = ", ".join(f"{name}: {word}" for name, word in one["answers"].items())
        lines.append(f"  {one['mutant']}, {one['property']}: {answers}")
    headings = {"survived": "Survivors, for which every property is proved", "undecided": "Neither caught nor proved"}
    for status, heading in headings.items():
        own = sorted((one for one in mutants if one["status"] == status), key=lambda one: one["diff"][0]["line"])
        lines += ["", f"{heading}:", *(line for one in own for line in _diff(one))] if own else []
    return joined(lines)


def _table(header: Sequence[str], rows: Sequence[Sequence[object]], lefts: Sequence[int] = (0,)) -> Iterator[str]:
    cells = [list(map(str, row)) for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    yield ""
    for row in cells:
        padded = (cell.ljust(widths[nth]) if nth in lefts else cell.rjust(widths[nth]) for nth, cell in enumerate(row))
        yield "  ".join(padded).rstrip()


def _matrix(caught: Sequence[Mapping[str, Any]], columns: Sequence[str]) -> Iterator[str]:
    rows = []
    for one in caught:
        marks = ("x" if name in one["caught_by"] else "." if name in one["proved_by"] else "?" for name in columns)
        lines = ",".join(str(change["line"]) for change in one["diff"])
        violated = ", ".join(one["violated"][:3]) + f" and {len(one['violated']) - 3} more" * (len(one["violated"]) > 3)
        rows.append([one["id"], "+".join(one["operators"]), lines, *marks, violated])
    if rows:
        yield from _table(
            ["Mutant", "Operators", "Lines", *columns, f"Violates ({_MARKS})"], rows, (0, 1, 2, len(columns) + 3)
        )


def _diff(mutant: Mapping[str, Any]) -> Iterator[str]:
    yield f"  {mutant['id']} ({'+'.join(mutant['operators'])})"
    for change in mutant["diff"]:
        old, new = (" ".join(change[side].split()) for side in ("before", "after"))
        first = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), len(new))
        start = max(0, first - _CONTEXT) if len(old) > 3 * _CONTEXT else 0
        for sign, text in (("-", old), ("+", new)):
            yield f"  {sign} {change['line']:>4}  {'...' * bool(start)}{text[start : start + 3 * _CONTEXT]}"
