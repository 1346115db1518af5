"""A run of a specification or model as a table of steps."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence

from verijury.core.evidence import Moment

_SHOWN, _ROOM = 100, 80


def settings(values: Mapping[str, bool | int | str]) -> list[str]:
    return [f"{name} = {str(value).lower() if isinstance(value, bool) else value}" for name, value in values.items()]


def changes(earlier: Moment, step: Moment) -> list[str]:
    """But for the one that the action names."""
    changed = {name: value for name, value in step.values.items() if earlier.values.get(name) != value}
    return [setting for setting in settings(changed) if setting != step.action]


def step_table(steps: Sequence[Moment]) -> Iterator[str]:
    """The first row has the whole state. Of a long run, only the end follows."""
    start = max(1, len(steps) - _SHOWN)
    rows = [("Step", "Action", ["Changes"]), ("0", steps[0].action or "start", settings(steps[0].values))]
    if start > 1:
        rows.append((str(start - 1), "... (--json has all)", changes(steps[0], steps[start - 1]._replace(action=""))))
    rows += [(str(at), steps[at].action, changes(steps[at - 1], steps[at])) for at in range(start, len(steps))]
    width = max(len(action) for _, action, _ in rows)
    for number, action, said in rows:
        # A setting stays on one line.
        whole = ", ".join(one.replace(" ", "\0") for one in said)
        for line in textwrap.wrap(whole, _ROOM, break_long_words=False, break_on_hyphens=False) or [""]:
            yield f"{number:>4}  {action:<{width}}  {line}".replace("\0", " ").rstrip()
            number = action = ""
