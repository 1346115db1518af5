"""`verijury train`, and the flags that `evaluate` shares with it."""

import argparse
from collections.abc import Callable

SELECTORS = "default, hardness, mux or encoder"
TASKS = "the folder of the tasks' files, if they are not where the results say"


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=run)
    flag = parser.add_argument
    flag("results", nargs="*", metavar="SOURCE", help="a store, or other results as for `report`")
    flag("--selector", metavar="NAME", help=f"{SELECTORS} (default: default)")
    flag("--output", "-o", metavar="FILE", help="where the model is saved (default: model.json)")
    flag("--update", metavar="MODEL", help="add the source's new verifiers to this hardness model")
    flag("--drop", metavar="NAME,...", help="with --update, remove these verifiers")
    add_shared(parser)


def add_shared(parser: argparse.ArgumentParser) -> None:
    flag = parser.add_argument
    flag("--use", metavar="NAME,...", help="only these verifiers of the table")
    flag("--features", metavar="FILE", help="CSV with a line for each task (default: counted, or found beside SOURCE)")
    flag("--families", metavar="FILE", help="CSV with the columns task and family (default: the tasks' first folder)")
    flag("--tasks", metavar="FOLDER", help=TASKS)
    flag("--encoder", metavar="shipped|MODEL", help="take the features from a trained encoder")
    flag("--cpu-time", type=float, metavar="S", help="the limit for each task (default: the table's)")
    flag("--penalty", type=float, metavar="N", help="an unsolved task costs N limits (default: 2; 10 for ASlib)")
    flag("--wrong-penalty", type=float, metavar="N", help="train as if a wrong answer cost N unsolved tasks")
    flag("--threshold", type=float, metavar="R", help="mux keeps features that correlate more (default: 0.35)")
    flag("--width", type=int, metavar="N", help="of an encoder, up to 128 (default: 32)")
    flag("--epochs", type=int, metavar="N", help="of an encoder's training (default: 30)")
    flag("--seed", type=int, metavar="N", help="seed of every random choice (default: 0)")
    flag("--json", action="store_true", help="print the figures as one JSON object")
    flag("--quiet", "-q", action="store_true", help="show no progress")


def answer(arguments: argparse.Namespace, work: Callable[..., object], describe: Callable[..., str]) -> int:
    """Call `work` with the flags that were given, and print what it returns."""
    from verijury.core.events import ignore
    from verijury.report.escaping import json_line
    from verijury.report.progress import PlainProgress

    given = {key: value for key, value in vars(arguments).items() if value is not None}
    given = {key: value for key, value in given.items() if key not in ("run", "with_plugins", "json", "quiet")}
    found = work(**given, observer=ignore if arguments.quiet else PlainProgress())
    print(json_line(found) if arguments.json else describe(found))
    return 0


def run(arguments: argparse.Namespace) -> int:
    from verijury.report.learning.training import describe_training
    from verijury.studies.learning.train import train

    return answer(arguments, train, describe_training)
