"""Numbers and grids as text."""

from collections.abc import Iterable, Iterator, Sequence

from verijury.report.escaping import one_line

#: A list in the terminal is cut after so many lines. The page and the JSON have all of it.
LISTED = 20


def number(value: float | None) -> str:
    """Three digits that matter, or all before the point."""
    if value is None:
        return "-"
    # Each bound is the least number that is rounded up to a power of ten.
    if isinstance(value, int) or abs(value) >= 99.95 or not value:
        return f"{value:,.0f}"
    if abs(value) >= 9.995:
        return f"{value:.1f}"
    return f"{value:.2f}" if abs(value) >= 0.09995 else f"{value:.3f}"


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def duration(seconds: float) -> str:
    """In the largest unit of which it has one and a half."""
    for unit, amount in (("days", seconds / 86400), ("h", seconds / 3600)):
        if amount >= 1.5:
            return f"{amount:.1f} {unit}" if amount < 10 else f"{amount:.0f} {unit}"
    return f"{seconds / 60:.0f} min" if seconds >= 90 else f"{max(seconds, 1):.0f} s"


def grid(rows: Iterable[Sequence[str | float | None]], texts: Sequence[int] = (0,)) -> Iterator[str]:
    """Columns are set to the right, but for `texts`."""
    cells = [[one_line(cell) if isinstance(cell, str) else number(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    justify = [str.ljust if column in texts else str.rjust for column in range(len(widths))]
    for row in cells:
        yield "  ".join(justify[column](cell, widths[column]) for column, cell in enumerate(row)).rstrip()


def listing(heading: str, lines: Sequence[str]) -> Iterator[str]:
    if lines:
        yield from ("", f"{heading} ({len(lines):,}):", *(f"  {line}" for line in lines[:LISTED]))
    if len(lines) > LISTED:
        yield f"  and {len(lines) - LISTED:,} more, which --json lists"


def remarks(notes: Sequence[str]) -> list[str]:
    return ["", *(f"Note: {note}" for note in notes)] if notes else []
