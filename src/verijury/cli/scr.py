"""`verijury scr`."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from verijury.cli.exit_codes import BAD_USAGE
from verijury.cli.streams import complain
from verijury.core.errors import UsageError
from verijury.core.verdict import Undecided, Verdict
from verijury.files.write import write_file
from verijury.report.drawing import as_dot, as_svg
from verijury.report.escaping import json_line
from verijury.report.toolset import describe_check, describe_invariants
from verijury.scr.graphs import graphs
from verijury.scr.reading.reader import Malformed, read_spec
from verijury.scr.toolset import check_spec, spec_invariants, translate_spec

_CHECK_CODES = "exit codes: 0 sound, 1 an overlap or gap, 2 another error, 3 out of time"
_DRAWERS = {".svg": as_svg, ".dot": as_dot, ".gv": as_dot}
#: An earlier output has one of its signs within so many bytes of its start.
_SIGN_WITHIN = 200


def add_flags(command: argparse.ArgumentParser) -> None:
    tools = command.add_subparsers(title="tools", metavar="TOOL", required=True)

    def add_tool(
        name: str, run: Callable[[argparse.Namespace], int], summary: str, epilog: str = ""
    ) -> argparse.ArgumentParser:
        parser = tools.add_parser(name, help=summary, description=summary, epilog=epilog, allow_abbrev=False)
        parser.set_defaults(run=run)
        parser.add_argument("file", metavar="SPEC.scr")
        return parser

    check = add_tool("check", _check, "find errors, overlapping rows and gaps", _CHECK_CODES)
    _add_time_and_json(check)

    simulate = add_tool("simulate", _simulate, "run it on inputs from the keyboard, a script or a counterexample")
    _add_time_and_json(simulate)
    simulate.add_argument("--script", metavar="FILE", help="a line NAME = VALUE for each step")
    source = "the output of `verify --json`, or a property to verify now (default: the first that fails)"
    simulate.add_argument("--counterexample", nargs="?", const="", metavar="FILE|NAME", help=source)
    simulate.add_argument("--property", metavar="NAME", help="which of the file's counterexamples")

    graph = add_tool("graph", _graph, "draw the dependencies and the mode machines")
    graph.add_argument("--output", "-o", metavar="FILE.svg|FILE.dot", help="where to save it (default: print SVG)")

    invariants = add_tool("invariants", _invariants, "print what is proved to hold in each mode")
    _add_time_and_json(invariants)

    translate = add_tool("translate", _translate, "write it in Promela or SMV")
    translate.add_argument("--to", metavar="promela|smv", help="default: by the name of the output")
    translate.add_argument("--output", "-o", metavar="FILE", help="where to save it (default: print it)")
    translate.add_argument("--property", metavar="NAME,...", help="only these properties")


def _add_time_and_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--time", type=float, default=60, metavar="S", help="wall time (default: 60)")
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")


def _check(arguments: argparse.Namespace) -> int:
    try:
        report = check_spec(arguments.file, time=arguments.time)
    except Malformed as malformed:
        complain(*(f"verijury: error: {error}" for error in malformed.errors))
        if arguments.json:
            print(json_line(_report_of_errors(arguments.file, malformed)))
        return BAD_USAGE
    print(json_line(report) if arguments.json else describe_check(report))
    if report["findings"]:
        return Verdict.FALSE.exit_code
    return Verdict.UNKNOWN.exit_code if report["unfinished"] else 0


def _report_of_errors(file: str, malformed: Malformed) -> dict[str, object]:
    errors = [{"line": error.line, "column": error.column, "message": error.cause} for error in malformed.errors]
    return {"format": 1, "file": file, "errors": errors, "findings": [], "warnings": [], "unfinished": None}


def _simulate(arguments: argparse.Namespace) -> int:
    # It can verify a property first, so it imports every language and verifier.
    from verijury.cli.stepping import simulate

    return simulate(arguments)


def _graph(arguments: argparse.Namespace) -> int:
    suffix = Path(arguments.output).suffix.lower() if arguments.output else ".svg"
    if suffix not in _DRAWERS:
        raise UsageError(f"the picture's name must end in .svg, or in .dot for Graphviz; not {arguments.output!r}")
    picture = _DRAWERS[suffix](graphs(read_spec(Path(arguments.file))))
    _save(picture, arguments.output, "such a picture", signs=(b"<svg", b"digraph"))
    return 0


def _invariants(arguments: argparse.Namespace) -> int:
    try:
        proved = spec_invariants(arguments.file, time=arguments.time)
    except Undecided as stop:
        complain(f"verijury: no invariant was proved: {stop.detail}")
        return Verdict.UNKNOWN.exit_code
    print(json_line({"format": 1, "invariants": proved}) if arguments.json else describe_invariants(proved))
    return 0


def _translate(arguments: argparse.Namespace) -> int:
    language = arguments.to
    if not language and arguments.output:
        language = arguments.output.rpartition(".")[2]
    if not language:
        raise UsageError("say which language, with --to promela or --to smv")
    text = translate_spec(arguments.file, language, property=arguments.property)
    _save(text.encode(), arguments.output, "a translation", signs=(b"from SCR",))
    return 0


def _save(content: bytes, file: str | None, kind: str, signs: tuple[bytes, ...]) -> None:
    """Without a file, the content is printed. A file is replaced only if it has one of the `signs` of its `kind`."""
    if file is None:
        sys.stdout.buffer.write(content)
    else:
        write_file(Path(file), content, kind, lambda start: any(sign in start[:_SIGN_WITHIN] for sign in signs))
