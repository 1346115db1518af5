"""How `verijury validate` fares on the witnesses that other projects keep as valid or invalid.

    python benchmarks/labelled_witnesses.py WITNESSES

WITNESSES has a folder for each of the repositories of CPAchecker, Goblint, Theta and sv-witnesses, in their own layout.
The exit code is 1 if a valid witness is refuted or an invalid one confirmed.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import verijury
from verijury import Confirmation

SECONDS = 20


class Case(NamedTuple):
    program: Path
    witness: Path
    is_valid: bool


def cases(root: Path) -> Iterator[Case]:
    """The labels are in the names of the files. Witnesses of termination, and those without a program, are left out."""
    folder = root / "cpachecker/test/programs/witness-v2-validation"
    for witness in sorted(folder.glob("*.yml")):
        yield Case(folder / "simple.c", witness, is_valid="invalid" not in witness.name)
    folder = root / "goblint/scripts/sv-comp/smoketests"
    for witness in sorted(folder.glob("*.yml")):
        yield Case(folder / "mine2017-ex4.6.c", witness, is_valid="incorrect" not in witness.name)
    # These are named for the program. Only an incorrect program has a valid violation witness.
    for witness in sorted(root.glob("goblint/tests/regression/witness/violation.t/*.yml")):
        yield Case(witness.with_suffix(".c"), witness, is_valid="incorrect" in witness.name)
    folder = root / "sv-witnesses"
    for program in sorted([*folder.glob("*.[ci]"), *folder.glob("test-harnesses/*.i")]):
        for witness in sorted(program.parent.glob(f"{program.stem}*.graphml")):
            yield Case(program, witness, is_valid=True)
    for witness in sorted(root.glob("theta/**/witness-validation/*.yml")):
        stem, _, _ = witness.name.partition(".")
        yield Case(witness.with_name(f"{stem}.i"), witness, is_valid="refuted" not in witness.name)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("witnesses", type=Path)
    counts: Counter[tuple[str, bool, Confirmation]] = Counter()
    has_erred = False
    for case in cases(parser.parse_args().witnesses):
        validation = verijury.validate(case.program, case.witness, time=SECONDS)
        counts[validation.kind, case.is_valid, validation.result] += 1
        wrong_result = Confirmation.REFUTED if case.is_valid else Confirmation.CONFIRMED
        if validation.result is wrong_result:
            has_erred = True
        print(f"{case.witness.name}: {validation.result.value} ({validation.detail})", flush=True)
    print("\n| Witness | Confirmed | Refuted | Unknown |\n" + "|---" * 4 + "|")
    for kind in ("violation", "correctness"):
        for is_valid in (True, False):
            cells = " | ".join(str(counts[kind, is_valid, result]) for result in Confirmation)
            print(f"| {kind.capitalize()}, {'valid' if is_valid else 'invalid'} | {cells} |")
    return 1 if has_erred else 0


if __name__ == "__main__":
    sys.exit(main())
