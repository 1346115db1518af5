"""Numbers and grids as text."""

from collections.abc import Iterable, Iterator, Sequence

from verijury.report.escaping import one_line

#: A list in the terminal is cut after so many lines. The page and the JSON have all of it.
LISTED = 20


def number(value: float | None) -> str:
    """Three digits that matter, or all before the point."""
    if value is None:
        return "-"
    if isinstance(value, int) or abs(value) >= 99.95 or not value:
        return f"{value:,.0f}"
    return f"{value:.{1 if abs(value) >= 9.995 else 2 if abs(value) >= 0.09995 else 3}f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 1.5 * size:
            return f"{seconds / size:.{int(seconds < 10 * size and size > 60)}f} {unit}"
    return f"{max(seconds, 1):.0f} s"


def grid(rows: Iterable[Sequence[str | float | None]], texts: Sequence[int] = (0,)) -> Iterator[str]:
    """Columns are set to the right, but for `texts`."""
    cells = [[one_line(c) if isinstance(c, str) else number(c) for c in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (cell.ljust(widths[i]) if i in texts else cell.rjust(widths[i]) for i, cell in enumerate(row))
        yield "  ".join(padded).rstrip()


def listing(heading: str, lines: Sequence[str]) -> Iterator[str]:
    if lines:
        yield from ("", f"{heading} ({len(lines):,}):", *(f"  {line}" for line in lines[:LISTED]))
    if len(lines) > LISTED:
        yield f"  and {len(lines) - LISTED:,} more, which --json lists"


def remarks(notes: Sequence[str]) -> list[str]:
    return ["", *(f"Note: {note}" for note in notes)] if notes else []
