"""`verijury evaluate`."""

import argparse

from verijury.cli import learning
from verijury.report.learning.training import describe_evaluation
from verijury.studies.learning.train import evaluate


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=run)
    flag = parser.add_argument
    flag("results", nargs="+", metavar="SOURCE", help="a store, or other results as for `report`")
    flag("--selectors", metavar="NAME,...", help=f"some of {learning.SELECTORS} (default: all that can be trained)")
    flag("--folds", type=int, metavar="N", help="unless the source has its own (default: 10)")
    learning.add_training_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    return learning.answer(arguments, evaluate, describe_evaluation)
