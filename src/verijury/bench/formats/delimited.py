"""The one reader of CSV rows, for results, features and families. It tells the header and the tasks from the rest."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from verijury.bench.formats.cells import status
from verijury.bench.formats.titles import fields_of
from verijury.core.errors import InputError
from verijury.files.read import as_text, exact_text

#: The header is among so many lines at the top of a file.
TOP = 20
_DELIMITERS = ",;\t|"
_ANY_DELIMITER = re.compile(f"[{_DELIMITERS}]")
#: A text in quotes, with any spaces between it and the end of its cell.
_QUOTED = re.compile(rf'("[^"]*")(?: +(?![^{_DELIMITERS}\n]))?')
_TOTAL = re.compile(r"(grand |sub)?totals?:?( \(.*\))?", re.IGNORECASE)
#: These may also be names of tasks, so they stand for a summary only at the end of a table.
_STATISTIC = re.compile(r"(sum|mean|average|median|solved|count):?", re.IGNORECASE)


class Line(NamedTuple):
    """The cells have no spaces around them."""

    number: int
    cells: list[str]


@dataclass
class Grid:
    """A table of a CSV file. Each line of its body has a cell for each title."""

    file: str
    header: Line
    body: list[Line]
    task_column: int = 0
    notes: list[str] = field(default_factory=list)

    @property
    def titles(self) -> list[str]:
        return self.header.cells

    def cells(self, column: int) -> list[str]:
        return [line.cells[column] for line in self.body]

    def note(self, text: str) -> None:
        self.notes.append(f"{self.file}: {text}.")

    def error(self, cause: str, line: Line, column: int | None = None) -> InputError:
        return InputError(cause, self.file, line.number, None if column is None else column + 1)


def read_lines(data: bytes, file: str) -> list[Line]:
    if "\0" in as_text(data[:4096]):
        raise InputError("it is another kind of file, or damaged; save a spreadsheet as CSV in UTF-8", file)
    return list(split_lines(exact_text(data, file), file))


def split_lines(text: str, file: str) -> Iterator[Line]:
    """Empty rows are left out."""
    # A reader that is not strict takes the rest of the file for one cell if a quote is never closed.
    # A strict one refuses spaces after a closing quote, which people type to line up their columns.
    if '" ' in text:
        text = _QUOTED.sub(r"\1", text)
    reader = csv.reader(io.StringIO(text), delimiter=_delimiter(text), skipinitialspace=True, strict=True)
    number = 1
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield Line(number, cells)
            number = reader.line_num + 1
    except csv.Error as error:
        advice = 'a cell in quotes must end with one, and has "" for each quote inside it'
        raise InputError(f"not valid CSV: {error}; {advice}", file, number) from None


def _delimiter(text: str) -> str:
    """The sniffer sees only the line with the most known titles, as it refuses lines of different widths."""
    top = islice(filter(_ANY_DELIMITER.search, io.StringIO(text)), TOP)
    # The sniffer's patterns backtrack, so it gets no more of a line than it needs.
    starts = [line[:1000] for line in top if _ANY_DELIMITER.search(line[:1000])]
    header = max(starts, key=lambda line: len(fields_of(_ANY_DELIMITER.split(line))), default=",")
    sniffer = csv.Sniffer()
    # A title may have any delimiter in it but a tab. Of the others, the sniffer then takes the commonest.
    sniffer.preferred = ["\t"]
    return sniffer.sniff(header, _DELIMITERS).delimiter


def grid_of(lines: list[Line], file: str, expected: str) -> Grid:
    """Without the rows above the header, remarks and summaries. `expected` is for a file without a table."""
    header = _header(lines[:TOP])
    if header is None:
        raise InputError(f"expected {expected}", file, 1)
    below = lines[lines.index(header) + 1 :]
    # Files that were joined have their header again.
    grid = Grid(file, header, [line for line in below if line.cells != header.cells and not _is_remark(line)])
    _find_tasks(grid)
    _drop_summaries(grid)
    fit_to_header(grid)
    for line in grid.body:
        if not line.cells[grid.task_column]:
            advice = "name it or remove the line. A unit goes in the title, as in `time (s)`"
            raise grid.error(f"the task is empty beside {_filled(line)[0][:40]!r}; {advice}", line)
    return grid


def _filled(line: Line) -> list[str]:
    return [cell for cell in line.cells if cell]


def _is_remark(line: Line) -> bool:
    first = line.cells[0]
    return first.startswith("#") and (first.startswith("# ") or len(_filled(line)) == 1)


def _header(top: list[Line]) -> Line | None:
    """The first line with a title for the tasks, or else the first that is as wide as the table."""
    # The first title may be empty, as pandas leaves that of its index.
    candidates = [line for line in top if any(line.cells[1:])]
    if titled := [line for line in candidates if "task" in fields_of(line.cells)]:
        # A pair such as `Benchmark,SV-COMP` may stand above the header.
        longer_than_a_pair = [line for line in titled if len(_filled(line)) > 2]
        return (longer_than_a_pair or titled)[0]
    widest = max((len(_filled(line)) for line in candidates), default=0)
    return next((line for line in candidates if len(_filled(line)) >= widest - 1), None)


def _find_tasks(grid: Grid) -> None:
    if titled := fields_of(grid.titles).get("task"):
        grid.task_column = titled.column
        return
    grid.task_column = min(line.cells.index(_filled(line)[0]) for line in (grid.header, *grid.body))
    guess = f"line {grid.header.number} is taken for the header, and column {grid.task_column + 1} for the tasks"
    grid.note(f"no title says `task`, so {guess}")


def _drop_summaries(grid: Grid) -> None:
    kept: list[Line] = []
    for line in reversed(grid.body):
        has_task = grid.task_column < len(line.cells) and line.cells[grid.task_column]
        name = line.cells[grid.task_column] if has_task else _filled(line)[0]
        is_named_so = _TOTAL.fullmatch(name) or (not kept and _STATISTIC.fullmatch(name))
        if is_named_so and not any(status(cell).is_verdict for cell in line.cells):
            grid.note(f"line {line.number} is taken for a summary, and left out; if {name!r} is a task, rename it")
        else:
            kept.append(line)
    grid.body = kept[::-1]


def fit_to_header(grid: Grid) -> None:
    """A line may lack the empty cells at its end. The last may not lack more than the others do."""
    width = len(grid.titles)
    if len(grid.body) > 1:
        *others, last = grid.body
        titled = max(column for column, text in enumerate(grid.titles) if text) + 1
        if len(last.cells) < min(titled, *(len(line.cells) for line in others)):
            cause = f"the last line ends after {last.cells[-1][:40]!r}, so the file seems to be cut off"
            raise grid.error(f"{cause}; complete the line or remove it", last)
    for line in grid.body:
        if extra := "".join(line.cells[width:]):
            cause = f"expected {width} cells as in the header, but {extra[:40]!r} comes after them"
            raise grid.error(f"{cause}; a cell that has the delimiter in it needs quotes", line)
        line.cells.extend([""] * (width - len(line.cells)))


def as_cell(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    return f"'{text}" if re.match(r"'*\s*[=+\-@]|'*[\t\r]", text) else text


def from_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and as_cell(text[1:]) == text else text
