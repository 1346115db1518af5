"""Plots as SVG or PDF files, for papers."""

import io
import math
import re
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from verijury.bench.relations import VIRTUAL_BEST
from verijury.bench.rows import Category, Row
from verijury.bench.summary import Json
from verijury.bench.table import Column, Table
from verijury.core.errors import UsageError
from verijury.report.escaping import printable
from verijury.report.results.series import COLOURS, PLOTTED, RESOURCES, Curve, coordinates, is_scored, quantile_curves
from verijury.report.results.wording import number

PLOT_FORMATS = ("svg", "pdf")
_CREATOR = "Verijury"
_MARKERS = "os^Dv<>pXP*h"
#: Users' names are never mathematics, and publishers refuse the Type 3 fonts that are the default.
_STYLE: Any = {
    "text.parse_math": False, "text.usetex": False, "pdf.fonttype": 42, "svg.fonttype": "none",
    "svg.hashsalt": _CREATOR, "font.size": 9, "axes.spines.top": False, "axes.spines.right": False,
    "grid.color": "#e3e3e3", "axes.axisbelow": True, "legend.frameon": False,
}  # fmt: skip
#: More points than this are drawn as an image inside the file.
_VECTOR_LIMIT = 10_000


def as_plots(table: Table, summary: Json, pairs: Sequence[Sequence[str]], kind: str) -> Iterator[tuple[str, bytes]]:
    """The files, by name. A plot of what was not measured is left out."""
    try:
        import matplotlib
    except ImportError:
        raise UsageError("--plots needs Matplotlib; run `pip install 'verijury[plots]'`") from None
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for name, figure in _figures(table, summary, pairs):
            out = io.BytesIO()
            about = {"Creator": _CREATOR, "Date" if kind == "svg" else "CreationDate": None}
            figure.savefig(out, format=kind, metadata=about, bbox_inches="tight", dpi=300)
            yield f"{name}.{kind}", out.getvalue()


def is_own_plot(start: bytes) -> bool:
    return start.startswith(b"%PDF") or _CREATOR.encode() in start


def _figures(table: Table, summary: Json, pairs: Sequence[Sequence[str]]) -> Iterator[tuple[str, Any]]:
    ranked = list(summary["verifiers"])
    names, by_score = ranked if len(ranked) <= len(COLOURS) else ranked[:PLOTTED], is_scored(summary)
    lines = [(name, table.columns[name], _style(place)) for place, name in enumerate(names)]
    if len(ranked) > 1:
        lines.append((VIRTUAL_BEST, table.virtual_best(), {"color": "black", "linestyle": "--"}))
    drawn = [(name, quantile_curves(column, by_score), style) for name, column, style in lines]
    for key in RESOURCES:
        if curves := [(name, own[key], style) for name, own, style in drawn if own[key]]:
            yield f"quantile-{key.replace('_', '-')}", _quantiles(curves, key, by_score)
    if len(axes := coordinates(summary, names)) > 1:
        yield "parallel-coordinates", _parallel(axes, names)
    taken: set[str] = set()
    for first, second in pairs or [ranked[:2]] * (len(ranked) > 1):
        stem = "-".join(re.sub(r"[^\w+]+", "_", name, flags=re.ASCII)[:60] for name in ("scatter", first, second))
        while stem in taken:
            stem += "_"
        taken.add(stem)
        if figure := _scatter((first, second), table.columns[first], table.columns[second]):
            yield stem, figure


def _style(place: int) -> dict[str, Any]:
    return {"color": COLOURS[place], "marker": _MARKERS[place], "markersize": 4}


def _label(name: str) -> str:
    text = re.sub("[\n\ufffe\uffff]", " ", printable(name))
    return text if len(text) <= 60 else f"{text[:29]}…{text[-30:]}"


def _canvas(width: float, height: float) -> Any:
    from matplotlib.figure import Figure

    return Figure((width, height)).add_subplot()


def _legend(axes: Any, lines: list[Any], names: Sequence[str]) -> None:
    axes.legend(lines, list(map(_label, names)), loc="center left", bbox_to_anchor=(1.02, 0.5))


def _plain_ticks(axis: Any) -> None:
    from matplotlib.ticker import FuncFormatter, NullFormatter

    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axis.set_minor_formatter(NullFormatter())


