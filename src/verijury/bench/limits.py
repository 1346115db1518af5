"""The CPU limit of a table's runs. It is guessed here and nowhere else, and each guess comes with a note."""

from statistics import median_high
from typing import NamedTuple

from verijury.bench.rows import TIMEOUT, Setup, Sheet
from verijury.bench.table import Column, Table

NO_LIMIT = "the table states no CPU limit, and has no timeout with a time to go by; give the limit with --cpu-limit S"


class Limit(NamedTuple):
    seconds: float
    #: What it is guessed from. None if every column states its limit.
    basis: str | None = None

    @property
    def guess_note(self) -> str:
        guess = f"Going by {self.basis}, it is taken to be {self.seconds:g} s"
        return f"Not all runs have a stated CPU limit. {guess}; --cpu-limit sets it."

    @property
    def exceeded_note(self) -> str:
        """For a question about more time than the runs had."""
        had = "seem to have had" if self.basis else "had"
        advice = " --cpu-limit sets what they had." if self.basis else ""
        return f"Some runs {had} only {self.seconds:g} s, so what would be solved with more is not known.{advice}"


def impose_limit(sheet: Sheet, limit: float) -> None:
    """Give the limit to the columns that state none. In those, a run that took so long is a timeout."""
    rows = [row for row in sheet.rows if not row.setup.cpu_limit]
    if not rows:
        sheet.notes.append(f"{sheet.path} states its own CPU limit, so --cpu-limit does not apply to it.")
    for row in rows:
        row.setup.cpu_limit = limit
        if row.cpu_time is None or row.cpu_time < limit:
            continue
        if row.answered or row.reason is None:
            row.time_out(row.detail)
        if sheet.has_bare_times:
            # The cell may be a penalty, such as ten times the limit.
            row.cpu_time = limit


def guess_timeouts(sheet: Sheet) -> None:
    """In a table of nothing but times, a round maximum that recurs stands for a timeout."""
    longest = max(row.cpu_time or 0 for row in sheet.rows)
    late = [row for row in sheet.rows if row.cpu_time == longest]
    is_round = longest > 0 and longest % 10 == 0
    if not is_round or len(late) < 2 or not all(row.answered for row in sheet.rows):
        return
    guess = f"its {len(late):,} cells of {longest:g} s are taken for timeouts"
    sheet.notes.append(f"{sheet.path} states no CPU limit, and {guess}; --cpu-limit sets the limit.")
    for row in sheet.rows:
        row.setup.guessed_limit = longest
    for row in late:
        row.time_out(None)
        row.cpu_time = None


def guessed_in_reading(table: Table) -> float | None:
    """The time that `guess_timeouts` took for a timeout, if it did so."""
    return max((setup.guessed_limit for setup in table.setups.values() if setup.guessed_limit), default=None)


def highest_limit(table: Table) -> Limit | None:
    """None if the table gives nothing to go by. Its longest answer is no such thing, as any limit may lie above it."""
    setups = table.setups.values()
    if all(setup.cpu_limit for setup in setups):
        return Limit(max(setup.cpu_limit or 0 for setup in setups))
    guesses = [guess for setup in setups if (guess := _guess(setup, table.columns[setup.name]))]
    if guesses:
        return max(guesses, key=lambda guess: guess.seconds)
    # A store has a wall limit, even where it has no CPU limit.
    wall_limits = [wall for setup in setups if isinstance(wall := setup.settings.get("time"), int | float) and wall > 0]
    if wall_limits:
        return Limit(max(*wall_limits, *map(_longest_answer, table.columns.values())), "the wall limit")
    return None


def _guess(setup: Setup, column: Column) -> Limit | None:
    """What one column says of the limit of all."""
    if setup.cpu_limit:
        return Limit(setup.cpu_limit, f"the limit of {setup.name}")
    if setup.guessed_limit:
        return Limit(setup.guessed_limit, "the longest time, which recurs")
    timeouts = [cell.cpu_time for cell in column if cell and cell.reason == TIMEOUT and cell.cpu_time]
    if not timeouts:
        return None
    # A run is stopped a little after its limit, so two digits make 900 of 901.3.
    typical = float(f"{median_high(timeouts):.2g}")
    return Limit(max(typical, _longest_answer(column)), "the times of the timeouts")


def _longest_answer(column: Column) -> float:
    return max((cell.cpu_time for cell in column if cell and cell.answered and cell.cpu_time), default=0)
