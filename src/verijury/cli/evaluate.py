"""`verijury evaluate`."""

import argparse

from verijury.cli import train
from verijury.report.learning.training import describe_evaluation
from verijury.studies.learning.train import evaluate


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=run)
    flag = parser.add_argument
    flag("results", nargs="+", metavar="SOURCE", help="a store, or other results as for `report`")
    flag("--selectors", metavar="NAME,...", help=f"some of {train.SELECTORS} (default: all that can be trained)")
    flag("--folds", type=int, metavar="N", help="unless the source has its own (default: 10)")
    train.add_shared(parser)


def run(arguments: argparse.Namespace) -> int:

    return train.answer(arguments, evaluate, describe_evaluation)