def _quantiles(curves: list[tuple[str, Curve, dict[str, Any]]], key: str, by_score: bool) -> Any:
    axes = _canvas(5.6, 3.4)
    lines = [
        axes.plot(*zip(*curve, strict=True), linewidth=1.3, markevery=0.1, **style)[0] for _, curve, style in curves
    ]
    highest = max(curve[-1][1] for _, curve, _ in curves)
    if highest > 10:
        axes.set_yscale("symlog", linthresh=1, linscale=0.9)
    axes.set_ylim(0, 10 ** math.ceil(math.log10(highest)) if highest > 10 else None)
    _plain_ticks(axes.yaxis)
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.set_xlabel("Accumulated score" if by_score else "Solved tasks")
    axes.set_ylabel(f"{RESOURCES[key].title} ({RESOURCES[key].unit})")
    axes.grid()
    _legend(axes, lines, [name for name, _, _ in curves])
    return axes.figure


def _parallel(coordinates: list[tuple[str, list[float | None]]], names: list[str]) -> Any:
    axes = _canvas(max(4.0, 1.2 * len(coordinates)), 3.4)
    tops = [max(filter(None, values), default=1) for _, values in coordinates]
    lines = []
    for place in range(len(names)):
        own = (values[place] for _, values in coordinates)
        heights = [math.nan if value is None else value / top for value, top in zip(own, tops, strict=True)]
        lines += axes.plot(heights, linewidth=1.3, clip_on=False, **_style(place))
    for place, top in enumerate(tops):
        axes.axvline(place, color="#555555", linewidth=0.8, zorder=1)
        axes.text(place, 1.03, number(top), horizontalalignment="center")
    axes.set_xticks(range(len(tops)), ["0\n" + title.replace(" (", "\n(") for title, _ in coordinates], fontsize=8)
    axes.set(ylim=(0, 1), yticks=[], frame_on=False)
    _legend(axes, lines, names)
    return axes.figure


def _scatter(names: tuple[str, str], first: Column, second: Column) -> Any:
    """A task that only one solves lies on the other's line of unsolved tasks."""

    def seconds(cell: Row) -> float | None:
        return max(cell.cpu_time, 1e-3) if cell.solved and cell.cpu_time is not None else None

    cells = [(a, b) for a, b in zip(first, second, strict=True) if a and b and (a.solved or b.solved)]
    cells = [pair for pair in cells if all(seconds(cell) or not cell.solved for cell in pair)]
    if not (times := [time for pair in cells for cell in pair if (time := seconds(cell))]):
        return None
    low, high = 10 ** math.floor(math.log10(min(times))), 10 ** math.ceil(math.log10(max(times) * 1.001))
    edge = high * (high / low) ** 0.06
    axes = _canvas(3.8, 3.8)
    kinds = {"both solve": (COLOURS[0], "o"), "one solves": (COLOURS[1], "s"), "one is wrong": ("#c62828", "X")}
    groups: dict[str, list[tuple[float, float]]] = {kind: [] for kind in kinds}
    for a, b in cells:
        is_wrong = Category.WRONG in (a.category, b.category)
        kind = "both solve" if a.solved and b.solved else "one is wrong" if is_wrong else "one solves"
        groups[kind].append((seconds(a) or edge, seconds(b) or edge))
    for kind, (colour, marker) in kinds.items():
        if points := groups[kind]:
            style = {"s": 12, "color": colour, "marker": marker, "alpha": 0.6, "linewidths": 0, "zorder": 3}
            label = f"{kind} ({len(points):,})"
            axes.scatter(*zip(*points, strict=True), label=label, rasterized=len(points) > _VECTOR_LIMIT, **style)
    axes.plot([low, high], [low, high], color="#555555", linewidth=0.8)
    axes.plot([low, edge, edge], [edge, edge, low], color="#999999", linewidth=0.8, linestyle=":")
    axes.text(low * 1.1, edge * (high / low) ** 0.015, "unsolved", fontsize=7, color="#555555")
    limits = (low, edge * (high / low) ** 0.04)
    axes.set(xscale="log", yscale="log", xlim=limits, ylim=limits, aspect="equal")
    axes.set(xlabel=f"CPU time of {_label(names[0])} (s)", ylabel=f"CPU time of {_label(names[1])} (s)")
    for axis in (axes.xaxis, axes.yaxis):
        _plain_ticks(axis)
    axes.grid()
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1.02), ncols=3, fontsize=8, handletextpad=0, columnspacing=1)
    return axes.figure
