"""The log of a run: its commands and what they printed, cut to a size that a table can keep."""

import shlex
from collections import defaultdict, deque
from collections.abc import Iterable

from verijury.bench.rows import Row, Sheet
from verijury.core.events import Event, Executed

#: The most characters of a log.
ROOM = 24_000
_OUTPUT_ROOM = 3_000
#: So many commands are kept from the start of a run, and from its end.
_FIRST = 4
_LAST = 12


class Transcript:
    """An observer that keeps the first and last commands of a run."""

    def __init__(self) -> None:
        self._first: list[str] = []
        self._last: deque[str] = deque(maxlen=_LAST)
        self._count = 0

    def __call__(self, event: Event) -> None:
        if isinstance(event, Executed):
            # The standard output of Verijury's own steps is the preprocessed program.
            outputs = (event.stderr,) if event.actor == "verijury" else (event.stdout, event.stderr)
            printed = (shortened(output, _OUTPUT_ROOM).rstrip() for output in outputs)
            lines = (f"$ {shlex.join(event.argv)[:1000]}", *filter(None, printed), f"[{event.actor}: {event.status}]")
            if len(self._first) < _FIRST:
                self._first.append("\n".join(lines))
            else:
                self._last.append("\n".join(lines))
            self._count += 1

    def text(self, heading: str) -> str:
        omitted = self._count - len(self._first) - len(self._last)
        gap = [f"[{omitted:,} commands are left out]"] if omitted > 0 else []
        whole = "\n\n".join([heading, *self._first, *gap, *self._last])
        return shortened(whole.encode(errors="backslashreplace"), ROOM)


def shortened(output: bytes, room: int) -> str:
    """The start, and more of the end, where tools give their verdicts."""
    if len(output) > room:
        gap = f"\n[{len(output) - room:,} bytes are left out]\n".encode()
        head = room // 3
        tail = room - head
        output = output[:head] + gap + output[-tail:]
    return output.decode(errors="replace").replace("\0", "\ufffd")


def logs_of(rows: Iterable[Row]) -> dict[Row, str]:
    """The logs of those rows that have one."""
    keys_by_sheet: dict[Sheet, dict[Row, int | str]] = defaultdict(dict)
    for row in rows:
        if row.log:
            sheet, key = row.log
            keys_by_sheet[sheet][row] = key
    logs = {}
    for sheet, keys in keys_by_sheet.items():
        texts = sheet.read_logs(list(keys.values()))
        logs.update({row: texts[key] for row, key in keys.items() if key in texts})
    return logs
