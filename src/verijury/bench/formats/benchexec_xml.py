"""Reading BenchExec's result files, and the logs beside them."""

import bz2
import os
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from verijury.bench.formats.cells import BYTES, SECONDS, SIZE_LIMIT, UNITS, BadCell, judged, quantity
from verijury.bench.formats.generated_csv import MEASURES
from verijury.bench.logs import ROOM, shortened
from verijury.bench.rows import Row, Setup, Sheet
from verijury.core.errors import InputError
from verijury.core.verdict import Verdict
from verijury.files.xml_text import Element, parse_xml

_LOG_LIMIT = 30_000_000
#: After `BZh` and a digit, a bz2 file has the mark of its first block or, if it is empty, that of its end.
_BZ2_MARKS = (b"1AY&SY", b"\x17rE8P\x90")


def is_bz2(data: bytes) -> bool:
    return data.startswith(b"BZh") and data[4:10] in _BZ2_MARKS


def decompressed(data: bytes, file: str) -> bytes:
    """`bz2.decompress` has no limit on the size."""
    pieces = []
    room = SIZE_LIMIT
    try:
        while data:
            stream = bz2.BZ2Decompressor()
            pieces.append(stream.decompress(data, room + 1))
            room -= len(pieces[-1])
            if room < 0:
                raise InputError(f"unpacked, the file is over the limit of {SIZE_LIMIT:,} bytes", file)
            if not stream.eof:
                raise InputError("the bz2 file is cut off", file)
            data = stream.unused_data
    except (OSError, ValueError):
        raise InputError("the bz2 file is damaged", file) from None
    return b"".join(pieces)


class _Runs:
    """Takes each run from the parser as it ends, so that the tree of a large file is never built."""

    def __init__(self, sheet: Sheet, setup: Setup) -> None:
        self._sheet = sheet
        self._setup = setup
        self._repetitions: Counter[tuple[str, str]] = Counter()
        self.unfinished = 0

    def take(self, run: Element) -> bool:
        if run.tag not in ("run", "sourcefile"):
            return False
        values = {
            column.attributes.get("title", "").lower(): column.attributes.get("value", "") for column in run.children
        }
        if not values.get("status"):
            self.unfinished += 1
            return True
        try:
            self._sheet.rows.append(self._row(run.attributes, values))
        except BadCell as error:
            raise InputError(str(error), self._sheet.path, run.line) from None
        return True

    def _row(self, attributes: Mapping[str, str], values: Mapping[str, str]) -> Row:
        if not (task := attributes.get("name")):
            raise BadCell("a run needs a `name`")
        property_name = attributes.get("properties", "")
        expected = attributes.get("expectedVerdict", "")
        row = judged(task, property_name, self._setup, values["status"], expected, values.get("category", ""))
        for name, resource in MEASURES.items():
            if name in values:
                setattr(row, resource, quantity(values[name], UNITS[resource]))
        self._repetitions[task, row.property_name] += 1
        row.repetition = self._repetitions[task, row.property_name]
        row.host = values.get("host")
        row.confirmed = values.get("confirmed") == "true" and row.verdict is Verdict.FALSE
        row.log = (self._sheet, os.path.basename(attributes.get("logfile", "")) or f"{os.path.basename(task)}.log")
        return row


def read_xml(path: Path, data: bytes) -> Sheet:
    sheet = Sheet(str(path))
    # The root describes the setup, and is at hand only after the runs.
    setup = Setup("", source=sheet.path)
    runs = _Runs(sheet, setup)
    root = parse_xml(data, sheet.path, runs.take)
    if root.tag not in ("result", "test"):
        hint = "; a benchmark definition goes to `verijury bench`" if root.tag == "benchmark" else ""
        raise InputError(f"expected BenchExec's <result>, not <{root.tag[:40]}>{hint}", sheet.path, root.line)
    definition = _run_definition(root.attributes)
    is_export = root.attributes.get("generator", "").startswith("Verijury")
    if is_export and (repetition := re.fullmatch(r"repetition(\d{1,9})", definition)):
        definition = ""
        for row in sheet.rows:
            row.repetition = int(repetition[1])
    _describe(setup, root.attributes, definition, path)
    if len(machines := root.all("systeminfo")) == 1:
        for row in sheet.rows:
            row.host = row.host or machines[0].attributes.get("hostname")
    if "error" in root.attributes:
        sheet.notes.append(f"{path}: BenchExec marked it as incomplete: {root.attributes['error'][:200]}")
    if runs.unfinished:
        sheet.notes.append(f"{path}: {runs.unfinished:,} runs have no result, and are left out.")
    # Logs go by a task's file name alone, so tasks that share one have a log that may be another's.
    runs_per_log = Counter(key for _, key in filter(None, (row.log for row in sheet.rows)))
    prefix = f"{definition}." if definition else ""
    sheet.read_logs = lambda keys: _logs(path, prefix, [key for key in keys if runs_per_log[key] == 1])
    return sheet


def _run_definition(attributes: Mapping[str, str]) -> str:
    """The result's `name` is that of the run definition, followed by that of the block of tasks."""
    name, block = attributes.get("name", ""), attributes.get("block")
    return "" if name == block else name.removesuffix(f".{block}")


def _describe(setup: Setup, attributes: Mapping[str, str], definition: str, path: Path) -> None:
    benchmark = attributes.get("benchmarkname") or attributes.get("tool")
    setup.verifier = ".".join(filter(None, (benchmark, definition))) or path.name
    setup.version = f"{attributes.get('tool', '')} {attributes.get('version', '')}".strip()
    settings: dict[str, object] = {"options": attributes.get("options"), "cores": attributes.get("cpuCores")}
    # Old files have limits in forms such as "60 s (soft)", and a report can do without them.
    with suppress(BadCell):
        setup.cpu_limit = quantity(attributes.get("timelimit", ""), SECONDS)
    with suppress(BadCell):
        settings["memory"] = quantity(attributes.get("memlimit", ""), BYTES)
    setup.settings = {key: value for key, value in settings.items() if value}


def _logs(path: Path, prefix: str, keys: list[int | str]) -> dict[int | str, str]:
    """From the folder or the archive that BenchExec names after the result file."""
    folder = path.with_name(path.name.rpartition(".results.")[0] + ".logfiles")
    logs = {}
    if os.path.isdir(folder):
        for key in keys:
            file = folder / os.path.basename(f"{prefix}{key}")
            with suppress(OSError, ValueError):
                if file.is_file() and not file.is_symlink() and file.stat().st_size < _LOG_LIMIT:
                    logs[key] = shortened(file.read_bytes(), ROOM)
    with (
        suppress(OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error),
        zipfile.ZipFile(f"{folder}.zip") as archive,
    ):
        members = {os.path.basename(member.filename): member for member in archive.infolist()}
        for key in keys:
            member = members.get(f"{prefix}{key}")
            if member and member.file_size < _LOG_LIMIT:
                logs[key] = shortened(archive.read(member), ROOM)
    return logs
