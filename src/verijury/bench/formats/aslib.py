"""The runs of an ASlib scenario: `description.txt` and `algorithm_runs.arff`."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from verijury.bench.formats.cells import SECONDS, SIZE_LIMIT, BadCell, judged, quantity
from verijury.bench.rows import TIMEOUT, Setup, Sheet
from verijury.core.errors import InputError
from verijury.files.read import exact_text, read_raw, read_text
from verijury.files.yaml_text import Section, parse_yaml

RUNS = "algorithm_runs.arff"
DESCRIPTION = "description.txt"
DESCRIPTION_LIMIT = 10_000_000
_ATTRIBUTE = re.compile(r"""@attribute\s+(?:'([^']*)'|"([^"]*)"|(\S+))""", re.IGNORECASE)
#: ARFF has two kinds of quote, which the module `csv` cannot read in one file.
_VALUE = re.compile(
    r"""\s*(?:'(?P<single>(?:[^'\\]|\\.)*)'\s*|"(?P<double>(?:[^"\\]|\\.)*)"\s*|(?P<bare>[^,]*))(?:,|$)"""
)


class _Timing(NamedTuple):
    #: The attribute that has the run time.
    attribute: str
    limit: float | None


def read_aslib(runs: Path) -> Sheet:
    attribute, limit = _timing(runs.with_name(DESCRIPTION))
    sheet = Sheet(str(runs.parent if runs.name == RUNS else runs))
    setups: dict[str, Setup] = {}
    for line, run in read_arff(runs, ("instance_id", "algorithm", "runstatus", attribute)):
        name = run["algorithm"]
        if name not in setups:
            setups[name] = Setup(name, cpu_limit=limit, source=sheet.path)
        try:
            seconds = quantity(run[attribute], SECONDS)
            repetition = int(quantity(run.get("repetition", "1"), {"": 1}) or 1)
        except BadCell as error:
            raise InputError(str(error), str(runs), line) from None
        answer = run["runstatus"]
        # Some scenarios give a timeout ten times the limit, as a penalty.
        if limit and seconds and seconds > limit:
            answer = TIMEOUT
            seconds = limit
        row = judged(run["instance_id"], "", setups[name], answer)
        row.cpu_time = seconds
        row.repetition = repetition
        sheet.rows.append(row)
    return sheet


def as_list(value: object) -> list[str]:
    """A description may have one word in the place of a list."""
    if isinstance(value, list):
        return list(map(str, value))
    return [str(value)] if value else []


def _timing(path: Path) -> _Timing:
    if not os.path.exists(path):
        return _Timing("runtime", None)
    description = parse_yaml(read_text(path, DESCRIPTION_LIMIT), str(path))
    if not isinstance(description, Section):
        raise InputError("expected the description of an ASlib scenario", str(path))
    measures = as_list(description.get("performance_measures")) or ["runtime"]
    kinds = as_list(description.get("performance_type")) or ["runtime"]
    timed = [measure for measure, kind in zip(measures, kinds, strict=False) if kind == "runtime"]
    if not timed:
        raise description.error("only scenarios that measure `runtime` are supported", "performance_type")
    try:
        limit = quantity(str(description.get("algorithm_cutoff_time", "")), SECONDS)
    except BadCell as error:
        raise description.error(str(error), "algorithm_cutoff_time") from None
    return _Timing(timed[0].lower(), limit or None)


def read_arff(path: Path, needed: tuple[str, ...]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each line of data with its number, by the names of the attributes in small letters."""
    names: list[str] = []
    in_data = False
    text = exact_text(read_raw(path, SIZE_LIMIT), str(path))
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("%"):
            continue
        if in_data:
            values = _values(line)
            if len(values) != len(names):
                raise InputError(f"expected {len(names)} values, but found {len(values)}", str(path), number)
            yield number, dict(zip(names, values, strict=True))
        elif attribute := _ATTRIBUTE.match(line):
            names.append("".join(attribute.groups("")).lower())
        elif line.lower() == "@data":
            in_data = True
            if lacking := [name for name in needed if name not in names]:
                raise InputError(f"expected an attribute {lacking[0]}", str(path), number)
    if not in_data:
        raise InputError("expected an ARFF file, with a line @DATA", str(path))


def _values(line: str) -> list[str]:
    if "'" not in line and '"' not in line:
        return [value.strip() for value in line.split(",")]
    # The pattern also matches the empty text at the line's end.
    return [_unquoted(value) for value in _VALUE.finditer(line) if value.start() < len(line)]


def _unquoted(value: re.Match[str]) -> str:
    if value["bare"] is not None:
        return value["bare"].strip()
    return re.sub(r"\\(.)", r"\1", value["single"] or value["double"] or "")
