"""Draw SV-COMP tasks across families, and print their names.

    python benchmarks/draw.py DATA 400 --except benchmarks/dev-130.txt

DATA is the folder `c` of SV-Benchmarks. A task is drawn only if it has an expected verdict for the property.
"""

import argparse
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest
from pathlib import Path

import yaml


def is_labelled(task: Path, wanted: str, verdicts: Sequence[bool]) -> bool:
    labels = yaml.safe_load(task.read_text()).get("properties") or []
    return any(
        label["property_file"].endswith(f"/{wanted}.prp") and label.get("expected_verdict") in verdicts
        for label in labels
    )


def draw(data: Path, tasks: Iterable[Path], count: int, seed: int) -> list[str]:
    """Tasks from each family in turn, in a seeded order."""
    families = defaultdict(list)
    for task in sorted(tasks):
        families[task.parent.name].append(str(task.relative_to(data)))
    for name, members in families.items():
        random.Random(f"{seed} {name}").shuffle(members)
    in_turn = chain.from_iterable(zip_longest(*families.values()))
    return [task for task in in_turn if task is not None][:count]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("count", type=int)
    parser.add_argument("--property", default="unreach-call")
    parser.add_argument("--except", dest="excluded", type=Path, help="a file of tasks not to draw")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--families", default="", help="a regular expression for the start of a family's name")
    parser.add_argument("--expected", choices=("true", "false"))
    options = parser.parse_args()
    excluded = options.excluded.read_text().split() if options.excluded else []
    verdicts = [options.expected == "true"] if options.expected else [True, False]
    tasks = (
        task
        for task in options.data.glob("*/*.yml")
        if re.match(options.families, task.parent.name)
        and str(task.relative_to(options.data)) not in excluded
        and is_labelled(task, options.property, verdicts)
    )
    print(*draw(options.data, tasks, options.count, options.seed), sep="\n")


if __name__ == "__main__":
    main()
