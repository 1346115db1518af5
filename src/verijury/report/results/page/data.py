"""What the page's scripts are given. Long lists are by column, with repeated texts numbered."""

import base64
import json
import zlib
from collections.abc import Hashable, Iterable
from typing import Any

from verijury.bench.logs import logs_of
from verijury.bench.relations import summarize
from verijury.bench.rows import ERROR, Category, Row
from verijury.bench.summary import Json
from verijury.bench.table import Column, Table
from verijury.core.verdict import Reason
from verijury.report.results.series import COLOURS, RESOURCES, Curve, coordinates, is_scored, plotted, quantile_curves

#: The most characters of logs in a page.
LOG_ROOM = 30_000_000
#: So many logs are compressed together.
_LOG_BLOCK = 100
#: The most combinations of verifiers in "who solves what".
_COMBINATIONS = 24
_DETAIL_LENGTH = 200
_FAILURES = (ERROR, Reason.CRASH.value)


def page_data(table: Table, comparison: Json | None, title: str | None) -> Json:
    summary = summarize(table)
    names = list(summary["verifiers"])
    by_score = is_scored(summary)
    columns = [table.columns[name] for name in names]
    by_column = [quantile_curves(column, by_score=by_score) for column in (*columns, table.virtual_best())]
    curves = {key: [_short_curve(of_column[key]) for of_column in by_column] for key in RESOURCES}
    disputed = {dispute["task"] for dispute in summary["disagreements"] + summary["flips"]}
    return {
        **{key: summary[key] for key in ("sources", "virtual_best", "pairwise", "disagreements", "flips", "notes")},
        "title": title,
        "names": names,
        "tallies": list(summary["verifiers"].values()),
        "solved_by": [group for group in summary["solved_by"] if group["verifiers"]][:_COMBINATIONS],
        "tasks": table.tasks,
        "by_score": by_score,
        "colours": COLOURS,
        "plotted": len(plotted(names)),
        "resources": {key: resource._asdict() for key, resource in RESOURCES.items() if any(curves[key])},
        "curves": curves,
        "coordinates": coordinates(summary, names),
        "cells": list(map(_cells, columns)),
        "runs": _runs(table, names),
        "logs": _logs(table.rows, disputed),
        "comparison": comparison,
    }


def _short(value: float | None) -> float | None:
    return None if value is None else round(value, 3)


def _short_curve(curve: Curve) -> Curve:
    return [(score, round(cost, 3)) for score, cost in curve]


def _letter(cell: Row | None) -> str:
    """Solved, wrong, unsolved, or without a run."""
    if cell is None:
        return "-"
    if cell.solved:
        return "s"
    return "w" if cell.category is Category.WRONG else "u"


def _cells(column: Column) -> Json:
    spreads = {place: cell.spread for place, cell in enumerate(column) if cell and cell.spread}
    return {
        "kinds": "".join(map(_letter, column)),
        "cpu_time": [_short(cell.cpu_time) if cell else None for cell in column],
        "spreads": {place: (_short(spread.cpu_time), spread.flips) for place, spread in spreads.items()},
    }


def _numbered(values: Iterable[Hashable]) -> Json:
    numbers: dict[Hashable, int] = {}
    return {"of": [numbers.setdefault(value, len(numbers)) for value in values], "values": list(numbers)}


def _runs(table: Table, names: list[str]) -> Json:
    rows = table.rows
    tasks = {task: place for place, task in enumerate(table.tasks)}
    verifiers = {name: place for place, name in enumerate(names)}
    runs: dict[str, Any] = {
        "task": [tasks[row.task] for row in rows],
        "verifier": [verifiers[row.setup.name] for row in rows],
        "repetition": [row.repetition for row in rows],
        "status": _numbered(f"{row.status}, confirmed" if row.confirmed else row.status for row in rows),
        "category": _numbered(row.category.value for row in rows),
        "expected": _numbered(row.expected.value if row.expected else "" for row in rows),
        "detail": _numbered((row.detail or "")[:_DETAIL_LENGTH] for row in rows),
        "host": _numbered(row.host or "" for row in rows),
    }
    for key, resource in RESOURCES.items():
        values = [getattr(row, key) for row in rows]
        if any(value is not None for value in values):
            runs[key] = [round(value / resource.size, 3) if value else value for value in values]
    return runs


def _logs(rows: list[Row], disputed: set[str]) -> Json:
    """Blocks of compressed logs with their runs. Those that need a look come first, as not all may fit."""

    def urgency(place: int) -> tuple[bool, ...]:
        row = rows[place]
        return row.category is not Category.WRONG, row.task not in disputed, row.reason not in _FAILURES

    waiting = sorted((place for place, row in enumerate(rows) if row.log), key=urgency)
    blocks = []
    room = LOG_ROOM
    done = 0
    batch_size = _LOG_BLOCK
    while done < len(waiting) and room > 0:
        batch = waiting[done : done + batch_size]
        logs = logs_of(rows[place] for place in batch)
        with_log = [place for place in batch if rows[place] in logs]
        for first in range(0, len(with_log), _LOG_BLOCK):
            if room <= 0:
                break
            places = with_log[first : first + _LOG_BLOCK]
            texts = json.dumps([logs[rows[place]] for place in places]).encode()
            blocks.append({"runs": places, "texts": base64.b64encode(zlib.compress(texts, level=3)).decode()})
            room -= len(texts)
        done += batch_size
        # Opening a source has its price, so each batch is of what seems to fit, and at most ten times the last.
        seem_to_fit = done * room // max(LOG_ROOM - room, 1)
        batch_size = min(10 * batch_size, _LOG_BLOCK + seem_to_fit)
    return {"blocks": blocks, "is_cut": room <= 0}
