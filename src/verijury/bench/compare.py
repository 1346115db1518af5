"""An old and a new measurement side by side: changed verdicts, and speed-ups with their spread."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean, quantiles, stdev

from verijury.bench.relations import FORMAT
from verijury.bench.rows import Category, Row
from verijury.bench.summary import Json
from verijury.bench.table import Table
from verijury.core.errors import UsageError
from verijury.core.verdict import Verdict

#: Times are taken to be at least this, as a ratio of shorter ones is noise.
_SHORTEST = 0.01
_REGRESSIONS = ("wrong", "opposite", "lost")


def compare(
    table: Table,
    pairs: Sequence[tuple[str, str]] | None = None,
    max_slowdown: float | None = None,
    strict: bool = False,
) -> Json:
    """Compare pairs of an old and a new column. By default those are the first and last of each verifier.

    `regressed` says whether an answer was lost, turned wrong or reversed, or the geometric mean of the CPU times
    grew by more than the factor `max_slowdown`. If `strict`, so is an old run without a new one.
    """
    if max_slowdown is not None and not 0 < max_slowdown < math.inf:
        raise UsageError(f"the slowdown must be a factor above 0, such as 1.2, not {max_slowdown!r}")
    pairs = [(table.name_of(old), table.name_of(new)) for old, new in pairs or _pairs(table)]
    compared = [_compared(table, old, new, max_slowdown) for old, new in pairs]
    unpaired = [name for name in table.setups if not any(name in pair for pair in pairs)]
    old_sources = {table.setups[old].source for old, _ in pairs} - {table.setups[new].source for _, new in pairs}
    lacks_a_task = any(pair["only_old"] for pair in compared)
    lacks_a_verifier = any(table.setups[name].source in old_sources for name in unpaired)
    regressed = any(pair["regressed"] for pair in compared) or (strict and (lacks_a_task or lacks_a_verifier))
    return {"format": FORMAT, "regressed": regressed, "pairs": compared, "unpaired": unpaired}


def _pairs(table: Table) -> list[tuple[str, str]]:
    has_every_source = len({setup.source for setup in table.setups.values()}) == len(table.sources)
    if len(table.setups) == 2 and has_every_source:
        old, new = table.setups
        return [(old, new)]
    columns_by_verifier = defaultdict(list)
    for name, setup in table.setups.items():
        columns_by_verifier[setup.verifier].append(name)
    if pairs := [(names[0], names[-1]) for names in columns_by_verifier.values() if len(names) > 1]:
        return pairs
    raise UsageError(
        "no verifier has two measurements of the same tasks; give two sources, or name two columns with --use OLD,NEW"
    )


def _compared(table: Table, old: str, new: str, max_slowdown: float | None) -> Json:
    cells = list(zip(table.columns[old], table.columns[new], strict=True))
    both = [(before, after) for before, after in cells if before and after]
    if not both:
        raise UsageError(f"{old} and {new} have no task in common")
    changes = [
        {
            "task": after.task,
            "change": kind,
            "old": before.status,
            "new": after.status,
            "expected": after.expected.value if after.expected else None,
        }
        for before, after in both
        if (kind := _change(before, after))
    ]
    times = [timed for before, after in both if (timed := _timed(before, after))]
    speedup = _spread([timed["speedup"] for timed in times])
    if speedup:
        speedup["total"] = _ratio(
            math.fsum(timed["old"] for timed in times), math.fsum(timed["new"] for timed in times)
        )
    too_slow = bool(max_slowdown and speedup and speedup["geometric_mean"] * max_slowdown < 1)
    return {
        "old": old,
        "new": new,
        "tasks": len(both),
        "only_old": sum(after is None for before, after in cells if before),
        "only_new": sum(before is None for before, after in cells if after),
        "regressed": too_slow or any(change["change"] in _REGRESSIONS for change in changes),
        "too_slow": too_slow,
        "changes": sorted(changes, key=lambda change: change["change"] not in _REGRESSIONS),
        "speedup": speedup,
        "times": sorted(times, key=lambda timed: timed["speedup"]),
    }


def _change(before: Row, after: Row) -> str | None:
    """A change of the label alone is none."""
    is_relabelled = before.expected is not after.expected
    if before.verdict is after.verdict and (before.category is after.category or is_relabelled):
        return None
    if after.category is Category.WRONG:
        return "wrong"
    if before.category is Category.WRONG:
        return "fixed"
    if before.answered and after.answered:
        if before.solved != after.solved:
            return "gained" if after.solved else "lost"
        return "opposite" if before.verdict and after.verdict else None
    if before.answered:
        return "lost"
    if after.verdict is Verdict.CONFLICT:
        return "opposite"
    return "gained" if after.answered else None


def _timed(before: Row, after: Row) -> Json | None:
    if not (before.solved and after.solved) or before.cpu_time is None or after.cpu_time is None:
        return None
    return {
        "task": after.task,
        "old": before.cpu_time,
        "new": after.cpu_time,
        "old_deviation": before.spread.cpu_time if before.spread else None,
        "new_deviation": after.spread.cpu_time if after.spread else None,
        "speedup": _ratio(before.cpu_time, after.cpu_time),
    }


def _ratio(old: float, new: float) -> float:
    return max(old, _SHORTEST) / max(new, _SHORTEST)


def _spread(ratios: list[float]) -> Json | None:
    if not ratios:
        return None
    logs = list(map(math.log, ratios))
    several = len(ratios) > 1
    return {
        "tasks": len(ratios),
        "geometric_mean": math.exp(fmean(logs)),
        "geometric_deviation": math.exp(stdev(logs)) if several else None,
        "least": min(ratios),
        "quartiles": quantiles(ratios, method="inclusive") if several else ratios * 3,
        "most": max(ratios),
    }
