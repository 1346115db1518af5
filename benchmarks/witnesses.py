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
from pathlib import Path

import verijury
from verijury.c.definition import define
from verijury.c.tools import CBMC, ESBMC
from verijury.tools.find import require
from verijury.tools.tool import Tool

SECONDS = 10
COLUMNS = ("task", "producer", "result", "cpu_time", "detail")
PRODUCERS = ("verijury", "cbmc graphml", "esbmc graphml", "esbmc 2.x")


def output_of(tool: Tool, arguments: list[str], folder: Path) -> str:
    """It is empty if the tool takes too long."""
    try:
        ended = subprocess.run([*require(tool).argv, *arguments], cwd=folder, capture_output=True, timeout=SECONDS / 2)
    except subprocess.TimeoutExpired:
        return ""
    return (ended.stdout + ended.stderr).decode(errors="replace")


def reaches_the_error(output: str) -> bool:
    _, _, violation = output.partition("Violated property")
    return "function reach_error" in violation


def verijury_witness(task: Path, folder: Path) -> Path | None:
    result = verijury.verify(task, property="unreach-call", time=SECONDS)
    if not result.confirmed:
        return None
    result.save_witness(folder / "own.yml")
    return folder / "own.yml"


def cbmc_witness(program: list[str], folder: Path) -> Path | None:
    """The bound grows until CBMC finds a failure or gives no answer."""
    for bound in ("3", "12", "60"):
        flags = ["--no-unwinding-assertions", "--unwind", bound, "--graphml-witness", "c"]
        output = output_of(CBMC, [*program, *flags], folder)
        if "VERIFICATION SUCCESSFUL" not in output:
            return folder / "c" if reaches_the_error(output) else None
    return None


def witnesses(task: Path, folder: Path) -> Iterator[tuple[str, Path | None]]:
    """Each of the `PRODUCERS`, with its witness if it has one."""
    definition = define(task, verijury.Options(property="unreach-call"))
    program = [str(definition.source), "--32" if definition.data_model == "ILP32" else "--64", "--no-standard-checks"]
    yield "verijury", verijury_witness(task, folder)
    yield "cbmc graphml", cbmc_witness(program, folder)
    # One run of ESBMC writes both formats.
    output = output_of(
        ESBMC, [*program, "--force-malloc-success", "--incremental-bmc", "--witness-output", "e"], folder
    )
    for producer, witness in (("esbmc graphml", folder / "e.graphml"), ("esbmc 2.x", folder / "e.yml")):
        yield producer, witness if reaches_the_error(output) and witness.exists() else None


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
