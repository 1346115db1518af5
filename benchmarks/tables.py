"""What keeping a run costs, and how reports scale.

    python benchmarks/tables.py FOLDER

The stores are made in FOLDER, and the large ones are reused. They have made-up runs of ten verifiers, each with a log.
"""

import os
import random
import sys
import time
from pathlib import Path

import verijury
from verijury.bench.store import Key, Record, StoredTask, opened, pack_log

RUNS = 500
SIZES = (10_000, 100_000, 1_000_000)
VERIFIERS = 10
LIMIT = 900.0


def measured(*arguments: object) -> tuple[float, float]:
    """The command's wall time and its peak megabytes."""
    argv = [sys.executable, "-m", "verijury", *map(str, arguments)]
    silence = [(os.POSIX_SPAWN_OPEN, descriptor, os.devnull, os.O_WRONLY, 0) for descriptor in (1, 2)]
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(argv[0], argv, os.environ, file_actions=silence), 0)
    if status:
        raise SystemExit(f"failed: {' '.join(argv)}")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def bookkeeping(folder: Path) -> None:
    """All the time of the command that is not in the wall time of a run, its start and its summary included."""
    (folder / "tasks").mkdir(exist_ok=True)
    for number in range(RUNS):
        (folder / "tasks" / f"{number}.c").write_text(f"int main(void) {{ return {number}; }}\n")
    (folder / "idle.toml").write_text('command = ["true", "{program}"]\n[false]\noutput = "never"\n')
    store = folder / "bookkeeping.db"
    store.unlink(missing_ok=True)
    seconds, _ = measured("bench", folder / "tasks", "--use", folder / "idle.toml", "--jobs", 1, "--store", store)
    running = sum(row.wall_time or 0 for row in verijury.read_results(store).rows)
    print(f"Bookkeeping: {1000 * (seconds - running) / RUNS:.1f} ms for each of {RUNS} runs")


def made_up_log(dice: random.Random) -> str:
    return "".join(f"step {dice.getrandbits(32)} of the analysis\n" for _ in range(60))


def made_up_run(dice: random.Random, log_seconds: float, expected: str, opposite: str) -> Record:
    """`log_seconds` is the logarithm of the median time. One answer in a thousand is wrong."""
    seconds = min(LIMIT, 0.1 + dice.lognormvariate(log_seconds, 2))
    if seconds == LIMIT:
        verdict, reason = "unknown", "timeout"
    elif dice.random() < 0.001:
        verdict, reason = opposite, None
    else:
        verdict, reason = expected, None
    detail = f"bound {dice.randrange(999)}"
    costs = (seconds, seconds * 1.02, dice.randrange(10**7, 10**9), seconds * 9, 10**9)
    return Record(verdict, reason, detail, False, *costs, "1.0", "host", "", 0.0)


def fill(path: Path, size: int) -> None:
    dice = random.Random(0)
    logs = [pack_log(made_up_log(dice)) for _ in range(999)]
    with opened(path, write=True) as store, store.transaction():
        setups = [store.setup_id(f"verifier{number}", "1.0", {"cpu_time": LIMIT}) for number in range(VERIFIERS)]
        for number in range(size // VERIFIERS):
            name = f"family{number % 97}/task_{number}.yml"
            hardness = dice.gauss(0, 3)
            expected, opposite = dice.sample(["true", "false"], 2)
            task = store.task_id(StoredTask(name, "unreach-call", str(number), name, expected, 0.0))
            for slowness, setup in enumerate(setups):
                record = made_up_run(dice, hardness + slowness / 2, expected, opposite)
                store.add(Key(task, setup, 1), record, dice.choice(logs))


def scaling(folder: Path) -> None:
    print("| Runs | `--json` | `--html` | Page |\n|---|---|---|---|")
    for size in SIZES:
        store = folder / f"{size}.db"
        page = folder / f"{size}.html"
        if not store.exists():
            fill(store.with_suffix(".part"), size)
            store.with_suffix(".part").rename(store)
        costs = [min(measured("report", store, *flags) for _ in range(3)) for flags in (["--json"], ["--html", page])]
        cells = " | ".join(f"{seconds:.1f} s, {megabytes:,.0f} MB" for seconds, megabytes in costs)
        print(f"| {size:,} | {cells} | {page.stat().st_size / 1e6:.0f} MB |", flush=True)


if __name__ == "__main__":
    place = Path(sys.argv[1])
    place.mkdir(parents=True, exist_ok=True)
    bookkeeping(place)
    scaling(place)
