"""The time of training on 5,000 made-up tasks by 10 verifiers, and of counting the features of 50,000 lines.

python benchmarks/training.py
"""

import math
import random
import tempfile
import time
from pathlib import Path

import verijury

TASKS, VERIFIERS, FEATURES, LIMIT = 5_000, 10, 120, 100
FUNCTION = "int f{0}(int *p, int n) {{\n  int s = 0;\n  for (int i = 0; i < n; i++)\n    s += p[i] * {0};\n"
FUNCTION += "  if (s > n)\n    s = f{1}(p, n - 1);\n  while (s & 1)\n    s >>= 1;\n  return s;\n}}\n"


def made_up(folder: Path) -> None:
    """Each verifier's time depends on two features, and on chance."""
    dice = random.Random(0)
    runs, features = ["task,verifier,verdict,cpu_time"], ["task," + ",".join(f"f{n}" for n in range(FEATURES))]
    for task in range(TASKS):
        values = [dice.gauss(0, 1) for _ in range(FEATURES)]
        features.append(f"t{task}," + ",".join(str(round(math.exp(2 + value))) for value in values))
        for one in range(VERIFIERS):
            seconds = min(LIMIT, math.exp(4 + 1.5 * values[one] - values[one + 10] + dice.gauss(0, 1)))
            runs.append(f"t{task},v{one},{'true' if seconds < LIMIT else 'timeout'},{seconds:.2f}")
    (folder / "runs.csv").write_text("\n".join(runs))
    (folder / "features.csv").write_text("\n".join(features))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        functions = "".join(FUNCTION.format(n, max(n - 1, 0)) for n in range(5_000))
        (folder / "large.c").write_text(functions + "int main(void) { int a[1]; return f4999(a, 1); }\n")
        started = time.monotonic()
        verijury.features(folder / "large.c")
        print(f"features: {time.monotonic() - started:.2f} s")
        made_up(folder)
        for selector in ("default", "hardness", "mux"):
            started, given = time.monotonic(), folder / "features.csv"
            verijury.train(
                folder / "runs.csv", folder / f"{selector}.json", selector=selector, features=given, cpu_time=LIMIT
            )
            print(f"{selector}: {time.monotonic() - started:.0f} s", flush=True)


if __name__ == "__main__":
    main()
