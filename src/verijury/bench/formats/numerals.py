"""Numbers as spreadsheets write them, with a decimal comma or with marks between thousands."""

import re
from collections.abc import Iterable, Mapping

from verijury.bench.formats.cells import BadCell, quantity
from verijury.bench.formats.delimited import Grid, Line
from verijury.bench.formats.titles import Field

_SPACING = " '\u00a0\u202f"
_NOT_PLAIN = re.compile(rf",|\d[{_SPACING}]\d|\.\d+\.")
#: By the decimal mark, a number between its sign and its exponent or unit.
_SPELLINGS = {
    mark: re.compile(
        rf"(?P<before>[>+\- ]*)(?P<whole>\d*|[1-9]\d{{0,2}}(?:[{thousands}{_SPACING}]\d{{3}})+)"
        rf"(?:[{mark}](?P<fraction>\d*))?(?P<after> *[a-zA-Z].*)?"
    )
    for mark, thousands in ((".", ","), (",", "."))
}


def readings(text: str) -> dict[str, str]:
    """For each decimal mark with which the text is a number, that number as Python spells it."""
    spelled = {}
    for mark, pattern in _SPELLINGS.items():
        parts = pattern.fullmatch(text)
        if parts and (parts["whole"] or parts["fraction"]):
            whole = re.sub(r"\D", "", parts["whole"])
            spelled[mark] = f"{parts['before']}{whole}.{parts['fraction'] or 0}{parts['after'] or ''}"
    return spelled


class Numerals:
    """Reads the columns of a table that have numbers.

    `1,234` and `1.234` each have two readings. Other cells, such as `0,5` or `1,234.5`, show which the table means.
    """

    def __init__(self, grid: Grid, columns: Iterable[int]) -> None:
        self._grid = grid
        cells = {cell for column in columns for cell in grid.cells(column)}
        self._are_plain = not any(map(_NOT_PLAIN.search, cells))
        self._decimal_marks: set[str] = set()
        if not self._are_plain:
            for spelled in map(readings, cells):
                if len(spelled) == 1:
                    self._decimal_marks.update(spelled)

    def plain(self, line: Line, column: int) -> str:
        """The cell with its number as Python spells it. A cell that is no number stays as it is."""
        text = line.cells[column]
        if self._are_plain or not (spelled := readings(text)):
            return text
        if len(set(spelled.values())) == 1:
            return spelled.popitem()[1]
        if len(self._decimal_marks) == 1:
            return spelled[min(self._decimal_marks)]
        if not self._decimal_marks and "," not in text:
            return spelled["."]
        advice = "write all numbers with a decimal point, and without marks between thousands"
        raise self._grid.error(f"{text!r} may be a fraction or thousands; {advice}", line, column)

    def quantity(self, line: Line, field: Field, units: Mapping[str, float], prefix: str = "") -> float | None:
        """In the first of the units. `prefix` may stand before the number."""
        if field.unit not in units:
            cause = f"the unit {field.unit!r} is not known; use one of {', '.join(filter(None, units))}"
            raise self._grid.error(cause, self._grid.header, field.column)
        try:
            return quantity(self.plain(line, field.column).removeprefix(prefix), units, field.unit)
        except BadCell as error:
            raise self._grid.error(str(error), line, field.column) from None
