"""CSV with a line for each run."""

import json
import math
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from verijury.bench.formats import cells
from verijury.bench.formats.cells import SECONDS, UNITS, BadCell, judged, status
from verijury.bench.formats.delimited import Grid, from_cell
from verijury.bench.formats.numerals import Numerals
from verijury.bench.formats.titles import TITLES, Field, fields_of, title
from verijury.bench.rows import TIMEOUT, Row, Setup, Sheet, late_answer
from verijury.core.verdict import Verdict

#: The titles over words such as `true` and `timeout`. Under `solved`, `false` says only that there is no answer.
_STATUS_TITLES = set(TITLES["verdict"].split()) - {"solved"}


def is_long(grid: Grid) -> bool:
    fields = fields_of(grid.titles)
    return "verifier" in fields or ("task" in fields and "verdict" in fields)


def read_long(grid: Grid) -> Sheet:
    fields = fields_of(grid.titles)
    if "task" not in fields:
        raise grid.error("expected a column `task` beside that of the verifier", grid.header)
    if "verdict" not in fields and "category" not in fields:
        raise grid.error("expected a column `verdict` or `status` beside that of the verifier", grid.header)
    statuses = [column for column, text in enumerate(grid.titles) if title(text).name in _STATUS_TITLES]
    # Beside a `result` of true or false, a `status` often says only that the tool ran.
    with_verdicts = [column for column in statuses if any(status(text).is_verdict for text in grid.cells(column))]
    if with_verdicts and fields["verdict"].column not in with_verdicts:
        fields["verdict"] = Field(with_verdicts[0])
    has_statuses = "verdict" in fields and fields["verdict"].column in statuses
    rows = list(_rows(grid, fields, has_statuses=has_statuses))

    used = {field.column for field in fields.values()}
    if unused := [column for column, text in enumerate(grid.titles) if text and column not in used]:
        grid.note(f"these columns are not used: {', '.join(grid.titles[column] for column in unused)}")
        if "repetition" not in fields:
            _check_repetitions(grid, rows, [column for column in unused if column not in statuses])
    if has_statuses and (note := cells.unknown_statuses(grid.cells(fields["verdict"].column))):
        grid.note(note)
    _note_lookalikes(grid, {row.setup.verifier for row in rows})
    return Sheet(grid.file, rows, grid.notes)


def _rows(grid: Grid, fields: dict[str, Field], *, has_statuses: bool) -> Iterator[Row]:
    resources = [resource for resource in UNITS if resource in fields]
    numerals = Numerals(grid, [fields[name].column for name in (*resources, "cpu_limit") if name in fields])
    setups: dict[tuple[object, ...], Setup] = {}
    repetitions: Counter[tuple[str, str, Setup]] = Counter()
    # A file without a column of verifiers is of one verifier, which goes by the file's name.
    blank = dict.fromkeys(TITLES, "") | {"verifier": Path(grid.file).stem}
    for line in grid.body:
        run = blank | {name: from_cell(line.cells[field.column]) for name, field in fields.items()}
        if not run["verifier"]:
            raise grid.error(f"the verifier is empty beside {run['task'][:40]!r}; name it or remove the line", line)
        limit = numerals.quantity(line, fields["cpu_limit"], SECONDS) if "cpu_limit" in fields else None
        key = (run["verifier"], run["version"], run["settings"], run["column"], limit)
        if key not in setups:
            settings = _settings(run["settings"])
            setups[key] = Setup(run["verifier"], run["version"], settings, limit, grid.file, run["column"])
        if "verdict" not in fields:
            run["verdict"] = "solved" if run["category"].lower() in ("correct", "wrong") else run["category"]
        elif not has_statuses:
            run["verdict"] = cells.flag_as_status(run["verdict"])
        try:
            row = _row(run, setups[key])
        except BadCell as error:
            raise grid.error(str(error), line) from None
        for resource in resources:
            setattr(row, resource, numerals.quantity(line, fields[resource], UNITS[resource]))
        if limit:
            _hold_to_limit(row, limit, has_category=bool(run["category"]))
        repetitions[row.task, row.property_name, row.setup] += 1
        is_numbered = run["repetition"].isdecimal() and len(run["repetition"]) < 10
        row.repetition = int(run["repetition"]) if is_numbered else repetitions[row.task, row.property_name, row.setup]
        yield row


def _row(run: dict[str, str], setup: Setup) -> Row:
    row = judged(run["task"], run["property"], setup, run["verdict"] or "unknown", run["expected"], run["category"])
    if run["reason"] and not row.answered:
        row.reason = run["reason"]
    row.detail = run["detail"] or row.detail
    row.host = run["host"] or None
    if row.verdict is Verdict.FALSE:
        row.confirmed = cells.yes_or_no(run["confirmed"]) or run["confirmed"].lower() in ("ok", "correct")
    return row


def _hold_to_limit(row: Row, limit: float, *, has_category: bool) -> None:
    """A category that the source gives stands, even for a late answer."""
    if not has_category and (detail := late_answer(row.verdict, row.cpu_time, limit)):
        row.time_out(detail)
    elif row.reason is None and not row.answered and (row.cpu_time or 0) >= limit:
        row.reason = TIMEOUT


def _settings(text: str) -> dict[str, object]:
    """The JSON of an export, or else the verifier's options as text."""

    def finite(number: str) -> float | str:
        # A page's JSON may have neither NaN nor infinity.
        return float(number) if math.isfinite(float(number)) else number

    with suppress(ValueError, RecursionError):
        if isinstance(settings := json.loads(text, parse_constant=str, parse_float=finite), dict):
            return settings
    return {"options": text} if text else {}


def _check_repetitions(grid: Grid, rows: list[Row], unused: list[int]) -> None:
    """Runs that differ in a column of words may be of other tasks or verifiers, and are not to be averaged."""
    first_runs: dict[tuple[str, str, Setup], list[str]] = {}
    for line, row in zip(grid.body, rows, strict=True):
        first_run = first_runs.setdefault((row.task, row.property_name, row.setup), line.cells)
        for column in unused:
            text = line.cells[column]
            if text and text != first_run[column] and not text[0].isdigit():
                cause = f"{row.setup.verifier} has a second run on {row.task} with another `{grid.titles[column]}`"
                advice = "put that in the name of the task or verifier, or add a column `repetition`"
                raise grid.error(f"{cause}; {advice}", line, column)


def _note_lookalikes(grid: Grid, verifiers: set[str]) -> None:
    by_look: dict[str, str] = {}
    for name in sorted(verifiers):
        other = by_look.setdefault(unicodedata.normalize("NFKC", name).casefold(), name)
        if other != name:
            grid.note(f"{other!a} and {name!a} are taken for two verifiers; if they are one, spell them alike")
