"""Where the boxes and the arrows of a graph go.

Lengths are pixels. A point is a complex number, whose real part counts to the right and whose imaginary part counts
downwards. So to multiply a direction by `-1j` turns it to the left.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from verijury.core.graph import Graph

Point = complex

#: A monospace letter is about 0.6 times as wide as the font's size, which is 13.
LETTER_WIDTH = 7.9
BOX_HEIGHT = 28
#: A box is so much wider than its label.
_PADDING = 18
#: Room for the title, and for a loop on the highest box.
_TOP = 60
_COLUMN_GAP = 130
#: An arrow between columns leaves and arrives level, for about so far.
_LEVEL_RUN = 70
#: How far a curve's control points lie from the straight line, or from the box of a loop.
_BEND = 36


class Box(NamedTuple):
    centre: Point
    width: float

    def border_towards(self, point: Point) -> Point:
        direction = point - self.centre
        overshoot = max(abs(direction.real) / (self.width / 2), abs(direction.imag) / (BOX_HEIGHT / 2))
        return self.centre + direction / overshoot


class Curve(NamedTuple):
    """A cubic Bézier curve."""

    start: Point
    first_control: Point
    second_control: Point
    end: Point

    @property
    def middle(self) -> Point:
        return (self.start + 3 * self.first_control + 3 * self.second_control + self.end) / 8


def is_ring(graph: Graph) -> bool:
    return graph.vertices[0].column is None


def boxes_of(graph: Graph) -> list[Box]:
    """One for each vertex."""
    widths = [len(vertex.label) * LETTER_WIDTH + _PADDING for vertex in graph.vertices]
    centres = _in_a_ring(widths) if is_ring(graph) else _in_columns(graph, widths)
    return [Box(centre + complex(0, _TOP), width) for centre, width in zip(centres, widths, strict=True)]


def _in_a_ring(widths: Sequence[float]) -> list[Point]:
    """On an ellipse, clockwise from the left. It grows with the number of boxes, and with their width."""
    count = len(widths)
    widest = max(widths)
    vertical_radius = max(70, 26 * count)
    horizontal_radius = max(1.5 * vertical_radius, widest * count / 5)
    centres = []
    for index in range(count):
        angle = 2 * math.pi * index / count
        x = widest / 2 + horizontal_radius * (1 - math.cos(angle))
        y = vertical_radius * (1 - math.sin(angle))
        centres.append(complex(x, y))
    return centres


def _in_columns(graph: Graph, widths: Sequence[float]) -> list[Point]:
    """A column is sorted by the mean height of the vertices that point to each, so that few edges cross."""
    columns: dict[int, list[int]] = defaultdict(list)
    for index, vertex in enumerate(graph.vertices):
        assert vertex.column is not None
        columns[vertex.column].append(index)
    sources: dict[int, list[int]] = defaultdict(list)
    for edge in graph.edges:
        sources[edge.target].append(edge.source)
    centres: dict[int, Point] = {}

    def height_of_sources(index: int) -> float:
        placed = [centres[source].imag for source in sources[index] if source in centres]
        return fmean(placed) if placed else 0

    height = max(map(len, columns.values())) * 2 * BOX_HEIGHT
    left = 0.0
    for _, column in sorted(columns.items()):
        width = max(widths[index] for index in column)
        for row, index in enumerate(sorted(column, key=height_of_sources)):
            centres[index] = complex(left + width / 2, (row + 0.5) * height / len(column) - BOX_HEIGHT)
        left += width + _COLUMN_GAP
    return [centres[index] for index in range(len(widths))]


def arrow(source: Box, target: Box, *, in_columns: bool) -> Curve:
    """From the border of one box to the border of the other."""
    if source.centre == target.centre:
        top = source.centre - complex(0, BOX_HEIGHT / 2)
        return Curve(top - 12, top + complex(-30, -_BEND), top + complex(30, -_BEND), top + 12)
    if in_columns and target.centre.real > source.centre.real:
        start = source.centre + source.width / 2
        end = target.centre - target.width / 2
        return Curve(start, start + _LEVEL_RUN, end - _LEVEL_RUN, end)
    # Each arrow bends to its own left, so that the arrows there and back keep apart.
    way = target.centre - source.centre
    control = (source.centre + target.centre) / 2 + way / abs(way) * complex(0, -_BEND)
    start = source.border_towards(control)
    end = target.border_towards(control)
    # This is the quadratic curve with that control point, written as a cubic one.
    return Curve(start, (start + 2 * control) / 3, (end + 2 * control) / 3, end)
