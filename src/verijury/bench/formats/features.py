"""Features of tasks, with their families and folds, from a CSV file or an ASlib scenario."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from verijury.bench.formats import aslib
from verijury.bench.formats.cells import SECONDS, SIZE_LIMIT, BadCell, is_absent
from verijury.bench.formats.delimited import Line, Lines, from_cell, title
from verijury.bench.formats.titles import TITLES, fields_of
from verijury.core.errors import InputError
from verijury.files.read import read_text
from verijury.files.yaml_text import parse_yaml

FEATURE_LIMIT = 5_000
VALUES, _COSTS, _FOLDS = "feature_values.arff", "feature_costs.arff", "cv.arff"
#: Columns that are about a task, and no features of it.
COST, KIND = "feature_cost", "feature_set"
_ABOUT = {"family": "family", "fold": "fold", "featurecost": COST, "featureset": KIND, "split": "", "solvable": ""}
#: What a task is expected to be, or turned out to be, may not help to decide it.
_OUTCOMES = {*TITLES["expected"].split(), *TITLES["verdict"].split(), "cputime", "walltime", "runtime"}
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
#: A task, and its property if the file names one.
Key = tuple[str, str]


@dataclass
class FeatureSheet:
    """`about` has, for each of `family`, `fold`, `COST` and `KIND` that the file has, the text for each task."""

    path: str
    names: list[str] = field(default_factory=list)
    values: dict[Key, list[float]] = field(default_factory=dict)
    about: dict[str, dict[Key, str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def read_features(path: Path, only_about: bool = False, barred: Sequence[str] = ()) -> FeatureSheet:
    """With `only_about` a CSV file may be one of results, and gives no values. `barred` titles are no features."""
    if path.suffix.lower() == ".arff":
        return _scenario(path)
    text = read_text(path, SIZE_LIMIT)
    if "\0" in text[:4096]:
        raise InputError("expected CSV, but it is another kind of file, or damaged", str(path))
    lines = Lines(text, str(path))
    body = [line for line in lines if not line[1][0].startswith("#") or any(line[1][1:])]
    if not body:
        raise InputError("expected a line of titles, and one for each task", str(path))
    first, titles = body.pop(0)
    for at, cells in body:
        if any(cells[len(titles) :]) and not only_about:
            raise InputError(f"expected {len(titles)} cells, but found {len(cells)}", str(path), at)
        cells += [""] * (len(titles) - len(cells))
    fields = fields_of(titles)
    task = fields["task"][0] if "task" in fields else next(i for i in range(len(titles)) if _is_used(i, titles, body))
    named = fields["property"][0] if "property" in fields else None
    keys = [(from_cell(cells[task]), "" if named is None else cells[named]) for _, cells in body]
    sheet = FeatureSheet(str(path))
    about = {index: _ABOUT[title(text)[0]] for index, text in enumerate(titles) if title(text)[0] in _ABOUT}
    for index, name in about.items():
        cells_of = ((at, cells[index]) for at, cells in body)
        unit = SECONDS.get(title(titles[index])[1], 1)
        texts = [str(_number(lines, text, at, index) * unit) if name == COST else text for at, text in cells_of]
        sheet.about[name] = dict(zip(keys, texts, strict=True))
    if only_about:
        return sheet
    taken = {task, named, *about}
    columns = [index for index, text in enumerate(titles) if text and index not in taken]
    if len(columns) > FEATURE_LIMIT:
        raise InputError(f"{len(columns):,} features are over the limit of {FEATURE_LIMIT:,}", str(path), first)
    allowed = (index for index in columns if titles[index] not in barred and title(titles[index])[0] not in _OUTCOMES)
    numeric = [index for index in allowed if _is_numeric(cells[index] for _, cells in body)]
    sheet.names = [from_cell(titles[index]) for index in numeric]
    if not numeric:
        raise InputError("expected a column of tasks, and a column of numbers for each feature", str(path), first)
    if twice := next((name for name in sheet.names if sheet.names.count(name) > 1), None):
        raise InputError(f"two features are named {twice!r}", str(path), first)
    if ignored := [titles[index] for index in columns if index not in set(numeric)]:
        sheet.notes.append(f"{path}: these columns are not taken for features: {', '.join(ignored)}.")
    for key, (at, cells) in zip(keys, body, strict=True):
        values = [_number(lines, cells[index], at, index) for index in numeric]
        if not key[0]:
            raise InputError("the task is empty", str(path), at)
        if repr(sheet.values.setdefault(key, values)) != repr(values):
            raise InputError(f"{key[0]} has other features on an earlier line", str(path), at)
    return sheet


def _is_used(index: int, titles: list[str], body: list[Line]) -> bool:
    return bool(titles[index]) or any(cells[index] for _, cells in body)


def _is_numeric(cells: Iterable[str]) -> bool:
    filled = [text for text in cells if not is_absent(text)]
    numbers = sum(text.lstrip("+-.,")[:1].isdigit() or text.lower() in ("true", "false") for text in filled)
    return 2 * numbers > len(filled)


def _number(lines: Lines, text: str, at: int, index: int) -> float:
    if lines.delimiter != "," and _THOUSANDS.fullmatch(text) and lines.has_commas:
        text = text.replace(".", "")
    try:
        value = float(text)
    except ValueError:
        if text.lower() in ("true", "false") or is_absent(text):
            return {"true": 1.0, "false": 0.0}.get(text.lower(), math.nan)
        try:
            value = (lines.number(text.removeprefix("-"), "cpu_time") or 0.0) * (-1 if text[0] == "-" else 1)
        except BadCell as error:
            cause = str(error) if "thousands" in str(error) else f"expected a number, but found {text[:40]!r}"
            raise InputError(cause, lines.file, at, index + 1) from None
    return value if math.isfinite(value) else math.nan


def _scenario(path: Path) -> FeatureSheet:
    """The features of the scenario's default steps, and the cost of those. Repetitions are averaged."""
    steps, provided = _default_steps(path.with_name(aslib.DESCRIPTION))
    names, values = _means(path, provided)
    if not 0 < len(names) <= FEATURE_LIMIT:
        raise InputError(f"expected from 1 to {FEATURE_LIMIT:,} features, but found {len(names):,}", str(path))
    sheet = FeatureSheet(str(path), names, values)
    if os.path.exists(costs := path.with_name(_COSTS)):
        spent = _means(costs, steps)[1]
        sheet.about[COST] = {key: str(sum(one for one in row if not math.isnan(one))) for key, row in spent.items()}
    if os.path.exists(folds := path.with_name(_FOLDS)):
        rows = [row for _, row in aslib.read_arff(folds, ("instance_id", "fold"))]
        first = (row for row in rows if row.get("repetition") == rows[0].get("repetition"))
        sheet.about["fold"] = {(row["instance_id"], ""): row["fold"] for row in first}
    return sheet


