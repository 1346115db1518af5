"""How `verijury validate` fares on the witnesses of CBMC, ESBMC and Verijury. Run it again to resume.

    python benchmarks/witnesses.py DATA benchmarks/results/dev-130.csv --table witnesses.csv

The tasks are those with a confirmed failure in the given tables of results. CBMC and ESBMC run on the task's own
file, where the error function holds a failing assertion.
"""

import argparse
import csv
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import verijury
from verijury.c.definition import define
from verijury.c.tools import CBMC, ESBMC
from verijury.tools.find import require

SECONDS = 10
COLUMNS = ("task", "producer", "result", "cpu_time", "detail")
PRODUCERS = ("verijury", "cbmc graphml", "esbmc graphml", "esbmc 2.x")


def tool(name: str, arguments: list[str], folder: Path) -> str:
    with suppress(subprocess.TimeoutExpired):
        command = [*require({"cbmc": CBMC, "esbmc": ESBMC}[name]).argv, *arguments]
        ended = subprocess.run(command, cwd=folder, capture_output=True, timeout=SECONDS / 2)
        return (ended.stdout + ended.stderr).decode(errors="replace")
    return ""


def witnesses(task: Path, folder: Path) -> Iterator[tuple[str, Path | None]]:
    source, model, _, *_ = define(task, verijury.Options(property="unreach-call"))
    program = [str(source), "--32" if model == "ILP32" else "--64", "--no-standard-checks"]
    result = verijury.verify(task, property="unreach-call", time=SECONDS)
    if result.confirmed:
        result.save_witness(folder / "own.yml")
    yield "verijury", folder / "own.yml" if result.confirmed else None
    said = ""
    for bound in ("3", "12", "60"):
        said = tool(
            "cbmc", [*program, "--no-unwinding-assertions", "--unwind", bound, "--graphml-witness", "c"], folder
        )
        if "VERIFICATION SUCCESSFUL" not in said:
            break
    yield "cbmc graphml", folder / "c" if "function reach_error" in said.partition("Violated property")[2] else None
    said = tool("esbmc", [*program, "--force-malloc-success", "--incremental-bmc", "--witness-output", "e"], folder)
    found = "function reach_error" in said.partition("Violated property")[2]
    for producer, name in (("esbmc graphml", "e.graphml"), ("esbmc 2.x", "e.yml")):
        yield producer, folder / name if found and (folder / name).exists() else None


def measure(data: Path, task: str) -> Iterator[dict[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        for producer, witness in witnesses((data / task).absolute(), Path(folder)):
            row = {"task": task, "producer": producer, "result": "no witness"}
            try:
                if witness:
                    done = verijury.validate(data / task, witness, property="unreach-call", time=SECONDS)
                    row |= {"result": done.result.value, "cpu_time": f"{done.cpu_time:.2f}", "detail": done.detail}
            except verijury.InputError as error:
                row |= {"result": "unreadable", "detail": error.cause}
            yield {key: value.replace(f"{data}/", "") for key, value in row.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("results", type=Path, nargs="+")
    parser.add_argument("--table", type=Path, required=True, help="the CSV file that keeps every validation")
    options = parser.parse_args()
    runs = [run for table in options.results for run in csv.DictReader(table.read_text().splitlines())]
    tasks = sorted({run["task"] for run in runs if run["verifier"] == "auto" and run["confirmed"] == "true"})
    with options.table.open("a+", newline="") as file:
        file.seek(0)
        rows = list(csv.DictReader(file))
        writer = csv.DictWriter(file, COLUMNS, lineterminator="\n")
        if not options.table.stat().st_size:
            writer.writeheader()
        for task in sorted(set(tasks) - {row["task"] for row in rows}):
            new = list(measure(options.data, task))
            writer.writerows(new)
            file.flush()
            rows += new
    results = ("confirmed", "refuted", "unknown", "unreadable")
    print(f"{len(tasks)} tasks\n\n| Witness from | {' | '.join(map(str.capitalize, results))} |\n" + "|---" * 5 + "|")
    for producer in PRODUCERS:
        counts = Counter(row["result"] for row in rows if row["producer"] == producer)
        print(f"| {producer} | {' | '.join(str(counts[result]) for result in results)} |")


if __name__ == "__main__":
    main()
