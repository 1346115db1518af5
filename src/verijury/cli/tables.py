"""What the commands that read a table of results share."""

import argparse
import gc

from verijury.bench.formats.sources import read_results
from verijury.bench.table import Table


def add_sources(parser: argparse.ArgumentParser) -> None:
    kinds = "a store, BenchExec's XML or CSV, an ASlib scenario, plain CSV, or a folder of those"
    parser.add_argument("sources", nargs="+", metavar="SOURCE", help=kinds)
    parser.add_argument("--use", metavar="NAME,...", help="only these verifiers of the table")


def table_of(arguments: argparse.Namespace) -> Table:
    """No garbage is looked for from here on: there is little, and a large table makes looking slow."""
    gc.disable()
    table = read_results(*arguments.sources)
    return table if arguments.use is None else table.only(arguments.use)
