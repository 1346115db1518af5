"""What `train`, `evaluate` and `profile` share."""

import argparse
from collections.abc import Callable

from verijury.bench.summary import Json
from verijury.cli import tables
from verijury.core.events import ignore
from verijury.report.escaping import json_line
from verijury.report.progress import PlainProgress

SELECTORS = "default, hardness, mux or encoder"
TASKS = "the folder of the tasks' files, if they are not where the results say"
#: Any other argument is one of the function that does the command's work.
_OF_THE_COMMAND = ("run", "with_plugins", "json", "quiet")


def add_training_flags(parser: argparse.ArgumentParser) -> None:
    flag = parser.add_argument
    flag("--use", metavar="NAME,...", help="only these verifiers of the table")
    flag("--features", metavar="FILE", help="CSV with a line for each task (default: counted, or found beside SOURCE)")
    flag("--families", metavar="FILE", help="CSV with the columns task and family (default: the tasks' first folder)")
    flag("--tasks", metavar="FOLDER", help=TASKS)
    flag("--encoder", metavar="shipped|MODEL", help="take the features from a trained encoder")
    flag("--cpu-time", type=float, metavar="S", help="the limit for each task (default: the table's)")
    tables.add_cpu_limit(parser)
    flag("--penalty", type=float, metavar="N", help="an unsolved task costs N limits (default: 2; 10 for ASlib)")
    flag("--wrong-penalty", type=float, metavar="N", help="train as if a wrong answer cost N unsolved tasks")
    flag("--threshold", type=float, metavar="R", help="mux keeps features that correlate more (default: 0.35)")
    flag("--width", type=int, metavar="N", help="of an encoder, up to 128 (default: 32)")
    flag("--epochs", type=int, metavar="N", help="of an encoder's training (default: 30)")
    flag("--seed", type=int, metavar="N", help="seed of every random choice (default: 0)")
    flag("--json", action="store_true", help="print the figures as one JSON object")
    flag("--quiet", "-q", action="store_true", help="show no progress")


def answer(arguments: argparse.Namespace, work: Callable[..., Json], describe: Callable[[Json], str]) -> int:
    """Call `work` with the flags that were given, and print what it returns."""
    given = {
        name: value for name, value in vars(arguments).items() if value is not None and name not in _OF_THE_COMMAND
    }
    result = work(**given, observer=ignore if arguments.quiet else PlainProgress())
    print(json_line(result) if arguments.json else describe(result))
    return 0
