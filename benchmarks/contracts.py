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
#: For a variant alone. `auto` shares its time among them, and has the default.
SECONDS, FOR_AUTO = 30, 60


@cache
def labels() -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = {}
    for folder in ("pvl", "viper"):
        with open(f"{folder}/expected.csv", newline="") as file:
            found |= {os.path.normpath(f"{folder}/{row['file']}"): row for row in csv.DictReader(file)}
    return found


def is_read(task: str) -> bool:
    try:
        return bool(verijury.to_viper(task))
    except verijury.InputError:
        return False


@cache
def passing() -> list[str]:
    """Those of VerCors's examples that should be proved, and are in the part of PVL that is read."""
    own = (task for task in labels() if task.startswith(("pvl/current", "pvl/2019")))
    return [task for task in own if labels()[task]["expected"] == "pass" and is_read(task)]


def measured(tasks: Sequence[str], store: Path, use: Sequence[str], jobs: int = 1, repeat: int = 1) -> verijury.Table:
    verijury.benchmark(tasks, store, use=use, time=FOR_AUTO if "auto" in use else SECONDS, jobs=jobs, repeat=repeat)
    return verijury.read_results(store)


def proofs(table: verijury.Table, name: str) -> dict[str, float]:
    own = (row for row in table.rows if row.setup.verifier == name and row.verdict is verijury.Verdict.TRUE)
    return {row.task: row.wall_time or 0 for row in own}


def against_fixed(folder: Path) -> None:
    auto = proofs(measured(passing(), folder / "auto.db", ("auto",)), "auto")
    table = measured(passing(), folder / "fixed.db", FIXED)
    fixed = {name: proofs(table, name) for name in FIXED}
    for name, own in fixed.items():
        both = own.keys() & auto.keys()
        total, ratio = sum(own.values()), sum(auto[task] for task in both) / sum(own[task] for task in both)
        print(f"{name}: {len(own)} proofs in {total:.0f} s; auto has {len(both)}, in {ratio:.2f} times that")
    ratios = {task: auto[task] / min(own.get(task, SECONDS) for own in fixed.values()) for task in auto}
    print(f"auto: {len(auto)} proofs of {len(passing())}, in a median of {statistics.median(auto.values()):.2f} s")
    print("quartiles of its time over the best one's:", *(f"{q:.2f}" for q in statistics.quantiles(ratios.values())))
    for task in sorted(ratios, key=ratios.__getitem__)[-5:]:
        print(f"  {ratios[task]:.1f} times on {task}, where it takes {auto[task]:.1f} s")


def corpus(folder: Path) -> None:
    rest = measured([task for task in labels() if task not in passing()], folder / "rest.db", ("auto",), jobs=2)
    rows = verijury.read_results(folder / "auto.db").rows
    counts = Counter(
        (
            "/".join(row.task.split("/")[:2]) if row.task.startswith("pvl") else "viper",
            labels()[row.task]["expected"],
            str(row.reason or (row.verdict and row.verdict.value)),
        )
        for row in (*rows, *rest.rows)
    )
    for (group, label, said), count in sorted(counts.items()):
        print(f"{group}, labelled {label}, {said}: {count}")


def missed(folder: Path) -> None:
    """Every other variant alone, on what `auto` does not prove."""
    proved = proofs(verijury.read_results(folder / "auto.db"), "auto")
    tasks, others = [t for t in passing() if t not in proved], [v.name for v in VARIANTS if v.name not in FIXED]
    table = measured(tasks, folder / "missed.db", others, jobs=2)
    print(f"of {len(tasks)} that auto does not prove:", {name: own for name in others if (own := proofs(table, name))})


def thesis(folder: Path) -> None:
    """On the programs with arrays that `auto` proves."""
    proved = proofs(verijury.read_results(folder / "auto.db"), "auto")
    tasks = [task for task in passing() if task in proved and "array" in labels()[task]["features"]]
    table = measured(tasks, folder / "thesis.db", THESIS, repeat=5)
    print("| Program | " + " | ".join(THESIS) + " |")
    for task in table.tasks:
        cells = [cell([row for row in table.rows if (row.task, row.setup.verifier) == (task, name)]) for name in THESIS]
        print(f"| `{task.split('/')[1]}` {Path(task).stem} | {' | '.join(cells)} |")
    open_ = {row.task for row in table.rows if row.verdict is not verijury.Verdict.TRUE}
    totals = [
        [
            sum(
                row.wall_time or 0
                for row in table.rows
                if (row.setup.verifier, row.repetition) == (name, nth) and row.task not in open_
            )
            for nth in sorted({row.repetition for row in table.rows})
        ]
        for name in THESIS
    ]
    print(f"| The {len(table.tasks) - len(open_)} that all prove | {' | '.join(map(spread, totals))} |")


def spread(times: Sequence[float]) -> str:
    return f"{statistics.mean(times):.2f} ± {statistics.stdev(times):.2f}"


def cell(runs: Sequence[verijury.Row]) -> str:
    times = [row.wall_time or 0 for row in runs if row.verdict is verijury.Verdict.TRUE]
    if len(times) == len(runs):
        return spread(times)
    return f"{len(times)} of {len(runs)}" if times else runs[-1].reason or "fails"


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
