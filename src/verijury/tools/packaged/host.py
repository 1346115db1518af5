"""Hosts BenchExec's tool-info modules. It is a script, started by `toolinfo.py`.

A module starts processes, goes by the working folder and may exit, so it does not run in Verijury's own process.
A request without a `program` asks for the version. One with a `program` asks for the command line, and the next one
gives the run's `output` and `code` and asks for the result. An error ends the host.
"""

import functools
import importlib
import importlib.util
import json
import os
import sys
from collections.abc import Iterator
from typing import Any, TextIO

from benchexec import tooladapter, util
from benchexec.tools.template import BaseTool2

_PATH = os.environ.get("PATH", "")


@functools.cache
def _module(name: str) -> Any:
    """By its absolute path, or by its import name."""
    spec = importlib.util.spec_from_file_location("toolinfo", name) if os.path.isabs(name) else None
    if spec is None or spec.loader is None:
        return importlib.import_module(name)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _answers(request: dict[str, Any], requests: TextIO) -> Iterator[dict[str, Any]]:
    """One answer for the version, or two for a run. The second of those reads a further request."""
    root = request["root"]
    os.chdir(root)
    # A module of the first API looks for its program on PATH.
    os.environ["PATH"] = os.pathsep.join([root, os.path.join(root, "bin"), _PATH])
    tool = tooladapter.adapt_to_current_version(_module(request["module"]).Tool())
    executable = os.path.abspath(tool.executable(BaseTool2.ToolLocator(tool_directory=root)))
    if "program" not in request:
        yield {"version": _version(tool, executable)}
        return
    command = _command(tool, executable, request)
    yield command
    ending = json.loads(requests.readline())
    yield {"result": _result(tool, command["argv"], ending["code"], ending["output"])}


def _command(tool: Any, executable: str, request: dict[str, Any]) -> dict[str, Any]:
    task = BaseTool2.Task.with_files([request["program"]], property_file=request["property"], options=request["task"])
    limits = BaseTool2.ResourceLimits(**request["limits"])
    argv = list(map(str, tool.cmdline(executable, request["options"], task, limits)))
    changes = tool.environment(executable)
    extended = {name: os.environ.get(name, "") + more for name, more in changes.get("additionalEnv", {}).items()}
    folder = os.path.abspath(tool.working_directory(executable))
    return {"argv": argv, "folder": folder, "environment": changes.get("newEnv", {}) | extended}


def _result(tool: Any, argv: list[str], code: int, output_file: str) -> Any:
    """A negative `code` is the signal that killed the tool."""
    with open(output_file, errors="replace") as file:
        output = BaseTool2.RunOutput(file.readlines())
    exit_code = util.ProcessExitCode.create(value=code) if code >= 0 else util.ProcessExitCode.create(signal=-code)
    return tool.determine_result(BaseTool2.Run(argv, exit_code, output, None))


def _version(tool: Any, executable: str) -> str:
    """The module is the tool's makers' code. A tool whose version it fails to tell may still work."""
    try:
        return str(tool.version(executable) or "")[:100]
    except (Exception, SystemExit):
        return ""


def _serve(requests: TextIO, replies: TextIO) -> None:
    """Whatever a module raises is the module's fault, and is reported as that."""
    try:
        while line := requests.readline():
            for answer in _answers(json.loads(line), requests):
                print(json.dumps(answer, default=str), file=replies, flush=True)
    except (Exception, SystemExit) as error:
        print(json.dumps({"error": f"{type(error).__name__}: {error}"}), file=replies, flush=True)


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    with open("requests") as incoming, open("replies", "w") as outgoing:
        _serve(incoming, outgoing)
