"""A graph to be drawn."""

from typing import NamedTuple


class Vertex(NamedTuple):
    """`kind` decides its look. A graph's vertices either all have a `column`, or they stand in a ring."""

    label: str
    kind: str
    column: int | None = None


class Edge(NamedTuple):
    """Its ends are places in the list of vertices."""

    source: int
    target: int
    label: str = ""
    is_dashed: bool = False


class Graph(NamedTuple):
    title: str
    vertices: list[Vertex]
    edges: list[Edge]
