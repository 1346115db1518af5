"""What the commands that read a table of results share."""

import argparse
import gc

from verijury.bench.formats.sources import read_results
from verijury.bench.table import Table


def add_sources(parser: argparse.ArgumentParser) -> None:
    kinds = "a store, BenchExec's XML or CSV, an ASlib scenario, plain CSV, or a folder of those"
    parser.add_argument("sources", nargs="+", metavar="SOURCE", help=kinds)
    parser.add_argument("--use", metavar="NAME,...", help="only these verifiers of the table")
    add_cpu_limit(parser)


def add_cpu_limit(parser: argparse.ArgumentParser) -> None:
    meaning = "the CPU limit that the runs had, if their source states none"
    parser.add_argument("--cpu-limit", type=float, metavar="S", help=meaning)


def table_of(arguments: argparse.Namespace) -> Table:
    """No garbage is looked for from here on: there is little, and a large table makes looking slow."""
    gc.disable()
    table = read_results(*arguments.sources, cpu_limit=arguments.cpu_limit)
    return table if arguments.use is None else table.only(arguments.use)
