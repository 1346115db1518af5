"""What several commands share: their flags, and what those stand for."""

import argparse
import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from verijury.app.evidence import Evidence
    from verijury.bench.table import Table
    from verijury.compose.trace import Trace
    from verijury.core.options import Options

_PROPERTIES = (
    "assertions, valid-memsafety, no-overflow, no-division-by-zero, valid-shifts, defined-behaviour "
    "(the default for ordinary C); valid-memcleanup, termination, no-data-race, unreach-call; "
    "several with commas; a .prp file"
)
_OTHER_PROPERTIES = "; in SCR, Promela and SMV the names of the file's own; in PVL and Viper, contracts"
MODEL = "for select: a file from `verijury train`, or default, hardness or encoder"
#: The flags that save a confirmed failure, by their destination.
SAVING = ("reproducer", "witness", "test_suite")


def add_common(parser: argparse.ArgumentParser, each: str, is_for_c: bool = False) -> None:
    add_options(parser, each, is_for_c=is_for_c)
    parser.add_argument("--trace", metavar="FILE", help="save which actor ran when, on what, and to what end and cost")
    add_output(parser)


def add_options(
    parser: argparse.ArgumentParser,
    each: str,
    memory: str = "3/4 of the machine's",
    cores: str = "all",
    time: str = "60",
    is_for_c: bool = False,
) -> None:
    """`each` says what the limits are for, and the rest what their defaults are."""
    flag = parser.add_argument
    flag("--property", metavar="P", help=_PROPERTIES + _OTHER_PROPERTIES * (not is_for_c))
    flag("--data-model", metavar="ILP32|LP64", type=str.upper, help="default: the task's own, or LP64")
    flag("--stack", metavar="SIZE", help="the size of the C program's stack (default: 8MiB)")
    flag("--time", type=float, metavar="S", help=f"wall time for {each} (default: {time})")
    flag("--cpu-time", type=float, metavar="S", help=f"CPU time for {each}, over all processes")
    flag("--memory", metavar="SIZE", help=f"memory over all processes, such as 2GB (default: {memory})")
    flag("--cores", type=int, metavar="N", help=f"cores to use (default: {cores})")
    flag("--isolation", metavar="none|benchexec", help="run verifiers in BenchExec's container and cgroups")
    flag("--seed", type=int, metavar="N", help="seed of the random search (default: 0)")
    flag("--assume-harmless", action="store_true", help="assume that functions without a body write nothing")
    flag("--allow-unsandboxed", action="store_true", help="run the program even where it cannot be confined")
    flag("--no-install", dest="install", action="store_false", help="never install a missing tool")
    flag("--logs", metavar="FOLDER", help="keep every command line and its output")


def add_variants(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--arrays", metavar="domain|sequence", help="for PVL: only this encoding of arrays")
    parser.add_argument("--triggers", metavar="0|1|2|3|minimal", help="for PVL and Viper: only this choice of triggers")


def add_harness(flag: Callable[..., object]) -> None:
    flag("--assume", metavar="EXPR", action="append", help="a precondition, in C, on its arguments")
    flag("--length", metavar="POINTER=N|NAME|string", action="append", help="what a pointer points to")
    flag("--max-length", type=int, metavar="N", help="the longest buffer or string (default: 16 or more)")


def add_project(flag: Callable[..., object]) -> None:
    flag("--include", "-I", metavar="FOLDER", action="append", help="look for headers there")
    flag("--define", "-D", metavar="NAME[=VALUE]", action="append", help="define a macro")
    flag("--std", metavar="DIALECT", help="the dialect of C, as c99 or gnu23 (default: that of your GCC)")
    flag("--link", metavar="FILE", action="append", help="a further source of the program")


def add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
    parser.add_argument("--quiet", "-q", action="store_true", help="show no progress")


def add_sources(parser: argparse.ArgumentParser) -> None:
    kinds = "a store, BenchExec's XML or CSV, an ASlib scenario, plain CSV, or a folder of those"
    parser.add_argument("sources", nargs="+", metavar="SOURCE", help=kinds)
    parser.add_argument("--use", metavar="NAME,...", help="only these verifiers of the table")


def table_of(arguments: argparse.Namespace) -> "Table":
    """No garbage is looked for from here on: there is little, and a large table makes looking slow."""
    from verijury.bench.formats.sources import read_results

    gc.disable()
    table = read_results(*arguments.sources)
    return table if arguments.use is None else table.only(arguments.use)


def add_saving(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--reproducer", metavar="FILE", help="save a confirmed failure as a C file")
    parser.add_argument("--test-suite", metavar="FOLDER|FILE.zip", help="save it as a Test-Comp test suite")


@contextmanager
def starting() -> Iterator[None]:
    """Around a command's imports: a warden starts meanwhile, and no garbage is looked for, as they make none."""
    from verijury.process.pool import warm_up

    warm_up()
    gc.disable()
    yield
    gc.freeze()
    gc.enable()


def options_of(arguments: argparse.Namespace) -> "Options":
    from verijury.core.options import Options

    return Options(**given_options(arguments))


def given_options(arguments: argparse.Namespace) -> "dict[str, Any]":
    from verijury.core.options import Options

    return {k: v for k, v in vars(arguments).items() if k in Options.__dataclass_fields__ and v is not None}


@contextmanager
def tracing(arguments: argparse.Namespace) -> "Iterator[Trace | None]":
    """The trace is saved at once, to see that it can be, and again however the command ends."""
    if not arguments.trace:
        yield None
        return
    from verijury.compose.trace import Trace

    trace = Trace()
    trace.save(arguments.trace)
    try:
        yield trace
    finally:
        trace.save(arguments.trace)


def save_failure(result: "Evidence", arguments: argparse.Namespace) -> bool:
    """Whether any of the `SAVING` flags was given."""
    from verijury.report.escaping import one_line

    wanted = {flag: path for flag in SAVING if (path := getattr(arguments, flag, None))}
    for flag, path in wanted.items():
        what = flag.replace("_", " ")
        if flag == "witness" and result.witnessed_proof():
            result.save_witness(path)
            remark = f"The correctness witness is in {path}"
        elif not (result.counterexample and result.counterexample.confirmed):
            proved = ", and unreach-call was not proved of a whole program" * (flag == "witness")
            remark = f"No {what} was saved, as no failure was confirmed{proved}."
        elif result.counterexample.steps:
            remark = f"No {what} was saved, as those are for C. --json has the steps."
        elif flag == "reproducer" and not result.counterexample.reproducer:
            remark = "No reproducer was saved, as nothing shows when a data race happens."
        elif flag != "reproducer" and (result.counterexample.fault or getattr(result, "function", None)):
            remark = f"No {what} was saved, as those are written for unreach-call in a whole program only."
        elif flag == "reproducer":
            remark = f"To see the failure: {result.save_reproducer(path)}"
        else:
            (result.save_witness if flag == "witness" else result.save_test_suite)(path)
            remark = f"The {what} is in {path}"
        print(one_line(f"  {remark}"), file=sys.stderr if arguments.json else sys.stdout)
    return bool(wanted)
