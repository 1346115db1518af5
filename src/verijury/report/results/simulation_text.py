"""The answers to what-if questions, for the terminal."""

from collections.abc import Iterator

from verijury.bench.summary import Json
from verijury.report.escaping import joined
from verijury.report.results.wording import counted, grid, listing, number, remarks

_TITLES = ("Solved", "Wrong", "Score", "CPU (s)")


def describe_simulation(answer: Json) -> str:
    heading = counted(answer["tasks"], "task")
    if answer["cpu_limit"]:
        heading += f", at {answer['cpu_limit']:g} s of CPU time each"
        if answer["cpu_limit"] == answer["guessed_cpu_limit"]:
            heading += " (a guess)"
    lines = [heading, "", *_overview(answer)]
    if "against" in answer:
        lines += _against(answer["against"])
    lines += _subsets(answer["subsets"])
    return joined(lines + remarks(answer["notes"]))


def _overview(answer: Json) -> Iterator[str]:
    rows = [[portfolio["kind"], *_figures(portfolio), _members(portfolio)] for portfolio in answer["portfolios"]]
    rows.append(["winner takes all", *_figures(answer["winner"]), answer["winner"]["verifier"]])
    by_property = answer["winner_per_property"]["verifiers"]
    if len(by_property) > 1:
        winners = ", ".join(f"{verifier} for {name or 'the rest'}" for name, verifier in by_property.items())
        rows.append(["winner per property", *_figures(answer["winner_per_property"]), winners])
    if answer["q"]:
        rows.append(["two steps (Q)", *_figures(answer["q"]), _members(answer["q"])])
    # The virtual best spends no time that could be measured on a task that nobody solves.
    rows.append(["virtual best", *_figures(answer["virtual_best"] | {"cpu_time_spent": None}), ""])
    titles = ["", *_TITLES, "Verifiers"]
    return grid([titles, *rows], texts=(0, len(titles) - 1))


def _figures(tally: Json) -> list[float | None]:
    return [tally["solved"], tally["wrong"], tally["score"], tally["cpu_time_spent"]]


def _members(portfolio: Json) -> str:
    if portfolio["kind"] == "parallel":
        return " | ".join(portfolio["members"])
    turns = zip(portfolio["members"], portfolio["slices"], strict=True)
    return ", then ".join(name if seconds is None else f"{name} for {seconds:g} s" for name, seconds in turns)


def _subsets(subsets: list[Json]) -> Iterator[str]:
    """The list ends at the first subset that solves all that any does."""
    solved = [subset["solved"] for subset in subsets]
    shown = subsets[: solved.index(max(solved)) + 1]
    kinds = [kind for kind in ("sequence", "parallel") if shown[0][kind]]
    rows = []
    for subset in shown:
        size = str(subset["size"]) if subset["exact"] else f"{subset['size']}*"
        by_portfolios = [subset[kind]["solved"] for kind in kinds]
        rows.append([size, subset["solved"], *by_portfolios, ", ".join(subset["members"])])
    yield from ("", "Tasks solved by the best subset of each size:")
    titles = ["Size", "By any", *(f"In {kind}" for kind in kinds), "Verifiers"]
    yield from grid([titles, *rows], texts=(0, len(titles) - 1))
    if not all(subset["exact"] for subset in shown):
        yield "* The best that a search found, as there are too many subsets to try all."


def _against(against: Json) -> Iterator[str]:
    yield from ("", f"Against the real run of {against['verifier']}, on {counted(against['tasks'], 'task')}:")
    yield from grid([["", *_TITLES], *([side, *_figures(against[side])] for side in ("simulated", "real"))])
    common = against["commonly_solved"]
    times = f"{number(common['simulated_cpu_time'])} s simulated and {number(common['real_cpu_time'])} s real"
    yield f"CPU time on the {counted(common['tasks'], 'task')} that both solve: {times}."
    lines = ["{task}: simulated {simulated}, real {real}".format_map(other) for other in against["differences"]]
    yield from listing("Other verdicts", lines)
