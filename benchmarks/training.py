"""The time of training on 5,000 made-up tasks by 10 verifiers, and of counting the features of 50,000 lines.

python benchmarks/training.py
"""

import math
import random
import tempfile
import time
from pathlib import Path

import verijury

TASKS = 5_000
VERIFIERS = 10
FEATURES = 120
LIMIT = 100
FUNCTION = """int f{number}(int *p, int n) {{
  int s = 0;
  for (int i = 0; i < n; i++)
    s += p[i] * {number};
  if (s > n)
    s = f{callee}(p, n - 1);
  while (s & 1)
    s >>= 1;
  return s;
}}
"""


def made_up(folder: Path) -> None:
    """Each verifier's time depends on two features, and on chance."""
    dice = random.Random(0)
    runs = ["task,verifier,verdict,cpu_time"]
    features = ["task," + ",".join(f"f{number}" for number in range(FEATURES))]
    for task in range(TASKS):
        values = [dice.gauss(0, 1) for _ in range(FEATURES)]
        features.append(f"t{task}," + ",".join(str(round(math.exp(2 + value))) for value in values))
        for verifier in range(VERIFIERS):
            log_seconds = 4 + 1.5 * values[verifier] - values[verifier + VERIFIERS] + dice.gauss(0, 1)
            seconds = min(LIMIT, math.exp(log_seconds))
            runs.append(f"t{task},v{verifier},{'true' if seconds < LIMIT else 'timeout'},{seconds:.2f}")
    (folder / "runs.csv").write_text("\n".join(runs))
    (folder / "features.csv").write_text("\n".join(features))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        functions = "".join(FUNCTION.format(number=number, callee=max(number - 1, 0)) for number in range(5_000))
        (folder / "large.c").write_text(functions + "int main(void) { int a[1]; return f4999(a, 1); }\n")
        started = time.monotonic()
        verijury.features(folder / "large.c")
        print(f"features: {time.monotonic() - started:.2f} s")
        made_up(folder)
        for selector in ("default", "hardness", "mux"):
            model = folder / f"{selector}.json"
            started = time.monotonic()
            verijury.train(
                folder / "runs.csv", model, selector=selector, features=folder / "features.csv", cpu_time=LIMIT
            )
            print(f"{selector}: {time.monotonic() - started:.0f} s", flush=True)


if __name__ == "__main__":
    main()
