"""Writing a table as long CSV."""

import csv
import io
import json

from verijury.bench.formats.delimited import as_cell
from verijury.bench.table import Table

_TITLES = (
    "task,property,verifier,repetition,expected,verdict,category,reason,confirmed,"
    "cpu_time,wall_time,memory,energy,cpu_limit,version,settings,host,detail,column"
)


def as_csv(table: Table) -> bytes:
    """A line for each run, which `read_long` reads back to the same table."""
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(_TITLES.split(","))
    versions = {setup: as_cell(setup.version) for setup in table.setups.values()}
    settings = {setup: json.dumps(setup.settings) if setup.settings else "" for setup in table.setups.values()}
    for row in table.rows:
        writer.writerow(
            (
                as_cell(row.bare_task),
                as_cell(row.property_name),
                as_cell(row.setup.verifier),
                row.repetition,
                row.expected.value if row.expected else "",
                row.verdict.value if row.verdict else "solved",
                row.category.value,
                as_cell(row.reason or ""),
                str(row.confirmed).lower(),
                row.cpu_time,
                row.wall_time,
                None if row.memory is None else round(row.memory),
                row.energy,
                row.setup.cpu_limit,
                versions[row.setup],
                settings[row.setup],
                as_cell(row.host or ""),
                as_cell(row.detail or ""),
                as_cell(row.setup.name),
            )
        )
    return out.getvalue().encode(errors="backslashreplace")


def is_own_csv(start: bytes) -> bool:
    return start.startswith(b"task,property,verifier,repetition")
