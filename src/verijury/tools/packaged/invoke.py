"""Running a packaged tool once."""

import itertools
import math
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from verijury.core.actor import Context
from verijury.core.budget import Budget
from verijury.core.errors import InputError
from verijury.core.verdict import Reason, Undecided
from verijury.files.read import read_raw
from verijury.process.run import Command, Exit, run
from verijury.process.sandbox import Confinement
from verijury.tools.packaged.tool import PackagedTool
from verijury.tools.packaged.toolinfo import toolinfo

FILE_LIMIT = 32_000_000
#: A script finds its folder by its own real path, and a tool may write to a file. So only large code is linked.
_COPIED_BYTES = 300_000
_CODE = re.compile(r"\.(jar|so[.\d]*|a|bc|dll|zip)$")
_COPIED_LEVELS = 2
_turns = itertools.count(os.getpid())


class Invocation(NamedTuple):
    """`folder` is the run's own. `variables` fill each `${name}` in the options, and `extra` options follow those."""

    folder: Path
    program: Path
    property: Path | None
    data_model: str
    variables: Mapping[str, str] = {}
    extra: Sequence[str] = ()
    language: str = "C"


class Ended(NamedTuple):
    """`result` is what the tool-info module made of the output, and `made` are the files that the tool wrote."""

    result: Any
    exit: Exit
    made: Sequence[Path]

    def holds(self, property_name: str | None) -> bool:
        """The verdict. Raises `Undecided` if there is none, or an alarm names another property."""
        said = str(self.result)
        if not self.exit.looks_killed and said == "true":
            return True
        alarm = re.fullmatch(r"false(?:\((.*)\))?", said)
        if self.exit.code >= 0 and alarm and (property_name is None or alarm[1] in (None, property_name)):
            return False
        if "TIMEOUT" in said:
            raise Undecided(Reason.TIMEOUT, "it reached a time limit of its own")
        if "MEMORY" in said:
            raise Undecided(Reason.OUT_OF_MEMORY, "it ran out of memory")
        if self.exit.code < 0 or not (alarm or said.startswith(("unknown", "done"))):
            raise Undecided(Reason.CRASH, f"it ended with {said[:60]} {self.exit.ending}")
        raise Undecided(Reason.INCONCLUSIVE, f"it answered {said[:80]}")

    def file(self, *patterns: str) -> Path | None:
        """The first file that it wrote whose name matches, trying one pattern after the other."""
        return next((path for pattern in patterns for path in self.made if path.match(pattern)), None)

    def content(self, *patterns: str) -> bytes:
        try:
            return read_raw(path, FILE_LIMIT) if (path := self.file(*patterns)) else b""
        except InputError:
            return b""

    def witness(self) -> bytes:
        return self.content("witness.yml", "witness.yaml", "witness.graphml", "*witness*.y*ml", "*.graphml")


def invoke(tool: PackagedTool, invocation: Invocation, context: Context) -> Ended:
    """The tool runs in a private likeness of its folder, as many write there and would disturb each other."""
    if absent := tool.absence():
        raise absent
    context = _limited(tool, context)
    root = invocation.folder / "tool"
    _shadow(tool.root, root, _COPIED_LEVELS)
    before = _files(invocation.folder)
    with toolinfo(tool, root, context) as ask:
        told = ask(_request(tool, invocation, context), context.budget)
        folder, (first, *rest) = Path(told["folder"]), told["argv"]
        program = shutil.which(folder / first if "/" in first else first) or first
        # Such tools write to /tmp and through the links into their own folder, and some run 32-bit programs.
        command = Command(
            [program, *rest], folder, told["environment"], confinement=Confinement.NONE, member=True, merged=True
        )
        result = run(command, context)
        made = sorted(
            (path for path, _ in _files(invocation.folder) - before), key=lambda path: (len(path.parts), path)
        )
        (output := invocation.folder / "verijury-output").write_bytes(result.stdout)
        return Ended(ask({"output": str(output), "code": result.code}, context.whole)["result"], result, made)


def _limited(tool: PackagedTool, context: Context) -> Context:
    context = context.within(Budget(cpu=tool.limits.cpu, memory=tool.limits.memory, parent=context.budget))
    cpus = sorted(context.cpus or os.sched_getaffinity(0))
    if tool.limits.cores is None or tool.limits.cores >= len(cpus):
        return context
    return context._replace(cpus=frozenset(cpus[next(_turns) % len(cpus)] for _ in range(tool.limits.cores)))


def _request(tool: PackagedTool, invocation: Invocation, context: Context) -> dict[str, Any]:
    def filled(option: str) -> str:
        return re.sub(r"\$\{(\w+)\}", lambda name: invocation.variables.get(name[1], name[0]), option)

    budget = context.budget
    seconds = math.ceil(min(budget.left, 1e6)) or 1
    memory = int(budget.memory_allowance) if budget.memory_allowance < math.inf else None
    cores = len(context.cpus or os.sched_getaffinity(0))
    return {
        "program": str(invocation.program),
        "property": invocation.property and str(invocation.property),
        "task": {"language": invocation.language, "data_model": invocation.data_model},
        "options": [*map(filled, tool.options), *invocation.extra],
        "limits": {
            "cputime": seconds,
            "cputime_hard": seconds,
            "walltime": seconds,
            "memory": memory,
            "cpu_cores": cores,
        },
    }


def _shadow(source: Path, target: Path, levels: int) -> None:
    target.mkdir()
    for entry in os.scandir(source):
        if entry.is_symlink():
            (target / entry.name).symlink_to(os.readlink(entry))
        elif entry.is_dir() and levels > 1:
            _shadow(Path(entry), target / entry.name, levels - 1)
        elif entry.is_file() and not _is_large_code(entry):
            shutil.copy2(entry, target)
        else:
            (target / entry.name).symlink_to(entry.path)
    os.utime(target, ns=(source.stat().st_atime_ns, source.stat().st_mtime_ns))


def _is_large_code(entry: os.DirEntry[str]) -> bool:
    return entry.stat().st_size > _COPIED_BYTES and bool(entry.stat().st_mode & 0o111 or _CODE.search(entry.name))


def _files(folder: Path) -> set[tuple[Path, int]]:
    """Each with the time of its last change."""
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return {(path, path.stat().st_mtime_ns) for path in paths if not path.is_symlink()}
