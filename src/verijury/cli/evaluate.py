"""`verijury evaluate`."""

import argparse
from collections.abc import Callable

from verijury.cli import train


def add_parser(add: Callable[..., argparse.ArgumentParser]) -> None:
    parser = add("evaluate", help="cross-validate the selectors on a table of results", allow_abbrev=False)
    parser.set_defaults(run=run)
    flag = parser.add_argument
    flag("results", nargs="+", metavar="SOURCE", help="a store, or other results as for `report`")
    flag("--selectors", metavar="NAME,...", help=f"some of {train.SELECTORS} (default: all that can be trained)")
    flag("--folds", type=int, metavar="N", help="unless the source has its own (default: 10)")
    train.add_shared(parser)


def run(arguments: argparse.Namespace) -> int:
    from verijury.app.learning.train import evaluate
    from verijury.report.learning.training import describe_evaluation

    return train.answer(arguments, evaluate, describe_evaluation)
