"""Writing a table to files. A file that is there is replaced only if it is of the same kind, and no source."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from verijury.bench.formats.benchexec_export import as_benchexec, is_own_export
from verijury.bench.formats.csv_export import as_csv, is_own_csv
from verijury.bench.relations import summarize
from verijury.bench.summary import Json
from verijury.bench.table import Table
from verijury.core.errors import UsageError
from verijury.files.write import write_file
from verijury.report.results.page import as_page, is_own_page
from verijury.report.results.plots import PLOT_FORMATS, as_plots, is_own_plot

Place = str | os.PathLike[str]


def save_page(table: Table, path: Place, *, comparison: Json | None = None, title: str | None = None) -> None:
    """One HTML file that works offline. `comparison` is from `compare`."""
    _save(table, [(Path(path), as_page(table, comparison, title))], "a report of Verijury", is_own_page)


def save_csv(table: Table, path: Place) -> None:
    _save(table, [(Path(path), as_csv(table))], "a table that Verijury wrote", is_own_csv)


def save_benchexec(table: Table, folder: Place) -> list[Path]:
    """A result file for each verifier and repetition, with its logs."""
    files = ((Path(folder, name), content) for name, content in as_benchexec(table))
    return _save(table, files, "a result file that Verijury wrote", is_own_export)


def save_plots(table: Table, folder: Place, *, format: str = "svg", scatter: Sequence[str] = ()) -> list[Path]:
    """Each of `scatter` names two verifiers, as `A,B`. The default is the best two."""
    if format not in PLOT_FORMATS:
        raise UsageError(f"the format of plots must be {' or '.join(PLOT_FORMATS)}, not {format!r}")
    pairs = [table.names_in(pair) for pair in scatter]
    if any(len(pair) != 2 for pair in pairs):
        raise UsageError("a scatter plot is of two verifiers, written A,B")
    files = [(Path(folder, name), content) for name, content in as_plots(table, summarize(table), pairs, format)]
    if not files:
        raise UsageError("there is nothing to plot, as the table has no solved task with a time")
    return _save(table, files, "a plot that Verijury wrote", is_own_plot)


def _save(table: Table, files: Iterable[tuple[Path, bytes]], kind: str, is_own: Callable[[bytes], bool]) -> list[Path]:
    sources = set(map(os.path.realpath, table.sources))
    written = []
    for path, content in files:
        if os.path.realpath(path) in sources:
            raise UsageError(f"{path} is a source of this report; choose another name")
        write_file(path, content, kind, is_own)
        written.append(path)
    return written
