"""How long `verijury verify --function` takes on small functions, from its start to its end.

python benchmarks/functions.py
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path

RUNS = 9
RING = Path(__file__).parents[1] / "examples" / "ring" / "ring.c"
SOUND = ("--assume", "r->head < RING_SIZE && r->used <= RING_SIZE")
TASKS = {
    "`ring_skip`, false": ("--function", "ring_skip"),
    "`ring_skip`, true": ("--function", "ring_skip", "--assume", "place >= 0 && place < 8 && steps > 0 && steps < 99"),
    "`ring_push`, false": ("--function", "ring_push", *SOUND),
    "`ring_push`, true": ("--function", "ring_push", *SOUND, "--assume", "r->head == 0"),
}


def seconds(*arguments: str) -> float:
    start = time.perf_counter()
    command = [sys.executable, "-m", "verijury", "verify", str(RING), *arguments]
    if subprocess.run(command, capture_output=True, check=False).returncode > 1:
        raise SystemExit(f"no verdict: {' '.join(command)}")
    return time.perf_counter() - start


if __name__ == "__main__":
    print("| Function | Verified | From the cache |\n|---|---|---|")
    for title, flags in TASKS.items():
        # The first run fills the caches, and does not count.
        seconds(*flags)
        verified = statistics.median(seconds(*flags, "--no-cache") for _ in range(RUNS))
        cached = statistics.median(seconds(*flags, "--cache") for _ in range(RUNS))
        print(f"| {title} | {verified:.2f} s | {cached:.2f} s |", flush=True)
