"""BenchExec's tool-info module for Verijury. A benchmark definition names it as `tool="verijury.benchexec_tool"`."""

import json
import os
import sys
from contextlib import suppress
from typing import Any

from benchexec import result
from benchexec.tools.template import BaseTool2, ToolNotFoundException, UnsupportedFeatureException

_RESULTS = {"true": result.RESULT_TRUE_PROP, "conflict": "unknown (conflict)"}
#: Verijury gets this much less than BenchExec's limits, so that it ends by itself and says why.
_SHARE = 0.95
_SPARE_SECONDS = 1.0
#: Stands for no limit. Without `--time`, Verijury would apply its default.
_ENDLESS_SECONDS = 1e9


class Tool(BaseTool2):  # type: ignore[misc]
    def name(self) -> str:
        return "Verijury"

    def executable(self, tool_locator: Any) -> str:
        try:
            return str(tool_locator.find_executable("verijury", subdir="bin"))
        except ToolNotFoundException:
            beside_python = os.path.join(os.path.dirname(sys.executable), "verijury")
            if tool_locator.tool_directory or not os.path.isfile(beside_python):
                raise
            return beside_python

    def version(self, executable: str) -> str:
        return str(self._version_from_tool(executable, line_prefix="verijury"))

    def environment(self, executable: str) -> dict[str, dict[str, str]]:
        """BenchExec's container has a home of its own, so the cache is named as it was when BenchExec started."""
        variables = _environment_at_start()
        caches = variables.get("XDG_CACHE_HOME") or os.path.join(variables.get("HOME", "~"), ".cache")
        cache = variables.get("VERIJURY_CACHE") or f"{caches}/verijury"
        return {"newEnv": {"VERIJURY_CACHE": os.path.abspath(cache)}}

    def cmdline(self, executable: str, options: list[str], task: Any, rlimits: Any) -> list[str]:
        task_options = task.options if isinstance(task.options, dict) else {}
        if task_options.get("language", "C") != "C":
            raise UnsupportedFeatureException(f"Verijury does not verify {task_options['language']}")
        # Runs install nothing, as an installation would count as the time of the first task.
        command = [executable, "verify", "--json", "--no-install"]
        flags = {
            "--property": task.property_file,
            "--data-model": task_options.get("data_model"),
            "--cpu-time": _reduced(rlimits.cputime),
            "--time": _reduced(rlimits.walltime or rlimits.cputime) or _ENDLESS_SECONDS,
            "--memory": int(rlimits.memory * _SHARE) if rlimits.memory else None,
            "--cores": rlimits.cpu_cores,
        }
        for flag, value in flags.items():
            if value:
                command += [flag, str(value)]
        return [*command, *options, "--", task.single_input_file]

    def determine_result(self, run: Any) -> str:
        verdict = self.get_value_from_output(run.output, "verdict")
        if verdict is None:
            is_unsupported = any("the property is not supported" in line for line in run.output)
            return "unknown (unsupported property)" if is_unsupported else str(result.RESULT_ERROR)
        if verdict == "false":
            violated = self._violated_property(run.output)
            return f"false({violated})" if violated else "false"
        return str(_RESULTS.get(verdict, result.RESULT_UNKNOWN))

    def _violated_property(self, output: Any) -> str | None:
        """Its name in SV-COMP, which divides memory safety into three properties."""
        names = list(json.loads(self.get_value_from_output(output, "counterexamples") or "{}"))
        if not names:
            return None
        if names[0] != "valid-memsafety":
            return str(names[0])
        fault = json.loads(self.get_value_from_output(output, "counterexample") or "{}").get("fault")
        if not fault:
            return None
        if fault.startswith("a block"):
            return "valid-memtrack"
        return "valid-free" if "a free" in fault else "valid-deref"

    def get_value_from_output(self, output: Any, identifier: str) -> str | None:
        """A field of the JSON result, such as `confirmed`, for a `<column>`."""
        for line in reversed(output):
            if line.startswith('{"format"'):
                with suppress(ValueError, KeyError):
                    value = json.loads(line)[identifier]
                    return value if isinstance(value, str) else json.dumps(value)
        return None


def _environment_at_start() -> dict[str, str]:
    """The variables with which this process was started, whatever has become of `os.environ` since."""
    with open("/proc/self/environ", "rb") as file:
        assignments = [os.fsdecode(assignment).partition("=") for assignment in file.read().split(b"\0")]
    return {name: value for name, _, value in assignments}


def _reduced(seconds: float | None) -> float | None:
    """A limit of BenchExec's, less the margin. A short limit loses at most half."""
    if not seconds:
        return None
    return round(max(seconds * _SHARE - _SPARE_SECONDS, seconds / 2), 2)
