"""Pretrain the shipped encoder on which verifiers solved which tasks in SV-COMP 2018.

    python benchmarks/pretrain.py RESULTS/svcomp18/tasks.csv DATA encoder-2018.json

DATA is the folder `c` of SV-Benchmarks. The column `yml_2023` of the table names each task in it.
"""

import argparse
import csv
import tempfile
from pathlib import Path

import verijury

VERIFIERS = (
    "2ls",
    "cbmc",
    "cpaseq",
    "depthk",
    "esbmcincr",
    "esbmckind",
    "symbiotic",
    "uautomizer",
    "ukojak",
    "utaipan",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("table", "data", "model"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    with options.table.open(newline="") as file:
        rows = {row["yml_2023"]: row for row in csv.DictReader(file) if row["yml_2023"]}
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "solved.csv")
        with table.open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["task", "property", *VERIFIERS])
            writer.writerows([task, "unreach-call", *(row[name] for name in VERIFIERS)] for task, row in rows.items())
        print(verijury.train(table, options.model, selector="encoder", tasks=options.data))


if __name__ == "__main__":
    main()
