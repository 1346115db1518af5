"""Writing a table as BenchExec's result files: one for each verifier and repetition, with an archive of logs."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from verijury.bench.formats.cells import UNNAMED
from verijury.bench.logs import logs_of
from verijury.bench.rows import ERROR, OUT_OF_MEMORY, TIMEOUT, Category, Row, Setup
from verijury.bench.table import Table
from verijury.core.verdict import Reason, Verdict
from verijury.core.version import __version__

_DOCTYPE = (
    b'<?xml version="1.0" encoding="utf-8"?>\n'
    b'<!DOCTYPE result PUBLIC "+//IDN sosy-lab.org//DTD BenchExec result 3.0//EN"'
    b' "https://www.sosy-lab.org/benchexec/result-3.0.dtd">\n'
)
#: XML has no way to write these characters.
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_FAILURES = {TIMEOUT: "TIMEOUT", OUT_OF_MEMORY: "OUT OF MEMORY", ERROR: "ERROR", Reason.CRASH.value: "ERROR (crash)"}


def as_benchexec(table: Table) -> Iterator[tuple[str, bytes]]:
    """The files, by name."""
    stems: set[str] = set()
    for (name, repetition), rows in _by_repetition(table).items():
        stem = _file_stem(name, repetition)
        # Some file systems take two names that differ in case for one.
        while stem.lower() in stems:
            stem += "_"
        stems.add(stem.lower())
        logs = logs_of(rows)
        log_files = {row: f"{stem}.logfiles/{number}.log" for number, row in enumerate(rows, 1) if row in logs}
        root = _result(name, repetition, rows[0].setup)
        for row in rows:
            root.append(_run(row, log_files.get(row)))
        indent(root)
        yield f"{stem}.results.xml", _DOCTYPE + tostring(root, encoding="unicode").encode() + b"\n"
        if logs:
            yield f"{stem}.logfiles.zip", _zipped({log_files[row]: text for row, text in logs.items()})


def _by_repetition(table: Table) -> dict[tuple[str, int], list[Row]]:
    """By a column's name and N, the Nth runs of its tasks. A result file may have each task only once."""
    groups: dict[tuple[str, int], list[Row]] = defaultdict(list)
    counts: dict[tuple[str, str], int] = defaultdict(int)
    for row in sorted(table.rows, key=lambda row: (row.repetition, row.task)):
        counts[row.setup.name, row.task] += 1
        groups[row.setup.name, counts[row.setup.name, row.task]].append(row)
    return groups


def _file_stem(name: str, repetition: int) -> str:
    stem = re.sub(r"[^\w+-]+", "_", name, flags=re.ASCII).strip("_-")[:100] or "verifier"
    return f"{stem}.{repetition}" if repetition > 1 else stem


def _zipped(files: Mapping[str, str]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def is_own_export(start: bytes) -> bool:
    is_own_archive = start.startswith(b"PK") and bool(re.search(rb"logfiles/\d+\.log", start))
    return is_own_archive or b'generator="Verijury ' in start


def _result(name: str, repetition: int, setup: Setup) -> Element:
    now = datetime.now().astimezone()
    memory = setup.settings.get("memory")
    attributes = {
        "generator": f"Verijury {__version__}",
        "benchmarkname": name,
        "name": f"repetition{repetition}" if repetition > 1 else None,
        "tool": setup.verifier,
        "toolmodule": "verijury.benchexec_tool",
        "version": setup.version.removeprefix(f"{setup.verifier} "),
        "date": now.strftime("%Y-%m-%d %H:%M:%S %Z"),
        "starttime": now.isoformat(),
        "timelimit": f"{setup.cpu_limit:g}s" if setup.cpu_limit else None,
        "memlimit": f"{round(memory)}B" if isinstance(memory, int | float) else None,
        "cpuCores": setup.settings.get("cores"),
        "options": setup.settings.get("options"),
    }
    root = _element("result", attributes)
    columns = SubElement(root, "columns")
    for title in ("status", "category", "cputime", "walltime"):
        SubElement(columns, "column", title=title)
    machine = SubElement(root, "systeminfo")
    SubElement(machine, "os", name="unknown")
    SubElement(machine, "cpu", cores="unknown", model="unknown")
    SubElement(machine, "ram", size="unknown")
    SubElement(machine, "environment")
    return root


def _run(row: Row, log_file: str | None) -> Element:
    attributes = {
        "name": row.bare_task,
        "files": f"[{row.bare_task}]",
        "properties": row.property_name or UNNAMED,
        "propertyFile": f"{row.property_name or UNNAMED}.prp",
        "expectedVerdict": row.expected.value if row.expected else None,
        "logfile": log_file,
    }
    run = _element("run", attributes)
    status = _status(row)
    values = {
        "status": status,
        "category": _category(row, status),
        "host": row.host,
        "cpuenergy": None if row.energy is None else f"{row.energy:f}J",
        "cputime": None if row.cpu_time is None else f"{row.cpu_time:.9f}s",
        "walltime": None if row.wall_time is None else f"{row.wall_time:.9f}s",
        "memory": None if row.memory is None else f"{row.memory:.0f}B",
    }
    for title, value in values.items():
        if value is not None:
            run.append(_element("column", {"title": title, "value": value}))
    if row.confirmed:
        SubElement(run, "column", title="confirmed", value="true", hidden="true")
    return run


def _status(row: Row) -> str:
    if row.answered:
        is_reached = row.verdict is Verdict.FALSE and row.property_name == "unreach-call"
        return "false(unreach-call)" if is_reached else row.outcome
    if row.verdict is Verdict.CONFLICT:
        return "unknown (conflict)"
    if not row.reason:
        return "unknown"
    return _FAILURES.get(row.reason, f"unknown ({row.reason})")


def _category(row: Row, status: str) -> str:
    if not row.answered:
        return "unknown" if status.startswith("unknown") else "error"
    return "missing" if row.category is Category.UNCHECKED else row.category.value


def _element(tag: str, attributes: Mapping[str, object]) -> Element:
    """An attribute that is None is left out."""
    return Element(tag, {key: _escaped(str(value)) for key, value in attributes.items() if value is not None})


def _escaped(text: str) -> str:
    return _NOT_IN_XML.sub(lambda character: ascii(character[0])[1:-1], text)
