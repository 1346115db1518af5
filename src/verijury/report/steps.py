"""A run of a specification or model as a table of steps."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from verijury.core.evidence import Moment

#: Of a longer run, only the start and so many of the last steps are shown.
_SHOWN_STEPS = 100
_WIDTH_OF_CHANGES = 80
#: While a cell is wrapped, this stands for the spaces within a setting, so that no line ends at one.
_UNBREAKABLE_SPACE = "\0"


class _Row(NamedTuple):
    number: str
    action: str
    changes: list[str]


def settings(values: Mapping[str, bool | int | str]) -> list[str]:
    return [f"{name} = {str(value).lower() if isinstance(value, bool) else value}" for name, value in values.items()]


def changes(earlier: Moment, step: Moment) -> list[str]:
    """The settings that are new in `step`, but for the one that its action already names."""
    changed = {name: value for name, value in step.values.items() if earlier.values.get(name) != value}
    return [setting for setting in settings(changed) if setting != step.action]


def step_table(steps: Sequence[Moment]) -> Iterator[str]:
    rows = list(_rows(steps))
    width = max(len(row.action) for row in rows)
    for row in rows:
        first_line, *further_lines = _wrapped(row.changes)
        yield f"{row.number:>4}  {row.action:<{width}}  {first_line}".rstrip()
        for line in further_lines:
            yield f"{'':>4}  {'':<{width}}  {line}".rstrip()


def _rows(steps: Sequence[Moment]) -> Iterator[_Row]:
    """The start has the whole state. The steps that are left out share one row, with all that they change."""
    start = steps[0]
    yield _Row("Step", "Action", ["Changes"])
    yield _Row("0", start.action or "start", settings(start.values))
    first_shown = max(1, len(steps) - _SHOWN_STEPS)
    if first_shown > 1:
        last_omitted = Moment("", steps[first_shown - 1].values)
        yield _Row(str(first_shown - 1), "... (--json has all)", changes(start, last_omitted))
    for index in range(first_shown, len(steps)):
        yield _Row(str(index), steps[index].action, changes(steps[index - 1], steps[index]))


def _wrapped(cell: Sequence[str]) -> list[str]:
    """At least one line."""
    text = ", ".join(setting.replace(" ", _UNBREAKABLE_SPACE) for setting in cell)
    lines = textwrap.wrap(text, _WIDTH_OF_CHANGES, break_long_words=False, break_on_hyphens=False)
    return [line.replace(_UNBREAKABLE_SPACE, " ") for line in lines] or [""]
