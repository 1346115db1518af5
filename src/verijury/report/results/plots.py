"""Plots as SVG or PDF files, for papers."""

import io
import math
import re
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from verijury.bench.relations import VIRTUAL_BEST
from verijury.bench.rows import Category, Row
from verijury.bench.summary import Json
from verijury.bench.table import Column, Table
from verijury.core.errors import UsageError
from verijury.report.escaping import printable
from verijury.report.results.series import (
    COLOURS,
    RESOURCES,
    Axis,
    Curve,
    coordinates,
    is_scored,
    plotted,
    quantile_curves,
)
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
#: The kinds of point in a scatter plot.
_POINT_STYLES = {
    "both solve": {"color": COLOURS[0], "marker": "o"},
    "one solves": {"color": COLOURS[1], "marker": "s"},
    "one is wrong": {"color": "#c62828", "marker": "X"},
}


class _Line(NamedTuple):
    name: str
    #: By resource.
    curves: dict[str, Curve]
    style: dict[str, Any]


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
            # Without a date, the same table gives the same file.
            metadata = {"Creator": _CREATOR, "Date" if kind == "svg" else "CreationDate": None}
            figure.savefig(out, format=kind, metadata=metadata, bbox_inches="tight", dpi=300)
            yield f"{name}.{kind}", out.getvalue()


def is_own_plot(start: bytes) -> bool:
    return start.startswith(b"%PDF") or _CREATOR.encode() in start


def _figures(table: Table, summary: Json, pairs: Sequence[Sequence[str]]) -> Iterator[tuple[str, Any]]:
    ranked = list(summary["verifiers"])
    names = plotted(ranked)
    by_score = is_scored(summary)
    lines = [
        _Line(name, quantile_curves(table.columns[name], by_score=by_score), _style(place))
        for place, name in enumerate(names)
    ]
    if len(ranked) > 1:
        curves = quantile_curves(table.virtual_best(), by_score=by_score)
        lines.append(_Line(VIRTUAL_BEST, curves, {"color": "black", "linestyle": "--"}))
    for key in RESOURCES:
        if measured := [line for line in lines if line.curves[key]]:
            yield f"quantile-{key.replace('_', '-')}", _quantiles(measured, key, by_score=by_score)
    axes = coordinates(summary, names)
    if len(axes) > 1:
        yield "parallel-coordinates", _parallel(axes, names)
    if not pairs and len(ranked) > 1:
        pairs = [ranked[:2]]
    stems: set[str] = set()
    for first, second in pairs:
        stem = "-".join(re.sub(r"[^\w+]+", "_", name, flags=re.ASCII)[:60] for name in ("scatter", first, second))
        while stem in stems:
            stem += "_"
        stems.add(stem)
        if runs := _comparable(table.columns[first], table.columns[second]):
            yield stem, _scatter(first, second, runs)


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


def _quantiles(lines: list[_Line], key: str, *, by_score: bool) -> Any:
    axes = _canvas(5.6, 3.4)
    drawn = []
    highest = 0.0
    for line in lines:
        scores, costs = zip(*line.curves[key], strict=True)
        drawn += axes.plot(scores, costs, linewidth=1.3, markevery=0.1, **line.style)
        highest = max(highest, costs[-1])
    if highest > 10:
        axes.set_yscale("symlog", linthresh=1, linscale=0.9)
    axes.set_ylim(0, 10 ** math.ceil(math.log10(highest)) if highest > 10 else None)
    _plain_ticks(axes.yaxis)
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.set_xlabel("Accumulated score" if by_score else "Solved tasks")
    axes.set_ylabel(f"{RESOURCES[key].title} ({RESOURCES[key].unit})")
    axes.grid()
    _legend(axes, drawn, [line.name for line in lines])
    return axes.figure


def _parallel(coordinates: list[Axis], names: list[str]) -> Any:
    axes = _canvas(max(4.0, 1.2 * len(coordinates)), 3.4)
    tops = [max(filter(None, axis.values), default=1) for axis in coordinates]
    lines = []
    for place in range(len(names)):
        values = [axis.values[place] for axis in coordinates]
        heights = [math.nan if value is None else value / top for value, top in zip(values, tops, strict=True)]
        lines += axes.plot(heights, linewidth=1.3, clip_on=False, **_style(place))
    for place, top in enumerate(tops):
        axes.axvline(place, color="#555555", linewidth=0.8, zorder=1)
        axes.text(place, 1.03, number(top), horizontalalignment="center")
    labels = ["0\n" + axis.title.replace(" (", "\n(") for axis in coordinates]
    axes.set_xticks(range(len(tops)), labels, fontsize=8)
    axes.set(ylim=(0, 1), yticks=[], frame_on=False)
    _legend(axes, lines, names)
    return axes.figure


def _comparable(first: Column, second: Column) -> list[tuple[Row, Row]]:
    """The two runs of each task that one of them solves, unless a run that solves it has no time."""
    pairs = []
    for left, right in zip(first, second, strict=True):
        if left and right:
            solving = [run for run in (left, right) if run.solved]
            if solving and all(run.cpu_time is not None for run in solving):
                pairs.append((left, right))
    return pairs


def _seconds(run: Row) -> float | None:
    """None if it does not solve its task. A logarithmic axis has no place for 0."""
    return max(run.cpu_time or 0, 1e-3) if run.solved else None


def _kind_of_point(left: Row, right: Row) -> str:
    if left.solved and right.solved:
        return "both solve"
    return "one is wrong" if Category.WRONG in (left.category, right.category) else "one solves"


def _scatter(first: str, second: str, pairs: list[tuple[Row, Row]]) -> Any:
    """A task that only one solves lies on the other's line of unsolved tasks."""
    times = [time for pair in pairs for run in pair if (time := _seconds(run))]
    low = 10 ** math.floor(math.log10(min(times)))
    high = 10 ** math.ceil(math.log10(max(times) * 1.001))
    # On a logarithmic axis, this lies 6% of its length beyond the longest time.
    edge = high * (high / low) ** 0.06
    points_by_kind: dict[str, list[tuple[float, float]]] = {kind: [] for kind in _POINT_STYLES}
    for left, right in pairs:
        points_by_kind[_kind_of_point(left, right)].append((_seconds(left) or edge, _seconds(right) or edge))
    axes = _canvas(3.8, 3.8)
    for kind, points in points_by_kind.items():
        if points:
            style = {"s": 12, "alpha": 0.6, "linewidths": 0, "zorder": 3, **_POINT_STYLES[kind]}
            label = f"{kind} ({len(points):,})"
            axes.scatter(*zip(*points, strict=True), label=label, rasterized=len(points) > _VECTOR_LIMIT, **style)
    axes.plot([low, high], [low, high], color="#555555", linewidth=0.8)
    axes.plot([low, edge, edge], [edge, edge, low], color="#999999", linewidth=0.8, linestyle=":")
    axes.text(low * 1.1, edge * (high / low) ** 0.015, "unsolved", fontsize=7, color="#555555")
    limits = (low, edge * (high / low) ** 0.04)
    axes.set(xscale="log", yscale="log", xlim=limits, ylim=limits, aspect="equal")
    axes.set(xlabel=f"CPU time of {_label(first)} (s)", ylabel=f"CPU time of {_label(second)} (s)")
    for axis in (axes.xaxis, axes.yaxis):
        _plain_ticks(axis)
    axes.grid()
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1.02), ncols=3, fontsize=8, handletextpad=0, columnspacing=1)
    return axes.figure
