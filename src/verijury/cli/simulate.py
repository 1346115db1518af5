"""`verijury simulate`."""

import argparse

from verijury.bench.simulation import simulate
from verijury.cli import tables
from verijury.report.escaping import json_line
from verijury.report.results.simulation_text import describe_simulation


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=run)
    tables.add_sources(parser)
    flag = parser.add_argument
    turns = "members in turn, each with seconds, a percentage or an equal share: cbmc:3,eva:20%%,esbmc"
    flag("--sequence", metavar="NAME[:SLICE],...", action="append", default=[], help=turns)
    flag("--parallel", metavar="NAME,...", action="append", default=[], help="members at once, on one CPU budget")
    flag("--cpu-time", type=float, metavar="S", help="CPU time for each task (default: the table's limit)")
    flag("--time", type=float, metavar="S", help="wall time for each task (default: no limit)")
    flag("--subsets", type=int, metavar="N", help="find the best subset of each size up to N (default: 20)")
    flag("--against", metavar="NAME", help="compare the one portfolio with this column, a real run of it")
    flag("--json", action="store_true", help="print the answers as one JSON object")


def run(arguments: argparse.Namespace) -> int:
    answer = simulate(
        tables.table_of(arguments),
        sequences=arguments.sequence,
        parallels=arguments.parallel,
        cpu_time=arguments.cpu_time,
        time=arguments.time,
        subsets=arguments.subsets,
        against=arguments.against,
    )
    print(json_line(answer) if arguments.json else describe_simulation(answer))
    return 0
