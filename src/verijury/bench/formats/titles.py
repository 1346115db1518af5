"""What the titles of a CSV file's columns stand for."""

import re
from typing import NamedTuple

#: The titles that each field may have. Of two in one header, the earlier in this list holds the field.
TITLES = {
    "task": "task taskname instance instanceid benchmark program problem file filename path key name id",
    "verifier": "verifier tool algorithm solver checker prover engine configuration config runset",
    "verdict": "verdict result answer status runstatus outcome solved",
    "expected": "expected expectedverdict expectedresult expectedstatus truth groundtruth oracle label",
    "cpu_time": "cputime cpu time runtime duration seconds",
    "wall_time": "walltime wall",
    "memory": "memory mem memusage peakmemory",
    "energy": "energy cpuenergy",
    "cpu_limit": "cpulimit timelimit cutoff",
    "repetition": "repetition repeat",
    "detail": "detail note notes comment",
    **{name: name for name in ("property", "reason", "category", "confirmed", "host", "version", "settings", "column")},
}
_UNIT_IN_BRACKETS = re.compile(r"[(\[](\w*)[)\]]$")
_UNIT_AS_SUFFIX = re.compile(r"[_ ](ms|s|sec|[kmg]i?b|bytes|j)$", re.IGNORECASE)


class Title(NamedTuple):
    """`CPU time (s)` has the name `cputime` and the unit `s`."""

    name: str
    unit: str


class Field(NamedTuple):
    """Where a header has a field. The first column is 0."""

    column: int
    unit: str = ""


def title(text: str) -> Title:
    text, unit = text.strip().lower(), ""
    if brackets := _UNIT_IN_BRACKETS.search(text):
        text, unit = text[: brackets.start()], brackets[1]
    return Title(re.sub(r"[\W_]+", "", text), unit)


def fields_of(header: list[str]) -> dict[str, Field]:
    """By the keys of `TITLES`. Here a unit may also follow an underscore, as in `time_ms`."""
    by_name: dict[str, Field] = {}
    for column, text in enumerate(header):
        name, unit = title(_UNIT_AS_SUFFIX.sub(r"(\1)", text))
        by_name.setdefault(name, Field(column, unit))
    fields = {}
    for field, names in TITLES.items():
        if present := [name for name in names.split() if name in by_name]:
            fields[field] = by_name[present[0]]
    return fields
