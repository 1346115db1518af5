"""`verijury report`."""

import argparse
import sys
from collections.abc import Iterator

from verijury.bench.compare import compare
from verijury.bench.relations import summarize
from verijury.bench.rows import Category
from verijury.bench.summary import Json
from verijury.bench.table import Table
from verijury.cli import tables
from verijury.core.errors import UsageError
from verijury.report.escaping import json_line, one_line
from verijury.report.results import summary_text

_EXIT_CODES = "exit codes: 0 done, 1 a regression under --compare or a wrong answer under --fail-on-wrong, 2 bad input"


def add_flags(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXIT_CODES
    parser.set_defaults(run=run)
    tables.add_sources(parser)
    flag = parser.add_argument
    flag("--json", action="store_true", help="print the summary as one JSON object")
    flag("--pairwise", action="store_true", help="also print common timeouts and run times")
    flag("--log", metavar="TASK", help="print the logs of a task's runs, and nothing else")
    flag("--html", metavar="FILE", help="write a page that works offline")
    flag("--title", metavar="TEXT", help="the heading of that page")
    flag("--csv", metavar="FILE", help="write a line for each run")
    flag("--xml", metavar="FOLDER", help="write BenchExec's result files")
    flag("--plots", metavar="FOLDER", help="write the plots as files")
    flag("--plot-format", metavar="svg|pdf", type=str.lower, help="default: svg")
    flag("--scatter", metavar="A,B", action="append", default=[], help="a scatter plot's pair (default: the best two)")
    flag("--compare", action="store_true", help="compare the first and last source or version of each verifier")
    flag(
        "--max-slowdown", type=float, metavar="FACTOR", help="compare, and take more CPU time than so for a regression"
    )
    flag("--strict", action="store_true", help="compare, and take an old run without a new one for a regression")
    flag("--fail-on-wrong", action="store_true", help="exit with 1 if any answer is wrong")


def run(arguments: argparse.Namespace) -> int:
    if (arguments.scatter or arguments.plot_format) and not arguments.plots:
        raise UsageError("--scatter and --plot-format are for the files of --plots FOLDER")
    table = tables.table_of(arguments)
    comparison = _comparison(table, arguments)
    writes_files = any((arguments.plots, arguments.html, arguments.csv, arguments.xml))
    if writes_files:
        for file in _saved(table, comparison, arguments):
            print(one_line(f"Wrote {file}"), file=sys.stderr)
    if arguments.log is not None:
        print(summary_text.describe_logs(table, arguments.log))
    elif arguments.json:
        summary = summarize(table)
        if comparison:
            summary["comparison"] = comparison
        print(json_line(summary))
    elif comparison:
        print(summary_text.describe_comparison(comparison, table.notes))
    elif arguments.pairwise or not writes_files:
        print(summary_text.describe_summary(summarize(table), pairwise=arguments.pairwise))
    else:
        # The files rest on whatever was guessed in reading the table, and only a page says so itself.
        for note in table.notes:
            print(one_line(f"Note: {note}"), file=sys.stderr)
    has_failed = arguments.fail_on_wrong and any(row.category is Category.WRONG for row in table.rows)
    has_regressed = comparison is not None and comparison["regressed"]
    return 1 if has_failed or has_regressed else 0


def _comparison(table: Table, arguments: argparse.Namespace) -> Json | None:
    if not (arguments.compare or arguments.strict or arguments.max_slowdown is not None):
        return None
    pairs = None
    if arguments.use and len(table.setups) == 2:
        old, new = table.setups
        pairs = [(old, new)]
    return compare(table, pairs, arguments.max_slowdown, strict=arguments.strict)


def _saved(table: Table, comparison: Json | None, arguments: argparse.Namespace) -> Iterator[object]:
    """Each file, once it is written."""
    from verijury.report.results import save

    if arguments.plots:
        kind = arguments.plot_format or "svg"
        yield from save.save_plots(table, arguments.plots, format=kind, scatter=arguments.scatter)
    if arguments.html:
        save.save_page(table, arguments.html, comparison=comparison, title=arguments.title)
        yield arguments.html
    if arguments.csv:
        save.save_csv(table, arguments.csv)
        yield arguments.csv
    if arguments.xml:
        yield from save.save_benchexec(table, arguments.xml)
