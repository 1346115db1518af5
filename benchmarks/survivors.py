"""Whether a mutant of a proved function can crash although it is proved too.

    python benchmarks/survivors.py FOLDER TABLE.csv RESULTS.jsonl

The arguments are those of libraries.py, with the results that it has written. Each function that is `true` there is
mutated. Each mutant that survives is run by `search` under the sanitizers, on long inputs and on sequences of calls.
"""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from libraries import Case, cases

MUTANTS = 4
SECONDS_TO_PROVE = 3
SECONDS_TO_SEARCH = 2


def run(command: str, file: str, case: Case, flags: list[str], folder: Path) -> dict[str, Any] | None:
    """None if there is no answer, as for a function without any mutant."""
    words = [sys.executable, "-m", "verijury", command, file, "--function", case.function, *shlex.split(case.flags)]
    finished = subprocess.run([*words, *flags, "--json"], cwd=folder, capture_output=True, text=True, check=False)
    return json.loads(finished.stdout) if finished.stdout else None


def outcomes(case: Case, folder: Path, scratch: Path) -> Counter[str]:
    flags = ["-n", str(MUTANTS), "--use", "auto", "--cpu-time", str(SECONDS_TO_PROVE), "-o", str(scratch)]
    study = run("mutate", case.file, case, flags, folder)
    counts: Counter[str] = Counter()
    if study is None:
        return counts
    for mutant in study["mutants"]:
        counts[mutant["status"]] += 1
        if mutant["status"] != "survived":
            continue
        (file,) = scratch.glob(f"*-{mutant['id']}.c")
        flags = [
            "-I",
            str(Path(case.file).parent),
            "--use",
            "search",
            "--cpu-time",
            str(SECONDS_TO_SEARCH),
            "--no-cache",
        ]
        result = run("verify", str(file), case, flags, folder)
        assert result is not None
        # A hint may be a failure of another function, or one on arguments that the proof has excluded.
        if failure := result["counterexample"] or result["hint"]:
            counts["survived and crashed" if result["counterexample"] else "survived, with a hint"] += 1
            print(f"  {mutant['diff']}: {failure['fault']} {failure['doubts']}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("folder", "table", "results"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    results = dict(map(json.loads, arguments.results.read_text().splitlines()))
    total: Counter[str] = Counter()
    for case in cases(arguments.table):
        if results.get(case.name, {}).get("verdict") == "true":
            with tempfile.TemporaryDirectory() as scratch:
                counts = outcomes(case, arguments.folder / case.library, Path(scratch))
            print(case.name, dict(counts), flush=True)
            total += counts
    print(dict(total))


if __name__ == "__main__":
    main()
