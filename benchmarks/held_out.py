"""Run `select` for real, on each task with a model that has seen no task of its family.

    python benchmarks/held_out.py benchmarks/results/selection STORE TASK...

It is run in the folder `c` of SV-Benchmarks. Each of the ten models is a column of the store, and the run is resumable.
"""

import argparse
import tempfile
from pathlib import Path

import verijury

FOLDS = 10


def family(task: str) -> str:
    return task.partition("/")[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", type=Path)
    parser.add_argument("store", type=Path)
    parser.add_argument("tasks", nargs="+")
    options = parser.parse_args()
    table = verijury.read_results(options.table)
    families = sorted({family(task) for task in (*table.tasks, *options.tasks)})
    with tempfile.TemporaryDirectory() as folder:
        for fold in range(FOLDS):
            held = families[fold::FOLDS]
            model = Path(folder, f"{fold}.json")
            if tasks := [task for task in options.tasks if family(task) in held]:
                rest = verijury.Table([row for row in table.rows if family(row.task) not in held])
                verijury.train(rest, model, features=options.table / "features.csv")
                print(verijury.benchmark(tasks, options.store, model=model, property="unreach-call", cpu_time=10))


if __name__ == "__main__":
    main()
