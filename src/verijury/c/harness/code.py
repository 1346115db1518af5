"""The text of a harness while it is written. A line gets its number only when all functions are put together."""

from collections.abc import Iterator
from contextlib import contextmanager

from verijury.core.verdict import Reason, Undecided

_LINE_LIMIT = 3_000


class Line:
    def __init__(self, text: str) -> None:
        self.text = text
        self.number = 0


class Function:
    def __init__(self, head: str) -> None:
        self.lines = [Line(f"{head} {{")]
        #: The names of its variables.
        self.names: set[str] = set()
        self._depth = 1

    def add(self, text: str) -> Line:
        self.lines.append(Line("  " * self._depth + text))
        if len(self.lines) > _LINE_LIMIT:
            raise Undecided(Reason.UNSUPPORTED, f"its arguments need a harness of over {_LINE_LIMIT:,} lines")
        return self.lines[-1]

    @contextmanager
    def block(self, head: str) -> Iterator[Line]:
        """Gives the line of its head."""
        line = self.add(f"{head} {{")
        self._depth += 1
        yield line
        self._depth -= 1
        self.add("}")


class Code:
    def __init__(self) -> None:
        #: The macros and declarations that the functions need, as an ordered set.
        self._declarations: dict[str, None] = {}
        self._functions: list[Function] = []

    def declare(self, declaration: str) -> None:
        self._declarations[declaration] = None

    @contextmanager
    def function(self, head: str) -> Iterator[Function]:
        """It comes after the functions that are written meanwhile, so it can call them."""
        function = Function(head)
        yield function
        function.lines += [Line("}"), Line("")]
        self._functions.append(function)

    def text(self) -> str:
        head = "\n".join([*sorted(self._declarations, key=lambda text: text.startswith(("#", "/*"))), "", ""])
        lines = [line for function in self._functions for line in function.lines]
        for number, line in enumerate(lines, head.count("\n") + 1):
            line.number = number
        return head + "\n".join(line.text for line in lines)
