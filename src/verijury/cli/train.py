"""`verijury train`."""

import argparse

from verijury.cli import learning
from verijury.report.learning.training import describe_training
from verijury.studies.learning.train import train


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=run)
    flag = parser.add_argument
    flag("results", nargs="*", metavar="SOURCE", help="a store, or other results as for `report`")
    flag("--selector", metavar="NAME", help=f"{learning.SELECTORS} (default: default)")
    flag("--output", "-o", metavar="FILE", help="where the model is saved (default: model.json)")
    flag("--update", metavar="MODEL", help="add the source's new verifiers to this hardness model")
    flag("--drop", metavar="NAME,...", help="with --update, remove these verifiers")
    learning.add_training_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    return learning.answer(arguments, train, describe_training)
