"""`verijury features`."""

import argparse
import gc
import sys
from pathlib import Path

from verijury.cli import flags, language_flags
from verijury.cli.exit_codes import BAD_USAGE
from verijury.core.errors import InputError
from verijury.core.options import Scope
from verijury.report.escaping import json_line, one_line
from verijury.report.learning.features import describe_features
from verijury.report.progress import PlainProgress
from verijury.studies.learning.survey import counted, save_features


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=run)
    flag = parser.add_argument
    flag("tasks", nargs="+", metavar="TASK", help="files, folders, globs or .set files")
    flag("--property", metavar="P", help="as for verify")
    scopes = (Scope.QUESTION, Scope.FUNCTION, Scope.PROJECT)
    language_flags.add_flags(flag, flags.languages_for(parser), *scopes, has_many_tasks=True)
    flag("--time", type=float, metavar="S", help="wall time for each task (default: 60)")
    flag("--memory", metavar="SIZE", help="memory for each task, such as 2GB (default: 3/4 of the machine's)")
    flag("--no-install", dest="install", action="store_false", help="never install a missing tool")
    flag("--csv", metavar="FILE", help="save a table that `train --features` takes, and print nothing")
    flag("--json", action="store_true", help="print one JSON object for each task")


def run(arguments: argparse.Namespace) -> int:
    # Counting makes many small objects and no cycles.
    gc.set_threshold(200_000)
    rows = []
    has_failed = False
    for row in counted(arguments.tasks, flags.given_options(arguments), PlainProgress(quiet=True)):
        if isinstance(row, InputError):
            has_failed = True
            print(one_line(f"verijury: error: {row}"), file=sys.stderr)
            continue
        rows.append(row)
        if arguments.json:
            print(json_line(row.to_json()))
        elif not arguments.csv:
            print(describe_features(row.task, row.features))
    if arguments.csv and rows:
        save_features(rows, Path(arguments.csv))
    return BAD_USAGE if has_failed else 0