def _default_steps(description: Path) -> tuple[set[str] | None, set[str] | None]:
    """The steps with those that they require, and their features. None stands for all."""
    about = parse_yaml(read_text(description, 10_000_000), str(description)) if os.path.exists(description) else None
    steps, wanted = (about.get(key) if isinstance(about, dict) else None for key in ("feature_steps", "default_steps"))
    if not isinstance(steps, dict) or not wanted:
        return None, None
    parts = {str(name).lower(): step if isinstance(step, dict) else {} for name, step in steps.items()}
    pending, chosen = _words(wanted), set()
    while pending:
        if (name := pending.pop()) not in chosen and name in parts:
            chosen.add(name)
            pending |= _words(parts[name].get("requires"))
    # A feature that several steps provide needs them all.
    others = {name for step in parts.keys() - chosen for name in _words(parts[step].get("provides"))}
    features = {name for step in chosen for name in _words(parts[step].get("provides"))} - others
    return (chosen, features) if features else (None, None)


def _words(found: object) -> set[str]:
    return {str(word).lower() for word in (found if isinstance(found, list) else [found] if found else [])}


def _means(path: Path, wanted: set[str] | None) -> tuple[list[str], dict[Key, list[float]]]:
    names: list[str] = []
    rows: dict[Key, list[list[float]]] = defaultdict(list)
    for at, row in aslib.read_arff(path, ("instance_id",)):
        names = names or [n for n in row if n not in ("instance_id", "repetition") and (not wanted or n in wanted)]
        try:
            rows[row["instance_id"], ""].append([math.nan if is_absent(row[n]) else float(row[n]) for n in names])
        except ValueError as error:
            raise InputError(f"expected a number, but found{str(error).partition(':')[2]}", str(path), at) from None
    known = {key: [list(filter(math.isfinite, one)) for one in zip(*own, strict=True)] for key, own in rows.items()}
    return names, {key: [sum(one) / len(one) if one else math.nan for one in own] for key, own in known.items()}
