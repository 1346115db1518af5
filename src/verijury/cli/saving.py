"""The flags that save the evidence of a verdict."""

import argparse
import sys

from verijury.app.saving import Saving
from verijury.report.escaping import one_line

#: By their destinations.
FLAGS = ("reproducer", "witness", "test_suite")


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--reproducer", metavar="FILE", help="save a confirmed failure as a C file")
    parser.add_argument("--test-suite", metavar="FOLDER|FILE.zip", help="save it as a Test-Comp test suite")


def save(result: Saving, arguments: argparse.Namespace) -> bool:
    """Whether any of the `FLAGS` was given."""
    wanted = {flag: path for flag in FLAGS if (path := getattr(arguments, flag, None))}
    for flag, path in wanted.items():
        print(one_line(f"  {_saved(result, flag, path)}"), file=sys.stderr if arguments.json else sys.stdout)
    return bool(wanted)


def _saved(result: Saving, flag: str, path: str) -> str:
    """Says where it is, or why there is none."""
    what = flag.replace("_", " ")
    if flag == "witness" and result.witnessed_proof():
        result.save_witness(path)
        return f"The correctness witness is in {path}"
    failure = result.counterexample
    if failure is None or not failure.confirmed:
        if flag == "witness":
            return (
                "No witness was saved, as no failure was confirmed, and unreach-call was not proved of a whole program."
            )
        return f"No {what} was saved, as no failure was confirmed."
    if failure.steps:
        return f"No {what} was saved, as those are for C. --json has the steps."
    if flag == "reproducer":
        if failure.reproducer is None:
            return "No reproducer was saved, as nothing shows when a data race happens."
        return f"To see the failure: {result.save_reproducer(path)}"
    if failure.fault or result.failure_witnessing() is None:
        return f"No {what} was saved, as those are written for unreach-call in a whole program only."
    if flag == "witness":
        result.save_witness(path)
    else:
        result.save_test_suite(path)
    return f"The {what} is in {path}"
