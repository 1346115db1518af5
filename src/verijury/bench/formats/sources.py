"""From the files and folders that a user names to one table. A file is known by its content."""

import gc
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

from verijury.bench.formats import aslib
from verijury.bench.formats.benchexec_xml import decompressed, read_xml
from verijury.bench.formats.cells import SIZE_LIMIT
from verijury.bench.formats.delimited import Lines
from verijury.bench.formats.generated_csv import header_of, read_generated
from verijury.bench.formats.plain_csv import read_plain
from verijury.bench.formats.stored import read_store
from verijury.bench.formats.titles import fields_of
from verijury.bench.rows import Sheet
from verijury.bench.store import MAGIC
from verijury.bench.table import Table
from verijury.core.errors import InputError, UsageError
from verijury.files.read import as_text, read_raw


def read_results(*sources: str | os.PathLike[str]) -> Table:
    """One table from stores, BenchExec's XML and CSV, ASlib scenarios, plain CSV, or folders of those."""
    if not sources:
        raise UsageError("expected at least one source of results")
    files = {os.path.realpath(file): file for source in sources for file in files_of(Path(source))}
    if len(sources) == 2 and os.path.realpath(sources[0]) == os.path.realpath(sources[1]):
        raise UsageError(f"{os.fspath(sources[0])} is given twice")
    with _no_collections():
        sheets = [_read(file) for file in files.values()]
        if not any(sheet.rows for sheet in sheets):
            raise InputError("it has no runs", sheets[0].path)
        for sheet in sheets:
            sheet.notes += [] if sheet.rows else [f"{sheet.path} has no runs."]
        return Table.of(_without_parts(sheets))


def _without_parts(sheets: list[Sheet]) -> list[Sheet]:
    """BenchExec writes each run twice: to the file of its block of tasks, and to that of all blocks."""

    def runs(sheet: Sheet) -> set[tuple[object, ...]]:
        return {(row.setup.verifier, row.task, row.status, row.category, row.cpu_time) for row in sheet.rows}

    stems = {re.sub(r"\.xml(\.bz2)?$", ".", sheet.path): sheet for sheet in sheets if ".results." in sheet.path}
    parts = [
        part
        for name, part in stems.items()
        if any(
            name.startswith(stem) and whole is not part and runs(part) < runs(whole) for stem, whole in stems.items()
        )
    ]
    return [sheet for sheet in sheets if sheet not in parts]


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


def files_of(path: Path) -> list[Path]:
    if path.name == aslib.DESCRIPTION or (os.path.isdir(path) and os.path.exists(path / aslib.RUNS)):
        return [(path if os.path.isdir(path) else path.parent) / aslib.RUNS]
    if not os.path.isdir(path):
        return [path]
    if found := [file for file in sorted(path.glob("*")) if holds_results(file)]:
        return found
    raise InputError("the folder has no store, BenchExec results, ASlib scenario or CSV of verdicts", str(path))


def _start(path: Path) -> bytes:
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(65536)
    return b""


def holds_results(path: Path) -> bool:
    """A CSV file of nothing but numbers is passed over here, as it may well hold features."""
    start, name = _start(path), path.name.lower()
    if name.endswith((".csv", ".tsv")):
        lines = Lines(as_text(start), str(path))
        titles = (fields_of(cells).keys() for _, cells in islice(lines, 5))
        return bool(header_of(lines)) or any(fields & {"verdict", "expected"} for fields in titles)
    return start.startswith(MAGIC) or name.endswith(".xml.bz2") or (name.endswith(".xml") and b"<result" in start)


def _read(path: Path) -> Sheet:
    start = _start(path)
    if start.startswith(MAGIC) or (start and path.suffix.lower() in (".db", ".sqlite", ".sqlite3")):
        return read_store(path)
    if path.suffix.lower() == ".arff":
        return aslib.read_aslib(path)
    data = read_raw(path, SIZE_LIMIT)
    if data.startswith(b"BZh") and data[4:10] in (b"1AY&SY", b"\x17rE8P\x90"):
        data = decompressed(data, str(path))
    beginning = as_text(data[:4096])
    if "\0" in beginning:
        raise InputError("expected a store, XML or CSV, but it is another kind of file, or damaged", str(path))
    if beginning.lstrip().startswith("<"):
        return read_xml(path, data)
    lines = Lines(as_text(data), str(path))
    return read_generated(lines, header) if (header := header_of(lines)) else read_plain(lines)
