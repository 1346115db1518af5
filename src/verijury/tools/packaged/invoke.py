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
from verijury.tools.packaged.toolinfo import Message, toolinfo

FILE_LIMIT = 32_000_000
#: A script finds its folder by its own real path, and a tool may write to a file. So only large code is linked.
_COPIED_BYTES = 300_000
_CODE = re.compile(r"\.(jar|so[.\d]*|a|bc|dll|zip)$")
#: Deeper folders are linked whole.
_COPIED_LEVELS = 2
#: Stands for no limit on time, as a tool-info module needs a number.
_ENDLESS_SECONDS = 1e6
#: Tools with a limit on cores get the processors in turn. The pid spreads concurrent runs over them.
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
    """`result` is what the tool-info module made of the output, and `written` are the files that the tool wrote."""

    result: Any
    exit: Exit
    written: Sequence[Path]

    def holds(self, property_name: str | None) -> bool:
        """The verdict. Raises `Undecided` if there is none, or an alarm names another property."""
        status = str(self.result)
        was_signalled = self.exit.code < 0
        if status == "true" and not self.exit.looks_killed:
            return True
        alarm = re.fullmatch(r"false(?:\((?P<property>.*)\))?", status)
        if alarm and not was_signalled and (property_name is None or alarm["property"] in (None, property_name)):
            return False
        if "TIMEOUT" in status:
            raise Undecided(Reason.TIMEOUT, "it reached a time limit of its own")
        if "MEMORY" in status:
            raise Undecided(Reason.OUT_OF_MEMORY, "it ran out of memory")
        is_orderly = alarm is not None or status.startswith(("unknown", "done"))
        if was_signalled or not is_orderly:
            raise Undecided(Reason.CRASH, f"it ended with {status[:60]} {self.exit.ending}")
        raise Undecided(Reason.INCONCLUSIVE, f"it answered {status[:80]}")

    def file(self, *patterns: str) -> Path | None:
        """The first file that it wrote whose name matches, trying one pattern after the other."""
        for pattern in patterns:
            for path in self.written:
                if path.match(pattern):
                    return path
        return None

    def content(self, *patterns: str) -> bytes:
        """The content of that `file`. It is empty if there is none, or if the file is too large or cannot be read."""
        path = self.file(*patterns)
        if path is None:
            return b""
        try:
            return read_raw(path, FILE_LIMIT)
        except InputError:
            return b""

    def witness(self) -> bytes:
        return self.content("witness.yml", "witness.yaml", "witness.graphml", "*witness*.y*ml", "*.graphml")


def invoke(tool: PackagedTool, invocation: Invocation, context: Context) -> Ended:
    """The tool runs in a private copy of its folder, as many write there and would disturb each other."""
    if absence := tool.absence():
        raise absence
    context = _limited(tool, context)
    root = invocation.folder / "tool"
    _shallow_copy(tool.root, root, _COPIED_LEVELS)
    files_before = _files(invocation.folder)
    with toolinfo(tool, root, context) as ask:
        command = _command(ask(_request(tool, invocation, context), context.budget))
        result = run(command, context)
        written = [path for path, _ in _files(invocation.folder) - files_before]
        # Of two files that match a pattern, the less deep is to be taken.
        written.sort(key=lambda path: (len(path.parts), path))
        output = invocation.folder / "verijury-output"
        output.write_bytes(result.stdout)
        # An answer that came at the end of the tool's turn is still read.
        reply = ask({"output": str(output), "code": result.code}, context.whole)
        return Ended(reply["result"], result, written)


def _command(reply: Message) -> Command:
    """The command that the tool-info module has made."""
    folder = Path(reply["folder"])
    name, *arguments = reply["argv"]
    program = shutil.which(folder / name if "/" in name else name) or name
    return Command(
        [program, *arguments],
        folder,
        reply["environment"],
        # Such tools write to /tmp and through the links into their own folder, and some run 32-bit programs.
        confinement=Confinement.NONE,
        member=True,
        # A tool-info module expects both streams in one, as BenchExec gives them.
        merged=True,
    )


def _limited(tool: PackagedTool, context: Context) -> Context:
    context = context.within(Budget(cpu=tool.limits.cpu, memory=tool.limits.memory, parent=context.budget))
    cpus = sorted(context.cpus or os.sched_getaffinity(0))
    if tool.limits.cores is None or tool.limits.cores >= len(cpus):
        return context
    return context._replace(cpus=frozenset(cpus[next(_turns) % len(cpus)] for _ in range(tool.limits.cores)))


def _request(tool: PackagedTool, invocation: Invocation, context: Context) -> Message:
    def filled(option: str) -> str:
        return re.sub(r"\$\{(\w+)\}", lambda use: invocation.variables.get(use[1], use[0]), option)

    budget = context.budget
    seconds = max(1, math.ceil(min(budget.left, _ENDLESS_SECONDS)))
    memory = int(budget.memory_allowance) if budget.memory_allowance < math.inf else None
    cores = len(context.cpus or os.sched_getaffinity(0))
    return {
        "program": str(invocation.program),
        "property": str(invocation.property) if invocation.property else None,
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


def _shallow_copy(source: Path, target: Path, levels: int) -> None:
    """Copy so many levels of a folder, with their times. Large code and deeper folders become links."""
    target.mkdir()
    for entry in os.scandir(source):
        if entry.is_symlink():
            (target / entry.name).symlink_to(os.readlink(entry))
        elif entry.is_dir() and levels > 1:
            _shallow_copy(Path(entry), target / entry.name, levels - 1)
        elif entry.is_file() and not _is_large_code(entry):
            shutil.copy2(entry, target)
        else:
            (target / entry.name).symlink_to(entry.path)
    os.utime(target, ns=(source.stat().st_atime_ns, source.stat().st_mtime_ns))


def _is_large_code(entry: os.DirEntry[str]) -> bool:
    status = entry.stat()
    is_code = bool(status.st_mode & 0o111 or _CODE.search(entry.name))
    return is_code and status.st_size > _COPIED_BYTES


def _files(folder: Path) -> set[tuple[Path, int]]:
    """Each file below the folder, with the time of its last change."""
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return {(path, path.stat().st_mtime_ns) for path in paths if not path.is_symlink()}
