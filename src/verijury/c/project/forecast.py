"""Which files of a build a program will need next, so that GCC can preprocess them together.

A wrong guess costs time and changes nothing else.
"""

import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator

from verijury.c.project.sources import Source

#: By custom, the head of a function's definition starts a line, and no semicolon follows on that line.
_HEAD = re.compile(rb"\n(?!static\b)(\w[\w \t*]*+)\([^;\n{]*+(?!;)")
_WORD = re.compile(rb"\w+")


class Forecast:
    def __init__(self, sources: Iterable[Source]) -> None:
        self._defining: dict[bytes, Source] = {}
        for source in sources:
            for head in _HEAD.findall(b"\n" + source.raw):
                name = _WORD.findall(head)[-1]
                self._defining.setdefault(name, source)

    def after(self, source: Source, lacking: Iterable[str], among: Collection[Source]) -> Iterator[Source]:
        """The source, the files that seem to define the lacking names, and then the files that these seem to call."""
        yield source
        seen = {source}
        words = deque([*(name.encode("latin-1") for name in lacking), *_WORD.findall(source.raw)])
        while words:
            other = self._defining.get(words.popleft())
            if other and other in among and other not in seen:
                yield other
                seen.add(other)
                words += _WORD.findall(other.raw)
