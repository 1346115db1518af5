"""The answers to what-if questions, for the terminal."""

from collections.abc import Iterator

from verijury.bench.summary import Json
from verijury.report.escaping import joined
from verijury.report.results.wording import counted, grid, listing, number, remarks

_TITLES = ("Solved", "Wrong", "Score", "CPU (s)")


def describe_simulation(answer: Json) -> str:
    limit = f", at {answer['cpu_limit']:g} s of CPU time each" if answer["cpu_limit"] else ""
    chosen = answer["winner_per_property"]["verifiers"]
    rows = [[one["kind"], *_figures(one), _members(one)] for one in answer["portfolios"]]
    rows.append(["winner takes all", *_figures(answer["winner"]), answer["winner"]["verifier"]])
    if len(chosen) > 1:
        winners = ", ".join(f"{verifier} for {name or 'the rest'}" for name, verifier in chosen.items())
        rows.append(["winner per property", *_figures(answer["winner_per_property"]), winners])
    if answer["q"]:
        rows.append(["two steps (Q)", *_figures(answer["q"]), _members(answer["q"])])
    rows.append(["virtual best", *_figures(answer["virtual_best"])[:-1], None, ""])
    lines = [counted(answer["tasks"], "task") + limit, "", *grid([["", *_TITLES, "Verifiers"], *rows], texts=(0, 5))]
    against = _against(answer["against"]) if "against" in answer else ()
    return joined([*lines, *against, *_subsets(answer["subsets"]), *remarks(answer["notes"])])


def _figures(tally: Json) -> list[float | None]:
    return [tally["solved"], tally["wrong"], tally["score"], tally["cpu_time_spent"]]


def _members(portfolio: Json) -> str:
    if portfolio["kind"] == "parallel":
        return " | ".join(portfolio["members"])
    turns = zip(portfolio["members"], portfolio["slices"], strict=True)
    return ", then ".join(name if seconds is None else f"{name} for {seconds:g} s" for name, seconds in turns)


def _subsets(subsets: list[Json]) -> Iterator[str]:
    """The list ends at the first subset that solves all that any does."""
    most = max(subset["solved"] for subset in subsets)
    shown = subsets[: [subset["solved"] for subset in subsets].index(most) + 1]
    kinds = [kind for kind in ("sequence", "parallel") if shown[0][kind]]
    rows = [
        [
            *(f"{subset['size']}{'' if subset['exact'] else '*'}", subset["solved"]),
            *(subset[kind]["solved"] for kind in kinds),
            ", ".join(subset["members"]),
        ]
        for subset in shown
    ]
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
    lines = [f"{one['task']}: simulated {one['simulated']}, real {one['real']}" for one in against["differences"]]
    yield from listing("Other verdicts", lines)
