"""Finding a tool-info module, and putting questions to it."""

import importlib.util
import os
import queue
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from verijury.core.actor import Context
from verijury.core.budget import Budget
from verijury.core.verdict import Reason, Undecided
from verijury.core.workspace import Workspace
from verijury.process.pool import scratch_folder
from verijury.process.sandbox import Confinement
from verijury.process.service import Service
from verijury.tools.packaged.tool import PackagedTool

Message = dict[str, Any]


def module_named(name: str, folder: Path | None = None) -> str:
    """A module's path in `folder`, or else its import name. An address stands for BenchExec's module of that name."""
    if folder and "://" not in name and name.endswith(".py") and os.path.isfile(folder / name):
        return os.path.abspath(folder / name)
    module = name.rpartition("/")[2].removesuffix(".py")
    if "." not in module:
        return f"benchexec.tools.{module}"
    if module.startswith("coveriteam.") and not importlib.util.find_spec("coveriteam"):
        # Without CoVeriTeam, a module of its own is looked for beside the actor file, and then among BenchExec's.
        return module_named(module.rpartition(".")[2] + ".py", folder)
    return module


def is_lacking(module: str) -> bool:
    """Whether it would be one of BenchExec's modules, and the BenchExec that is installed does not have it."""
    spec = importlib.util.find_spec("benchexec")
    if not (module.startswith("benchexec.") and spec and spec.origin):
        return False
    site_folder = Path(spec.origin).parent.parent
    return not (site_folder / (module.replace(".", "/") + ".py")).exists()


class _IdleHosts(queue.SimpleQueue[Service]):
    """The processes of this run that have answered a request, and can take another."""


@contextmanager
def toolinfo(tool: PackagedTool, root: Path, context: Context) -> Iterator[Callable[[Message, Budget], Message]]:
    """A way to put the requests of `host.py` to the tool's module. `root` is the folder with the tool's files."""
    idle = context.workspace.state(_IdleHosts)
    try:
        host = idle.get_nowait()
    except queue.Empty:
        host = _new_host(context.workspace)

    def ask(request: Message, budget: Budget) -> Message:
        reply: Message = host.ask({"module": tool.module, "root": str(root), **request}, budget)
        if "error" in reply:
            cause = " ".join(reply["error"].replace(str(root), "its folder").split())[:300]
            reason = Reason.UNSUPPORTED if cause.startswith("UnsupportedFeature") else Reason.CRASH
            raise Undecided(reason, f"its tool-info module {tool.module} failed: {cause}")
        return reply

    try:
        yield ask
    except BaseException:
        # The host may be halfway through a run's two requests, so it cannot serve another.
        host.close()
        raise
    idle.put(host)


def _new_host(workspace: Workspace) -> Service:
    folder = workspace.cleanup.enter_context(scratch_folder(workspace.scratch))
    # With -P, the modules beside the script cannot hide those that a tool-info module imports.
    argv = [sys.executable, "-P", str(Path(__file__).with_name("host.py"))]
    # A module runs its tool to ask for the version, and may write in the folder of any run.
    host = Service(argv, folder, confinement=Confinement.NONE)
    workspace.cleanup.callback(host.close)
    return host
