"""`verijury profile`."""

import argparse

from verijury.cli import learning, tables
from verijury.report.learning.profile import describe_profile
from verijury.studies.learning.profile import profile


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=run)
    flag = parser.add_argument
    flag("results", nargs="*", metavar="SOURCE", help="a store, other results, or a profile's folder (default: .learn)")
    flag("--use", metavar="NAME,...", help="only these verifiers")
    flag("--tasks", metavar="FOLDER", help=learning.TASKS)
    tables.add_cpu_limit(parser)
    flag("--learn", action="store_true", help="add the source's runs to the profile in .learn")
    flag("--profile", metavar="FOLDER", help="add them to the profile in this folder")
    flag("--fraction", type=float, metavar="F", help="how far each run moves a unit time (default: 0.25)")
    flag("--slow", type=float, metavar="S", help="prefer tasks that took longer as representatives (default: 10)")
    flag("--json", action="store_true", help="print every construct, as one JSON object")
    flag("--quiet", "-q", action="store_true", help="show no progress")


def run(arguments: argparse.Namespace) -> int:
    return learning.answer(arguments, profile, describe_profile)
