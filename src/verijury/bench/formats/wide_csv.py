"""CSV with a line for each task, and a column for each verifier."""

import re
from collections import Counter
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from verijury.bench.formats import cells
from verijury.bench.formats.cells import SECONDS, BadCell, is_absent, judged, status, yes_or_no
from verijury.bench.formats.delimited import Grid, from_cell
from verijury.bench.formats.numerals import Numerals, readings
from verijury.bench.formats.titles import Field, fields_of, title
from verijury.bench.rows import TIMEOUT, Row, Setup, Sheet

#: Columns that say something about the task, in words that a result could have.
_ABOUT_THE_TASK = re.compile(r"solvable|split|fold|family|group|size|lines|loc|year|index|id|nr?|vbs|unnamed\d*|")
#: `X_time`, `X seconds` and `time X` have the times of the verifier X.
_TIME_OF = re.compile(r"(.+?)(?:cpu)?(?:time|seconds)|(?:cpu)?time(.+)")


class _Kind(Enum):
    """What the cells of a verifier's column are."""

    #: 1 and 0, for solved or not.
    FLAGS = "flags"
    #: The CPU time of a solved task, and a status for any other.
    TIMES = "times"
    STATUSES = "statuses"


class _Verifier(NamedTuple):
    column: int
    kind: _Kind
    #: The other column that has its times, if there is one.
    time_column: int | None


def read_wide(grid: Grid) -> Sheet:
    verifiers = _verifiers(grid)
    timed = [verifier.column for verifier in verifiers if verifier.kind is _Kind.TIMES]
    time_columns = [verifier.time_column for verifier in verifiers if verifier.time_column is not None]
    numerals = Numerals(grid, timed + time_columns)
    rows = [row for verifier in verifiers for row in _rows(grid, verifier, numerals)]
    worded = [verifier.column for verifier in verifiers if verifier.kind is not _Kind.FLAGS]
    words = (text for column in worded for text in grid.cells(column) if not _begins_as_number(text))
    if note := cells.unknown_statuses(words):
        grid.note(note)
    return Sheet(grid.file, rows, grid.notes, has_bare_times=bool(timed))


def _verifiers(grid: Grid) -> list[_Verifier]:
    fields = fields_of(grid.titles)
    of_tasks = {grid.task_column} | {fields[name].column for name in ("expected", "property") if name in fields}
    others = {column: title(text).name for column, text in enumerate(grid.titles) if text and column not in of_tasks}
    by_name = {name: column for column, name in others.items() if not _ABOUT_THE_TASK.fullmatch(name)}
    time_columns = {}
    for name, column in by_name.items():
        if (parts := _TIME_OF.fullmatch(name)) and (owner := parts[1] or parts[2]) in by_name:
            time_columns[by_name[owner]] = column
    kinds = {}
    for column, name in others.items():
        if name in by_name and column not in time_columns.values() and (kind := _kind(grid.cells(column))):
            kinds[column] = kind
    if not kinds:
        expected = "expected the columns task, verifier and verdict, or a column of results for each verifier"
        raise grid.error(expected, grid.header)
    if ignored := [column for column in others if column not in kinds and column not in time_columns.values()]:
        grid.note(f"these columns are not taken for verifiers: {', '.join(grid.titles[column] for column in ignored)}")
    _settle_flags_and_times(grid, kinds)
    return [_Verifier(column, kind, time_columns.get(column)) for column, kind in kinds.items()]


def _begins_as_number(text: str) -> bool:
    return text.lstrip(">+-. ")[:1].isdigit()


def _is_seconds(text: str) -> bool:
    try:
        return any(cells.quantity(number.lstrip("> "), SECONDS) is not None for number in readings(text).values())
    except BadCell:
        return False


def _kind(column: list[str]) -> _Kind | None:
    """None unless most of the filled cells are results."""
    filled = Counter(text for text in column if not is_absent(text))
    if filled and all(yes_or_no(text) is not None and not status(text).is_verdict for text in filled):
        return _Kind.FLAGS
    numbers = [text for text in filled if _begins_as_number(text)]
    times = sum(filled[text] for text in numbers if _is_seconds(text))
    statuses = sum(count for text, count in filled.items() if not _begins_as_number(text) and status(text).is_known)
    if 2 * (times + statuses) <= filled.total():
        return None
    answers = set(map(yes_or_no, numbers))
    if False in answers and None not in answers:
        # Such as 1, 0 and `timeout`.
        return _Kind.FLAGS
    return _Kind.TIMES if times else _Kind.STATUSES


def _settle_flags_and_times(grid: Grid, kinds: dict[int, _Kind]) -> None:
    """Beside a column of times, a 1 is a second. A 0 is either a failure or no time at all, so it is refused."""
    timed = [column for column, kind in kinds.items() if kind is _Kind.TIMES]
    for column, kind in kinds.items():
        if timed and kind is _Kind.FLAGS:
            if False in map(yes_or_no, grid.cells(column)):
                cause = f"`{grid.titles[column]}` has 1 and 0, but `{grid.titles[timed[0]]}` has other numbers"
                raise grid.error(f"{cause}; remove the columns that are not results", grid.header, timed[0])
            kinds[column] = _Kind.TIMES


def _rows(grid: Grid, verifier: _Verifier, numerals: Numerals) -> Iterator[Row]:
    name, unit = grid.titles[verifier.column], ""
    # Other words in brackets are part of the name, as in `cbmc (new)`.
    if verifier.time_column is not None:
        if title(grid.titles[verifier.time_column]).unit in SECONDS:
            unit = title(grid.titles[verifier.time_column]).unit
    elif verifier.kind is _Kind.TIMES and title(name).unit and title(name).unit in SECONDS:
        unit = title(name).unit
        name = name[: -len(f"({unit})")].strip()
    setup = Setup(from_cell(name), source=grid.file)
    fields = fields_of(grid.titles)
    for line in grid.body:
        answer, seconds = line.cells[verifier.column], None
        if answer.startswith(">"):
            setup.cpu_limit = numerals.quantity(line, Field(verifier.column, unit), SECONDS, prefix=">")
            answer = TIMEOUT
        elif answer.lower() in ("inf", "+inf", "infinity"):
            answer = TIMEOUT
        elif is_absent(answer):
            continue
        elif verifier.kind is _Kind.FLAGS:
            answer = cells.flag_as_status(answer)
        elif _begins_as_number(answer):
            seconds = numerals.quantity(line, Field(verifier.column, unit), SECONDS)
            answer = "solved"
        if verifier.time_column is not None:
            seconds = numerals.quantity(line, Field(verifier.time_column, unit), SECONDS)
        property_name = line.cells[fields["property"].column] if "property" in fields else ""
        expected = line.cells[fields["expected"].column] if "expected" in fields else ""
        try:
            row = judged(from_cell(line.cells[grid.task_column]), property_name, setup, answer, expected)
        except BadCell as error:
            raise grid.error(str(error), line, fields["expected"].column) from None
        row.cpu_time = seconds
        yield row
