"""What `profile` prints."""

from collections.abc import Iterator
from itertools import islice

from verijury.bench.summary import Json
from verijury.report.escaping import joined
from verijury.report.results.wording import counted, grid, listing, remarks

#: The terminal shows so many constructs of each ranking.
_SHOWN = 10


def describe_profile(answer: Json) -> str:
    lines: list[str] = []
    for name, costs in answer["verifiers"].items():
        if lines:
            lines.append("")
        lines += _verifier(name, costs)
    examples = [f"{example['task']}, for {example['rarest']}" for example in answer["representatives"]]
    lines += listing("Tasks that have every construct, the rarest first", examples)
    return joined([*lines, *remarks(answer["notes"])])


def _verifier(name: str, costs: Json) -> Iterator[str]:
    yield f"{name}: {counted(costs['runs'], 'run')} on {counted(costs['tasks'], 'task')}"
    yield from (f"  {line}" for line in _unit_times(costs["unit_times"], costs["deviations"]))
    if costs["regression"]:
        yield ""
        yield from (f"  {line}" for line in _regression(costs["regression"]))


def _unit_times(times: Json, deviations: Json) -> Iterator[str]:
    rows = [[construct, time, deviations[construct]] for construct, time in islice(times.items(), _SHOWN)]
    return grid([["Learned unit time", "ms a node", "Deviation"], *rows])


def _regression(estimates: Json) -> Iterator[str]:
    rows = [["Regression", "Time factor", "95% interval", "Tasks"]]
    for construct, estimate in islice(estimates.items(), _SHOWN):
        interval = f"{estimate['low']:.2f} to {estimate['high']:.2f}"
        rows.append([construct, f"{estimate['factor']:.2f}", interval, estimate["tasks"]])
    return grid(rows)
