"""CSV files with the features or the families of tasks."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from verijury.bench.feature_sheet import FEATURE_LIMIT, FeatureSheet, TaskKey
from verijury.bench.formats.cells import SECONDS, SIZE_LIMIT, is_absent
from verijury.bench.formats.delimited import Grid, Line, from_cell, grid_of, read_lines
from verijury.bench.formats.numerals import Numerals
from verijury.bench.formats.titles import TITLES, Field, fields_of, title
from verijury.files.read import read_raw

#: Columns that are about a task, and no features of it.
_ABOUT_THE_TASK = {"property", "family", "fold", "featurecost", "featureset", "split", "solvable"}
#: What a task is expected to be, or turned out to be, may not help to decide it.
_OUTCOMES = {*TITLES["expected"].split(), *TITLES["verdict"].split(), "cputime", "walltime", "runtime"}
_TRUTH_VALUES = {"true": 1.0, "false": 0.0}


def read_families(path: Path) -> FeatureSheet:
    """A sheet with only `families`, from any table that has a column `family`."""
    grid = _grid(path)
    return FeatureSheet(grid.file, families=_texts(grid, "family"), notes=grid.notes)


def read_features(path: Path, barred: Sequence[str] = ()) -> FeatureSheet:
    """The titles in `barred` are no features."""
    grid = _grid(path)
    columns = _feature_columns(grid, barred)
    sheet = FeatureSheet(grid.file, [from_cell(grid.titles[column]) for column in columns], notes=grid.notes)
    if twice := [name for name, count in Counter(sheet.names).items() if count > 1]:
        raise grid.error(f"two features are named {twice[0]!r}; rename or remove one", grid.header)
    cost = _field(grid, "featurecost")
    numerals = Numerals(grid, [*columns, cost.column] if cost else columns)
    for key, line in zip(_keys(grid), grid.body, strict=True):
        values = [_value(grid, numerals, line, column) for column in columns]
        # An unknown value is always the one object `math.nan`, so lists with it can be equal.
        if sheet.values.setdefault(key, values) != values:
            raise grid.error(f"{key.task} has other features on an earlier line; remove one of the two", line)
        if cost:
            sheet.costs[key] = numerals.quantity(line, cost, SECONDS) or 0.0
    sheet.families = _texts(grid, "family")
    sheet.folds = _texts(grid, "fold")
    if kind := _field(grid, "featureset"):
        sheet.kinds = set(grid.cells(kind.column))
    return sheet


def _grid(path: Path) -> Grid:
    lines = read_lines(read_raw(path, SIZE_LIMIT), str(path))
    return grid_of(lines, str(path), expected="a line of titles, and one for each task")


def _field(grid: Grid, name: str) -> Field | None:
    for column, heading in enumerate(map(title, grid.titles)):
        if heading.name == name:
            return Field(column, heading.unit)
    return None


def _keys(grid: Grid) -> list[TaskKey]:
    tasks = map(from_cell, grid.cells(grid.task_column))
    if properties := fields_of(grid.titles).get("property"):
        return list(map(TaskKey, tasks, grid.cells(properties.column)))
    return list(map(TaskKey, tasks))


def _texts(grid: Grid, name: str) -> dict[TaskKey, str]:
    """What the column with this title says of each task. It may have several lines for a task."""
    texts: dict[TaskKey, str] = {}
    if field := _field(grid, name):
        disputed = []
        for key, text in zip(_keys(grid), grid.cells(field.column), strict=True):
            if text and texts.setdefault(key, text) != text:
                disputed.append(key.task)
        if disputed:
            grid.note(f"tasks such as {disputed[0]} have more than one `{name}`, and the first holds")
    return texts


def _feature_columns(grid: Grid, barred: Sequence[str]) -> list[int]:
    candidates = {
        column: text
        for column, text in enumerate(grid.titles)
        if text and column != grid.task_column and title(text).name not in _ABOUT_THE_TASK
    }
    if len(candidates) > FEATURE_LIMIT:
        raise grid.error(f"{len(candidates):,} features are over the limit of {FEATURE_LIMIT:,}", grid.header)
    columns, ignored = [], []
    for column, text in candidates.items():
        if text not in barred and title(text).name not in _OUTCOMES and _is_mostly_numbers(grid.cells(column)):
            columns.append(column)
        else:
            ignored.append(text)
    if not columns:
        raise grid.error("expected a column of tasks, and a column of numbers for each feature", grid.header)
    if ignored:
        grid.note(f"these columns are not taken for features: {', '.join(ignored)}")
    return columns


def _is_mostly_numbers(cells: list[str]) -> bool:
    filled = [text for text in cells if not is_absent(text)]
    numbers = [text for text in filled if text.lstrip("+-.,")[:1].isdigit() or text.lower() in _TRUTH_VALUES]
    return 2 * len(numbers) > len(filled)


def _value(grid: Grid, numerals: Numerals, line: Line, column: int) -> float:
    text = numerals.plain(line, column)
    try:
        value = float(text)
    except ValueError:
        if text.lower() not in _TRUTH_VALUES and not is_absent(text):
            cause = f"expected a number, but found {line.cells[column][:40]!r}"
            raise grid.error(f"{cause}; write it as in -1.5, or leave the cell empty", line, column) from None
        return _TRUTH_VALUES.get(text.lower(), math.nan)
    return value if math.isfinite(value) else math.nan
