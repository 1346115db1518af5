"""From the files and folders that a user names to one table. A file is known by its content."""

import gc
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

from verijury.bench.formats import aslib
from verijury.bench.formats.benchexec_xml import decompressed, is_bz2, read_xml
from verijury.bench.formats.cells import SIZE_LIMIT
from verijury.bench.formats.delimited import TOP, grid_of, read_lines, split_lines
from verijury.bench.formats.generated_csv import generated_header, read_generated
from verijury.bench.formats.long_csv import is_long, read_long
from verijury.bench.formats.stored import read_store
from verijury.bench.formats.titles import fields_of
from verijury.bench.formats.wide_csv import read_wide
from verijury.bench.limits import guess_timeouts, impose_limit
from verijury.bench.rows import Sheet
from verijury.bench.store import MAGIC
from verijury.bench.table import Table
from verijury.core.errors import InputError, UsageError
from verijury.files.read import as_text, read_raw


def read_results(*sources: str | os.PathLike[str], cpu_limit: float | None = None) -> Table:
    """One table from stores, BenchExec's XML and CSV, ASlib scenarios, plain CSV, or folders of those.

    `cpu_limit` is the limit in seconds of the runs whose source states none.
    """
    if not sources:
        raise UsageError("expected at least one source of results")
    if cpu_limit is not None and not 0 < cpu_limit < math.inf:
        raise UsageError(f"the CPU limit must be a number above 0, not {cpu_limit!r}")
    files = {os.path.realpath(file): file for source in sources for file in _files_of(Path(source))}
    if len(sources) == 2 and os.path.realpath(sources[0]) == os.path.realpath(sources[1]):
        raise UsageError(f"{os.fspath(sources[0])} is given twice")
    with _no_collections():
        sheets = [_read(file) for file in files.values()]
        if not any(sheet.rows for sheet in sheets):
            raise InputError("it has no runs", sheets[0].path)
        for sheet in sheets:
            if not sheet.rows:
                sheet.notes.append(f"{sheet.path} has no runs.")
            elif cpu_limit is not None:
                impose_limit(sheet, cpu_limit)
            elif sheet.has_bare_times:
                guess_timeouts(sheet)
        return Table.of(_without_blocks(sheets))


def _without_blocks(sheets: list[Sheet]) -> list[Sheet]:
    """BenchExec writes each run twice: to `A.results.B.xml`, and to `A.results.B.BLOCK.xml` for its block of tasks."""

    def runs(sheet: Sheet) -> set[tuple[object, ...]]:
        return {(row.setup.verifier, row.task, row.status, row.category, row.cpu_time) for row in sheet.rows}

    stems = {sheet: re.sub(r"\.xml(\.bz2)?$", ".", sheet.path) for sheet in sheets if ".results." in sheet.path}

    def is_block(sheet: Sheet) -> bool:
        wholes = [other for other, stem in stems.items() if other is not sheet and stems[sheet].startswith(stem)]
        return any(runs(sheet) < runs(whole) for whole in wholes)

    return [sheet for sheet in sheets if sheet not in stems or not is_block(sheet)]


@contextmanager
def _no_collections() -> Iterator[None]:
    """Rows make no garbage, and looking for it among a million of them takes longer than making them."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _files_of(path: Path) -> list[Path]:
    if not os.path.isdir(path):
        return [path.with_name(aslib.RUNS) if path.name == aslib.DESCRIPTION else path]
    if os.path.exists(path / aslib.RUNS):
        return [path / aslib.RUNS]
    if files := [file for file in sorted(path.glob("*")) if holds_results(file)]:
        return files
    raise InputError("the folder has no store, BenchExec results, ASlib scenario or CSV of verdicts", str(path))


def _start(path: Path) -> bytes:
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(65536)
    return b""


def is_csv(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv")


def holds_results(path: Path) -> bool:
    """A CSV file of nothing but numbers is passed over here, as it may well hold features."""
    start, name = _start(path), path.name.lower()
    if is_csv(path):
        # The start may end inside a cell. What is wrong with a file that has the titles is said when it is read.
        with suppress(InputError):
            top = islice(split_lines(as_text(start), str(path)), TOP)
            return any(fields_of(line.cells).keys() & {"verdict", "expected"} for line in top)
        return False
    return start.startswith(MAGIC) or name.endswith(".xml.bz2") or (name.endswith(".xml") and b"<result" in start)


def _read(path: Path) -> Sheet:
    start, file = _start(path), str(path)
    if start.startswith(MAGIC) or (start and path.suffix.lower() in (".db", ".sqlite", ".sqlite3")):
        return read_store(path)
    if path.suffix.lower() == ".arff":
        return aslib.read_aslib(path)
    data = read_raw(path, SIZE_LIMIT)
    if is_bz2(data):
        data = decompressed(data, file)
    if as_text(data[:4096]).lstrip().startswith("<"):
        return read_xml(path, data)
    lines = read_lines(data, file)
    if header := generated_header(lines):
        return read_generated(lines, header, file)
    grid = grid_of(lines, file, expected="a table of results: a store, BenchExec's XML or CSV, ASlib or CSV")
    return read_long(grid) if is_long(grid) else read_wide(grid)
