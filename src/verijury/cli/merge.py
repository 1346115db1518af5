"""`verijury merge`."""

import argparse

from verijury.bench.merge import merge_stores
from verijury.report.escaping import joined
from verijury.report.results.wording import counted


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=run)
    parser.add_argument("sources", nargs="+", metavar="STORE", help="stores, such as those of shards")
    parser.add_argument("--store", metavar="FILE", required=True, help="the store to add them to, which may be new")


def run(arguments: argparse.Namespace) -> int:
    added = merge_stores(arguments.sources, arguments.store)
    print(joined([f"Added {counted(added, 'run')} to {arguments.store}."]))
    return 0
