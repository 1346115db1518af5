"""`verijury scr`."""

import argparse
import sys
from collections.abc import Callable

from verijury.cli.streams import complain

_CHECK_CODES = "exit codes: 0 sound, 1 an overlap or gap, 2 another error, 3 out of time"


def add_flags(command: argparse.ArgumentParser) -> None:
    tools = command.add_subparsers(title="tools", metavar="TOOL", required=True)

    def tool(name: str, run: Callable[[argparse.Namespace], int], text: str, epilog: str = "") -> Callable[..., object]:
        parser = tools.add_parser(name, help=text, description=text, epilog=epilog, allow_abbrev=False)
        parser.set_defaults(run=run)
        parser.add_argument("file", metavar="SPEC.scr")
        if name in ("check", "simulate", "invariants"):
            parser.add_argument("--time", type=float, default=60, metavar="S", help="wall time (default: 60)")
            parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
        return parser.add_argument

    tool("check", _check, "find errors, overlapping rows and gaps", _CHECK_CODES)
    flag = tool("simulate", _simulate, "run it on inputs from the keyboard, a script or a counterexample")
    flag("--script", metavar="FILE", help="a line NAME = VALUE for each step")
    source = "the output of `verify --json`, or a property to verify now (default: the first that fails)"
    flag("--counterexample", nargs="?", const="", metavar="FILE|NAME", help=source)
    flag("--property", metavar="NAME", help="which of the file's counterexamples")
    flag = tool("graph", _graph, "draw the dependencies and the mode machines")
    flag("--output", "-o", metavar="FILE.svg|FILE.dot", help="where to save it (default: print SVG)")
    tool("invariants", _invariants, "print what is proved to hold in each mode")
    flag = tool("translate", _translate, "write it in Promela or SMV")
    flag("--to", metavar="promela|smv", help="default: by the name of the output")
    flag("--output", "-o", metavar="FILE", help="where to save it (default: print it)")
    flag("--property", metavar="NAME,...", help="only these properties")


def _check(arguments: argparse.Namespace) -> int:
    from verijury.report.escaping import json_line
    from verijury.report.toolset import describe_check
    from verijury.scr.reading.reader import Malformed
    from verijury.scr.toolset import check_spec

    try:
        found = check_spec(arguments.file, time=arguments.time)
    except Malformed as malformed:
        complain(*(f"verijury: error: {error}" for error in malformed.all))
        if arguments.json:
            errors = [{"line": one.line, "column": one.column, "message": one.cause} for one in malformed.all]
            rest: dict[str, object] = {"findings": [], "warnings": [], "unfinished": None}
            print(json_line({"format": 1, "file": arguments.file, "errors": errors, **rest}))
        return 2
    print(json_line(found) if arguments.json else describe_check(found))
    return 1 if found["findings"] else 3 if found["unfinished"] else 0


def _simulate(arguments: argparse.Namespace) -> int:
    from verijury.cli.stepping import simulate

    return simulate(arguments)


def _graph(arguments: argparse.Namespace) -> int:
    from pathlib import Path

    from verijury.core.errors import UsageError
    from verijury.report.drawing import as_dot, as_svg
    from verijury.scr.graphs import graphs
    from verijury.scr.reading.reader import read_spec

    drawers = {".svg": as_svg, ".dot": as_dot, ".gv": as_dot}
    if not (draw := drawers.get(Path(arguments.output or "a.svg").suffix.lower())):
        raise UsageError(f"the picture's name must end in .svg, or in .dot for Graphviz; not {arguments.output!r}")
    return _save(
        draw(graphs(read_spec(Path(arguments.file)))), arguments.output, "such a picture", (b"<svg", b"digraph")
    )


def _invariants(arguments: argparse.Namespace) -> int:
    from verijury.core.verdict import Undecided
    from verijury.report.escaping import json_line
    from verijury.report.toolset import describe_invariants
    from verijury.scr.toolset import spec_invariants

    try:
        proved = spec_invariants(arguments.file, time=arguments.time)
    except Undecided as why:
        complain(f"verijury: no invariant was proved: {why.detail}")
        return 3
    print(json_line({"format": 1, "invariants": proved}) if arguments.json else describe_invariants(proved))
    return 0


def _translate(arguments: argparse.Namespace) -> int:
    from verijury.core.errors import UsageError
    from verijury.scr.toolset import translate_spec

    if not (to := arguments.to or (arguments.output or "").rpartition(".")[2]):
        raise UsageError("say which language, with --to promela or --to smv")
    text = translate_spec(arguments.file, to, property=arguments.property)
    return _save(text.encode(), arguments.output, "a translation", (b"from SCR",))


def _save(content: bytes, file: str | None, kind: str, signs: tuple[bytes, ...]) -> int:
    from pathlib import Path

    from verijury.files.write import write_file

    if file is None:
        sys.stdout.buffer.write(content)
    else:
        write_file(Path(file), content, kind, lambda start: any(sign in start[:200] for sign in signs))
    return 0
