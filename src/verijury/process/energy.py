"""The processors' energy, from the RAPL counters that Linux shows where it may."""

import os
import threading
from contextlib import suppress
from pathlib import Path

#: A counter takes minutes to wrap around, and must be read once in between.
_SAMPLE_SECONDS = 20


class EnergyMeter:
    """RAPL counts a whole package, so a run gets the share of it that it has of the machine's busy time."""

    def __init__(self) -> None:
        #: For each counter, the value at which it wraps around, and its last reading.
        self._ranges: dict[Path, int] = {}
        self._last: dict[Path, int] = {}
        self._microjoules = 0
        self._done = threading.Event()
        try:
            for zone in Path(os.environ.get("VERIJURY_RAPL") or "/sys/class/powercap").glob("intel-rapl:*"):
                if (zone / "name").read_text().startswith("package"):
                    counter = zone / "energy_uj"
                    self._ranges[counter] = int((zone / "max_energy_range_uj").read_text())
                    self._last[counter] = int(counter.read_text())
            self._busy = _busy_seconds() if self._last else 0.0
        except (OSError, ValueError):
            self._last = {}
        self._thread = threading.Thread(target=self._follow, daemon=True)
        if self._last:
            self._thread.start()

    def _follow(self) -> None:
        while not self._done.wait(_SAMPLE_SECONDS):
            with suppress(OSError, ValueError):
                self._sample()

    def _sample(self) -> None:
        for counter, last in self._last.items():
            reading = int(counter.read_text())
            self._microjoules += reading - last
            if reading < last:
                self._microjoules += self._ranges[counter]
            self._last[counter] = reading

    def stop(self, cpu_time: float) -> float | None:
        """The joules of a run that took so much CPU time since the meter was made, or None if they are not known."""
        self._done.set()
        if not self._last:
            return None
        self._thread.join()
        try:
            self._sample()
            busy_seconds = max(_busy_seconds() - self._busy, cpu_time, 1e-9)
        except (OSError, ValueError):
            return None
        return self._microjoules / 1e6 * cpu_time / busy_seconds


def _busy_seconds() -> float:
    with open("/proc/stat") as file:
        user, nice, system, _idle, _iowait, irq, softirq = map(int, file.readline().split()[1:8])
    return (user + nice + system + irq + softirq) / os.sysconf("SC_CLK_TCK")
