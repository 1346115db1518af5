"""The features of an ASlib scenario, with their costs and the scenario's folds."""

import math
import os
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from verijury.bench.feature_sheet import FEATURE_LIMIT, FeatureSheet, TaskKey
from verijury.bench.formats.aslib import DESCRIPTION, DESCRIPTION_LIMIT, as_list, read_arff
from verijury.bench.formats.cells import is_absent
from verijury.core.errors import InputError
from verijury.files.read import read_text
from verijury.files.yaml_text import parse_yaml

VALUES = "feature_values.arff"
_COSTS = "feature_costs.arff"
_FOLDS = "cv.arff"


class _Defaults(NamedTuple):
    """A scenario's default steps with those that they require, and the features of them all. Empty stands for all."""

    steps: frozenset[str] = frozenset()
    features: frozenset[str] = frozenset()


def read_scenario_features(path: Path) -> FeatureSheet:
    """The features of the default steps, and the cost of those steps. Repetitions are averaged."""
    defaults = _defaults(path.with_name(DESCRIPTION))
    sheet = _means(path, defaults.features)
    if not 0 < len(sheet.names) <= FEATURE_LIMIT:
        raise InputError(f"expected from 1 to {FEATURE_LIMIT:,} features, but found {len(sheet.names):,}", str(path))
    if os.path.exists(costs_file := path.with_name(_COSTS)):
        for key, costs in _means(costs_file, defaults.steps).values.items():
            sheet.costs[key] = sum(filter(math.isfinite, costs))
    if os.path.exists(folds_file := path.with_name(_FOLDS)):
        rows = [row for _, row in read_arff(folds_file, ("instance_id", "fold"))]
        of_first_repetition = (row for row in rows if row.get("repetition") == rows[0].get("repetition"))
        sheet.folds = {TaskKey(row["instance_id"]): row["fold"] for row in of_first_repetition}
    return sheet


def _defaults(file: Path) -> _Defaults:
    description = parse_yaml(read_text(file, DESCRIPTION_LIMIT), str(file)) if os.path.exists(file) else None
    if not isinstance(description, dict) or not isinstance(description.get("feature_steps"), dict):
        return _Defaults()
    steps = {
        str(name).lower(): step if isinstance(step, dict) else {} for name, step in description["feature_steps"].items()
    }
    chosen = set()
    pending = _names(description.get("default_steps"))
    while pending:
        name = pending.pop()
        if name in steps and name not in chosen:
            chosen.add(name)
            pending |= _names(steps[name].get("requires"))

    def provided_by(names: set[str]) -> set[str]:
        return {feature for name in names for feature in _names(steps[name].get("provides"))}

    # A feature that several steps provide needs them all.
    features = provided_by(chosen) - provided_by(steps.keys() - chosen)
    return _Defaults(frozenset(chosen), frozenset(features)) if features else _Defaults()


def _names(value: object) -> set[str]:
    return {name.lower() for name in as_list(value)}


def _means(path: Path, wanted: frozenset[str]) -> FeatureSheet:
    sheet = FeatureSheet(str(path))
    repetitions: dict[TaskKey, list[list[float]]] = defaultdict(list)
    for line, row in read_arff(path, ("instance_id",)):
        if not sheet.names:
            attributes = [name for name in row if name not in ("instance_id", "repetition")]
            sheet.names = [name for name in attributes if not wanted or name in wanted]
        repetitions[TaskKey(row["instance_id"])].append([_number(row[name], path, line) for name in sheet.names])
    for key, rows in repetitions.items():
        sheet.values[key] = [_mean_of_known(values) for values in zip(*rows, strict=True)]
    return sheet


def _number(text: str, path: Path, line: int) -> float:
    try:
        return math.nan if is_absent(text) else float(text)
    except ValueError:
        raise InputError(f"expected a number, but found {text[:40]!r}", str(path), line) from None


def _mean_of_known(values: tuple[float, ...]) -> float:
    known = list(filter(math.isfinite, values))
    return sum(known) / len(known) if known else math.nan
