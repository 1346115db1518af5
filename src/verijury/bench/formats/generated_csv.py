"""The CSV of BenchExec's table-generator: three header lines, then a group of columns for each run set."""

from typing import NamedTuple

from verijury.bench.formats.cells import UNITS, is_absent, judged, status
from verijury.bench.formats.delimited import TOP, Grid, Line, fit_to_header
from verijury.bench.formats.numerals import Numerals
from verijury.bench.formats.titles import Field, title
from verijury.bench.rows import Setup, Sheet

#: BenchExec's names for what it measures, with the fields of `Row`.
MEASURES = {
    "cputime": "cpu_time", "walltime": "wall_time", "memory": "memory", "memusage": "memory", "cpuenergy": "energy",
}  # fmt: skip


class Header(NamedTuple):
    tools: Line
    run_sets: Line
    titles: Line


class _RunSet(NamedTuple):
    setup: Setup
    #: By BenchExec's names for the columns.
    fields: dict[str, Field]


def generated_header(lines: list[Line]) -> Header | None:
    top = lines[:TOP]
    for header in map(Header, top, top[1:], top[2:]):
        if title(header.tools.cells[0]).name == "tool" and title(header.run_sets.cells[0]).name == "runset":
            return header
    return None


def read_generated(lines: list[Line], header: Header, file: str) -> Sheet:
    grid = Grid(file, header.titles, [line for line in lines if line.number > header.titles.number and line.cells[0]])
    run_sets = _run_sets(header, file)
    if not run_sets or not all("status" in run_set.fields for run_set in run_sets):
        raise grid.error("expected a column `status` for each run set", grid.header)
    fit_to_header(grid)
    # After the task's name come those of its property, expected verdict and run set that differ between lines.
    of_tasks = range(1, min(field.column for field in run_sets[0].fields.values()))
    label_column = next((column for column in of_tasks if _has_only_verdicts(grid.cells(column))), None)
    measured = [field.column for _, fields in run_sets for name, field in fields.items() if name in MEASURES]
    numerals = Numerals(grid, measured)
    sheet = Sheet(file)
    for line in grid.body:
        task = line.cells[0]
        property_name = " ".join(filter(None, (line.cells[column] for column in of_tasks if column != label_column)))
        expected = "" if label_column is None else line.cells[label_column]
        for setup, fields in run_sets:
            run = {name: line.cells[field.column] for name, field in fields.items()}
            if is_absent(run["status"]):
                continue
            row = judged(task, property_name, setup, run["status"], expected, run.get("category", ""))
            row.host = run.get("host") or None
            for name, resource in MEASURES.items():
                if name in fields:
                    setattr(row, resource, numerals.quantity(line, fields[name], UNITS[resource]))
            sheet.rows.append(row)
    if label_column is None and not any("category" in run_set.fields for run_set in run_sets):
        sheet.notes.append(f"{file} has neither expected verdicts nor a column `category`, so no answer is checked.")
    return sheet


def _run_sets(header: Header, file: str) -> list[_RunSet]:
    """A run set begins where the tool or its name changes, or where a title comes again."""
    padding = [""] * len(header.titles.cells)
    owners = list(zip(header.tools.cells + padding, header.run_sets.cells + padding, strict=False))
    run_sets: list[_RunSet] = []
    for column, (name, unit) in enumerate(map(title, header.titles.cells)):
        if column == 0 or not name:
            continue
        if not run_sets or owners[column] != owners[column - 1] or name in run_sets[-1].fields:
            tool, run_set = owners[column]
            run_sets.append(_RunSet(Setup(run_set or tool, tool, source=file), {}))
        run_sets[-1].fields[name] = Field(column, unit)
    return run_sets


def _has_only_verdicts(cells: list[str]) -> bool:
    return any(cells) and all(status(text).is_verdict for text in cells if text)
