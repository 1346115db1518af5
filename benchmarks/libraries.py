"""The verdicts on functions of real libraries, each at 10 s of CPU time on one core.

    python benchmarks/libraries.py FOLDER TABLE.csv [--only TEXT ...] [--results FILE.jsonl]

The table has the columns `repository`, `file`, `function` and `flags`, and either `commit`, or `before` and `fix`.
FOLDER has each library at each of these commits as `NAME-COMMIT`, with the first seven digits of the commit.
The results file keeps each answer, so a measurement that is interrupted goes on where it was.
"""

import argparse
import csv
import json
import shlex
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

SECONDS = 10
COMMIT_COLUMNS = ("commit", "before", "fix")


class Case(NamedTuple):
    library: str
    column: str
    file: str
    function: str
    flags: str

    @property
    def name(self) -> str:
        return f"{self.library} {self.function}"


def cases(table: Path) -> Iterator[Case]:
    with table.open(newline="") as file:
        for row in csv.DictReader(file):
            for column in filter(row.__contains__, COMMIT_COLUMNS):
                library = f"{row['repository'].partition('/')[2]}-{row[column][:7]}"
                yield Case(library, column, row["file"], row["function"], row["flags"])


def verified(case: Case, folder: Path) -> dict[str, Any]:
    command = [sys.executable, "-m", "verijury", "verify", case.file, "--function", case.function]
    command += [*shlex.split(case.flags), "--cpu-time", str(SECONDS), "--cores", "1", "--no-cache", "--json"]
    finished = subprocess.run(command, cwd=folder / case.library, capture_output=True, text=True, check=False)
    if not finished.stdout:
        return {"verdict": "error", "reason": None, "cpu_time": 0, "error": finished.stderr}
    result: dict[str, Any] = json.loads(finished.stdout)
    return result


def answer_of(result: dict[str, Any]) -> str:
    return str(result["reason"] if result["reason"] in ("bounded", "precondition") else result["verdict"])


def evidence_of(result: dict[str, Any]) -> str:
    """What a reader has to check of a failure or a precondition, or why there is neither."""
    if result["verdict"] == "error":
        return " ".join(result["error"].splitlines()[-3:])
    if failure := result["counterexample"]:
        arguments = ", ".join(f"{argument['name']} = {argument['value']}" for argument in failure["arguments"])
        values = " ".join(failure["calls"]) or arguments
        return f"{failure['fault']} at line {failure['location']['line']}: {values}"
    if answer_of(result) == "precondition":
        return " ".join(f"--{demand['option']} '{demand['value']}'" for demand in result["precondition"])
    return next((run["detail"] for run in result["runs"] if run["detail"] and result["verdict"] == "unknown"), "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("table", type=Path)
    parser.add_argument("--only", nargs="+", default=[""], help="the cases that have one of these in their names")
    parser.add_argument("--results", type=Path)
    arguments = parser.parse_args()
    known = {}
    if arguments.results and arguments.results.exists():
        known = dict(map(json.loads, arguments.results.read_text().splitlines()))
    counts: Counter[str] = Counter()
    for case in cases(arguments.table):
        if not any(text in case.name for text in arguments.only):
            continue
        result = known.get(case.name) or verified(case, arguments.folder)
        if arguments.results and case.name not in known:
            with arguments.results.open("a") as file:
                print(json.dumps([case.name, result]), file=file)
        counts[f"{case.column}: {answer_of(result)}"] += 1
        print(f"{case.name:<52} {answer_of(result):<12} {result['cpu_time']:4.1f} s  {evidence_of(result)}", flush=True)
    for answer, count in sorted(counts.items()):
        print(f"{answer}: {count}")


if __name__ == "__main__":
    main()
