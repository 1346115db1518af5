"""What `profile` prints."""

from collections.abc import Iterator
from itertools import islice

from verijury.bench.summary import Json
from verijury.report.escaping import joined
from verijury.report.results.wording import counted, grid, listing, remarks

_SHOWN = 10


def describe_profile(answer: Json) -> str:
    lines = [line for name, costs in answer["verifiers"].items() for line in _verifier(name, costs)]
    examples = [f"{one['task']}, for {one['rarest']}" for one in answer["representatives"]]
    return joined(
        [*lines[1:], *listing("Tasks that have every construct, the rarest first", examples), *remarks(answer["notes"])]
    )


def _verifier(name: str, costs: Json) -> Iterator[str]:
    yield from ("", f"{name}: {counted(costs['runs'], 'run')} on {counted(costs['tasks'], 'task')}")
    units = ([one, time, costs["deviations"][one]] for one, time in islice(costs["unit_times"].items(), _SHOWN))
    yield from (f"  {line}" for line in grid([["Learned unit time", "ms a node", "Deviation"], *units]))
    if costs["regression"]:
        rows = (
            [one, f"{found['factor']:.2f}", f"{found['low']:.2f} to {found['high']:.2f}", found["tasks"]]
            for one, found in islice(costs["regression"].items(), _SHOWN)
        )
        yield ""
        yield from (f"  {line}" for line in grid([["Regression", "Time factor", "95% interval", "Tasks"], *rows]))
