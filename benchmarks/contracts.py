"""Measure the variants for contracts, and print the tables.

    python benchmarks/contracts.py FOLDER [PART...]

It is run in the folder that has `pvl` and `viper`, each with its `expected.csv`.
The stores go to FOLDER, and the run is resumable. What is timed runs one at a time.
"""

import argparse
import csv
import os
import statistics
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import verijury
from verijury.contracts.variants import VARIANTS

FIXED = ("silicon", "silicon-minimal", "carbon")
THESIS = ("silicon-sequence", "silicon", "silicon-t1", "silicon-t2", "silicon-t3", "silicon-minimal")
SECONDS_ALONE = 30
#: `auto` shares its time among the variants, and has the default limit.
SECONDS_FOR_AUTO = 60
#: The wall time of each task that is proved.
Proofs = dict[str, float]


@cache
def labels() -> dict[str, dict[str, str]]:
    """Each task's row of `expected.csv`."""
    rows: dict[str, dict[str, str]] = {}
    for folder in ("pvl", "viper"):
        with open(f"{folder}/expected.csv", newline="") as file:
            rows |= {os.path.normpath(f"{folder}/{row['file']}"): row for row in csv.DictReader(file)}
    return rows


def is_read(task: str) -> bool:
    try:
        return bool(verijury.to_viper(task))
    except verijury.InputError:
        return False


@cache
def passing() -> list[str]:
    """The examples of VerCors that should be proved, and are in the part of PVL that is read."""
    examples = (task for task in labels() if task.startswith(("pvl/current", "pvl/2019")))
    return [task for task in examples if labels()[task]["expected"] == "pass" and is_read(task)]


def measured(tasks: Sequence[str], store: Path, use: Sequence[str], jobs: int = 1, repeat: int = 1) -> verijury.Table:
    seconds = SECONDS_FOR_AUTO if "auto" in use else SECONDS_ALONE
    verijury.benchmark(tasks, store, use=use, time=seconds, jobs=jobs, repeat=repeat)
    return verijury.read_results(store)


def runs_of(table: verijury.Table, verifier: str) -> list[verijury.Row]:
    return [row for row in table.rows if row.setup.verifier == verifier]


def proofs(table: verijury.Table, verifier: str) -> Proofs:
    return {row.task: row.wall_time or 0 for row in runs_of(table, verifier) if row.verdict is verijury.Verdict.TRUE}


def against_fixed(folder: Path) -> None:
    auto = proofs(measured(passing(), folder / "auto.db", ("auto",)), "auto")
    table = measured(passing(), folder / "fixed.db", FIXED)
    fixed = {name: proofs(table, name) for name in FIXED}
    for name, times in fixed.items():
        both = times.keys() & auto.keys()
        total = sum(times.values())
        ratio = sum(auto[task] for task in both) / sum(times[task] for task in both)
        print(f"{name}: {len(times)} proofs in {total:.0f} s; auto has {len(both)}, in {ratio:.2f} times that")
    best_times = {task: min(times.get(task, SECONDS_ALONE) for times in fixed.values()) for task in auto}
    ratios = {task: auto[task] / best_times[task] for task in auto}
    quartiles = statistics.quantiles(ratios.values())
    print(f"auto: {len(auto)} proofs of {len(passing())}, in a median of {statistics.median(auto.values()):.2f} s")
    print("quartiles of its time over the best one's:", *(f"{quartile:.2f}" for quartile in quartiles))
    for task in sorted(ratios, key=lambda task: ratios[task])[-5:]:
        print(f"  {ratios[task]:.1f} times on {task}, where it takes {auto[task]:.1f} s")


def corpus(folder: Path) -> None:
    rest = measured([task for task in labels() if task not in passing()], folder / "rest.db", ("auto",), jobs=2)
    rows = [*verijury.read_results(folder / "auto.db").rows, *rest.rows]
    counts = Counter((group_of(row.task), labels()[row.task]["expected"], answer_of(row)) for row in rows)
    for (group, label, answer), count in sorted(counts.items()):
        print(f"{group}, labelled {label}, {answer}: {count}")


def group_of(task: str) -> str:
    return "/".join(task.split("/")[:2]) if task.startswith("pvl") else "viper"


def answer_of(row: verijury.Row) -> str:
    if row.reason:
        return str(row.reason)
    return row.verdict.value if row.verdict else "None"


def missed(folder: Path) -> None:
    """Every other variant alone, on what `auto` does not prove."""
    proved = proofs(verijury.read_results(folder / "auto.db"), "auto")
    tasks = [task for task in passing() if task not in proved]
    others = [variant.name for variant in VARIANTS if variant.name not in FIXED]
    table = measured(tasks, folder / "missed.db", others, jobs=2)
    further_proofs = {name: proofs(table, name) for name in others if proofs(table, name)}
    print(f"of {len(tasks)} that auto does not prove:", further_proofs)


def thesis(folder: Path) -> None:
    """On the programs with arrays that `auto` proves."""
    proved = proofs(verijury.read_results(folder / "auto.db"), "auto")
    tasks = [task for task in passing() if task in proved and "array" in labels()[task]["features"]]
    table = measured(tasks, folder / "thesis.db", THESIS, repeat=5)
    print("| Program | " + " | ".join(THESIS) + " |")
    for task in table.tasks:
        cells = [cell([row for row in runs_of(table, name) if row.task == task]) for name in THESIS]
        print(f"| `{task.split('/')[1]}` {Path(task).stem} | {' | '.join(cells)} |")
    always_proved = set(table.tasks) - {row.task for row in table.rows if row.verdict is not verijury.Verdict.TRUE}
    totals = [spread(totals_by_repetition(table, name, always_proved)) for name in THESIS]
    print(f"| The {len(always_proved)} that all prove | {' | '.join(totals)} |")


def totals_by_repetition(table: verijury.Table, verifier: str, tasks: set[str]) -> list[float]:
    runs = [row for row in runs_of(table, verifier) if row.task in tasks]
    repetitions = sorted({row.repetition for row in table.rows})
    return [sum(row.wall_time or 0 for row in runs if row.repetition == repetition) for repetition in repetitions]


def spread(times: Sequence[float]) -> str:
    return f"{statistics.mean(times):.2f} ± {statistics.stdev(times):.2f}"


def cell(runs: Sequence[verijury.Row]) -> str:
    times = [row.wall_time or 0 for row in runs if row.verdict is verijury.Verdict.TRUE]
    if len(times) == len(runs):
        return spread(times)
    if times:
        return f"{len(times)} of {len(runs)}"
    return runs[-1].reason or "fails"


def main() -> None:
    parts = {part.__name__: part for part in (against_fixed, corpus, missed, thesis)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; the others need the first")
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](arguments.folder)


if __name__ == "__main__":
    main()
