"""Verijury, and each member alone, on SV-COMP tasks. Run it again to resume.

    python benchmarks/svcomp.py DATA --tasks benchmarks/dev-130.txt --cpu-time 10 --members --table dev.csv
    python benchmarks/svcomp.py DATA --draw 400 --except benchmarks/dev-130.txt --cpu-time 5 --table wide.csv

DATA is the folder `c` of SV-Benchmarks. Expected verdicts are read here alone, to score the answers.
"""

import argparse
import csv
import json
import random
import subprocess
import sys
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import chain, zip_longest
from pathlib import Path

import yaml

JURY = "auto"
MEMBERS = ("cbmc", "esbmc-kind", "eva", "esbmc", "search")
COLUMNS = ("task", "verifier", "cpu_limit", "expected", "verdict", "confirmed", "cpu_time", "wall_time", "detail")
Row = dict[str, str]


def expected_verdict(task: Path) -> str | None:
    for entry in yaml.safe_load(task.read_text()).get("properties") or []:
        if entry["property_file"].endswith("/unreach-call.prp") and "expected_verdict" in entry:
            return str(entry["expected_verdict"]).lower()
    return None


def listed(file: Path) -> list[str]:
    return [line for line in file.read_text().splitlines() if line.strip() and not line.startswith("#")]


def draw(data: Path, count: int, seed: int, excluded: Sequence[str]) -> list[str]:
    """Tasks from each family in turn, in a seeded order."""
    families = defaultdict(list)
    for task in sorted(data.glob("*/*.yml")):
        if (name := str(task.relative_to(data))) not in excluded and expected_verdict(task):
            families[task.parent.name].append(name)
    for name, tasks in families.items():
        random.Random(f"{seed} {name}").shuffle(tasks)
    return list(filter(None, chain.from_iterable(zip_longest(*families.values()))))[:count]


def measure(data: Path, task: str, verifier: str, limit: float) -> Row:
    use = [] if verifier == JURY else ["--use", verifier]
    command = ["verify", str(data / task), "--property", "unreach-call", "--cpu-time", str(limit), *use]
    ended = subprocess.run(
        [sys.executable, "-m", "verijury", *command, "--json", "--quiet", "--no-install"],
        capture_output=True,
        text=True,
        check=False,
    )
    row = {"task": task, "verifier": verifier, "cpu_limit": str(limit), "expected": str(expected_verdict(data / task))}
    if not ended.stdout:
        return row | {"verdict": "error", "cpu_time": "0", "detail": ended.stderr.strip()[-200:]}
    result = json.loads(ended.stdout)
    said = [f"{run['verifier']}: {run['detail'] or run['verdict']}" for run in result["runs"]]
    note = (result["counterexample"] or {}).get("note")
    detail = "; ".join(said + ([note] if note else [])).replace(f"{data}/", "")
    return row | {key: str(result[key]).lower() for key in COLUMNS[4:8]} | {"detail": detail}


def is_correct(row: Row) -> bool:
    """An answer after the limit does not count."""
    return row["verdict"] == row["expected"] and float(row["cpu_time"]) <= float(row["cpu_limit"])


def is_wrong(row: Row) -> bool:
    return row["verdict"] in ("true", "false") and row["verdict"] != row["expected"]


def summary(rows: Sequence[Row]) -> str:
    lines = ["| Verifier | Tasks | Correct | True | False | Confirmed | Wrong | CPU time |", "|---" * 8 + "|"]
    for verifier in (*MEMBERS, JURY):
        if own := [row for row in rows if row["verifier"] == verifier]:
            right = [row for row in own if is_correct(row)]
            kinds = [sum(row["verdict"] == verdict for row in right) for verdict in ("true", "false")]
            confirmed = sum(row["confirmed"] == "true" for row in right)
            seconds = f"{sum(float(row['cpu_time']) for row in own):.0f} s"
            cells = (verifier, len(own), len(right), *kinds, confirmed, sum(map(is_wrong, own)), seconds)
            lines.append(f"| {' | '.join(map(str, cells))} |")
    if best := {row["task"] for row in rows if row["verifier"] != JURY and is_correct(row)}:
        jury = {row["task"] for row in rows if row["verifier"] == JURY and is_correct(row)}
        lines.append(f"\nThe virtual best solves {len(best)}, and {JURY} {len(jury & best) / len(best):.1%} of them.")
    for row in rows:
        if is_wrong(row) or row["verdict"] in ("error", "conflict"):
            lines.append(f"{row['verdict']} from {row['verifier']} on {row['task']} ({row['detail']})")
    return "\n".join(lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--tasks", type=Path, help="a file with one task a line, relative to DATA")
    source.add_argument("--draw", type=int, metavar="N", help="draw N tasks across all families")
    parser.add_argument("--except", dest="excluded", type=Path, help="a file of tasks not to draw")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cpu-time", type=float, default=10.0)
    parser.add_argument("--members", action="store_true", help="also run each member alone")
    parser.add_argument("--jobs", type=int, default=2, help="runs at a time")
    parser.add_argument("--table", type=Path, required=True, help="the CSV file that keeps every run")
    options = parser.parse_args()
    excluded = listed(options.excluded) if options.excluded else []
    tasks = listed(options.tasks) if options.tasks else draw(options.data, options.draw, options.seed, excluded)
    wanted = [(task, verifier) for verifier in (*(MEMBERS if options.members else ()), JURY) for task in tasks]
    with options.table.open("a+", newline="") as file:
        file.seek(0)
        kept = [row for row in csv.DictReader(file) if row["cpu_limit"] == str(options.cpu_time)]
        rows = {(row["task"], row["verifier"]): row for row in kept if row["detail"] is not None}
        writer = csv.DictWriter(file, COLUMNS, lineterminator="\n")
        if not options.table.stat().st_size:
            writer.writeheader()
        pool = ThreadPoolExecutor(options.jobs)
        try:
            runs = [pool.submit(measure, options.data, *key, options.cpu_time) for key in wanted if key not in rows]
            for run in as_completed(runs):
                row = run.result()
                rows[row["task"], row["verifier"]] = row
                writer.writerow(row)
                file.flush()
        finally:
            pool.shutdown(cancel_futures=True)
    print(summary([rows[key] for key in wanted]))
    return int(any(is_wrong(rows[key]) for key in wanted))


if __name__ == "__main__":
    sys.exit(main())
