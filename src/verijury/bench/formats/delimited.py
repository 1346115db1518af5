"""The lines of a CSV file, however it was saved, and the numbers in them."""

import csv
import io
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from verijury.bench.formats.cells import UNITS, BadCell, quantity
from verijury.core.errors import InputError

Line = tuple[int, list[str]]
_DELIMITERS = "\t;,|"


class Lines:
    """Each line that has anything, with its number. The cells have no spaces around them."""

    def __init__(self, text: str, file: str) -> None:
        self.file = file
        self._text = text
        stated = re.match(r'"?sep=(.)"?\n', text)
        self._skipped = 1 if stated else 0
        self.delimiter = stated[1] if stated else max(_DELIMITERS, key=self._fit)

    @cached_property
    def has_commas(self) -> bool:
        """Whether a comma stands for the decimal point."""
        fraction = re.compile(r"0,\d+|\d+,(?:\d{1,2}|\d{4,})")
        return any(fraction.fullmatch(cell.rstrip("s ")) for _, cells in self for cell in cells)

    def _fit(self, delimiter: str) -> tuple[int, int]:
        """How many of the first lines have the width that most have, and that width."""
        reader = csv.reader(io.StringIO(self._text[:200_000]), delimiter=delimiter, skipinitialspace=True)
        try:
            widths = [len(cells) for cells in islice(reader, 50) if len(cells) > 1]
        except csv.Error:
            return 0, 0
        return max(((widths.count(width), width) for width in widths), default=(0, 0))

    def __iter__(self) -> Iterator[Line]:
        reader = csv.reader(io.StringIO(self._text), delimiter=self.delimiter, skipinitialspace=True, strict=False)
        start = 1 + self._skipped
        try:
            for cells in islice(reader, self._skipped, None):
                if any(cells := [cell.strip() for cell in cells]):
                    yield start, cells
                start = reader.line_num + 1
        except csv.Error as error:
            raise InputError(f"not valid CSV: {error}", self.file, start) from None

    def number(self, text: str, kind: str, unit: str = "") -> float | None:
        """`kind` is a key of `UNITS`. Raises `BadCell`."""
        text = re.sub(r"(?<=\d)[ '\u00a0\u202f](?=\d{3})", "", text) if not text.replace(".", "").isdigit() else text
        if "," in text and "." in text:
            text = text.replace(min(",.", key=text.rfind), "").replace(",", ".")
        elif text.count(",") > 1 or text.count(".") > 1:
            text = re.sub(r"[.,](?=\d{3}(?!\d))", "", text) if re.match(r"\d{1,3}([.,]\d{3}){2}", text) else text
        elif re.match(r"[1-9]\d{0,2},\d{3}(?!\d)", text) and not self.has_commas:
            raise BadCell(f"{text!r} may be a fraction or thousands; write it with a decimal point, or without a comma")
        return quantity(text.replace(",", "."), UNITS[kind], unit)


def title(text: str) -> tuple[str, str]:
    """A column's title in small letters and without punctuation, and its unit."""
    found = re.fullmatch(r"(.*?)\s*(?:[(\[](\w*)[)\]])?", text.strip().lower()[:200], re.DOTALL)
    return (re.sub(r"[\W_]+", "", found[1]), found[2] or "") if found else ("", "")


def as_cell(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    return f"'{text}" if re.match(r"'*\s*[=+\-@]|'*[\t\r]", text) else text


def from_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and as_cell(text[1:]) == text else text
