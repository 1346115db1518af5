"""Measure the variants for contracts, and print the tables.

    python benchmarks/contracts.py FOLDER

It is run in the folder that has `pvl` and `viper`, each with its `expected.csv`.
The stores go to FOLDER, and the run is resumable.
"""

import argparse
import csv
import os
import statistics
from collections import Counter
from pathlib import Path

import verijury

FIXED = ("silicon", "silicon-minimal", "carbon")
THESIS = ("silicon-sequence", "silicon", "silicon-t1", "silicon-t2", "silicon-t3", "silicon-minimal")
THESIS_CARBON = ("carbon-sequence", "carbon")
ARRAYS = (
    "2019/case-studies/prefixsum-drf.pvl",
    "current/concepts/parallel/zero-many.pvl",
    "current/concepts/parallel/kernel-example-v2.pvl",
    "current/concepts/algo/BinarySearch.pvl",
    "current/verifythis/2012/lcp.pvl",
)
SECONDS = 30


def labels() -> dict[str, bool]:
    """Whether each program should be proved."""
    found: dict[str, bool] = {}
    for folder in ("pvl", "viper"):
        with open(f"{folder}/expected.csv", newline="") as file:
            found |= {os.path.normpath(f"{folder}/{r['file']}"): r["expected"] == "pass" for r in csv.DictReader(file)}
    return found


def measured(tasks: list[str], store: Path, use: tuple[str, ...], repeat: int = 1) -> verijury.Table:
    verijury.benchmark(tasks, store, use=use, time=SECONDS, jobs=1, repeat=repeat)
    return verijury.read_results(store)


def proofs(table: verijury.Table, name: str) -> dict[str, float]:
    own = (row for row in table.rows if row.setup.verifier == name and row.verdict is verijury.Verdict.TRUE)
    return {row.task: row.wall_time or 0 for row in own}


def corpus(folder: Path) -> None:
    expected = labels()
    table = measured(list(expected), folder / "auto.db", ("auto",))
    counts = Counter(
        ("/".join(row.task.split("/")[:-1][:2]), expected[row.task], row.reason or (row.verdict and row.verdict.value))
        for row in table.rows
    )
    print(
        *(
            f"{group}, should be proved: {label}, {said}: {count}"
            for (group, label, said), count in sorted(counts.items())
        ),
        sep="\n",
    )


def against_fixed(folder: Path) -> None:
    expected, table = labels(), verijury.read_results(folder / "auto.db")
    tasks = [row.task for row in table.rows if row.reason != "error" and expected[row.task]]
    tasks = [task for task in tasks if task.startswith(("pvl/current", "pvl/2019"))]
    auto = {task: seconds for task, seconds in proofs(table, "auto").items() if task in tasks}
    table = measured(tasks, folder / "fixed.db", FIXED)
    fixed = {name: proofs(table, name) for name in FIXED}
    for name, own in fixed.items():
        both = own.keys() & auto.keys()
        ratio = sum(auto[task] for task in both) / sum(own[task] for task in both)
        print(
            f"{name}: {len(own)} proofs in {sum(own.values()):.0f} s; auto has {len(both)}, in {ratio:.2f} times that"
        )
    ratios = sorted(auto[task] / min(own.get(task, SECONDS) for own in fixed.values()) for task in auto)
    print(f"auto: {len(auto)} proofs of {len(tasks)}, in a median of {statistics.median(auto.values()):.2f} s")
    print(f"against the best variant on each: median {statistics.median(ratios):.2f}, worst {ratios[-3:]}")


def thesis(folder: Path) -> None:
    table = measured([f"pvl/{name}" for name in ARRAYS], folder / "thesis.db", THESIS + THESIS_CARBON, repeat=5)
    print("| Program | " + " | ".join(THESIS + THESIS_CARBON) + " |")
    for task in table.tasks:
        cells = []
        for name in THESIS + THESIS_CARBON:
            runs = [row for row in table.rows if (row.task, row.setup.verifier) == (task, name)]
            times = [row.wall_time or 0 for row in runs if row.verdict is verijury.Verdict.TRUE]
            is_proved = len(times) == len(runs)
            cells.append(
                f"{statistics.mean(times):.1f} ± {statistics.stdev(times):.1f}"
                if is_proved
                else runs[-1].reason or "no proof"
            )
        print(f"| `{Path(task).stem}` | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for part in (corpus, against_fixed, thesis):
        part(folder)


if __name__ == "__main__":
    main()
