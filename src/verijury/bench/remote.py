"""What a Dask worker does with a job: unpack its files, hand it to a worker process, and watch for its cancelling."""

import marshal
import os
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from verijury.bench.jobs import Worker, with_memory
from verijury.bench.machine import host, memory_share
from verijury.bench.messages import Fault, Reply, TaskRequest, VerifierRequest, refusal
from verijury.core.budget import Budget
from verijury.core.verdict import Undecided
from verijury.core.version import __version__
from verijury.process.memory import total_memory
from verijury.process.pool import scratch_folder

#: A worker process that has had no job for so long is ended.
_IDLE_SECONDS = 5
#: The client and the workers may have different versions of Python, whose own formats may differ.
_MARSHAL_FORMAT = 4


class Parcel(NamedTuple):
    """`files` has each file's compressed content, whether it is executable and its time, by its path at the client.

    GCC takes headers of one content and time for one file.
    """

    version: str
    module: str
    #: Differs for each benchmark, as two must not share a worker process.
    benchmark: str
    #: The client's working folder.
    folder: str
    verifier: VerifierRequest
    task: TaskRequest | None
    files: dict[str, tuple[bytes, bool, float]]

    def packed(self) -> bytes:
        """Dask looks into the lists and texts of an argument for keys of its own, but not into bytes."""
        fields: list[Any] = list(self)
        return marshal.dumps(fields, _MARSHAL_FORMAT)


class _AboveTheRoot(Exception):
    """A file's copy would lie outside the station's folder."""


class _Station:
    """A worker process, and a folder that stands for the root of the machine that the jobs come from."""

    def __init__(self, parcel: Parcel) -> None:
        self._cleanup = ExitStack()
        self.root = self._cleanup.enter_context(scratch_folder())
        folder = self.root / parcel.folder.lstrip("/")
        folder.mkdir(parents=True, exist_ok=True)
        self.worker = Worker(parcel.module, folder)
        self._cleanup.callback(self.worker.close)
        self.close = self._cleanup.close
        self.timer: threading.Timer | None = None


#: The stations without a job, each with its benchmark.
_idle: dict[_Station, str] = {}
_lock = threading.Lock()


def run_remotely(packed: bytes) -> Reply:
    from distributed import Reschedule, get_worker

    fields = marshal.loads(packed)
    # Another version's parcel may have other fields after this one.
    version, *_ = fields
    if version != __version__:
        return Fault(fault=f"{host().name} has Verijury {__version__}, but the benchmark is run by {version}")
    parcel = Parcel(*fields)
    dask: Any = get_worker()
    state = dask.state.tasks[dask.get_current_task()]
    memory = memory_share(dask.memory_manager.memory_limit or total_memory(), dask.state.nthreads)

    def is_cancelled() -> bool:
        return state.state == "cancelled" or dask.status.name in ("closing", "closed", "failed")

    # Dask cannot stop a thread. It marks the job, and may even want it again, so a cancelled job leaves no result.
    try:
        with _station(parcel) as station, _watched(is_cancelled) as budget, _unpacked(parcel, station.root):
            verifier = parcel.verifier | {"root": str(station.root)}
            return station.worker.do(verifier, with_memory(parcel.task, memory), budget)
    except Undecided:
        raise Reschedule from None
    except (_AboveTheRoot, UnicodeError) as error:
        return refusal(parcel.task, str(error))
    except OSError as error:
        return Fault(fault=f"on {host().name}: {error}")


@contextmanager
def _station(parcel: Parcel) -> Iterator[_Station]:
    station = _take_idle(parcel.benchmark) or _Station(parcel)
    try:
        yield station
    finally:
        with _lock:
            _idle[station] = parcel.benchmark
            station.timer = threading.Timer(_IDLE_SECONDS, _retire, (station,))
            station.timer.daemon = True
            station.timer.start()


def _take_idle(benchmark: str) -> _Station | None:
    with _lock:
        for station in list(_idle):
            if _idle[station] == benchmark:
                assert station.timer is not None, "a station gets its timer as it becomes idle"
                station.timer.cancel()
                del _idle[station]
                return station
    return None


def _retire(station: _Station) -> None:
    with _lock:
        is_idle = _idle.pop(station, None) is not None
    if is_idle:
        station.close()


@contextmanager
def _watched(is_cancelled: Callable[[], bool]) -> Iterator[Budget]:
    budget = Budget()
    ended = threading.Event()

    def watch() -> None:
        while not ended.wait(0.1):
            if is_cancelled():
                budget.cancel()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield budget
    finally:
        ended.set()


@contextmanager
def _unpacked(parcel: Parcel, root: Path) -> Iterator[None]:
    written: list[Path] = []
    try:
        for name, (content, is_executable, changed) in parcel.files.items():
            path = root / name.lstrip("/")
            steps = (os.path.normpath(step) for step in (path, *path.parents) if step.is_relative_to(root))
            if not all(Path(step).is_relative_to(root) for step in steps):
                raise _AboveTheRoot(f"{name} cannot be sent to the cluster, as its path climbs above the root")
            path.parent.mkdir(parents=True, exist_ok=True)
            written.append(path)
            path.write_bytes(zlib.decompress(content))
            path.chmod(0o700 if is_executable else 0o600)
            os.utime(path, (changed, changed))
        yield
    finally:
        for path in written:
            path.unlink(missing_ok=True)
